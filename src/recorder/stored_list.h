// A JSON list in a file of the data folder, which people may edit and several recorders may share.
#pragma once

#include "recorder/commands/chat.h"

// A missing file is an empty list. NULL if it cannot be read, and then `to`, unless NULL, hears why.
json_t *stored_list_read(const char *data_folder, const char *name, sender *to);

typedef void list_change(json_t *list, json_t *item);

// Changes the list as it is on disk now. A damaged file is kept under another name, and a new list begins.
// Tells `to` of any trouble.
bool stored_list_change(const char *data_folder, const char *name, list_change *change, json_t *item,
                        sender *to);
