/* Runs a launch, one work-item after another, and records what each of them touches. */
#include "generated/oracle/interpret.h"

#include "generated/fatal.h"
#include "generated/oracle/arithmetic.h"

#include <setjmp.h>

enum { MOST_PASSES = 20000, LARGEST_GROUP = 256 };

/* A struct or a vector goes on into `more`. */
typedef struct value {
    int64_t number;
    int64_t more;
} value;

typedef enum flow { FLOW_ON, FLOW_BREAK, FLOW_CONTINUE, FLOW_RETURN } flow;

typedef struct machine {
    const launch *run;
    record *record;
    jmp_buf stopped;
    size_t passes; /* through loops, by all work-items */
    size_t item[3];
    uint64_t serial; /* of the work-item, among all that were ever run */
    value old;
    value returned;
    uint8_t *private_memory;

    uint64_t first_serial;
    uint64_t writers[POINTER_COUNT][ARRAY_REACH];
    uint8_t private_memories[LARGEST_GROUP][PRIVATE_BYTES];
    uint8_t local_memory[LOCAL_BYTES];
} machine;

static value evaluate(machine *state, const node *at);
static flow execute(machine *state, const node *at);

_Noreturn static void stop(machine *state, outcome why)
{
    longjmp(state->stopped, (int)why);
}

static uint8_t *touch_array(machine *state, size_t offset, touch made)
{
    record *out = state->record;
    size_t used = state->run->array_of[made.position];
    size_t end = offset + made.bytes;
    if (out->touch_count == MOST_TOUCHES) {
        stop(state, OUTCOME_UNDEFINED);
    }
    if (end > out->reach[used]) {
        size_t known = out->reach[used];
        memcpy(&out->contents[used][known], state->run->arrays[used].initial + known, end - known);
        out->reach[used] = end;
    }
    for (size_t i = 0; i < made.bytes; i++) {
        uint64_t *writer = &state->writers[used][offset + i];
        made.own |= (uint16_t)((*writer == state->serial) << i);
        *writer = made.kind == TOUCH_WRITE ? state->serial : *writer;
    }
    made.offset = (uint32_t)offset;
    for (size_t axis = 0; axis < 3; axis++) {
        made.item[axis] = (uint8_t)state->item[axis];
    }
    out->touches[out->touch_count++] = made;
    return &out->contents[used][offset];
}

static size_t alignment_of(const node *access)
{
    const c_type *held = access->type;
    if (held->kind == TYPE_STRUCT) {
        return held->fields[0].type->bytes;
    }
    return held->kind == TYPE_VECTOR && access->number ? held->target->bytes : held->bytes;
}

static uint8_t *locate(machine *state, const node *access, int64_t address, touch_kind kind)
{
    size_t bytes = access->type->bytes;
    size_t memory = (size_t)(address + ((int64_t)1 << (MEMORY_SHIFT - 1))) >> MEMORY_SHIFT;
    size_t offset = (size_t)(address - address_in(memory, 0));
    if (memory == MEMORY_PRIVATE && offset <= PRIVATE_BYTES - bytes) {
        return &state->private_memory[offset];
    }
    if (memory == MEMORY_LOCAL && offset <= LOCAL_BYTES - bytes) {
        return &state->local_memory[offset];
    }
    if (memory < MEMORY_ARGUMENT || (offset & (alignment_of(access) - 1))) {
        stop(state, OUTCOME_UNDEFINED);
    }
    if (offset > ARRAY_REACH - bytes) {
        stop(state, OUTCOME_OUTSIDE);
    }
    return touch_array(state, offset,
                       (touch){.position = (uint8_t)(memory - MEMORY_ARGUMENT),
                               .kind = (uint8_t)kind,
                               .bytes = (uint8_t)bytes,
                               .flavour = (uint8_t)alignment_of(access),
                               .is_signed = access->type->is_signed});
}

/* The machine is little-endian, like every device that the tests run on. */
static value fetch(const uint8_t *from, const c_type *held)
{
    if (held->bytes == 4) {
        uint32_t word = 0;
        memcpy(&word, from, 4);
        return (value){held->is_signed ? (int64_t)(int32_t)word : (int64_t)word, 0};
    }
    if (held->bytes == 8) {
        int64_t wide = 0;
        memcpy(&wide, from, 8);
        return (value){wide, 0};
    }
    value found = {0, 0};
    memcpy(&found, from, held->bytes);
    found.number = held->kind == TYPE_INTEGER ? narrowed(found.number, held) : found.number;
    return found;
}

