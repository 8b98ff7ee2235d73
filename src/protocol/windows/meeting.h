// How a probe and its recorder find each other on Windows. Both sides compile this folder.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <windows.h>

// A few bytes of shared memory, named after the process that they are about.
typedef enum {
    // From whoever started the process: the recorder's pipe, in UTF-8, which the probe is to join.
    NOTE_INVITATION,
    // From the probe: a probe_greeting.
    NOTE_GREETING,
} note_kind;

enum {
    NOTE_SIZE = 128
};

// The handles are the probe's, and the recorder duplicates them.
typedef struct {
    uint32_t version, probe_thread;
    HANDLE block;
    HANDLE wake_probe, wake_recorder; // events
} probe_greeting;

// The note lasts while the handle is open. NULL on failure, and if the process has such a note already.
HANDLE note_post(note_kind kind, uint32_t process, const void *content, size_t size);
// Copies NOTE_SIZE bytes and clears them, so that only one reader gets them.
bool note_take(note_kind kind, uint32_t process, void *content);

// Makes a process that has not run yet load `probe` and join the recorder, before its entry point.
bool invite_process(const PROCESS_INFORMATION *suspended, const wchar_t *probe, const char *address);

// Opens a recorder's pipe without letting the other side act as this user. NULL on failure.
HANDLE pipe_connect(const wchar_t *name);

// Nanoseconds, the same in every process.
uint64_t shared_clock(void);
