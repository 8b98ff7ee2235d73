// Reads x86-64 machine code.
#pragma once

#include "symbols/image.h"

// The pointer that the import stub at `address` jumps through, or 0.
uint64_t decode_stub_slot(binary_image *image, uint64_t address);
