/* How the cost model's estimates follow its samples. */
#include "sched/cost/cost.h"
#include "support/test.h"

typedef struct model {
    cwi_costs costs;
    double now;
} model;

static const cw_device device = {.model = 1, .speed = 1};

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
