/* Follows a pointer to what it points to, and notes what is done to a parameter's array. */
#include "reader/walk/internal.h"

enum { MOST_SIGHTINGS = 4096 };

static void sight(cwi_walk *walk, cwi_expression_node pointer, const cwi_motion *motion,
                  cwi_expression when)
{
    cwi_sighting sighting = {
        .access = {.parameter = pointer.index,
                   .offset = pointer.a,
                   .length = motion->length,
                   .guard = cwi_both(walk, walk->path.guard, when),
                   .accumulates = motion->accumulates,
                   .certainty = motion->has_gaps ? CWI_PERHAPS : CWI_CERTAIN,
                   .reads = motion->reads,
                   .writes = motion->writes,
                   .reads_first = motion->reads && !walk->has_written && !walk->loop,
                   .is_blind = motion->is_blind,
                   .is_padded = motion->is_padded},
        .location = walk->location,
        .is_in_loop = walk->loop,
    };
    walk->has_written |= motion->writes;
    if (walk->sightings.count == MOST_SIGHTINGS) {
        cwi_give_up(walk, "lies past the %d accesses that are followed", MOST_SIGHTINGS);
    } else {
        cwi_walk_got(walk, CWI_PUSH(walk->sightings, sighting));
    }
}

static cwi_expression in_table(cwi_walk *walk, cwi_expression_node pointer, const cwi_ir_type *type)
{
    const cwi_ir_table *table = walk->tables.items[pointer.index];
    int64_t offset = 0;
    if (type->bits != table->bits) {
        return cwi_unknown_of(walk, type, CWI_ON_GUESS);
    }
    if (cwi_is_constant(walk, pointer.a, &offset) && (size_t)offset % type->size == 0 &&
        (size_t)offset / type->size < table->count) {
        return cwi_constant(walk, table->bits, table->values[(size_t)offset / type->size]);
    }
    return cwi_between(walk, table->bits, table->values, table->count);
}

/* Returns what stands for the loaded value. */
static cwi_expression follow_floats(cwi_walk *walk, cwi_float_place *place, cwi_expression pointer,
                                    const cwi_motion *motion, cwi_expression loaded)
{
    cwi_expression_node node = cwi_node_at(walk, loaded);
    if (motion->writes) {
        unsigned stored = cwi_products_of(walk, motion->stores);
        cwi_note_store(walk, place, pointer, motion->products ? *motion->products : stored);
    } else if (motion->products) {
        *motion->products |= cwi_note_load(walk, place, pointer);
    } else if (motion->loads && node.bits == CWI_OPAQUE) {
        return cwi_unknown(walk, CWI_OPAQUE, node.depends | cwi_note_load(walk, place, pointer));
    }
    return loaded;
}

static cwi_expression in_private(cwi_walk *walk, cwi_expression pointer, const cwi_motion *motion,
                                 cwi_expression when)
{
    int64_t length = 0;
    cwi_float_place *place = &walk->privates.items[cwi_node_at(walk, pointer).index].floats;
    cwi_expression loaded = motion->loads ? cwi_private_load(walk, pointer, motion->loads) : 0;
    if (!motion->loads || (cwi_node_at(walk, loaded).depends & CWI_ON_GUESS)) {
        loaded = follow_floats(walk, place, pointer, motion, loaded);
    }
    if (motion->writes) {
        size_t size = cwi_is_constant(walk, motion->length, &length) ? (size_t)length : SIZE_MAX;
        cwi_private_store(walk, pointer, size, motion->stores, when);
    }
    return loaded;
}

