/* Goes through the cases of one argument's accesses, and makes its regions of them. */
#include "derive/internal.h"

enum {
    MOST_CASES = 512,    /* of one access */
    MOST_WORK = 1 << 20, /* of one launch; what is left then is whole */
    MOST_PLANES = 32     /* that get a region each */
};

typedef struct inquiry {
    cwi_deriver *job;
    const cwi_given_argument *argument;
    size_t first, past;
    cwi_shape shape;
    bool only_projects; /* onto rows that have been guessed */
    bool is_too_narrow;
    bool only_accumulates;
    uint8_t accumulates;
    int64_t pitch; /* the longest stride of a write that is not an id's */
    cwi_item_bytes item_bytes;
} inquiry;

static const cwi_access_facts *access_at(const inquiry *of, size_t index)
{
    return &of->job->evaluator.facts->accesses.items[index];
}

/* A loop over a few planes of a structure of arrays, or a few strides of the grid, would make each
 * part span them all. */
static void separate_planes(inquiry *of, cwi_form *start)
{
    cwi_space *space = &of->job->evaluator.space;
    size_t widest = 0;
    for (size_t i = 0; i < start->count; i++) {
        widest = llabs(start->factors[i]) > llabs(start->factors[widest]) ? i : widest;
    }
    if (start->count < 2 || start->variables[0] >= CWI_PLACE_X ||
        start->variables[widest] < CWI_FIRST_FREE || cwi_form_is_vague(space, start)) {
        return;
    }
    size_t variable = start->variables[widest];
    cwi_span planes = space->variables[variable].span;
    cwi_span ids = space->variables[start->variables[0]].span;
    bool is_apart =
        llabs(start->factors[widest]) / llabs(start->factors[0]) >= ids.most - ids.least;
    bool is_quotient = false;
    for (size_t i = 0; i < space->division_count; i++) {
        is_quotient |= space->divisions[i].quotient == variable;
    }
    if (is_apart && !is_quotient && planes.most - planes.least < MOST_PLANES) {
        size_t plane = cwi_choose(space, (size_t)(planes.most - planes.least + 1));
        cwi_fix(space, variable, planes.least + (int64_t)plane);
        cwi_simplify(space, start, true);
    }
}

static void note_item_bytes(inquiry *of, const cwi_access_facts *access,
                            const cwi_footprint *footprint)
{
    const cwi_evaluator *evaluator = &of->job->evaluator;
    if (!of->only_projects && !evaluator->space.is_empty && footprint->length > 0) {
        cwi_item_bytes bytes = cwi_item_bytes_of(&evaluator->space, evaluator->launch, footprint);
        bytes.is_written = access->writes;
        cwi_item_bytes_add(&of->item_bytes, &bytes);
    }
}

/* False if the case is empty. */
static bool evaluate_case(inquiry *of, const cwi_access_facts *access, cwi_footprint *footprint)
{
    cwi_evaluator *evaluator = &of->job->evaluator;
    cwi_space *space = &evaluator->space;
    int64_t unit = of->argument->is_image ? of->shape.element_bytes : 1;
    cwi_evaluator_begin_case(evaluator);
    cwi_assume(evaluator, access->guard);
    if (space->is_empty) {
        return false;
    }
    footprint->start = *cwi_evaluate(evaluator, access->offset);
    cwi_span lengths = cwi_span_of(space, cwi_evaluate(evaluator, access->length));
    cwi_form_scale(&footprint->start, unit);
    cwi_form_shift(&footprint->start, (int64_t)of->argument->offset);
    cwi_simplify(space, &footprint->start, true);
    footprint->length = CWI_MIN(lengths.most, CWI_LARGEST) * unit;
    if (lengths.least < 0) {
        footprint->length = CWI_LARGEST;
    }
    note_item_bytes(of, access, footprint);
    if (!of->only_projects && !footprint->start.is_wild && of->shape.grid.whole->rank == 1) {
        separate_planes(of, &footprint->start);
    }
    space->is_inexact |= lengths.least != lengths.most || footprint->start.is_wild;
    return !space->is_empty && footprint->length > 0;
}

/* The last byte that is surely touched, from the start. */
static int64_t sure_extra(const cwi_access_facts *access, const cwi_footprint *footprint)
{
    return footprint->length - 1 - (access->is_padded ? footprint->length / 4 : 0);
}

