/* How work is shared between devices, and how the cost model and its cache recover. */
#include "sim/rig.h"
#include "support/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TASKS = 400, ITEMS = 1000 };

/* Tasks take 1 ms at speed 1. Both devices claim that speed, so a difference must be measured. */
static rig pair(double first_speed, const char *cache)
{
    return (rig){.devices = {{.speed = first_speed, .claimed_speed = 1}, {.speed = 1}},
                 .device_count = 2,
                 .seconds_per_item = 1e-6,
                 .only_times = true,
                 .cache = cache};
}

/* Runs independent tasks, and returns the first device's share of them in percent. */
static size_t share_of_tasks(rig *r, size_t tasks)
{
    cw_graph *graph = cw_graph_create(r->runtime);
    for (size_t i = 0; i < tasks; i++) {
        cw_data *out = rig_data(r, "out", cw_size1(ITEMS));
        cw_graph_add_kernel(
            graph, cw_task_params(.kernel = r->kernels[RIG_COUNT], .range = cw_size1(ITEMS),
                                  .args = CW_ARGS(cw_write(out, cw_same()), cw_u32(0))));
        cw_data_release(out);
    }
    r->items[0] = r->items[1] = 0;
    assert_runs(graph);
    cw_graph_release(graph);
    assert_int_equal(r->items[0] + r->items[1], tasks * ITEMS);
    return 100 * r->items[0] / (tasks * ITEMS);
}

/* The same in a runtime of its own. Returns how many launches were placed by guess. */
static uint64_t assert_share(rig r, size_t tasks, size_t least, size_t most)
{
    rig_open(&r);
    assert_in_range(share_of_tasks(&r, tasks), least, most);
    uint64_t guessed = totals_of(r.runtime).guessed_launches;
    rig_close(&r);
    return guessed;
}

TEST(equal_devices_share_tasks_evenly)
{
    assert_share(pair(1, NULL), TASKS, 48, 52);
}

TEST(a_device_four_times_as_fast_gets_four_times_the_tasks)
{
    assert_share(pair(4, NULL), TASKS, 77, 83);
    assert_share(pair(0.25, NULL), TASKS, 17, 23);
}

TEST(a_wrong_guess_of_speed_is_corrected)
{
    rig r = pair(4, NULL);
    r.devices[1].claimed_speed = 20;
    assert_share(r, TASKS, 74, 84);
}

TEST(the_naive_policy_ignores_speed)
{
    rig r = pair(4, NULL);
    r.policy = "round-robin";
    assert_share(r, TASKS, 49, 51);
}

/* Its twentieth launch outlasts all the work. What it was given stays; its backlog does not. */
TEST(an_idle_device_steals_the_backlog_of_one_that_is_stuck)
{
    rig r = pair(1, NULL);
    r.spike_in = 20;
    rig_open(&r);
    share_of_tasks(&r, TASKS);
    assert_in_range(r.items[0] / ITEMS, 20, 24);
    rig_close(&r);
}

static void note_turn(cw_run *run, cw_task task, cw_status status, void *user)
{
    (void)run;
    size_t *turns = user;
    turns[task] = status == CW_OK ? ++turns[0] : 0;
}

TEST(among_ready_tasks_the_higher_priority_goes_first)
{
    enum { COUNT = 11 };
    rig r = {.device_count = 1, .seconds_per_item = 1e-6, .only_times = true};
    rig_open(&r);
    size_t turns[1 + COUNT] = {0};
    cw_graph *graph = cw_graph_create(r.runtime);
    for (int task = 1; task <= COUNT; task++) {
        cw_data *out = rig_data(&r, "out", cw_size1(ITEMS));
        cw_graph_add_kernel(
            graph, cw_task_params(.kernel = r.kernels[RIG_COUNT], .range = cw_size1(ITEMS),
                                  .priority = task * 7 % COUNT, .on_done = note_turn, .user = turns,
                                  .args = CW_ARGS(cw_write(out, cw_same()), cw_u32(0))));
    }
    assert_runs(graph);
    for (size_t task = 1; task <= COUNT; task++) {
        assert_int_equal(turns[task], COUNT - task * 7 % COUNT);
    }
    rig_close(&r);
}

