/* Draws a random plan: data, and graphs of tasks that the library ought to accept. */
#include "base/alloc.h"
#include "support/plan.h"

const plan_shape plan_shapes[PLAN_SHAPE_COUNT] = {
    {"produce", 0, 1, {0}},       {"map", 1, 1, {0}},          {"zip", 2, 1, {0}},
    {"fork", 1, 2, {0}},          {"from_image2d", 1, 1, {2}}, {"from_image3d", 1, 1, {3}},
    {"to_image2d", 1, 1, {0, 2}},
};

typedef struct drawing {
    plan *plan;
    dice *dice;
    bool written[PLAN_MAX_DATA][PLAN_MAX_ELEMENTS]; /* by the tasks so far */
} drawing;

/* ---- Data ---- */

static void draw_size(plan_data *data, const plan_limits *limits, dice *source)
{
    static const size_t sides[] = {1, 2, 3, 4, 5, 7, 8, 11, 13, 16, 31, 32, 64, 97, 128, 251, 509};
    data->rank = (unsigned)roll_between(source, 1, 3);
    /* Launches are tiled together only along an axis that is long beside their halos. */
    bool is_long = limits->streaming && limits->elements >= 512 && roll_percent(source, 70);
    do {
        for (size_t axis = 0; axis < 3; axis++) {
            data->size[axis] = axis < data->rank ? ROLL_ONE_OF(source, sides) : 1;
        }
    } while (volume_of(data->size) > limits->elements ||
             (is_long && data->size[data->rank - 1] < 97) ||
             (limits->streaming && volume_of(data->size) < limits->elements / 4));
    if (roll_percent(source, 2)) {
        data->size[roll_below(source, data->rank)] = 0;
    }
}

static void draw_data(plan *out, dice *source)
{
    static const plan_origin origins[] = {PLAN_UNWRITTEN, PLAN_INITIALISED, PLAN_INITIALISED,
                                          PLAN_BORROWED, PLAN_BORROWED};
    out->data_count = roll_between(source, 1, PLAN_MAX_DATA);
    for (size_t i = 0; i < out->data_count; i++) {
        plan_data *data = &out->data[i];
        if (i > 0 && roll_percent(source, out->limits.streaming ? 90 : 60)) {
            *data = out->data[roll_below(source, i)];
        } else {
            draw_size(data, &out->limits, source);
            data->channels = roll_percent(source, 50) ? 1 : roll_between(source, 2, 4);
        }
        data->origin = ROLL_ONE_OF(source, origins);
        data->read_only = i > 0 && data->origin != PLAN_UNWRITTEN && roll_percent(source, 10);
        data->misaligned = data->origin == PLAN_BORROWED && roll_percent(source, 25);
    }
}

cw_box plan_draw_box(const plan_data *data, dice *source)
{
    cw_box box = {.rank = data->rank};
    bool whole = roll_percent(source, 30);
    for (size_t axis = 0; axis < 3; axis++) {
        size_t size = data->size[axis];
        box.extent[axis] = size;
        if (!whole && axis < data->rank && size > 0 && roll_percent(source, 70)) {
            box.extent[axis] = roll_percent(source, 2) ? 0 : roll_between(source, 1, size);
            box.origin[axis] = roll_between(source, 0, size - box.extent[axis]);
        }
    }
    return box;
}

/* ---- Regions ---- */

static void draw_order(unsigned order[3], unsigned rank, dice *source)
{
    bool transposed = roll_percent(source, 20);
    for (unsigned axis = 0; axis < 3; axis++) {
        unsigned other = transposed && axis < rank ? (unsigned)roll_below(source, axis + 1) : axis;
        order[axis] = axis;
        order[axis] = order[other];
        order[other] = axis;
    }
}

static cw_axis draw_following_axis(const plan_task *task, unsigned follows, bool plain,
                                   dice *source)
{
    if (plain) {
        return cw_item(follows);
    }
    int64_t offset = roll_percent(source, 60) ? 0 : (int64_t)roll_below(source, 9) - 4;
    size_t scale = roll_percent(source, 60) ? 1 : roll_between(source, 2, 3);
    if (task->local[0] && roll_percent(source, 40)) {
        return cw_group(follows, roll_percent(source, 50) ? task->local[follows] : scale, offset);
    }
    return cw_items(follows, scale, offset);
}

