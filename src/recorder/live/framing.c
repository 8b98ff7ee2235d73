#include "recorder/live/framing.h"

enum {
    IS_FINAL = 0x80,
    RESERVED_BITS = 0x70,
    OPCODE_BITS = 0x0f,
    IS_CONTROL = 0x08,
    IS_MASKED = 0x80,
    LONGEST_SHORT = 125,
    LENGTH_IN_2_BYTES = 126,
    LENGTH_IN_8_BYTES = 127,
};

struct framing {
    framing_handler *handle;
    void *context;
    uint8_t header[10];
    unsigned header_size;
    uint64_t missing;             // of the frame's content, once its header is whole
    socket_opcode message_opcode; // OPCODE_CONTINUATION between messages
    GString *message, *control;   // a control frame may come between a message's frames
};

framing *framing_new(framing_handler *handle, void *context) {
    framing *reader = g_new(framing, 1);
    *reader = (framing){handle, context, .message = g_string_new(NULL), .control = g_string_new(NULL)};
    return reader;
}

void framing_free(framing *reader) {
    g_string_free(reader->message, true);
    g_string_free(reader->control, true);
    g_free(reader);
}

static unsigned length_bytes(uint8_t length_code) {
    return length_code == LENGTH_IN_8_BYTES ? 8 : length_code == LENGTH_IN_2_BYTES ? 2 : 0;
}

static bool header_is_whole(const framing *reader) {
    return reader->header_size >= 2 && reader->header_size == 2 + length_bytes(reader->header[1]);
}

static bool begin_frame(framing *reader) {
    const uint8_t *header = reader->header;
    socket_opcode opcode = header[0] & OPCODE_BITS;
    reader->missing = length_bytes(header[1]) ? 0 : header[1];
    for (unsigned i = 2; i < reader->header_size; i++)
        reader->missing = reader->missing << 8 | header[i];
    if (header[0] & RESERVED_BITS || header[1] & IS_MASKED)
        return false;
    if (opcode & IS_CONTROL)
        return opcode <= OPCODE_PONG && header[0] & IS_FINAL && reader->missing <= LONGEST_SHORT;
    if (reader->message_opcode != OPCODE_CONTINUATION)
        return opcode == OPCODE_CONTINUATION;
    reader->message_opcode = opcode;
    return opcode == OPCODE_TEXT || opcode == OPCODE_BINARY;
}

static GString *content_of_frame(const framing *reader) {
    return reader->header[0] & IS_CONTROL ? reader->control : reader->message;
}

static void end_frame(framing *reader) {
    GString *content = content_of_frame(reader);
    reader->header_size = 0;
    if (!(reader->header[0] & IS_FINAL))
        return;
    socket_opcode opcode = reader->header[0] & OPCODE_BITS;
    if (content == reader->message) {
        opcode = reader->message_opcode;
        reader->message_opcode = OPCODE_CONTINUATION;
    }
    if (content->len <= MAX_SOCKET_MESSAGE)
        reader->handle(reader->context, opcode, (uint8_t *)content->str, content->len);
    g_string_truncate(content, 0);
}

bool framing_read(framing *reader, const uint8_t *bytes, size_t size) {
    for (const uint8_t *end = bytes + size; bytes < end;) {
        if (header_is_whole(reader)) {
            GString *content = content_of_frame(reader);
            size_t taken = MIN(reader->missing, (size_t)(end - bytes));
            g_string_append_len(content, (const char *)bytes,
                                (gssize)MIN(taken, MAX_SOCKET_MESSAGE + 1 - content->len));
            reader->missing -= taken;
            bytes += taken;
        } else {
            reader->header[reader->header_size++] = *bytes++;
            if (header_is_whole(reader) && !begin_frame(reader))
                return false;
        }
        if (header_is_whole(reader) && !reader->missing)
            end_frame(reader);
    }
    return true;
}

void framing_write(GByteArray *out, socket_opcode opcode, const void *content, size_t size,
                   const uint8_t mask[4]) {
    uint8_t length_code = size > UINT16_MAX ? LENGTH_IN_8_BYTES : MIN(size, LENGTH_IN_2_BYTES);
    uint64_t length = GUINT64_TO_BE(size);
    g_byte_array_append(out, (uint8_t[]){IS_FINAL | opcode, IS_MASKED | length_code}, 2);
    g_byte_array_append(out, (uint8_t *)(&length + 1) - length_bytes(length_code), length_bytes(length_code));
    g_byte_array_append(out, mask, 4);
    g_byte_array_append(out, content, size);
    for (size_t i = 0; i < size; i++)
        out->data[out->len - size + i] ^= mask[i % 4];
}
