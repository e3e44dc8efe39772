/* Works out the values that a loop steps through, and when it ends. */
#include "reader/walk/internal.h"

static bool is_invariant(const cwi_walk *walk, cwi_expression value)
{
    return cwi_node_at(walk, value).loop < walk->loop;
}

static cwi_expression lane_of(cwi_walk *walk, cwi_expression vector, cwi_expression like,
                              size_t lane)
{
    return cwi_lane(walk, vector, lane, cwi_node_at(walk, cwi_node_at(walk, like).a).bits);
}

cwi_expression cwi_carry(cwi_walk *walk, cwi_expression initial)
{
    cwi_expression_node node = cwi_node_at(walk, initial);
    if (node.operation == CWI_POINTER) {
        return cwi_pointer(walk, (cwi_base)node.value, node.index, cwi_carry(walk, node.a));
    }
    if (node.operation == CWI_LANES) {
        cwi_expression lanes[CWI_MOST_LANES];
        for (size_t lane = 0; lane < (size_t)node.value; lane++) {
            lanes[lane] = cwi_carry(walk, lane_of(walk, initial, initial, lane));
        }
        return cwi_lanes(walk, lanes, (size_t)node.value);
    }
    if (!cwi_is_integer(walk, initial)) {
        return 0;
    }
    return cwi_make(walk, (cwi_expression_node){.operation = CWI_CARRIED,
                                                .bits = node.bits,
                                                .a = initial,
                                                .value = (int64_t)walk->nodes.count,
                                                .loop = walk->loop,
                                                .depends = CWI_ON_ITEM});
}

bool cwi_can_settle(const cwi_walk *walk, cwi_expression carried, cwi_expression left)
{
    cwi_expression_node before = cwi_node_at(walk, carried);
    cwi_expression_node after = cwi_node_at(walk, left);
    if (before.operation == CWI_CARRIED) {
        return before.bits == after.bits;
    }
    return before.operation == after.operation && before.value == after.value &&
           (before.operation == CWI_LANES || before.index == after.index);
}

/* What a pass adds to `carried` to arrive at `value`, in the bits of `carried`. Wider arithmetic on
 * the way leaves those bits the same. */
static bool find_step(cwi_walk *walk, cwi_expression carried, cwi_expression value,
                      cwi_expression *step)
{
    unsigned bits = cwi_node_at(walk, carried).bits;
    cwi_expression_node node = cwi_node_at(walk, value);
    if (value == carried) {
        *step = cwi_constant(walk, bits, 0);
        return true;
    }
    if (node.bits < bits || is_invariant(walk, value) || !cwi_walk_goes_on(walk, 1)) {
        return false;
    }
    if (node.operation >= CWI_EXTEND && node.operation <= CWI_TRUNCATE) {
        return find_step(walk, carried, node.a, step);
    }
    cwi_expression other = 0;
    if (node.operation == CWI_SELECT) {
        if (!find_step(walk, carried, node.b, step) || !find_step(walk, carried, node.c, &other) ||
            (*step != other && !is_invariant(walk, node.a))) {
            return false;
        }
        *step = cwi_select(walk, node.a, *step, other);
        return true;
    }
    bool is_second = node.operation == CWI_ADD && is_invariant(walk, node.a);
    other = is_second ? node.a : node.b;
    if ((node.operation != CWI_ADD && node.operation != CWI_SUBTRACT) ||
        !is_invariant(walk, other) ||
        !find_step(walk, carried, is_second ? node.b : node.a, step)) {
        return false;
    }
    *step = cwi_compute(walk, node.operation, *step, cwi_resize(walk, other, bits, true));
    return true;
}

static bool shrinks(const cwi_walk *walk, cwi_expression carried, cwi_expression left)
{
    cwi_expression_node node = cwi_node_at(walk, left);
    int64_t by = 0;
    bool divides = node.operation == CWI_DIVIDE || node.operation == CWI_DIVIDE_UNSIGNED ||
                   node.operation == CWI_SHIFT_RIGHT || node.operation == CWI_SHIFT_RIGHT_UNSIGNED;
    return divides && node.a == carried && cwi_is_constant(walk, node.b, &by) && by > 0;
}

static cwi_expression of_loop(cwi_walk *walk, cwi_operation operation, unsigned bits)
{
    cwi_expression_node node = {
        .operation = (uint8_t)operation, .bits = 64, .index = walk->loop, .depends = CWI_ON_ITEM};
    if (operation == CWI_PASS) {
        node.loop = walk->loop;
    } else {
        const cwi_loop_facts *loop = &walk->loops.items[walk->loop];
        node.a = loop->first;
        node.b = loop->step;
        node.c = loop->bound;
    }
    return cwi_resize(walk, cwi_make(walk, node), bits, true);
}

void cwi_settle(cwi_walk *walk, cwi_expression carried, cwi_expression initial, cwi_expression left)
{
    cwi_expression_node node = cwi_node_at(walk, carried);
    if (node.operation == CWI_POINTER) {
        cwi_settle(walk, node.a, cwi_node_at(walk, initial).a, cwi_node_at(walk, left).a);
        return;
    }
    for (size_t lane = 0; node.operation == CWI_LANES && lane < (size_t)node.value; lane++) {
        cwi_expression own = lane_of(walk, carried, carried, lane);
        cwi_expression first = lane_of(walk, initial, carried, lane);
        cwi_settle(walk, own, first, lane_of(walk, left, carried, lane));
    }
    if (node.operation != CWI_CARRIED) {
        return;
    }
    cwi_expression step = 0;
    if (find_step(walk, carried, left, &step)) {
        node.operation = CWI_ADD;
        node.b = cwi_compute(walk, CWI_MULTIPLY, of_loop(walk, CWI_PASS, node.bits), step);
    } else {
        node.operation = shrinks(walk, carried, left) ? CWI_AT_MOST : CWI_UNKNOWN;
        node.depends |= CWI_ON_GUESS;
    }
    walk->nodes.items[carried] = node;
}

