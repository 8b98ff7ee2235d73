#include "report/deflater.h"

#include <glib.h>
#include <zlib.h>

enum {
    BATCH_BYTES = 1 << 20,
    OUTPUT_BYTES = 1 << 16,
    GZIP_WINDOW_BITS = MAX_WBITS + 16,
    MEMORY_LEVEL = 8
};

struct report_deflater {
    z_stream stream;
    report_sink *sink;
    void *context;
    GByteArray *filling, *full;
    GThread *compressor; // of `full`; it has the stream and the sink until it is joined
    uint8_t output[OUTPUT_BYTES];
};

report_deflater *report_deflater_new(report_sink *sink, void *context) {
    report_deflater *deflater = g_new0(report_deflater, 1);
    deflater->sink = sink;
    deflater->context = context;
    deflater->filling = g_byte_array_new();
    deflater->full = g_byte_array_new();
    if (deflateInit2(&deflater->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("out of memory");
    return deflater;
}

static void compress_batch(report_deflater *deflater, GByteArray *batch, int flush) {
    z_stream *stream = &deflater->stream;
    stream->next_in = batch->data;
    stream->avail_in = batch->len;
    do {
        stream->next_out = deflater->output;
        stream->avail_out = OUTPUT_BYTES;
        deflate(stream, flush);
        deflater->sink(deflater->output, OUTPUT_BYTES - stream->avail_out, deflater->context);
    } while (stream->avail_out == 0);
    g_byte_array_set_size(batch, 0);
}

static void *compress_full(void *deflater) {
    compress_batch(deflater, ((report_deflater *)deflater)->full, Z_NO_FLUSH);
    return NULL;
}

// Compressing a batch takes about as long as filling the next.
void report_deflater_write(report_deflater *deflater, const void *bytes, size_t size) {
    GByteArray *batch = g_byte_array_append(deflater->filling, bytes, size);
    if (batch->len < BATCH_BYTES)
        return;
    g_clear_pointer(&deflater->compressor, g_thread_join);
    deflater->filling = deflater->full;
    deflater->full = batch;
    deflater->compressor = g_thread_new("deflate", compress_full, deflater);
}

void report_deflater_finish(report_deflater *deflater) {
    g_clear_pointer(&deflater->compressor, g_thread_join);
    compress_batch(deflater, deflater->filling, Z_FINISH);
    deflateEnd(&deflater->stream);
    g_byte_array_unref(deflater->filling);
    g_byte_array_unref(deflater->full);
    g_free(deflater);
}
