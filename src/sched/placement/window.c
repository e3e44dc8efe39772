/* Gathers the launches that can be placed together with a ready one, also from the runs of its
 * graph that are queued behind it. */
#include "sched/placement/internal.h"

enum { MOST_SKIPPED = 8, MOST_SEARCHED = 256 };

static size_t find_queued(const cwi_placement *placement, const cw_run *run, uint32_t task,
                          size_t most)
{
    const cwi_heap *heap = &placement->ready->heap;
    for (size_t i = 0; i < CWI_MIN(heap->count, most); i++) {
        if (heap->items[i].run == run && heap->items[i].task == task) {
            return i;
        }
    }
    return SIZE_MAX;
}

static bool offer(const cwi_window_taker *taker, cw_run *run, uint32_t index)
{
    const cwi_task *task = cwi_run_task(run, index);
    bool is_taken =
        task->kind == CWI_TASK_KERNEL && !task->rows && taker->take(taker->context, run, index);
    if (is_taken) {
        cwi_task_gather(run, index);
    }
    return is_taken;
}

/* What waits for a task that is left out is left out too. Returns how many were taken. */
static size_t gather_from(const cwi_placement *placement, const cwi_window_taker *taker,
                          cw_run *run, uint32_t index, bool is_heir)
{
    size_t taken = 0;
    for (size_t skipped = 0; index < run->body->tasks.count && skipped < MOST_SKIPPED; index++) {
        cwi_standing standing = cwi_task_standing(placement->runs, run, index, is_heir);
        bool is_free = standing == CWI_WAITS_FOR_GATHERED ||
                       (standing == CWI_IS_QUEUED &&
                        find_queued(placement, run, index, MOST_SEARCHED) != SIZE_MAX);
        bool is_taken = is_free && offer(taker, run, index);
        taken += is_taken;
        skipped = is_taken ? 0 : skipped + 1;
    }
    return taken;
}

/* Only then would the next run fail anyway if this one were cancelled. */
static bool feeds_itself(const cwi_body *body)
{
    bool feeds = false;
    for (size_t i = 0; i < body->uses.count && !feeds; i++) {
        feeds = body->uses.items[i].is_input && body->uses.items[i].written;
    }
    return feeds;
}

bool cwi_window_gather(const cwi_placement *placement, const cwi_entry *first,
                       const cwi_window_taker *taker)
{
    cw_run *run = first->run;
    if (!offer(taker, run, first->task)) {
        return false;
    }
    size_t taken = 1 + gather_from(placement, taker, run, first->task + 1, false);
    while (taken == run->distant && feeds_itself(run->body)) {
        cw_run *heir = cwi_run_heir(placement->runs, run);
        if (!heir) {
            return cwi_run_may_get_heir(placement->runs, run);
        }
        run = heir;
        taken = gather_from(placement, taker, run, 0, true);
    }
    return false;
}

void cwi_window_scatter(const cwi_members *members)
{
    for (size_t i = 0; i < members->count; i++) {
        cwi_task_scatter(members->items[i].run, members->items[i].task);
    }
}

static bool is_queued(const cwi_placement *placement, const cwi_member *member)
{
    return cwi_task_standing(placement->runs, member->run, member->task, false) == CWI_IS_QUEUED;
}

bool cwi_window_has_queued(const cwi_placement *placement, const cwi_members *members)
{
    bool has_queued = false;
    for (size_t i = 1; i < members->count; i++) {
        has_queued |= is_queued(placement, &members->items[i]);
    }
    return has_queued;
}

void cwi_window_place(cwi_placement *placement, const cwi_members *members, size_t parts)
{
    for (size_t i = 0; i < members->count; i++) {
        const cwi_member *member = &members->items[i];
        if (i > 0 && member->run != member[-1].run) {
            cwi_run_bind(member[-1].run, member->run);
        }
        if (i > 0 && is_queued(placement, member)) {
            cwi_ready_take(placement->ready,
                           find_queued(placement, member->run, member->task, SIZE_MAX));
        }
        cwi_task_placed(placement->runs, member->run, member->task, parts);
    }
}
