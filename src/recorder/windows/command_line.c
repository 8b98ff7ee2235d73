// Each Windows program splits its own command line, and cmd.exe does it differently from the rest. So the
// command's arguments are passed on as they were typed, and never quoted anew.
#include "recorder/windows/command_line.h"

#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <windows.h>

static const char *skip_word(const char *at, bool is_program) {
    for (bool is_quoted = false, is_escaped = false; *at && (is_quoted || (*at != ' ' && *at != '\t'));
         at++) {
        is_quoted ^= *at == '"' && !is_escaped;
        is_escaped = !is_program && *at == '\\' && !is_escaped;
    }
    return at + strspn(at, " \t");
}

wchar_t *command_line_for(const char *program, char **command) {
    g_autofree char *own = g_utf16_to_utf8(GetCommandLineW(), -1, NULL, NULL, NULL);
    const char *arguments = own;
    for (int word = 0; word <= __argc - (int)g_strv_length(command); word++)
        arguments = skip_word(arguments, word == 0);

    g_autofree char *lower = g_ascii_strdown(program, -1);
    g_autofree char *line = g_strdup_printf("\"%s\"%s%s", program, *arguments ? " " : "", arguments);
    if (!g_str_has_suffix(lower, ".bat") && !g_str_has_suffix(lower, ".cmd"))
        return g_utf8_to_utf16(line, -1, NULL, NULL, NULL);
    const char *shell = g_getenv("COMSPEC");
    g_autofree char *script = g_strdup_printf("\"%s\" /s /c \"%s\"", shell ? shell : "cmd.exe", line);
    return g_utf8_to_utf16(script, -1, NULL, NULL, NULL);
}
