/* The simulated user: builds, submits, waits, cancels, reads and releases, in an order by chance.
 */
#include "sim/heap.h"
#include "sim/loops.h"
#include "sim/world.h"

#include <inttypes.h>

/* Callbacks stop acting here, which leaves records for the user's last round. */
enum { MOST_ACTIONS = 24, RUNS_FOR_CALLBACKS = 40, DEEPEST_CALLBACK = 3 };

static size_t any_data(world *w)
{
    return roll_below(&w->dice, w->plan.data_count);
}

/* One whose handle the user holds, a pending one if possible; or NULL. */
static run_record *any_run(world *w)
{
    run_record *found = NULL;
    size_t start = roll_below(&w->dice, WORLD_MAX_RUNS);
    for (size_t i = 0; i < w->run_count && !(found && is_pending(found)); i++) {
        run_record *record = w->runs[1 + (start + i) % w->run_count];
        found = record->holds_handle ? record : found;
    }
    return found;
}

static bool has_handles_for(const world *w, const plan_task *task)
{
    bool has = task->kind != PLAN_KERNEL || w->objects.kernels[task->shape];
    for (size_t i = 0; i < task->access_count; i++) {
        has = has && w->objects.data[task->accesses[i].data];
    }
    return has;
}

/* Adds tasks to the graph, which is made anew if it was released, until it has `count`. */
static void grow(world *w, size_t graph, size_t count)
{
    if (!w->objects.graphs[graph]) {
        w->objects.graphs[graph] = cw_graph_create(w->objects.runtime);
        w->built[graph] = 0;
    }
    for (; w->built[graph] < count; w->built[graph]++) {
        size_t number = w->plan.graphs[graph].first_task + w->built[graph];
        if (!has_handles_for(w, &w->plan.tasks[number])) {
            break;
        }
        plan_add_task(w->declared, &w->objects, graph, number, w->salts[number],
                      cw_u32((uint32_t)number));
    }
}

static void change_salts(world *w, size_t graph)
{
    for (size_t i = 0; i < w->built[graph]; i++) {
        size_t number = w->plan.graphs[graph].first_task + i;
        w->salts[number] = (uint32_t)roll(&w->dice);
        plan_set_salt(&w->plan, &w->objects, graph, number, w->salts[number]);
    }
}

static void release_run(run_record *record)
{
    cw_run *run = record->run;
    record->holds_handle = false;
    if (record->callbacks || !record->has_callback) {
        record->run = NULL;
    }
    cw_run_release(run);
}

static void hand_in(world *w, run_record *record, cw_graph *graph, cw_submit_params *params)
{
    const cell *before[PLAN_MAX_DATA];
    memcpy(before, w->contents, sizeof before);
    expect_run(w, record);
    cw_run *run = NULL;
    w->submitting = record;
    cw_status status = cw_graph_submit(graph, params, &run);
    w->submitting = NULL;
    if (status == CW_OK) {
        record->run = run;
        record->holds_handle = true;
        return;
    }
    memcpy(w->contents, before, sizeof before);
    record->refused = true;
    record->data = 0;
    note_end(record, status, cw_graph_error(graph));
    cw_run_release(run);
}

static void submit(world *w, size_t graph)
{
    const plan_graph *planned = &w->plan.graphs[graph];
    grow(w, graph,
         roll_percent(&w->dice, 80) ? planned->task_count
                                    : roll_below(&w->dice, planned->task_count));
    if (roll_percent(&w->dice, 50)) {
        change_salts(w, graph);
    }
    run_record *record = new_record(w);
    uint64_t narrowed = roll_percent(&w->dice, 6) ? roll(&w->dice) & w->plan.limits.devices : 0;
    record->graph = planned;
    record->task_count = w->built[graph];
    record->devices = narrowed ? narrowed : w->plan.limits.devices;
    record->has_callback = roll_percent(&w->dice, 75);
    narrate(w, "run %zu: submit %zu tasks of graph %zu to devices %#" PRIx64, record->number,
            record->task_count, graph, record->devices);

    cw_device *room[WORLD_MAX_DEVICES];
    cw_submit_params params = {
        .struct_size = sizeof params,
        .devices = plan_choose_devices(w->objects.runtime, narrowed, room),
        .priority = roll_percent(&w->dice, 20) ? (int)roll_below(&w->dice, 7) - 3 : 0,
        .on_done = record->has_callback ? on_run_done : NULL,
        .user = record,
    };
    hand_in(w, record, w->objects.graphs[graph], &params);
}

