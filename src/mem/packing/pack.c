/* Chooses the layout for some boxes.
 *
 * The usual one crosses the stretches that they take along each axis, as for a tile with its pivot
 * row and column. Where that holds far too much, as for rows beside columns, it is the boxes alone.
 */
#include "mem/packing/packing.h"

enum { MOST_STRETCHES = 64 };

typedef struct stretch {
    size_t first, past;
} stretch;

/* In rising order, and apart. */
typedef struct stretches {
    size_t count;
    stretch items[MOST_STRETCHES + 1];
} stretches;

static size_t gap_after(const stretches *list, size_t index)
{
    return list->items[index + 1].first - list->items[index].past;
}

static size_t narrowest_gap(const stretches *list)
{
    size_t best = 0;
    for (size_t i = 1; i + 1 < list->count; i++) {
        best = gap_after(list, i) < gap_after(list, best) ? i : best;
    }
    return best;
}

static void close_gap(stretches *list, size_t index)
{
    stretch *at = &list->items[index];
    at->past = CWI_MAX(at[0].past, at[1].past);
    list->count--;
    memmove(at + 1, at + 2, (list->count - index - 1) * sizeof *at);
}

static void add_stretch(stretches *list, stretch added, size_t grain)
{
    added = (stretch){added.first / grain * grain, (added.past + grain - 1) / grain * grain};
    size_t at = list->count++;
    for (; at > 0 && list->items[at - 1].first > added.first; at--) {
        list->items[at] = list->items[at - 1];
    }
    list->items[at] = added;
    for (size_t i = at - (at > 0); i <= at && i + 1 < list->count;) {
        if (list->items[i].past >= list->items[i + 1].first) {
            close_gap(list, i);
        } else {
            i++;
        }
    }
    if (list->count > MOST_STRETCHES) {
        close_gap(list, narrowest_gap(list));
    }
}

static stretch stretch_of(const cw_box *box, size_t axis)
{
    return (stretch){box->origin[axis], cwi_box_end(box, axis)};
}

static size_t length_of(const stretches *list)
{
    size_t length = 0;
    for (size_t i = 0; i < list->count; i++) {
        length += list->items[i].past - list->items[i].first;
    }
    return length;
}

/* ---- The boxes alone ---- */

static bool lies_across(const cw_box *box, const cw_box *band, size_t from_axis)
{
    bool meets = true;
    for (size_t axis = from_axis; axis < 3; axis++) {
        meets &=
            box->origin[axis] <= band->origin[axis] && band->origin[axis] < cwi_box_end(box, axis);
    }
    return meets;
}

/* The next place along the axis where a box of the band starts or ends, or SIZE_MAX. */
static size_t next_edge(const cwi_load *load, const cw_box *band, size_t axis)
{
    size_t next = SIZE_MAX;
    for (const cw_box *box = load->boxes; box < load->boxes + load->count; box++) {
        stretch own = stretch_of(box, axis);
        if (own.past > band->origin[axis] && lies_across(box, band, axis + 1)) {
            next = CWI_MIN(next, own.first > band->origin[axis] ? own.first : own.past);
        }
    }
    return next;
}

/* Adds the cells of rows that are all alike. Their offsets count from the start of the slice. */
static bool add_rows(const cwi_load *load, cw_box band, size_t *slice_pitch, cwi_layout *layout)
{
    stretches row;
    row.count = 0;
    for (const cw_box *box = load->boxes; box < load->boxes + load->count; box++) {
        if (lies_across(box, &band, 1)) {
            add_stretch(&row, stretch_of(box, 0), load->grain);
        }
    }
    if (layout->count + row.count > load->most_cells) {
        return false;
    }
    size_t row_pitch = length_of(&row);
    for (size_t i = 0, offset = *slice_pitch; i < row.count; i++) {
        band.origin[0] = row.items[i].first;
        band.extent[0] = row.items[i].past - row.items[i].first;
        layout->cells[layout->count++] = (cwi_layout_cell){band, offset, row_pitch, 0};
        offset += band.extent[0];
    }
    *slice_pitch += row_pitch * band.extent[1];
    return true;
}