static value put(uint8_t *to, const c_type *held, value stored)
{
    memcpy(to, &stored, held->bytes);
    return stored;
}

static int64_t number_of(machine *state, const node *at)
{
    return at->operation == OP_CONSTANT ? at->number : evaluate(state, at).number;
}

static value assign(machine *state, const node *at)
{
    int64_t address = number_of(state, at->a);
    value old = {0, 0};
    if (at->operation == OP_MODIFY) {
        old = state->old = fetch(locate(state, at, address, TOUCH_READ), at->type);
    }
    value stored = evaluate(state, at->b);
    put(locate(state, at, address, TOUCH_WRITE), at->type, stored);
    return at->operation == OP_MODIFY && at->number ? old : stored;
}

static value call(machine *state, const node *at)
{
    value arguments[MOST_PARAMETERS];
    const node *stores[MOST_PARAMETERS];
    size_t count = 0;
    for (const node *one = at->a; one; one = one->next) {
        stores[count] = one;
        arguments[count++] = evaluate(state, one->b);
    }
    for (size_t i = 0; i < count; i++) {
        put(locate(state, stores[i], stores[i]->a->number, TOUCH_WRITE), stores[i]->type,
            arguments[i]);
    }
    execute(state, at->b);
    return state->returned;
}

static value make_vector(machine *state, const node *at)
{
    value made = {0, 0};
    uint8_t *to = (uint8_t *)&made;
    for (const node *lane = at->a; lane; lane = lane->next) {
        put(to, lane->type, evaluate(state, lane));
        to += lane->type->bytes;
    }
    return made;
}

static value do_lanewise(machine *state, const node *at)
{
    const c_type *lane = at->type->target;
    value left = evaluate(state, at->a);
    value right = evaluate(state, at->b);
    for (size_t offset = 0; offset < at->type->bytes; offset += lane->bytes) {
        uint8_t *place = (uint8_t *)&left + offset;
        value other =
            at->b->type->kind == TYPE_VECTOR ? fetch((uint8_t *)&right + offset, lane) : right;
        if (!calculate((opcode)at->number, lane, fetch(place, lane).number, other.number,
                       &other.number)) {
            stop(state, OUTCOME_UNDEFINED);
        }
        put(place, lane, other);
    }
    return left;
}

static size_t answer(machine *state, query asked, size_t axis)
{
    const launch *run = state->run;
    if (axis > 2) {
        stop(state, OUTCOME_UNDEFINED);
    }
    state->record->observed_groups |= asked >= QUERY_LOCAL_ID;
    switch (asked) {
    case QUERY_GLOBAL_ID:
        return run->offset[axis] + state->item[axis];
    case QUERY_GLOBAL_SIZE:
        return run->range[axis];
    case QUERY_GLOBAL_OFFSET:
        return run->offset[axis];
    case QUERY_WORK_DIM:
        return run->rank;
    case QUERY_LOCAL_ID:
        return state->item[axis] % run->local[axis];
    case QUERY_LOCAL_SIZE:
        return run->local[axis];
    case QUERY_GROUP_ID:
        return state->item[axis] / run->local[axis];
    default:
        return run->range[axis] / run->local[axis];
    }
}

static value do_atomic(machine *state, const node *at)
{
    static const struct {
        opcode operation;
        touch_kind kind;
    } meanings[ATOMIC_COUNT] = {{OP_ADD, TOUCH_SUM},     {OP_SUBTRACT, TOUCH_SUM},
                                {OP_ADD, TOUCH_SUM},     {OP_SUBTRACT, TOUCH_SUM},
                                {OP_MIN, TOUCH_MIN},     {OP_MAX, TOUCH_MAX},
                                {OP_OR, TOUCH_EXCHANGE}, {OP_STORE, TOUCH_EXCHANGE}};
    int64_t address = number_of(state, at->a);
    value stored = evaluate(state, at->b);
    uint8_t *place =
        locate(state, at, address, at->is_discarded ? meanings[at->number].kind : TOUCH_EXCHANGE);
    value old = fetch(place, at->type);
    opcode what = meanings[at->number].operation;
    if (what != OP_STORE) {
        /* Atomics wrap round, whatever their sign. */
        (void)calculate(what, at->type, old.number, stored.number, &stored.number);
    }
    put(place, at->type, stored);
    return old;
}

