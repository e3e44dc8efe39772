/* Finds boxes in a layout. */
#include "mem/packing/packing.h"

/* Since order is kept, a flat box is held if its ends are as far apart as in the array. */
static bool holds_flat(const cwi_layout *layout, const cw_box *box)
{
    size_t first = cwi_layout_locate(layout, box->origin[0]);
    size_t last = cwi_layout_locate(layout, cwi_box_end(box, 0) - 1);
    return first != SIZE_MAX && last != SIZE_MAX && last - first + 1 == box->extent[0];
}

/* Whether it is held. Sets a bit for each cell that it may lie in. */
static bool find_cells(const cwi_layout *layout, const cw_box *whole, const cw_box *box,
                       unsigned *cells)
{
    bool is_folded = layout->size[1] != whole->extent[1] || layout->size[0] != whole->extent[0];
    size_t held = 0;
    for (size_t i = 0; i < layout->count; i++) {
        cw_box common = cwi_box_intersection(box, &layout->cells[i].box);
        held += cwi_box_volume(&common);
        *cells |= is_folded || cwi_box_volume(&common) ? 1U << i : 0;
    }
    return is_folded ? holds_flat(layout, box) : held == cwi_box_volume(box);
}

bool cwi_layout_select(const cwi_layout *layout, const cwi_load *load, cwi_layout *selected)
{
    unsigned cells = 0;
    for (size_t i = 0; i < load->count; i++) {
        if (!find_cells(layout, load->whole, &load->boxes[i], &cells)) {
            return false;
        }
    }
    *selected = *layout;
    selected->count = 0;
    for (size_t i = 0; i < layout->count; i++) {
        if (cells >> i & 1) {
            selected->cells[selected->count++] = layout->cells[i];
        }
    }
    return layout->grain % load->grain == 0 && selected->count <= load->most_cells;
}

cwi_layout_cell cwi_layout_even_piece(const cwi_layout *layout, const cw_box *whole,
                                      const cw_box *box)
{
    if (whole->rank == 1) {
        return (cwi_layout_cell){*box, cwi_layout_locate(layout, box->origin[0]), box->extent[0],
                                 box->extent[0]};
    }
    const cw_box corner = {box->rank, {box->origin[0], box->origin[1], box->origin[2]}, {1, 1, 1}};
    const cwi_layout_cell *cell = layout->cells;
    while (cell + 1 < layout->cells + layout->count && !cwi_box_contains(&cell->box, &corner)) {
        cell++;
    }
    cwi_layout_cell piece = *cell;
    piece.box = cwi_box_intersection(box, &cell->box);
    piece.offset = cwi_cell_offset(cell, box->origin);
    if (cell->slice_pitch % cell->row_pitch) {
        piece.box.extent[2] = 1;
        piece.slice_pitch = cell->row_pitch * cell->box.extent[1];
    }
    return piece;
}