static bool add_slices(const cwi_load *load, cw_box band, cwi_layout *layout)
{
    size_t first = layout->count;
    size_t slice_pitch = 0;
    for (size_t edge; (edge = next_edge(load, &band, 1)) != SIZE_MAX; band.origin[1] = edge) {
        band.extent[1] = edge - band.origin[1];
        if (!add_rows(load, band, &slice_pitch, layout)) {
            return false;
        }
    }
    for (size_t i = first; i < layout->count; i++) {
        layout->cells[i].offset += layout->elements;
        layout->cells[i].slice_pitch = slice_pitch;
    }
    layout->elements += slice_pitch * band.extent[2];
    return true;
}

/* False if that takes too many cells. */
static bool pack_exactly(const cwi_load *load, cwi_layout *layout)
{
    memcpy(layout->size, load->whole->extent, sizeof layout->size);
    layout->grain = load->grain;
    layout->elements = layout->count = 0;
    cw_box band = {.rank = load->whole->rank};
    for (size_t edge; (edge = next_edge(load, &band, 2)) != SIZE_MAX; band.origin[2] = edge) {
        band.extent[2] = edge - band.origin[2];
        if (!add_slices(load, band, layout)) {
            return false;
        }
    }
    return true;
}

/* ---- Crossed stretches ---- */

/* Closes the gap that makes the layout grow least. */
static void coarsen(stretches axes[3])
{
    stretches *best = axes;
    double least = -1;
    for (stretches *list = axes; list < axes + 3; list++) {
        if (list->count > 1) {
            double growth = (double)gap_after(list, narrowest_gap(list)) / (double)length_of(list);
            best = least < 0 || growth < least ? list : best;
            least = best == list ? growth : least;
        }
    }
    close_gap(best, narrowest_gap(best));
}

static void pack_crossed(cwi_load load, stretches axes[3], cwi_layout *layout)
{
    while (axes[0].count * axes[1].count * axes[2].count > load.most_cells) {
        coarsen(axes);
    }
    cw_box boxes[CWI_MAX_CELLS];
    load.boxes = boxes;
    load.count = 0;
    for (const stretch *z = axes[2].items; z < axes[2].items + axes[2].count; z++) {
        for (const stretch *y = axes[1].items; y < axes[1].items + axes[1].count; y++) {
            for (const stretch *x = axes[0].items; x < axes[0].items + axes[0].count; x++) {
                boxes[load.count++] =
                    (cw_box){load.whole->rank,
                             {x->first, y->first, z->first},
                             {x->past - x->first, y->past - y->first, z->past - z->first}};
            }
        }
    }
    pack_exactly(&load, layout);
}

/* The planes of a flat structure of arrays are one cell, if each is taken for a row. The stretches
 * in the middle give their distance, as those at the ends may be clipped. */
static void pack_folded(cwi_load load, const stretches *flat, cwi_layout *layout)
{
    size_t pitch = flat->items[flat->count / 2].first - flat->items[flat->count / 2 - 1].first;
    const cw_box folded = {2, {0}, {pitch, (load.whole->extent[0] + pitch - 1) / pitch, 1}};
    stretches axes[3] = {[2] = {1, {{0, 1}}}};
    for (const stretch *own = flat->items; own < flat->items + flat->count; own++) {
        size_t first = own->first % pitch;
        size_t past = first + CWI_MIN(own->past - own->first, pitch);
        add_stretch(&axes[0], (stretch){first, CWI_MIN(past, pitch)}, 1);
        if (past > pitch) {
            add_stretch(&axes[0], (stretch){0, past - pitch}, 1);
        }
        add_stretch(&axes[1], (stretch){own->first / pitch, (own->past - 1) / pitch + 1}, 1);
    }
    load.whole = &folded;
    pack_crossed(load, axes, layout);
}

void cwi_pack(const cwi_load *load, cwi_layout *layout)
{
    stretches axes[3];
    for (size_t axis = 0; axis < 3; axis++) {
        axes[axis].count = 0;
        for (size_t i = 0; i < load->count; i++) {
            add_stretch(&axes[axis], stretch_of(&load->boxes[i], axis), axis ? 1 : load->grain);
        }
    }
    cwi_layout other;
    bool is_flat = load->whole->rank == 1;
    bool has_other =
        is_flat ? axes[0].count > load->most_cells : load->count > 1 && pack_exactly(load, &other);
    if (is_flat && has_other) {
        pack_folded(*load, &axes[0], &other);
    }
    pack_crossed(*load, axes, layout);
    if (has_other && other.elements + other.elements / 4 < layout->elements) {
        *layout = other;
    }
}
