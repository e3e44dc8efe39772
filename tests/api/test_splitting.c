/* Launches in parts: what the parts see, awkward sizes, reductions, and splits that are refused. */
#include "api/fixture.h"
#include "support/dice.h"

static cw_kernel *observing_kernel(const fixture *f, const char *name)
{
    return cw_kernel_create(f->runtime, cw_kernel_params(.file = "tests/api/ids.cl", .name = name));
}

typedef uint32_t launch_facts[3][7];

static void assert_facts(launch_facts *seen, const size_t range[3], cw_size local)
{
    const size_t given[3] = {local.x, local.y, local.z};
    for (size_t item = 0; item < range[0] * range[1] * range[2]; item++) {
        const size_t id[3] = {item % range[0], item / range[0] % range[1],
                              item / range[0] / range[1]};
        for (size_t axis = 0; axis < 3; axis++) {
            size_t group = local.rank ? given[axis] : seen[0][axis][5];
            const size_t expected[7] = {id[axis] / group,
                                        range[axis] / group,
                                        range[axis],
                                        id[axis],
                                        id[axis] % group,
                                        group,
                                        0};
            for (size_t fact = 0; fact < 7; fact++) {
                assert_int_equal(seen[item][axis][fact], expected[fact]);
            }
        }
    }
}

TEST(each_part_sees_the_ids_and_sizes_of_the_whole_launch)
{
    const cw_size ranges[] = {cw_size1(28), cw_size2(8, 7), cw_size3(4, 3, 5), cw_size2(6, 35)};
    const cw_size locals[] = {cw_size1(4), cw_size2(4, 1), cw_size3(4, 1, 1), {0}};
    const fixture *f = apart();
    cw_kernel *observe = observing_kernel(f, "observe");
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        static launch_facts seen[6 * 35];
        cw_data *out = cw_data_create(
            f->runtime, cw_data_params(.record_bytes = sizeof *seen, .size = ranges[i]));
        cw_graph *graph = cw_graph_create(f->runtime);
        cw_graph_add_kernel(graph, cw_task_params(.kernel = observe, .range = ranges[i],
                                                  .local = locals[i], .split = 3,
                                                  .args = CW_ARGS(cw_write(out, cw_same()))));
        uint64_t before = totals_of(f->runtime).launches;
        assert_runs(graph);
        assert_in_range(totals_of(f->runtime).launches - before, locals[i].rank ? 3 : 2, 3);
        assert_ok(cw_data_read(out, cw_box_all(), seen));
        assert_facts(seen, (size_t[]){ranges[i].x, ranges[i].y, ranges[i].z}, locals[i]);
    }
}

TEST(parts_keep_their_local_memory_and_barriers)
{
    enum { GROUPS = 101, GROUP = 16 };
    const fixture *f = apart();
    cw_size range = cw_size1((size_t)GROUPS * GROUP);
    uint32_t sums[GROUPS];
    cw_data *out = cw_data_create(
        f->runtime, cw_data_params(.type = CW_U32, .size = cw_size1(GROUPS), .host = sums));
    cw_graph *graph = cw_graph_create(f->runtime);
    cw_graph_add_kernel(graph,
                        cw_task_params(.kernel = observing_kernel(f, "group_sums"), .range = range,
                                       .local = cw_size1(GROUP), .split = 5,
                                       .args = CW_ARGS(cw_read(new_ramp(f, "in", range), cw_same()),
                                                       cw_write(out, cw_at1(cw_group(CW_X, 1, 0))),
                                                       cw_local(CW_U32, GROUP))));
    assert_runs(graph);
    cw_data_release(out);
    cw_graph_release(graph);
    for (uint32_t group = 0; group < GROUPS; group++) {
        assert_int_equal(sums[group], group * GROUP * GROUP + GROUP * (GROUP - 1) / 2);
    }
}

TEST(sizes_of_zero_one_and_primes_split_into_no_more_parts_than_they_have_groups)
{
    static const size_t sizes[] = {0, 1, 2, 3, 7, 257};
    const fixture *fixtures[] = {apart(), in_place()};
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
        const fixture *f = fixtures[i % 2];
        size_t size = sizes[i / 2];
        cw_data *data = new_ramp(f, "data", cw_size1(size));
        cw_graph *graph = cw_graph_create(f->runtime);
        cw_graph_add_kernel(graph, cw_task_params(.kernel = f->advance, .range = cw_size1(size),
                                                  .local = cw_size1(1), .split = 4,
                                                  .args = CW_ARGS(cw_read(data, cw_same()),
                                                                  cw_write(data, cw_same()))));
        uint64_t before = totals_of(f->runtime).launches;
        assert_runs(graph);
        assert_int_equal(totals_of(f->runtime).launches - before, size < 4 ? size : 4);
        assert_advanced(data, 1);
    }
}

