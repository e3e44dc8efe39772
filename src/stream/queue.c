/* Chooses a command's queue on its device, and what it must wait for on the others. */
#include "stream/internal.h"

#include <math.h>

/* The queues that a command would have to wait for if it went on this one. */
static unsigned waits_on(const cwi_queues *queues, const cwi_command *command, unsigned queue)
{
    unsigned waits = 0;
    for (unsigned mask = command->after_mask & ~(1U << queue); mask; mask &= mask - 1) {
        unsigned other = (unsigned)__builtin_ctz(mask);
        if (command->after[other] > CWI_MAX(queues->reported[other], queues->seen[queue][other])) {
            waits |= 1U << other;
        }
    }
    return waits;
}

static double start_on(const cwi_queues *queues, const cwi_node *node, unsigned queue, double now)
{
    bool is_idle = queues->issued[queue] == queues->reported[queue];
    return CWI_MAX(is_idle ? now : queues->free_at[queue], CWI_MAX(node->ends_at, now));
}

static unsigned choose_compute_queue(const cwi_queues *queues, const cw_device *device,
                                     const cwi_node *node, double now)
{
    unsigned best = 0;
    double least = INFINITY;
    for (unsigned queue = 0; queue < node->spread; queue++) {
        double score = start_on(queues, node, queue, now);
        if (score < least) {
            score += device->queue_wait_seconds *
                     __builtin_popcount(waits_on(queues, &node->command, queue));
            best = score < least ? queue : best;
            least = CWI_MIN(score, least);
        }
    }
    return best;
}

void cwi_queues_assign(cwi_queues *queues, const cw_device *device, cwi_node *node, double now)
{
    cwi_command *command = &node->command;
    if (node->spread > 1) {
        command->queue = choose_compute_queue(queues, device, node, now);
    }
    unsigned queue = command->queue;
    node->ends_at = start_on(queues, node, queue, now) + command->predicted_seconds;
    queues->free_at[queue] = node->ends_at;
    command->sequence = ++queues->issued[queue];
    command->after_mask = waits_on(queues, command, queue);
    for (unsigned mask = command->after_mask; mask; mask &= mask - 1) {
        queues->seen[queue][__builtin_ctz(mask)] = command->after[__builtin_ctz(mask)];
    }
}
