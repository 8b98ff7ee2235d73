#include "enums/jar/rewrite_jar.h"

static bool check_unsigned(const struct archive *archive, const char *path, GError **error) {
    for (size_t i = 0; i < archive_count(archive); i++) {
        const char *name = archive_entry_name(archive, i);
        g_autofree char *upper = g_ascii_strup(name, -1);
        if (g_str_has_prefix(upper, "META-INF/") && g_str_has_suffix(upper, ".SF") &&
            !strchr(upper + strlen("META-INF/"), '/')) {
            g_set_error(error, ARCHIVE_ERROR, ARCHIVE_FAILED,
                        "%s is signed (%s), and changing its classes would break the signature; "
                        "rewrite it before signing, or use the agent",
                        path, name);
            return false;
        }
    }
    return true;
}

// A generated class goes beside its caller, which may be under META-INF/versions/ or BOOT-INF/classes/.
static char *name_entry(const struct archive *archive, size_t caller, const char *suffix) {
    const char *name = archive_entry_name(archive, caller);
    return g_strdup_printf("%.*s%s.class", (int)(strlen(name) - strlen(".class")), name, suffix);
}

// An earlier rewrite with other libraries may have used some serial numbers.
static unsigned free_serial(const struct archive *archive, size_t caller) {
    for (unsigned serial = 0;; serial++) {
        g_autofree char *suffix = g_strdup_printf(HOLDER_MARK "%u", serial);
        g_autofree char *entry = name_entry(archive, caller, suffix);
        if (zip_name_locate(archive->zip, entry, 0) < 0)
            return serial;
    }
}

static bool store(struct archive *archive, const struct input_class *class, const struct rewritten *out) {
    for (size_t i = 0; i < out->generated_count; i++) {
        const struct generated *added = &out->generated[i];
        g_autofree char *entry =
            name_entry(archive, class->entry, (const char *)added->name.data + class->file.name.size);
        if (!archive_put(archive, class->entry, entry, added->bytes.data, added->bytes.size))
            return false;
    }
    return archive_put(archive, class->entry, NULL, out->class.data, out->class.size);
}

GBytes *rewrite_jar(struct inputs *inputs, const char *path, uint16_t warm_up, GError **error) {
    g_autoptr(GBytes) bytes = archive_read_file(path, error);
    g_autoptr(Archive) archive = bytes ? archive_open(bytes, ARCHIVE_CHANGE, path, error) : NULL;
    if (!archive || !check_unsigned(archive, path, error) ||
        !inputs_add_archive(inputs, archive, path, INPUT_REWRITTEN, error))
        return NULL;
    bool changed = false, stored = true;
    for (guint i = 0; i < inputs->classes->len && stored; i++) {
        struct input_class *class = inputs->classes->pdata[i];
        struct rewrite_options options = {.warm_up = warm_up, .serial = free_serial(archive, class->entry)};
        struct rewritten out;
        if (inputs_rewrite(inputs, class, options, &out)) {
            changed = true;
            stored = store(archive, class, &out);
        }
        rewritten_free(&out);
    }
    if (!stored) {
        g_set_error(error, ARCHIVE_ERROR, ARCHIVE_FAILED, "cannot rewrite %s: %s", path,
                    zip_strerror(archive->zip));
        return NULL;
    }
    if (!changed)
        return g_steal_pointer(&bytes);
    // Writing is when memory peaks.
    g_bytes_unref(g_steal_pointer(&bytes));
    return archive_finish(archive, path, error);
}