TEST(a_forced_split_is_dealt_over_the_devices)
{
    const fixture *f = apart();
    uint64_t before[2] = {stats_of(f->runtime, 0).launches, stats_of(f->runtime, 1).launches};
    cw_data *data = new_ramp(f, "data", cw_size1(4));
    cw_graph *graph = cw_graph_create(f->runtime);
    cw_graph_add_kernel(
        graph,
        cw_task_params(.kernel = f->advance, .range = cw_size1(4), .local = cw_size1(1), .split = 4,
                       .args = CW_ARGS(cw_read(data, cw_same()), cw_write(data, cw_same()))));
    assert_runs(graph);
    assert_true(stats_of(f->runtime, 0).launches > before[0] &&
                stats_of(f->runtime, 1).launches > before[1]);
}

/* PoCL before 6 aborts on this unless its devices have builds of their own. */
TEST(parts_of_ever_new_widths_run_at_once_on_four_devices)
{
    enum { PARTS = 4, LAUNCHES = 60 };
    fixture f = open_cpu_fixture(4);
    cw_kernel *spin = kernel_named(&f, "spin");
    for (uint32_t i = 1; i <= LAUNCHES; i++) {
        cw_size range = cw_size1(i * PARTS + i % PARTS);
        cw_graph *graph = cw_graph_create(f.runtime);
        cw_graph_add_kernel(
            graph,
            cw_task_params(.kernel = spin, .range = range, .local = cw_size1(1), .split = PARTS,
                           .args = CW_ARGS(cw_write(new_words(&f, "out", range), cw_same()),
                                           cw_u32(2000000 / i))));
        assert_runs(graph);
    }
    assert_int_equal(totals_of(f.runtime).launches, PARTS * LAUNCHES);
    assert_ok(cw_runtime_destroy(f.runtime));
}

TEST(ids_do_not_wrap_in_a_range_that_reaches_two_to_the_thirty_first)
{
    enum { RECORDED = 8192 };
    const uint64_t first = (UINT64_C(1) << 31) - RECORDED / 2;
    const fixture *f = apart();
    cw_data *out =
        cw_data_create(f->runtime, cw_data_params(.type = CW_U64, .size = cw_size1(RECORDED)));
    cw_graph *graph = cw_graph_create(f->runtime);
    cw_graph_add_kernel(
        graph,
        cw_task_params(.kernel = kernel_named(f, "last_ids"), .range = cw_size1(first + RECORDED),
                       .split = 2,
                       .args = CW_ARGS(cw_write(out, cw_at1(cw_items(CW_X, 1, -(int64_t)first))),
                                       cw_u64(first))));
    assert_runs(graph);
    static uint64_t ids[RECORDED];
    assert_ok(cw_data_read(out, cw_box_all(), ids));
    for (size_t i = 0; i < RECORDED; i++) {
        assert_int_equal(ids[i], first + i);
    }
}

/* ---- Reductions: row 0 holds the old contents, and each further row is folded in by one part. */

enum { ROWS = 6, WIDTH = 37 };

typedef union table {
    int8_t i8[ROWS][WIDTH];
    uint8_t u8[ROWS][WIDTH];
    int16_t i16[ROWS][WIDTH];
    uint16_t u16[ROWS][WIDTH];
    int32_t i32[ROWS][WIDTH];
    uint32_t u32[ROWS][WIDTH];
    int64_t i64[ROWS][WIDTH];
    uint64_t u64[ROWS][WIDTH];
    float f32[ROWS][WIDTH];
    double f64[ROWS][WIDTH];
} table;

/* Exact for whole numbers under 2048. */
static uint16_t half_of(float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return value == 0
               ? 0
               : (uint16_t)((bits >> 16 & 0x8000) | (((bits & 0x7fffffff) >> 13) - (112 << 10)));
}

