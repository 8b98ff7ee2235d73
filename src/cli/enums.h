// What `tickwise enums` prints about the calls that it found.
#pragma once

#include "enums/jar/inputs.h"

void cli_enums_print_text(const struct inputs *inputs);
void cli_enums_print_json(const struct inputs *inputs);
// The totals of a rewrite, and each class that it could not read, on stderr.
void cli_enums_say_rewritten(const struct inputs *inputs);
// Says the error's message, which may quote a jar's entry, with control characters replaced.
void cli_enums_say_error(const GError *error);