/* Repeats one launch, and returns the first device's share of the last round in percent. */
static size_t share_of_launch(rig *r, size_t items, size_t rounds)
{
    cw_graph *graph = cw_graph_create(r->runtime);
    cw_data *out = rig_data(r, "out", cw_size1(items));
    cw_graph_add_kernel(graph,
                        cw_task_params(.kernel = r->kernels[RIG_COUNT], .range = cw_size1(items),
                                       .args = CW_ARGS(cw_write(out, cw_same()), cw_u32(0))));
    for (size_t round = 0; round < rounds; round++) {
        r->items[0] = 0;
        assert_runs(graph);
    }
    return 100 * r->items[0] / items;
}

TEST(one_launch_is_cut_in_proportion_to_measured_speed)
{
    rig r = pair(4, NULL);
    rig_open(&r);
    assert_in_range(share_of_launch(&r, 1 << 20, 8), 77, 83);
    rig_close(&r);
}

TEST(a_chain_of_narrow_launches_finds_the_device_that_only_claims_to_be_slower)
{
    rig r = pair(4, NULL);
    r.devices[1].claimed_speed = 100;
    r.seconds_per_item = 1e-2;
    rig_open(&r);
    assert_int_equal(share_of_launch(&r, 1, 10), 0);
    assert_int_equal(share_of_launch(&r, 1, 200), 100);
    rig_close(&r);
}

TEST(a_graph_with_enough_tasks_for_every_device_is_not_cut)
{
    enum { CHAINS = 6, STEPS = 40 };
    rig r = pair(1, NULL);
    rig_open(&r);
    cw_data *links[CHAINS];
    cw_graph *graph = cw_graph_create(r.runtime);
    for (size_t task = 0; task < (size_t)CHAINS * STEPS; task++) {
        if (task < CHAINS) {
            links[task] = rig_data(&r, "link", cw_size1(ITEMS));
        }
        cw_arg out = cw_write(links[task % CHAINS], cw_same());
        cw_graph_add_kernel(graph,
                            cw_task_params(.kernel = r.kernels[RIG_COUNT], .range = cw_size1(ITEMS),
                                           .args = CW_ARGS(out, cw_u32(0))));
    }
    assert_runs(graph);
    assert_int_equal(totals_of(r.runtime).launches, CHAINS * STEPS);
    rig_close(&r);
}

TEST(a_launch_too_short_to_gain_is_not_cut)
{
    rig r = pair(1, NULL);
    r.seconds_per_item = 1e-10;
    rig_open(&r);
    assert_int_equal(share_of_launch(&r, 4096, 8) % 100, 0);
    rig_close(&r);
}

/* Devices of one model share their measurements, which would hide a spike on one of them. */
static rig spiking_pair(size_t launch, const char *cache)
{
    rig r = pair(1, cache);
    r.devices[0].model = 1;
    r.devices[1].model = 2;
    r.spike_in = launch;
    return r;
}

TEST(one_spike_does_not_leave_a_device_idle)
{
    static const size_t launches[] = {1, 2, 3, 4, 5, 9, 30};
    for (size_t i = 0; i < sizeof launches / sizeof *launches; i++) {
        rig r = spiking_pair(launches[i], NULL);
        rig_open(&r);
        share_of_tasks(&r, TASKS);
        assert_int_equal(r.spike_in, 0);
        assert_in_range(share_of_tasks(&r, TASKS), 42, 58);
        rig_close(&r);
    }
}

TEST(one_spike_does_not_leave_a_device_out_of_split_launches)
{
    for (size_t launch = 1; launch <= 5; launch++) {
        rig r = spiking_pair(launch, NULL);
        rig_open(&r);
        assert_in_range(share_of_launch(&r, 1 << 20, 30), 42, 58);
        assert_int_equal(r.spike_in, 0);
        rig_close(&r);
    }
}

