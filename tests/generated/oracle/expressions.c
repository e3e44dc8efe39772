/* Parses expressions. A place that can be assigned to is a load, until it is taken apart. */
#include "generated/oracle/parser.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct binary {
    const char *sign;
    const char *assignment;
    int precedence;
    opcode operation;
} binary;

/* The logical ones are made from OP_CHOOSE. */
static const binary binaries[] = {
    {"||", NULL, 1, OP_CHOOSE},
    {"&&", NULL, 2, OP_CHOOSE},
    {"|", "|=", 3, OP_OR},
    {"^", "^=", 4, OP_XOR},
    {"&", "&=", 5, OP_AND},
    {"==", NULL, 6, OP_EQUAL},
    {"!=", NULL, 6, OP_UNEQUAL},
    {"<", NULL, 7, OP_LESS},
    {">", NULL, 7, OP_GREATER},
    {"<=", NULL, 7, OP_LESS_OR_EQUAL},
    {">=", NULL, 7, OP_GREATER_OR_EQUAL},
    {"<<", "<<=", 8, OP_SHIFT_LEFT},
    {">>", ">>=", 8, OP_SHIFT_RIGHT},
    {"+", "+=", 9, OP_ADD},
    {"-", "-=", 9, OP_SUBTRACT},
    {"*", "*=", 10, OP_MULTIPLY},
    {"/", "/=", 10, OP_DIVIDE},
    {"%", "%=", 10, OP_REMAINDER},
};

enum { BINARY_COUNT = sizeof binaries / sizeof *binaries };

static node *integer(parser *state, int64_t number)
{
    return constant(state, integer_type(4, true), number);
}

node *convert(parser *state, node *from, const c_type *to)
{
    return from->type == to ? from : make(state, OP_CONVERT, to, from, NULL);
}

static node *advance(parser *state, const c_type *result, node *address, node *count, int64_t bytes)
{
    node *made = make(state, OP_ADVANCE, result, address, count);
    made->number = bytes;
    return made;
}

static node *combine_pointers(parser *state, opcode what, node *left, node *right)
{
    const c_type *wide = integer_type(8, true);
    if (what >= OP_LESS) {
        return make(state, what, integer_type(4, true), convert(state, left, wide),
                    convert(state, right, wide));
    }
    if (left->type->kind != TYPE_POINTER) {
        return combine_pointers(state, what, right, left);
    }
    int64_t bytes = (int64_t)left->type->target->bytes;
    if (right->type->kind == TYPE_POINTER) {
        node *apart = combine(state, what, convert(state, left, wide), convert(state, right, wide));
        return combine(state, OP_DIVIDE, apart, constant(state, wide, bytes));
    }
    return advance(state, left->type, left, right, what == OP_ADD ? bytes : -bytes);
}

/* The left one is a vector of ints, and the right one such a vector or a number. */
static node *combine_lanes(parser *state, opcode what, node *left, node *right)
{
    if (what >= OP_LESS || left->type->target->bytes != 4) {
        reject(state, "this operation on vectors");
    }
    node *made = make(state, OP_LANEWISE, left->type, left, right);
    made->number = what;
    return made;
}

node *combine(parser *state, opcode what, node *left, node *right)
{
    if (left->type->kind == TYPE_VECTOR) {
        return combine_lanes(state, what, left, right);
    }
    if (left->type->kind == TYPE_POINTER || right->type->kind == TYPE_POINTER) {
        return combine_pointers(state, what, left, right);
    }
    if (left->type->kind != TYPE_INTEGER || right->type->kind != TYPE_INTEGER) {
        reject(state, "arithmetic on what is no integer");
    }
    bool shifts = what == OP_SHIFT_LEFT || what == OP_SHIFT_RIGHT;
    const c_type *common = common_type(left->type, shifts ? left->type : right->type);
    return make(state, what, what >= OP_LESS ? integer_type(4, true) : common,
                convert(state, left, common), convert(state, right, common));
}

static node *choose(parser *state, node *condition, node *yes, node *no)
{
    const c_type *result = yes->type->kind != TYPE_INTEGER  ? yes->type
                           : no->type->kind != TYPE_INTEGER ? no->type
                                                            : common_type(yes->type, no->type);
    node *made = make(state, OP_CHOOSE, result, condition, convert(state, yes, result));
    made->c = convert(state, no, result);
    return made;
}

static node *load(parser *state, node *address)
{
    if (address->type->kind != TYPE_POINTER) {
        reject(state, "no pointer");
    }
    return make(state, OP_LOAD, address->type->target, address, NULL);
}

static node *address_of(parser *state, node *place)
{
    if (place->operation != OP_LOAD) {
        reject(state, "it has no address");
    }
    return place->a;
}

node *variable(parser *state, const symbol *named)
{
    bool is_array = named->type->kind == TYPE_ARRAY;
    const c_type *pointer = pointer_to(state, is_array ? named->type->target : named->type);
    node *address = constant(state, pointer, named->address);
    return is_array ? address : load(state, address);
}

node *store(parser *state, node *place, node *value)
{
    return make(state, OP_STORE, place->type, address_of(state, place),
                convert(state, value, place->type));
}

static node *modify(parser *state, node *place, opcode what, node *operand, bool gives_old)
{
    node *old = make(state, OP_OLD, place->type, NULL, NULL);
    node *made = store(state, place, combine(state, what, old, operand));
    made->operation = OP_MODIFY;
    made->number = gives_old;
    return made;
}

