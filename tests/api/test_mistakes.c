/* Bad input: each mistake is named before anything is launched, and costs nothing else. */
#include "api/fixture.h"
#include "support/scratch.h"

/* Puts the task after a sound one, which must not run either. */
static void assert_refused(const cw_task_params *params, cw_status status, const char *const *words,
                           int line)
{
    const fixture *f = apart();
    uint64_t launches = totals_of(f->runtime).launches;
    cw_data *bystander = new_ramp(f, "bystander", cw_size1(8));
    cw_task_params named = *params;
    named.name = "culprit";
    named.kernel = named.kernel ? named.kernel : f->advance;
    named.range = named.range.rank ? named.range : cw_size1(8);
    cw_graph *graph = cw_graph_create(f->runtime);
    add_advance(f, graph, bystander, bystander, ANYWHERE);
    cw_graph_add_kernel(graph, &named);

    tally endings = {0};
    cw_run *run = NULL;
    cw_status refusal =
        cw_graph_submit(graph, cw_submit_params(.on_done = count_ending, .user = &endings), &run);
    check_outcome(refusal, status, cw_graph_error(graph), words, __FILE__, line);
    assert_outcome(cw_run_wait(run), status, cw_run_error(run), "culprit");
    assert_advanced(bystander, 0);
    assert_int_equal(totals_of(f->runtime).launches, launches);
    assert_int_equal(endings.calls, 0);
}

#define WORDS(...) ((const char *[]){__VA_ARGS__, NULL})
#define assert_invalid(words, ...)                                                                 \
    assert_refused(cw_task_params(__VA_ARGS__), CW_ERROR_INVALID, words, __LINE__)

static cw_data *eight(const char *name)
{
    return new_ramp(apart(), name, cw_size1(8));
}