static cw_region draw_region(const plan_data *data, const plan_task *task, cw_mode mode,
                             dice *source)
{
    cw_region region = cw_in(plan_draw_box(data, source));
    if (task->kind != PLAN_KERNEL || roll_percent(source, 12)) {
        return region;
    }
    if (mode != CW_WRITE && data->rank > 1 && roll_percent(source, 4)) {
        region.axes[0] = region.axes[1] = cw_item((unsigned)roll_below(source, task->rank));
        return region;
    }
    unsigned order[3];
    draw_order(order, CWI_MAX(data->rank, task->rank), source);
    bool plain = roll_percent(source, 55);
    bool has_halo = mode == CW_READ && roll_percent(source, 50);
    region.wrap = mode == CW_READ && roll_percent(source, 20);
    for (size_t axis = 0; axis < data->rank; axis++) {
        if (order[axis] < task->rank && (plain || roll_percent(source, 75))) {
            region.axes[axis] = draw_following_axis(task, order[axis], plain, source);
            region.axes[axis].halo = has_halo ? roll_below(source, 3) : 0;
        } else if (roll_percent(source, 50)) {
            region.axes[axis] = cw_all();
        }
    }
    return region;
}

static void draw_access(drawing *draw, const plan_task *task, plan_access *access, bool is_output,
                        bool is_image)
{
    dice *source = draw->dice;
    const plan_data *data = &draw->plan->data[access->data];
    bool is_pointer = task->kind == PLAN_KERNEL && !is_image;
    access->mode = CW_READ;
    if (is_output) {
        access->mode = is_image || roll_percent(source, 55) ? CW_WRITE : CW_UPDATE;
    }
    if (is_pointer && roll_percent(source, 8)) {
        access->automatic = true;
        access->mode = is_output ? CW_UPDATE : CW_READ;
    } else if (is_pointer && is_output && roll_percent(source, 12)) {
        access->mode = roll_percent(source, 70)
                           ? CW_REDUCE_SUM
                           : (cw_mode)roll_between(source, CW_REDUCE_MIN, CW_REDUCE_MAX);
    } else {
        access->region = draw_region(data, task, access->mode, source);
        while (is_pointer && access->further_count < PLAN_MAX_FURTHER_READS &&
               roll_percent(source, 12)) {
            access->further[access->further_count++] = draw_region(data, task, CW_READ, source);
        }
    }
}

/* ---- What a drawn task amounts to ---- */

static bool regions_meet(const plan_data *data, const plan_task *task, const cw_region *a,
                         const cw_region *b)
{
    plan_spans first;
    plan_spans second;
    plan_covered(&first, data, a, task);
    plan_covered(&second, data, b, task);
    /* The library may take what wraps for all that lies between its ends. */
    return b->wrap || plan_spans_meet(&first, &second);
}

typedef enum overlap { OVERLAP_NONE, OVERLAP_READ_WITH_WRITE, OVERLAP_MEANINGLESS } overlap;

static overlap overlap_of_pair(const plan *of, const plan_task *task, size_t writer, size_t other)
{
    const plan_access *writing = &task->accesses[writer];
    const plan_access *access = &task->accesses[other];
    const plan_data *data = &of->data[writing->data];
    const unsigned *image_rank = plan_shapes[task->shape].image_rank;
    if (other != writer) {
        if (plan_reduces(writing) || plan_reduces(access) || writing->automatic ||
            image_rank[writer] || image_rank[other]) {
            return OVERLAP_MEANINGLESS;
        }
        bool twins = access->twin && writer == other + 1;
        if (!twins && regions_meet(data, task, &writing->region, &access->region)) {
            bool is_read = access->mode == CW_READ && task->kind == PLAN_KERNEL;
            return is_read ? OVERLAP_READ_WITH_WRITE : OVERLAP_MEANINGLESS;
        }
    }
    for (size_t i = 0; i < access->further_count; i++) {
        if (regions_meet(data, task, &writing->region, &access->further[i])) {
            return OVERLAP_READ_WITH_WRITE;
        }
    }
    return OVERLAP_NONE;
}

