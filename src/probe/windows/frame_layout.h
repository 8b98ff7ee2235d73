// Works out from an image's exception data where a function keeps its caller's registers.
#pragma once

#include "probe/windows/image.h"

#include <stdbool.h>

// Registers go by the processor's own numbers.
enum {
    RSP = 4,
    RBP = 5,
    GENERAL_REGISTERS = 16
};

// The address that a register's present value and an offset add up to.
typedef struct {
    int64_t offset;
    uint8_t base;
} stack_place;

typedef struct {
    stack_place return_address; // the caller's stack pointer is the next word's address
    uint16_t saved;             // a bit for each register that has a place
    bool is_machine_frame;      // the system interrupted the caller, and stored its stack pointer too
    stack_place registers[GENERAL_REGISTERS];
} frame_layout;

typedef enum {
    LAYOUT_FOUND,
    LAYOUT_LEAF, // no entry, so by the rules the function leaves the stack pointer alone
    LAYOUT_UNKNOWN,
} layout_result;

// `address` is relative to the image. It is the next instruction of an interrupted thread, or else the
// last byte of a call.
layout_result frame_layout_at(loaded_image image, uint32_t address, bool is_interrupted,
                              frame_layout *layout);
