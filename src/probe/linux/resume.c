#include "probe/linux/resume.h"

#include "probe/channel.h"
#include "probe/linux/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <time.h>

enum {
    SYSCALL_INSTRUCTION_SIZE = 2,
    // What a handler of the server's needs, if it runs on the alternate stack while we wait there.
    NESTED_HANDLER_ROOM = 8192,
    MEMORY_DEVICES = 1, // the major number of /dev/zero and /dev/urandom
};

typedef struct {
    long number, arguments[6], result;
    signal_set blocked;
    int own_signal;
} cut_call;

// Waits with the server's signals let in, as the call itself did.
static long call_again(const cut_call *call, long number) {
    signal_set blocked = call->blocked | signal_bit(call->own_signal);
    KERNEL(SYS_rt_sigprocmask, SIG_SETMASK, &blocked, 0, sizeof blocked);
    const long *argument = call->arguments;
    return kernel_call(number, argument[0], argument[1], argument[2], argument[3], argument[4], argument[5]);
}

// The mask that the call puts in place while it waits, or NULL.
static const signal_set *mask_during(const cut_call *call) {
    switch (call->number) {
    case SYS_rt_sigsuspend:
        return (const signal_set *)call->arguments[0];
    case SYS_ppoll:
        return (const signal_set *)call->arguments[3];
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        return (const signal_set *)call->arguments[4];
    case SYS_pselect6:
        return call->arguments[5] ? *(const signal_set *const *)call->arguments[5] : NULL;
    default:
        return NULL;
    }
}

// If so the server is owed its EINTR. Its signal may be waiting behind ours; or its handler has just
// returned from a call that exists to be ended by it, and held our signal back until then.
static bool server_signal_may_be_the_cause(const cut_call *call) {
    signal_set pending = 0;
    KERNEL(SYS_rt_sigpending, &pending, sizeof pending);
    pending &= ~call->blocked;
    const signal_set *during = mask_during(call);
    if (during && *during & signal_bit(call->own_signal))
        return true;
    signal_set awaited = during ? call->blocked & ~*during : 0;
    for (int number = 1; number <= 64; number++) {
        if (number == call->own_signal || !((pending | awaited) & signal_bit(number)))
            continue;
        signal_action action = signal_action_of(number);
        if (signal_is_handled(action) &&
            (pending & signal_bit(number) || action.mask & signal_bit(call->own_signal)))
            return true;
    }
    return false;
}

