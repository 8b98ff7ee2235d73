// A client's side of WebSocket frames (RFC 6455), without extensions. What arrives is untrusted.
#pragma once

#include "recorder/basics.h"

// A viewer's messages are about a kilobyte. A longer one than this is skipped.
enum {
    MAX_SOCKET_MESSAGE = 16384
};

typedef enum {
    OPCODE_CONTINUATION = 0,
    OPCODE_TEXT = 1,
    OPCODE_BINARY = 2,
    OPCODE_CLOSE = 8,
    OPCODE_PING = 9,
    OPCODE_PONG = 10,
} socket_opcode;

typedef struct framing framing;
// Gets each whole message and each control frame. A zero byte follows the content.
typedef void framing_handler(void *context, socket_opcode opcode, const uint8_t *content, size_t size);

framing *framing_new(framing_handler *handle, void *context);
void framing_free(framing *reader);
// False when the bytes break the protocol.
bool framing_read(framing *reader, const uint8_t *bytes, size_t size);

void framing_write(GByteArray *out, socket_opcode opcode, const void *content, size_t size,
                   const uint8_t mask[4]);
