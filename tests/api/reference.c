/* Runs a plan on the host, one task and one work-item at a time. */
#include "api/reference.h"

_Static_assert((int)AXIS_ITEM == CW_AXIS_ITEM && (int)MODE_MIN == CW_REDUCE_MIN,
               "the same numbers");

static void describe_region(axis_recipe out[3], const cw_region *region, const plan_data *data)
{
    for (size_t i = 0; i < 3; i++) {
        cw_axis axis = region->axes[i];
        out[i] = (axis_recipe){
            .kind = (short)axis.kind,
            .follows = (short)axis.follows,
            .offset = (short)axis.offset,
            .count = (short)(axis.kind == CW_AXIS_ALL ? data->size[i] : axis.count),
            .halo = (short)axis.halo,
            .wraps = region->wrap,
        };
    }
}

recipe recipe_of(const plan *of, const plan_task *task)
{
    recipe made = {.access_count = (short)task->access_count};
    for (size_t i = 0; i < task->access_count; i++) {
        const plan_access *access = &task->accesses[i];
        const plan_data *data = &of->data[access->data];
        made.accesses[i] = (access_recipe){
            .region_count = (short)(1 + access->further_count),
            .size = {(short)data->size[0], (short)data->size[1], (short)data->size[2]},
            .channels = (short)data->channels,
            .mode = (short)access->mode,
            .is_twin = access->twin,
            .is_image =
                (short)(task->kind == PLAN_KERNEL && plan_shapes[task->shape].image_rank[i]),
        };
        describe_region(made.accesses[i].regions[0].axes, &access->region, data);
        for (size_t read = 0; read < access->further_count; read++) {
            describe_region(made.accesses[i].regions[1 + read].axes, &access->further[read], data);
        }
    }
    for (size_t axis = 0; axis < 3; axis++) {
        made.group[axis] = (short)task->local[axis];
    }
    return made;
}

static void run_items(reference *state, const plan *of, const plan_task *task, uint32_t salt)
{
    recipe steps = recipe_of(of, task);
    unsigned *arrays[PLAN_MAX_ACCESSES] = {0};
    for (size_t i = 0; i < task->access_count; i++) {
        arrays[i] = state->words[task->accesses[i].data];
        steps.accesses[i].is_image = false;
    }
    const size_t *range = task->whole.extent;
    for (size_t item = 0; item < volume_of(range); item++) {
        const int id[3] = {(int)(item % range[0]), (int)(item / range[0] % range[1]),
                           (int)(item / range[0] / range[1])};
        work_item(&steps, salt, id, arrays);
    }
}

static void run_transfer(reference *state, const plan *of, size_t number, uint32_t salt)
{
    const plan_task *task = &of->tasks[number];
    const plan_access *source = &task->accesses[0];
    const plan_access *target = &task->accesses[task->access_count - 1];
    size_t channels = of->data[target->data].channels;
    uint32_t moved[4 * PLAN_MAX_ELEMENTS] = {0};
    size_t count = 0;
    plan_spans spans;
    plan_covered(&spans, &of->data[source->data], &source->region, task);
    FOR_EACH_WORD(word, &spans, channels)
    {
        moved[count++] = task->kind == PLAN_COPY
                             ? state->words[source->data][word]
                             : plan_fill_word(task, number, salt, word % channels);
    }
    count = 0;
    plan_covered(&spans, &of->data[target->data], &target->region, task);
    FOR_EACH_WORD(word, &spans, channels)
    {
        state->words[target->data][word] = moved[count++];
    }
}

void reference_run(reference *state, const plan *of, size_t number, uint32_t salt)
{
    const plan_task *task = &of->tasks[number];
    if (task->kind == PLAN_KERNEL || task->kind == PLAN_HOST) {
        run_items(state, of, task, salt);
    } else if (task->kind != PLAN_FETCH) {
        run_transfer(state, of, number, salt);
    }
    for (size_t i = 0; i < task->access_count; i++) {
        const plan_access *access = &task->accesses[i];
        plan_spans spans;
        plan_touched(&spans, &of->data[access->data], &access->region, task, &task->whole);
        FOR_EACH_WORD(element, &spans, 1)
        {
            state->written[access->data][element] = true;
        }
    }
}

void copy_view(const cw_view *view, const plan_data *data, uint32_t *array, bool to_view)
{
    const cw_box *box = &view->box;
    size_t bytes = box->extent[0] * data->channels * sizeof *array;
    for (size_t z = 0; bytes && z < box->extent[2]; z++) {
        for (size_t y = 0; y < box->extent[1]; y++) {
            size_t row = box->origin[1] + y + data->size[1] * (box->origin[2] + z);
            uint32_t *in_array = array + (box->origin[0] + data->size[0] * row) * data->channels;
            uint32_t *in_view = (uint32_t *)view->pointer +
                                (y * view->row_pitch + z * view->slice_pitch) * data->channels;
            memcpy(to_view ? in_view : in_array, to_view ? in_array : in_view, bytes);
        }
    }
}

/* Copies what a call reads into arrays of the full size, or what it writes back from them. */
static void exchange(const cw_call *call, const recipe *steps, unsigned **arrays, bool to_view)
{
    for (size_t i = 0; i < PLAN_MAX_ACCESSES && i < (size_t)steps->access_count; i++) {
        const access_recipe *access = &steps->accesses[i];
        plan_data shape = {.size = {(size_t)access->size[0], (size_t)access->size[1]},
                           .channels = (size_t)access->channels};
        cw_view view = cw_call_view(call, i);
        if (access->mode != (to_view ? MODE_READ : MODE_WRITE)) {
            copy_view(&view, &shape, arrays[i], to_view);
        }
    }
}

int run_host_task(cw_call *call, void *user)
{
    (void)user;
    size_t position = 0;
    while (!cw_call_value(call, position)) {
        position++;
    }
    const recipe *steps = cw_call_value(call, position + 1);
    unsigned words[PLAN_MAX_ACCESSES][4 * PLAN_MAX_ELEMENTS];
    unsigned *arrays[PLAN_MAX_ACCESSES] = {words[0], words[1], words[2]};
    exchange(call, steps, arrays, false);
    work_item(steps, *(const uint32_t *)cw_call_value(call, position), (const int[3]){0}, arrays);
    exchange(call, steps, arrays, true);
    return 0;
}
