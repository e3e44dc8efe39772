/* Draws loops of stencils, which random graphs hardly ever are, and counts what comes of them. */
#include "sim/loops.h"

enum { PRODUCE, MAP, ZIP }; /* among plan_shapes */
enum { PERCENT_OF_SEEDS = 12, MOST_TASKS = 12, RUNS_FOR_BURSTS = 12 };

typedef struct loop {
    plan *plan;
    dice *dice;
    size_t grids; /* after them come a small record, and a grid that stands aside */
    size_t group; /* along the slowest axis; 0 for none */
    size_t newest;
    size_t touches; /* the percentage of tasks that are no steps */
    size_t asides;  /* and of the rest, that are on the grid aside */
} loop;

static void draw_grids(loop *job)
{
    static const plan_origin origins[] = {PLAN_INITIALISED, PLAN_INITIALISED, PLAN_BORROWED};
    plan *out = job->plan;
    size_t width = roll_between(job->dice, 1, 3);
    size_t height = 16 * roll_between(job->dice, 10, 16);
    plan_data grid = {.rank = 2, .size = {width, height, 1}, .channels = 4};
    if (roll_percent(job->dice, 30)) {
        grid = (plan_data){.rank = 1, .size = {2 * height, 1, 1}, .channels = 4};
    }
    job->grids = roll_percent(job->dice, 50) ? 2 : 3;
    out->data_count = job->grids + 2;
    for (size_t i = 0; i < job->grids; i++) {
        out->data[i] = grid;
        out->data[i].origin = ROLL_ONE_OF(job->dice, origins);
    }
    out->data[job->grids + 1] = out->data[0];
    out->data[job->grids] =
        (plan_data){.origin = PLAN_INITIALISED, .rank = 1, .size = {4, 1, 1}, .channels = 1};
}

static plan_access following(const loop *job, size_t data, cw_mode mode, size_t halo)
{
    plan_access access = {.data = data, .mode = mode};
    for (unsigned axis = 0; axis < job->plan->data[data].rank; axis++) {
        access.region.axes[axis] = cw_item(axis);
        access.region.axes[axis].halo = halo;
    }
    return access;
}

static void set_range(plan_task *task, const plan_data *like, size_t group)
{
    task->rank = like->rank;
    for (size_t axis = 0; axis < 3; axis++) {
        task->asked_range[axis] = task->whole.extent[axis] = like->size[axis];
        task->local[axis] = !group ? 0 : axis + 1 == like->rank ? group : 1;
    }
}

static void draw_step(loop *job, plan_task *task)
{
    static const size_t halos[] = {0, 1, 1, 1, 1, 2};
    dice *source = job->dice;
    size_t out = (job->newest + roll_between(source, 1, job->grids - 1)) % job->grids;
    task->shape = job->grids > 2 && roll_percent(source, 30) ? ZIP : MAP;
    task->accesses[task->access_count++] =
        following(job, job->newest, CW_READ, ROLL_ONE_OF(source, halos));
    task->accesses[0].region.wrap = roll_percent(source, 2);
    if (task->shape == ZIP) {
        task->accesses[task->access_count++] =
            following(job, 3 - out - job->newest, CW_READ, roll_below(source, 2));
    }
    task->accesses[task->access_count++] =
        following(job, out, roll_percent(source, 70) ? CW_WRITE : CW_UPDATE, 0);
    set_range(task, &job->plan->data[out], job->group);
    job->newest = out;
}

/* A source or a boundary condition on a point, a row or a column; or a probe of a point. */
static void draw_touch(loop *job, plan_task *task)
{
    dice *source = job->dice;
    const plan_data *grid = &job->plan->data[job->newest];
    cw_box box = {.rank = grid->rank, .extent = {1, 1, 1}};
    for (size_t axis = 0; axis < grid->rank; axis++) {
        size_t last = grid->size[axis] - 1;
        const size_t places[] = {0, last, roll_between(source, 0, last)};
        box.origin[axis] = ROLL_ONE_OF(source, places);
    }
    plan_access access = {.data = job->newest, .mode = CW_UPDATE, .region = cw_in(box)};
    plan_data line = {.rank = 1, .size = {1, 1, 1}};
    if (grid->rank == 2 && roll_percent(source, 50)) {
        size_t along = roll_below(source, 2);
        access.region.axes[along] = cw_item(0);
        line.size[0] = grid->size[along];
    } else if (roll_percent(source, 30)) {
        task->shape = MAP;
        access.mode = CW_READ;
        task->accesses[task->access_count++] = access;
        access = (plan_access){.data = job->grids, .mode = CW_UPDATE};
    }
    task->accesses[task->access_count++] = access;
    task->split = roll_percent(source, 20) && line.size[0] == 1 ? CW_SPLIT_OFF : CW_SPLIT_AUTO;
    set_range(task, &line, 0);
}

/* It waits for none of the steps, so only its run's turn holds it back. */
static void draw_aside(const loop *job, plan_task *task)
{
    task->accesses[task->access_count++] = following(job, job->grids + 1, CW_UPDATE, 0);
    set_range(task, &job->plan->data[0], job->group);
}