static int64_t clamp_or_select(machine *state, const node *at)
{
    int64_t first = number_of(state, at->a);
    int64_t second = number_of(state, at->b);
    int64_t third = number_of(state, at->c);
    if (at->operation == OP_SELECT) {
        return third ? second : first;
    }
    if (is_less(third, second, at->type)) {
        stop(state, OUTCOME_UNDEFINED);
    }
    return is_less(first, second, at->type)  ? second
           : is_less(third, first, at->type) ? third
                                             : first;
}

static int64_t do_arithmetic(machine *state, const node *at)
{
    const int64_t farthest = (int64_t)1 << 33;
    int64_t left = number_of(state, at->a);
    int64_t right = number_of(state, at->b);
    if (at->operation == OP_ADVANCE) {
        if (right > farthest || right < -farthest) {
            stop(state, OUTCOME_OUTSIDE);
        }
        return left + right * at->number;
    }
    int64_t result = 0;
    if (!calculate(at->operation, at->a->type, left, right, &result)) {
        stop(state, OUTCOME_UNDEFINED);
    }
    return result;
}

static value evaluate(machine *state, const node *at)
{
    switch (at->operation) {
    case OP_CONSTANT:
        return (value){at->number, 0};
    case OP_LOAD:
        return fetch(locate(state, at, number_of(state, at->a), TOUCH_READ), at->type);
    case OP_STORE:
    case OP_MODIFY:
        return assign(state, at);
    case OP_OLD:
        return state->old;
    case OP_CONVERT:
        return at->type->kind == TYPE_INTEGER
                   ? (value){narrowed(number_of(state, at->a), at->type), 0}
                   : evaluate(state, at->a);
    case OP_CHOOSE:
        return evaluate(state, number_of(state, at->a) ? at->b : at->c);
    case OP_COMMA:
        evaluate(state, at->a);
        return evaluate(state, at->b);
    case OP_CALL:
        return call(state, at);
    case OP_VECTOR:
        return make_vector(state, at);
    case OP_LANEWISE:
        return do_lanewise(state, at);
    case OP_QUERY:
        return (value){(int64_t)answer(state, (query)at->number, (size_t)number_of(state, at->a)),
                       0};
    case OP_ATOMIC:
        return do_atomic(state, at);
    case OP_CLAMP:
    case OP_SELECT:
        return (value){clamp_or_select(state, at), 0};
    default:
        return (value){do_arithmetic(state, at), 0};
    }
}

static flow execute_list(machine *state, const node *first, const node *end)
{
    flow next = FLOW_ON;
    for (const node *at = first; at != end && next == FLOW_ON; at = at->next) {
        next = execute(state, at);
    }
    return next;
}

static flow execute_loop(machine *state, const node *at)
{
    for (bool skips = at->number; skips || !at->a || number_of(state, at->a); skips = false) {
        if (++state->passes > MOST_PASSES) {
            stop(state, OUTCOME_UNDEFINED);
        }
        flow next = execute(state, at->b);
        if (next == FLOW_BREAK || next == FLOW_RETURN) {
            return next == FLOW_BREAK ? FLOW_ON : next;
        }
        if (at->c) {
            evaluate(state, at->c);
        }
    }
    return FLOW_ON;
}

static flow execute_switch(machine *state, const node *at)
{
    const c_type *compared = at->a->type->bytes < 4 ? at->b->a->type : at->a->type;
    int64_t chosen = number_of(state, at->a);
    const node *target = NULL;
    for (const node *label = at->b; label; label = label->next) {
        if ((label->operation == OP_CASE &&
             narrowed(number_of(state, label->a), compared) == chosen) ||
            (label->operation == OP_DEFAULT && !target)) {
            target = label;
        }
    }
    flow next = execute_list(state, target, NULL);
    return next == FLOW_BREAK ? FLOW_ON : next;
}