TEST(a_spike_that_reached_the_cache_does_not_leave_a_device_idle)
{
    for (size_t launch = 1; launch <= 5; launch++) {
        scratch folder = scratch_make();
        rig r = spiking_pair(launch, folder.path);
        rig_open(&r);
        for (size_t round = 0; r.spike_in && round < 100; round++) {
            share_of_tasks(&r, 2);
        }
        assert_int_equal(r.spike_in, 0);
        rig_close(&r);
        assert_share(spiking_pair(0, folder.path), TASKS, 40, 60);
        scratch_remove(&folder);
    }
}

TEST(the_cache_spares_the_next_runtime_its_guesses)
{
    scratch folder = scratch_make();
    assert_true(assert_share(pair(4, folder.path), TASKS, 77, 83) > 0);
    assert_int_equal(assert_share(pair(4, folder.path), 20, 75, 85), 0);
    scratch_remove(&folder);
}

TEST(a_kernel_that_was_launched_once_is_remembered)
{
    scratch folder = scratch_make();
    rig alone = pair(1, folder.path);
    alone.device_count = 1;
    assert_int_equal(assert_share(alone, 1, 100, 100), 1);
    assert_int_equal(assert_share(alone, 1, 100, 100), 0);
    scratch_remove(&folder);
}

/* Turns the text of a cache file into a damaged one, in the way numbered `kind`. */
static size_t damage(char *text, size_t bytes, size_t kind)
{
    static const char *const foreign[] = {"",        "[]", "null", "{}", "{\"version\": 99999}",
                                          "\xff\xfe"};
    static const char digits[] = "09-";
    const size_t foreign_count = sizeof foreign / sizeof *foreign;
    if (kind < foreign_count) {
        memcpy(text, foreign[kind], strlen(foreign[kind]) + 1);
        return strlen(text);
    }
    kind -= foreign_count;
    if (kind >= sizeof digits - 1) {
        return bytes * (kind - 2) / 4;
    }
    /* Still JSON, perhaps, but with measurements that are nonsense. */
    for (char *dot = strchr(text, '.'); dot; dot = strchr(dot + 1, '.')) {
        dot[-1] = digits[kind];
    }
    return bytes;
}

TEST(a_damaged_cache_does_no_harm_and_is_replaced)
{
    enum { KINDS = 12 };
    static char text[1 << 16];
    for (size_t kind = 0; kind < KINDS; kind++) {
        scratch folder = scratch_make();
        assert_share(pair(4, folder.path), TASKS, 77, 83);
        scratch file = scratch_only_file(&folder);
        size_t bytes = scratch_read(&file, text, sizeof text);
        scratch_write(&file, text, damage(text, bytes, kind));
        assert_share(pair(4, folder.path), TASKS, 70, 90);
        assert_int_equal(assert_share(pair(4, folder.path), TASKS, 77, 83), 0);
        scratch_remove(&folder);
    }
}

/* Permissions would not stop root, so a file stands where a folder is needed, and the reverse. */
TEST(an_unwritable_cache_does_no_harm)
{
    scratch folder = scratch_make();
    assert_share(pair(4, folder.path), TASKS, 77, 83);
    scratch file = scratch_only_file(&folder);
    assert_share(pair(4, file.path), TASKS, 77, 83);
    assert_share(pair(4, scratch_in(&file, "below").path), TASKS, 77, 83);

    assert_int_equal(remove(file.path), 0);
    assert_int_equal(mkdir(file.path, 0700), 0);
    assert_share(pair(4, folder.path), TASKS, 77, 83);
    assert_string_equal(scratch_only_file(&folder).path, file.path);
    scratch_remove(&folder);
}

TEST(processes_may_share_a_cache)
{
    enum { PROCESSES = 3, ROUNDS = 30 };
    scratch folder = scratch_make();
    for (int i = 0; i < PROCESSES; i++) {
        if (fork() == 0) {
            setenv("CMOCKA_TEST_ABORT", "1", 1);
            for (int round = 0; round < ROUNDS; round++) {
                assert_share(pair(4, folder.path), 100, 70, 90);
            }
            _exit(0);
        }
    }
    for (int i = 0; i < PROCESSES; i++) {
        int status = -1;
        wait(&status);
        assert_int_equal(status, 0);
    }
    scratch_only_file(&folder);
    assert_int_equal(assert_share(pair(4, folder.path), TASKS, 77, 83), 0);
    scratch_remove(&folder);
}