static cw_data *floats(const fixture *f)
{
    static const float values[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    return cw_data_create(f->runtime, cw_data_params(.name = "floats", .type = CW_F32,
                                                     .size = cw_size1(8), .initial = values));
}

typedef struct setting {
    int count;
    float weight;
} setting;

static void sound_arguments(cw_arg args[6])
{
    static const float vector[4] = {1, 2, 3, 100};
    static const setting record = {3, 1000};
    const cw_arg sound[6] = {cw_use(floats(apart())),      cw_f32(2),
                             cw_vector(CW_F32, 4, vector), cw_record(&record, sizeof record),
                             cw_use(floats(apart())),      cw_local(CW_F32, 8)};
    memcpy(args, sound, sizeof sound);
}

TEST(every_kind_of_argument_reaches_the_kernel_and_values_change_between_runs)
{
    cw_arg args[6];
    sound_arguments(args);
    cw_graph *graph = cw_graph_create(apart()->runtime);
    cw_task task = cw_graph_add_kernel(
        graph, cw_task_params(.kernel = kernel_named(apart(), "kinds"), .range = cw_size1(8),
                              .args = cw_args_of(args, 6)));
    for (int scale = 2; scale < 5; scale++) {
        assert_runs(graph);
        float last = 0;
        assert_ok(cw_data_read(args[0].data, cw_box1(7, 1), &last));
        assert_int_equal(last, 7 * scale + 3100);
        assert_ok(cw_graph_set_values(graph, task, 1, CW_ARGS(cw_f32((float)scale + 1))));
    }
}

static void assert_argument_refused(size_t position, cw_arg wrong, const char *parameter,
                                    const char *cause)
{
    cw_arg args[6];
    sound_arguments(args);
    args[position] = wrong;
    assert_invalid(WORDS(parameter, cause), .kernel = kernel_named(apart(), "kinds"),
                   .args = cw_args_of(args, 6));
}

TEST(a_wrong_count_type_or_size_of_argument_is_named)
{
    static const float values[4];
    assert_invalid(WORDS("takes 2 arguments", "given 1"), .args = CW_ARGS(cw_use(eight("a"))));
    assert_argument_refused(0, cw_use(eight("words")), "argument 1 (out)", "u32");
    assert_argument_refused(0, cw_f32(1), "argument 1 (out)", "takes data");
    assert_argument_refused(1, cw_f64(1), "argument 2 (scale)", "f64");
    assert_argument_refused(1, cw_i32(1), "argument 2 (scale)", "i32");
    assert_argument_refused(2, cw_vector(CW_F32, 2, values), "argument 3 (vector)", "4 values");
    assert_argument_refused(3, cw_record(values, 12), "argument 4 (record)", "8 bytes");
    assert_argument_refused(4, cw_update(floats(apart()), cw_whole()), "argument 5 (table)",
                            "only read");
    assert_argument_refused(5, cw_local(CW_F32, 0), "argument 6 (scratch)", "at least 1");
    assert_argument_refused(5, cw_local(CW_F32, 1 << 28), "local memory", "GiB");
}

TEST(a_work_group_that_does_not_divide_or_exceeds_the_limit_is_named)
{
    cw_args args = CW_ARGS(cw_use(eight("a")), cw_use(eight("b")));
    assert_invalid(WORDS("does not divide", "round_up"), .local = cw_size1(3), .args = args);
    assert_invalid(WORDS("65536", "limit"), .range = cw_size1(65536), .local = cw_size1(65536),
                   .args = args);
    assert_invalid(WORDS("dimensions"), .local = cw_size2(2, 2), .args = args);
    assert_invalid(WORDS("empty"), .local = cw_size1(0), .args = args);
}

TEST(a_region_that_does_not_suit_its_data_is_named)
{
    cw_arg in = cw_use(eight("a"));
    cw_data *b = eight("b");
    assert_invalid(WORDS("argument 2 (out)", "outside \"b\""),
                   .args = CW_ARGS(in, cw_write(b, cw_in(cw_box1(4, 5)))));
    assert_invalid(WORDS("outside"), .args = CW_ARGS(in, cw_write(b, cw_in(cw_box1(2, SIZE_MAX)))));
    assert_invalid(WORDS("2 axes"), .args = CW_ARGS(in, cw_write(b, cw_in(cw_box2(0, 0, 1, 1)))));
    assert_invalid(WORDS("halo"), .args = CW_ARGS(in, cw_write(b, cw_halo(1))));
    assert_invalid(WORDS("follows y"), .args = CW_ARGS(in, cw_write(b, cw_at1(cw_item(CW_Y)))));
    assert_invalid(WORDS("`local`"),
                   .args = CW_ARGS(in, cw_write(b, cw_at1(cw_group(CW_X, 1, 0)))));

    uint32_t words[8];
    assert_outcome(cw_data_read(b, cw_box1(8, 1), words), CW_ERROR_INVALID, cw_data_error(b),
                   "outside \"b\"");
    assert_outcome(cw_data_write(b, cw_box1(1, 8), words), CW_ERROR_INVALID, cw_data_error(b),
                   "outside \"b\"");
    assert_int_equal(cw_data_read(b, cw_box_all(), NULL), CW_ERROR_INVALID);
    assert_advanced(b, 0);
}

TEST(a_read_of_undefined_data_is_named_down_to_one_element)
{
    static const uint32_t words[7];
    cw_data *blank = new_words(apart(), "blank", cw_size1(8));
    cw_args args = CW_ARGS(cw_read(blank, cw_same()), cw_use(eight("b")));
    assert_refused(cw_task_params(.args = args), CW_ERROR_UNDEFINED,
                   WORDS("argument 1 (in)", "\"blank\""), __LINE__);
    assert_ok(cw_data_write(blank, cw_box1(0, 7), words));
    assert_refused(cw_task_params(.args = args), CW_ERROR_UNDEFINED, WORDS("argument 1 (in)", "7"),
                   __LINE__);
}

TEST(sizes_that_overflow_are_refused_with_the_limit)
{
    const size_t huge = (size_t)1 << 32;
    cw_data *vast = new_words(apart(), "vast", cw_size3(huge, huge, 2));
    assert_outcome(cw_data_status(vast), CW_ERROR_INVALID, cw_data_error(vast), "\"vast\"",
                   "limit");
    cw_arg in = cw_use(eight("a"));
    assert_invalid(WORDS("argument 2", "\"vast\""), .args = CW_ARGS(in, cw_use(vast)));
    assert_invalid(WORDS("too large"), .range = cw_size2(huge, huge),
                   .args = CW_ARGS(in, cw_use(eight("b"))));
    assert_invalid(WORDS("overflows"),
                   .args =
                       CW_ARGS(in, cw_write(eight("b"), cw_at1(cw_items(CW_X, SIZE_MAX / 4, 0)))));
}

TEST(an_array_larger_than_the_host_is_an_error_and_no_crash)
{
    const fixture *fixtures[] = {apart(), in_place()};
    for (size_t i = 0; i < 2; i++) {
        cw_data *vast = new_words(fixtures[i], "vast", cw_size1((size_t)1 << 43));
        assert_ok(cw_data_status(vast));
        cw_view view;
        cw_status status = cw_data_map(vast, cw_box_all(), CW_WRITE, &view);
        if (status == CW_OK) {
            /* This system promises any amount of memory. */
            cw_data_unmap(&view);
            skip();
        }
        assert_outcome(status, CW_ERROR_NO_MEMORY, cw_data_error(vast), "vast");
        assert_null(view.pointer);
        cw_data_release(vast);
    }
}

TEST(a_run_that_streams_out_more_than_the_host_holds_stops_at_once)
{
    fixture f = open_fixture(cw_runtime_params(.memory_limit = 1 << 20));
    cw_size size = cw_size1((size_t)1 << 43);
    cw_data *vast = new_words(&f, "vast", size);
    cw_graph *graph = cw_graph_create(f.runtime);
    cw_graph_add_kernel(graph,
                        cw_task_params(.kernel = kernel_named(&f, "spin"), .range = size,
                                       .args = CW_ARGS(cw_write(vast, cw_same()), cw_u32(0))));
    assert_outcome(cw_graph_run(graph), CW_ERROR_NO_MEMORY, cw_graph_error(graph), "\"vast\"",
                   "32 TiB");
    cw_runtime_destroy(f.runtime);
}

TEST(a_cycle_of_edges_is_named)
{
    const fixture *f = apart();
    cw_data *a = eight("a");
    cw_graph *graph = cw_graph_create(f->runtime);
    cw_task first = add_advance(f, graph, a, a, ANYWHERE);
    cw_task second = add_advance(f, graph, a, eight("b"), ANYWHERE);
    cw_graph_add_edge(graph, second, first);
    assert_outcome(cw_graph_run(graph), CW_ERROR_INVALID, cw_graph_error(graph), "cycle", "task 1",
                   "task 2");
    assert_advanced(a, 0);
}

TEST(an_unknown_kernel_is_named_beside_those_that_exist)
{
    const fixture *f = apart();
    cw_kernel *kernel =
        cw_kernel_create(f->runtime, cw_kernel_params(.program = f->program, .name = "advanse"));
    assert_invalid(WORDS("advanse", "advance"), .kernel = kernel);
}

TEST(handles_of_another_runtime_are_refused)
{
    cw_arg a = cw_use(eight("a"));
    assert_invalid(WORDS("argument 2", "another runtime"),
                   .args = CW_ARGS(a, cw_use(floats(in_place()))));
    assert_invalid(WORDS("another runtime"), .kernel = in_place()->advance,
                   .args = CW_ARGS(a, cw_use(eight("b"))));
    assert_invalid(WORDS("devices"), .devices = ON_DEVICE(in_place(), 0),
                   .args = CW_ARGS(a, cw_use(eight("b"))));
}

TEST(a_build_error_shows_the_users_file_and_line_however_the_file_was_saved)
{
    static const char text[] =
        "\xef\xbb\xbf// caf\xc3\xa9\r\nkernel void k(global int *out)\r\n{\r\n"
        "    out[0] = \\\r\n        ANSWER;\r\n}";
    const fixture *f = apart();
    scratch folder = scratch_make();
    scratch file = scratch_in(&folder, "my kernel.cl");
    scratch_write(&file, text, sizeof text - 1);
    cw_kernel *broken =
        cw_kernel_create(f->runtime, cw_kernel_params(.file = file.path, .name = "k"));
    assert_refused(cw_task_params(.kernel = broken), CW_ERROR_BUILD,
                   WORDS("my kernel.cl:5", "ANSWER"), __LINE__);
    scratch_remove(&folder);

    cw_kernel *missing =
        cw_kernel_create(f->runtime, cw_kernel_params(.file = file.path, .name = "k"));
    assert_outcome(cw_kernel_status(missing), CW_ERROR_FILE, cw_kernel_error(missing),
                   "my kernel.cl");

    cw_kernel *mended = cw_kernel_create(
        f->runtime, cw_kernel_params(.source = text, .name = "k", .options = "-DANSWER=42"));
    cw_data *out = cw_data_create(f->runtime, cw_data_params(.type = CW_I32, .size = cw_size1(1)));
    cw_graph *graph = cw_graph_create(f->runtime);
    cw_graph_add_kernel(graph, cw_task_params(.kernel = mended, .range = cw_size1(1),
                                              .args = CW_ARGS(cw_use(out))));
    assert_runs(graph);
    int answer = 0;
    assert_ok(cw_data_read(out, cw_box_all(), &answer));
    assert_int_equal(answer, 42);
}

static void assert_poisons_everything(cw_runtime *runtime, cw_status status, const char *cause)
{
    cw_kernel *kernel = cw_kernel_create(runtime, cw_kernel_params(.source = "", .name = "k"));
    cw_data *data = cw_data_create(runtime, cw_data_params(.type = CW_U8, .size = cw_size1(1)));
    cw_graph *graph = cw_graph_create(runtime);
    cw_graph_add_kernel(graph, cw_task_params(.kernel = kernel, .range = cw_size1(1),
                                              .args = CW_ARGS(cw_use(data))));
    assert_outcome(cw_graph_run(graph), status, cw_graph_error(graph), cause);
    char byte = 0;
    assert_outcome(cw_data_read(data, cw_box_all(), &byte), status, cw_data_error(data), cause);
    assert_int_equal(cw_runtime_device_count(runtime), 0);
    assert_null(cw_device_describe(cw_runtime_device(runtime, 0)));
    cw_run *run = NULL;
    assert_int_equal(cw_graph_submit(graph, NULL, &run), status);
    cw_run_cancel(run);
    assert_int_equal(cw_run_wait(run), status);
    cw_runtime_destroy(runtime);
}

TEST(one_check_at_the_end_is_enough_when_the_runtime_could_not_be_made)
{
    assert_poisons_everything(cw_runtime_create(cw_runtime_params(.devices = "cpu//")),
                              CW_ERROR_INVALID, "cpu//");
    assert_poisons_everything(cw_runtime_create(cw_runtime_params(.policy = "fastest")),
                              CW_ERROR_INVALID, "round-robin");
    assert_poisons_everything(cw_runtime_create(&(cw_runtime_params){.devices = "cpu"}),
                              CW_ERROR_INVALID, "struct_size");
    assert_poisons_everything(NULL, CW_ERROR_NO_MEMORY, "memory");
}

TEST(overlapping_borrows_are_refused_unless_all_are_only_read)
{
    const fixture *f = apart();
    static uint32_t array[12];
    cw_data *low = cw_data_create(f->runtime,
                                  cw_data_params(.name = "low", .type = CW_U32, .size = cw_size1(8),
                                                 .host = array, .read_only = true));
    cw_data *same = cw_data_create(f->runtime, cw_data_params(.type = CW_U32, .size = cw_size1(8),
                                                              .host = array, .read_only = true));
    cw_data *beside = cw_data_create(
        f->runtime, cw_data_params(.type = CW_U32, .size = cw_size1(4), .host = array + 8));
    cw_graph *graph = cw_graph_create(f->runtime);
    add_advance(f, graph, low, beside, ANYWHERE);
    add_advance(f, graph, same, beside, ANYWHERE);
    assert_runs(graph);
    assert_int_equal(array[11], 1);

    cw_data *high =
        cw_data_create(f->runtime, cw_data_params(.name = "high", .type = CW_U32,
                                                  .size = cw_size1(4), .host = array + 4));
    add_advance(f, graph, low, high, ANYWHERE);
    assert_outcome(cw_graph_run(graph), CW_ERROR_INVALID, cw_graph_error(graph), "\"high\"",
                   "overlap");
    assert_invalid(WORDS("read-only"), .args = CW_ARGS(cw_use(eight("a")), cw_use(low)));
}