#define FOLD(field, type, bits)                                                                    \
    for (size_t i = WIDTH; i < (size_t)ROWS * WIDTH; i++) {                                        \
        type a = values->field[0][i % WIDTH];                                                      \
        type b = values->field[i / WIDTH][i % WIDTH];                                              \
        values->field[0][i % WIDTH] = (type)(mode == CW_REDUCE_SUM ? (type)((bits)a + (bits)b)     \
                                             : (mode == CW_REDUCE_MIN) == (b < a) ? b              \
                                                                                  : a);            \
    }                                                                                              \
    break

static void fold_rows(table *values, cw_type type, cw_mode mode)
{
    switch (type) {
    case CW_I8:
        FOLD(i8, int8_t, uint8_t);
    case CW_U8:
        FOLD(u8, uint8_t, uint8_t);
    case CW_I16:
        FOLD(i16, int16_t, uint16_t);
    case CW_U16:
        FOLD(u16, uint16_t, uint16_t);
    case CW_I32:
        FOLD(i32, int32_t, uint32_t);
    case CW_U32:
        FOLD(u32, uint32_t, uint32_t);
    case CW_I64:
        FOLD(i64, int64_t, uint64_t);
    case CW_U64:
        FOLD(u64, uint64_t, uint64_t);
    case CW_F64:
        FOLD(f64, double, double);
    default:
        FOLD(f32, float, float);
    }
}

/* Halves are drawn and folded as floats. A third of the columns each has only values of one sign,
 * which a wrong identity would beat; the magnitudes differ so much that the order of a sum shows.
 */
static void draw_table(table *values, cw_type type, dice *source)
{
    for (size_t i = 0; i < (size_t)ROWS * WIDTH; i++) {
        values->u64[i / WIDTH][i % WIDTH] = roll(source);
    }
    for (size_t i = 0; type >= CW_F16 && i < (size_t)ROWS * WIDTH; i++) {
        size_t column = i % WIDTH;
        double value = (double)roll_between(source, 1, 300);
        value *= column % 3 == 0 || (column % 3 == 1 && roll_percent(source, 50)) ? -1 : 1;
        value *= type == CW_F16 ? 1 : (double)(roll(source) >> roll_below(source, 60)) / 7;
        if (type == CW_F64) {
            values->f64[i / WIDTH][column] = value;
        } else {
            values->f32[i / WIDTH][column] = (float)value;
        }
    }
}

static table stored(const table *values, cw_type type)
{
    table result = *values;
    for (size_t i = 0; type == CW_F16 && i < (size_t)ROWS * WIDTH; i++) {
        result.u16[i / WIDTH][i % WIDTH] = half_of(values->f32[i / WIDTH][i % WIDTH]);
    }
    return result;
}

static void assert_reduces(const fixture *f, cw_kernel *fold, cw_type type, cw_mode mode,
                           dice *source)
{
    table values;
    draw_table(&values, type, source);
    table given = stored(&values, type);
    size_t row_bytes = WIDTH * cw_type_bytes(type);
    cw_data *out = cw_data_create(
        f->runtime, cw_data_params(.type = type, .size = cw_size1(WIDTH), .initial = &given));
    cw_data *in =
        cw_data_create(f->runtime, cw_data_params(.type = type, .size = cw_size2(WIDTH, ROWS - 1),
                                                  .initial = (char *)&given + row_bytes));
    cw_graph *graph = cw_graph_create(f->runtime);
    cw_graph_add_kernel(graph,
                        cw_task_params(.kernel = fold, .range = cw_size1(ROWS - 1),
                                       .local = cw_size1(1), .split = ROWS - 1,
                                       .args = CW_ARGS(cw_read(in, cw_at2(cw_all(), cw_item(CW_X))),
                                                       cw_reduce(out, mode), cw_u32(WIDTH),
                                                       cw_u32(type), cw_u32(mode))));
    assert_runs(graph);
    assert_ok(cw_data_read(out, cw_box_all(), &given));
    fold_rows(&values, type, mode);
    table expected = stored(&values, type);
    assert_memory_equal(&given, &expected, row_bytes);
}

TEST(every_type_is_summed_minimised_and_maximised_in_range_order)
{
    dice source = {1};
    const fixture *fixtures[] = {apart(), in_place()};
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        cw_kernel *fold = kernel_named(fixtures[i], "fold");
        cw_type widest = has_extension(fixtures[i], "cl_khr_fp64") ? CW_F64 : CW_F32;
        for (cw_type type = CW_I8; type <= widest; type++) {
            for (cw_mode mode = CW_REDUCE_SUM; mode <= CW_REDUCE_MAX; mode++) {
                assert_reduces(fixtures[i], fold, type, mode, &source);
            }
        }
    }
}

