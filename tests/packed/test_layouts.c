/* The layouts of random boxes, against a mark for each element. */
#include "mem/packing/packing.h"
#include "support/dice.h"
#include "support/test.h"

enum { SEEDS = 3000, MOST_BOXES = 12 };

static void require(bool holds, size_t seed, const char *what)
{
    if (!holds) {
        fail_msg("seed %zu: %s", seed, what);
    }
}

static cw_box draw_box(dice *source, const cw_box *whole)
{
    cw_box box = *whole;
    for (size_t axis = 0; axis < whole->rank; axis++) {
        size_t size = whole->extent[axis];
        box.extent[axis] = roll_between(source, 1, roll_percent(source, 75) ? size / 8 + 1 : size);
        box.origin[axis] = roll_below(source, size - box.extent[axis] + 1);
    }
    return box;
}

static bool is_loaded(const cwi_load *load, size_t element)
{
    const size_t *size = load->whole->extent;
    const cw_box point = {
        3,
        {element % size[0], element / size[0] % size[1], element / size[0] / size[1]},
        {1, 1, 1}};
    bool found = false;
    for (size_t i = 0; i < load->count; i++) {
        found |= cwi_box_contains(&load->boxes[i], &point);
    }
    return found;
}

static void check_layout(const cwi_load *load, const cwi_layout *layout, size_t seed)
{
    cwi_layout selected;
    require(layout->count <= load->most_cells, seed, "too many cells");
    require(cwi_layout_select(layout, load, &selected), seed, "it does not serve its own load");
    size_t next = 0;
    for (size_t element = 0; element < cwi_box_volume(load->whole); element++) {
        size_t place = cwi_layout_locate(layout, element);
        require(!is_loaded(load, element) ||
                    (place != SIZE_MAX && place == cwi_layout_locate(&selected, element)),
                seed, "an element is missing");
        if (place != SIZE_MAX) {
            require(place == next++, seed, "the order is not kept, or there is a gap");
            require(place % load->grain == element % load->grain, seed, "a grain is misaligned");
        }
    }
    require(next <= layout->elements, seed, "it reaches past its end");
}

TEST(a_layout_holds_its_boxes_in_order_and_without_gaps)
{
    for (size_t seed = 0; seed < SEEDS; seed++) {
        dice source = {seed};
        cw_box whole = {roll_between(&source, 1, 3), {0}, {1, 1, 1}};
        cw_box boxes[MOST_BOXES];
        cwi_load load = {&whole, boxes, 0, 1, 1};
        load.count = roll_between(&source, 1, MOST_BOXES);
        load.grain = roll_between(&source, 1, 4);
        load.most_cells = roll_percent(&source, 30) ? 1 : CWI_MAX_CELLS;
        for (size_t axis = 0; axis < whole.rank; axis++) {
            whole.extent[axis] = roll_between(&source, 1, whole.rank == 1 ? 400 : 12);
        }
        whole.extent[0] *= load.grain;
        for (size_t i = 0; i < load.count; i++) {
            boxes[i] = draw_box(&source, &whole);
        }
        cwi_layout layout;
        cwi_pack(&load, &layout);
        check_layout(&load, &layout, seed);
    }
}

TEST(rows_beside_columns_take_just_their_elements)
{
    const cw_box whole = {2, {0}, {100, 100, 1}};
    const cw_box boxes[] = {{2, {0, 40}, {100, 2, 1}}, {2, {70, 0}, {3, 100, 1}}};
    const cwi_load load = {&whole, boxes, 2, 1, CWI_MAX_CELLS};
    cwi_layout layout;
    cwi_pack(&load, &layout);
    check_layout(&load, &layout, 0);
    assert_int_equal(layout.elements, 2 * 100 + 3 * 98);
}

TEST(many_planes_of_a_flat_array_are_one_cell)
{
    enum { PLANES = 30, PLANE = 1000 };
    const cw_box whole = {1, {0}, {(size_t)PLANES * PLANE, 1, 1}};
    cw_box boxes[PLANES];
    for (size_t plane = 0; plane < PLANES; plane++) {
        boxes[plane] = (cw_box){1, {plane * PLANE + 500}, {64, 1, 1}};
    }
    const cwi_load load = {&whole, boxes, PLANES, 1, CWI_MAX_CELLS};
    cwi_layout layout;
    cwi_pack(&load, &layout);
    check_layout(&load, &layout, 0);
    assert_int_equal(layout.count, 1);
    assert_int_equal(layout.elements, PLANES * 64);
}
