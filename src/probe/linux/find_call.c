// The kernel tells a signal handler what a system call returned, but not which call it was.
#include "probe/linux/kernel.h"
#include "probe/linux/own_stack.h"
#include "probe/linux/resume.h"

#include <errno.h>
#include <string.h>

enum {
    LOOK_BACK = 40,
    MOVE_TO_EAX = 0xb8,
    MOVE_TO_EDI = 0xbf,
    MOVE_SIZE = 5,
    HIGHEST_CALL = 511,
    DEEPEST_WRAPPER = 6,
};

typedef struct {
    uint8_t bytes[LOOK_BACK];
} code_window;

static bool read_code_before(uint64_t address, code_window *code) {
    return read_own_memory(NULL, address - LOOK_BACK, code->bytes, LOOK_BACK) == LOOK_BACK;
}

static long number_moved(const code_window *code, int at, uint8_t opcode) {
    uint32_t value;
    memcpy(&value, &code->bytes[at + 1], sizeof value);
    return code->bytes[at] == opcode && value <= HIGHEST_CALL ? (long)value : UNKNOWN_CALL;
}

// The last number put in a register before `end`, if no call or system call lies between.
static long last_number_moved(const code_window *code, int end, uint8_t opcode) {
    for (int at = end - MOVE_SIZE; at >= 0; at--) {
        long number = number_moved(code, at, opcode);
        if (number != UNKNOWN_CALL)
            return number;
        const uint8_t *skipped = &code->bytes[at + MOVE_SIZE - 1];
        if (*skipped == 0xe8 || (skipped[-1] == 0x0f && *skipped == 0x05))
            break;
    }
    return UNKNOWN_CALL;
}

static long call_by_function(const stack_trace *trace) {
    const code_module *innermost = trace->count ? code_map_find(trace->frames[0] - 1) : NULL;
    for (unsigned depth = 0; depth + 1 < trace->count && depth < DEEPEST_WRAPPER; depth++) {
        uint64_t address = trace->frames[depth] - 1;
        if (code_map_find(address) != innermost)
            break;
        for (const waiting_function *function = waiting_functions; function->name; function++) {
            if (address < function->code.start || address >= function->code.end)
                continue;
            if (function->call != CALL_IN_FIRST_ARGUMENT)
                return function->call;
            code_window caller;
            return read_code_before(trace->frames[depth + 1], &caller)
                       ? last_number_moved(&caller, LOOK_BACK - 5, MOVE_TO_EDI)
                       : UNKNOWN_CALL;
        }
    }
    return UNKNOWN_CALL;
}

long resume_find_call(const ucontext_t *context, const stack_trace *trace) {
    const greg_t *registers = context->uc_mcontext.gregs;
    bool was_interrupted = registers[REG_RAX] == -EINTR;
    code_window code;
    // The instruction leaves its own end in rcx.
    enum {
        INSTRUCTION = LOOK_BACK - 2
    };
    if (registers[REG_RCX] != registers[REG_RIP] || (!was_interrupted && registers[REG_RAX] <= 0) ||
        !read_code_before(registers[REG_RIP], &code) || code.bytes[INSTRUCTION] != 0x0f ||
        code.bytes[INSTRUCTION + 1] != 0x05)
        return NO_CALL;

    bool clears_eax = code.bytes[INSTRUCTION - 2] == 0x31 && code.bytes[INSTRUCTION - 1] == 0xc0;
    long call = clears_eax ? SYS_read : number_moved(&code, INSTRUCTION - MOVE_SIZE, MOVE_TO_EAX);
    if (call == UNKNOWN_CALL && trace)
        call = call_by_function(trace);
    // Further back the number is a guess, which only a wait that any caller would repeat may rest on.
    if (call == UNKNOWN_CALL && was_interrupted &&
        last_number_moved(&code, INSTRUCTION, MOVE_TO_EAX) == SYS_futex)
        call = SYS_futex;
    return call == UNKNOWN_CALL && !was_interrupted ? NO_CALL : call;
}