TEST(a_reduction_adds_to_the_old_contents_on_every_run)
{
    enum { BINS = 7, EACH = 4096, RUNS = 3 };
    const fixture *f = apart();
    cw_size range = cw_size1((size_t)BINS * EACH);
    cw_data *bins = new_ramp(f, "bins", cw_size1(BINS));
    cw_graph *graph = cw_graph_create(f->runtime);
    for (size_t split = CW_SPLIT_AUTO; split <= 2; split++) {
        cw_graph_add_kernel(
            graph, cw_task_params(.kernel = kernel_named(f, "histogram"), .range = range,
                                  .local = cw_size1(64), .split = split,
                                  .args = CW_ARGS(cw_read(new_ramp(f, "in", range), cw_same()),
                                                  cw_reduce(bins, CW_REDUCE_SUM))));
    }
    for (size_t run = 0; run < RUNS; run++) {
        assert_ok(cw_graph_submit(graph, NULL, NULL));
    }
    uint32_t counts[BINS];
    assert_ok(cw_data_read(bins, cw_box_all(), counts));
    for (uint32_t bin = 0; bin < BINS; bin++) {
        assert_int_equal(counts[bin], bin + 3 * RUNS * EACH);
    }
}

/* ---- Splits that would change the result ---- */

static void assert_split_refused(cw_arg in, cw_arg out, const char *reason)
{
    const fixture *f = apart();
    for (size_t split = CW_SPLIT_AUTO; split <= 2; split += 2) {
        cw_graph *graph = cw_graph_create(f->runtime);
        cw_graph_add_kernel(graph, cw_task_params(.kernel = f->advance, .name = "risky",
                                                  .range = cw_size1(64), .split = split,
                                                  .args = CW_ARGS(in, out)));
        if (split == CW_SPLIT_AUTO) {
            assert_outcome(cw_graph_validate(graph), CW_OK, cw_graph_error(graph), "");
        } else {
            assert_outcome(cw_graph_run(graph), CW_ERROR_INVALID, cw_graph_error(graph), "risky",
                           "\"u\"", reason);
        }
    }
}

TEST(a_forced_split_that_would_change_the_result_is_refused_with_the_reason)
{
    cw_data *u = new_ramp(apart(), "u", cw_size1(64));
    cw_data *v = new_ramp(apart(), "v", cw_size1(64));
    assert_split_refused(cw_read(v, cw_same()), cw_update(u, cw_whole()),
                         "write the same elements");
    assert_split_refused(cw_read(u, cw_halo(1)), cw_write(u, cw_same()), "that another writes");
    assert_split_refused(cw_read(u, cw_whole()), cw_write(u, cw_same()), "that another writes");
    assert_split_refused(cw_read(u, cw_same()), cw_reduce(u, CW_REDUCE_MAX), "reduces into");
}

TEST(bytes_that_are_reduced_as_words_are_never_split)
{
    enum { BINS = 7, EACH = 400 };
    const fixture *f = apart();
    cw_size range = cw_size1((size_t)BINS * EACH);
    for (size_t split = CW_SPLIT_AUTO; split <= 2; split += 2) {
        uint32_t counts[BINS] = {0};
        cw_data *bytes = cw_data_create(f->runtime, cw_data_params(.name = "raw", .type = CW_U8,
                                                                   .size = cw_size1(sizeof counts),
                                                                   .initial = counts));
        cw_graph *graph = cw_graph_create(f->runtime);
        cw_graph_add_kernel(
            graph,
            cw_task_params(.kernel = kernel_named(f, "histogram"), .range = range, .split = split,
                           .args = CW_ARGS(cw_read(new_ramp(f, "in", range), cw_same()),
                                           cw_reduce(bytes, CW_REDUCE_SUM))));
        if (split == CW_SPLIT_AUTO) {
            assert_runs(graph);
            assert_ok(cw_data_read(bytes, cw_box_all(), counts));
            assert_int_equal(counts[0], EACH);
        } else {
            assert_outcome(cw_graph_run(graph), CW_ERROR_INVALID, cw_graph_error(graph), "\"raw\"",
                           "another type");
        }
    }
}