static node *parse_member(parser *state, node *address)
{
    const c_type *whole = address->type->target;
    token name = *state->at++;
    if (whole->kind == TYPE_VECTOR) {
        /* A compiler reaches a lane by way of the whole vector. The address has no side effects. */
        address = make(state, OP_COMMA, address->type, load(state, address), address);
    }
    for (size_t i = 0; i < whole->field_count; i++) {
        const field *member = &whole->fields[i];
        if (tokens_equal(member->name, name)) {
            return load(state, advance(state, pointer_to(state, member->type), address,
                                       integer(state, 1), (int64_t)member->offset));
        }
    }
    reject(state, "no such field");
}

/* A number that is too large for an int must have a suffix. */
static node *parse_number(parser *state, token digits)
{
    char *suffix = NULL;
    uint64_t number = strtoull(digits.text, &suffix, 0);
    size_t length = digits.length - (size_t)(suffix - digits.text);
    bool is_long = memchr(suffix, 'l', length) || memchr(suffix, 'L', length);
    return constant(state, integer_type(is_long ? 8 : 4, !memchr(suffix, 'u', length)),
                    (int64_t)number);
}

static node *parse_primary(parser *state)
{
    if (accept(state, "(")) {
        node *inner = parse_expression(state);
        expect(state, ")");
        return inner;
    }
    token word = *state->at++;
    if (isdigit((unsigned char)word.text[0])) {
        return parse_number(state, word);
    }
    if (accept(state, "(")) {
        return parse_call(state, word);
    }
    const symbol *named = look_up(state, word);
    if (!named || named->kind != SYMBOL_VARIABLE) {
        reject(state, "no such variable");
    }
    return variable(state, named);
}

static node *parse_postfix(parser *state)
{
    node *left = parse_primary(state);
    for (;;) {
        if (accept(state, "[")) {
            left = load(state, combine(state, OP_ADD, left, parse_expression(state)));
            expect(state, "]");
        } else if (accept(state, ".")) {
            left = parse_member(state, address_of(state, left));
        } else if (accept(state, "->")) {
            left = parse_member(state, left);
        } else if (accept(state, "++")) {
            left = modify(state, left, OP_ADD, integer(state, 1), true);
        } else if (accept(state, "--")) {
            left = modify(state, left, OP_SUBTRACT, integer(state, 1), true);
        } else {
            return left;
        }
    }
}

static node *parse_unary(parser *state)
{
    if (accept(state, "-")) {
        return combine(state, OP_SUBTRACT, integer(state, 0), parse_unary(state));
    }
    if (accept(state, "~")) {
        return combine(state, OP_XOR, integer(state, -1), parse_unary(state));
    }
    if (accept(state, "!")) {
        return combine(state, OP_EQUAL, integer(state, 0), parse_unary(state));
    }
    if (accept(state, "*")) {
        return load(state, parse_unary(state));
    }
    if (accept(state, "&")) {
        return address_of(state, parse_unary(state));
    }
    if (accept(state, "++")) {
        return modify(state, parse_unary(state), OP_ADD, integer(state, 1), false);
    }
    if (accept(state, "--")) {
        return modify(state, parse_unary(state), OP_SUBTRACT, integer(state, 1), false);
    }
    const token *start = state->at;
    const c_type *cast = accept(state, "(") ? parse_base_type(state) : NULL;
    if (!cast) {
        state->at = start;
        return parse_postfix(state);
    }
    cast = parse_stars(state, cast);
    expect(state, ")");
    if (cast->kind == TYPE_VECTOR) {
        expect(state, "(");
        return parse_vector(state, cast);
    }
    return convert(state, parse_unary(state), cast);
}

static node *parse_binary(parser *state, int least)
{
    node *left = parse_unary(state);
    for (;;) {
        const binary *found = NULL;
        for (size_t i = 0; !found && i < BINARY_COUNT; i++) {
            if (binaries[i].precedence >= least && accept(state, binaries[i].sign)) {
                found = &binaries[i];
            }
        }
        if (!found) {
            return left;
        }
        node *right = parse_binary(state, found->precedence + 1);
        if (found->operation != OP_CHOOSE) {
            left = combine(state, found->operation, left, right);
            continue;
        }
        right = combine(state, OP_UNEQUAL, right, integer(state, 0));
        left = found->sign[0] == '|' ? choose(state, left, integer(state, 1), right)
                                     : choose(state, left, right, integer(state, 0));
    }
}

node *parse_assignment(parser *state)
{
    node *left = parse_binary(state, 1);
    if (accept(state, "?")) {
        node *yes = parse_expression(state);
        expect(state, ":");
        return choose(state, left, yes, parse_assignment(state));
    }
    if (accept(state, "=")) {
        return store(state, left, parse_assignment(state));
    }
    for (size_t i = 0; i < BINARY_COUNT; i++) {
        if (binaries[i].assignment && accept(state, binaries[i].assignment)) {
            return modify(state, left, binaries[i].operation, parse_assignment(state), false);
        }
    }
    return left;
}

node *parse_expression(parser *state)
{
    node *left = parse_assignment(state);
    while (accept(state, ",")) {
        node *right = parse_assignment(state);
        left = make(state, OP_COMMA, right->type, left, right);
    }
    return left;
}