static overlap overlap_of(const plan *of, const plan_task *task)
{
    overlap worst = OVERLAP_NONE;
    for (size_t writer = 0; writer < task->access_count; writer++) {
        for (size_t other = 0; other < task->access_count; other++) {
            if (task->accesses[writer].mode != CW_READ &&
                task->accesses[writer].data == task->accesses[other].data) {
                overlap found = overlap_of_pair(of, task, writer, other);
                worst = CWI_MAX(worst, found);
            }
        }
    }
    return worst;
}

static bool outputs_follow_one_axis(const plan_task *task)
{
    unsigned common = (1U << task->rank) - 1;
    for (size_t i = 0; i < task->access_count; i++) {
        const plan_access *access = &task->accesses[i];
        unsigned followed = 0;
        for (size_t axis = 0; axis < 3; axis++) {
            const cw_axis *along = &access->region.axes[axis];
            followed |= along->kind >= CW_AXIS_ITEM ? 1U << along->follows : 0;
        }
        common &= access->mode == CW_READ || plan_reduces(access) ? common : followed;
    }
    return common != 0;
}

static bool all_written(const drawing *draw, const plan_task *task, size_t data,
                        const cw_region *region)
{
    plan_spans spans;
    plan_covered(&spans, &draw->plan->data[data], region, task);
    bool written = true;
    FOR_EACH_WORD(element, &spans, 1)
    {
        written = written && draw->written[data][element];
    }
    return written;
}

static bool reads_are_defined(const drawing *draw, const plan_task *task)
{
    bool defined = true;
    for (size_t i = 0; i < task->access_count; i++) {
        const plan_access *access = &task->accesses[i];
        if (draw->plan->data[access->data].origin != PLAN_UNWRITTEN ||
            (access->automatic && access->mode == CW_UPDATE)) {
            continue;
        }
        if (access->mode != CW_WRITE) {
            defined = defined && all_written(draw, task, access->data, &access->region);
        }
        for (size_t read = 0; read < access->further_count; read++) {
            defined = defined && all_written(draw, task, access->data, &access->further[read]);
        }
    }
    return defined;
}

static void note_writes(drawing *draw, const plan_task *task)
{
    for (size_t i = 0; i < task->access_count; i++) {
        const plan_access *access = &task->accesses[i];
        const plan_data *data = &draw->plan->data[access->data];
        if (access->mode != CW_READ && data->origin == PLAN_UNWRITTEN) {
            plan_spans spans;
            plan_touched(&spans, data, &access->region, task, &task->whole);
            FOR_EACH_WORD(element, &spans, 1)
            {
                draw->written[access->data][element] = true;
            }
        }
    }
}

uint64_t plan_allowed_devices(const plan *of, const plan_task *task)
{
    const plan_limits *limits = &of->limits;
    uint64_t devices = task->kind == PLAN_KERNEL ? limits->able[task->shape] : limits->devices;
    if (task->device_kind != CW_DEVICE_ANY) {
        devices &= task->device_kind == CW_DEVICE_CPU ? limits->cpus : limits->gpus;
    }
    return task->devices ? devices & task->devices : devices;
}

/* ---- Tasks. A draw that makes no sense returns false, and is made again. ---- */

static bool draw_range(const drawing *draw, plan_task *task, const plan_data *like)
{
    dice *source = draw->dice;
    plan_data shape = *like;
    if (roll_percent(source, 15)) {
        draw_size(&shape, &draw->plan->limits, source);
    }
    task->rank = shape.rank;
    bool has_local = roll_percent(source, 40);
    for (size_t axis = 0; axis < 3; axis++) {
        size_t range = shape.size[axis];
        size_t local = axis < task->rank && has_local ? roll_between(source, 1, 4) : 1;
        if (range > 1 && roll_percent(source, 20)) {
            range = roll_between(source, 1, range);
        }
        task->asked_range[axis] = range;
        task->local[axis] = has_local ? local : 0;
        task->whole.extent[axis] = (range + local - 1) / local * local;
    }
    return volume_of(task->whole.extent) <= PLAN_MAX_ELEMENTS;
}

