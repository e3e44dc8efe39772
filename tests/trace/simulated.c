/* Bottlenecks planted in programs that the real scheduler runs on simulated machines. The first
 * finding must name each, and its saving must be near what the remedy then really saves. */
#include "traces.h"

#include "backend/sim/sim.h"
#include "runtime/runtime.h"

#include <stdlib.h>

enum { SIDE = 1024, BYTES = SIDE * SIDE * (int)sizeof(float) };

/* A stencil, which takes `steps` launches of `milliseconds` each on a device of speed 1. */
typedef struct program {
    size_t steps;
    double milliseconds;
    cwi_sim_device devices[2];
    size_t split;
    bool is_undeclared;
    bool borrows;        /* and each step is a run of its own */
    bool copies;         /* its result back, in place of a swap */
    double host_seconds; /* of a host task after each step */
    size_t slow_step;    /* from 1: this one takes 50 times as long */
} program;

static double stretch(void *user, const cwi_command *command, double seconds)
{
    size_t *until_slow = user;
    return command->kind == CWI_LAUNCH && --*until_slow == 0 ? 50 * seconds : seconds;
}

static int decide(cw_call *call, void *user)
{
    (void)call;
    (void)user;
    return 0;
}

static void add_step(const program *planned, cw_graph *graph, cw_kernel *kernel, cw_data *from,
                     cw_data *to)
{
    cw_arg written = planned->is_undeclared ? cw_write(to, cw_whole()) : cw_write(to, cw_same());
    cw_graph_add_kernel(graph, cw_task_params(.kernel = kernel, .range = cw_size2(SIDE, SIDE),
                                              .split = planned->split,
                                              .args = CW_ARGS(cw_read(from, cw_halo(1)), written)));
    if (planned->copies) {
        cw_graph_add_copy(graph, cw_task_params(.args = CW_ARGS(cw_read(to, cw_whole()),
                                                                cw_write(from, cw_whole()))));
    }
    if (planned->host_seconds > 0) {
        cw_graph_add_host(
            graph, cw_task_params(.name = "decide", .function = decide,
                                  .args = CW_ARGS(cw_update(to, cw_in(cw_box2(0, 0, 1, 1))))));
    }
}

static void run_steps(const program *planned, cw_runtime *runtime)
{
    float *arrays[] = {calloc(1, BYTES), calloc(1, BYTES)};
    cw_kernel *kernel = cw_kernel_create(runtime, cw_kernel_params(.source = "", .name = "step"));
    cw_graph *graph = cw_graph_create(runtime);
    cw_data *grids[2];
    for (size_t i = 0; i < 2; i++) {
        grids[i] =
            cw_data_create(runtime, cw_data_params(.name = i ? "v" : "u", .type = CW_F32,
                                                   .size = cw_size2(SIDE, SIDE),
                                                   .host = planned->borrows ? arrays[i] : NULL,
                                                   .initial = planned->borrows ? NULL : arrays[i]));
    }
    assert_int_equal(cw_trace_start(runtime, trace_path()), CW_OK);
    for (size_t step = 0; step < (planned->borrows ? 1 : planned->steps); step++) {
        size_t from = planned->copies ? 0 : step % 2;
        add_step(planned, graph, kernel, grids[from], grids[1 - from]);
    }
    for (size_t run = 0; run < (planned->borrows ? planned->steps : 1); run++) {
        cw_graph_run(graph);
        assert_string_equal(cw_graph_error(graph), "");
    }
    assert_int_equal(cw_runtime_destroy(runtime), CW_OK);
    free(arrays[0]);
    free(arrays[1]);
}

static json_t *report_of(program planned)
{
    static const cw_parameter parameters[] = {
        {"in", "float*", CW_PARAMETER_GLOBAL, CW_F32, .read_only = true, .width = 1, .bytes = 4},
        {"out", "float*", CW_PARAMETER_GLOBAL, CW_F32, .width = 1, .bytes = 4}};
    const cwi_sim_kernel kernel = {"step", parameters, 2,
                                   .seconds_per_item = planned.milliseconds / 1000 / SIDE / SIDE};
    const cwi_sim_machine machine = {
        .devices = planned.devices,
        .device_count = planned.devices[1].speed > 0 ? 2 : 1,
        .kernels = &kernel,
        .kernel_count = 1,
        .call_seconds = planned.host_seconds,
        .hooks = {.started = stretch},
        .user = &planned.slow_step,
    };
    cwi_error error = {0};
    run_steps(&planned, cwi_runtime_create_on(cwi_sim_open(&machine, &error),
                                              cw_runtime_params(.cache = "")));
    return report_json(trace_path());
}

static long healthy_microseconds(program planned)
{
    json_t *report = report_of(planned);
    assert_contains(text_at(report, "findings/0"), "Nothing to advise");
    assert_int_equal(json_array_size(value_at(report, "bottlenecks")), 0);
    long length = microseconds_at(report, "seconds");
    json_decref(report);
    return length;
}

/* The remedied program is healthy, and quicker by the saving to within a quarter. */
static void assert_found(program planted, const char *cause, const char *words, program remedied)
{
    json_t *report = report_of(planted);
    assert_contains(text_at(report, "findings/0"), words);
    assert_string_equal(text_at(report, "bottlenecks/0/cause"), cause);
    long saved = microseconds_at(report, "seconds") - healthy_microseconds(remedied);
    assert_in_range(microseconds_at(report, "bottlenecks/0/saving_seconds"), saved * 3 / 4,
                    saved * 5 / 4);
    json_decref(report);
}

#define TWO_DEVICES .devices = {{.speed = 1}, {.speed = 1}}

static const program on_one = {.steps = 50, .milliseconds = 2};
static const program on_two = {.steps = 50, .milliseconds = 2, TWO_DEVICES};

