/* The traces of real runs on PoCL: they agree with the statistics, and with the graph. */
#include "traces.h"

#include <stdlib.h>
#include <unistd.h>

enum { SIDE = 128, PASSES = 6, BYTES = SIDE * SIDE * (int)sizeof(float) };

static const char source[] =
    "kernel void smooth(global const float *in, global float *out, int side, int rounds) {\n"
    "    int x = get_global_id(0), y = get_global_id(1);\n"
    "    float sum = in[max(y - 1, 0) * side + x] + in[min(y + 1, side - 1) * side + x];\n"
    "    for (int i = 0; i < rounds; i++) sum = sum * 0.5f + 1;\n"
    "    out[y * side + x] = sum;\n"
    "}\n";

typedef struct setup {
    cw_runtime *runtime;
    cw_kernel *kernel;
    cw_graph *graph;
} setup;

static setup start(const cw_runtime_params *params)
{
    cw_runtime *runtime = cw_runtime_create(params);
    return (setup){runtime,
                   cw_kernel_create(runtime, cw_kernel_params(.source = source, .name = "smooth",
                                                              .file = "smooth.cl")),
                   cw_graph_create(runtime)};
}

static setup start_on_two_devices(void)
{
    return start(
        cw_runtime_params(.devices = "cpu/2", .no_zero_copy = true, .trace = trace_path()));
}

static cw_data *grid(const setup *on, const char *name)
{
    static const float zeros[SIDE * SIDE];
    return cw_data_create(on->runtime,
                          cw_data_params(.name = name, .type = CW_F32, .size = cw_size2(SIDE, SIDE),
                                         .initial = zeros));
}

/* On one device, or split over all for a device of -1. */
static void add_pass(const setup *on, const char *name, cw_data *from, cw_data *to, int device)
{
    cw_device *chosen = device < 0 ? NULL : cw_runtime_device(on->runtime, (size_t)device);
    cw_graph_add_kernel(
        on->graph,
        cw_task_params(.kernel = on->kernel, .name = name, .range = cw_size2(SIDE, SIDE),
                       .local = cw_size2(16, 1), .split = chosen ? CW_SPLIT_OFF : 2,
                       .devices = {chosen ? &chosen : NULL, chosen ? 1 : 0},
                       .args = CW_ARGS(cw_read(from, cw_halo(1)), cw_write(to, cw_same()),
                                       cw_i32(SIDE), cw_i32(100))));
}

static void run(const setup *on)
{
    cw_status status = cw_graph_run(on->graph);
    assert_string_equal(cw_graph_error(on->graph), "");
    assert_int_equal(status, CW_OK);
}

static long nanoseconds_at(const json_t *event, const char *key)
{
    return (long)(json_number_value(value_at(event, key)) * 1000 + 0.5);
}

static long end_of(const json_t *event)
{
    return nanoseconds_at(event, "ts") + nanoseconds_at(event, "dur");
}

static void assert_causal(void)
{
    json_t *events = events_of(trace_path(), NULL);
    size_t edges = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *consumer = json_array_get(events, i);
        const json_t *after = json_object_get(json_object_get(consumer, "args"), "after");
        for (size_t j = 0; j < json_array_size(after); j++) {
            for (size_t k = 0; k < json_array_size(events); k++) {
                const json_t *producer = json_array_get(events, k);
                const json_t *id = json_object_get(json_object_get(producer, "args"), "id");
                if (json_equal(id, json_array_get(after, j))) {
                    assert_true(end_of(producer) <= nanoseconds_at(consumer, "ts"));
                    edges++;
                }
            }
        }
    }
    assert_true(edges > 0);
    json_decref(events);
}

