#pragma once

#include "probe/system.h"
#include "probe/windows/native.h"

// On the host's thread, before the probe's starts.
void read_program_name(void);

// The rest may be used anywhere.

// A thread without a description bears the program's name, as on Linux.
void read_thread_name(HANDLE thread, char name[THREAD_NAME_SIZE]);
// How many bytes from this address on are committed and readable.
size_t readable_bytes(const void *address);

// Returns once no other thread is inside the section that `inside` counts, or after a second, in case
// one was frozen or ended there.
void wait_until_none(const atomic_int *inside);
