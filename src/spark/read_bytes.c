// Brings a profile into memory, decompressing it if need be.
#include "spark/read_internal.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <zlib.h>

enum {
    CHUNK_BYTES = 1 << 20
};

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(gzFile, gzclose, NULL)

// How far the bytes are known to be well-formed fields, so that a foreign file or a decompression
// bomb is refused before much of it is in memory.
typedef struct {
    size_t outer; // among the profile's fields
    size_t inner; // among those of a thread that is still arriving
} progress;

static wire_status skip_fields(const uint8_t *bytes, size_t size, size_t *checked, wire_field *unfinished) {
    wire_span rest = {bytes + *checked, bytes + size};
    wire_status status;
    for (*unfinished = (wire_field){0}; (status = wire_next(&rest, unfinished)) == WIRE_OK;) {
        *checked = rest.at - bytes;
        unfinished->number = 0;
    }
    return status;
}

static bool check_framing(const uint8_t *bytes, size_t size, progress *checked, GError **error) {
    wire_field field;
    if (skip_fields(bytes, size, &checked->outer, &field) == WIRE_INVALID)
        return spark_refuse_wire(error, WIRE_INVALID);
    wire_span rest = {field.start, bytes + size};
    uint64_t length;
    if (field.number == 0 || field.type != WIRE_BYTES || wire_varint(&rest, &length) != WIRE_OK)
        return true;
    if (field.number != SPARK_THREADS_FIELD)
        return length <= SPARK_MAX_METADATA_BYTES / 2 || spark_refuse_wire(error, WIRE_INVALID);
    checked->inner = MAX(checked->inner, (size_t)(rest.at - bytes));
    return skip_fields(bytes, size, &checked->inner, &field) != WIRE_INVALID ||
           spark_refuse_wire(error, WIRE_INVALID);
}

static bool check_stream(gzFile stream, GError **error) {
    int cause = errno, status;
    gzerror(stream, &status);
    if (status == Z_ERRNO)
        return spark_refuse(error, "%s", g_strerror(cause));
    if (status == Z_BUF_ERROR)
        return spark_refuse(error, "its gzip data is cut short");
    return status == Z_OK || spark_refuse(error, "its gzip data is damaged");
}

static bool check_size(uint64_t size, GError **error) {
    return size <= SPARK_MAX_FILE_BYTES ||
           spark_refuse(error, "it holds more than the limit of %d MiB", SPARK_MAX_FILE_BYTES >> 20);
}

GBytes *spark_read_bytes(const char *path, GError **error) {
    GStatBuf status;
    if (!g_stat(path, &status) && !check_size(status.st_size, error))
        return NULL;
    g_auto(gzFile) stream = gzopen(path, "rb");
    if (!stream) {
        spark_refuse(error, "%s", g_strerror(errno));
        return NULL;
    }
    g_autofree uint8_t *bytes = NULL;
    size_t size = 0, capacity = 0;
    progress checked = {0};
    for (int count = CHUNK_BYTES; count == CHUNK_BYTES;) {
        if (!spark_reserve(&bytes, &capacity, size + CHUNK_BYTES, 1, error))
            return NULL;
        count = gzread(stream, bytes + size, CHUNK_BYTES);
        if (!check_stream(stream, error))
            return NULL;
        size += count;
        if (!check_size(size, error) || !check_framing(bytes, size, &checked, error))
            return NULL;
    }
    return g_bytes_new_take(g_realloc(g_steal_pointer(&bytes), size), size);
}