/* Ends the runtime. Returns the bytes that it evicted. */
static uint64_t assert_trace_equals_statistics(const setup *on)
{
    cw_device_stats stats[2] = {{.struct_size = sizeof *stats}, {.struct_size = sizeof *stats}};
    size_t count = cw_runtime_device_count(on->runtime);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(cw_device_read_stats(cw_runtime_device(on->runtime, i), &stats[i]), CW_OK);
    }
    assert_int_equal(cw_runtime_destroy(on->runtime), CW_OK);

    json_t *report = report_json(trace_path());
    json_t *launches = events_of(trace_path(), "kernel");
    json_t *transfers = events_of(trace_path(), "transfer");
    long moved = 0;
    for (size_t i = 0; i < json_array_size(transfers); i++) {
        moved += count_at(json_array_get(transfers, i), "args/bytes");
    }
    assert_int_equal(json_array_size(launches), stats[0].launches + stats[1].launches);
    assert_int_equal(moved, stats[0].bytes_in + stats[0].bytes_out + stats[1].bytes_in +
                                stats[1].bytes_out);
    for (size_t i = 0; i < count; i++) {
        const json_t *device = json_array_get(value_at(report, "devices"), i);
        assert_true(stats[i].launches > 0 && stats[i].bytes_in > 0);
        assert_int_equal(count_at(device, "launches"), stats[i].launches);
        assert_int_equal(count_at(device, "bytes_in"), stats[i].bytes_in);
        assert_int_equal(count_at(device, "bytes_out"), stats[i].bytes_out);
        assert_int_equal(count_at(device, "peak_bytes"), stats[i].peak_bytes);
        assert_int_equal(count_at(device, "evicted_bytes"), stats[i].evicted_bytes);
    }
    json_decref(report);
    json_decref(launches);
    json_decref(transfers);
    assert_causal();
    return stats[0].evicted_bytes;
}

static void a_split_stencil_is_traced_as_it_ran(void **state)
{
    (void)state;
    setup on = start_on_two_devices();
    cw_data *grids[] = {grid(&on, "u"), grid(&on, "v")};
    for (size_t pass = 0; pass < PASSES; pass++) {
        add_pass(&on, "pass", grids[pass % 2], grids[1 - pass % 2], -1);
    }
    run(&on);
    assert_trace_equals_statistics(&on);

    /* Through its halo, each part depends on both parts of the pass before. */
    json_t *launches = events_of(trace_path(), "kernel");
    assert_int_equal(json_array_size(launches), 2 * PASSES);
    for (size_t i = 0; i < json_array_size(launches); i++) {
        const json_t *launch = json_array_get(launches, i);
        assert_string_equal(text_at(launch, "name"), "pass");
        assert_true(json_string_length(value_at(launch, "args/reason")) > 0);
        assert_true(nanoseconds_at(launch, "args/predicted_us") > 0);
        assert_true(nanoseconds_at(launch, "args/real_us") > 0);
        for (size_t j = 0; j < json_array_size(launches); j++) {
            const json_t *other = json_array_get(launches, j);
            assert_true(count_at(other, "args/task_id") >= count_at(launch, "args/task_id") ||
                        end_of(other) <= nanoseconds_at(launch, "ts"));
        }
    }
    json_decref(launches);

    /* After the first pass, one row goes each way in each. */
    json_t *report = report_json(trace_path());
    json_t *links = value_at(report, "transfers");
    size_t between_devices = 0;
    for (size_t i = 0; i < json_array_size(links); i++) {
        const json_t *link = json_array_get(links, i);
        if (json_is_integer(value_at(link, "from")) && json_is_integer(value_at(link, "to"))) {
            assert_int_equal(count_at(link, "from"), 1 - count_at(link, "to"));
            assert_int_equal(count_at(link, "bytes"), (PASSES - 1) * BYTES / SIDE);
            between_devices++;
        }
    }
    assert_int_equal(between_devices, 2);
    json_t *transfers = events_of(trace_path(), "transfer");
    json_t *builds = events_of(trace_path(), "build");
    assert_string_equal(text_at(transfers, "0/args/data"), "u");
    assert_string_equal(text_at(transfers, "0/args/task"), "pass");
    assert_contains(text_at(transfers, "0/args/box"), "0..128, ");
    assert_contains(text_at(builds, "0/name"), "smooth.cl");
    json_decref(report);
    json_decref(transfers);
    json_decref(builds);
}