static void submit_any(world *w)
{
    size_t graph = roll_below(&w->dice, w->plan.graph_count);
    for (size_t left = roll_submissions(w); left > 0; left--) {
        submit(w, graph);
    }
}

static void poll_any(world *w)
{
    for (size_t steps = (size_t)1 << roll_below(&w->dice, 7); steps > 0; steps--) {
        run_record *record = any_run(w);
        if (record) {
            cw_run_poll(record->run);
        }
    }
}

static void wait_for(world *w, run_record *record)
{
    bool may_be_stuck = may_deadlock(w);
    narrate(w, "wait for run %zu", record->number);
    cw_status status = cw_run_wait(record->run);
    if (status != CW_ERROR_DEADLOCK) {
        note_end(record, status, cw_run_error(record->run));
    } else if (!may_be_stuck) {
        violation(w, VIOLATION_ENDING, "run %zu is stuck", record->number);
    }
}

static void wait_any(world *w)
{
    run_record *record = any_run(w);
    if (record) {
        wait_for(w, record);
    }
}

static void cancel_any(world *w)
{
    run_record *record = any_run(w);
    if (record && w->faults.cancels) {
        narrate(w, "cancel run %zu", record->number);
        record->cancelled = true;
        cw_run_cancel(record->run);
    }
}

static void read_any(world *w)
{
    size_t data = any_data(w);
    if (w->objects.data[data]) {
        read_box(w, data, plan_draw_box(&w->plan.data[data], &w->dice));
    }
}

static void write_any(world *w)
{
    size_t data = any_data(w);
    if (w->objects.data[data] && !w->plan.data[data].read_only) {
        write_box(w, data, plan_draw_box(&w->plan.data[data], &w->dice));
    }
}

static void unmap_any(world *w)
{
    unmap_box(w, &w->maps[roll_below(&w->dice, WORLD_MAX_MAPS)]);
}

static void map_any(world *w)
{
    size_t data = any_data(w);
    held_map *map = &w->maps[roll_below(&w->dice, WORLD_MAX_MAPS)];
    cw_mode mode = (cw_mode)roll_between(&w->dice, CW_READ, CW_UPDATE);
    unmap_box(w, map);
    if (w->objects.data[data]) {
        map_box(w, map, data, plan_draw_box(&w->plan.data[data], &w->dice),
                w->plan.data[data].read_only ? CW_READ : mode);
    }
}

static void scribble_any(world *w)
{
    scribble_on(w, any_data(w));
}

static void release_any(world *w)
{
    size_t choice = roll_below(&w->dice, 10);
    run_record *record = any_run(w);
    if (choice == 0) {
        size_t data = any_data(w);
        narrate(w, "release %c", (char)('a' + data));
        cw_data_release(w->objects.data[data]);
        w->objects.data[data] = NULL;
    } else if (choice == 1) {
        size_t shape = roll_below(&w->dice, PLAN_SHAPE_COUNT);
        cw_kernel_release(w->objects.kernels[shape]);
        w->objects.kernels[shape] = NULL;
    } else if (choice < 6) {
        size_t graph = roll_below(&w->dice, w->plan.graph_count);
        narrate(w, "release graph %zu", graph);
        cw_graph_release(w->objects.graphs[graph]);
        w->objects.graphs[graph] = NULL;
    } else if (record && record->has_callback) {
        release_run(record);
    }
}

typedef void (*action)(world *w);

