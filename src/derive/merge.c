/* Merges the pieces of an argument, such as a stencil's neighbours and edges, into few regions. */
#include "derive/internal.h"

enum {
    MOST_REGIONS = 32, /* of each kind */
    WIDEST_GAP = 4     /* in work-items */
};

typedef enum leeway {
    EXACTLY,   /* the outer one must not grow */
    ALONGSIDE, /* it may, for one that moves along with it */
    AT_EDGES   /* or for one that only work-items have which it lacks, perhaps by wrapping */
} leeway;

static int64_t id_of(const cwi_reach *reach, cwi_grid grid, int64_t item)
{
    return reach->by_group ? item / cwi_cut_width(grid, reach->follows) : item;
}

static bool move_alike(const cwi_reach *a, const cwi_reach *b, cwi_grid grid)
{
    int64_t width = cwi_cut_width(grid, a->follows);
    return a->scale && a->follows == b->follows && a->divisor == b->divisor &&
           a->scale * (a->by_group ? 1 : width) == b->scale * (b->by_group ? 1 : width);
}

/* The same for whole work-groups. */
static cwi_reach by_groups(cwi_reach reach, cwi_grid grid)
{
    if (!reach.by_group) {
        int64_t width = cwi_cut_width(grid, reach.follows);
        *(reach.scale > 0 ? &reach.high : &reach.low) += reach.scale * (width - 1);
        reach.scale *= width;
        reach.by_group = true;
    }
    return reach;
}

static cwi_span clipped_bounds(const cwi_pattern *pattern, size_t along, cwi_grid grid)
{
    const cwi_reach *reach = &pattern->axes[along];
    cwi_span span = {reach->least, reach->most};
    if (reach->scale && !reach->wraps) {
        cwi_reach_bounds(pattern, along, grid, &span.least, &span.most);
    }
    return (cwi_span){CWI_MAX(span.least, reach->least), CWI_MIN(span.most, reach->most)};
}

/* The `low` and `high` with which `outer` would hold the piece along an axis. */
static cwi_span offsets_for(cwi_reach *outer, const cwi_pattern *piece, size_t along, cwi_grid grid,
                            cwi_span positions)
{
    cwi_reach inner = piece->axes[along];
    if (move_alike(outer, &inner, grid) && (!inner.wraps || outer->wraps)) {
        if (outer->by_group != inner.by_group) {
            *outer = by_groups(*outer, grid);
            inner = by_groups(inner, grid);
        }
        return (cwi_span){inner.low, inner.high};
    }
    int64_t first = outer->scale * id_of(outer, grid, piece->first[outer->follows]);
    int64_t last = outer->scale * id_of(outer, grid, piece->last[outer->follows]);
    return (cwi_span){positions.least * outer->divisor + outer->divisor - 1 - CWI_MAX(first, last),
                      positions.most * outer->divisor - CWI_MIN(first, last)};
}

static int64_t growth(const cwi_reach *outer, cwi_span offsets)
{
    return CWI_MAX(outer->low - offsets.least, 0) + CWI_MAX(offsets.most - outer->high, 0);
}

typedef struct absorption {
    const cwi_pattern *outer, *piece;
    cwi_grid grid;
    leeway leeway;
    bool may_wrap;
    bool may_not_clip;
    size_t grown_fixed_axes;
} absorption;

static int64_t allowed_growth(const absorption *job, const cwi_reach *outer, size_t along)
{
    const cwi_pattern *piece = job->piece;
    const cwi_reach *inner = &piece->axes[along];
    size_t axis = outer->follows;
    int64_t stride = llabs(outer->scale);
    if (job->leeway == EXACTLY) {
        return 0;
    }
    if (!outer->scale || move_alike(outer, inner, job->grid)) {
        bool is_alike = outer->scale || !inner->scale;
        int64_t width = outer->scale && outer->by_group && !inner->by_group ? stride : 0;
        int64_t gap = outer->by_group ? stride : WIDEST_GAP * stride;
        return is_alike ? inner->high - inner->low + 1 + width + gap : 0;
    }
    int64_t ids = id_of(outer, job->grid, piece->last[axis]) -
                  id_of(outer, job->grid, piece->first[axis]) + 1;
    bool is_edge = ids <= WIDEST_GAP || piece->last[axis] < job->outer->first[axis] ||
                   piece->first[axis] > job->outer->last[axis];
    bool is_short = 2 * (piece->last[axis] - piece->first[axis]) <
                    job->outer->last[axis] - job->outer->first[axis];
    return job->leeway == AT_EDGES && is_edge && is_short ? stride * (ids + 1) : 0;
}