static void draw_graph(loop *job, plan_graph *graph)
{
    static const size_t lengths[] = {1, 2, 2, 2, 4, 6, 8, MOST_TASKS};
    plan *out = job->plan;
    dice *source = job->dice;
    *graph = (plan_graph){out->task_count, ROLL_ONE_OF(source, lengths)};
    for (size_t i = 0; i < graph->task_count; i++) {
        plan_task *task = &out->tasks[out->task_count++];
        *task = (plan_task){.shape = PRODUCE, .has_callback = roll_percent(source, 20)};
        if (roll_percent(source, job->touches)) {
            draw_touch(job, task);
        } else if (roll_percent(source, job->asides)) {
            draw_aside(job, task);
        } else {
            draw_step(job, task);
        }
        task->devices = roll_percent(source, 2) ? roll(source) & out->limits.devices : 0;
        task->after = i && roll_percent(source, 2) ? UINT64_C(1) << (out->task_count - 2) : 0;
    }
}

static void draw_devices(world *w, dice *source)
{
    plan_limits *limits = &w->plan.limits;
    w->loops_overflow = roll_percent(source, 45);
    size_t count = w->loops_overflow ? 1U + roll_percent(source, 25) : roll_between(source, 2, 4);
    for (size_t i = w->device_count; i < count; i++) {
        w->devices[i] = w->devices[0];
    }
    w->device_count = (unsigned)count;
    limits->devices = limits->gpus = cwi_first_devices(w->device_count);
    limits->cpus = 0;
    for (unsigned i = 0; i < w->device_count; i++) {
        w->devices[i].kind = CW_DEVICE_GPU;
        w->devices[i].in_place &= i > 0 && roll_percent(source, 50);
    }
}

/* A launch is long enough to be split, and short beside the exchange of its halos. */
static void suit_machine(world *w, dice *source)
{
    const plan_data *grid = &w->plan.data[0];
    size_t bytes = plan_words(grid) * sizeof(uint32_t);
    for (unsigned i = 0; i < w->device_count; i++) {
        cwi_sim_device *device = &w->devices[i];
        size_t share = bytes * roll_between(source, 120, 195) / 100 / w->device_count;
        device->budget_bytes = w->loops_overflow ? share : (size_t)1 << 30;
        device->memory_bytes = device->max_allocation_bytes = device->budget_bytes;
        device->claimed_speed = device->speed = roll_percent(source, 80) ? 1 : 0.6;
        device->link_bytes_per_second = w->loops_overflow ? 1e6 : 1e9;
        device->launch_seconds = 1e-6 * (double)roll_between(source, 1, 8);
        device->first_launch_seconds = 0;
        device->compute_units = 1;
    }
    for (size_t shape = PRODUCE; shape <= ZIP; shape++) {
        cwi_sim_kernel *kernel = &w->kernels[shape];
        kernel->seconds_per_item =
            1e-4 * (double)roll_between(source, 3, 12) / (double)volume_of(grid->size);
        kernel->unsplittable = NULL;
        kernel->unbuilt = kernel->unsliceable = 0;
        w->plan.limits.able[shape] = w->plan.limits.devices;
        w->plan.limits.unsplittable[shape] = false;
    }
}

void draw_loops(world *w)
{
    static const size_t groups[] = {0, 0, 1, 1, 2};
    dice source = {~w->setup->seed};
    w->loops = roll_percent(&source, PERCENT_OF_SEEDS);
    if (!w->loops) {
        return;
    }
    loop job = {&w->plan, &source, .group = ROLL_ONE_OF(&source, groups)};
    draw_devices(w, &source);
    job.touches = roll_percent(&source, w->loops_overflow ? 50 : 15) ? 30 : 0;
    job.asides = roll_percent(&source, 30) ? 30 : 0;
    draw_grids(&job);
    w->plan.task_count = 0;
    w->plan.graph_count = roll_between(&source, 1, 2);
    for (size_t i = 0; i < w->plan.graph_count; i++) {
        draw_graph(&job, &w->plan.graphs[i]);
    }
    suit_machine(w, &source);
    /* Times that are wholly by chance say that no split pays. */
    w->disorder -= w->disorder && !w->loops_overflow && roll_percent(&source, 80);
    /* These worlds have many more commands for a fault to strike. */
    w->faults.task_failure = (w->faults.task_failure + 7) / 8;
    w->faults.device_loss = (w->faults.device_loss + 7) / 8;
}

size_t roll_submissions(world *w)
{
    return w->loops && w->run_count < RUNS_FOR_BURSTS ? roll_between(&w->dice, 1, 5) : 1;
}

static bool reads_what_it_writes(const plan_task *later, const plan_task *earlier)
{
    size_t written = earlier->accesses[earlier->access_count - 1].data;
    return later->accesses[0].data == written;
}

/* Only pieces that were cut together get to a device after one of a launch that needs them. */
void count_overtaking(world *w, const cwi_command *command)
{
    const run_record *record =
        w->loops && command->kind == CWI_LAUNCH ? record_of_command(w, command) : NULL;
    if (!record) {
        return;
    }
    size_t task = task_number_of(command);
    size_t place = record->number * PLAN_MAX_TASKS + task;
    size_t *latest = &w->latest_launch[command->lane];
    const plan_task *ahead = &w->plan.tasks[*latest % PLAN_MAX_TASKS];
    if (place < *latest && reads_what_it_writes(ahead, &w->plan.tasks[task])) {
        bool crosses = *latest / PLAN_MAX_TASKS != record->number;
        w->found->seeds_with[w->loops_overflow ? SEEN_BAND : SEEN_STAGGER] = 1;
        w->found->seeds_with[w->loops_overflow ? SEEN_BAND_OF_RUNS : SEEN_STAGGER_OF_RUNS] |=
            crosses;
    }
    *latest = CWI_MAX(*latest, place);
}
