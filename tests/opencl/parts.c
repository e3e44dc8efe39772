/* A part of a launch sees the ids and sizes of the whole, and may have only a slice of an array. */
#include "opencl/rig.h"

enum { FIELDS = 20, GROUP = 32 };

static const char source[] =
    "void look(global ulong *o, uint d) {\n"
    "    o[0] = get_global_id(d); o[1] = get_group_id(d); o[2] = get_global_size(d);\n"
    "    o[3] = get_num_groups(d); o[5] = get_local_id(d);\n"
    "    o[4] = get_global_offset(0) + get_global_offset(1) + get_global_offset(2); }\n"
    "kernel void ids(global ulong *out, ulong4 first, ulong4 extent) {\n"
    "    ulong x = get_global_id(0) - first.x, y = get_global_id(1) - first.y;\n"
    "    ulong z = get_global_id(2) - first.z;\n"
    "    if (x >= extent.x || y >= extent.y || z >= extent.z) return;\n"
    "    global ulong *o = out + 20 * (x + extent.x * (y + extent.y * z));\n"
    "    for (uint d = 0; d < 3; d++) look(o + 6 * d, d);\n"
    "    o[18] = get_work_dim();\n"
    "    o[19] = get_global_id(0) + get_global_size(0) *\n"
    "            (get_global_id(1) + get_global_size(1) * get_global_id(2));\n"
    "#if __OPENCL_C_VERSION__ >= 200\n"
    "    o[19] = get_global_linear_id();\n"
    "#endif\n"
    "}\n"
    "kernel void count(global uint *seen, ulong first) {\n"
    "    size_t i = get_global_id(0) + get_global_size(0) *\n"
    "               (get_global_id(1) + get_global_size(1) * get_global_id(2));\n"
    "    if (i >= first) atomic_inc(seen + (i - first)); }\n"
    "kernel void reverse(global const int *in, global int *out) {\n"
    "    local int t[32]; size_t i = get_global_id(0), l = get_local_id(0);\n"
    "    t[l] = in[i]; barrier(CLK_LOCAL_MEM_FENCE); out[i] = t[31 - l]; }\n"
    "kernel void flip(global const int *in, constant int *add, global int *out, local int *t,\n"
    "                 global int *unused, float4 scale) {\n"
    "    local int u[32]; size_t i = get_global_id(0), l = get_local_id(0);\n"
    "    t[l] = in[i]; u[l] = add[i]; barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    out[i] = t[31 - l] * (int)scale.w + u[31 - l] + (int)get_group_id(0); }\n";

/* Uses nothing but its global id, so that only the driver can get a part wrong. Its name is also
 * that of a built-in function. */
static const char plain_source[] =
    "kernel void step(global ulong *out, ulong first) {\n"
    "    size_t i = get_global_id(0);\n"
    "    if (get_global_id(0) - first < 96) out[i - first] = (i >> 22) * 1000 + i % 7; }\n";

typedef struct part {
    unsigned rank;
    size_t range[3], local[3], offset[3], extent[3];
} part;

static void assert_item(const part *wanted, const uint64_t *seen, const size_t id[3])
{
    for (size_t axis = 0; axis < 3; axis++, seen += 6) {
        const uint64_t expected[6] = {id[axis],
                                      id[axis] / wanted->local[axis],
                                      wanted->range[axis],
                                      wanted->range[axis] / wanted->local[axis],
                                      0,
                                      id[axis] % wanted->local[axis]};
        for (size_t field = 0; field < 6; field++) {
            assert_int_equal(seen[field], expected[field]);
        }
    }
    assert_int_equal(seen[0], wanted->rank);
    assert_int_equal(seen[1], id[0] + wanted->range[0] * (id[1] + wanted->range[1] * id[2]));
}

static void assert_part(rig *own, part wanted)
{
    size_t items = wanted.extent[0] * wanted.extent[1] * wanted.extent[2];
    uint64_t *seen = test_calloc(items, FIELDS * sizeof *seen);
    cwi_buffer *out = rig_device_buffer(own, items * FIELDS * sizeof *seen);
    rig_write(own, out, seen);
    const uint64_t first[4] = {wanted.offset[0], wanted.offset[1], wanted.offset[2]};
    const uint64_t extent[4] = {wanted.extent[0], wanted.extent[1], wanted.extent[2]};
    const cwi_launch_arg args[] = {rig_data(out, 0), RIG_VALUE(&first), RIG_VALUE(&extent)};
    cwi_launch *launch = &rig_launch(own, 0, rig_kernel(own, "ids"), 0, args)->launch;
    launch->rank = wanted.rank;
    memcpy(launch->range, wanted.range, sizeof wanted.range);
    memcpy(launch->local, wanted.local, sizeof wanted.local);
    memcpy(launch->offset, wanted.offset, sizeof wanted.offset);
    memcpy(launch->extent, wanted.extent, sizeof wanted.extent);
    rig_run(own);
    rig_read(own, out, seen);
    for (size_t i = 0; i < items; i++) {
        const size_t id[3] = {first[0] + i % extent[0], first[1] + i / extent[0] % extent[1],
                              first[2] + i / extent[0] / extent[1]};
        assert_item(&wanted, seen + i * FIELDS, id);
    }
    test_free(seen);
}