static void the_build_of_a_variant_is_traced_once_on_each_device(void **state)
{
    (void)state;
    static const char counting[] =
        "kernel void count(global const float *in, global float *out, int side, int rounds) {\n"
        "    out[get_global_id(1) * side + get_global_id(0)] = get_global_size(1);\n"
        "}\n";
    setup on = start_on_two_devices();
    on.kernel = cw_kernel_create(on.runtime, cw_kernel_params(.source = counting, .name = "count"));
    cw_data *grids[] = {grid(&on, "u"), grid(&on, "v")};
    for (size_t pass = 0; pass < PASSES; pass++) {
        add_pass(&on, "pass", grids[pass % 2], grids[1 - pass % 2], -1);
    }
    run(&on);
    assert_int_equal(cw_runtime_destroy(on.runtime), CW_OK);

    /* The two programs come first. */
    json_t *builds = events_of(trace_path(), "build");
    assert_int_equal(json_array_size(builds), 4);
    for (size_t i = 2; i < 4; i++) {
        const json_t *build = json_array_get(builds, i);
        assert_string_equal(text_at(build, "name"), "a variant of count");
        assert_true(nanoseconds_at(build, "ts") >= end_of(json_array_get(builds, 1)));
        assert_true(nanoseconds_at(build, "dur") > 0);
    }
    json_decref(builds);
}

static void a_long_loop_names_only_its_recent_passes(void **state)
{
    (void)state;
    setup on = start(cw_runtime_params(.devices = "cpu/2", .trace = trace_path()));
    cw_data *grids[] = {grid(&on, "u"), grid(&on, "v")};
    for (size_t pass = 0; pass < 100; pass++) {
        add_pass(&on, "pass", grids[pass % 2], grids[1 - pass % 2], -1);
    }
    run(&on);
    assert_int_equal(cw_runtime_destroy(on.runtime), CW_OK);

    /* Both parts before it wrote what it reads and read what it writes; one more wrote that. */
    json_t *launches = events_of(trace_path(), "kernel");
    assert_in_range(json_array_size(value_at(launches, "199/args/after")), 2, 3);
    json_decref(launches);
}

static void evictions_are_traced(void **state)
{
    (void)state;
    setup on = start(cw_runtime_params(.devices = "cpu", .no_zero_copy = true,
                                       .memory_limit = (size_t)3 * BYTES, .trace = trace_path()));
    cw_data *from = grid(&on, "first");
    for (size_t pass = 0; pass < PASSES; pass++) {
        cw_data *to = grid(&on, "next");
        add_pass(&on, "pass", from, to, 0);
        from = to;
    }
    run(&on);
    assert_true(assert_trace_equals_statistics(&on) > 0);
}

/* A chain is its own critical path, however long before a link its producer had finished. */
static void a_chain_over_devices_and_runs_is_all_critical(void **state)
{
    (void)state;
    setup on = start_on_two_devices();
    cw_data *grids[] = {grid(&on, "u"), grid(&on, "v")};
    for (int pass = 0; pass < 100; pass++) {
        add_pass(&on, "link", grids[pass % 2], grids[1 - pass % 2], pass / 25 % 2);
    }
    run(&on);
    run(&on);
    assert_int_equal(cw_runtime_destroy(on.runtime), CW_OK);
    json_t *report = report_json(trace_path());
    assert_int_equal(count_at(report, "kernels/0/launches"), 200);
    assert_int_equal(microseconds_at(report, "kernels/0/critical_path_seconds"),
                     microseconds_at(report, "kernels/0/seconds"));
    json_decref(report);
}

static void independent_tasks_are_not_on_one_path(void **state)
{
    (void)state;
    setup on = start_on_two_devices();
    cw_data *shared = grid(&on, "shared");
    for (int i = 0; i < 20; i++) {
        add_pass(&on, "leaf", shared, grid(&on, "own"), i % 2);
    }
    run(&on);
    assert_int_equal(cw_runtime_destroy(on.runtime), CW_OK);
    json_t *report = report_json(trace_path());
    assert_true(microseconds_at(report, "kernels/0/critical_path_seconds") <=
                microseconds_at(report, "kernels/0/max_seconds"));
    json_decref(report);
}

static int touch(cw_call *call, void *user)
{
    (void)call;
    (void)user;
    return 0;
}

