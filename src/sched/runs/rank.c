/* Orders the tasks of a run among each other, and among those of other runs.
 *
 * A task's key is about when it should start. With several devices that is the latest start that
 * does not lengthen the critical path. With one, or when memory is short, it is program order,
 * which keeps temporaries short-lived. */
#include "sched/cost/task_cost.h"
#include "sched/runs/internal.h"

/* A run goes wholly before the next one if it is shorter than this; else the two take turns. */
static const double TURN_SECONDS = 10e-3;

/* The weight of program order beside the critical path. It breaks ties, and lets later runs in. */
static const double ORDER_WEIGHT = 1.0 / 16;

/* Leaves each task's predicted time in its ready_at, and returns the sum. */
static double predict(cwi_runs *runs, cw_run *run, const cw_device *device)
{
    const cwi_body *body = run->body;
    const cwi_task *last = NULL;
    double seconds = 0;
    double total = 0;
    for (size_t i = 0; i < body->tasks.count; i++) {
        const cwi_task *task = &body->tasks.items[i];
        if (!cwi_task_needs_device(task)) {
            seconds = device->handover_seconds;
        } else if (!last || !task->kernel || last->kernel != task->kernel ||
                   memcmp(last->range, task->range, sizeof task->range) != 0) {
            cw_box items = cwi_task_range(task);
            cwi_cost *cost = cwi_task_cost(runs->costs, body, task);
            seconds =
                cwi_cost_estimate(cost, device, cwi_task_size(cost, body, task, &items)).seconds;
        }
        last = !cwi_task_needs_device(task) ? NULL : task;
        run->tasks[i].ready_at = (float)seconds;
        total += seconds;
    }
    return total;
}

/* The longest time from the start of one of the vertex's successors to the run's end. */
static float longest_after(cw_run *run, size_t vertex)
{
    const cwi_body *body = run->body;
    float longest = 0;
    for (uint32_t at = cwi_vertex(body, vertex).first_edge; at != CWI_NONE;
         at = body->edges.items[at].next) {
        uint32_t to = cwi_edge_target(body, &body->edges.items[at]);
        if (to >= body->tasks.count && run->tasks[to].key == 0) {
            run->tasks[to].key = longest_after(run, to);
        }
        longest = CWI_MAX(longest, run->tasks[to].key);
    }
    return longest;
}

/* Leaves in each task's key the time from its start to the run's end, and returns the longest. */
static double measure_paths(cw_run *run)
{
    const cwi_body *body = run->body;
    float longest = 0;
    for (size_t i = body->order.count ? body->order.count : body->tasks.count; i-- > 0;) {
        size_t vertex = body->order.count ? body->order.items[i] : i;
        run->tasks[vertex].key = longest_after(run, vertex) + run->tasks[vertex].ready_at;
        longest = CWI_MAX(longest, run->tasks[vertex].key);
    }
    return longest;
}

void cwi_rank(cwi_runs *runs, cw_run *run, const cwi_ranking *ranking)
{
    double width = ranking->width;
    bool by_path = ranking->by_path;
    run->seconds = predict(runs, run, ranking->device);
    double longest = by_path ? measure_paths(run) : 0;
    run->breadth = longest > 0 ? (size_t)(run->seconds / longest) : 0;
    double position = 0;
    for (size_t i = 0; i < run->body->tasks.count; i++) {
        cwi_task_state *state = &run->tasks[i];
        state->key = (float)(by_path ? longest - state->key + position * ORDER_WEIGHT : position);
        position += state->ready_at / width;
        state->ready_at = 0;
    }
    run->first_key = CWI_MAX(runs->last_key, runs->next_key);
    runs->next_key = run->first_key + CWI_MIN(CWI_MAX(position, longest), TURN_SECONDS);
}
