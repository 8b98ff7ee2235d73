// Goes in and out of waits as fast as it can, and fails if one ends early or with EINTR.
#include "scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static int epoll, quiet_socket[2];
static const struct timespec MILLISECOND = {.tv_nsec = 1000000};

static struct timespec in_a_millisecond(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    time.tv_sec += (time.tv_nsec += MILLISECOND.tv_nsec) / 1000000000;
    time.tv_nsec %= 1000000000;
    return time;
}

enum {
    KINDS_OF_WAIT = 14
};

// Each waits for a millisecond, and returns whether it timed out.
FRAME static int wait_once(int kind) {
    struct epoll_event event;
    struct timespec deadline = in_a_millisecond(kind == 9 ? CLOCK_REALTIME : CLOCK_MONOTONIC);
    sigset_t none, unused;
    sem_t never;
    int word = 0;
    sigemptyset(&none);
    sigemptyset(&unused);
    sigaddset(&unused, SIGUSR2);
    sem_init(&never, 0, 0);
    switch (kind) {
    case 0:
        return poll(NULL, 0, 1) == 0;
    case 1:
        return ppoll(NULL, 0, &MILLISECOND, &none) == 0;
    case 2:
        return epoll_wait(epoll, &event, 1, 1) == 0;
    case 3:
        return epoll_pwait(epoll, &event, 1, 1, &none) == 0;
    case 4:
        return nanosleep(&MILLISECOND, NULL) == 0;
    case 5:
        return clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL) == 0;
    case 6:
        return select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = 1000}) == 0;
    case 7:
        return pselect(0, NULL, NULL, NULL, &MILLISECOND, &none) == 0;
    case 8:
        return usleep(1000) == 0;
    case 9:
        return sem_timedwait(&never, &deadline) < 0 && errno == ETIMEDOUT;
    case 10:
        return sigtimedwait(&unused, NULL, &MILLISECOND) < 0 && errno == EAGAIN;
    case 11:
        return syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &MILLISECOND, NULL, 0) < 0 &&
               errno == ETIMEDOUT;
    case 12:
        return syscall(SYS_poll, NULL, 0, 1) == 0;
    default:
        return recv(quiet_socket[0], &word, 1, 0) < 0 && errno == EAGAIN;
    }
}

static int compare(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

// Prints the 99th percentile of the waits' lengths in milliseconds.
SCENARIO(short_waits) {
    static double lengths[100000];
    int count = 0;
    epoll = epoll_create1(0);
    socketpair(AF_UNIX, SOCK_STREAM, 0, quiet_socket);
    setsockopt(quiet_socket[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_usec = 1000},
               sizeof(struct timeval));
    for (int round = 0; round < strtol(arguments[0], NULL, 10); round++) {
        for (int kind = 0; kind < KINDS_OF_WAIT; kind++) {
            errno = EDOM;
            SPIN(0.1);
            EXPECT(*(volatile int *)&errno == EDOM);
            double start = now_ms();
            if (!wait_once(kind) || now_ms() - start < 0.999)
                fail_at(strerror(errno), 1000 + kind);
            // A socket's timeout is rounded up to the kernel's tick.
            if (kind != KINDS_OF_WAIT - 1)
                lengths[count++] = now_ms() - start;
        }
    }
    qsort(lengths, count, sizeof *lengths, compare);
    printf("%.3f\n", lengths[count * 99 / 100]);
}

static char bulk[4 << 20];

static void *drain(void *descriptor) {
    static char sink[1 << 16];
    while (read(*(int *)descriptor, sink, sizeof sink) > 0) {
    }
    return NULL;
}

static void *trickle(void *descriptor) {
    while (send(*(int *)descriptor, bulk, 1 << 16, MSG_NOSIGNAL) > 0) {
    }
    return NULL;
}

SCENARIO(long_transfers) {
    static int pipe_ends[2], sockets[2];
    int zeros = open("/dev/zero", O_RDONLY);
    EXPECT(pipe(pipe_ends) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    start_thread(drain, &pipe_ends[0]);
    start_thread(trickle, &sockets[1]);
    struct iovec halves[] = {{bulk, sizeof bulk / 2}, {bulk, sizeof bulk / 2}};
    FOR_MILLISECONDS(1000) {
        EXPECT(write(pipe_ends[1], bulk, sizeof bulk) == sizeof bulk);
        EXPECT(writev(pipe_ends[1], halves, 2) == sizeof bulk);
        EXPECT(recv(sockets[0], bulk, sizeof bulk, MSG_WAITALL) == sizeof bulk);
        EXPECT(read(zeros, bulk, sizeof bulk) == sizeof bulk);
        EXPECT(getrandom(bulk, 1 << 20, 0) == 1 << 20);
    }
}

static void on_alarm(int number) {
    (void)number;
}

// The server's own signal must still end its wait, however close it comes to ours.
SCENARIO(own_interruptions) {
    struct sigaction action = {.sa_handler = on_alarm};
    sigset_t alarm, none;
    sigfillset(&action.sa_mask);
    sigaction(SIGALRM, &action, NULL);
    sigemptyset(&none);
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarm, NULL);
    FOR_MILLISECONDS(1000) {
        SPIN(0.1);
        ualarm(1 + random() % 100, 0);
        EXPECT(ppoll(NULL, 0, &(struct timespec){.tv_sec = 20}, &none) < 0 && errno == EINTR);
    }
}

int main(int argc, char **argv) {
    static const scenario SCENARIOS[] = {
        NAMED(short_waits), NAMED(long_transfers), NAMED(own_interruptions), {0}};
    return argc > 1 ? run_scenario(SCENARIOS, argv) : 2;
}
