// The part of a link that is the same on every system. The header is the one in the system's folder.
#include "link.h"

shared_block *link_block(probe_link *link) {
    return link->block;
}

uint32_t link_process(const probe_link *link) {
    return link->process;
}

uint32_t link_parent_process(const probe_link *link) {
    return link->parent_process;
}

probe_link *link_refuse_caller(GError **error) {
    recorder_fail(error, "The probe starts this subcommand itself. Use 'tickwise run' or the plugin.");
    return NULL;
}
