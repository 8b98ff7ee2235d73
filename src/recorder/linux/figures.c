#include "recorder/linux/link.h"
#include "recorder/linux/proc.h"

#include <inttypes.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    FIELDS_FROM_STATE_TO_START_TIME = 19
};

static const control_groups *groups_of(probe_link *link) {
    if (!link->groups) {
        g_autofree char *membership = proc_read("/proc/%u/cgroup", link->process);
        link->groups = groups_find(membership, "/sys/fs/cgroup");
    }
    return link->groups;
}

int64_t link_cpu_time(const probe_link *link) {
    struct timespec time;
    return clock_gettime(link->cpu_clock, &time) == 0 ? time.tv_sec * (int64_t)SECOND + time.tv_nsec : -1;
}

void link_read_cpu(probe_link *link, cpu_counters *counters) {
    *counters = (cpu_counters){link_cpu_time(link), -1, -1, groups_throttled(groups_of(link))};
    g_autofree char *text = proc_read("/proc/stat");
    if (!text || !g_str_has_prefix(text, "cpu "))
        return;
    // user, nice, system, idle, iowait, irq, softirq and steal.
    char *field = text + strlen("cpu ");
    counters->host_busy = counters->host_total = 0;
    for (int column = 0; column < 8; column++) {
        int64_t jiffies = g_ascii_strtoll(field, &field, 10);
        counters->host_total += jiffies;
        counters->host_busy += column == 3 || column == 4 ? 0 : jiffies;
    }
}

static int64_t bytes_after(const char *text, const char *label) {
    return proc_number(text, label) < 0 ? -1 : proc_number(text, label) * 1024;
}

static usage usage_from_free(int64_t total, int64_t free) {
    return total < 0 || free < 0 ? (usage){-1, -1} : (usage){total - free, total};
}

static int64_t process_uptime(uint32_t process, int64_t host_uptime_ms) {
    g_autofree char *text = proc_read("/proc/%u/stat", process);
    const char *field = text ? strrchr(text, ')') : NULL;
    for (int skipped = 0; field && skipped <= FIELDS_FROM_STATE_TO_START_TIME; skipped++)
        field = strchr(field + 1, ' ');
    return field ? MAX(host_uptime_ms - proc_number(field, "") * 1000 / sysconf(_SC_CLK_TCK), 0) : -1;
}

static void read_interfaces(uint32_t process, system_figures *figures) {
    g_autofree char *text = proc_read("/proc/%u/net/dev", process);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line && figures->interface_count < MAX_INTERFACES; line++) {
        network_counters *interface = &figures->interfaces[figures->interface_count];
        int64_t *counters = interface->counters;
        if (sscanf(*line, " %31[^:]: %" SCNd64 " %" SCNd64 " %*s %*s %*s %*s %*s %*s %" SCNd64 " %" SCNd64,
                   interface->name, &counters[0], &counters[2], &counters[1], &counters[3]) != 5)
            continue;
        // A container host has a virtual interface for each container. "enx" is followed by a MAC address.
        const char *name = interface->name;
        if (g_str_has_prefix(name, "enx") || g_str_has_prefix(name, "wlx"))
            interface->name[3] = '\0';
        figures->interface_count += !g_str_has_prefix(name, "veth") && !g_str_has_prefix(name, "br-") &&
                                    strcmp(name, "lo") != 0 && (counters[0] || counters[1]);
    }
}

void link_read_figures(probe_link *link, system_figures *figures) {
    g_autofree char *status = proc_read("/proc/%u/status", link->process),
                    *memory = proc_read("/proc/meminfo");
    struct timespec uptime;
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    *figures = (system_figures){
        .resident = bytes_after(status, "VmRSS:"),
        .peak_resident = bytes_after(status, "VmHWM:"),
        .threads = proc_number(status, "Threads:"),
        .cores = sysconf(_SC_NPROCESSORS_ONLN),
        .host_uptime_ms = uptime.tv_sec * 1000 + uptime.tv_nsec / 1000000,
        .memory = usage_from_free(bytes_after(memory, "MemTotal:"), bytes_after(memory, "MemAvailable:")),
        .swap = usage_from_free(bytes_after(memory, "SwapTotal:"), bytes_after(memory, "SwapFree:")),
        .disk = {-1, -1},
        .container_memory = groups_memory(groups_of(link)),
        .container_cores = groups_cores(groups_of(link)),
    };
    figures->process_uptime_ms = process_uptime(link->process, figures->host_uptime_ms);
    g_autofree char *folder = g_strdup_printf("/proc/%u/cwd", link->process);
    struct statvfs disk;
    if (statvfs(folder, &disk) == 0 && disk.f_blocks)
        figures->disk = usage_from_free((int64_t)(disk.f_blocks * disk.f_frsize),
                                        (int64_t)(disk.f_bavail * disk.f_frsize));
    read_interfaces(link->process, figures);
}

static char *read_processor_name(void) {
    g_autofree char *text = proc_read("/proc/cpuinfo");
    const char *line = text ? strstr(text, "model name") : NULL, *value = line ? strchr(line, ':') : NULL;
    return value ? g_strstrip(g_utf8_make_valid(value + 1, (gssize)strcspn(value + 1, "\n"))) : g_strdup("");
}

const system_names *system_read_names(void) {
    static system_names names;
    struct utsname kernel = {0};
    if (!names.name) {
        uname(&kernel);
        g_autofree char *distribution = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
        names = (system_names){g_utf8_make_valid(distribution ? distribution : "Linux", -1),
                               g_utf8_make_valid(kernel.release, -1), g_utf8_make_valid(kernel.machine, -1),
                               read_processor_name()};
    }
    return &names;
}
