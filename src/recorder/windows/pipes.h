// Named pipes that only this user can open, and only from this machine.
#pragma once

#include "recorder/windows/handles.h"

#define PIPE_FOLDER "\\\\.\\pipe\\"

typedef struct pipe_listener pipe_listener;

// Each client's end is for overlapped use, and belongs to `connected`. NULL while the name is taken.
pipe_listener *pipe_listen(const char *name, void (*connected)(void *context, HANDLE client), void *context);
void pipe_stop_listening(pipe_listener *listener);

// Returns once the system has stopped writing to `transfer`.
void pipe_cancel(HANDLE pipe, OVERLAPPED *transfer);