static flow execute(machine *state, const node *at)
{
    switch (at->operation) {
    case OP_BLOCK:
        return execute_list(state, at->a, NULL);
    case OP_IF:
        if (number_of(state, at->a)) {
            return execute(state, at->b);
        }
        return at->c ? execute(state, at->c) : FLOW_ON;
    case OP_LOOP:
        return execute_loop(state, at);
    case OP_SWITCH:
        return execute_switch(state, at);
    case OP_CASE:
    case OP_DEFAULT:
        return FLOW_ON;
    case OP_BREAK:
        return FLOW_BREAK;
    case OP_CONTINUE:
        return FLOW_CONTINUE;
    case OP_RETURN:
        state->returned = at->a ? evaluate(state, at->a) : (value){0, 0};
        return FLOW_RETURN;
    case OP_BARRIER:
        FATAL("a barrier must be among the kernel's outermost statements");
    default:
        evaluate(state, at);
        return FLOW_ON;
    }
}

/* The kernel's parameters, as they lie in private memory. */
typedef struct parameters {
    size_t offset;
    size_t bytes;
    uint8_t image[ARGUMENT_COUNT * sizeof(value)];
} parameters;

static parameters lay_out_parameters(const tree *kernel, const launch *run)
{
    parameters made = {.offset = kernel->parameters[0].offset, .bytes = sizeof made.image};
    for (size_t position = 0; position < ARGUMENT_COUNT; position++) {
        value given = {0, 0};
        if (position >= POINTER_COUNT) {
            scalar_bytes(&run->scalars, position, &given);
        } else if (run->array_of[position] != NO_ARRAY) {
            given.number = address_in(MEMORY_ARGUMENT + position, 0);
        }
        const field *parameter = &kernel->parameters[position];
        put(&made.image[parameter->offset - made.offset], parameter->type, given);
    }
    return made;
}

static void enter_item(machine *state, size_t group, size_t member)
{
    const launch *run = state->run;
    size_t number = 0;
    state->private_memory = state->private_memories[member];
    for (size_t axis = 0; axis < 3; axis++) {
        size_t groups = run->range[axis] / run->local[axis];
        state->item[axis] = group % groups * run->local[axis] + member % run->local[axis];
        group /= groups;
        member /= run->local[axis];
        number = number * run->range[axis] + state->item[axis];
    }
    state->serial = state->first_serial + number;
}

/* All its work-items run up to each barrier in turn. */
static void run_group(machine *state, const tree *kernel, const parameters *given, size_t group)
{
    const node *start = kernel->body->a;
    for (const node *first = start; first;) {
        const node *end = first;
        while (end && end->operation != OP_BARRIER) {
            end = end->next;
        }
        state->record->observed_groups |= end != NULL;
        for (size_t member = 0; member < volume_of(state->run->local); member++) {
            enter_item(state, group, member);
            if (first == start) {
                memcpy(state->private_memory + given->offset, given->image, given->bytes);
            }
            if (execute_list(state, first, end) != FLOW_ON && end) {
                stop(state, OUTCOME_UNDEFINED);
            }
        }
        first = end ? end->next : NULL;
    }
}

outcome interpret(const tree *kernel, const launch *run, record *out)
{
    static machine state;
    if (kernel->parameter_count != ARGUMENT_COUNT || volume_of(run->local) > LARGEST_GROUP) {
        FATAL("the oracle cannot run this kernel or this work-group size");
    }
    state.run = run;
    state.record = out;
    state.passes = 0;
    state.first_serial += 1 << 24;
    out->touch_count = 0;
    out->observed_groups = false;
    memset(out->reach, 0, sizeof out->reach);
    switch (setjmp(state.stopped)) {
    case 0:
        break;
    case OUTCOME_OUTSIDE:
        return OUTCOME_OUTSIDE;
    default:
        return OUTCOME_UNDEFINED;
    }
    parameters given = lay_out_parameters(kernel, run);
    for (size_t group = 0; group < volume_of(run->range) / volume_of(run->local); group++) {
        run_group(&state, kernel, &given, group);
    }
    return OUTCOME_INSIDE;
}
