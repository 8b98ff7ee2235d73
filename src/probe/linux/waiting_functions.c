#include "probe/linux/kernel.h"
#include "probe/linux/loaded_elf.h"
#include "probe/linux/resume.h"

// From glibc 2.41 these all share one `syscall` instruction, so only the stack tells them apart.
waiting_function waiting_functions[] = {
    {.name = "poll", .call = SYS_poll},
    {.name = "ppoll", .call = SYS_ppoll},
    {.name = "select", .call = SYS_pselect6},
    {.name = "pselect", .call = SYS_pselect6},
    {.name = "epoll_wait", .call = SYS_epoll_wait},
    {.name = "epoll_pwait", .call = SYS_epoll_pwait},
    {.name = "epoll_pwait2", .call = SYS_epoll_pwait2},
    {.name = "clock_nanosleep", .call = SYS_clock_nanosleep},
    {.name = "pause", .call = SYS_pause},
    {.name = "sigsuspend", .call = SYS_rt_sigsuspend},
    {.name = "sigtimedwait", .call = SYS_rt_sigtimedwait},
    {.name = "sem_timedwait", .call = SYS_futex},
    {.name = "sem_clockwait", .call = SYS_futex},
    {.name = "pthread_cond_timedwait", .call = SYS_futex},
    {.name = "pthread_cond_clockwait", .call = SYS_futex},
    {.name = "msgrcv", .call = SYS_msgrcv},
    {.name = "msgsnd", .call = SYS_msgsnd},
    {.name = "semtimedop", .call = SYS_semtimedop},
    {.name = "accept", .call = SYS_accept},
    {.name = "accept4", .call = SYS_accept4},
    {.name = "connect", .call = SYS_connect},
    {.name = "read", .call = SYS_read},
    {.name = "readv", .call = SYS_readv},
    {.name = "recv", .call = SYS_recvfrom},
    {.name = "recvfrom", .call = SYS_recvfrom},
    {.name = "recvmsg", .call = SYS_recvmsg},
    {.name = "recvmmsg", .call = SYS_recvmmsg},
    {.name = "write", .call = SYS_write},
    {.name = "writev", .call = SYS_writev},
    {.name = "send", .call = SYS_sendto},
    {.name = "sendto", .call = SYS_sendto},
    {.name = "sendmsg", .call = SYS_sendmsg},
    {.name = "sendmmsg", .call = SYS_sendmmsg},
    {.name = "getrandom", .call = SYS_getrandom},
    {.name = "fallocate", .call = SYS_fallocate},
    {.name = "syscall", .call = CALL_IN_FIRST_ARGUMENT},
    {0},
};

static int find_in_libc(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    elf_tables tables = elf_read_tables(module);
    if (!elf_is_libc(&tables))
        return 0;
    for (waiting_function *function = waiting_functions; function->name; function++) {
        const Elf64_Sym *symbol = elf_find_function(&tables, function->name);
        uint64_t start = symbol ? tables.bias + symbol->st_value : 0;
        function->code = (unwind_range){start, symbol ? start + symbol->st_size : 0};
    }
    return 1;
}

void resume_prepare(void) {
    if (!waiting_functions[0].code.end)
        elf_each_module(find_in_libc, NULL);
}
