// Runs a command with the probe preloaded, and stands in for it towards whoever started us.
#include "recorder/linux/link.h"
#include "recorder/linux/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
    NOT_EXECUTABLE = 126,
    NOT_FOUND = 127,
    OWN_FAILURE = 125
};

const char LAUNCH_MISS_CAUSES[] =
    "That happens to a static or setuid program, after LD_PRELOAD is cleared, and to a "
    "server that forks itself into the background.";

static launch_events events;
static pid_t child;
static bool has_ended;
static int child_status;

static bool fail(GError **error, int status, const char *what, int cause) {
    g_set_error(error, G_FILE_ERROR, status, "%s: %s.", what, g_strerror(cause));
    return false;
}

// Beside the executable's folder when built or installed, and in it when packaged.
static char *find_probe(void) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : ".");
    g_autofree char *installed = g_canonicalize_filename("../lib/libtickwise.so", folder);
    g_autofree char *packaged = g_build_filename(folder, "libtickwise.so", NULL);
    const char *path = g_file_test(packaged, G_FILE_TEST_EXISTS) ? packaged : installed;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    // The loader splits its list at these, and has no way to quote them.
    if (strpbrk(path, " :$"))
        return g_strdup_printf("/proc/%d/fd/%d", getpid(), file);
    close(file);
    return g_strdup(path);
}

static char **append_to_variable(char **environment, const char *name, const char *item) {
    const char *old = g_environ_getenv(environment, name);
    g_autofree char *value = old && *old ? g_strconcat(old, ":", item, NULL) : g_strdup(item);
    return g_environ_setenv(environment, name, value, true);
}

// We adopt orphans, so all that the command starts stays below us.
static bool is_descendant(uint32_t process) {
    while (process > 1 && process != (uint32_t)getpid())
        process = proc_parent(process);
    return process == (uint32_t)getpid();
}

static gboolean on_connection(int listener, GIOCondition condition, void *unused) {
    (void)condition, (void)unused;
    int socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (socket < 0)
        return G_SOURCE_CONTINUE;
    struct ucred peer = {0};
    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    if (!is_descendant(peer.pid)) {
        close(socket);
        return G_SOURCE_CONTINUE;
    }
    probe_link *link = link_accept(socket, NULL);
    if (link)
        events.linked(events.context, link);
    return G_SOURCE_CONTINUE;
}

// Returns whether any child is left.
static bool reap_children(void) {
    int status;
    pid_t ended;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
        if (ended != child || has_ended)
            continue;
        child_status = status;
        has_ended = true;
        events.ended(events.context);
    }
    return ended == 0;
}

// The terminal signals the whole foreground group, the command included, except with a hang-up, which
// goes to the session's leader. A signal from the command's own family is not meant to come back.
static bool should_forward(const struct signalfd_siginfo *info) {
    if (info->ssi_code == SI_KERNEL)
        return info->ssi_signo == SIGHUP && getsid(0) == getpid();
    return !is_descendant(info->ssi_pid);
}

static gboolean on_signal(int signals, GIOCondition condition, void *unused) {
    (void)condition, (void)unused;
    struct signalfd_siginfo info;
    while (read(signals, &info, sizeof info) == sizeof info) {
        int number = (int)info.ssi_signo;
        if (number == SIGCHLD)
            reap_children();
        else if (!has_ended && should_forward(&info))
            kill(child, number);
        else if (has_ended &&
                 (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT))
            events.interrupted(events.context);
    }
    return G_SOURCE_CONTINUE;
}

static sigset_t relayed_signals(void) {
    static const int NUMBERS[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,  SIGTERM, SIGUSR1,
                                  SIGUSR2, SIGALRM, SIGCONT, SIGWINCH, SIGPWR,  SIGABRT};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(NUMBERS); i++)
        sigaddset(&set, NUMBERS[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&set, number);
    return set;
}

// By hand, because GLib's spawning would close the command's extra descriptors and reset its signals.
static int spawn(char **command, char **environment) {
    sigset_t relayed = relayed_signals(), original;
    int report[2], cause = 0;
    if (pipe2(report, O_CLOEXEC) != 0)
        return errno;
    sigprocmask(SIG_BLOCK, &relayed, &original);
    sighandler_t original_child_action = signal(SIGCHLD, SIG_DFL);
    child = fork();
    if (child == 0) {
        signal(SIGCHLD, original_child_action);
        sigprocmask(SIG_SETMASK, &original, NULL);
        execvpe(command[0], command, environment);
        cause = errno;
        _exit(write(report[1], &cause, sizeof cause) > 0 ? NOT_FOUND : OWN_FAILURE);
    }
    cause = child < 0 ? errno : 0;
    close(report[1]);
    if (child > 0 && read(report[0], &cause, sizeof cause) != sizeof cause)
        cause = 0;
    close(report[0]);
    g_unix_fd_add(signalfd(-1, &relayed, SFD_CLOEXEC | SFD_NONBLOCK), G_IO_IN, on_signal, NULL);
    return cause;
}

// Only the command should hold its input, so that a writer learns when it is closed.
static void step_aside(void) {
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    close(nothing);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    // Each module of each process is kept open.
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

bool launch_command(char **command, const launch_events *handlers, GError **error) {
    events = *handlers;
    g_autofree char *probe = find_probe();
    if (!probe)
        return fail(error, OWN_FAILURE,
                    "Cannot open libtickwise.so, which belongs in ../lib from this program", errno);
    g_autofree char *address = g_strdup_printf("tickwise.run.%d.%08x", getpid(), g_random_int());
    int listener = listen_abstract(address);
    if (listener < 0)
        return fail(error, OWN_FAILURE, "Cannot listen for the probe", errno);
    g_unix_fd_add(listener, G_IO_IN, on_connection, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), RECORDER_VARIABLE, address, true);
    environment = append_to_variable(environment, "LD_PRELOAD", probe);
    // A program built with AddressSanitizer would refuse to start behind any preloaded library.
    environment = append_to_variable(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
    int cause = spawn(command, environment);
    if (cause) {
        g_autofree char *what = g_strconcat("Cannot run ", command[0], NULL);
        return fail(error, cause == ENOENT ? NOT_FOUND : NOT_EXECUTABLE, what, cause);
    }
    step_aside();
    return true;
}

bool launch_has_survivors(void) {
    return reap_children();
}

uint64_t launch_cpu_time(void) {
    struct rusage used = {0};
    getrusage(RUSAGE_CHILDREN, &used);
    return (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * SECOND +
           (used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1000;
}

void launch_exit(void) {
    if (WIFSIGNALED(child_status)) {
        // The command has left its own core dump, which ours must not replace.
        prctl(PR_SET_DUMPABLE, 0);
        sigset_t fatal;
        sigemptyset(&fatal);
        sigaddset(&fatal, WTERMSIG(child_status));
        signal(WTERMSIG(child_status), SIG_DFL);
        sigprocmask(SIG_UNBLOCK, &fatal, NULL);
        raise(WTERMSIG(child_status));
    }
    exit(WIFSIGNALED(child_status) ? 128 + WTERMSIG(child_status) : WEXITSTATUS(child_status));
}
