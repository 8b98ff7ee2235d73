// Finds a function's entry in .eh_frame through the sorted table of .eh_frame_hdr.
// It calls nothing but its source, so it serves the signal handler and the recorder alike.
#pragma once

#include "unwind/cursor.h"

typedef struct {
    uint64_t start, end;
} unwind_range;

// An FDE together with what its CIE says.
typedef struct {
    unwind_range code;
    unwind_range common_program, program;
    uint64_t code_alignment;
    int64_t data_alignment;
    uint64_t return_column;
    uint8_t pointer_encoding;
    bool is_signal_frame;
} eh_frame_entry;

// `header` is the address of .eh_frame_hdr, in the same space as `address` and the cursor's source.
bool eh_frame_find(unwind_cursor *cursor, uint64_t header, uint64_t address, eh_frame_entry *entry);

// Finds the sorted table. A row is two int32 offsets from `header`: a function's start and its FDE.
bool eh_frame_table(unwind_cursor *cursor, uint64_t header, uint64_t *table, uint64_t *row_count);

// Reads a pointer in one of the DW_EH_PE encodings.
uint64_t eh_frame_pointer(unwind_cursor *cursor, uint8_t encoding);