static void look_outside(inquiry *of, size_t index, const cwi_footprint *footprint)
{
    const cwi_access_facts *access = access_at(of, index);
    cwi_space *space = &of->job->evaluator.space;
    int64_t first = (int64_t)of->argument->offset;
    int64_t last = first + (int64_t)of->argument->bytes - 1 - sure_extra(access, footprint);
    cwi_span span = cwi_span_of(space, &footprint->start);
    for (int is_greatest = 1; is_greatest >= 0 && !of->job->outside.is_found; is_greatest--) {
        cwi_witness witness = {.writes = access->writes, .access = (uint32_t)index};
        if ((is_greatest ? span.most > last : span.least < first) &&
            cwi_find_witness(space, &footprint->start, is_greatest, false, &witness) &&
            (witness.offset > last || witness.offset < first)) {
            witness.is_found = true;
            witness.offset += (witness.offset < first ? 0 : sure_extra(access, footprint)) - first;
            of->job->outside = witness;
        }
    }
}

static bool is_covered(const inquiry *of, const cwi_access_facts *access,
                       const cwi_pattern *pattern)
{
    for (size_t i = 0; i < of->argument->declared_count; i++) {
        const cwi_region *declared = &of->argument->declared[i];
        if ((!access->writes || declared->mode != CW_READ) &&
            (!access->reads || declared->mode != CW_WRITE) &&
            cwi_pattern_covers(&declared->pattern, pattern, of->shape.grid)) {
            return true;
        }
    }
    return false;
}

/* Where only the data decides, the user may know what a fixed box holds, or how long a loop runs.
 * What a work-item touches beside its own elements, they have overlooked. */
static bool counts_as_proof(const inquiry *of, const cwi_access_facts *access,
                            const cwi_form *start)
{
    bool follows = false;
    for (size_t i = 0; i < of->argument->declared_count; i++) {
        follows |= !of->argument->declared[i].is_fixed;
    }
    return access->certainty == CWI_CERTAIN ||
           (access->certainty == CWI_FOR_SOME_DATA && follows && start->count &&
            start->variables[0] < CWI_PLACE_X &&
            start->variables[start->count - 1] < CWI_FIRST_FREE);
}

static void look_undeclared(inquiry *of, size_t index, const cwi_footprint *footprint)
{
    const cwi_access_facts *access = access_at(of, index);
    for (unsigned trial = 0; trial < 8 && !of->is_too_narrow; trial++) {
        bool is_greatest = trial & 1;
        cwi_witness witness = {.is_found = true, .writes = trial & 4, .access = (uint32_t)index};
        if (!(witness.writes ? access->writes : access->reads) ||
            !cwi_find_witness(&of->job->evaluator.space, &footprint->start, is_greatest,
                              !(trial & 2), &witness)) {
            continue;
        }
        witness.offset += is_greatest ? sure_extra(access, footprint) : 0;
        int64_t element = cwi_floor_divide(witness.offset, of->shape.element_bytes);
        of->is_too_narrow = element >= of->shape.elements.least &&
                            element <= of->shape.elements.most &&
                            !cwi_is_declared(of->argument, &of->shape, &witness, (size_t)element,
                                             !access->reads_first);
        witness.offset -= (int64_t)of->argument->offset;
        if (of->is_too_narrow && !of->job->undeclared.is_found) {
            of->job->undeclared = witness;
        }
    }
}

static void note_write(inquiry *of, const cwi_access_facts *access, const cwi_footprint *footprint)
{
    const cwi_space *space = &of->job->evaluator.space;
    for (size_t i = 0; i < footprint->start.count; i++) {
        if (footprint->start.variables[i] >= CWI_PLACE_X) {
            of->pitch = CWI_MAX(of->pitch, llabs(footprint->start.factors[i]));
        }
    }
    if (!space->is_inexact && access->certainty == CWI_CERTAIN && !access->reads) {
        cwi_filled_add(&of->job->filled, space, footprint);
    }
}

