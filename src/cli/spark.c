// tickwise spark
#include "cli/cli.h"
#include "recorder/commands/chat.h"

#include <string.h>

enum {
    LONGEST_REPLY_LINE = 1 << 17
};

static const char HELP[] =
    "Usage: tickwise spark PID [WORD...]\n\n"
    "Sends a /spark command to a server that has the probe, as in: tickwise spark 1234 profiler start\n"
    "PID is the server's, or that of its 'tickwise run'. With no words, the server lists its commands.\n";

static char *encode_request(char **words) {
    g_autoptr(json_t) list = json_array();
    for (; *words; words++) {
        g_autofree char *valid = g_utf8_make_valid(*words, -1);
        json_array_append_new(list, json_string(valid));
    }
    return json_dumps(list, JSON_COMPACT);
}

static int print_replies(FILE *replies) {
    static char line[LONGEST_REPLY_LINE];
    bool has_answered = false, has_failed = false;
    while (fgets(line, sizeof line, replies) && *line) {
        print_chat_line(*line == REPLY_ERROR ? stderr : stdout, g_strchomp(line + 1));
        fflush(stdout);
        has_answered = true;
        has_failed |= *line == REPLY_ERROR;
    }
    fclose(replies);
    if (!has_answered)
        cli_say("The recorder gave no answer.");
    return has_answered && !has_failed ? 0 : CLI_FAILED;
}

int cli_spark(int argc, char **argv) {
    if (argc > 1 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)) {
        fputs(HELP, stdout);
        return 0;
    }
    guint64 process;
    if (argc < 2 || !g_ascii_string_to_unsigned(argv[1], 10, 1, INT32_MAX, &process, NULL)) {
        cli_say("The first argument must be the server's process id; see tickwise spark --help.");
        return CLI_BAD_USAGE;
    }
    g_autofree char *request = encode_request(argv + 2);
    if (strlen(request) > MAX_COMMAND_BYTES) {
        cli_say("The command is longer than %d bytes.", MAX_COMMAND_BYTES);
        return CLI_BAD_USAGE;
    }
    g_autoptr(GError) error = NULL;
    FILE *replies = control_call(process, request, &error);
    if (replies)
        return print_replies(replies);
    cli_say("%s", error->message);
    return CLI_FAILED;
}