static void each_tile_remembers_its_own_producer(void **state)
{
    (void)state;
    setup on = start_on_two_devices();
    cw_data *rows = grid(&on, "rows");
    for (size_t y = 0; y < SIDE; y++) {
        cw_arg row = cw_update(rows, cw_in(cw_box2(0, y, SIDE, 1)));
        cw_graph_add_host(on.graph, cw_task_params(.function = touch, .args = CW_ARGS(row)));
    }
    run(&on);
    run(&on);
    assert_int_equal(cw_runtime_destroy(on.runtime), CW_OK);

    json_t *tasks = events_of(trace_path(), "host");
    const json_t *first_ids[SIDE + 1] = {NULL};
    assert_int_equal(json_array_size(tasks), 2 * SIDE);
    for (size_t i = 0; i < json_array_size(tasks); i++) {
        const json_t *args = value_at(json_array_get(tasks, i), "args");
        const json_t **first_id = &first_ids[count_at(args, "task_id")];
        if (*first_id) {
            const json_t *after = value_at(args, "after");
            assert_true(json_equal(json_array_get(after, json_array_size(after) - 1), *first_id));
        }
        *first_id = value_at(args, "id");
    }
    json_decref(tasks);
}

static int doze(cw_call *call, void *user)
{
    (void)call;
    (void)user;
    return usleep(20000);
}

static void waiting_for_a_host_task_is_blamed_on_the_host(void **state)
{
    (void)state;
    setup on = start(cw_runtime_params(.devices = "cpu/2"));
    assert_int_equal(cw_trace_start(on.runtime, trace_path()), CW_OK);
    cw_data *grids[] = {grid(&on, "u"), grid(&on, "v")};
    add_pass(&on, "before", grids[0], grids[1], 0);
    cw_graph_add_host(on.graph, cw_task_params(.name = "doze", .function = doze,
                                               .args = CW_ARGS(cw_update(grids[1], cw_whole()))));
    add_pass(&on, "after", grids[1], grids[0], 0);
    run(&on);
    cw_trace_span(on.runtime, "file", "save", cw_runtime_seconds(on.runtime));
    assert_int_equal(cw_trace_stop(on.runtime), CW_OK);

    json_t *report = report_json(trace_path());
    json_t *hosts = events_of(trace_path(), "host");
    json_t *files = events_of(trace_path(), "file");
    long dozed = nanoseconds_at(hosts, "0/dur") / 1000;
    assert_true(microseconds_at(report, "devices/0/idle_seconds/host") >= dozed);
    assert_true(microseconds_at(report, "critical_path_seconds") >=
                dozed + microseconds_at(report, "kernels/0/seconds") - 1);
    assert_int_equal(microseconds_at(report, "devices/0/idle_seconds/dependency"), 0);
    assert_int_equal(microseconds_at(report, "devices/1/idle_seconds/no_work"),
                     microseconds_at(report, "seconds"));
    assert_string_equal(text_at(files, "0/name"), "save");
    json_decref(report);
    json_decref(hosts);
    json_decref(files);
    assert_int_equal(cw_runtime_destroy(on.runtime), CW_OK);
}

static void spans_belong_to_the_item_of_their_thread(void **state)
{
    (void)state;
    cw_runtime *runtime = cw_runtime_create(cw_runtime_params(.devices = "cpu"));
    cw_trace_begin_item(runtime, "before the trace");
    assert_int_equal(cw_trace_start(runtime, trace_path()), CW_OK);
    cw_trace_end_item(runtime, CW_OK, NULL);
    cw_trace_begin_item(runtime, "first");
    cw_trace_begin_item(runtime, "second");
    cw_trace_span(runtime, "file", "load", cw_runtime_seconds(runtime));
    cw_trace_end_item(runtime, CW_ERROR_FILE, "it is torn");
    cw_trace_span(runtime, "file", "save", cw_runtime_seconds(runtime));
    cw_trace_outcome(runtime, CW_OK, NULL);
    cw_trace_outcome(runtime, CW_CANCELLED, NULL);
    assert_int_equal(cw_runtime_destroy(runtime), CW_OK);

    json_t *items = events_of(trace_path(), "item");
    json_t *files = events_of(trace_path(), "file");
    json_t *outcomes = events_of(trace_path(), "outcome");
    assert_int_equal(json_array_size(items), 4);
    assert_string_equal(text_at(items, "2/name"), "second");
    assert_string_equal(text_at(items, "3/args/failure"), "it is torn");
    assert_int_equal(count_at(files, "0/args/item"), count_at(items, "2/args/item"));
    assert_null(json_object_get(value_at(files, "1"), "args"));
    assert_int_equal(json_array_size(outcomes), 1);
    assert_true(json_is_true(value_at(outcomes, "0/args/interrupted")));
    json_decref(items);
    json_decref(files);
    json_decref(outcomes);
}

