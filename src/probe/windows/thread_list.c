#include "probe/windows/thread_list.h"

#include "probe/windows/basics.h"

static next_thread *open_next_thread;
static atomic_bool has_changed;

bool thread_list_prepare(void) {
    open_next_thread = native_function("NtGetNextThread");
    return open_next_thread;
}

void thread_list_note_change(void) {
    has_changed = true;
}

bool system_threads_changed(void) {
    return has_changed && atomic_exchange(&has_changed, false);
}

// A Tool Help snapshot would copy every thread of the whole machine.
void system_list_threads(void (*found)(uint32_t id)) {
    HANDLE thread = NULL;
    do {
        HANDLE next;
        if (open_next_thread(GetCurrentProcess(), thread, THREAD_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, 0,
                             0, &next) < 0)
            next = NULL;
        if (thread)
            CloseHandle(thread);
        thread = next;
        if (thread && GetThreadId(thread) != GetCurrentThreadId() &&
            WaitForSingleObject(thread, 0) == WAIT_TIMEOUT)
            found(GetThreadId(thread));
    } while (thread);
}

void system_open_thread(system_thread *thread, uint32_t id) {
    const DWORD ACCESS = THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_QUERY_INFORMATION | SYNCHRONIZE;
    HANDLE handle = id == GetCurrentThreadId() ? NULL : OpenThread(ACCESS, false, id);
    // The id of a thread that has ended may have gone to another process.
    *thread = (system_thread){
        .id = id, .handle = handle && GetProcessIdOfThread(handle) == GetCurrentProcessId() ? handle : NULL};
    if (handle && !thread->handle)
        CloseHandle(handle);
}

void system_close_thread(system_thread *thread) {
    if (thread->handle)
        CloseHandle(thread->handle);
    thread->handle = NULL;
}
