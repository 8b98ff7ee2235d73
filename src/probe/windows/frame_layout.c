// Follows Microsoft's "x64 exception handling" and "x64 prolog and epilog".
#include "probe/windows/frame_layout.h"

#include <string.h>

enum {
    PUSH_REGISTER,
    ALLOCATE_LARGE,
    ALLOCATE_SMALL,
    SET_FRAME_REGISTER,
    SAVE_REGISTER,
    SAVE_REGISTER_FAR,
    LOCATE_EPILOG, // from version 2
    SAVE_VECTOR = 8,
    SAVE_VECTOR_FAR,
    PUSH_MACHINE_FRAME,
};

enum {
    LONGEST_CHAIN = 32,
    LONGEST_EPILOG = 48
};

typedef union {
    struct {
        uint8_t done_at; // the offset of the prolog's next instruction
        uint8_t operation : 4, operand : 4;
    };
    uint16_t number;
} unwind_code;

typedef struct {
    uint8_t version : 3, flags : 5;
    uint8_t prolog_size, code_count;
    uint8_t frame_register : 4, frame_offset : 4;
    unwind_code codes[];
} unwind_info;

static const RUNTIME_FUNCTION *find_entry(loaded_image image, uint64_t address) {
    IMAGE_DATA_DIRECTORY table = image_directory(image, IMAGE_DIRECTORY_ENTRY_EXCEPTION);
    const RUNTIME_FUNCTION *entries = image_bytes(image, table.VirtualAddress, table.Size);
    for (size_t low = 0, high = entries ? table.Size / sizeof *entries : 0; low < high;) {
        const RUNTIME_FUNCTION *middle = &entries[(low + high) / 2];
        if (address < middle->BeginAddress)
            high = middle - entries;
        else if (address >= middle->EndAddress)
            low = middle - entries + 1;
        else if (middle->UnwindData & RUNTIME_FUNCTION_INDIRECT)
            return image_bytes(image, middle->UnwindData - RUNTIME_FUNCTION_INDIRECT, sizeof *middle);
        else
            return middle;
    }
    return NULL;
}

static const RUNTIME_FUNCTION *chained_entry(const unwind_info *info) {
    return info->flags & UNW_FLAG_CHAININFO ? (const void *)&info->codes[(info->code_count + 1) & ~1] : NULL;
}

static const unwind_info *info_of(loaded_image image, const RUNTIME_FUNCTION *entry) {
    const unwind_info *info = image_bytes(image, entry->UnwindData, sizeof *info);
    if (!info || (info->version != 1 && info->version != 2))
        return NULL;
    const void *end =
        chained_entry(info) ? (const void *)(chained_entry(info) + 1) : &info->codes[info->code_count];
    return image_bytes(image, entry->UnwindData, (const char *)end - (const char *)info);
}

static void save_register(frame_layout *layout, unsigned number, stack_place base, int64_t offset) {
    layout->saved |= 1 << number;
    layout->registers[number] = (stack_place){base.offset + offset, base.base};
}

static void pop_register(frame_layout *layout, unsigned number) {
    save_register(layout, number, layout->return_address, 0);
    layout->return_address.offset += 8;
}

static unsigned slots_of(unwind_code code) {
    static const uint8_t EXTRA[16] = {
        [SAVE_REGISTER] = 1, [SAVE_REGISTER_FAR] = 2, [SAVE_VECTOR] = 1, [SAVE_VECTOR_FAR] = 2};
    return code.operation == ALLOCATE_LARGE ? 2 + (code.operand != 0) : 1 + EXTRA[code.operation];
}

// What saves count from: the lowest address of the frame's fixed part.
static stack_place frame_base(const unwind_info *info, uint32_t progress, stack_place top) {
    for (unsigned i = 0; i < info->code_count && progress < info->prolog_size; i += slots_of(info->codes[i]))
        if (info->codes[i].operation == SET_FRAME_REGISTER && info->codes[i].done_at > progress)
            return top;
    return info->frame_register ? (stack_place){-16 * info->frame_offset, info->frame_register} : top;
}

// `progress` is how far the function has got from the start of this prolog.
static bool undo_prolog(const unwind_info *info, uint32_t progress, frame_layout *layout) {
    stack_place *top = &layout->return_address, base = frame_base(info, progress, *top);
    const unwind_code *end = info->codes + info->code_count;
    for (const unwind_code *code = info->codes; code < end; code += slots_of(*code)) {
        unsigned slots = slots_of(*code);
        if (code + slots > end)
            return false;
        if (code->done_at > progress)
            continue;
        int64_t amount = slots == 3   ? code[1].number | (int64_t)code[2].number << 16
                         : slots == 2 ? code[1].number * 8
                                      : code->operand * 8 + 8;
        switch (code->operation) {
        case PUSH_REGISTER:
            pop_register(layout, code->operand);
            break;
        case ALLOCATE_LARGE:
        case ALLOCATE_SMALL:
            top->offset += amount;
            break;
        case SET_FRAME_REGISTER:
            *top = base;
            break;
        case SAVE_REGISTER:
        case SAVE_REGISTER_FAR:
            save_register(layout, code->operand, base, amount);
            break;
        case PUSH_MACHINE_FRAME:
            top->offset += code->operand * 8;
            layout->is_machine_frame = true;
            break;
        default:
            if (code->operation != SAVE_VECTOR && code->operation != SAVE_VECTOR_FAR &&
                (code->operation != LOCATE_EPILOG || info->version != 2))
                return false;
        }
    }
    return true;
}

