// Under `tickwise run`, joins the recorder before the program's main.
#include "probe/channel.h"
#include "probe/linux/loaded_elf.h"
#include "probe/service.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool imports_any(const elf_tables *tables, const char *const *names) {
    while (*names && !elf_imports(tables, *names))
        names++;
    return *names;
}

// Tools such as setpriv and unshare change what a process may do and then exec the server. They fail
// when they have a second thread.
static int is_single_threaded_launcher(struct dl_phdr_info *executable, size_t size, void *result) {
    (void)size;
    elf_tables tables = elf_read_tables(executable);
    static const char *const CHANGES[] = {"unshare", "setns", "capset", "capng_apply", "cap_set_proc", NULL};
    static const char *const EXECS[] = {"execve", "execv", "execvp", "execvpe", NULL};
    *(bool *)result = imports_any(&tables, CHANGES) && imports_any(&tables, EXECS) &&
                      !elf_imports(&tables, "pthread_create");
    return 1;
}

// A plugin brings a copy of its own, which is for its own recorder.
static bool is_preloaded(void) {
    const char *list = secure_getenv("LD_PRELOAD");
    Dl_info self;
    return list && dladdr(&channel, &self) && strstr(list, self.dli_fname);
}

__attribute__((constructor)) static void join_recorder(void) {
    const char *address = secure_getenv(RECORDER_VARIABLE);
    if (!address)
        return;
    int saved_errno = errno;
    bool is_launcher = false;
    elf_each_module(is_single_threaded_launcher, &is_launcher);
    if (!is_launcher && is_preloaded())
        service_start(&(recorder_target){.address = address});
    errno = saved_errno;
}
