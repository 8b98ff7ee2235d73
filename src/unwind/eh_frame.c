#include "unwind/eh_frame.h"

enum {
    FORMAT_MASK = 0x0f,
    FORMAT_SIGNED = 0x08,
    RELATIVE_MASK = 0x70,
    RELATIVE_TO_SELF = 0x10,
    // Signed 4-byte offsets from the header: the only table format that linkers write.
    TABLE_ENCODING = 0x3b,
    TABLE_ROW_SIZE = 8,
    MAX_AUGMENTATION = 8,
};

uint64_t eh_frame_pointer(unwind_cursor *cursor, uint8_t encoding) {
    uint64_t base = (encoding & RELATIVE_MASK) == RELATIVE_TO_SELF ? cursor->at : 0;
    bool is_signed = encoding & FORMAT_SIGNED;
    unsigned format = encoding & FORMAT_MASK & ~FORMAT_SIGNED;
    if (format > 4 || (encoding & RELATIVE_MASK) > RELATIVE_TO_SELF) {
        cursor->failed = true;
        return 0;
    }
    if (format == 1)
        return base + (is_signed ? (uint64_t)cursor_sleb(cursor) : cursor_uleb(cursor));
    unsigned size = format ? 1u << (format - 1) : 8;
    return base + (is_signed ? (uint64_t)cursor_signed(cursor, size) : cursor_unsigned(cursor, size));
}

// Leaves the cursor bounded by the record, after its length.
static void enter_record(unwind_cursor *cursor, uint64_t address) {
    cursor_seek(cursor, address, UINT64_MAX);
    uint64_t length = cursor_unsigned(cursor, 4);
    if (length == UINT32_MAX)
        length = cursor_unsigned(cursor, 8);
    cursor_seek(cursor, cursor->at, cursor->at + length);
}

static void read_augmentation(unwind_cursor *cursor, const char *letters, eh_frame_entry *entry) {
    uint64_t size = cursor_uleb(cursor);
    uint64_t start = cursor->at;
    for (; *letters; letters++) {
        if (*letters == 'R')
            entry->pointer_encoding = cursor_unsigned(cursor, 1);
        else if (*letters == 'P')
            eh_frame_pointer(cursor, cursor_unsigned(cursor, 1) & FORMAT_MASK);
        else if (*letters == 'L')
            cursor_skip(cursor, 1);
        else if (*letters == 'S')
            entry->is_signal_frame = true;
    }
    cursor_skip(cursor, start + size - cursor->at);
}

static bool read_cie(unwind_cursor *cursor, uint64_t address, eh_frame_entry *entry, bool *augmented) {
    enter_record(cursor, address);
    uint64_t id = cursor_unsigned(cursor, 4);
    uint64_t version = cursor_unsigned(cursor, 1);
    char letters[MAX_AUGMENTATION];
    unsigned count = 0;
    while ((letters[count] = (char)cursor_unsigned(cursor, 1)))
        if (++count == MAX_AUGMENTATION)
            return false;
    *augmented = letters[0] == 'z';
    if (id != 0 || (version != 1 && version != 3) || (letters[0] && !*augmented))
        return false;

    entry->code_alignment = cursor_uleb(cursor);
    entry->data_alignment = cursor_sleb(cursor);
    entry->return_column = version == 1 ? cursor_unsigned(cursor, 1) : cursor_uleb(cursor);
    entry->pointer_encoding = 0;
    entry->is_signal_frame = false;
    if (*augmented)
        read_augmentation(cursor, letters + 1, entry);
    entry->common_program = (unwind_range){cursor->at, cursor->end};
    return !cursor->failed;
}

static bool read_fde(unwind_cursor *cursor, uint64_t address, eh_frame_entry *entry) {
    enter_record(cursor, address);
    uint64_t link = cursor->at;
    uint64_t distance_to_cie = cursor_unsigned(cursor, 4);
    unwind_range body = {cursor->at, cursor->end};
    bool augmented;
    if (!distance_to_cie || !read_cie(cursor, link - distance_to_cie, entry, &augmented))
        return false;

    cursor_seek(cursor, body.start, body.end);
    entry->code.start = eh_frame_pointer(cursor, entry->pointer_encoding);
    entry->code.end = entry->code.start + eh_frame_pointer(cursor, entry->pointer_encoding & FORMAT_MASK);
    if (augmented)
        cursor_skip(cursor, cursor_uleb(cursor));
    entry->program = (unwind_range){cursor->at, cursor->end};
    return !cursor->failed;
}

static uint64_t table_cell(unwind_cursor *cursor, uint64_t header, uint64_t cell) {
    cursor_seek(cursor, cell, UINT64_MAX);
    return header + (uint64_t)cursor_signed(cursor, 4);
}

bool eh_frame_table(unwind_cursor *cursor, uint64_t header, uint64_t *table, uint64_t *row_count) {
    cursor_seek(cursor, header, UINT64_MAX);
    uint64_t format = cursor_unsigned(cursor, 4);
    eh_frame_pointer(cursor, format >> 8);
    *row_count = eh_frame_pointer(cursor, format >> 16);
    *table = cursor->at;
    return !cursor->failed && (format & 0xff) == 1 && format >> 24 == TABLE_ENCODING;
}

bool eh_frame_find(unwind_cursor *cursor, uint64_t header, uint64_t address, eh_frame_entry *entry) {
    uint64_t table, high, low = 0;
    if (!eh_frame_table(cursor, header, &table, &high))
        return false;

    while (low < high && !cursor->failed) {
        uint64_t middle = low + (high - low) / 2;
        if (table_cell(cursor, header, table + middle * TABLE_ROW_SIZE) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    // An empty entry can hide the real one before it; the Bedrock server has one.
    for (unsigned tries = 0; tries < 2 && low-- > 0; tries++) {
        if (!read_fde(cursor, table_cell(cursor, header, table + low * TABLE_ROW_SIZE + 4), entry))
            return false;
        if (entry->code.start != entry->code.end)
            return entry->code.start <= address && address < entry->code.end;
    }
    return false;
}
