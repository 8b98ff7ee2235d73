#include "recorder/commands/inbox.h"

#include "recorder/commands/commands.h"

static const uint64_t LONGEST_WAIT = 500 * MILLISECOND;

typedef struct {
    sender *from;
    char **words;
    uint64_t deadline;
} waiting_command;

void inbox_add(session *owner, sender *from, char **words) {
    uint64_t now = recorder_now();
    waiting_command *added = g_new(waiting_command, 1);
    *added = (waiting_command){sender_ref(from), words, now + LONGEST_WAIT};
    g_queue_push_tail(&owner->inbox, added);
    if (!owner->setup.is_hosted || session_host_is_stuck(owner, now)) {
        inbox_run(owner);
    } else if (owner->inbox.length == 1) {
        session_want(owner, "players");
        session_want(owner, "world");
    }
}

void inbox_run(session *owner) {
    for (waiting_command *next; (next = g_queue_pop_head(&owner->inbox)); g_free(next)) {
        commands_run(owner, next->from, next->words);
        sender_unref(next->from);
        g_strfreev(next->words);
    }
}

void inbox_check(session *owner, uint64_t now) {
    const waiting_command *first = g_queue_peek_head(&owner->inbox);
    if (first && now >= first->deadline)
        inbox_run(owner);
}
