#include "recorder/windows/pipes.h"

enum {
    // Replies that fit are written without waiting for the client.
    PIPE_BUFFER = 1 << 20
};

struct pipe_listener {
    wchar_t *name;
    HANDLE waiting; // the instance that the next client gets
    OVERLAPPED arrival;
    unsigned watch;
    void (*connected)(void *context, HANDLE client);
    void *context;
};

void pipe_cancel(HANDLE pipe, OVERLAPPED *transfer) {
    if (CancelIoEx(pipe, transfer))
        WaitForSingleObject(transfer->hEvent, INFINITE);
}

// Left to itself, a pipe lets everyone connect to read. This one has the permissions of our own process.
static HANDLE create_instance(const wchar_t *name, DWORD flags) {
    g_autofree TOKEN_DEFAULT_DACL *own = process_token_part(GetCurrentProcessId(), TokenDefaultDacl);
    SECURITY_DESCRIPTOR permissions;
    bool is_private = own && own->DefaultDacl &&
                      InitializeSecurityDescriptor(&permissions, SECURITY_DESCRIPTOR_REVISION) &&
                      SetSecurityDescriptorDacl(&permissions, true, own->DefaultDacl, false);
    SECURITY_ATTRIBUTES security = {sizeof security, is_private ? &permissions : NULL, false};
    return CreateNamedPipeW(name, PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | flags,
                            PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES, PIPE_BUFFER, PIPE_BUFFER, 0,
                            &security);
}

static bool await_client(pipe_listener *listener, DWORD flags) {
    ResetEvent(listener->arrival.hEvent);
    listener->waiting = create_instance(listener->name, flags);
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
        pipe_cancel(listener->waiting, &listener->arrival);
        CloseHandle(listener->waiting);
    }
    g_source_remove(listener->watch);
    CloseHandle(listener->arrival.hEvent);
    g_free(listener->name);
    g_free(listener);
}
