#include "recorder/windows/handles.h"

enum {
    // Replies that fit are written without waiting for the client.
    PIPE_BUFFER = 1 << 20
};

typedef struct {
    GSource source;
    GPollFD handle;
} handle_source;

static gboolean is_signalled(GSource *source) {
    return ((handle_source *)source)->handle.revents & G_IO_IN;
}

static gboolean dispatch(GSource *source, GSourceFunc signalled, void *context) {
    ((handle_source *)source)->handle.revents = 0;
    return signalled(context);
}

unsigned watch_handle(HANDLE handle, GSourceFunc signalled, void *context) {
    static GSourceFuncs functions = {.check = is_signalled, .dispatch = dispatch};
    g_autoptr(GSource) source = g_source_new(&functions, sizeof(handle_source));
    GPollFD *polled = &((handle_source *)source)->handle;
    *polled = (GPollFD){.fd = (gintptr)handle, .events = G_IO_IN};
    g_source_add_poll(source, polled);
    g_source_set_callback(source, signalled, context, NULL);
    return g_source_attach(source, NULL);
}

struct pipe_listener {
    wchar_t *name;
    HANDLE waiting; // the instance that the next client gets
    OVERLAPPED arrival;
    unsigned watch;
    void (*connected)(void *context, HANDLE client);
    void *context;
};

static bool await_client(pipe_listener *listener, DWORD flags) {
    ResetEvent(listener->arrival.hEvent);
    listener->waiting = CreateNamedPipeW(listener->name, PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | flags,
                                         PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES, PIPE_BUFFER,
                                         PIPE_BUFFER, 0, NULL);
    if (listener->waiting == INVALID_HANDLE_VALUE)
        return false;
    // A client that was quicker than this call does not signal the event.
    if (ConnectNamedPipe(listener->waiting, &listener->arrival) || GetLastError() != ERROR_IO_PENDING)
        SetEvent(listener->arrival.hEvent);
    return true;
}

static gboolean on_arrival(void *context) {
    pipe_listener *listener = context;
    HANDLE client = listener->waiting;
    await_client(listener, 0);
    listener->connected(listener->context, client);
    return G_SOURCE_CONTINUE;
}

pipe_listener *pipe_listen(const char *name, void (*connected)(void *context, HANDLE client), void *context) {
    pipe_listener *listener = g_new(pipe_listener, 1);
    *listener = (pipe_listener){.name = g_utf8_to_utf16(name, -1, NULL, NULL, NULL),
                                .arrival.hEvent = CreateEventW(NULL, true, false, NULL),
                                .connected = connected,
                                .context = context};
    listener->watch = watch_handle(listener->arrival.hEvent, on_arrival, listener);
    if (!await_client(listener, FILE_FLAG_FIRST_PIPE_INSTANCE))
        g_clear_pointer(&listener, pipe_stop_listening);
    return listener;
}

void pipe_stop_listening(pipe_listener *listener) {
    if (listener->waiting != INVALID_HANDLE_VALUE) {
        // The system writes to `arrival` until the cancellation is through.
        if (CancelIoEx(listener->waiting, &listener->arrival))
            WaitForSingleObject(listener->arrival.hEvent, INFINITE);
        CloseHandle(listener->waiting);
    }
    g_source_remove(listener->watch);
    CloseHandle(listener->arrival.hEvent);
    g_free(listener->name);
    g_free(listener);
}

PROCESSENTRY32W process_entry(uint32_t process) {
    PROCESSENTRY32W entry = {.dwSize = sizeof entry};
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    if (snapshot == INVALID_HANDLE_VALUE)
        return (PROCESSENTRY32W){0};
    bool has_entry = Process32FirstW(snapshot, &entry);
    while (has_entry && entry.th32ProcessID != process)
        has_entry = Process32NextW(snapshot, &entry);
    CloseHandle(snapshot);
    return has_entry ? entry : (PROCESSENTRY32W){0};
}

int64_t nanoseconds_in(FILETIME time) {
    return (int64_t)(((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) * 100);
}
