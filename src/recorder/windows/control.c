#include "recorder/windows/handles.h"

#include <fcntl.h>
#include <io.h>
#include <string.h>

enum {
    MAX_WAITING_CLIENTS = 16,
    BUSY_PATIENCE_MS = 5000
};

struct control_listener {
    pipe_listener *pipe;
    control_handler *handle;
    void *context;
    GQueue waiting; // clients whose request is not whole yet
};

struct control_client {
    HANDLE pipe;
    OVERLAPPED transfer;
    unsigned watch;
    control_listener *listener;
    GString *request;
    char bytes[4096];
};

static char *name_for(uint32_t process) {
    return g_strdup_printf("\\\\.\\pipe\\tickwise.control.%u", process);
}

static void cancel_transfer(control_client *client) {
    if (CancelIoEx(client->pipe, &client->transfer))
        WaitForSingleObject(client->transfer.hEvent, INFINITE);
}

// A write that does not finish at once has found the buffer full, so the client is not reading.
void control_reply(control_client *client, const char *line) {
    g_autofree char *whole = g_strconcat(line, "\n", NULL);
    if (!WriteFile(client->pipe, whole, strlen(whole), NULL, &client->transfer))
        cancel_transfer(client);
}

// Unlike disconnecting, closing leaves the client what it has not read yet.
void control_finish(control_client *client) {
    g_clear_handle_id(&client->watch, g_source_remove);
    cancel_transfer(client);
    CloseHandle(client->pipe);
    CloseHandle(client->transfer.hEvent);
    g_string_free(client->request, true);
    g_free(client);
}

static bool read_more(control_client *client) {
    return ReadFile(client->pipe, client->bytes, sizeof client->bytes, NULL, &client->transfer) ||
           GetLastError() == ERROR_IO_PENDING;
}

static gboolean on_request_bytes(void *context) {
    control_client *client = context;
    DWORD size = 0;
    bool is_open = GetOverlappedResult(client->pipe, &client->transfer, &size, false);
    g_string_append_len(client->request, client->bytes, size);
    bool is_whole = memchr(client->bytes, '\n', size);
    if (!is_whole && is_open && client->request->len < MAX_CONTROL_REQUEST && read_more(client))
        return G_SOURCE_CONTINUE;
    client->watch = 0;
    g_queue_remove(&client->listener->waiting, client);
    if (is_whole)
        client->listener->handle(client->listener->context, client, client->request->str);
    else
        control_finish(client);
    return G_SOURCE_REMOVE;
}

static void on_client(void *context, HANDLE pipe) {
    control_listener *listener = context;
    if (listener->waiting.length == MAX_WAITING_CLIENTS)
        control_finish(g_queue_pop_head(&listener->waiting));
    control_client *client = g_new(control_client, 1);
    *client = (control_client){.pipe = pipe,
                               .transfer.hEvent = CreateEventW(NULL, true, false, NULL),
                               .listener = listener,
                               .request = g_string_new(NULL)};
    if (!read_more(client)) {
        control_finish(client);
        return;
    }
    client->watch = watch_handle(client->transfer.hEvent, on_request_bytes, client);
    g_queue_push_tail(&listener->waiting, client);
}

control_listener *control_listen(uint32_t process, control_handler *handle, void *context) {
    g_autofree char *name = name_for(process);
    g_autofree control_listener *listener = g_new(control_listener, 1);
    *listener = (control_listener){pipe_listen(name, on_client, listener), handle, context, G_QUEUE_INIT};
    return listener->pipe ? g_steal_pointer(&listener) : NULL;
}

void control_stop_listening(control_listener *listener) {
    g_queue_clear_full(&listener->waiting, (GDestroyNotify)control_finish);
    pipe_stop_listening(listener->pipe);
    g_free(listener);
}

// NULL if we may not know.
static TOKEN_USER *user_of(uint32_t id) {
    g_auto(HANDLE) process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, false, id);
    g_auto(HANDLE) token = NULL;
    DWORD size = sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE;
    g_autofree TOKEN_USER *user = g_malloc(size);
    return process && OpenProcessToken(process, TOKEN_QUERY, &token) &&
                   GetTokenInformation(token, TokenUser, user, size, &size)
               ? g_steal_pointer(&user)
               : NULL;
}

// Anyone can take a pipe's name before the recorder does.
static bool answers_for(HANDLE pipe, uint32_t process) {
    ULONG listener;
    g_autofree TOKEN_USER *expected = user_of(process);
    g_autofree TOKEN_USER *found = GetNamedPipeServerProcessId(pipe, &listener) ? user_of(listener) : NULL;
    return expected && found && EqualSid(expected->User.Sid, found->User.Sid);
}

static HANDLE connect_to_recorder(uint32_t process, GError **error) {
    g_autofree char *name = name_for(process);
    HANDLE pipe;
    do
        pipe = CreateFileA(name, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING,
                           SECURITY_SQOS_PRESENT | SECURITY_ANONYMOUS, NULL);
    while (pipe == INVALID_HANDLE_VALUE && GetLastError() == ERROR_PIPE_BUSY &&
           WaitNamedPipeA(name, BUSY_PATIENCE_MS));
    if (pipe != INVALID_HANDLE_VALUE)
        return pipe;
    if (GetLastError() == ERROR_ACCESS_DENIED)
        recorder_fail(error, "Process %u belongs to another user, and only that user may control it.",
                      process);
    else if (!process_entry(process).th32ProcessID)
        recorder_fail(error, "There is no process %u.", process);
    else
        recorder_fail(
            error, "Process %u does not have the probe. Start it with 'tickwise run', or install the plugin.",
            process);
    return NULL;
}

FILE *control_call(uint32_t process, const char *request, GError **error) {
    g_auto(HANDLE) pipe = connect_to_recorder(process, error);
    if (!pipe)
        return NULL;
    if (!answers_for(pipe, process)) {
        recorder_fail(error, "Another user's program answers for process %u.", process);
        return NULL;
    }
    g_autofree char *line = g_strconcat(request, "\n", NULL);
    DWORD written;
    WriteFile(pipe, line, strlen(line), &written, NULL);
    return _fdopen(_open_osfhandle((intptr_t)g_steal_pointer(&pipe), _O_RDONLY), "rb");
}
