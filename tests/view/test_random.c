/* Random tasks on random views of one array, against a plain array and lists of indices. */
#include "support/dice.h"
#include "view/rig.h"

#include <clweave/opencl.h>

enum { MOST_WORDS = 6 * 6 * 6 * 3, VIEWS = 8, STEPS = 24, SEEDS = 120 };

/* A view, and which word of the array each of its own is. */
typedef struct model {
    cw_data *data;
    cw_size size;
    size_t channels;
    size_t count;
    uint16_t words[MOST_WORDS];
} model;

typedef struct trial {
    view_rig rig;
    cw_kernel *bump;
    cw_kernel *mix;
    dice dice;
    cw_graph *graph;
    uint32_t expected[MOST_WORDS];
    model views[VIEWS];
} trial;

static size_t pick(trial *test, size_t count)
{
    return roll_below(&test->dice, count);
}

static size_t word_at(const model *view, size_t x, size_t y, size_t z)
{
    return ((z * view->size.y + y) * view->size.x + x) * view->channels;
}

static cw_box draw_box(trial *test, cw_size size)
{
    cw_box box = {size.rank, {0}, {size.x, size.y, size.z}};
    for (size_t axis = 0; axis < size.rank && axis < 3; axis++) {
        if (pick(test, 2)) {
            box.origin[axis] = pick(test, box.extent[axis]);
            box.extent[axis] = 1 + pick(test, box.extent[axis] - box.origin[axis]);
        }
    }
    return box;
}

/* The model of a box, without data. */
static model box_of(const model *view, cw_box box)
{
    model part = {.size = {box.rank, box.extent[0], box.extent[1], box.extent[2]},
                  .channels = view->channels};
    for (size_t z = 0; z < box.extent[2]; z++) {
        for (size_t y = 0; y < box.extent[1]; y++) {
            size_t first = word_at(view, box.origin[0], box.origin[1] + y, box.origin[2] + z);
            for (size_t i = 0; i < box.extent[0] * view->channels; i++) {
                part.words[part.count++] = view->words[first + i];
            }
        }
    }
    return part;
}

static size_t draw_divisor(trial *test, size_t number, size_t most)
{
    size_t divisor = 1 + pick(test, most);
    while (number % divisor) {
        divisor--;
    }
    return divisor;
}

static model draw_view(trial *test, const model *from)
{
    bool contiguous = from->words[from->count - 1] - from->words[0] + 1U == from->count;
    if (!contiguous || pick(test, 2)) {
        cw_box box = draw_box(test, from->size);
        model view = box_of(from, box);
        view.data = cw_data_slice(from->data, box);
        return view;
    }
    model view = *from;
    view.channels = draw_divisor(test, view.count, 3);
    size_t left = view.count / view.channels;
    view.size = (cw_size){1 + pick(test, 3), left, 1, 1};
    view.size.z = view.size.rank > 2 ? draw_divisor(test, left, 6) : 1;
    view.size.y = view.size.rank > 1 ? draw_divisor(test, left / view.size.z, 6) : 1;
    view.size.x = left / view.size.z / view.size.y;
    view.data = cw_data_reshape(
        from->data, cw_data_params(.type = CW_U32, .size = view.size, .channels = view.channels));
    return view;
}

static void expect_bump(trial *test, const model *view, uint32_t step)
{
    for (size_t i = 0; i < view->count; i++) {
        test->expected[view->words[i]] = test->expected[view->words[i]] * 3 + step;
    }
}

static void expect_fill(trial *test, const model *view, uint32_t value)
{
    for (size_t i = 0; i < view->count; i++) {
        test->expected[view->words[i]] = value;
    }
}

/* Its range may overshoot, and the region must then stop at the view's edge. */
static void add_bump(trial *test, const model *view, uint32_t step)
{
    uint32_t shape[4];
    bool declares = pick(test, 3);
    cw_size range = view->size;
    range.x += pick(test, 4) == 0;
    cw_arg values = declares ? cw_update(view->data, cw_same()) : cw_use(view->data);
    cw_graph_add_kernel(
        test->graph,
        cw_task_params(.kernel = test->bump, .range = range, .split = declares ? pick(test, 4) : 0,
                       .args = CW_ARGS(values, shape_argument(shape, view->size, view->channels),
                                       cw_u32(step))));
    expect_bump(test, view, step);
}

