#include "recorder/recovery/store.h"

#include "recorder/system.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#define BACKGROUND_PREFIX "v1-background-"
#define REQUESTED_PREFIX "v1-requested-"
#define LOCK_SUFFIX ".lock"

// The lock lies beside its folder, so that it can be held from before that exists until it is gone.
static store_folder *claim(const char *parent, const char *name) {
    g_autofree char *path = g_build_filename(parent, name, NULL);
    g_autofree char *lock_path = g_strconcat(path, LOCK_SUFFIX, NULL);
    FILE *lock = file_open_locked(lock_path);
    if (!lock)
        return NULL;
    store_folder folder = {g_steal_pointer(&path), lock, g_str_has_prefix(name, REQUESTED_PREFIX)};
    return g_memdup2(&folder, sizeof folder);
}

store_folder *store_create(const char *data_folder, bool was_requested, GError **error) {
    g_autofree char *parent = g_build_filename(data_folder, "recovery", NULL);
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *name = g_strconcat(was_requested ? REQUESTED_PREFIX : BACKGROUND_PREFIX, id, NULL);
    store_folder *folder = g_mkdir_with_parents(parent, 0777) == 0 ? claim(parent, name) : NULL;
    if (folder && g_mkdir(folder->path, 0777) == 0)
        return folder;
    recorder_fail(error, "Cannot write in %s: %s.", parent, g_strerror(errno));
    g_clear_pointer(&folder, store_release);
    return NULL;
}

GPtrArray *store_claim_abandoned(const char *data_folder) {
    GPtrArray *claimed = g_ptr_array_new();
    g_autofree char *parent = g_build_filename(data_folder, "recovery", NULL);
    g_autoptr(GDir) listing = g_dir_open(parent, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(parent, name, NULL);
        bool is_ours =
            (g_str_has_prefix(name, BACKGROUND_PREFIX) || g_str_has_prefix(name, REQUESTED_PREFIX)) &&
            g_file_test(path, G_FILE_TEST_IS_DIR) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK);
        store_folder *folder = is_ours ? claim(parent, name) : NULL;
        if (folder)
            g_ptr_array_add(claimed, folder);
    }
    return claimed;
}

unsigned store_count_attempt(store_folder *folder) {
    long earlier = fseek(folder->lock, 0, SEEK_END) == 0 ? ftell(folder->lock) : 0;
    fputc('.', folder->lock);
    fflush(folder->lock);
    return CLAMP(earlier, 0, INT_MAX);
}

void store_release(store_folder *folder) {
    g_autofree char *lock_path = g_strconcat(folder->path, LOCK_SUFFIX, NULL);
    fclose(folder->lock);
    g_unlink(lock_path);
    g_free(folder->path);
    g_free(folder);
}

static void remove_files(const char *folder, const char *kept) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_strcmp0(path, kept) != 0)
            g_remove(path);
    }
}

static void remove_folder(const char *path) {
    if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        remove_files(path, NULL);
    g_remove(path);
}

void store_remove(store_folder *folder) {
    remove_folder(folder->path);
    store_release(folder);
}

char *store_set_aside(store_folder *folder) {
    g_autofree char *parent = g_path_get_dirname(folder->path);
    g_autofree char *aside = g_build_filename(parent, "damaged", NULL);
    remove_folder(aside);
    char *place = g_strdup(g_rename(folder->path, aside) == 0 ? aside : folder->path);
    store_release(folder);
    return place;
}

char *store_entry_path(const store_folder *folder, const store_entry *entry) {
    g_autofree char *name =
        g_strdup_printf("%08u-%s-%u-%u.gz", entry->number, entry->is_whole ? "whole" : "part",
                        entry->first_window, entry->weight_window);
    return g_build_filename(folder->path, name, NULL);
}

static unsigned number_in(const GMatchInfo *match, int group) {
    g_autofree char *digits = g_match_info_fetch(match, group);
    return g_ascii_strtoull(digits, NULL, 10);
}

static int newer_first(const void *left, const void *right) {
    unsigned a = ((const store_entry *)left)->number, b = ((const store_entry *)right)->number;
    return (a < b) - (a > b);
}

GArray *store_list(const store_folder *folder) {
    GArray *entries = g_array_new(false, false, sizeof(store_entry));
    g_autoptr(GRegex) pattern =
        g_regex_new("^(\\d{8,9})-(?:whole|part)-(\\d{1,9})-(\\d{1,9})\\.gz\\z", G_REGEX_RAW, 0, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder->path, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(pattern, name, 0, &match))
            continue;
        store_entry entry = {number_in(match, 1), strstr(name, "whole"), number_in(match, 2),
                             number_in(match, 3)};
        g_array_append_val(entries, entry);
    }
    g_array_sort(entries, newer_first);
    for (unsigned i = 0; i < entries->len; i++)
        if (g_array_index(entries, store_entry, i).is_whole)
            g_array_set_size(entries, i + 1);
    return entries;
}

void store_remove_others(const store_folder *folder, const store_entry *kept) {
    g_autofree char *path = store_entry_path(folder, kept);
    remove_files(folder->path, path);
}