static void parts_of_each_rank_see_the_whole_launch(void **state)
{
    assert_part(*state, (part){1, {96, 1, 1}, {6, 1, 1}, {0}, {96, 1, 1}});
    assert_part(*state, (part){1, {96, 1, 1}, {6, 1, 1}, {18, 0, 0}, {12, 1, 1}});
    assert_part(*state, (part){1, {90000000, 1, 1}, {6, 1, 1}, {60000000, 0, 0}, {12, 1, 1}});
    assert_part(*state, (part){2, {6, 30, 1}, {3, 2, 1}, {0, 10, 0}, {6, 4, 1}});
    assert_part(*state, (part){3, {6, 4, 9}, {3, 2, 3}, {3, 0, 3}, {3, 4, 6}});
}

static void ids_past_31_bits_do_not_wrap(void **state)
{
    const size_t edge = ((size_t)1 << 31) / 6 * 6;
    assert_part(*state, (part){1, {5 * edge, 1, 1}, {6, 1, 1}, {edge - 12, 0, 0}, {36, 1, 1}});
    assert_part(*state, (part){2, {6, 5 * edge, 1}, {3, 2, 1}, {0, 4 * edge + 100, 0}, {6, 4, 1}});
}

static void without_a_group_size_each_item_runs_once(void **state)
{
    enum { MOST_ITEMS = 40000 };
    static const size_t ranges[][4] = {
        {1, 1000, 1, 1}, {1, 32771, 1, 1}, {2, 200, 192, 1}, {3, 2, 1, 1024}};
    static uint32_t seen[MOST_ITEMS];
    rig *own = *state;
    const uint64_t first = 0;
    const cwi_kernel_facts *kernel = rig_kernel(own, "count");
    cwi_buffer *out = rig_device_buffer(own, sizeof seen);
    const cwi_launch_arg args[] = {rig_data(out, 0), RIG_VALUE(&first)};
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++) {
        rig_write(own, out, memset(seen, 0, sizeof seen));
        cwi_launch *launch = &rig_launch(own, 0, kernel, 0, args)->launch;
        launch->rank = (unsigned)ranges[i][0];
        memcpy(launch->range, &ranges[i][1], sizeof launch->range);
        memcpy(launch->extent, &ranges[i][1], sizeof launch->extent);
        rig_run(own);
        rig_read(own, out, seen);
        for (size_t item = 0; item < MOST_ITEMS; item++) {
            assert_int_equal(seen[item], item < ranges[i][1] * ranges[i][2] * ranges[i][3]);
        }
    }
}

static void a_small_part_far_into_a_launch_has_the_right_ids(void **state)
{
    (void)state;
    rig *own = rig_open(true, plain_source, NULL);
    const cwi_kernel_facts *kernel = rig_kernel(own, "step");
    assert_false(kernel->observes_groups);
    uint64_t seen[96];
    cwi_buffer *out = rig_device_buffer(own, sizeof seen);
    /* Small and large parts, on both sides of the limits that PoCL specialises on. */
    const uint64_t cases[][2] = {{60000000, 96}, {65534, 96},       {65535, 96},
                                 {65536, 65534}, {60000000, 65535}, {60000000, 65536}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const cwi_launch_arg args[] = {rig_data(out, 0), RIG_VALUE(&cases[i][0])};
        cwi_launch *launch = &rig_launch(own, 0, kernel, 90000000, args)->launch;
        launch->offset[0] = cases[i][0];
        launch->extent[0] = cases[i][1];
        rig_run(own);
        rig_read(own, out, seen);
        for (size_t item = 0; item < 96; item++) {
            size_t id = cases[i][0] + item;
            assert_int_equal(seen[item], (id >> 22) * 1000 + id % 7);
        }
    }
    rig_close(own);
}

