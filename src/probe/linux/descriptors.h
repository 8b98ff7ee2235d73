// The probe's file descriptors. Only the probe's thread uses them.
#pragma once

#include <stdbool.h>

// Gives this thread an empty descriptor table of its own (Linux 5.9). The server then cannot see, close,
// inherit or run short of our descriptors.
void descriptors_isolate(void);
bool descriptors_are_private(void);

// Opens the file into `*kept`, unless that holds it already. Negative on failure.
int descriptor_open(int *kept, const char *path);
// Ends one use. The file stays open if the table is our own and has room.
void descriptor_put(int *kept);
void descriptor_close(int *kept);
