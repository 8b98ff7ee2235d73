#pragma once

#include <stddef.h>

// The command line for CreateProcess that runs `command`, which is the end of our own arguments.
// `program` is the file that its first word names.
wchar_t *command_line_for(const char *program, char **command);