static int64_t length_along(const cwi_pattern *pattern, cwi_grid grid, size_t along)
{
    return (int64_t)(pattern->is_flat ? cwi_box_volume(grid.whole) : grid.whole->extent[along]);
}

static bool absorb_axis(absorption *job, size_t along, cwi_reach *outer)
{
    cwi_span positions = clipped_bounds(job->piece, along, job->grid);
    if (outer->divisor > 1 && positions.most > CWI_LARGEST / outer->divisor) {
        return false;
    }
    cwi_span offsets = offsets_for(outer, job->piece, along, job->grid, positions);
    int64_t allowed = allowed_growth(job, outer, along);
    int64_t length = length_along(job->piece, job->grid, along);
    bool may_wrap = outer->scale && outer->divisor == 1 && (outer->wraps || job->may_wrap);
    if (growth(outer, offsets) > allowed && may_wrap) {
        int64_t by = offsets.least < outer->low ? length : -length;
        offsets = (cwi_span){offsets.least + by, offsets.most + by};
        positions = (cwi_span){0, length - 1};
        outer->wraps = true;
    }
    bool is_clipped = positions.least < outer->least || positions.most > outer->most;
    if (growth(outer, offsets) > allowed || (is_clipped && job->may_not_clip)) {
        return false;
    }
    job->grown_fixed_axes += !outer->scale && growth(outer, offsets);
    outer->low = CWI_MIN(outer->low, offsets.least);
    outer->high = CWI_MAX(outer->high, offsets.most);
    outer->least = CWI_MIN(outer->least, positions.least);
    outer->most = CWI_MAX(outer->most, positions.most);
    return true;
}

static bool absorb(absorption job, cwi_pattern *merged)
{
    cwi_pattern flat;
    if (job.outer->is_flat && !job.piece->is_flat) {
        flat = cwi_pattern_flatten(job.piece, job.grid);
        job.piece = &flat;
    }
    *merged = *job.outer;
    bool fits = job.outer->is_flat == job.piece->is_flat;
    for (size_t along = job.outer->is_flat ? 1 : job.grid.whole->rank; fits && along-- > 0;) {
        fits = absorb_axis(&job, along, &merged->axes[along]);
    }
    for (size_t axis = 0; axis < 3; axis++) {
        merged->first[axis] = CWI_MIN(merged->first[axis], job.piece->first[axis]);
        merged->last[axis] = CWI_MAX(merged->last[axis], job.piece->last[axis]);
    }
    return fits && job.grown_fixed_axes <= 1;
}

static bool same_items(const cwi_pattern *a, const cwi_pattern *b)
{
    return memcmp(a->first, b->first, sizeof a->first) == 0 &&
           memcmp(a->last, b->last, sizeof a->last) == 0;
}

bool cwi_pattern_covers(const cwi_pattern *outer, const cwi_pattern *inner, cwi_grid grid)
{
    cwi_pattern merged;
    return absorb((absorption){outer, inner, grid, EXACTLY, .may_not_clip = true}, &merged) &&
           same_items(&merged, outer);
}

static bool follows_nothing(const cwi_pattern *pattern)
{
    return !pattern->axes[0].scale && !pattern->axes[1].scale && !pattern->axes[2].scale;
}

static void take_over(cwi_region *outer, const cwi_region *piece)
{
    outer->mode = outer->mode == piece->mode ? outer->mode : CW_UPDATE;
    outer->access = piece->is_vague && !outer->is_vague ? piece->access : outer->access;
    outer->is_vague |= piece->is_vague;
}

static bool take_in(cwi_region *outer, const cwi_region *piece, cwi_grid grid, leeway given)
{
    if ((outer->mode == CW_READ) != (piece->mode == CW_READ)) {
        return false;
    }
    /* What two work-items write for themselves would become something that both write. */
    if (outer->mode != CW_READ && !same_items(&outer->pattern, &piece->pattern) &&
        (given == AT_EDGES || follows_nothing(&outer->pattern))) {
        given = EXACTLY;
    }
    absorption job = {&outer->pattern, &piece->pattern, grid, given,
                      .may_wrap = given == AT_EDGES && outer->mode == CW_READ};
    cwi_pattern merged;
    if (!absorb(job, &merged)) {
        return false;
    }
    outer->pattern = merged;
    take_over(outer, piece);
    return true;
}

