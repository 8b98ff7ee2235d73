#pragma once

#include <stdbool.h>

// On the host's thread. From the first call on, the probe hears of every module that comes or goes.
bool modules_start_listening(void);

// Sets the groups of hooks that do not depend on the kind of profile.
void modules_set_lasting_hooks(unsigned groups);
