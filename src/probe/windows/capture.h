#pragma once

// On the host's thread, before the probe's starts.
void capture_prepare(void);
