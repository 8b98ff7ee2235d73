#include "recorder/live/websocket.h"

#include "recorder/live/framing.h"
#include "recorder/system.h"

#include <openssl/rand.h>
#include <string.h>

static const uint64_t HANDSHAKE_TIMEOUT = 10 * SECOND, CLOSE_TIMEOUT = 500 * MILLISECOND;
enum {
    WAIT_MILLISECONDS = 1000,
    READ_BYTES = 4096,
    MAX_REPLY_HEAD = 16384,
    MAX_UNSENT_BYTES = 1 << 20,
    CLOSED_NORMALLY = 1000,
    CLOSED_BY_POLICY = 1008,
};

struct websocket {
    CURL *connection;
    char cause[CURL_ERROR_SIZE];
    CURLM *waiter;
    GByteArray *unsent;
    framing *reader;
    websocket_handler *handle;
    void *context;
    bool is_closed_by_relay;
    unsigned close_code;
};

static void queue_frame(websocket *socket, socket_opcode opcode, const void *content, size_t size) {
    uint8_t mask[4] = {0};
    RAND_bytes(mask, sizeof mask);
    framing_write(socket->unsent, opcode, content, size, mask);
}

void websocket_send(websocket *socket, const char *text) {
    queue_frame(socket, OPCODE_TEXT, text, strlen(text));
}

static void on_frame(void *context, socket_opcode opcode, const uint8_t *content, size_t size) {
    websocket *socket = context;
    if (opcode == OPCODE_TEXT) {
        socket->handle(socket->context, (const char *)content);
    } else if (opcode == OPCODE_PING) {
        queue_frame(socket, OPCODE_PONG, content, size);
    } else if (opcode == OPCODE_CLOSE) {
        socket->is_closed_by_relay = true;
        socket->close_code = size >= 2 ? content[0] << 8 | content[1] : 0;
    }
}

static void wait_for_news(websocket *socket, int milliseconds) {
    struct curl_waitfd watched = {.events = CURL_WAIT_POLLIN | (socket->unsent->len ? CURL_WAIT_POLLOUT : 0)};
    curl_easy_getinfo(socket->connection, CURLINFO_ACTIVESOCKET, &watched.fd);
    curl_multi_poll(socket->waiter, &watched, 1, milliseconds, NULL);
}

// Sends what it can. Then reads some bytes, or waits for a while and reads none.
static bool transfer(websocket *socket, void *bytes, size_t *size, int milliseconds, GError **error) {
    size_t sent = 0, room = *size;
    *size = 0;
    CURLcode result = socket->unsent->len ? curl_easy_send(socket->connection, socket->unsent->data,
                                                           socket->unsent->len, &sent)
                                          : CURLE_OK;
    g_byte_array_remove_range(socket->unsent, 0, sent);
    if (socket->unsent->len > MAX_UNSENT_BYTES)
        return recorder_fail(error, "the relay has stopped reading");
    if (result == CURLE_OK || result == CURLE_AGAIN)
        result = curl_easy_recv(socket->connection, bytes, room, size);
    if (result == CURLE_AGAIN)
        wait_for_news(socket, milliseconds);
    return result == CURLE_AGAIN || *size || recorder_fail(error, "the connection to the relay was lost");
}

static bool exchange(websocket *socket, int milliseconds, GError **error) {
    uint8_t bytes[READ_BYTES];
    size_t size = sizeof bytes;
    if (!transfer(socket, bytes, &size, milliseconds, error))
        return false;
    if (!framing_read(socket->reader, bytes, size))
        return recorder_fail(error, "the relay broke the WebSocket protocol");
    return !socket->is_closed_by_relay ||
           recorder_fail(error, "the relay closed the connection%s",
                         socket->close_code == CLOSED_BY_POLICY ? " (too many messages from this address)"
                                                                : "");
}

bool websocket_exchange(websocket *socket, GError **error) {
    return exchange(socket, WAIT_MILLISECONDS, error);
}