static cwi_expression go(cwi_walk *walk, cwi_expression pointer, unsigned space,
                         const cwi_motion *motion, cwi_expression when)
{
    cwi_expression_node node = cwi_node_at(walk, pointer);
    bool is_reached = cwi_both(walk, walk->path.guard, when) != CWI_FALSE;
    unsigned depends = CWI_ON_GUESS;
    cwi_float_place *place = &(cwi_float_place){0};
    if (!is_reached || !cwi_walk_goes_on(walk, 1)) {
        return motion->loads ? cwi_unknown_of(walk, motion->loads, depends) : 0;
    }
    if (node.operation == CWI_SELECT && node.bits == CWI_ADDRESS) {
        cwi_expression yes = go(walk, node.b, space, motion, cwi_both(walk, when, node.a));
        cwi_expression no = go(walk, node.c, space, motion, cwi_if(walk, node.a, CWI_FALSE, when));
        return motion->loads ? cwi_select(walk, node.a, yes, no) : 0;
    }
    if (space == CWI_IN_LOCAL || (node.operation == CWI_POINTER && node.value == CWI_TO_LOCAL)) {
        walk->facts->effects |= CWI_DOES_LOCAL;
        place = &walk->floats.local;
    } else if (node.operation != CWI_POINTER) {
        cwi_give_up(walk, "goes through a pointer that cannot be traced to an argument");
    } else if (node.value == CWI_TO_PRIVATE) {
        return in_private(walk, pointer, motion, when);
    } else if (node.value == CWI_TO_TABLE && motion->loads) {
        return in_table(walk, node, motion->loads);
    } else if (node.value == CWI_TO_PARAMETER) {
        sight(walk, node, motion, when);
        depends = CWI_ON_MEMORY;
        place = &walk->floats.parameters[node.index % 64];
    } else if (node.value == CWI_TO_VARIABLE && node.index != CWI_IN_CONSTANT) {
        walk->facts->effects |= CWI_DOES_GLOBALS;
    }
    cwi_expose_address(walk, motion->stores);
    cwi_expression loaded = motion->loads ? cwi_unknown_of(walk, motion->loads, depends) : 0;
    return follow_floats(walk, place, pointer, motion, loaded);
}

cwi_expression cwi_go_through(cwi_walk *walk, cwi_expression pointer, unsigned space,
                              const cwi_motion *motion)
{
    return go(walk, pointer, space, motion, CWI_TRUE);
}

void cwi_go_anywhere(cwi_walk *walk, cwi_expression pointer, unsigned space, bool writes)
{
    cwi_motion motion = {.length = cwi_constant(walk, 64, 1),
                         .reads = true,
                         .writes = writes,
                         .is_blind = true,
                         .has_gaps = true};
    cwi_expression anywhere = cwi_unknown(walk, 64, CWI_ON_GUESS);
    cwi_go_through(walk, cwi_move_pointer(walk, pointer, anywhere), space, &motion);
}

void cwi_expose_address(cwi_walk *walk, cwi_expression pointer)
{
    cwi_expression_node node = cwi_node_at(walk, pointer);
    if (node.bits != CWI_ADDRESS || !cwi_walk_goes_on(walk, 1)) {
        return;
    }
    if (node.operation == CWI_SELECT) {
        cwi_expose_address(walk, node.b);
        cwi_expose_address(walk, node.c);
    } else if (node.value == CWI_TO_PARAMETER) {
        cwi_go_anywhere(walk, pointer, CWI_IN_GLOBAL, false);
    }
}

static cwi_expression is_null(cwi_walk *walk, cwi_expression_node pointer)
{
    int64_t offset = 0;
    if (pointer.value != CWI_TO_PARAMETER || !cwi_is_constant(walk, pointer.a, &offset) || offset) {
        return cwi_unknown(walk, 1, CWI_ON_GUESS);
    }
    cwi_expression_node atom = {.operation = CWI_IS_NULL, .bits = 1, .index = pointer.index};
    return cwi_truth_of(walk, cwi_make(walk, atom));
}

cwi_expression cwi_compare_pointers(cwi_walk *walk, cwi_operation operation, cwi_expression a,
                                    cwi_expression b)
{
    cwi_expression_node left = cwi_node_at(walk, a);
    cwi_expression_node right = cwi_node_at(walk, b);
    if (left.operation == CWI_POINTER && right.operation == CWI_POINTER) {
        if (left.value == right.value && left.index == right.index &&
            (left.value == CWI_TO_PARAMETER || left.value == CWI_TO_PRIVATE)) {
            return cwi_compute(walk, operation == CWI_EQUAL ? CWI_EQUAL : CWI_LESS, left.a,
                               right.a);
        }
        if (operation == CWI_EQUAL &&
            (left.value == CWI_TO_NOTHING || right.value == CWI_TO_NOTHING)) {
            return is_null(walk, left.value == CWI_TO_NOTHING ? right : left);
        }
    }
    cwi_expose_address(walk, a);
    cwi_expose_address(walk, b);
    return cwi_unknown(walk, 1, CWI_ON_GUESS);
}