static void a_launch_names_its_item_its_data_and_why_it_is_whole(void **state)
{
    (void)state;
    setup on = start_on_two_devices();
    cw_data *u = grid(&on, "u");
    cw_data *v = grid(&on, "v");
    const struct {
        cw_arg in;
        cw_arg out;
        size_t split;
    } tasks[] = {
        {cw_read(u, cw_halo(1)), cw_write(v, cw_same()), 2},
        {cw_read(v, cw_halo(1)), cw_update(u, cw_whole()), CW_SPLIT_AUTO},
        {cw_read(u, cw_halo(1)), cw_update(u, cw_same()), CW_SPLIT_AUTO},
        {cw_read(u, cw_halo(1)), cw_write(v, cw_same()), CW_SPLIT_OFF},
    };
    for (size_t i = 0; i < sizeof tasks / sizeof *tasks; i++) {
        cw_graph_add_kernel(
            on.graph,
            cw_task_params(.kernel = on.kernel, .range = cw_size2(SIDE, SIDE),
                           .local = cw_size2(16, 1), .split = tasks[i].split,
                           .args = CW_ARGS(tasks[i].in, tasks[i].out, cw_i32(SIDE), cw_i32(100))));
    }
    add_pass(&on, "pinned", v, u, 1);
    cw_trace_begin_item(on.runtime, "only");
    run(&on);
    assert_int_equal(cw_runtime_destroy(on.runtime), CW_OK);

    json_t *launches = events_of(trace_path(), "kernel");
    assert_int_equal(count_at(launches, "0/args/item"), 1);
    assert_string_equal(text_at(launches, "0/args/reads/0"), "u");
    assert_string_equal(text_at(launches, "0/args/writes/0"), "v");
    assert_int_equal(count_at(launches, "0/args/touched_bytes"), BYTES + BYTES / SIDE);
    assert_null(json_object_get(value_at(launches, "0/args"), "unsplit"));
    assert_string_equal(text_at(launches, "2/args/unsplit"), "region");
    assert_string_equal(text_at(launches, "2/args/unsplit_data"), "u");
    assert_string_equal(text_at(launches, "3/args/unsplit"), "overlap");
    assert_int_equal(json_array_size(value_at(launches, "3/args/reads")), 1);
    assert_int_equal(count_at(launches, "3/args/touched_bytes"), BYTES);
    assert_string_equal(text_at(launches, "4/args/unsplit"), "off");
    assert_string_equal(text_at(launches, "5/args/unsplit"), "pinned");
    json_decref(launches);
}

static int refuse(cw_call *call, void *user)
{
    (void)call;
    (void)user;
    return 1;
}

static void a_failed_run_is_recorded(void **state)
{
    (void)state;
    cw_runtime *runtime =
        cw_runtime_create(cw_runtime_params(.devices = "cpu", .trace = trace_path()));
    cw_graph *graph = cw_graph_create(runtime);
    cw_graph_add_host(graph, cw_task_params(.name = "refuse", .function = refuse));
    assert_int_equal(cw_graph_run(graph), CW_ERROR_TASK);
    assert_int_equal(cw_runtime_destroy(runtime), CW_OK);
    json_t *outcomes = events_of(trace_path(), "outcome");
    assert_int_equal(count_at(outcomes, "0/args/run"), 1);
    assert_contains(text_at(outcomes, "0/args/failure"), "refuse");
    json_decref(outcomes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_split_stencil_is_traced_as_it_ran),
        cmocka_unit_test(the_build_of_a_variant_is_traced_once_on_each_device),
        cmocka_unit_test(a_long_loop_names_only_its_recent_passes),
        cmocka_unit_test(evictions_are_traced),
        cmocka_unit_test(a_chain_over_devices_and_runs_is_all_critical),
        cmocka_unit_test(independent_tasks_are_not_on_one_path),
        cmocka_unit_test(each_tile_remembers_its_own_producer),
        cmocka_unit_test(waiting_for_a_host_task_is_blamed_on_the_host),
        cmocka_unit_test(spans_belong_to_the_item_of_their_thread),
        cmocka_unit_test(a_launch_names_its_item_its_data_and_why_it_is_whole),
        cmocka_unit_test(a_failed_run_is_recorded),
    };
    return cmocka_run_group_tests(tests, NULL, remove_trace);
}
