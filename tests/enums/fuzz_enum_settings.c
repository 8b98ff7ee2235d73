// The bytes are the settings file, and those after its last # are the options too.
#include "enums/agent/output.h"
#include "enums/agent/settings.h"
#include "enums/rewrite/rewrite.h"

#include <glib.h>
#include <glib/gstdio.h>
#include <stdlib.h>

static char *folder;
static bool said_off;

void output_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    said_off |= g_str_has_suffix(line, "the enum optimizer is off");
}

static void remove_folder(void) {
    g_remove(SETTINGS_FILE);
    g_rmdir(SETTINGS_FOLDER);
    g_rmdir(folder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!folder) {
        folder = g_dir_make_tmp("tickwise-settings-XXXXXX", NULL);
        g_assert_true(folder && !g_chdir(folder) && !g_mkdir(SETTINGS_FOLDER, 0700) &&
                      !atexit(remove_folder));
    }
    g_assert_true(g_file_set_contents_full(SETTINGS_FILE, (const char *)data, (gssize)size,
                                           G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    g_autofree char *text = g_strndup((const char *)data, size);
    const char *mark = strrchr(text, '#');
    said_off = false;
    struct settings settings = settings_load(mark ? mark + 1 : NULL, true);
    g_assert_true(said_off ? !settings.enabled : settings.enabled || !settings.print_summary);
    g_assert_true(settings.warm_up >= 1 && settings.warm_up <= WARM_UP_MAX);
    for (const struct exclusion *exclusion = settings.exclusions; exclusion; exclusion = exclusion->next)
        g_assert_true(settings_exclude(&settings, span_of(exclusion->name)));
    settings_free(&settings);
    return 0;
}
