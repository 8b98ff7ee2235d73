// The server can overwrite the ring, so any bytes may arrive as a name and as a sample.
#include "protocol/python.h"
#include "recorder/python/python.h"

#include <stdlib.h>
#include <string.h>

enum {
    NATIVE_FRAMES = 2,
    PYTHON_FRAMES = 3,
};

typedef struct {
    uint8_t minor, runners[PYTHON_FRAMES];
    uint16_t instructions[PYTHON_FRAMES];
} choices;

static void take_name(python_names *names, record_type type, const uint8_t *data, size_t size) {
    g_autofree python_name_record *record = g_memdup2(data, size);
    record->header.type = type;
    record->id = 1;
    record->letter_size %= 6;
    record->name_length %= 600;
    python_take_record(names, &record->header, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < sizeof(python_name_record))
        return 0;
    choices chosen;
    memcpy(&chosen, data, sizeof chosen);
    frame_table *frames = frames_new(NULL);
    python_names *names = python_names_new(frames);
    python_record interpreter = {.header.type = RECORD_PYTHON,
                                 .version = 0x030a00f0 + (chosen.minor % 2 << 16)};
    python_take_record(names, &interpreter.header, sizeof interpreter);
    take_name(names, RECORD_PYTHON_CODE, data, size);
    take_name(names, RECORD_PYTHON_MODULE, data, size);

    struct {
        uint64_t native[NATIVE_FRAMES];
        python_frame python[PYTHON_FRAMES];
    } sample = {.native = {1, 2}};
    for (int i = 0; i < PYTHON_FRAMES; i++)
        sample.python[i] = (python_frame){1, chosen.runners[i] % 4, 1, chosen.instructions[i]};
    uint32_t merged[NATIVE_FRAMES + PYTHON_FRAMES];
    unsigned depth = python_merge(names, PYTHON_FRAMES << SAMPLE_PYTHON_SHIFT, sample.native, NATIVE_FRAMES,
                                  size % 2, merged);
    while (depth--) {
        const symbol_name *name = frames_name(frames, merged[depth]);
        g_autofree char *whole = g_strconcat(name->class_name, name->method_name, NULL);
        if (!*name->class_name || !g_utf8_validate(whole, -1, NULL) || strpbrk(whole, "/\\\n"))
            abort();
    }
    python_names_free(names);
    frames_free(frames);
    return 0;
}
