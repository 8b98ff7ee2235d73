// The input is call frame instructions inside a valid entry, and then is read as a whole table.
#include "unwind/evaluate.h"

#include <string.h>

typedef struct {
    const uint8_t *bytes;
    size_t size;
} image;

static size_t read_image(void *context, uint64_t address, void *out, size_t size) {
    const image *from = context;
    if (address >= from->size)
        return 0;
    size = size < from->size - address ? size : from->size - address;
    memcpy(out, from->bytes + address, size);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static cfi_machine machine;
    unwind_cursor tables, stack;
    unwind_source source = {read_image, &(image){data, size}};
    cursor_open(&tables, source);
    cursor_open(&stack, source);
    unwind_registers frame = {.known = 0x1ffff, .value[REGISTER_SP] = 8}, caller;
    eh_frame_entry entry = {
        .program = {0, size}, .code_alignment = 1, .data_alignment = -8, .return_column = REGISTER_PC};
    if (cfi_run(&machine, &tables, &entry, 100))
        cfi_evaluate(&machine.row, &tables, &stack, &frame, &caller);
    if (eh_frame_find(&tables, 0, 100, &entry) && cfi_run(&machine, &tables, &entry, 100))
        cfi_evaluate(&machine.row, &tables, &stack, &frame, &caller);
    return 0;
}