static size_t neighbour(size_t id, size_t size, bool after, bool wraps)
{
    if (wraps) {
        return (id + (after ? 1 : size - 1)) % size;
    }
    return after ? id + (id + 1 < size) : id - (id > 0);
}

static void expect_mix(trial *test, const model *view, bool wraps)
{
    uint32_t mixed[MOST_WORDS];
    cw_size size = view->size;
    for (size_t i = 0; i < view->count; i++) {
        size_t item = i / view->channels;
        mixed[i] = 0;
        for (int after = 0; after < 2; after++) {
            size_t word = word_at(view, neighbour(item % size.x, size.x, after, wraps),
                                  neighbour(item / size.x % size.y, size.y, after, wraps),
                                  neighbour(item / size.x / size.y, size.z, after, wraps));
            mixed[i] = mixed[i] * 5 + test->expected[view->words[word + i % view->channels]];
        }
    }
    for (size_t i = 0; i < view->count; i++) {
        test->expected[view->words[i]] = mixed[i];
    }
}

/* A stencil and a copy, between the view and other data, in either order. */
static void add_mix(trial *test, const model *view)
{
    cw_data *other =
        cw_data_create(test->rig.runtime, cw_data_params(.type = CW_U32, .size = view->size,
                                                         .channels = view->channels));
    bool wraps = pick(test, 2);
    size_t copies_at = pick(test, 2);
    uint32_t shape[4];
    for (size_t step = 0; step < 2; step++) {
        cw_data *from = step ? other : view->data;
        cw_data *to = step ? view->data : other;
        if (step == copies_at) {
            cw_graph_add_copy(test->graph,
                              cw_task_params(.args = CW_ARGS(cw_read(from, cw_whole()),
                                                             cw_write(to, cw_whole()))));
            continue;
        }
        cw_arg args[] = {cw_read(from, wraps ? cw_wrap(cw_halo(1)) : cw_halo(1)),
                         cw_write(to, cw_same()), shape_argument(shape, view->size, view->channels),
                         cw_i32(wraps)};
        cw_graph_add_kernel(test->graph,
                            cw_task_params(.kernel = test->mix, .range = view->size,
                                           .split = pick(test, 4), .args = cw_args_of(args, 4)));
    }
    cw_data_release(other);
    expect_mix(test, view, wraps);
}

static void bump_mapped(cw_view view, size_t channels, uint32_t step)
{
    for (size_t z = 0; z < view.box.extent[2]; z++) {
        for (size_t y = 0; y < view.box.extent[1]; y++) {
            uint32_t *row =
                (uint32_t *)view.pointer + (y * view.row_pitch + z * view.slice_pitch) * channels;
            for (size_t i = 0; i < view.box.extent[0] * channels; i++) {
                row[i] = row[i] * 3 + step;
            }
        }
    }
}

static uint32_t value_at(const cw_call *call, size_t position)
{
    return *(const uint32_t *)cw_call_value(call, position);
}

static int bump_on_host(cw_call *call, void *user)
{
    (void)user;
    bump_mapped(cw_call_view(call, 0), value_at(call, 1), value_at(call, 2));
    return 0;
}

static int fill_on_device(cw_call *call, void *user)
{
    (void)user;
    cw_buffer_view view = cw_call_buffer(call, 0);
    size_t bytes = value_at(call, 1) * sizeof(uint32_t);
    cl_int code = CL_SUCCESS;
    for (size_t z = 0; z < view.box.extent[2]; z++) {
        for (size_t y = 0; y < view.box.extent[1]; y++) {
            size_t first = view.offset + y * view.row_pitch + z * view.slice_pitch;
            code |= clEnqueueFillBuffer(cw_call_queue(call), view.memory, cw_call_value(call, 2), 4,
                                        first * bytes, view.box.extent[0] * bytes, 0, NULL, NULL);
        }
    }
    return code;
}

static void add_on_box(trial *test, const model *view, uint32_t value)
{
    cw_box box = draw_box(test, view->size);
    model part = box_of(view, box);
    cw_arg args[] = {cw_write(view->data, cw_in(box)), cw_u32((uint32_t)view->channels),
                     cw_u32(value)};
    size_t kind = pick(test, 3);
    if (kind == 0) {
        args[0].mode = CW_UPDATE;
        cw_graph_add_host(test->graph,
                          cw_task_params(.function = bump_on_host, .args = cw_args_of(args, 3)));
        expect_bump(test, &part, value);
        return;
    }
    if (kind == 1) {
        cw_graph_add_fill(test->graph, cw_task_params(.args = CW_ARGS(args[0], args[2])));
    } else {
        cw_graph_add_library(
            test->graph, cw_task_params(.function = fill_on_device, .args = cw_args_of(args, 3)));
    }
    expect_fill(test, &part, value);
}

