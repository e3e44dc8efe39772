/* A value for every element of an array, stored by the box. */
#include "base/region_map.h"

#include <stdlib.h>

typedef struct span {
    size_t end; /* it starts where the one before ends */
    cwi_cell cell;
} span;

typedef struct cwi_row {
    size_t count;
    size_t capacity;
    span spans[];
} row;

typedef struct change {
    const cw_box *whole;
    const cw_box *box;
    uint64_t value;
} change;

static void clear_cell(cwi_cell *cell, uint64_t value)
{
    if (cell->row) {
        for (size_t i = 0; i < cell->row->count; i++) {
            clear_cell(&cell->row->spans[i].cell, 0);
        }
        free(cell->row);
    }
    *cell = (cwi_cell){.value = value};
}

static row *resize_row(row *old, size_t capacity)
{
    row *resized = cwi_realloc(old, 1, sizeof(row) + capacity * sizeof(span));
    if (resized) {
        resized->capacity = capacity;
    }
    return resized;
}

static bool copy_cell(cwi_cell *to, const cwi_cell *from)
{
    *to = (cwi_cell){.value = from->value};
    if (!from->row) {
        return true;
    }
    to->row = resize_row(NULL, from->row->count + 2);
    if (!to->row) {
        return false;
    }
    for (to->row->count = 0; to->row->count < from->row->count; to->row->count++) {
        const span *original = &from->row->spans[to->row->count];
        span *copy = &to->row->spans[to->row->count];
        copy->end = original->end;
        if (!copy_cell(&copy->cell, &original->cell)) {
            clear_cell(to, 0);
            return false;
        }
    }
    return true;
}

static bool cells_equal(const cwi_cell *a, const cwi_cell *b)
{
    if (!a->row || !b->row) {
        return a->row == b->row && a->value == b->value;
    }
    if (a->row->count != b->row->count) {
        return false;
    }
    for (size_t i = 0; i < a->row->count; i++) {
        const span *left = &a->row->spans[i];
        const span *right = &b->row->spans[i];
        if (left->end != right->end || !cells_equal(&left->cell, &right->cell)) {
            return false;
        }
    }
    return true;
}