// For these the kernel keeps the deadline until the handler returns, and restart_syscall uses it.
static bool kernel_keeps_deadline(const cut_call *call) {
    return call->number == SYS_poll || call->number == SYS_nanosleep ||
           (call->number == SYS_clock_nanosleep && !(call->arguments[1] & TIMER_ABSTIME)) ||
           (call->number == SYS_futex && (call->arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT);
}

static bool has_room_to_wait(const ucontext_t *context) {
    uintptr_t above_bottom = (uintptr_t)&context - (uintptr_t)context->uc_stack.ss_sp;
    return above_bottom >= context->uc_stack.ss_size || above_bottom >= NESTED_HANDLER_ROOM;
}

static void resume_wait(ucontext_t *context, cut_call *call, uint64_t lost) {
    greg_t *registers = context->uc_mcontext.gregs;
    int timeout = (int)call->arguments[3];
    int64_t lost_milliseconds = (int64_t)lost / 1000000;
    bool is_late_epoll = (call->number == SYS_epoll_wait || call->number == SYS_epoll_pwait) &&
                         !mask_during(call) && timeout > 0 && lost_milliseconds > 0;
    if (is_late_epoll)
        call->arguments[3] = timeout > lost_milliseconds ? timeout - lost_milliseconds : 0;

    if (kernel_keeps_deadline(call) && has_room_to_wait(context)) {
        registers[REG_RAX] = call_again(call, SYS_restart_syscall);
    } else if ((is_late_epoll || call->number == SYS_fallocate) && has_room_to_wait(context)) {
        // fallocate starts from nothing each time, so it must run where we cannot cut it again.
        registers[REG_RAX] = call_again(call, call->number);
    } else {
        registers[REG_RAX] = call->number;
        registers[REG_RIP] -= SYSCALL_INSTRUCTION_SIZE;
    }
}

// Whether a transfer on this descriptor, left alone, ends early only by failing.
static bool transfers_in_full(long descriptor, bool is_read, bool is_plain_read) {
    struct stat file = {0};
    if (KERNEL(SYS_fstat, descriptor, &file) < 0)
        return false;
    if (is_plain_read)
        return S_ISCHR(file.st_mode) && file.st_rdev >> 8 == MEMORY_DEVICES;
    if (S_ISREG(file.st_mode) || KERNEL(SYS_fcntl, descriptor, F_GETFL) & O_NONBLOCK)
        return false;
    if (!S_ISSOCK(file.st_mode))
        return S_ISFIFO(file.st_mode) || S_ISCHR(file.st_mode);
    struct timeval timeout = {0};
    int type = 0;
    KERNEL(SYS_getsockopt, descriptor, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    KERNEL(SYS_getsockopt, descriptor, SOL_SOCKET, is_read ? SO_RCVTIMEO : SO_SNDTIMEO, &timeout,
           &(socklen_t){sizeof timeout});
    return type == SOCK_STREAM && !timerisset(&timeout);
}

// The buffers of a transfer that should not have ended early, or 0.
static size_t find_buffers(const cut_call *call, struct iovec *single, const struct iovec **buffers) {
    const long *argument = call->arguments;
    unsigned first = call->number == SYS_getrandom ? 0 : 1;
    *single = (struct iovec){(void *)argument[first], argument[first + 1]};
    *buffers = call->number == SYS_writev ? (const struct iovec *)argument[1] : single;
    bool is_short = (size_t)call->result < single->iov_len;
    switch (call->number) {
    case SYS_getrandom:
        return is_short;
    case SYS_read:
        return is_short && transfers_in_full(argument[0], true, true);
    case SYS_recvfrom:
        return is_short && (int)argument[3] == MSG_WAITALL && transfers_in_full(argument[0], true, false);
    case SYS_sendto:
        return is_short && !(argument[3] & ~MSG_NOSIGNAL) && transfers_in_full(argument[0], false, false);
    case SYS_write:
        return is_short && transfers_in_full(argument[0], false, false);
    case SYS_writev:
        return transfers_in_full(argument[0], false, false) ? (unsigned)argument[2] : 0;
    default:
        return 0;
    }
}

// Returns how many more bytes it moved.
static long finish_transfer(cut_call *call) {
    struct iovec single;
    const struct iovec *buffers;
    size_t count = find_buffers(call, &single, &buffers), skip = call->result;
    if (!count || server_signal_may_be_the_cause(call))
        return 0;
    unsigned first = call->number == SYS_getrandom ? 0 : 1;
    long moved = 0;
    for (const struct iovec *buffer = buffers; buffer < buffers + count; buffer++) {
        if (skip >= buffer->iov_len) {
            skip -= buffer->iov_len;
            continue;
        }
        long wanted = call->arguments[first + 1] = (long)(buffer->iov_len - skip);
        call->arguments[first] = (long)buffer->iov_base + (long)skip;
        skip = 0;
        long result = call_again(call, call->number == SYS_writev ? SYS_write : call->number);
        moved += result > 0 ? result : 0;
        if (result != wanted)
            break;
    }
    return moved;
}

void resume_call(ucontext_t *context, long number, int own_signal, uint64_t lost) {
    greg_t *registers = context->uc_mcontext.gregs;
    cut_call call = {
        .number = number,
        .arguments = {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX], registers[REG_R10],
                      registers[REG_R8], registers[REG_R9]},
        .result = registers[REG_RAX],
        .own_signal = own_signal,
    };
    memcpy(&call.blocked, &context->uc_sigmask, sizeof call.blocked);
    if (call.result != -EINTR) {
        registers[REG_RAX] += finish_transfer(&call);
    } else if (server_signal_may_be_the_cause(&call)) {
        return;
    } else if (number == UNKNOWN_CALL || number == SYS_close) {
        // close has let go of its descriptor whatever it returns.
        channel_count(COUNT_WAITS_CUT_SHORT);
    } else {
        channel_count(COUNT_WAITS_RESUMED);
        resume_wait(context, &call, lost);
    }
}
