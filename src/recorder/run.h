// `tickwise run`: profiles every process under a command, and keeps the server's profile.
#pragma once

#include "recorder/profile/options.h"

typedef struct {
    profile_options options;
    char *output; // or NULL for the data folder
    char *data_folder, *config_file;
    bool upload;
    char **command;
} run_request;

// Returns once the profile is written. False if the command could not be started; see launch_command.
bool run_command(const run_request *request, GError **error);
