// Keeps a running profile on disk, so that little is lost when the recorder is killed with the server.
//
// Most checkpoints hold only the weights that are new, so their cost does not grow with the profile.
// A whole one replaces them all now and then.
#pragma once

#include "recorder/profile/recording.h"

typedef struct checkpoints checkpoints;

// For one recording. Nothing is on disk before the first write.
checkpoints *checkpoints_new(const char *data_folder, const profile *content);
// With `keeps_files`, the next start recovers them.
void checkpoints_free(checkpoints *saved, bool keeps_files);

bool checkpoints_are_due(const checkpoints *saved, const profile *content);
// The recording must be settled.
bool checkpoints_write(checkpoints *saved, recording *run, GError **error);
