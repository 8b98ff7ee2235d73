// A NullPointerException's message quotes the expression that was null, back through array loads and
// fields, as in "E.values()[i].owner". After a guard it would quote "..." for the call. So a call is kept
// if such an expression can be null where it is used. A local variable or a method's result ends the quote.
#pragma once

#include "enums/analysis/harmless.h"
#include "enums/classfile/bytecode.h"

struct quoting {
    bool may_throw;
    // Whether the instruction's result quotes the call too, and as what.
    bool continues;
    enum tracked result;
};

// `popped` has a bit for each operand slot that quotes the call, where bit 0 was the top.
struct quoting quoting_step(enum tracked tracked, uint8_t op, unsigned pops, uint64_t popped);
