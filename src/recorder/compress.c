#include "recorder/upload.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = 15 + 16,
    FAST_LEVEL = 3,
    CHUNK = 1 << 16,
    MAX_THINNING_ROUNDS = 16
};

typedef struct {
    ProtobufCBuffer base;
    z_stream stream;
    GByteArray *out;
    size_t limit, bytes_offered;
} gzip_buffer;

static void run_deflate(gzip_buffer *buffer, int flush) {
    uint8_t chunk[CHUNK];
    do {
        buffer->stream.next_out = chunk;
        buffer->stream.avail_out = sizeof chunk;
        deflate(&buffer->stream, flush);
        g_byte_array_append(buffer->out, chunk, sizeof chunk - buffer->stream.avail_out);
    } while (buffer->stream.avail_out == 0);
}

static void append_compressed(ProtobufCBuffer *base, size_t size, const uint8_t *data) {
    gzip_buffer *buffer = (gzip_buffer *)base;
    buffer->bytes_offered += size;
    if (buffer->out->len > buffer->limit)
        return;
    buffer->stream.next_in = data;
    buffer->stream.avail_in = size;
    run_deflate(buffer, Z_NO_FLUSH);
}

GBytes *upload_compress(void (*write)(const void *content, ProtobufCBuffer *out), const void *content,
                        size_t limit, double *excess) {
    gzip_buffer buffer = {.base.append = append_compressed, .out = g_byte_array_new(), .limit = limit};
    deflateInit2(&buffer.stream, FAST_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, 8, Z_DEFAULT_STRATEGY);
    write(content, &buffer.base);
    run_deflate(&buffer, Z_FINISH);
    *excess = (double)buffer.out->len / (double)limit * (double)buffer.bytes_offered /
              (double)MAX(buffer.stream.total_in, 1);
    deflateEnd(&buffer.stream);
    g_autoptr(GBytes) bytes = g_byte_array_free_to_bytes(buffer.out);
    return g_bytes_get_size(bytes) <= limit ? g_steal_pointer(&bytes) : NULL;
}

typedef struct {
    const profile *content;
    const export_options *options;
} export_job;

static void write_profile(const void *job, ProtobufCBuffer *out) {
    profile_export(((const export_job *)job)->content, ((const export_job *)job)->options, out);
}

GBytes *upload_compress_profile(const profile *content, export_options *options, size_t limit) {
    export_job job = {content, options};
    double excess;
    GBytes *bytes = upload_compress(write_profile, &job, limit, &excess);
    if (bytes)
        return bytes;
    size_t count = content->tree->node_count;
    g_autofree double *totals = tree_totals(content->tree);
    distribution_of(totals, count);
    for (unsigned round = 0; !bytes && round < MAX_THINNING_ROUNDS; round++) {
        size_t kept = 0;
        while (kept < count && totals[count - 1 - kept] > 0 && totals[count - 1 - kept] >= options->lightest)
            kept++;
        // Just above a weight, so that all the nodes that share it go.
        options->lightest = totals[count - 1 - (size_t)((double)kept / excess * 0.9)] * (1 + 1e-9);
        bytes = upload_compress(write_profile, &job, limit, &excess);
    }
    return bytes;
}
