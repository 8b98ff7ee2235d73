// Compresses a stream piece by piece, as gzip. The sink may be called on another thread.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef void report_sink(const uint8_t *bytes, size_t size, void *context);
typedef struct report_deflater report_deflater;

report_deflater *report_deflater_new(report_sink *sink, void *context);
void report_deflater_write(report_deflater *deflater, const void *bytes, size_t size);

// Ends the stream and frees the deflater.
void report_deflater_finish(report_deflater *deflater);