// Returns what the relay's answer must hold.
static char *queue_request(websocket *socket, GUri *address) {
    uint8_t nonce[16] = {0}, digest[20];
    RAND_bytes(nonce, sizeof nonce);
    g_autofree char *key = g_base64_encode(nonce, sizeof nonce);
    g_autofree char *host = g_uri_join(G_URI_FLAGS_ENCODED, NULL, NULL, g_uri_get_host(address),
                                       g_uri_get_port(address), "", NULL, NULL);
    g_autofree char *request = g_strdup_printf("GET %s HTTP/1.1\r\n"
                                               "Host: %s\r\n"
                                               "User-Agent: tickwise/" TICKWISE_VERSION "\r\n"
                                               "Connection: Upgrade\r\n"
                                               "Upgrade: websocket\r\n"
                                               "Sec-WebSocket-Version: 13\r\n"
                                               "Sec-WebSocket-Key: %s\r\n\r\n",
                                               g_uri_get_path(address), host + strlen("//"), key);
    g_byte_array_append(socket->unsent, (uint8_t *)request, strlen(request));

    g_autofree char *challenge = g_strconcat(key, "258EAFA5-E914-47DA-95CA-C5AB0DC85B11", NULL);
    g_autoptr(GChecksum) sha1 = g_checksum_new(G_CHECKSUM_SHA1);
    g_checksum_update(sha1, (uint8_t *)challenge, -1);
    g_checksum_get_digest(sha1, digest, &(gsize){sizeof digest});
    return g_base64_encode(digest, sizeof digest);
}

static bool shake_hands(websocket *socket, GUri *address, GError **error) {
    g_autofree char *proof = queue_request(socket, address);
    g_autoptr(GString) head = g_string_new(NULL);
    // Byte by byte, so that no frame is taken with it.
    for (uint64_t end = recorder_now() + HANDSHAKE_TIMEOUT; !g_str_has_suffix(head->str, "\r\n\r\n");) {
        char byte;
        size_t size = 1;
        if (recorder_now() > end || head->len > MAX_REPLY_HEAD)
            return recorder_fail(error, "the relay gave no proper answer");
        if (!transfer(socket, &byte, &size, WAIT_MILLISECONDS, error))
            return false;
        g_string_append_len(head, &byte, (gssize)size);
    }
    unsigned status = g_ascii_strtoull(head->str + strcspn(head->str, " "), NULL, 10);
    if (status != 101)
        return recorder_fail(error, "the relay answered %u%s", status, http_explain_status(status));
    return strstr(head->str, proof) || recorder_fail(error, "the relay does not speak WebSocket");
}

static void free_socket(websocket *socket) {
    curl_easy_cleanup(socket->connection);
    g_byte_array_unref(socket->unsent);
    framing_free(socket->reader);
    g_free(socket);
}

websocket *websocket_open(const char *url, CURLM *waiter, websocket_handler *handle, void *context,
                          GError **error) {
    g_autoptr(GUri) address = g_uri_parse(url, G_URI_FLAGS_ENCODED, error);
    if (!address)
        return NULL;
    websocket *socket = g_new(websocket, 1);
    *socket =
        (websocket){.waiter = waiter, .unsent = g_byte_array_new(), .handle = handle, .context = context};
    socket->reader = framing_new(on_frame, socket);
    socket->connection = http_new(url, socket->cause);
    curl_easy_setopt(socket->connection, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(socket->connection, CURLOPT_HTTPPROXYTUNNEL, 1L);
    curl_easy_setopt(socket->connection, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    CURLcode result = curl_easy_perform(socket->connection);
    if (result != CURLE_OK)
        recorder_fail(error, "%s", *socket->cause ? socket->cause : curl_easy_strerror(result));
    else if (shake_hands(socket, address, error))
        return socket;
    free_socket(socket);
    return NULL;
}

void websocket_close(websocket *socket) {
    queue_frame(socket, OPCODE_CLOSE, (uint8_t[]){CLOSED_NORMALLY >> 8, CLOSED_NORMALLY & 0xff}, 2);
    // Closing before the relay has answered could reset the connection, and lose the last message.
    uint64_t end = recorder_now() + CLOSE_TIMEOUT;
    for (bool is_open = true; is_open && recorder_now() < end;) {
        g_autoptr(GError) error = NULL;
        is_open = exchange(socket, (int)(CLOSE_TIMEOUT / MILLISECOND), &error);
    }
    free_socket(socket);
}