static void add_case(inquiry *of, size_t index, const cwi_footprint *footprint)
{
    const cwi_access_facts *access = access_at(of, index);
    cwi_space *space = &of->job->evaluator.space;
    bool is_exact = !space->is_inexact && !of->only_projects;
    if (is_exact && access->certainty == CWI_CERTAIN && !of->argument->is_image) {
        look_outside(of, index, footprint);
    }
    cwi_region piece;
    if (of->argument->role < CWI_BARE || !of->argument->bytes ||
        !cwi_project(space, footprint, &of->shape, &piece.pattern)) {
        return;
    }
    piece.mode = !access->writes ? CW_READ : access->reads ? CW_UPDATE : CW_WRITE;
    piece.is_vague = cwi_form_is_vague(space, &footprint->start);
    piece.access = (uint32_t)index;
    bool is_bare = of->argument->role == CWI_BARE;
    cwi_pieces_add(&of->job->pieces, &piece, of->shape.grid);
    if (!is_bare && is_exact && counts_as_proof(of, access, &footprint->start) &&
        !is_covered(of, access, &piece.pattern)) {
        look_undeclared(of, index, footprint);
    }
    if (is_bare && access->writes && !of->only_projects) {
        note_write(of, access, footprint);
    }
    of->only_accumulates &= access->accumulates &&
                            (!of->accumulates || of->accumulates == access->accumulates) &&
                            footprint->length == (int64_t)of->argument->summand_bytes;
    of->accumulates = access->accumulates;
}

static void collect(inquiry *of)
{
    cwi_evaluator *evaluator = &of->job->evaluator;
    cwi_space *space = &evaluator->space;
    of->job->pieces.count = 0;
    for (size_t index = of->first; index < of->past; index++) {
        const cwi_access_facts *access = access_at(of, index);
        cwi_footprint footprint;
        bool is_left = true;
        space->choice_count = 0;
        space->has_too_many_choices = false;
        for (size_t cases = 0; is_left && cases < MOST_CASES && evaluator->steps < MOST_WORK;
             cases++) {
            if (evaluate_case(of, access, &footprint)) {
                add_case(of, index, &footprint);
            }
            is_left = cwi_space_advance(space);
            evaluator->steps += 16;
        }
        if (is_left || space->has_too_many_choices) {
            const cwi_evaluated *length = &evaluator->values[access->length];
            cwi_evaluator_begin_case(evaluator);
            space->is_inexact = true;
            footprint = (cwi_footprint){cwi_wild_form(), length->is_exact ? length->exact : 1};
            note_item_bytes(of, access, &footprint);
            add_case(of, index, &footprint);
        }
    }
}

static uint8_t apart_axes(const inquiry *of)
{
    const cwi_pieces *pieces = &of->job->pieces;
    unsigned axes = (1U << of->job->evaluator.launch->rank) - 1;
    for (size_t i = 0; i < pieces->count && pieces->items[i].mode != CW_READ; i++) {
        for (size_t j = i; j < pieces->count; j++) {
            for (unsigned axis = 0; axis < 3; axis++) {
                if ((axes >> axis & 1) &&
                    !cwi_patterns_keep_apart(&pieces->items[i].pattern, &pieces->items[j].pattern,
                                             of->shape.grid, axis)) {
                    axes &= ~(1U << axis);
                }
            }
        }
    }
    return (uint8_t)axes;
}

/* A tile of a flat array is many rows, and the spans of two tiles overlap where those do not. */
static uint8_t woven_axes(const inquiry *of)
{
    int64_t row = of->pitch / of->shape.element_bytes;
    if (row < 2 || of->pitch % of->shape.element_bytes) {
        return 0;
    }
    size_t elements = cwi_box_volume(of->argument->whole);
    cw_box rows = {2, {0}, {(size_t)row, (elements + (size_t)row - 1) / (size_t)row, 1}};
    inquiry guess = *of;
    guess.only_projects = true;
    guess.shape.grid.whole = &rows;
    guess.shape.elements = (cwi_span){0, (int64_t)cwi_box_volume(&rows) - 1};
    cwi_pieces *pieces = &of->job->pieces;
    cwi_pieces kept;
    kept.count = pieces->count;
    memcpy(kept.items, pieces->items, kept.count * sizeof *kept.items);
    collect(&guess);
    cwi_pieces_merge(pieces, guess.shape.grid);
    uint8_t axes = apart_axes(&guess);
    pieces->count = kept.count;
    memcpy(pieces->items, kept.items, kept.count * sizeof *kept.items);
    return axes;
}

