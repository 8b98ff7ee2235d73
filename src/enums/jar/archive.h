// A jar in memory, through libzip.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <zip.h>

#define ARCHIVE_ERROR g_quark_from_static_string("tickwise-archive")

enum archive_use {
    ARCHIVE_READ,
    ARCHIVE_CHANGE,
};

enum archive_error {
    ARCHIVE_FAILED,
    // One entry cannot be read, and the others may be fine.
    ARCHIVE_BAD_ENTRY,
};

struct archive {
    // The jar's bytes, if it is only read.
    GBytes *borrowed;
    // What comes before the first entry, such as a launch script or a jmod's header.
    GBytes *prefix;
    zip_source_t *source;
    zip_t *zip;
};

// Each error starts with `name`, which is how the user knows the file or the entry.
struct archive *archive_open(GBytes *bytes, enum archive_use use, const char *name, GError **error);
void archive_free(struct archive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_file_t, zip_fclose)
typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_free)

size_t archive_count(const struct archive *archive);
// The name's bytes as they are stored, which Java reads as UTF-8.
const char *archive_entry_name(const struct archive *archive, size_t index);
GBytes *archive_read(const struct archive *archive, size_t index, size_t limit, const char *name,
                     GError **error);

// Replaces the entry `like`, or adds one called `new_name`. Either way it has the time and the
// permissions of `like`, so the result is reproducible. The bytes are copied.
bool archive_put(struct archive *archive, size_t like, const char *new_name, const void *data, size_t size);
// The jar with its changes; other entries keep their order and their compressed bytes.
GBytes *archive_finish(struct archive *archive, const char *name, GError **error);

// The whole file, or an error that names it.
GBytes *archive_read_file(const char *path, GError **error);