static void submit(trial *test)
{
    assert_outcome(cw_graph_submit(test->graph, NULL, NULL), CW_OK, cw_graph_error(test->graph),
                   "");
    cw_graph_release(test->graph);
    test->graph = cw_graph_create(test->rig.runtime);
}

static void access_directly(trial *test, const model *view, uint32_t value)
{
    submit(test);
    cw_box box = draw_box(test, view->size);
    model part = box_of(view, box);
    uint32_t packed[MOST_WORDS];
    assert_outcome(cw_data_read(view->data, box, packed), CW_OK, cw_data_error(view->data), "");
    for (size_t i = 0; i < part.count; i++) {
        assert_int_equal(packed[i], test->expected[part.words[i]]);
        packed[i] = packed[i] * 3 + value;
    }
    if (pick(test, 2)) {
        assert_ok(cw_data_write(view->data, box, packed));
    } else {
        cw_view mapped;
        assert_ok(cw_data_map(view->data, box, CW_UPDATE, &mapped));
        assert_memory_equal(&mapped.box, &box, sizeof box);
        bump_mapped(mapped, view->channels, value);
        cw_data_unmap(&mapped);
    }
    expect_bump(test, &part, value);
}

static void draw_views(trial *test)
{
    model *root = &test->views[0];
    size_t rank = 1 + pick(test, 3);
    root->size = (cw_size){rank, 1 + pick(test, rank == 1 ? 200 : 6),
                           rank > 1 ? 1 + pick(test, 6) : 1, rank > 2 ? 1 + pick(test, 6) : 1};
    root->channels = 1 + pick(test, 3);
    root->count = root->size.x * root->size.y * root->size.z * root->channels;
    for (size_t i = 0; i < root->count; i++) {
        root->words[i] = (uint16_t)i;
        test->expected[i] = (uint32_t)i * 7919;
    }
    root->data = cw_data_create(
        test->rig.runtime, cw_data_params(.type = CW_U32, .size = root->size,
                                          .channels = root->channels, .initial = test->expected));
    for (size_t i = 1; i < VIEWS; i++) {
        test->views[i] = draw_view(test, &test->views[pick(test, i)]);
    }
}

static void run_seed(trial *test, uint64_t seed)
{
    test->dice = (dice){seed};
    draw_views(test);
    for (uint32_t step = 1; step <= STEPS; step++) {
        const model *view = &test->views[pick(test, VIEWS)];
        size_t kind = pick(test, 7);
        if (kind < 2) {
            add_bump(test, view, step);
        } else if (kind < 4) {
            add_mix(test, view);
        } else if (kind < 6) {
            add_on_box(test, view, step);
        } else {
            access_directly(test, view, step);
        }
    }
    submit(test);
    uint32_t result[MOST_WORDS];
    assert_ok(cw_data_read(test->views[0].data, cw_box_all(), result));
    if (memcmp(result, test->expected, test->views[0].count * sizeof *result) != 0) {
        fail_msg("seed %llu gives a wrong result", (unsigned long long)seed);
    }
    for (size_t i = 0; i < VIEWS; i++) {
        cw_data_release(test->views[i].data);
    }
}

static void run_seeds(view_rig rig, uint64_t first, uint64_t count)
{
    static trial test;
    test.rig = rig;
    test.bump = kernel_of(rig, "bump");
    test.mix = kernel_of(rig, "mix_diagonal");
    test.graph = cw_graph_create(rig.runtime);
    for (uint64_t seed = first; seed < first + count; seed++) {
        run_seed(&test, seed);
    }
    assert_ok(cw_runtime_destroy(rig.runtime));
}

TEST(overlapping_views_keep_the_sequential_meaning_on_two_devices)
{
    run_seeds(open_two_devices(), 0, SEEDS);
}

TEST(overlapping_views_keep_the_sequential_meaning_in_host_memory)
{
    run_seeds(open_rig(cw_runtime_params(.devices = "cpu/2")), SEEDS, SEEDS / 2);
}
