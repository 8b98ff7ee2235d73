// Windows handles on GLib's main loop.
#pragma once

#include "recorder/system.h"

#include <windows.h>

#include <tlhelp32.h>

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(HANDLE, CloseHandle, NULL)

// Calls back while the handle is signalled, and returns the id of the source.
unsigned watch_handle(HANDLE handle, GSourceFunc signalled, void *context);

// A named pipe that only this user and administrators can write to, and only from this machine.
typedef struct pipe_listener pipe_listener;
// Each client's end is for overlapped use, and belongs to `connected`. NULL while the name is taken.
pipe_listener *pipe_listen(const char *name, void (*connected)(void *context, HANDLE client), void *context);
void pipe_stop_listening(pipe_listener *listener);

// All zeros when there is no such process.
PROCESSENTRY32W process_entry(uint32_t process);
int64_t nanoseconds_in(FILETIME time);
