#include "enums/agent/settings.h"

#include "config/config.h"
#include "enums/agent/output.h"
#include "enums/agent/system.h"
#include "enums/rewrite/rewrite.h"

#include <errno.h>
#include <stdlib.h>

#define CONFIG_FOLDER "config"
#define CONFIG_FILE CONFIG_FOLDER "/jasione.toml"
#define STAYS_OFF "; the enum optimizer is off"

static const char default_file[] =
    "# Settings of tickwise's Enum.values() optimizer. Changes take effect at the next start.\n"
    "\n"
    "# Set to false to leave every class as it is.\n"
    "enabled = true\n"
    "\n"
    "[debug]\n"
    "# Log each rewritten call, and the totals at exit.\n"
    "printOptimization = false\n"
    "# Write each changed or generated class under .jasione.out/.\n"
    "dumpClasses = false\n"
    "# Log each class or method that could not be analysed or patched. It still runs, unchanged.\n"
    "printAnalysisFailure = true\n";

static const struct flag {
    const char *key, *option;
    size_t offset;
} flags[] = {
    {"enabled", "enabled", offsetof(struct settings, enabled)},
    {"debug.printOptimization", "printOptimization", offsetof(struct settings, print_optimization)},
    {"debug.dumpClasses", "dumpClasses", offsetof(struct settings, dump_classes)},
    {"debug.printAnalysisFailure", "printAnalysisFailure", offsetof(struct settings, print_analysis_failure)},
    {0},
};

static bool *value_of(struct settings *settings, const struct flag *flag) {
    return (bool *)((char *)settings + flag->offset);
}

static void write_default(void) {
    int error = system_make_folder(CONFIG_FOLDER);
    if (!error)
        error = system_write_file(CONFIG_FILE, SPAN(default_file), WRITE_IF_ABSENT);
    if (error && error != EEXIST)
        output_line("cannot write " CONFIG_FILE ": %s; using the defaults", strerror(error));
}

static void warn_if_unknown(const char *key, int line, void *context) {
    (void)context;
    for (const struct flag *flag = flags; flag->key; flag++)
        if (!strcmp(key, flag->key))
            return;
    output_line(CONFIG_FILE ":%d: there is no setting '%s'; it is ignored", line, key);
}

static bool read_file(struct settings *settings, bool write_default_file) {
    struct config *config = NULL;
    struct config_error error;
    enum config_result result = config_read(CONFIG_FILE, &config, &error);
    if (result == CONFIG_ABSENT && write_default_file)
        write_default();
    for (const struct flag *flag = flags; config && flag->key && result != CONFIG_INVALID; flag++)
        result = config_get_bool(config, flag->key, value_of(settings, flag), &error);
    if (result == CONFIG_INVALID && error.line)
        output_line(CONFIG_FILE ":%d: %s" STAYS_OFF, error.line, error.message);
    else if (result == CONFIG_INVALID)
        output_line(CONFIG_FILE ": %s" STAYS_OFF, error.message);
    else if (config)
        config_each_key(config, warn_if_unknown, NULL);
    config_free(config);
    return result != CONFIG_INVALID;
}

static bool read_warm_up(struct settings *settings, struct span value) {
    char *end;
    long calls = strtol((const char *)value.data, &end, 10);
    if (end != (const char *)value.data + value.size || calls < 1 || calls > WARM_UP_MAX) {
        output_line("the option warmUp must be a number from 1 to %d" STAYS_OFF, WARM_UP_MAX);
        return false;
    }
    settings->warm_up = calls;
    return true;
}

// A flag's name alone means true.
static bool read_option(struct settings *settings, struct span option) {
    const uint8_t *equals = memchr(option.data, '=', option.size);
    struct span name = {option.data, equals ? (size_t)(equals - option.data) : option.size};
    struct span value = equals ? (struct span){equals + 1, option.size - name.size - 1} : SPAN("true");
    if (span_is(name, "warmUp"))
        return read_warm_up(settings, value);
    for (const struct flag *flag = flags; flag->key; flag++) {
        if (!span_is(name, flag->option) && !span_is(name, flag->key))
            continue;
        *value_of(settings, flag) = span_is(value, "true");
        if (span_is(value, "true") || span_is(value, "false"))
            return true;
        output_line("the option %s must be true or false" STAYS_OFF, flag->option);
        return false;
    }
    output_line("there is no option '%.*s', only enabled, printOptimization, dumpClasses, "
                "printAnalysisFailure and warmUp" STAYS_OFF,
                SPAN_ARGS(name));
    return false;
}

struct settings settings_load(const char *options, bool write_default_file) {
    struct settings settings = {.enabled = true, .print_analysis_failure = true, .warm_up = WARM_UP_DEFAULT};
    bool valid = read_file(&settings, write_default_file);
    while (options && *(options += strspn(options, ", "))) {
        struct span option = {(const uint8_t *)options, strcspn(options, ", ")};
        valid &= read_option(&settings, option);
        options += option.size;
    }
    settings.enabled &= valid;
    return settings;
}
