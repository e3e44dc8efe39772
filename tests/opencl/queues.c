/* The order of commands across queues, their times, and what a halt or a refusal does to them. */
#include "opencl/rig.h"
#include "support/dice.h"

#include <clweave/opencl.h>

enum { CELLS = 8 };

static const char source[] = "kernel void mix_in(global uint *a, global const uint *b, uint k) {\n"
                             "    a[0] = a[0] * 31 + b[0] + k; }\n"
                             "kernel void dawdle(global uint *a, uint n) {\n"
                             "    uint x = 1; if (get_global_id(0) != 1) return;\n"
                             "    for (uint i = 0; i < n; i++) x = x * x + i;\n"
                             "    a[0] = x; }\n";

static const uint32_t constants[] = {1, 2, 3};

static cwi_buffer *cell(rig *own, uint32_t value)
{
    cwi_buffer *buffer = rig_device_buffer(own, sizeof value);
    rig_write(own, buffer, &value);
    return buffer;
}

static uint32_t value_of(rig *own, cwi_buffer *buffer)
{
    uint32_t value = 0;
    rig_read(own, buffer, &value);
    return value;
}

/* More commands than a queue has slots, submitted in batches of all sizes. */
static void launches_on_several_queues_keep_their_order(void **state)
{
    enum { LAUNCHES = 4000 };
    rig *own = *state;
    dice luck = {1};
    const cwi_kernel_facts *kernel = rig_kernel(own, "mix_in");
    cwi_launch_arg(*args)[3] = test_calloc(LAUNCHES, sizeof *args);
    cwi_buffer *cells[CELLS];
    uint32_t model[CELLS];
    cwi_command *last_use[CELLS] = {0};
    for (uint32_t i = 0; i < CELLS; i++) {
        cells[i] = cell(own, model[i] = i);
    }
    for (size_t i = 0; i < LAUNCHES; i++) {
        const size_t used[2] = {roll_below(&luck, CELLS), roll_below(&luck, CELLS)};
        const uint32_t *k = &constants[roll_below(&luck, 3)];
        args[i][0] = rig_data(cells[used[0]], 0);
        args[i][1] = rig_data(cells[used[1]], 0);
        args[i][2] = RIG_VALUE(k);
        unsigned queue =
            (unsigned)(roll_below(&luck, 2) * roll_below(&luck, CWI_MAX_COMPUTE_QUEUES));
        cwi_command *command = rig_launch(own, queue, kernel, 1, args[i]);
        for (size_t j = 0; j < 2; j++) {
            rig_order(last_use[used[j]] ? last_use[used[j]] : command, command);
        }
        last_use[used[0]] = last_use[used[1]] = command;
        model[used[0]] = model[used[0]] * 31 + model[used[1]] + *k;
        if (i < LAUNCHES / 4 && roll_below(&luck, 20) == 0) {
            rig_submit(own);
        }
    }
    rig_run(own);
    for (size_t i = 0; i < CELLS; i++) {
        assert_int_equal(value_of(own, cells[i]), model[i]);
    }
    test_free(args);
}

/* PoCL 4 and 5, where built with assertions, abort if these overlap. */
static void unlike_launches_of_one_kernel_on_several_queues_all_run(void **state)
{
    enum { LAUNCHES = 24 };
    rig *own = *state;
    /* rusticl ends a loop after 65,535 passes. */
    const uint32_t steps = strstr(own->device->info.platform, "Portable") ? 1000000 : 10;
    const cwi_kernel_facts *kernel = rig_kernel(own, "dawdle");
    cwi_launch_arg args[LAUNCHES][2];
    for (size_t i = 0; i < LAUNCHES; i++) {
        args[i][0] = rig_data(cell(own, 0), 0);
        args[i][1] = RIG_VALUE(&steps);
    }
    for (unsigned i = 0; i < LAUNCHES; i++) {
        cwi_launch *launch = &rig_launch(own, i % 3, kernel, 100, args[i])->launch;
        launch->local[0] = 1;
        launch->offset[0] = i % 2;
        launch->extent[0] = 2 + i / 4;
    }
    rig_run(own);
    uint32_t expected = 1;
    for (uint32_t i = 0; i < steps; i++) {
        expected = expected * expected + i;
    }
    for (size_t i = 0; i < LAUNCHES; i++) {
        assert_int_equal(value_of(own, args[i][0].buffer), expected);
    }
}

static void times_are_on_the_hosts_clock_and_in_order(void **state)
{
    rig *own = *state;
    cwi_buffer *a = cell(own, 0);
    const cwi_launch_arg args[] = {rig_data(a, 0), rig_data(a, 0), RIG_VALUE(&constants[0])};
    const cwi_kernel_facts *kernel = rig_kernel(own, "mix_in");
    cwi_command *commands[10];
    for (size_t i = 0; i < 10; i++) {
        commands[i] = rig_launch(own, 0, kernel, 1, args);
        commands[i]->timed = i != 4 && i != 9;
    }
    double time = cwi_wall_seconds();
    rig_run(own);
    for (size_t i = 0; i < 10; i++) {
        if (commands[i]->timed) {
            assert_true(time <= commands[i]->start && commands[i]->start <= commands[i]->end);
            time = commands[i]->end;
        } else {
            assert_true(commands[i]->start == 0 && commands[i]->end == 0);
        }
    }
    assert_true(commands[0]->start < time && time <= cwi_wall_seconds());
}

