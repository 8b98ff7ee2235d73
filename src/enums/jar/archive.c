#include "enums/jar/archive.h"

#include <string.h>

static const char entry_signature[4] = "PK\3\4";

static size_t find_first_entry(const char *data, size_t size) {
    for (size_t at = 0; at + sizeof entry_signature <= size; at++)
        if (!memcmp(data + at, entry_signature, sizeof entry_signature))
            return at;
    return 0;
}

static bool open_from(struct archive *archive, const char *data, size_t size, zip_error_t *fault) {
    // libzip would take no bytes at all for a new archive.
    zip_error_set(fault, ZIP_ER_NOZIP, 0);
    // To write, it gets a copy, since it frees a buffer whose start it can reuse, even a borrowed one.
    bool copies = !archive->borrowed;
    zip_source_t *source =
        size ? zip_source_buffer_create(copies ? g_memdup2(data, size) : data, size, copies, fault) : NULL;
    archive->zip = source ? zip_open_from_source(source, copies ? 0 : ZIP_RDONLY, fault) : NULL;
    if (!archive->zip) {
        zip_source_free(source);
        return false;
    }
    zip_source_keep(source);
    archive->source = source;
    return true;
}

struct archive *archive_open(GBytes *bytes, enum archive_use use, const char *name, GError **error) {
    g_autoptr(Archive) archive = g_new0(Archive, 1);
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    size_t start = find_first_entry(data, size);
    archive->borrowed = use == ARCHIVE_READ ? g_bytes_ref(bytes) : NULL;
    archive->prefix = g_bytes_new(data, start);
    zip_error_t fault;
    zip_error_init(&fault);
    // A jar's offsets may or may not count its prefix.
    bool opened = open_from(archive, data, size, &fault) ||
                  (start && open_from(archive, data + start, size - start, &fault));
    if (!opened)
        g_set_error(error, ARCHIVE_ERROR, ARCHIVE_FAILED, "%s is not a readable jar: %s", name,
                    zip_error_strerror(&fault));
    zip_error_fini(&fault);
    return opened ? g_steal_pointer(&archive) : NULL;
}

void archive_free(struct archive *archive) {
    zip_discard(archive->zip);
    zip_source_free(archive->source);
    g_bytes_unref(archive->borrowed);
    g_bytes_unref(archive->prefix);
    g_free(archive);
}

size_t archive_count(const struct archive *archive) {
    return zip_get_num_entries(archive->zip, ZIP_FL_UNCHANGED);
}

const char *archive_entry_name(const struct archive *archive, size_t index) {
    const char *name = zip_get_name(archive->zip, index, ZIP_FL_ENC_RAW | ZIP_FL_UNCHANGED);
    return name ? name : "";
}

GBytes *archive_read(const struct archive *archive, size_t index, size_t limit, const char *name,
                     GError **error) {
    zip_stat_t entry;
    g_autoptr(zip_file_t) file = zip_fopen_index(archive->zip, index, ZIP_FL_UNCHANGED);
    if (!file || zip_stat_index(archive->zip, index, ZIP_FL_UNCHANGED, &entry)) {
        g_set_error(error, ARCHIVE_ERROR, ARCHIVE_BAD_ENTRY, "cannot read %s: %s", name,
                    zip_strerror(archive->zip));
        return NULL;
    }
    if (entry.size > limit) {
        g_set_error(error, ARCHIVE_ERROR, ARCHIVE_FAILED, "%s is larger than the limit of %zu MiB", name,
                    limit >> 20);
        return NULL;
    }
    // Asking for one byte more reaches the end, where libzip compares the checksum.
    g_autofree char *data = g_malloc(entry.size + 1);
    if (zip_fread(file, data, entry.size + 1) != (zip_int64_t)entry.size ||
        zip_fread(file, data + entry.size, 1)) {
        g_set_error(error, ARCHIVE_ERROR, ARCHIVE_BAD_ENTRY, "cannot read %s: the entry is damaged", name);
        return NULL;
    }
    return g_bytes_new_take(g_steal_pointer(&data), entry.size);
}

bool archive_put(struct archive *archive, size_t like, const char *new_name, const void *data, size_t size) {
    zip_t *zip = archive->zip;
    zip_stat_t model;
    zip_uint8_t system;
    zip_uint32_t attributes;
    if (zip_stat_index(zip, like, ZIP_FL_UNCHANGED, &model) ||
        zip_file_get_external_attributes(zip, like, ZIP_FL_UNCHANGED, &system, &attributes))
        return false;
    zip_source_t *source = zip_source_buffer(zip, g_memdup2(data, size), size, true);
    zip_int64_t index = (zip_int64_t)like;
    if (!source || (new_name ? (index = zip_file_add(zip, new_name, source, ZIP_FL_ENC_GUESS)) < 0
                             : zip_file_replace(zip, like, source, 0) != 0)) {
        zip_source_free(source);
        return false;
    }
    return !zip_file_set_mtime(zip, index, model.mtime, 0) &&
           !zip_file_set_external_attributes(zip, index, 0, system, attributes);
}

GBytes *archive_finish(struct archive *archive, const char *name, GError **error) {
    if (zip_close(archive->zip)) {
        g_set_error(error, ARCHIVE_ERROR, ARCHIVE_FAILED, "cannot rewrite %s: %s", name,
                    zip_strerror(archive->zip));
        return NULL;
    }
    archive->zip = NULL;
    size_t prefix = g_bytes_get_size(archive->prefix);
    zip_stat_t written;
    bool opened = !zip_source_stat(archive->source, &written) && !zip_source_open(archive->source);
    char *data = opened ? g_malloc(prefix + written.size) : NULL;
    g_autoptr(GBytes) jar = opened ? g_bytes_new_take(data, prefix + written.size) : NULL;
    bool read =
        opened && zip_source_read(archive->source, data + prefix, written.size) == (zip_int64_t)written.size;
    zip_source_close(archive->source);
    if (!read) {
        g_set_error(error, ARCHIVE_ERROR, ARCHIVE_FAILED, "cannot rewrite %s: %s", name,
                    zip_error_strerror(zip_source_error(archive->source)));
        return NULL;
    }
    // libzip keeps the prefix only if it can also keep the first entry.
    if (!prefix || find_first_entry(data + prefix, written.size))
        return g_bytes_new_from_bytes(jar, prefix, written.size);
    memcpy(data, g_bytes_get_data(archive->prefix, NULL), prefix);
    return g_steal_pointer(&jar);
}

GBytes *archive_read_file(const char *path, GError **error) {
    char *data;
    size_t size;
    return g_file_get_contents(path, &data, &size, error) ? g_bytes_new_take(data, size) : NULL;
}
