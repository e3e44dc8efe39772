/* How the cost model's estimates follow its samples. */
#include "sched/cost/cost.h"
#include "support/scratch.h"
#include "support/test.h"

#include <stdio.h>
#include <time.h>

typedef struct model {
    cwi_costs costs;
    double now;
} model;

static const cw_device device = {.model = 1, .speed = 1, .launch_seconds = 1e-9};

static void run(model *learner, double items, double milliseconds, int times)
{
    for (int i = 0; i < times; i++) {
        learner->now += milliseconds / 1e3;
        cwi_cost_learn(&learner->costs, cwi_costs_find(&learner->costs, 7), &device, items,
                       milliseconds / 1e3, learner->now);
    }
}

static int milliseconds_for(model *learner, double items)
{
    double seconds = cwi_cost_estimate(cwi_costs_find(&learner->costs, 7), &device, items).seconds;
    return (int)(seconds * 1e3 + 0.5);
}

TEST(two_slow_launches_are_shrugged_off_and_a_third_is_believed)
{
    model learner = {0};
    run(&learner, 1000, 10, 5);
    run(&learner, 1000, 90, 2);
    assert_int_equal(milliseconds_for(&learner, 1000), 10);
    run(&learner, 1000, 90, 1);
    assert_int_equal(milliseconds_for(&learner, 1000), 90);
    assert_int_equal(milliseconds_for(&learner, 4000), 360);
    cwi_costs_clear(&learner.costs);
}

/* The parts of a split were slow for a while, so only whole launches have run since. */
static void avoid_halves(model *learner)
{
    run(learner, 500, 30, 5);
    run(learner, 1000, 20, 5);
    assert_int_equal(milliseconds_for(learner, 500), 30);
    run(learner, 1000, 20, 400);
    assert_int_equal(milliseconds_for(learner, 500), 10);
}

TEST(a_size_that_was_slow_for_a_while_is_tried_again_and_recovers)
{
    model learner = {0};
    avoid_halves(&learner);
    run(&learner, 500, 11, 2);
    assert_int_equal(milliseconds_for(&learner, 500), 11);
    cwi_costs_clear(&learner.costs);
}

TEST(a_size_that_is_still_slow_is_tried_only_once)
{
    model learner = {0};
    avoid_halves(&learner);
    run(&learner, 500, 30, 1);
    assert_int_equal(milliseconds_for(&learner, 500), 30);
    cwi_costs_clear(&learner.costs);
}

TEST(a_device_whose_first_timings_were_spikes_is_doubted_also_through_the_cache)
{
    static const cw_device other = {.model = 2, .speed = 1, .launch_seconds = 1e-9};
    scratch folder = scratch_make();
    model first = {0};
    run(&first, 1000, 5000, 3);
    cwi_costs_save(&first.costs, folder.path);
    model second = {0};
    cwi_costs_load(&second.costs, folder.path);
    cwi_cost *cost = cwi_costs_find(&second.costs, 7);
    assert_int_equal(milliseconds_for(&second, 1000), 5000);
    for (int i = 0; i < 2000; i++) {
        cwi_cost_learn(&second.costs, cost, &other, 1000, 0.01, 0);
    }
    assert_int_equal(milliseconds_for(&second, 1000), 10);
    run(&second, 1000, 12, 2);
    assert_int_equal(milliseconds_for(&second, 1000), 12);
    cwi_costs_clear(&first.costs);
    cwi_costs_clear(&second.costs);
    scratch_remove(&folder);
}

TEST(cached_timings_are_fresh_and_unused_ones_are_dropped)
{
    scratch folder = scratch_make();
    long today = (long)(time(NULL) / 86400);
    char text[400];
    int bytes = snprintf(text, sizeof text,
                         "{\"version\": 2, \"timings\": ["
                         "[7, 1, 1, 1e-9, 500, 0.03, true, 0, 0, 0, %ld],"
                         "[7, 1, 1, 1e-9, 1000, 0.02, true, 0, 0, 0, %ld],"
                         "[8, 1, 1, 1e-9, 1000, 0.02, true, 0, 0, 0, %ld]]}",
                         today - 50, today - 50, today - 70);
    scratch file = scratch_in(&folder, "costs.json");
    scratch_write(&file, text, (size_t)bytes);
    model learner = {0};
    cwi_costs_load(&learner.costs, folder.path);
    run(&learner, 1000, 20, 5);
    assert_int_equal(milliseconds_for(&learner, 500), 30);
    assert_null(cwi_costs_look_up(&learner.costs, 8));
    cwi_costs_clear(&learner.costs);
    scratch_remove(&folder);
}