static bool draw_accesses(drawing *draw, plan_task *task, const plan_shape *shape)
{
    const plan *of = draw->plan;
    task->access_count = shape->inputs + shape->outputs;
    for (size_t i = task->access_count; i-- > 0;) {
        plan_access *access = &task->accesses[i];
        access->data = roll_below(draw->dice, of->data_count);
        const plan_data *data = &of->data[access->data];
        unsigned image_rank = shape->image_rank[i];
        if ((i >= shape->inputs && data->read_only) ||
            (image_rank && (data->rank != image_rank || volume_of(data->size) == 0))) {
            return false;
        }
        if (task->kind == PLAN_KERNEL && i + 1 == task->access_count &&
            !draw_range(draw, task, data)) {
            return false;
        }
        draw_access(draw, task, access, i >= shape->inputs, image_rank != 0);
    }
    return true;
}

static bool can_stream(const plan *of, const plan_task *task)
{
    bool can = task->split != CW_SPLIT_OFF;
    for (size_t i = 0; i < task->access_count; i++) {
        const plan_access *access = &task->accesses[i];
        const cw_axis *slowest = &access->region.axes[of->data[access->data].rank - 1];
        can = can && !plan_shapes[task->shape].image_rank[i] && !access->further_count &&
              (slowest->kind >= CW_AXIS_ITEM || plan_reduces(access));
    }
    return can && overlap_of(of, task) == OVERLAP_NONE;
}

static bool draw_kernel(drawing *draw, plan_task *task)
{
    static const size_t shapes[] = {0, 0, 1, 1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 6, 6};
    dice *source = draw->dice;
    task->shape = ROLL_ONE_OF(source, shapes);
    const plan_shape *shape = &plan_shapes[task->shape];
    if (!draw_accesses(draw, task, shape)) {
        return false;
    }
    if (shape->inputs && !shape->image_rank[0] && roll_percent(source, 8)) {
        const plan_access *output = &task->accesses[shape->inputs];
        task->accesses[shape->inputs - 1] = (plan_access){
            .data = output->data, .mode = CW_READ, .twin = true, .region = output->region};
    }
    if (roll_percent(source, 10)) {
        task->split = CW_SPLIT_OFF;
    } else if (roll_percent(source, 45) && !draw->plan->limits.unsplittable[task->shape] &&
               outputs_follow_one_axis(task) && overlap_of(draw->plan, task) == OVERLAP_NONE) {
        task->split = roll_between(source, 2, 6);
    }
    if (draw->plan->limits.streaming && roll_percent(source, 80)) {
        task->split = CW_SPLIT_AUTO;
    }
    return !draw->plan->limits.streaming || can_stream(draw->plan, task);
}

static bool draw_copy(drawing *draw, plan_task *task)
{
    if (!draw_accesses(draw, task, &(plan_shape){.inputs = 1, .outputs = 1})) {
        return false;
    }
    const plan_data *from = &draw->plan->data[task->accesses[0].data];
    const plan_data *to = &draw->plan->data[task->accesses[1].data];
    cw_box source_box = plan_draw_box(from, draw->dice);
    cw_box target_box = {.rank = to->rank};
    for (size_t axis = 0; axis < 3; axis++) {
        size_t extent = CWI_MIN(source_box.extent[axis], to->size[axis]);
        if (extent != 1 && (axis >= from->rank || axis >= to->rank)) {
            return false;
        }
        source_box.extent[axis] = target_box.extent[axis] = extent;
        target_box.origin[axis] = roll_between(draw->dice, 0, to->size[axis] - extent);
    }
    task->accesses[0].region = cw_in(source_box);
    task->accesses[1].region = cw_in(target_box);
    task->accesses[1].mode = CW_WRITE;
    return from->channels == to->channels;
}

static bool draw_work(drawing *draw, plan_task *task)
{
    dice *source = draw->dice;
    plan_shape shape = {.inputs = roll_below(source, 3)};
    switch (task->kind) {
    case PLAN_KERNEL:
        return draw_kernel(draw, task);
    case PLAN_COPY:
        return draw_copy(draw, task);
    case PLAN_FILL: {
        bool drawn = draw_accesses(draw, task, &(plan_shape){.outputs = 1});
        task->accesses[0].mode = CW_WRITE;
        task->fills_each_channel = roll_percent(source, 50);
        return drawn;
    }
    case PLAN_FETCH:
        return draw_accesses(draw, task, &(plan_shape){.inputs = roll_between(source, 1, 2)});
    default:
        shape.outputs = roll_below(source, PLAN_MAX_ACCESSES + 1 - shape.inputs);
        return draw_accesses(draw, task, &shape);
    }
}

