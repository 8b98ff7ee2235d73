#include "symbols/survey.h"

// A smaller file is read too quickly for a thread or a cache to pay.
enum {
    LARGE_FILE_SIZE = 8 << 20
};

struct survey {
    binary_file *file;
    binary_image *image;
    const char *cache_folder;
    char *sha256, *code_sha256;
    image_index *index;
    GThread *thread; // returns a survey of its own, with its own readers
};

survey *survey_new(binary_file *file, binary_image *image, const char *cache_folder) {
    return g_memdup2(&(survey){.file = file, .image = image, .cache_folder = cache_folder}, sizeof(survey));
}

static bool is_large(const survey *whole) {
    return binary_file_size(whole->file) >= LARGE_FILE_SIZE;
}

static void *work_out_all(void *copy) {
    survey_sha256(copy);
    survey_code_sha256(copy);
    survey_index(copy);
    return copy;
}

static void free_copy(survey *copy) {
    image_close(copy->image);
    binary_file_close(copy->file);
    g_free(copy);
}

void survey_start(survey *whole) {
    if (whole->thread || whole->sha256 || whole->code_sha256 || whole->index || !is_large(whole))
        return;
    binary_file *file = binary_file_share(whole->file);
    survey *copy = survey_new(file, image_open(file), whole->cache_folder);
    whole->thread = copy->image ? g_thread_try_new("survey", work_out_all, copy, NULL) : NULL;
    if (!whole->thread)
        free_copy(copy);
}

static void wait_for_thread(survey *whole) {
    if (!whole->thread)
        return;
    survey *copy = g_thread_join(g_steal_pointer(&whole->thread));
    whole->sha256 = copy->sha256;
    whole->code_sha256 = copy->code_sha256;
    whole->index = copy->index;
    whole->index->image = whole->image;
    free_copy(copy);
}

void survey_free(survey *whole) {
    if (!whole)
        return;
    wait_for_thread(whole);
    g_free(whole->sha256);
    g_free(whole->code_sha256);
    index_free(whole->index);
    g_free(whole);
}

const char *survey_sha256(survey *whole) {
    wait_for_thread(whole);
    if (!whole->sha256)
        whole->sha256 = binary_file_sha256(whole->file);
    return whole->sha256;
}

const char *survey_code_sha256(survey *whole) {
    wait_for_thread(whole);
    if (!whole->code_sha256 && whole->image && !whole->image->build_id)
        whole->code_sha256 = image_code_sha256(whole->image);
    return whole->code_sha256;
}

const image_index *survey_index(survey *whole) {
    wait_for_thread(whole);
    if (whole->index)
        return whole->index;
    const char *sha256 = whole->cache_folder && is_large(whole) ? survey_sha256(whole) : NULL;
    whole->index = sha256 ? index_load(whole->image, whole->cache_folder, sha256) : NULL;
    if (whole->index)
        return whole->index;
    whole->index = index_new(whole->image);
    index_build(whole->index);
    if (sha256 && binary_file_intact(whole->file))
        index_store(whole->index, whole->cache_folder, sha256);
    return whole->index;
}
