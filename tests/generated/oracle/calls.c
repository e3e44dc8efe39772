/* Parses calls of helpers and of OpenCL's own functions. */
#include "generated/oracle/parser.h"

typedef struct arguments {
    node *items[MOST_PARAMETERS];
    size_t count;
} arguments;

static arguments parse_arguments(parser *state)
{
    arguments given = {.count = 0};
    while (!accept(state, ")")) {
        if (given.count == MOST_PARAMETERS) {
            reject(state, "too many arguments");
        }
        given.items[given.count++] = parse_assignment(state);
        accept(state, ",");
    }
    return given;
}

node *parse_vector(parser *state, const c_type *vector)
{
    arguments given = parse_arguments(state);
    if (given.count != vector->field_count) {
        reject(state, "a vector needs a value for each lane");
    }
    node *list = NULL;
    for (size_t i = given.count; i-- > 0;) {
        node *lane = make(state, OP_CONVERT, vector->target, given.items[i], NULL);
        lane->next = list;
        list = lane;
    }
    return make(state, OP_VECTOR, vector, list, NULL);
}

static node *call_helper(parser *state, const symbol *helper, const arguments *given)
{
    node *made = make(state, OP_CALL, helper->type, NULL, helper->body);
    node **last = &made->a;
    size_t position = 0;
    for (node *parameter = helper->parameters; parameter; parameter = parameter->next) {
        if (position == given->count) {
            reject(state, "too few arguments");
        }
        *last = store(state, parameter, given->items[position++]);
        last = &(*last)->next;
    }
    return made;
}

static node *call_query(parser *state, token name, const arguments *given)
{
    static const char *const names[QUERY_COUNT] = {
        "get_global_id", "get_global_size", "get_global_offset", "get_work_dim",
        "get_local_id",  "get_local_size",  "get_group_id",      "get_num_groups"};
    for (int64_t i = 0; i < QUERY_COUNT; i++) {
        if (token_is(name, names[i])) {
            const c_type *result = integer_type(i == QUERY_WORK_DIM ? 4 : 8, false);
            node *axis = given->count ? given->items[0] : constant(state, result, 0);
            node *made = make(state, OP_QUERY, result, axis, NULL);
            made->number = i;
            return made;
        }
    }
    return NULL;
}

static node *call_atomic(parser *state, token name, const arguments *given)
{
    static const char *const names[ATOMIC_COUNT] = {"atomic_add", "atomic_sub", "atomic_inc",
                                                    "atomic_dec", "atomic_min", "atomic_max",
                                                    "atomic_or",  "atomic_xchg"};
    for (int64_t i = 0; given->count && i < ATOMIC_COUNT; i++) {
        if (token_is(name, names[i])) {
            const c_type *result = given->items[0]->type->target;
            node *operand = given->count > 1 ? given->items[1] : constant(state, result, 1);
            node *made =
                make(state, OP_ATOMIC, result, given->items[0], convert(state, operand, result));
            made->number = i;
            return made;
        }
    }
    return NULL;
}

/* Both functions end with an index and a pointer. */
static node *call_vector_access(parser *state, token name, const arguments *given)
{
    token stem = {name.text, name.length - 1};
    bool loads = token_is(stem, "vload") && given->count == 2;
    if (!loads && !(token_is(stem, "vstore") && given->count == 3)) {
        return NULL;
    }
    node *pointer = given->items[given->count - 1];
    const c_type *vector =
        vector_of(state, pointer->type->target, (size_t)(name.text[stem.length] - '0'));
    node *address = combine(state, OP_ADD, convert(state, pointer, pointer_to(state, vector)),
                            given->items[given->count - 2]);
    node *made = make(state, loads ? OP_LOAD : OP_STORE, vector, address, NULL);
    made->b = loads ? NULL : given->items[0];
    made->number = 1;
    return made;
}

static node *call_arithmetic(parser *state, token name, const arguments *given)
{
    node *const *items = given->items;
    if (given->count == 1 && token_is(name, "abs")) {
        node *made = combine(state, OP_DISTANCE, items[0], constant(state, items[0]->type, 0));
        return convert(state, made, integer_type(items[0]->type->bytes, false));
    }
    if (given->count == 2 && token_is(name, "abs_diff")) {
        node *made = combine(state, OP_DISTANCE, items[0], items[1]);
        return convert(state, made, integer_type(items[0]->type->bytes, false));
    }
    if (given->count == 1 && token_is(name, "convert_uchar")) {
        return convert(state, items[0], integer_type(1, false));
    }
    if (given->count == 1 && token_is(name, "convert_uchar_sat")) {
        const c_type *of = items[0]->type;
        node *raised = combine(state, OP_MAX, items[0], constant(state, of, 0));
        node *made = combine(state, OP_MIN, raised, constant(state, of, UINT8_MAX));
        return convert(state, made, integer_type(1, false));
    }
    if (given->count == 2 && (token_is(name, "min") || token_is(name, "max"))) {
        node *made = combine(state, token_is(name, "min") ? OP_MIN : OP_MAX, items[0], items[1]);
        return convert(state, made, items[0]->type);
    }
    if (given->count >= 2 && (token_is(name, "mul24") || token_is(name, "mad24"))) {
        node *product = combine(state, OP_MULTIPLY_24, items[0], items[1]);
        return given->count == 2 ? product : combine(state, OP_ADD, product, items[2]);
    }
    if (given->count == 3 && token_is(name, "clamp")) {
        node *made = make(state, OP_CLAMP, items[0]->type, items[0], items[1]);
        made->c = items[2];
        return made;
    }
    if (given->count == 3 && token_is(name, "select")) {
        node *made = make(state, OP_SELECT, items[0]->type, items[0], items[1]);
        made->c = items[2];
        return made;
    }
    return NULL;
}

node *parse_call(parser *state, token name)
{
    arguments given = parse_arguments(state);
    const symbol *helper = look_up(state, name);
    if (helper && helper->kind == SYMBOL_FUNCTION) {
        return call_helper(state, helper, &given);
    }
    node *made = call_query(state, name, &given);
    made = made ? made : call_atomic(state, name, &given);
    made = made ? made : call_vector_access(state, name, &given);
    made = made ? made : call_arithmetic(state, name, &given);
    if (!made) {
        reject(state, "no such function");
    }
    return made;
}
