#include "unwind/cfi.h"

// DWARF 5, section 7.24. The first three keep their operand in the low six bits.
enum {
    OP_ADVANCE = 0x40,
    OP_OFFSET = 0x80,
    OP_RESTORE = 0xc0,
    OP_NOP = 0x00,
    OP_SET_LOCATION,
    OP_ADVANCE_1,
    OP_ADVANCE_2,
    OP_ADVANCE_4,
    OP_OFFSET_EXTENDED,
    OP_RESTORE_EXTENDED,
    OP_UNDEFINED,
    OP_SAME_VALUE,
    OP_REGISTER,
    OP_REMEMBER_STATE,
    OP_RESTORE_STATE,
    OP_CFA,
    OP_CFA_REGISTER,
    OP_CFA_OFFSET,
    OP_CFA_EXPRESSION,
    OP_EXPRESSION,
    OP_OFFSET_SIGNED,
    OP_CFA_SIGNED,
    OP_CFA_OFFSET_SIGNED,
    OP_VALUE_OFFSET,
    OP_VALUE_OFFSET_SIGNED,
    OP_VALUE_EXPRESSION,
    OP_GNU_ARGUMENTS_SIZE = 0x2e,
    OP_GNU_NEGATIVE_OFFSET,
};

static int64_t read_factored(unwind_cursor *cursor, const eh_frame_entry *entry, bool is_signed) {
    uint64_t factor = is_signed ? (uint64_t)cursor_sleb(cursor) : cursor_uleb(cursor);
    return (int64_t)(factor * (uint64_t)entry->data_alignment);
}

// Registers that we do not track all get the number of one that is never known.
static uint8_t read_register(unwind_cursor *cursor) {
    uint64_t number = cursor_uleb(cursor);
    return number < REGISTER_COUNT ? number : REGISTER_COUNT;
}

static cfi_rule read_expression(unwind_cursor *cursor, cfi_kind kind) {
    cfi_rule rule = {.kind = kind, .operand = (int64_t)cursor->at};
    cursor_skip(cursor, cursor_uleb(cursor));
    return rule;
}

static cfi_rule read_register_rule(const cfi_machine *machine, unwind_cursor *cursor,
                                   const eh_frame_entry *entry, unsigned op, unsigned number) {
    switch (op) {
    case OP_OFFSET:
    case OP_OFFSET_EXTENDED:
    case OP_OFFSET_SIGNED:
        return (cfi_rule){CFI_AT_OFFSET, 0, read_factored(cursor, entry, op == OP_OFFSET_SIGNED)};
    case OP_GNU_NEGATIVE_OFFSET:
        return (cfi_rule){CFI_AT_OFFSET, 0, (int64_t) - (uint64_t)read_factored(cursor, entry, false)};
    case OP_VALUE_OFFSET:
    case OP_VALUE_OFFSET_SIGNED:
        return (cfi_rule){CFI_IS_OFFSET, 0, read_factored(cursor, entry, op == OP_VALUE_OFFSET_SIGNED)};
    case OP_RESTORE:
    case OP_RESTORE_EXTENDED:
        return machine->initial.registers[number % REGISTER_COUNT];
    case OP_UNDEFINED:
        return (cfi_rule){.kind = CFI_UNDEFINED};
    case OP_REGISTER:
        return (cfi_rule){CFI_IS_REGISTER, read_register(cursor), 0};
    case OP_EXPRESSION:
        return read_expression(cursor, CFI_AT_EXPRESSION);
    case OP_VALUE_EXPRESSION:
        return read_expression(cursor, CFI_IS_EXPRESSION);
    default:
        cursor->failed |= op != OP_SAME_VALUE;
        return (cfi_rule){.kind = CFI_UNCHANGED};
    }
}

static void execute(cfi_machine *machine, unwind_cursor *cursor, const eh_frame_entry *entry) {
    unsigned byte = cursor_unsigned(cursor, 1);
    unsigned op = byte < OP_ADVANCE ? byte : byte & OP_RESTORE;
    cfi_rule *cfa = &machine->row.cfa;
    switch (op) {
    case OP_NOP:
        break;
    case OP_GNU_ARGUMENTS_SIZE:
        cursor_uleb(cursor);
        break;
    case OP_SET_LOCATION:
        machine->location = eh_frame_pointer(cursor, entry->pointer_encoding);
        break;
    case OP_ADVANCE:
        machine->location += (byte - op) * entry->code_alignment;
        break;
    case OP_ADVANCE_1:
    case OP_ADVANCE_2:
    case OP_ADVANCE_4:
        machine->location += cursor_unsigned(cursor, 1u << (op - OP_ADVANCE_1)) * entry->code_alignment;
        break;
    case OP_REMEMBER_STATE:
        cursor->failed |= machine->remembered_count == CFI_MAX_REMEMBERED;
        if (!cursor->failed)
            machine->remembered[machine->remembered_count++] = machine->row;
        break;
    case OP_RESTORE_STATE:
        cursor->failed |= machine->remembered_count == 0;
        if (!cursor->failed)
            machine->row = machine->remembered[--machine->remembered_count];
        break;
    case OP_CFA:
    case OP_CFA_SIGNED:
    case OP_CFA_REGISTER:
        cfa->kind = CFI_IS_REGISTER;
        cfa->base = read_register(cursor);
        if (op != OP_CFA_REGISTER)
            cfa->operand = op == OP_CFA ? (int64_t)cursor_uleb(cursor) : read_factored(cursor, entry, true);
        break;
    case OP_CFA_OFFSET:
        cfa->operand = (int64_t)cursor_uleb(cursor);
        break;
    case OP_CFA_OFFSET_SIGNED:
        cfa->operand = read_factored(cursor, entry, true);
        break;
    case OP_CFA_EXPRESSION:
        *cfa = read_expression(cursor, CFI_IS_EXPRESSION);
        break;
    default: {
        unsigned number = op >= OP_OFFSET ? byte - op : read_register(cursor);
        cfi_rule rule = read_register_rule(machine, cursor, entry, op, number);
        if (number < REGISTER_COUNT)
            machine->row.registers[number] = rule;
    }
    }
}

static bool run_program(cfi_machine *machine, unwind_cursor *cursor, const eh_frame_entry *entry,
                        unwind_range program, uint64_t address) {
    cursor_seek(cursor, program.start, program.end);
    while (cursor_has_more(cursor) && machine->location <= address)
        execute(machine, cursor, entry);
    return !cursor->failed;
}

bool cfi_run(cfi_machine *machine, unwind_cursor *cursor, const eh_frame_entry *entry, uint64_t address) {
    machine->initial = machine->row = (cfi_row){.cfa.kind = CFI_UNDEFINED};
    machine->remembered_count = 0;
    machine->location = entry->code.start;
    if (entry->return_column != REGISTER_PC ||
        !run_program(machine, cursor, entry, entry->common_program, address))
        return false;
    machine->initial = machine->row;
    return run_program(machine, cursor, entry, entry->program, address);
}
