/* How the cost model's estimates follow its samples. */
#include "sched/cost.h"
#include "support/test.h"

typedef struct model {
    cwi_costs costs;
    double now;
} model;

static const cw_device device = {.model = 1, .speed = 1};

static void run(model *state, double items, double milliseconds, int times)
{
    for (int i = 0; i < times; i++) {
        state->now += milliseconds / 1e3;
        cwi_cost_learn(&state->costs, cwi_costs_find(&state->costs, 7), &device, items,
                       milliseconds / 1e3, state->now);
    }
}

static int milliseconds_for(model *state, double items)
{
    double seconds = cwi_cost_estimate(cwi_costs_find(&state->costs, 7), &device, items).seconds;
    return (int)(seconds * 1e3 + 0.5);
}

TEST(two_slow_launches_are_shrugged_off_and_a_third_is_believed)
{
    model state = {0};
    run(&state, 1000, 10, 5);
    run(&state, 1000, 90, 2);
    assert_int_equal(milliseconds_for(&state, 1000), 10);
    run(&state, 1000, 90, 1);
    assert_int_equal(milliseconds_for(&state, 1000), 90);
    assert_int_equal(milliseconds_for(&state, 4000), 360);
    cwi_costs_clear(&state.costs);
}

/* The parts of a split were slow for a while, so only whole launches have run since. */
static void avoid_halves(model *state)
{
    run(state, 500, 30, 5);
    run(state, 1000, 20, 5);
    assert_int_equal(milliseconds_for(state, 500), 30);
    run(state, 1000, 20, 400);
    assert_int_equal(milliseconds_for(state, 500), 10);
}

TEST(a_size_that_was_slow_for_a_while_is_tried_again_and_recovers)
{
    model state = {0};
    avoid_halves(&state);
    run(&state, 500, 11, 2);
    assert_int_equal(milliseconds_for(&state, 500), 11);
    cwi_costs_clear(&state.costs);
}

TEST(a_size_that_is_still_slow_is_tried_only_once)
{
    model state = {0};
    avoid_halves(&state);
    run(&state, 500, 30, 1);
    assert_int_equal(milliseconds_for(&state, 500), 30);
    cwi_costs_clear(&state.costs);
}
