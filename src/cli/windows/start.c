// Gives main what it has on Linux: arguments in UTF-8, and streams that pass bytes on unchanged.
#include "cli/cli.h"

#include <fcntl.h>
#include <io.h>
#include <locale.h>
#include <stdio.h>

// Expanding wildcards would make the arguments differ from the command line that `run` passes on.
int _dowildcard = 0;

int main(int argc, char **argv);

int wmain(int argc, wchar_t **wide) {
    // With this locale the runtime converts our UTF-8 to a console's code page, which is the server's to set.
    setlocale(LC_CTYPE, ".UTF8");
    FILE *const STREAMS[] = {stdin, stdout, stderr};
    for (size_t i = 0; i < G_N_ELEMENTS(STREAMS); i++)
        if (_fileno(STREAMS[i]) >= 0 && !_isatty(_fileno(STREAMS[i])))
            _setmode(_fileno(STREAMS[i]), _O_BINARY);

    g_auto(GStrv) arguments = g_new0(char *, argc + 1);
    for (int i = 0; i < argc; i++) {
        if (!(arguments[i] = g_utf16_to_utf8(wide[i], -1, NULL, NULL, NULL))) {
            cli_say("Argument %d is not valid Unicode.", i);
            return CLI_BAD_USAGE;
        }
    }
    g_autofree char **argv = g_memdup2(arguments, (argc + 1) * sizeof *argv);
    return main(argc, argv);
}
