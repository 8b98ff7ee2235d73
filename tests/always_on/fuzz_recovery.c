// The input as three checkpoints: before, in and after the first window that is kept.
#include "recorder/recovery/merge.h"

static void discard(ProtobufCBuffer *out, size_t size, const uint8_t *data) {
    (void)out, (void)size, (void)data;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    g_autoptr(merged_profile) merged = merged_new();
    for (unsigned window = 0; window < 3; window++) {
        g_autoptr(GError) error = NULL;
        merged_add(merged, &(store_entry){.first_window = 1, .weight_window = window},
                   spark_file_parse(bytes, &error));
    }
    if (!merged_is_empty(merged))
        merged_write(merged, &(ProtobufCBuffer){discard});
    return 0;
}
