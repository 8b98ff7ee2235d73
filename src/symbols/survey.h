// What takes a pass over all of a module's file: its hashes and its index. Each is worked out once.
#pragma once

#include "symbols/recover/index.h"

typedef struct survey survey;

// The file and its image, which may be NULL, must outlive the survey. So must the folder, which may be too.
survey *survey_new(binary_file *file, binary_image *image, const char *cache_folder);
void survey_free(survey *whole);

// For a large image, works all of it out on another thread. The calls below wait for that.
void survey_start(survey *whole);

// The survey owns each result. A hash is NULL if the file has changed.
const char *survey_sha256(survey *whole);
const char *survey_code_sha256(survey *whole);  // NULL too for an image with a build id, or for none
const image_index *survey_index(survey *whole); // only with an image
