// Labels the functions of a stripped image from the evidence that is left in it.
#pragma once

#include "symbols/recover/index.h"

enum {
    RECOVERY_MAX_STEPS = 4 // from a function to the one whose name it borrows
};

typedef struct recovery recovery;

// Gives a function's real name, as a profile shows it, or NULL.
typedef char *known_name_finder(void *context, uint64_t function);

// The index must outlive the result. `callers` is from callers.h, and may grow between calls.
recovery *recovery_new(const image_index *index, GHashTable *callers, known_name_finder *known_name,
                       void *context);
void recovery_free(recovery *labels);

// "vtable: Level::virtual12", or with a question mark when tentative: "caller?: under Level::tick".
// NULL when there is no evidence or it conflicts.
char *recovery_label(recovery *labels, uint64_t function);