static void a_refused_launch_halts_its_run_and_no_other(void **state)
{
    rig *own = *state;
    atomic_bool halted = false;
    cwi_buffer *a = cell(own, 1);
    const cwi_launch_arg args[] = {rig_data(a, 0), rig_data(a, 0), RIG_VALUE(&constants[0])};
    const cwi_kernel_facts *kernel = rig_kernel(own, "mix_in");
    cwi_command *commands[4];
    for (unsigned i = 0; i < 4; i++) {
        commands[i] = rig_launch(own, i / 2, kernel, i == 1 ? 1 << 20 : 1, args);
        commands[i]->halted = i < 3 ? &halted : NULL;
    }
    commands[1]->launch.local[0] = 1 << 20;
    /* The last waits for the first only by way of the cancelled one. */
    rig_order(commands[0], commands[2]);
    rig_wait(own);
    assert_int_equal(commands[0]->outcome.status, CW_OK);
    assert_int_equal(commands[1]->outcome.status, CW_ERROR_DRIVER);
    assert_contains(commands[1]->outcome.message, "refused the launch");
    assert_int_equal(commands[2]->outcome.status, CW_CANCELLED);
    assert_int_equal(commands[3]->outcome.status, CW_OK);
    assert_int_equal(value_of(own, a), (1 * 32 + 1) * 32 + 1);
}

static void an_allocation_that_is_too_large_is_refused(void **state)
{
    rig *own = *state;
    cwi_buffer buffer = {.bytes = (size_t)1 << 50};
    cwi_command *command = rig_add(own, CWI_ALLOCATE, CWI_NO_QUEUE);
    command->buffer = &buffer;
    rig_wait(own);
    assert_int_equal(command->outcome.status, CW_ERROR_NO_MEMORY);
    assert_null(buffer.handle);
    assert_int_equal(value_of(own, cell(own, 7)), 7);
}

/* A driver may give a new buffer the address of a freed one, which must not pass for unchanged. */
static void an_argument_is_set_again_after_its_buffer_was_freed(void **state)
{
    rig *own = *state;
    const cwi_kernel_facts *kernel = rig_kernel(own, "mix_in");
    for (uint32_t round = 0; round < 20; round++) {
        cwi_buffer *a = cell(own, round);
        const cwi_launch_arg args[] = {rig_data(a, 0), rig_data(a, 0), RIG_VALUE(&constants[1])};
        rig_launch(own, 0, kernel, 1, args);
        rig_run(own);
        assert_int_equal(value_of(own, a), round * 32 + 2);
        rig_add(own, CWI_FREE, CWI_NO_QUEUE)->buffer = a;
        rig_run(own);
    }
}

static void a_cpu_device_works_in_place(void **state)
{
    rig *own = *state;
    if (!own->device->info.zero_copy) {
        skip();
    }
    _Alignas(128) uint32_t values[32] = {5};
    cwi_buffer *host = rig_borrowed(own, values, sizeof values);
    const cwi_launch_arg args[] = {rig_data(host, 0), rig_data(host, 0), RIG_VALUE(&constants[2])};
    const cwi_kernel_facts *kernel = rig_kernel(own, "mix_in");
    for (uint32_t round = 1; round <= 2; round++) {
        values[0] = round;
        rig_launch(own, 0, kernel, 1, args);
        rig_run(own);
        assert_int_equal(values[0], round * 32 + 3);
    }
}

static int copy_cell(cw_call *call, void *user)
{
    (void)user;
    return clEnqueueCopyBuffer(cw_call_queue(call), cw_call_buffer(call, 0).memory,
                               cw_call_buffer(call, 1).memory, 0, 0, sizeof(uint32_t), 0, NULL,
                               NULL);
}

static void a_library_task_runs_between_its_neighbours(void **state)
{
    rig *own = *state;
    cwi_buffer *a = cell(own, 1);
    cwi_buffer *b = cell(own, 0);
    const size_t size[3] = {1, 1, 1};
    const cw_box box = cw_box1(0, 1);
    const cwi_launch_arg args[] = {
        {.kind = CW_ARG_DATA, .bytes = 4, .buffer = a, .size = size, .box = &box},
        {.kind = CW_ARG_DATA, .bytes = 4, .buffer = b, .size = size, .box = &box},
        RIG_VALUE(&constants[0])};
    const cwi_kernel_facts *kernel = rig_kernel(own, "mix_in");
    const cwi_command *before = rig_launch(own, 0, kernel, 1, args);
    cwi_command *task = rig_add(own, CWI_LIBRARY, 1);
    task->launch = (cwi_launch){.args = args, .arg_count = 2, .function = copy_cell};
    task->timed = true;
    rig_order(before, task);
    rig_order(task, rig_launch(own, 2, kernel, 1, args));
    rig_run(own);
    assert_int_equal(value_of(own, b), 32);
    assert_int_equal(value_of(own, a), 32 * 32 + 1);
    assert_true(task->start > 0 && task->end >= task->start);
}

static int open_rig(void **state)
{
    *state = rig_open(true, source, NULL);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(launches_on_several_queues_keep_their_order),
        cmocka_unit_test(unlike_launches_of_one_kernel_on_several_queues_all_run),
        cmocka_unit_test(times_are_on_the_hosts_clock_and_in_order),
        cmocka_unit_test(a_refused_launch_halts_its_run_and_no_other),
        cmocka_unit_test(an_allocation_that_is_too_large_is_refused),
        cmocka_unit_test(an_argument_is_set_again_after_its_buffer_was_freed),
        cmocka_unit_test(a_cpu_device_works_in_place),
        cmocka_unit_test(a_library_task_runs_between_its_neighbours),
    };
    return cmocka_run_group_tests(tests, open_rig, rig_teardown);
}