static void remove_piece(cwi_pieces *pieces, size_t index)
{
    pieces->count--;
    memmove(&pieces->items[index], &pieces->items[index + 1],
            (pieces->count - index) * sizeof *pieces->items);
}

/* Makes one flat span of all the reads, or of all the rest. */
static void collapse(cwi_pieces *pieces, bool reads, cwi_grid grid)
{
    cwi_region *hull = NULL;
    for (size_t i = 0; i < pieces->count; i++) {
        cwi_region *piece = &pieces->items[i];
        if ((piece->mode == CW_READ) != reads) {
            continue;
        }
        cwi_pattern flat = cwi_pattern_flatten(&piece->pattern, grid);
        cwi_span span = clipped_bounds(&flat, 0, grid);
        if (hull) {
            span.least = CWI_MIN(span.least, hull->pattern.axes[0].least);
            span.most = CWI_MAX(span.most, hull->pattern.axes[0].most);
            for (size_t axis = 0; axis < 3; axis++) {
                flat.first[axis] = CWI_MIN(flat.first[axis], hull->pattern.first[axis]);
                flat.last[axis] = CWI_MAX(flat.last[axis], hull->pattern.last[axis]);
            }
            take_over(hull, piece);
            remove_piece(pieces, i--);
        }
        hull = hull ? hull : piece;
        flat.axes[0] = cwi_fixed_reach(span.least, span.most);
        hull->pattern = flat;
    }
}

static size_t count_reads(const cwi_pieces *pieces)
{
    size_t count = 0;
    for (size_t i = 0; i < pieces->count; i++) {
        count += pieces->items[i].mode == CW_READ;
    }
    return count;
}

static void merge_all(cwi_pieces *pieces, cwi_grid grid, leeway given)
{
    for (bool has_merged = pieces->count > 1; has_merged;) {
        has_merged = false;
        for (size_t outer = 0; outer < pieces->count; outer++) {
            for (size_t i = pieces->count; i-- > 0;) {
                if (i != outer && take_in(&pieces->items[outer], &pieces->items[i], grid, given)) {
                    remove_piece(pieces, i);
                    outer -= i < outer;
                    has_merged = true;
                }
            }
        }
    }
}

void cwi_pieces_add(cwi_pieces *pieces, const cwi_region *piece, cwi_grid grid)
{
    if (pieces->count == CWI_MOST_PIECES) {
        cwi_pieces_merge(pieces, grid);
    }
    pieces->items[pieces->count++] = *piece;
}

static double items_of(const cwi_region *piece)
{
    double items = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        items *= (double)(piece->pattern.last[axis] - piece->pattern.first[axis] + 1);
    }
    return items;
}

/* Those that most work-items have take in the others. */
static void sort_pieces(cwi_pieces *pieces)
{
    for (size_t i = 1; i < pieces->count; i++) {
        for (size_t at = i; at > 0; at--) {
            cwi_region *pair = &pieces->items[at - 1];
            bool reads = pair[0].mode == CW_READ;
            if (reads == (pair[1].mode == CW_READ) ? items_of(&pair[0]) >= items_of(&pair[1])
                                                   : !reads) {
                break;
            }
            cwi_region first = pair[0];
            pair[0] = pair[1];
            pair[1] = first;
        }
    }
}

void cwi_pieces_merge(cwi_pieces *pieces, cwi_grid grid)
{
    sort_pieces(pieces);
    merge_all(pieces, grid, ALONGSIDE);
    bool has_edges = false;
    for (size_t i = 1; i < pieces->count; i++) {
        has_edges |= !same_items(&pieces->items[i - 1].pattern, &pieces->items[i].pattern);
    }
    if (has_edges) {
        merge_all(pieces, grid, AT_EDGES);
    }
    if (count_reads(pieces) > MOST_REGIONS) {
        collapse(pieces, true, grid);
    }
    if (pieces->count - count_reads(pieces) > MOST_REGIONS) {
        collapse(pieces, false, grid);
    }
}