/* The slices of `in` and `add` start one group before the part, and that of `out` at it. */
static void assert_flipped(rig *own, size_t first, bool isolated)
{
    enum { ITEMS = 2 * GROUP, SLICE = ITEMS + GROUP };
    const cwi_kernel_facts *kernel = rig_kernel(own, "flip");
    if (!(kernel->sliceable & 1)) {
        skip();
    }
    int32_t in[SLICE];
    int32_t out[ITEMS] = {0};
    for (int32_t i = 0; i < SLICE; i++) {
        in[i] = i * i;
    }
    cwi_buffer *input =
        isolated ? rig_borrowed(own, in, sizeof in) : rig_device_buffer(own, sizeof in);
    cwi_buffer *output =
        isolated ? rig_borrowed(own, out, sizeof out) : rig_device_buffer(own, sizeof out);
    const float scale[4] = {0, 0, 0, 3};
    const int64_t shift = ((int64_t)first - GROUP) * 4;
    const cwi_launch_arg args[] = {
        rig_data(input, shift),
        rig_data(input, shift),
        rig_data(output, (int64_t)first * 4),
        {.kind = CW_ARG_LOCAL, .bytes = GROUP * sizeof(int32_t)},
        rig_data(NULL, 0),
        RIG_VALUE(&scale),
    };
    const cwi_launch launch = {.args = args,
                               .arg_count = 6,
                               .kernel = kernel->handle,
                               .rank = 1,
                               .range = {1 << 30, 1, 1},
                               .local = {GROUP, 1, 1},
                               .offset = {first, 0, 0},
                               .extent = {ITEMS, 1, 1}};
    if (isolated) {
        cwi_error error = {0};
        own->backend->functions->launch_isolated(own->backend, 0, &launch, &error);
        assert_string_equal(cwi_error_text(&error), "");
    } else {
        rig_write(own, input, in);
        rig_add(own, CWI_LAUNCH, 0)->launch = launch;
        rig_run(own);
        rig_read(own, output, out);
    }
    for (size_t i = 0; i < ITEMS; i++) {
        assert_int_equal(out[i],
                         in[GROUP + (i ^ (GROUP - 1))] * 4 + (int32_t)((first + i) / GROUP));
    }
}

static void a_part_runs_on_slices_with_local_memory_and_barriers(void **state)
{
    assert_flipped(*state, 4096, false);
    assert_flipped(*state, 1 << 29, false);
}

static void an_isolated_launch_takes_shared_buffers_and_negative_shifts(void **state)
{
    assert_flipped(*state, 0, true);
}

/* Were it called from an entry kernel, PoCL's threads would share its tile. */
static void each_work_group_on_a_slice_has_local_variables_of_its_own(void **state)
{
    enum { ITEMS = 1 << 20, FIRST = 1024 };
    rig *own = *state;
    const cwi_kernel_facts *kernel = rig_kernel(own, "reverse");
    int32_t *values = test_malloc(ITEMS * sizeof *values);
    for (int32_t i = 0; i < ITEMS; i++) {
        values[i] = i;
    }
    cwi_buffer *input = rig_device_buffer(own, ITEMS * sizeof *values);
    cwi_buffer *output = rig_device_buffer(own, ITEMS * sizeof *values);
    rig_write(own, input, values);
    const cwi_launch_arg args[] = {rig_data(input, FIRST * sizeof *values),
                                   rig_data(output, FIRST * sizeof *values)};
    cwi_launch *launch = &rig_launch(own, 0, kernel, FIRST + ITEMS, args)->launch;
    launch->local[0] = GROUP;
    launch->offset[0] = FIRST;
    launch->extent[0] = ITEMS;
    rig_run(own);
    rig_read(own, output, values);
    for (int32_t i = 0; i < ITEMS; i++) {
        assert_int_equal(values[i], i ^ (GROUP - 1));
    }
    test_free(values);
}

static int open_rig(void **state)
{
    *state = rig_open(false, source, getenv("CLWEAVE_TEST_OPTIONS"));
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_of_each_rank_see_the_whole_launch),
        cmocka_unit_test(ids_past_31_bits_do_not_wrap),
        cmocka_unit_test(without_a_group_size_each_item_runs_once),
        cmocka_unit_test(a_small_part_far_into_a_launch_has_the_right_ids),
        cmocka_unit_test(a_part_runs_on_slices_with_local_memory_and_barriers),
        cmocka_unit_test(each_work_group_on_a_slice_has_local_variables_of_its_own),
        cmocka_unit_test(an_isolated_launch_takes_shared_buffers_and_negative_shifts),
    };
    return cmocka_run_group_tests(tests, open_rig, rig_teardown);
}
