#include "probe/trace.h"

#include "probe/channel.h"

enum {
    POOL_SIZE = 64
};

static stack_trace pool[POOL_SIZE];

stack_trace *trace_take(void) {
    for (stack_trace *trace = pool; trace < pool + POOL_SIZE; trace++)
        if (!atomic_exchange_explicit(&trace->taken, true, memory_order_acquire))
            return trace;
    channel_count(COUNT_NO_WALKER);
    return NULL;
}

void trace_release(stack_trace *trace) {
    atomic_store_explicit(&trace->taken, false, memory_order_release);
}
