#include "enums/jar/rewrite_jar.h"

static bool check_unsigned(const struct archive *archive, const char *path, GError **error) {
    for (size_t i = 0; i < archive_count(archive); i++) {
        const char *name = archive_entry_name(archive, i);
        g_autofree char *upper = g_ascii_strup(name, -1);
        if (g_str_has_prefix(upper, "META-INF/") && g_str_has_suffix(upper, ".SF") &&
            !strchr(upper + strlen("META-INF/"), '/')) {
            g_set_error(error, ARCHIVE_ERROR, 0,
                        "%s is signed (%s), and changing its classes would break the signature; "
                        "rewrite it before signing, or use the agent",
                        path, name);
            return false;
        }
    }
    return true;
}

// The holder goes beside its caller, which may be under META-INF/versions/ or BOOT-INF/classes/.
// An earlier rewrite with other libraries may have used some serial numbers.
static char *name_holder_entry(const struct archive *archive, size_t caller, unsigned *serial) {
    const char *name = archive_entry_name(archive, caller);
    g_autofree char *stem = g_strndup(name, strlen(name) - strlen(".class"));
    for (*serial = 0;; ++*serial) {
        char *entry = g_strdup_printf("%s" HOLDER_MARK "%u.class", stem, *serial);
        if (zip_name_locate(archive->zip, entry, 0) < 0)
            return entry;
        g_free(entry);
    }
}

GBytes *rewrite_jar(struct inputs *inputs, const char *path, uint16_t warm_up, GError **error) {
    g_autoptr(GBytes) bytes = archive_read_file(path, error);
    g_autoptr(Archive) archive = bytes ? archive_open(bytes, path, error) : NULL;
    if (!archive || !check_unsigned(archive, path, error) ||
        !inputs_add_archive(inputs, archive, path, INPUT_REWRITTEN, error))
        return NULL;
    bool changed = false, stored = true;
    for (guint i = 0; i < inputs->classes->len && stored; i++) {
        struct input_class *class = inputs->classes->pdata[i];
        struct rewrite_options options = {.warm_up = warm_up};
        g_autofree char *holder_entry = name_holder_entry(archive, class->entry, &options.serial);
        struct rewritten out;
        if (inputs_rewrite(inputs, class, options, &out)) {
            changed = true;
            stored = archive_put(archive, class->entry, NULL, out.class.data, out.class.size) &&
                     archive_put(archive, class->entry, holder_entry, out.holder.data, out.holder.size);
        }
        rewritten_free(&out);
    }
    if (!stored) {
        g_set_error(error, ARCHIVE_ERROR, 0, "cannot rewrite %s: %s", path, zip_strerror(archive->zip));
        return NULL;
    }
    return changed ? archive_finish(archive, path, error) : g_steal_pointer(&bytes);
}
