/* The set of boxes, against a count for every element. */
#include "base/box_set.h"
#include "support/dice.h"
#include "support/test.h"

#include <stdlib.h>

enum { SIDE = 12, TAGS = 400 };

typedef uint8_t coverage[TAGS][SIDE][SIDE][SIDE];

static cwi_bounds draw(dice *source, size_t corner)
{
    cwi_bounds bounds;
    size_t longest = roll_percent(source, 90) ? 2 : SIDE;
    for (size_t axis = 0; axis < 3; axis++) {
        bounds.low[axis] = roll_between(source, corner, SIDE - 1);
        size_t high = bounds.low[axis] + 1 + roll_below(source, longest);
        bounds.high[axis] = CWI_MIN(high, SIDE);
    }
    return bounds;
}

/* Adds `step` to the count of each element of both boxes, and returns the sum of what they were. */
static size_t count(uint8_t cells[SIDE][SIDE][SIDE], const cwi_bounds *a, const cwi_bounds *b,
                    int step)
{
    size_t sum = 0;
    for (size_t z = CWI_MAX(a->low[2], b->low[2]); z < CWI_MIN(a->high[2], b->high[2]); z++) {
        for (size_t y = CWI_MAX(a->low[1], b->low[1]); y < CWI_MIN(a->high[1], b->high[1]); y++) {
            for (size_t x = CWI_MAX(a->low[0], b->low[0]); x < CWI_MIN(a->high[0], b->high[0]);
                 x++) {
                sum += cells[z][y][x];
                cells[z][y][x] = (uint8_t)(cells[z][y][x] + step);
            }
        }
    }
    return sum;
}

static bool is_even(void *unused, const cwi_tagged *box)
{
    (void)unused;
    return box->number % 2 == 0;
}

static void search(cwi_box_set *set, coverage covered, const cwi_bounds *bounds, bool takes)
{
    cwi_tagged_list found = {0};
    assert_true((takes ? cwi_box_set_take : cwi_box_set_find)(set, bounds, &found));
    size_t expected = 0;
    for (size_t tag = 0; tag < TAGS; tag++) {
        expected += count(covered[tag], bounds, bounds, 0);
    }
    for (size_t i = 0; i < found.count; i++) {
        size_t elements =
            count(covered[found.items[i].number], &found.items[i].bounds, bounds, -takes);
        assert_in_range(elements, 1, expected);
        expected -= elements;
        assert_true(!takes || cwi_box_set_add_outside(set, &found.items[i], bounds));
    }
    assert_int_equal(expected, 0);
    free(found.items);
}

TEST(a_search_finds_exactly_what_overlaps_it)
{
    for (uint64_t seed = 1; seed <= 12; seed++) {
        static coverage covered;
        memset(covered, 0, sizeof covered);
        dice source = {seed};
        cwi_box_set set = {0};
        for (size_t tag = 0; tag < TAGS; tag++) {
            /* Half of the seeds work in a corner that shrinks, and now and then outside it. */
            size_t corner = seed % 2 && roll_percent(&source, 95) ? tag * SIDE / TAGS : 0;
            cwi_bounds bounds = draw(&source, corner);
            if (corner && roll_percent(&source, 10)) {
                bounds = (cwi_bounds){{corner, corner, corner}, {SIDE, SIDE, SIDE}};
            }
            search(&set, covered, &bounds, roll_percent(&source, 50));
            assert_true(cwi_box_set_add(&set, &(cwi_tagged){bounds, tag, NULL}));
            count(covered[tag], &bounds, &bounds, 1);
            if (tag == TAGS / 2) {
                cwi_box_set_filter(&set, is_even, NULL);
                for (size_t odd = 1; odd <= tag; odd += 2) {
                    memset(covered[odd], 0, sizeof covered[odd]);
                }
            }
        }
        search(&set, covered, &(cwi_bounds){{0, 0, 0}, {SIDE, SIDE, SIDE}}, true);
        assert_true(cwi_box_set_is_empty(&set));
        cwi_box_set_clear(&set);
    }
}
