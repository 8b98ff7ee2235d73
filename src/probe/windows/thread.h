#pragma once

#include <stdbool.h>

// Brackets the suspension of a thread. The first is false while the program ends or stops threads itself.
bool thread_begin_suspension(void);
void thread_end_suspension(void);

// Ends the process if it would have ended by now without the probe's thread.
void thread_exit_if_alone(void);