static bool draw_task(drawing *draw, plan_task *task)
{
    static const plan_kind others[] = {PLAN_HOST, PLAN_HOST, PLAN_HOST, PLAN_COPY,  PLAN_COPY,
                                       PLAN_COPY, PLAN_FILL, PLAN_FILL, PLAN_FETCH, PLAN_LIBRARY};
    dice *source = draw->dice;
    const plan *of = draw->plan;
    *task = (plan_task){.whole.extent = {1, 1, 1}};
    task->kind = roll_percent(source, of->limits.streaming ? 92 : 78) ? PLAN_KERNEL
                                                                      : ROLL_ONE_OF(source, others);
    if ((task->kind == PLAN_LIBRARY && !of->limits.simulated) || !draw_work(draw, task)) {
        return false;
    }
    if (task->kind == PLAN_KERNEL || task->kind == PLAN_LIBRARY) {
        task->devices = roll_percent(source, of->limits.streaming ? 10 : 35)
                            ? roll(source) & of->limits.devices
                            : 0;
        if (roll_percent(source, 8)) {
            task->device_kind = roll_percent(source, 50) ? CW_DEVICE_CPU : CW_DEVICE_GPU;
        }
    }
    task->priority = roll_percent(source, 20) ? (int)roll_below(source, 5) - 2 : 0;
    task->has_callback = roll_percent(source, 30);

    bool reckless = of->limits.simulated && roll_percent(source, 25);
    return overlap_of(of, task) <= (reckless ? OVERLAP_READ_WITH_WRITE : OVERLAP_NONE) &&
           plan_allowed_devices(of, task) &&
           ((reckless && roll_percent(source, 20)) || reads_are_defined(draw, task));
}

/* ---- Graphs ---- */

static bool may_conflict(const plan_task *a, const plan_task *b)
{
    bool conflict = false;
    for (size_t i = 0; i < a->access_count; i++) {
        for (size_t j = 0; j < b->access_count; j++) {
            conflict |= a->accesses[i].data == b->accesses[j].data &&
                        (a->accesses[i].mode != CW_READ || b->accesses[j].mode != CW_READ);
        }
    }
    return conflict;
}

/* `ancestors` holds, for each task, all those that it may have to wait for. */
static void draw_edges(drawing *draw, size_t first, size_t number, uint64_t *ancestors)
{
    plan_task *tasks = draw->plan->tasks;
    ancestors[number] = 0;
    for (size_t earlier = first; earlier < number; earlier++) {
        bool declared = roll_below(draw->dice, 6 * (number - first)) == 0;
        tasks[number].after |= (uint64_t)declared << earlier;
        if (declared || may_conflict(&tasks[earlier], &tasks[number])) {
            ancestors[number] |= ancestors[earlier] | UINT64_C(1) << earlier;
        }
    }
    size_t held_back = roll_between(draw->dice, first, number);
    if (held_back < number && !(ancestors[number] >> held_back & 1) &&
        roll_percent(draw->dice, 25)) {
        tasks[number].before = UINT64_C(1) << held_back;
        for (size_t task = first; task < number; task++) {
            if (task == held_back || ancestors[task] >> held_back & 1) {
                ancestors[task] |= ancestors[number] | UINT64_C(1) << number;
            }
        }
    }
}

void plan_draw(plan *out, const plan_limits *limits, dice *source)
{
    drawing draw = {.plan = out, .dice = source};
    uint64_t ancestors[PLAN_MAX_TASKS];
    out->limits = *limits;
    draw_data(out, source);
    out->task_count = 0;
    out->graph_count = roll_between(source, 1, PLAN_MAX_GRAPHS);
    for (size_t i = 0; i < out->graph_count; i++) {
        plan_graph *graph = &out->graphs[i];
        graph->first_task = out->task_count;
        graph->task_count =
            roll_between(source, 1, CWI_MIN(limits->tasks, PLAN_MAX_TASKS / PLAN_MAX_GRAPHS));
        while (out->task_count < graph->first_task + graph->task_count) {
            if (draw_task(&draw, &out->tasks[out->task_count])) {
                note_writes(&draw, &out->tasks[out->task_count]);
                draw_edges(&draw, graph->first_task, out->task_count++, ancestors);
            }
        }
    }
}
