// What the probe tells the recorder of a CPython interpreter in the server.
#pragma once

#include "protocol/protocol.h"

enum {
    PYTHON_OLDEST_MINOR = 10,
    PYTHON_NEWEST_MINOR = 14,
    PYTHON_MAX_TEXT = 512, // bytes
    PYTHON_MAX_LINE_TABLE = 16 << 10,
    PYTHON_CODE_ID_BITS = 48,
    PYTHON_MODULE_ID_BITS = 40,
};

typedef enum {
    PYTHON_READABLE,
    PYTHON_UNKNOWN_VERSION,
    PYTHON_UNKNOWN_BUILD, // free-threaded, or with another object header
} python_support;

// RECORD_PYTHON: the module that holds the interpreter.
typedef struct {
    record_header header;
    uint64_t start, end;
    uint32_t version; // as PY_VERSION_HEX; 0 before 3.10
    uint32_t support;
} python_record;

// RECORD_PYTHON_CODE and RECORD_PYTHON_MODULE. Followed by the name, as the interpreter stores it, and
// then a code object's line table.
typedef struct {
    record_header header;
    uint64_t id; // a hash of the content, since addresses are reused
    int32_t first_line;
    uint16_t name_length, letter_size;
} python_name_record;

// These follow a sample's native frames, innermost first.
typedef struct {
    uint64_t code : PYTHON_CODE_ID_BITS;
    uint64_t runner : 64 - PYTHON_CODE_ID_BITS; // the native frame that runs it; past them all if unknown
    uint64_t module : PYTHON_MODULE_ID_BITS;
    uint64_t instruction : 64 - PYTHON_MODULE_ID_BITS;
} python_frame;

_Static_assert(sizeof(python_frame) == 2 * sizeof(uint64_t), "as MAX_SAMPLE_WORDS assumes");
