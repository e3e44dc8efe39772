/* Shows that the simulation replays, that its checker sees planted bugs, and sweeps allocations. */
#include "sim/simulation.h"
#include "support/test.h"

enum { SEEDS = 150 };

/* A planted bug is harmless in many seeds, as when nothing reads what a skipped copy brings. */
static void assert_caught(planted_bug bug, violation_kind kind, size_t least)
{
    size_t caught = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        caught += simulate(&(simulation){.seed = seed, .faultless = true, .bug = bug}).kind == kind;
    }
    print_message("caught in %zu of %d seeds\n", caught, SEEDS);
    assert_in_range(caught, least, SEEDS);
}

TEST(without_a_planted_bug_nothing_is_found)
{
    assert_caught(BUG_NONE, VIOLATION_NONE, SEEDS);
}

TEST(a_dropped_wait_between_queues_is_caught)
{
    assert_caught(BUG_DROPPED_WAIT, VIOLATION_HAZARD, SEEDS / 3);
}

TEST(a_dropped_edge_is_caught)
{
    assert_caught(BUG_DROPPED_EDGE, VIOLATION_VALUE, SEEDS / 20);
}

TEST(one_skipped_copy_is_caught)
{
    assert_caught(BUG_SKIPPED_COPY, VIOLATION_VALUE, SEEDS / 3);
}

TEST(one_skipped_part_of_a_reduction_is_caught)
{
    assert_caught(BUG_SKIPPED_COMBINE, VIOLATION_VALUE, SEEDS / 20);
}

TEST(a_forgotten_halo_is_caught)
{
    assert_caught(BUG_FORGOTTEN_HALO, VIOLATION_VALUE, SEEDS / 30);
}

TEST(an_update_that_is_not_fetched_is_caught)
{
    assert_caught(BUG_UPDATE_AS_WRITE, VIOLATION_VALUE, SEEDS / 20);
}

TEST(one_repeated_launch_is_caught)
{
    assert_caught(BUG_REPEATED_LAUNCH, VIOLATION_VALUE, SEEDS / 2);
}

TEST(an_overdrawn_budget_is_caught)
{
    assert_caught(BUG_IGNORED_BUDGET, VIOLATION_BUDGET, SEEDS / 20);
}

TEST(one_leaked_allocation_is_caught)
{
    assert_caught(BUG_SKIPPED_FREE, VIOLATION_LEAK, SEEDS / 2);
}

TEST(a_seed_replays_the_same_commands)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        findings first = simulate(&(simulation){.seed = seed});
        simulate(&(simulation){.seed = seed + SEEDS});
        findings again = simulate(&(simulation){.seed = seed});
        assert_int_equal(first.digest, again.digest);
        assert_memory_equal(first.endings, again.endings, sizeof first.endings);
    }
}

/* Fails each allocation of several short simulations in turn, and `count` - 1 after it. */
static void sweep_allocations(size_t count)
{
    enum { MOST_IN_A_SEED = 600, IN_ALL = 2500 };
    size_t swept = 0;
    size_t noticed = 0;
    for (simulation setup = {.seed = 1, .faultless = true}; swept < IN_ALL; setup.seed++) {
        size_t allocations = simulate(&setup).allocations;
        for (size_t at = 1; allocations <= MOST_IN_A_SEED && at <= allocations; at++, swept++) {
            simulation failing = setup;
            failing.failing_allocation = at;
            failing.failing_count = count;
            findings found = simulate(&failing);
            if (found.kind != VIOLATION_NONE) {
                fail_msg("seed %zu, allocation %zu: %s", (size_t)setup.seed, at, found.message);
            }
            noticed += found.endings[CW_ERROR_NO_MEMORY] != 0;
        }
    }
    assert_true(noticed > swept / 10);
}

TEST(any_one_host_allocation_may_fail)
{
    sweep_allocations(1);
}

TEST(the_host_may_run_out_of_memory_for_good_at_any_allocation)
{
    sweep_allocations(SIZE_MAX);
}
