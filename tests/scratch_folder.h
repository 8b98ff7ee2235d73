// A cmocka set-up and tear-down that give a test an empty folder.
#pragma once

#include <glib/gstdio.h>

static inline void remove_tree(const char *path) {
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        remove_tree(inner);
    }
    g_remove(path);
}

static inline int make_folder(void **folder) {
    return !(*folder = g_dir_make_tmp(NULL, NULL));
}

static inline int remove_folder(void **folder) {
    remove_tree(*folder);
    g_free(*folder);
    return 0;
}
