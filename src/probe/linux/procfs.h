#pragma once

// Bracket the life of the probe's thread.
void procfs_start(void);
void procfs_stop(void);
