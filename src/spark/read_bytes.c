// Brings a profile into memory, decompressing it if need be.
#include "spark/read_internal.h"

#include <errno.h>
#include <zlib.h>

enum {
    CHUNK_BYTES = 1 << 20
};

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(gzFile, gzclose, NULL)

// Moves `checked` past the fields that have fully arrived, so that a foreign file or a
// decompression bomb is refused before much of it is in memory.
static bool check_framing(const uint8_t *bytes, size_t size, size_t *checked, GError **error) {
    wire_span rest = {bytes + *checked, bytes + size};
    wire_field field;
    wire_status status;
    while ((status = wire_next(&rest, &field)) == WIRE_OK)
        *checked = rest.at - bytes;
    return status == WIRE_CUT_SHORT || spark_refuse_wire(error, status);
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

GBytes *spark_read_bytes(const char *path, GError **error) {
    g_auto(gzFile) stream = gzopen(path, "rb");
    if (!stream) {
        spark_refuse(error, "%s", g_strerror(errno));
        return NULL;
    }
    g_autofree uint8_t *bytes = NULL;
    size_t size = 0, capacity = 0, checked = 0;
    for (int count = CHUNK_BYTES; count == CHUNK_BYTES;) {
        if (!spark_reserve(&bytes, &capacity, size + CHUNK_BYTES, 1, error))
            return NULL;
        count = gzread(stream, bytes + size, CHUNK_BYTES);
        if (!check_stream(stream, error))
            return NULL;
        size += count;
        if (size > SPARK_MAX_FILE_BYTES) {
            spark_refuse(error, "it holds more than the limit of %d MiB", SPARK_MAX_FILE_BYTES >> 20);
            return NULL;
        }
        if (!check_framing(bytes, size, &checked, error))
            return NULL;
    }
    return g_bytes_new_take(g_realloc(g_steal_pointer(&bytes), size), size);
}
