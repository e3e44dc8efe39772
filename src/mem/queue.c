/* Chooses a command's queue on its device, and what it must wait for on the others. */
#include "mem/stream.h"

/* The compute queues whose last command this one waits for. */
static unsigned chained_queues(const cwi_queues *queues, const cwi_command *command)
{
    unsigned chained = 0;
    for (unsigned mask = command->after_mask; mask; mask &= mask - 1) {
        unsigned queue = (unsigned)__builtin_ctz(mask);
        if (queue < CWI_MAX_COMPUTE_QUEUES && command->after[queue] == queues->issued[queue]) {
            chained |= 1U << queue;
        }
    }
    return chained;
}

static bool is_idle(const cwi_queues *queues, unsigned queue)
{
    return queues->issued[queue] == queues->reported[queue];
}

/* A chain stays on its queue, as an edge between queues costs an event. Other commands take the
 * queue that will be free first. */
static void choose_compute_queue(cwi_queues *queues, cwi_node *node, double now)
{
    cwi_command *command = &node->command;
    unsigned allowed = (1U << node->spread) - 1;
    unsigned chained = node->spread > 1 ? chained_queues(queues, command) & allowed : 0;
    unsigned candidates = chained ? chained : allowed;
    unsigned best = (unsigned)__builtin_ctz(candidates);
    while ((candidates &= candidates - 1)) {
        unsigned queue = (unsigned)__builtin_ctz(candidates);
        if (!is_idle(queues, best) &&
            (is_idle(queues, queue) || queues->free_at[queue] < queues->free_at[best])) {
            best = queue;
        }
    }
    command->queue = best;
    double start = is_idle(queues, best) ? now : CWI_MAX(queues->free_at[best], now);
    queues->free_at[best] = start + command->predicted_seconds;
}

static void drop_implied_waits(cwi_queues *queues, cwi_command *command)
{
    uint64_t *seen = queues->seen[command->queue];
    for (unsigned mask = command->after_mask; mask; mask &= mask - 1) {
        unsigned other = (unsigned)__builtin_ctz(mask);
        uint64_t sequence = command->after[other];
        if (other == command->queue || sequence <= CWI_MAX(queues->reported[other], seen[other])) {
            command->after_mask &= ~(1U << other);
        } else {
            seen[other] = sequence;
        }
    }
}

void cwi_queues_assign(cwi_queues *queues, cwi_node *node, double now)
{
    cwi_command *command = &node->command;
    if (command->queue < CWI_MAX_COMPUTE_QUEUES) {
        choose_compute_queue(queues, node, now);
    }
    drop_implied_waits(queues, command);
    command->sequence = ++queues->issued[command->queue];
}