typedef struct progression {
    cwi_expression first, step;
} progression;

static bool find_progression(cwi_walk *walk, cwi_expression value, progression *found)
{
    cwi_expression_node node = cwi_node_at(walk, value);
    bool is_pass = node.operation == CWI_PASS && node.index == walk->loop;
    if (!cwi_is_integer(walk, value) || !cwi_walk_goes_on(walk, 1)) {
        return false;
    }
    if (is_pass || is_invariant(walk, value)) {
        found->first = is_pass ? cwi_constant(walk, node.bits, 0) : value;
        found->step = cwi_constant(walk, node.bits, is_pass);
        return true;
    }
    progression a = {0};
    progression b = {0};
    if (node.operation == CWI_TRUNCATE && find_progression(walk, node.a, &a)) {
        found->first = cwi_resize(walk, a.first, node.bits, true);
        found->step = cwi_resize(walk, a.step, node.bits, true);
        return true;
    }
    bool adds = node.operation == CWI_ADD || node.operation == CWI_SUBTRACT;
    bool scales_first = node.operation == CWI_MULTIPLY || node.operation == CWI_SHIFT_LEFT;
    bool scales_second = node.operation == CWI_MULTIPLY && is_invariant(walk, node.a);
    if (!(adds || scales_second || (scales_first && is_invariant(walk, node.b))) ||
        !find_progression(walk, node.a, &a) || !find_progression(walk, node.b, &b)) {
        return false;
    }
    found->first = cwi_compute(walk, node.operation, a.first, b.first);
    found->step = cwi_compute(walk, node.operation, scales_second ? a.first : a.step,
                              adds || scales_second ? b.step : b.first);
    return true;
}

static bool count_by(cwi_walk *walk, cwi_expression atom, bool holds, cwi_loop_facts *loop)
{
    cwi_expression_node test = cwi_node_at(walk, atom);
    if (test.operation < CWI_LESS || test.operation > CWI_EQUAL ||
        is_invariant(walk, test.a) == is_invariant(walk, test.b) ||
        (test.operation == CWI_EQUAL && holds)) {
        return false;
    }
    bool is_second = is_invariant(walk, test.a);
    cwi_expression counter = is_second ? test.b : test.a;
    cwi_expression_node outer = cwi_node_at(walk, counter);
    bool is_widened = outer.operation == CWI_EXTEND || outer.operation == CWI_EXTEND_UNSIGNED;
    progression found;
    if (!find_progression(walk, is_widened ? outer.a : counter, &found)) {
        return false;
    }
    static const uint8_t relations[2][2] = {{CWI_DOWN_TO, CWI_BELOW}, {CWI_UP_TO, CWI_ABOVE}};
    *loop = (cwi_loop_facts){
        .first = found.first,
        .step = found.step,
        .bound = is_second ? test.a : test.b,
        .relation = test.operation == CWI_EQUAL ? CWI_UNEQUAL : relations[is_second][holds],
        .compares_signed = test.operation != CWI_LESS_UNSIGNED,
    };
    /* An end that is reckoned from the start makes the count the same wherever that is. */
    cwi_expression_node end = cwi_node_at(walk, loop->bound);
    if (!is_widened && end.operation == CWI_ADD && (end.a == found.first || end.b == found.first) &&
        test.operation == CWI_EQUAL) {
        loop->bound = end.a == found.first ? end.b : end.a;
        loop->first = cwi_constant(walk, end.bits, 0);
    }
    loop->is_signed = is_widened ? outer.operation == CWI_EXTEND : loop->compares_signed;
    return true;
}

/* An atom that must hold, or must not, lies on every path of the diagram to its truth. */
void cwi_count_loop(cwi_walk *walk, cwi_expression stays)
{
    cwi_loop_facts best = {0};
    for (cwi_expression at = stays; at > CWI_TRUE && !walk->has_stopped;) {
        cwi_expression_node node = cwi_node_at(walk, at);
        bool holds = node.b != CWI_FALSE;
        cwi_expression literal = cwi_truth_of(walk, node.a);
        literal = holds ? literal : cwi_not(walk, literal);
        bool is_wanted = !best.relation || cwi_node_at(walk, best.bound).depends & CWI_ON_UNKNOWNS;
        if (is_wanted && cwi_implies(walk, stays, literal) &&
            count_by(walk, node.a, holds, &best)) {
            best.is_only_exit = stays == literal;
        }
        at = holds ? node.b : node.c;
    }
    walk->loops.items[walk->loop] = best;
}

cwi_expression cwi_after_loop(cwi_walk *walk, cwi_expression value, uint32_t outer)
{
    cwi_expression_node node = cwi_node_at(walk, value);
    progression found;
    if (is_invariant(walk, value)) {
        return value;
    }
    if (node.operation == CWI_POINTER) {
        cwi_expression offset = cwi_after_loop(walk, node.a, outer);
        if (!offset) {
            uint32_t inner = walk->loop;
            walk->loop = outer;
            offset = cwi_unknown(walk, 64, CWI_ON_GUESS);
            walk->loop = inner;
        }
        return cwi_pointer(walk, (cwi_base)node.value, node.index, offset);
    }
    if (!walk->loops.items[walk->loop].is_only_exit || !find_progression(walk, value, &found)) {
        return 0;
    }
    cwi_expression trips = of_loop(walk, CWI_TRIPS, node.bits);
    return cwi_compute(walk, CWI_ADD, found.first,
                       cwi_compute(walk, CWI_MULTIPLY, trips, found.step));
}
