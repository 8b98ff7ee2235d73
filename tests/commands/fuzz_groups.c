#include "recorder/linux/groups.h"
#include "recorder/linux/proc.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    g_autofree char *text = g_strndup((const char *)bytes, size);
    proc_number(text, "4:");
    // No path leads on from a device, so no file is read.
    control_groups *groups = groups_find(text, "/dev/null");
    g_assert_true(groups_memory(groups).total < 0 && groups_cores(groups) < 0);
    groups_free(groups);
    return 0;
}
