/* Region maps, against a plain array with one value for each element. */
#include "base/region_map.h"
#include "support/dice.h"
#include "support/test.h"

enum { SIDE = 7, ELEMENTS = SIDE * SIDE * SIDE };

typedef struct picture {
    const cw_box *whole;
    uint64_t values[ELEMENTS];
} picture;

static cw_box roll_box(dice *source, const cw_box *whole)
{
    cw_box box = *whole;
    for (size_t axis = 0; axis < whole->rank; axis++) {
        if (roll_percent(source, 70)) {
            box.origin[axis] = roll_below(source, whole->extent[axis]);
            box.extent[axis] = roll_between(source, 0, whole->extent[axis] - box.origin[axis]);
        }
    }
    return box;
}

/* Adds `value` to each element of the box, after multiplying what is there by `keep`. */
static void paint(picture *canvas, const cw_box *box, uint64_t keep, uint64_t value)
{
    for (size_t z = box->origin[2]; z < cwi_box_end(box, 2); z++) {
        for (size_t y = box->origin[1]; y < cwi_box_end(box, 1); y++) {
            for (size_t x = box->origin[0]; x < cwi_box_end(box, 0); x++) {
                uint64_t *element = &canvas->values[cwi_linear(canvas->whole->extent, x, y, z)];
                *element = *element * keep + value;
            }
        }
    }
}

/* An element that is visited twice, or not at all, ends up with a wrong sum. */
static bool add_visit(void *canvas, const cw_box *box, uint64_t value)
{
    paint(canvas, box, 1, value + 1);
    return true;
}

static void compare(const cwi_region_map *map, const picture *expected, const cw_box *box)
{
    picture seen = {.whole = expected->whole};
    picture inside = {.whole = expected->whole};
    assert_true(cwi_region_map_visit(map, box, add_visit, &seen));
    paint(&inside, box, 0, 1);
    size_t set = 0;
    for (size_t i = 0; i < ELEMENTS; i++) {
        assert_int_equal(seen.values[i], inside.values[i] * (expected->values[i] + 1));
        set += inside.values[i] && expected->values[i];
    }
    assert_int_equal(cwi_region_map_count(map, box), set);
}

TEST(a_map_holds_what_was_painted_on_it)
{
    for (uint64_t seed = 1; seed <= 300; seed++) {
        dice source = {seed};
        cw_box whole = {.rank = 1 + seed % 3, .extent = {1, 1, 1}};
        for (size_t axis = 0; axis < whole.rank; axis++) {
            whole.extent[axis] = roll_between(&source, 1, SIDE);
        }
        cwi_region_map map = {.whole = &whole};
        picture expected = {.whole = &whole};
        for (int step = 0; step < 30; step++) {
            cw_box box = roll_box(&source, &whole);
            uint64_t value = roll_below(&source, 3);
            assert_true(cwi_region_map_set(&map, &box, value));
            paint(&expected, &box, 0, value);
            box = roll_box(&source, &whole);
            compare(&map, &expected, &box);
        }
        cwi_region_map_reset(&map, 0);
    }
}

TEST(a_map_that_is_painted_over_tile_by_tile_becomes_one_value_again)
{
    cw_box whole = cw_box2(0, 0, 6, 6);
    cwi_region_map map = {.whole = &whole};
    for (size_t step = 0; step < 9; step++) {
        size_t tile = step * 4 % 9;
        cw_box box = cw_box2(tile % 3 * 2, tile / 3 * 2, 2, 2);
        assert_false(cwi_region_map_is(&map, 5));
        assert_true(cwi_region_map_set(&map, &box, 5));
    }
    assert_true(cwi_region_map_is(&map, 5));
}