/* The span that holds `position`, or the count if none does. */
static size_t find_span(const row *spans, size_t position)
{
    size_t low = 0;
    size_t high = spans->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (spans->spans[middle].end <= position) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Makes a span start at `position`, and gives its index. */
static bool cut_row(cwi_cell *cell, size_t position, size_t *index)
{
    row *spans = cell->row;
    size_t at = find_span(spans, position);
    *index = at;
    if (at == spans->count || position == (at ? spans->spans[at - 1].end : 0)) {
        return true;
    }
    if (spans->count == spans->capacity) {
        spans = resize_row(spans, spans->capacity * 2);
        if (!spans) {
            return false;
        }
        cell->row = spans;
    }
    span front = {.end = position};
    if (!copy_cell(&front.cell, &spans->spans[at].cell)) {
        return false;
    }
    memmove(&spans->spans[at + 1], &spans->spans[at], (spans->count - at) * sizeof(span));
    spans->spans[at] = front;
    spans->count++;
    *index = at + 1;
    return true;
}

/* Merges equal neighbours among the changed spans [first, past) and those beside them. */
static void merge_row(cwi_cell *cell, size_t first, size_t past)
{
    row *spans = cell->row;
    size_t kept = first ? first - 1 : 0;
    size_t stop = CWI_MIN(past + 1, spans->count);
    for (size_t i = kept + 1; i < stop; i++) {
        if (cells_equal(&spans->spans[kept].cell, &spans->spans[i].cell)) {
            spans->spans[kept].end = spans->spans[i].end;
            clear_cell(&spans->spans[i].cell, 0);
        } else {
            spans->spans[++kept] = spans->spans[i];
        }
    }
    if (kept + 1 < stop) {
        memmove(&spans->spans[kept + 1], &spans->spans[stop], (spans->count - stop) * sizeof(span));
        spans->count -= stop - kept - 1;
    }
    if (spans->count == 1 && !spans->spans[0].cell.row) {
        clear_cell(cell, spans->spans[0].cell.value);
    }
}

static bool covers(const change *job, size_t axes)
{
    for (size_t axis = 0; axis < axes; axis++) {
        if (job->box->extent[axis] != job->whole->extent[axis]) {
            return false;
        }
    }
    return true;
}

/* Most of the replicas that a write makes stale are so already. */
static bool has_already(const row *spans, size_t axis, const change *job)
{
    const span *own = &spans->spans[find_span(spans, job->box->origin[axis])];
    return !own->cell.row && own->cell.value == job->value &&
           own->end >= cwi_box_end(job->box, axis);
}

/* `axes` is how many axes the cell spans; its row, if any, runs along the slowest of them. */
static bool change_cell(cwi_cell *cell, size_t axes, const change *job)
{
    if (!cell->row && cell->value == job->value) {
        return true;
    }
    if (covers(job, axes)) {
        clear_cell(cell, job->value);
        return true;
    }
    size_t axis = axes - 1;
    if (cell->row && has_already(cell->row, axis, job)) {
        return true;
    }
    if (!cell->row) {
        row *spans = resize_row(NULL, 4);
        if (!spans) {
            return false;
        }
        spans->count = 1;
        spans->spans[0] = (span){.end = job->whole->extent[axis], .cell = *cell};
        *cell = (cwi_cell){.row = spans};
    }
    size_t first = 0;
    size_t past = 0;
    if (!cut_row(cell, job->box->origin[axis], &first) ||
        !cut_row(cell, cwi_box_end(job->box, axis), &past)) {
        return false;
    }
    for (size_t i = first; i < past; i++) {
        if (!change_cell(&cell->row->spans[i].cell, axis, job)) {
            return false;
        }
    }
    merge_row(cell, first, past);
    return true;
}

static bool visit_cell(const cwi_cell *cell, size_t axes, const cw_box *box, cwi_visitor visitor,
                       void *context)
{
    if (!cell->row) {
        return visitor(context, box, cell->value);
    }
    size_t axis = axes - 1;
    size_t end = cwi_box_end(box, axis);
    cw_box piece = *box;
    for (size_t i = find_span(cell->row, box->origin[axis]); piece.origin[axis] < end; i++) {
        const span *next = &cell->row->spans[i];
        piece.extent[axis] = CWI_MIN(next->end, end) - piece.origin[axis];
        if (!visit_cell(&next->cell, axis, &piece, visitor, context)) {
            return false;
        }
        piece.origin[axis] = next->end;
    }
    return true;
}

void cwi_region_map_reset(cwi_region_map *map, uint64_t value)
{
    clear_cell(&map->root, value);
}

bool cwi_region_map_visit(const cwi_region_map *map, const cw_box *box, cwi_visitor visitor,
                          void *context)
{
    return cwi_box_volume(box) == 0 ||
           visit_cell(&map->root, map->whole->rank, box, visitor, context);
}

bool cwi_region_map_set(cwi_region_map *map, const cw_box *box, uint64_t value)
{
    if (cwi_region_map_is(map, value) || cwi_box_volume(box) == 0) {
        return true;
    }
    change job = {.whole = map->whole, .box = box, .value = value};
    return change_cell(&map->root, map->whole->rank, &job);
}

static bool add_volume(void *context, const cw_box *box, uint64_t value)
{
    *(size_t *)context += value ? cwi_box_volume(box) : 0;
    return true;
}

size_t cwi_region_map_count(const cwi_region_map *map, const cw_box *box)
{
    if (!map->root.row) {
        return map->root.value ? cwi_box_volume(box) : 0;
    }
    size_t count = 0;
    cwi_region_map_visit(map, box, add_volume, &count);
    return count;
}
