/* Chooses a command's queue on its device, and what it must wait for on the others. */
#include "mem/stream.h"

/* A chain stays on its queue, as an edge between queues costs an event. Other commands take the
 * queue that has been left alone longest. */
static unsigned choose_compute_queue(const cwi_queues *queues, const cwi_node *node)
{
    const cwi_command *command = &node->command;
    unsigned chained = CWI_NO_QUEUE;
    for (unsigned mask = command->after_mask; mask; mask &= mask - 1) {
        unsigned queue = (unsigned)__builtin_ctz(mask);
        if (queue < node->spread && command->after[queue] == queues->issued[queue] &&
            (chained == CWI_NO_QUEUE || queues->used_at[queue] < queues->used_at[chained])) {
            chained = queue;
        }
    }
    if (chained != CWI_NO_QUEUE) {
        return chained;
    }
    unsigned oldest = 0;
    for (unsigned queue = 0; queue < node->spread; queue++) {
        if (queues->issued[queue] == queues->reported[queue]) {
            return queue;
        }
        oldest = queues->used_at[queue] < queues->used_at[oldest] ? queue : oldest;
    }
    return oldest;
}

static void drop_implied_waits(cwi_queues *queues, cwi_command *command)
{
    uint64_t *seen = queues->seen[command->queue];
    for (unsigned mask = command->after_mask; mask; mask &= mask - 1) {
        unsigned other = (unsigned)__builtin_ctz(mask);
        uint64_t sequence = command->after[other];
        if (other == command->queue || sequence <= CWI_MAX(queues->reported[other], seen[other])) {
            command->after_mask &= ~(1U << other);
            continue;
        }
        seen[other] = sequence;
        cwi_ref tail = queues->tail[other];
        if (sequence == queues->issued[other] && cwi_ref_is_live(tail) && !tail.node->sent) {
            tail.node->command.awaited = true;
        }
    }
}

void cwi_queues_assign(cwi_queues *queues, cwi_node *node)
{
    cwi_command *command = &node->command;
    if (command->queue < CWI_MAX_COMPUTE_QUEUES) {
        command->queue = node->spread > 1 ? choose_compute_queue(queues, node) : 0;
        queues->used_at[command->queue] = node->serial;
    }
    command->awaited |= node->spread > 1 || command->queue >= CWI_MAX_COMPUTE_QUEUES;
    drop_implied_waits(queues, command);
    command->sequence = ++queues->issued[command->queue];
    queues->tail[command->queue] = cwi_node_ref(node);
}
