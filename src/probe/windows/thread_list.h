#pragma once

#include <stdbool.h>

// On the host's thread, before the probe's starts.
bool thread_list_prepare(void);
// Anywhere.
void thread_list_note_change(void);
