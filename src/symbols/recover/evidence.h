// What a function's own code and its place in vtables say about it.
#pragma once

#include "symbols/decode.h"
#include "symbols/recover/index.h"

typedef struct {
    const char *evidence; // NULL for no guess
    char *text;
    char *scope; // the class or the namespace, when the text gives one
    bool tentative;
    bool conflicting; // no guess, and no weaker one may take its place
} guess;

void guess_clear(guess *found);

guess evidence_weigh(const image_index *index, uint64_t function, const function_facts *facts);

// The plain name of the class that implements a virtual function, or NULL. It decodes nothing.
char *evidence_class(const image_index *index, int32_t function);

// The function around the lambda whose type_info the code refers to, or NULL.
char *evidence_lambda(const image_index *index, const function_facts *facts);
