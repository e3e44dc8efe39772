/* Makes and parses types. */
#include "generated/oracle/parser.h"

const c_type void_type = {.kind = TYPE_VOID};

const c_type *integer_type(size_t bytes, bool is_signed)
{
    static c_type integers[9][2];
    integers[bytes][is_signed] =
        (c_type){.kind = TYPE_INTEGER, .is_signed = is_signed, .bytes = bytes};
    return &integers[bytes][is_signed];
}

const c_type *make_type(parser *state, c_type made)
{
    if (state->tree->type_count == MOST_TYPES) {
        reject(state, "too many types");
    }
    state->tree->types[state->tree->type_count] = made;
    return &state->tree->types[state->tree->type_count++];
}

const c_type *pointer_to(parser *state, const c_type *target)
{
    return make_type(state, (c_type){.kind = TYPE_POINTER, .bytes = 8, .target = target});
}

/* A vector of three is packed, which is right for vload3 and vstore3. */
const c_type *vector_of(parser *state, const c_type *lane, size_t count)
{
    c_type made = {
        .kind = TYPE_VECTOR, .bytes = lane->bytes * count, .target = lane, .field_count = count};
    if (made.bytes > 16 || count > MOST_FIELDS) {
        reject(state, "too large a vector");
    }
    for (size_t i = 0; i < count; i++) {
        made.fields[i] = (field){{&"xyzw"[i], 1}, lane, i * lane->bytes};
    }
    return make_type(state, made);
}

const c_type *common_type(const c_type *one, const c_type *other)
{
    size_t bytes = one->bytes == 8 || other->bytes == 8 ? 8 : 4;
    return integer_type(bytes, (one->is_signed || one->bytes < bytes) &&
                                   (other->is_signed || other->bytes < bytes));
}

static void skip_qualifiers(parser *state)
{
    while (accept(state, "const") || accept(state, "global") || accept(state, "constant") ||
           accept(state, "volatile") || accept(state, "private") || accept(state, "local")) {
    }
}

/* The fields must need no padding. */
static const c_type *parse_struct(parser *state)
{
    c_type made = {.kind = TYPE_STRUCT};
    expect(state, "{");
    while (!accept(state, "}")) {
        const c_type *member = parse_stars(state, parse_base_type(state));
        if (!member || made.field_count == MOST_FIELDS || made.bytes % member->bytes ||
            made.bytes + member->bytes > 16) {
            reject(state, "a field");
        }
        made.fields[made.field_count++] = (field){*state->at++, member, made.bytes};
        made.bytes += member->bytes;
        expect(state, ";");
    }
    return make_type(state, made);
}

static const c_type *built_in_type(parser *state, token name)
{
    static const char *const names[] = {"uchar", "char", "ushort", "short",
                                        "uint",  "int",  "ulong",  "long"};
    if (token_is(name, "void")) {
        return &void_type;
    }
    if (token_is(name, "size_t")) {
        return integer_type(8, false);
    }
    size_t lanes = 1;
    if (name.length > 1 && strchr("234", name.text[name.length - 1])) {
        lanes = (size_t)(name.text[--name.length] - '0');
    }
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (token_is(name, names[i])) {
            const c_type *scalar = integer_type((size_t)1 << i / 2, i % 2);
            return lanes == 1 ? scalar : vector_of(state, scalar, lanes);
        }
    }
    return NULL;
}

const c_type *parse_base_type(parser *state)
{
    skip_qualifiers(state);
    if (accept(state, "struct")) {
        return parse_struct(state);
    }
    const symbol *named = look_up(state, *state->at);
    const c_type *found =
        named && named->kind == SYMBOL_TYPE ? named->type : built_in_type(state, *state->at);
    state->at += found != NULL;
    return found;
}

const c_type *parse_stars(parser *state, const c_type *base)
{
    while (accept(state, "*")) {
        base = pointer_to(state, base);
        skip_qualifiers(state);
    }
    return base;
}
