#include "report/deflater.h"

#include <glib.h>
#include <zlib.h>

enum {
    BATCH_BYTES = 1 << 16,
    GZIP_WINDOW_BITS = MAX_WBITS + 16,
    MEMORY_LEVEL = 8
};

struct report_deflater {
    z_stream stream;
    report_sink *sink;
    void *context;
    GByteArray *batch; // zlib is slow with writes of a few bytes
    uint8_t output[BATCH_BYTES];
};

report_deflater *report_deflater_new(report_sink *sink, void *context) {
    report_deflater *deflater = g_new0(report_deflater, 1);
    deflater->sink = sink;
    deflater->context = context;
    deflater->batch = g_byte_array_new();
    if (deflateInit2(&deflater->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("out of memory");
    return deflater;
}

static void compress_batch(report_deflater *deflater, int flush) {
    z_stream *stream = &deflater->stream;
    stream->next_in = deflater->batch->data;
    stream->avail_in = deflater->batch->len;
    do {
        stream->next_out = deflater->output;
        stream->avail_out = BATCH_BYTES;
        deflate(stream, flush);
        deflater->sink(deflater->output, BATCH_BYTES - stream->avail_out, deflater->context);
    } while (stream->avail_out == 0);
    g_byte_array_set_size(deflater->batch, 0);
}

void report_deflater_write(report_deflater *deflater, const void *bytes, size_t size) {
    if (g_byte_array_append(deflater->batch, bytes, size)->len >= BATCH_BYTES)
        compress_batch(deflater, Z_NO_FLUSH);
}

void report_deflater_finish(report_deflater *deflater) {
    compress_batch(deflater, Z_FINISH);
    deflateEnd(&deflater->stream);
    g_byte_array_unref(deflater->batch);
    g_free(deflater);
}
