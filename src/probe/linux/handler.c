#include "probe/channel.h"
#include "probe/linux/interrupt.h"
#include "probe/linux/own_stack.h"
#include "probe/linux/resume.h"
#include "probe/sampler.h"

static watched_thread *own_entry(void) {
    static THREAD_LOCAL watched_thread *entry;
    static THREAD_LOCAL uint32_t id;
    if (entry && entry->id == id)
        return entry;
    id = system_thread_id();
    for (entry = threads; entry < threads + threads_used; entry++)
        if (entry->id == id)
            return entry;
    return entry = NULL;
}

static void walk_context(stack_trace *trace, const ucontext_t *context) {
    static const uint8_t IN_DWARF_ORDER[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    unwind_registers start;
    start.known = (1u << REGISTER_COUNT) - 1;
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        start.value[number] = context->uc_mcontext.gregs[IN_DWARF_ORDER[number]];
    walk_own_stack(trace, &start);
}

void interrupt_handler(int number, siginfo_t *info, void *context) {
    // A handler that the server installed over ours may pass its signals on, even without a context.
    if (!context || !info)
        return;
    uint64_t paused_at = system_now();
    stack_trace *trace = trace_take();
    if (trace)
        walk_context(trace, context);
    watched_thread *thread = channel.shared ? own_entry() : NULL;
    if (thread)
        sampler_deliver(thread, trace, paused_at);
    long call = resume_find_call(context, trace);
    if (trace)
        trace_release(trace);
    uint64_t signalled_at = thread ? thread->system.signalled_at : 0;
    if (call != NO_CALL && interrupt_is_ours(number))
        resume_call(context, call, number, signalled_at ? paused_at - signalled_at : 0);
    if (thread)
        thread->system.signalled_at = 0;
}
