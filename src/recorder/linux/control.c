#include "recorder/linux/link.h"
#include "recorder/linux/proc.h"

#include <errno.h>
#include <glib-unix.h>
#include <string.h>
#include <sys/socket.h>

enum {
    MAX_WAITING_CLIENTS = 32
};

struct control_listener {
    int socket;
    unsigned watch;
    uint32_t process;
    control_handler *handle;
    void *context;
    GQueue waiting; // clients whose request is not whole yet
};

struct control_client {
    int socket;
    unsigned watch;
    control_listener *listener;
    GString *request;
};

static char *name_for(uint32_t process) {
    return g_strdup_printf("tickwise.control.%u", process);
}

// Anyone can connect to an abstract socket, or take its name, so each side checks the other.
static bool peer_may_act_for(int socket, uint32_t process) {
    struct ucred peer;
    g_autofree char *status = proc_read("/proc/%u/status", process);
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           (peer.uid == 0 || peer.uid == proc_number(status, "Uid:"));
}

void control_reply(control_client *client, const char *line) {
    g_autofree char *whole = g_strconcat(line, "\n", NULL);
    send(client->socket, whole, strlen(whole), MSG_NOSIGNAL | MSG_DONTWAIT);
}

void control_finish(control_client *client) {
    if (client->watch)
        g_source_remove(client->watch);
    close(client->socket);
    g_string_free(client->request, true);
    g_free(client);
}

static gboolean on_request_bytes(int socket, GIOCondition condition, void *context) {
    (void)condition;
    control_client *client = context;
    char bytes[4096];
    ssize_t size = recv(socket, bytes, sizeof bytes, MSG_DONTWAIT);
    g_string_append_len(client->request, bytes, MAX(size, 0));
    bool is_whole = size > 0 && memchr(bytes, '\n', size);
    if (!is_whole && size > 0 && client->request->len < MAX_CONTROL_REQUEST)
        return G_SOURCE_CONTINUE;
    client->watch = 0;
    g_queue_remove(&client->listener->waiting, client);
    if (is_whole)
        client->listener->handle(client->listener->context, client, client->request->str);
    else
        control_finish(client);
    return G_SOURCE_REMOVE;
}

static gboolean on_client(int listening, GIOCondition condition, void *context) {
    (void)condition;
    control_listener *listener = context;
    int socket = accept4(listening, NULL, NULL, SOCK_CLOEXEC);
    if (socket < 0)
        return G_SOURCE_CONTINUE;
    if (!peer_may_act_for(socket, listener->process)) {
        close(socket);
        return G_SOURCE_CONTINUE;
    }
    if (listener->waiting.length == MAX_WAITING_CLIENTS)
        control_finish(g_queue_pop_head(&listener->waiting));
    control_client *client = g_new(control_client, 1);
    *client = (control_client){socket,
                               g_unix_fd_add(socket, G_IO_IN | G_IO_HUP | G_IO_ERR, on_request_bytes, client),
                               listener, g_string_new(NULL)};
    g_queue_push_tail(&listener->waiting, client);
    return G_SOURCE_CONTINUE;
}

control_listener *control_listen(uint32_t process, control_handler *handle, void *context) {
    g_autofree char *name = name_for(process);
    int socket = listen_abstract(name);
    if (socket < 0)
        return NULL;
    control_listener *listener = g_new(control_listener, 1);
    *listener = (control_listener){
        socket, g_unix_fd_add(socket, G_IO_IN, on_client, listener), process, handle, context, G_QUEUE_INIT};
    return listener;
}

void control_stop_listening(control_listener *listener) {
    g_queue_clear_full(&listener->waiting, (GDestroyNotify)control_finish);
    g_source_remove(listener->watch);
    close(listener->socket);
    g_free(listener);
}

static bool connect_to_recorder(int link, uint32_t process, GError **error) {
    g_autofree char *name = name_for(process), *status = proc_read("/proc/%u/status", process);
    struct sockaddr_un address;
    if (!status)
        return recorder_fail(error, "There is no process %u.", process);
    if (geteuid() != 0 && geteuid() != proc_number(status, "Uid:"))
        return recorder_fail(error, "Process %u belongs to another user, and only that user may control it.",
                             process);
    if (connect(link, (struct sockaddr *)&address, abstract_address(&address, name)) != 0)
        return recorder_fail(
            error, "Process %u does not have the probe. Start it with 'tickwise run', or install the plugin.",
            process);
    return peer_may_act_for(link, process) ||
           recorder_fail(error, "Another user's program answers for process %u.", process);
}

FILE *control_call(uint32_t process, const char *request, GError **error) {
    int link = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (!connect_to_recorder(link, process, error)) {
        close(link);
        return NULL;
    }
    g_autofree char *line = g_strconcat(request, "\n", NULL);
    send(link, line, strlen(line), MSG_NOSIGNAL);
    return fdopen(link, "r");
}