void act_in_callback(world *w)
{
    static const action actions[] = {submit_any, submit_any, submit_any, cancel_any,
                                     cancel_any, read_any,   wait_any,   scribble_any};
    /* When an access that is on the stack lets go of a borrowed array cannot be seen from here. */
    bool is_unclear = false;
    for (size_t data = 0; data < w->plan.data_count; data++) {
        is_unclear |= (w->accessing >> data & 1) && w->objects.borrowed[data];
    }
    if (!w->quiet && !is_unclear && !w->submitting && w->depth < DEEPEST_CALLBACK &&
        w->run_count < RUNS_FOR_CALLBACKS && roll_percent(&w->dice, 15)) {
        w->depth++;
        ROLL_ONE_OF(&w->dice, actions)(w);
        w->depth--;
    }
}

/* What cannot be read whole may still be partly right. */
static void read_everything(world *w)
{
    for (size_t data = 0; data < w->plan.data_count; data++) {
        const plan_data *described = &w->plan.data[data];
        if (w->objects.data[data] && read_box(w, data, plan_whole_box(described)) != CW_OK) {
            read_box(w, data, plan_draw_box(described, &w->dice));
            read_box(w, data, plan_draw_box(described, &w->dice));
        }
    }
}

static void wait_for_everything(world *w)
{
    for (size_t number = 1; number <= w->run_count; number++) {
        if (w->runs[number]->holds_handle) {
            wait_for(w, w->runs[number]);
        }
    }
}

/* Safety was checked under faults; now they stop, and there has to be progress again. */
static void recover(world *w)
{
    narrate(w, "the faults stop");
    w->faults = (fault_rates){0};
    heap_stop_failing();
    for (size_t data = 0; data < w->plan.data_count; data++) {
        if (w->objects.data[data] && !w->plan.data[data].read_only) {
            write_box(w, data, plan_whole_box(&w->plan.data[data]));
        }
    }
    for (size_t graph = 0; graph < w->plan.graph_count; graph++) {
        submit(w, graph);
    }
    wait_for_everything(w);
    read_everything(w);
}

static void destroy_runtime(world *w)
{
    narrate(w, "destroy the runtime");
    for (size_t number = 1; number <= w->run_count; number++) {
        run_record *record = w->runs[number];
        record->cancelled |= is_pending(record);
        if (record->holds_handle && !record->has_callback) {
            /* Its end could not be seen once its handle is gone. */
            cw_run_cancel(record->run);
            wait_for(w, record);
        }
    }
    for (size_t number = 1; number <= w->run_count; number++) {
        if (w->runs[number]->holds_handle && roll_percent(&w->dice, 50)) {
            release_run(w->runs[number]);
        }
    }
    cw_status status = cw_runtime_destroy(w->objects.runtime);
    if (status != CW_OK) {
        violation(w, VIOLATION_ENDING, "destroying the runtime: %s", cw_status_text(status));
    }
    for (size_t number = 1; number <= w->run_count; number++) {
        w->runs[number]->run = NULL;
    }
    settle_borrowed(w);
}

void play_user(world *w)
{
    static const action actions[] = {submit_any, submit_any, submit_any,  submit_any,  submit_any,
                                     submit_any, poll_any,   poll_any,    poll_any,    wait_any,
                                     cancel_any, cancel_any, read_any,    write_any,   map_any,
                                     unmap_any,  unmap_any,  release_any, scribble_any};
    submit(w, 0);
    for (size_t left = roll_below(&w->dice, MOST_ACTIONS); left > 0; left--) {
        ROLL_ONE_OF(&w->dice, actions)(w);
    }
    w->quiet = true;
    for (size_t i = 0; i < WORLD_MAX_MAPS; i++) {
        unmap_box(w, &w->maps[i]);
    }
    if (roll_percent(&w->dice, 85) || w->setup->faultless) {
        wait_for_everything(w);
        read_everything(w);
        if (roll_percent(&w->dice, 50)) {
            recover(w);
        }
    }
    destroy_runtime(w);
}
