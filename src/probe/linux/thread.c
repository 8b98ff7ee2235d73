// Starts the probe's thread, and keeps it from changing when or how the process ends.
#include "probe/channel.h"
#include "probe/linux/descriptors.h"
#include "probe/linux/interrupt.h"
#include "probe/linux/loaded_elf.h"
#include "probe/linux/procfs.h"
#include "probe/service.h"

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>

enum {
    SHORTEST_TIME_SLICE = 100000,
    LAST_THREAD_POLL = 20000000
};

static pthread_t probe_thread;
static void (*probe_main)(void);
static pthread_key_t main_thread_key;

// A late look sees a loop's sleep more often than its work. From Linux 6.12 a short time slice lets a
// waking thread run at once, and gives it no more processor time than before.
static void ask_for_prompt_wakeups(void) {
    KERNEL(SYS_prctl, PR_SET_TIMERSLACK, 1);
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};
    if (KERNEL(SYS_sched_getattr, 0, &attributes, sizeof attributes) == 0 &&
        attributes.policy == SCHED_OTHER) {
        attributes.runtime = SHORTEST_TIME_SLICE;
        KERNEL(SYS_sched_setattr, 0, &attributes);
    }
}

static void *run_probe(void *unused) {
    KERNEL(SYS_prctl, PR_SET_NAME, "tickwise");
    ask_for_prompt_wakeups();
    descriptors_isolate();
    procfs_start();
    probe_main();
    procfs_stop();
    interrupt_release_signal();
    return unused;
}

// The server's signals must never be delivered to a thread of ours.
static bool start_deaf_thread(pthread_t *thread, void *(*run)(void *)) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, NULL, run, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

// After pthread_exit in main, the last thread to end runs the exit handlers. That must happen, and not
// on the probe's thread, which has none of the server's descriptors. So this one outlives it.
static void *outlive_probe(void *unused) {
    // The folder's two links, the dead main thread, the probe's and this one.
    const nlink_t ONLY_OURS = 5;
    struct stat tasks;
    while (channel.has_thread && stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > ONLY_OURS)
        system_sleep(LAST_THREAD_POLL);
    service_stop();
    return unused;
}

static void on_main_thread_exit(void *unused) {
    (void)unused;
    pthread_t thread;
    if (channel.has_thread && start_deaf_thread(&thread, outlive_probe))
        pthread_detach(thread);
}

static void prepare_once(void) {
    pthread_key_create(&main_thread_key, on_main_thread_exit);
    elf_guard_forks();
}

bool system_start_thread(void (*run)(void), void *state, size_t state_size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_once);
    if (KERNEL(SYS_madvise, state, state_size, MADV_WIPEONFORK) != 0)
        return false;
    if (system_thread_id() == KERNEL(SYS_getpid))
        pthread_setspecific(main_thread_key, &main_thread_key);
    probe_main = run;
    return start_deaf_thread(&probe_thread, run_probe);
}

void system_join_thread(void) {
    pthread_join(probe_thread, NULL);
}