static void a_slow_device_that_stays_idle_is_no_fault(void **state)
{
    (void)state;
    healthy_microseconds(
        (program){50, 2, .devices = {{.speed = 1}, {.speed = 0.01, .in_place = true}}});
}

static void an_array_that_travels_with_every_run(void **state)
{
    (void)state;
    assert_found((program){50, 2, .devices = {{.link_bytes_per_second = 2e9}}, .borrows = true},
                 "transfers", "loaded 50 times. Data that the library owns", on_one);
}

static void data_that_does_not_fit(void **state)
{
    (void)state;
    program cramped = {50, 2,
                       .devices = {{.link_bytes_per_second = 5e8, .budget_bytes = BYTES / 2}}};
    healthy_microseconds(cramped);

    /* A host task after each step leaves nothing to tile. */
    cramped.host_seconds = 1e-6;
    program roomy = cramped;
    roomy.devices[0].budget_bytes = 0;
    assert_found(cramped, "eviction", "to stay within 2.00 MiB", roomy);
}

static void equal_parts_on_unequal_devices(void **state)
{
    (void)state;
    program unequal = {
        .steps = 100, .milliseconds = 4, .devices = {{.speed = 1}, {.speed = 0.25, .model = 2}}};
    program halved = unequal;
    halved.split = 2;
    assert_found(halved, "uneven_parts",
                 "8.01 ms on device 1 beside 2.01 ms on device 0. The task asks for equal parts",
                 unequal);
}

static void tiny_launches(void **state)
{
    (void)state;
    assert_found((program){5000, .milliseconds = 0.002}, "short_launches",
                 "\"step\" has 5000 launches of 7.00 µs", (program){5, .milliseconds = 2});
}

static void a_chain_that_cannot_be_split(void **state)
{
    (void)state;
    assert_found((program){50, 2, TWO_DEVICES, .is_undeclared = true}, "unsplit",
                 "\"step\" ran on one device while others were idle: a region that it writes does "
                 "not follow the launch",
                 on_two);
}

static void a_chain_that_may_not_be_split(void **state)
{
    (void)state;
    assert_found((program){50, 2, TWO_DEVICES, .split = CW_SPLIT_OFF}, "unsplit",
                 "its splitting is switched off", on_two);
}

static void a_slow_host_task(void **state)
{
    (void)state;
    assert_found((program){50, 2, .host_seconds = 0.003}, "host_tasks",
                 "Host tasks took 150 ms, and \"decide\"", on_one);
}

static void halos_over_a_slow_link(void **state)
{
    (void)state;
    assert_found((program){50, 2,
                           .devices = {{.speed = 1, .link_seconds = 8e-4},
                                       {.speed = 1, .link_seconds = 8e-4}},
                           .split = 2},
                 "exchange", "The devices waited to hand results to each other", on_two);
}

static void a_copy_in_place_of_a_swap(void **state)
{
    (void)state;
    assert_found((program){50, 2, .devices = {{.memory_bytes_per_second = 2e9}}, .copies = true},
                 "copies", "Swapping two arrays", on_one);
}

static void one_launch_that_takes_far_longer(void **state)
{
    (void)state;
    assert_found((program){50, 2, .slow_step = 20}, "slow_launches",
                 "A launch of \"step\" took 100 ms, where the median is 2.01 ms", on_one);
}

static void splitting_and_bytes_are_counted_by_task(void **state)
{
    (void)state;
    json_t *report = report_of((program){10, 2, TWO_DEVICES, .split = 2});
    assert_int_equal(count_at(report, "tasks/0/tasks"), 10);
    assert_int_equal(count_at(report, "tasks/0/split"), 10);
    assert_int_equal(count_at(report, "tasks/0/sliced"), 0);
    assert_int_equal(count_at(report, "kernels/0/touched_bytes"),
                     10 * (2 * BYTES + 2 * BYTES / SIDE));
    json_decref(report);

    report = report_of((program){10, 2, .devices = {{.budget_bytes = BYTES / 2}}});
    assert_int_equal(count_at(report, "tasks/0/split"), 0);
    assert_int_equal(count_at(report, "tasks/0/unsplit/tiled"), 10);
    json_decref(report);

    report =
        report_of((program){10, 2, .devices = {{.budget_bytes = BYTES / 2}}, .host_seconds = 1e-6});
    assert_int_equal(count_at(report, "tasks/0/sliced"), 10);
    assert_int_equal(count_at(report, "tasks/0/unsplit/one_device"), 10);
    assert_int_equal(count_at(report, "data/0/evicted_bytes") +
                         count_at(report, "data/1/evicted_bytes"),
                     count_at(report, "devices/0/evicted_bytes"));
    json_decref(report);

    report = report_of((program){10, 0.02, TWO_DEVICES});
    assert_in_range(count_at(report, "tasks/0/unsplit/short"), 5, 10);
    json_decref(report);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_device_that_stays_idle_is_no_fault),
        cmocka_unit_test(an_array_that_travels_with_every_run),
        cmocka_unit_test(data_that_does_not_fit),
        cmocka_unit_test(equal_parts_on_unequal_devices),
        cmocka_unit_test(tiny_launches),
        cmocka_unit_test(a_chain_that_cannot_be_split),
        cmocka_unit_test(a_chain_that_may_not_be_split),
        cmocka_unit_test(a_slow_host_task),
        cmocka_unit_test(halos_over_a_slow_link),
        cmocka_unit_test(a_copy_in_place_of_a_swap),
        cmocka_unit_test(one_launch_that_takes_far_longer),
        cmocka_unit_test(splitting_and_bytes_are_counted_by_task),
    };
    return cmocka_run_group_tests(tests, NULL, remove_trace);
}