static int32_t read_immediate(const uint8_t **code, bool is_long) {
    int32_t value = (int8_t) * *code; // NOLINT(bugprone-signed-char-misuse): sign extension is meant
    if (is_long)
        memcpy(&value, *code, sizeof value);
    *code += is_long ? sizeof value : 1;
    return value;
}

// Passes over "add rsp, N" or "lea rsp, [frame register + N]".
static const uint8_t *release_frame(const uint8_t *code, unsigned frame_register, stack_place *top) {
    uint8_t opcode = code[1], mode = code[2] >> 6, base = (code[2] & 7) | (code[0] & 1) << 3;
    if (code[0] == 0x48 && (opcode == 0x83 || opcode == 0x81) && code[2] == 0xc4) {
        code += 3;
        top->offset = read_immediate(&code, opcode == 0x81);
    } else if ((code[0] & 0xfe) == 0x48 && opcode == 0x8d && (code[2] >> 3 & 7) == RSP &&
               (mode == 1 || mode == 2) && frame_register && base == frame_register) {
        code += (base & 7) == RSP ? 4 : 3;
        *top = (stack_place){read_immediate(&code, mode == 2), base};
    }
    return code;
}

// A jump is a tail call if it arrives where nothing is on the stack yet. Otherwise it goes to another
// part of the same function, which may have an entry of its own.
static bool starts_function(loaded_image image, int64_t address) {
    const RUNTIME_FUNCTION *entry = find_entry(image, address);
    const unwind_info *info = entry ? info_of(image, entry) : NULL;
    return !info || (address == entry->BeginAddress && !chained_entry(info) &&
                     (info->prolog_size || !info->code_count));
}

static bool leaves_function(loaded_image image, const uint8_t *code) {
    if (*code == 0xe9 || *code == 0xeb) {
        bool is_long = *code++ == 0xe9;
        int32_t distance = read_immediate(&code, is_long);
        return starts_function(image, code - image.base + distance);
    }
    // Compilers mark an indirect tail call with a REX.W prefix, which a switch's jump does not have.
    bool is_marked_jump = (code[0] & 0xf8) == 0x48 && code[1] == 0xff && (code[2] >> 3 & 7) == 4;
    return code[0] == 0xc3 || code[0] == 0xc2 || ((code[0] & 0xfe) == 0xf2 && code[1] == 0xc3) ||
           (code[0] == 0xff && code[1] == 0x25) || is_marked_jump;
}

static bool finish_epilog(loaded_image image, uint32_t address, unsigned frame_register,
                          frame_layout *layout) {
    const uint8_t *code = image_bytes(image, address, LONGEST_EPILOG);
    if (!code)
        return false;
    code = release_frame(code, frame_register, &layout->return_address);
    for (unsigned pops = 0; pops < GENERAL_REGISTERS; pops++) {
        unsigned prefix = (*code & 0xf0) == 0x40;
        if ((code[prefix] & 0xf8) != 0x58)
            break;
        pop_register(layout, (code[prefix] & 7) | (prefix & *code) << 3);
        code += prefix + 1;
    }
    return leaves_function(image, code);
}

static void start_layout(frame_layout *layout) {
    layout->return_address = (stack_place){0, RSP};
    layout->saved = 0;
    layout->is_machine_frame = false;
}

layout_result frame_layout_at(loaded_image image, uint32_t address, bool is_interrupted,
                              frame_layout *layout) {
    start_layout(layout);
    const RUNTIME_FUNCTION *entry = find_entry(image, address);
    if (!entry)
        return LAYOUT_LEAF;
    const unwind_info *info = info_of(image, entry);
    uint32_t progress = address - entry->BeginAddress;
    if (info && is_interrupted && finish_epilog(image, address, info->frame_register, layout))
        return LAYOUT_FOUND;
    start_layout(layout);
    for (unsigned links = 0; info && links < LONGEST_CHAIN && undo_prolog(info, progress, layout); links++) {
        if (!chained_entry(info))
            return LAYOUT_FOUND;
        info = info_of(image, chained_entry(info));
        progress = UINT32_MAX;
    }
    return LAYOUT_UNKNOWN;
}