/* A write that leaves some of its region is an update, which holds the reads within it. */
static void settle_modes(const inquiry *of)
{
    cwi_pieces *pieces = &of->job->pieces;
    cwi_grid grid = of->shape.grid;
    for (size_t i = 0; i < pieces->count && pieces->items[i].mode != CW_READ; i++) {
        cwi_region *write = &pieces->items[i];
        if (!cwi_filled_holds(&of->job->filled, &write->pattern, &of->shape)) {
            write->mode = CW_UPDATE;
        }
        for (size_t j = pieces->count; j-- > i && pieces->items[j].mode == CW_READ;) {
            const cwi_pattern *read = &pieces->items[j].pattern;
            if (cwi_pattern_covers(&write->pattern, read, grid) &&
                (write->mode == CW_UPDATE || cwi_pattern_covers(read, &write->pattern, grid))) {
                write->mode = CW_UPDATE;
                pieces->items[j] = pieces->items[--pieces->count];
            }
        }
    }
}

static unsigned axes_with_groups(const cwi_given_launch *launch)
{
    unsigned axes = 0;
    for (unsigned axis = 0; axis < launch->rank; axis++) {
        axes |= launch->range[axis] > CWI_MAX(launch->local[axis], 1) ? 1U << axis : 0;
    }
    return axes;
}

static void conclude_bare(inquiry *of, cwi_derived_argument *derived)
{
    const cwi_given_launch *launch = of->job->evaluator.launch;
    cwi_pieces *pieces = &of->job->pieces;
    unsigned cuttable = axes_with_groups(launch);
    derived->apart_axes = derived->woven_axes = apart_axes(of);
    if (!cuttable || (derived->apart_axes & cuttable)) {
        return;
    }
    if (of->only_accumulates) {
        pieces->count = 1;
        pieces->items[0].mode = of->accumulates;
        pieces->items[0].pattern = cwi_fixed_pattern(of->argument->whole, launch->range);
        derived->apart_axes = derived->woven_axes = (uint8_t)((1U << launch->rank) - 1);
    } else if (!pieces->items[0].is_vague) {
        derived->woven_axes |= woven_axes(of);
    }
}

static cwi_shape shape_of(const cwi_given_launch *launch, const cwi_given_argument *argument)
{
    size_t each = CWI_MAX(argument->element_bytes, 1);
    return (cwi_shape){
        .grid = {argument->whole, launch->local},
        .element_bytes = (int64_t)each,
        .elements = {(int64_t)(argument->offset / each),
                     (int64_t)((argument->offset + argument->bytes + each - 1) / each) - 1},
        .longest_side =
            (int64_t)CWI_MAX(launch->range[0], CWI_MAX(launch->range[1], launch->range[2])),
    };
}

cwi_derived_argument cwi_derive_argument(cwi_deriver *job, size_t first, size_t past)
{
    const cwi_given_launch *launch = job->evaluator.launch;
    const cwi_given_argument *argument =
        &launch->arguments[job->evaluator.facts->accesses.items[first].parameter];
    inquiry of = {job, argument, first, past, shape_of(launch, argument), .only_accumulates = true};
    job->filled.count = 0;
    collect(&of);
    cwi_derived_argument derived = {.is_too_narrow = of.is_too_narrow, .item_bytes = of.item_bytes};
    if (argument->role != CWI_BARE && !of.is_too_narrow) {
        job->pieces.count = 0;
        return derived;
    }
    cwi_pieces_merge(&job->pieces, of.shape.grid);
    settle_modes(&of);
    if (argument->role == CWI_BARE) {
        conclude_bare(&of, &derived);
    }
    for (size_t i = 0; i < job->pieces.count; i++) {
        cwi_region *region = &job->pieces.items[i];
        region->is_box = cwi_pattern_bounds(&region->pattern, of.shape.grid, &region->box);
        region->is_fixed =
            region->is_box && cwi_pattern_is_fixed(&region->pattern, of.shape.grid, launch->range);
    }
    derived.region_count = (uint32_t)job->pieces.count;
    return derived;
}
