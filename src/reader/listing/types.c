/* Parses types, and lays them out as SPIR does for 64 bits, which is as OpenCL C prescribes. */
#include "reader/listing/internal.h"

#include <stdlib.h>

enum { DEEPEST_TYPE = 64, MOST_LANES = 1024 };

static const size_t LARGEST_TYPE = (size_t)1 << 46;

#define SIZED(bytes) .size = (bytes), .alignment = (bytes)

const cwi_ir_type cwi_ir_truth = {CWI_IR_INTEGER, .bits = 1, SIZED(1)};
const cwi_ir_type cwi_ir_other = {CWI_IR_OTHER, .alignment = 1};

static const cwi_ir_type handle = {CWI_IR_HANDLE, SIZED(8)};

static const cwi_ir_type pointers[] = {
    {CWI_IR_POINTER, .space = CWI_IN_PRIVATE, SIZED(8)},
    {CWI_IR_POINTER, .space = CWI_IN_GLOBAL, SIZED(8)},
    {CWI_IR_POINTER, .space = CWI_IN_CONSTANT, SIZED(8)},
    {CWI_IR_POINTER, .space = CWI_IN_LOCAL, SIZED(8)},
    {CWI_IR_POINTER, .space = CWI_IN_GENERIC, SIZED(8)},
};

static const cwi_ir_type *plain_type(cwi_word word)
{
    static const struct {
        const char *name;
        cwi_ir_type type;
    } types[] = {
        {"i32", {CWI_IR_INTEGER, .bits = 32, SIZED(4)}},
        {"i64", {CWI_IR_INTEGER, .bits = 64, SIZED(8)}},
        {"float", {CWI_IR_OTHER, SIZED(4)}},
        {"i8", {CWI_IR_INTEGER, .bits = 8, SIZED(1)}},
        {"i16", {CWI_IR_INTEGER, .bits = 16, SIZED(2)}},
        {"double", {CWI_IR_OTHER, SIZED(8)}},
        {"half", {CWI_IR_OTHER, SIZED(2)}},
        {"void", {CWI_IR_VOID, .alignment = 1}},
        {"opaque", {CWI_IR_OTHER, .alignment = 1}},
        {"metadata", {CWI_IR_OTHER, .alignment = 1}},
    };
    for (size_t i = 0; word.length && i < sizeof types / sizeof *types; i++) {
        if (*word.at == *types[i].name && cwi_word_is(word, types[i].name)) {
            return &types[i].type;
        }
    }
    return cwi_word_is(word, "i1") ? &cwi_ir_truth : NULL;
}

bool cwi_parser_is_at_type(const cwi_parser *parser)
{
    cwi_word word = cwi_peek_word(parser);
    return word.length && (strchr("%[<{", *word.at) || plain_type(word) ||
                           cwi_word_is(word, "ptr") || cwi_word_is(word, "target"));
}

static const cwi_ir_type *keep(cwi_parser *parser, cwi_ir_type type)
{
    if (type.size > LARGEST_TYPE) {
        cwi_parser_fail(parser, CW_ERROR_INVALID);
    }
    cwi_ir_type *kept = cwi_parser_keep(parser, 1, sizeof *kept);
    if (kept) {
        *kept = type;
    }
    return kept ? kept : &cwi_ir_other;
}

const cwi_ir_type *cwi_vector_type(cwi_parser *parser, const cwi_ir_type *element, size_t count)
{
    size_t size = 1;
    while (size < element->size * CWI_MIN(count, MOST_LANES)) {
        size *= 2;
    }
    if (count > MOST_LANES) {
        cwi_parser_fail(parser, CW_ERROR_INVALID);
    }
    return keep(parser, (cwi_ir_type){CWI_IR_VECTOR, SIZED(size), count, element, NULL});
}

static const cwi_ir_type *parse_sequence(cwi_parser *parser, bool is_vector)
{
    size_t count = (size_t)cwi_parse_number(parser);
    cwi_parse_expected(parser, "x");
    const cwi_ir_type *element = cwi_parse_type(parser);
    cwi_parse_expected(parser, is_vector ? ">" : "]");
    if (is_vector) {
        return cwi_vector_type(parser, element, count);
    }
    cwi_ir_type array = {CWI_IR_ARRAY, .alignment = element->alignment, count, element, NULL};
    if (__builtin_mul_overflow(count, element->size, &array.size)) {
        array.size = SIZE_MAX;
    }
    return keep(parser, array);
}

static size_t aligned(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

static const cwi_ir_type *parse_struct(cwi_parser *parser, bool is_packed)
{
    CWI_ARRAY(cwi_ir_field) fields = {0};
    cwi_ir_type type = {CWI_IR_STRUCT, .alignment = 1};
    while (parser->failure == CW_OK && !cwi_parse_if(parser, "}")) {
        cwi_parse_if(parser, ",");
        const cwi_ir_type *field = cwi_parse_type(parser);
        size_t alignment = is_packed ? 1 : field->alignment;
        size_t offset = aligned(type.size, alignment);
        if (!CWI_PUSH(fields, (cwi_ir_field){field, offset})) {
            cwi_parser_fail(parser, CW_ERROR_NO_MEMORY);
        }
        type.size = CWI_MIN(offset + field->size, 2 * LARGEST_TYPE);
        type.alignment = CWI_MAX(type.alignment, alignment);
    }
    if (is_packed) {
        cwi_parse_expected(parser, ">");
    }
    cwi_ir_field *kept = cwi_parser_keep(parser, fields.count, sizeof *kept);
    if (kept && fields.count) {
        type.fields = memcpy(kept, fields.items, fields.count * sizeof *kept);
        type.count = fields.count;
    }
    free(fields.items);
    type.size = aligned(type.size, type.alignment);
    return keep(parser, type);
}

/* What a pointer points to is not looked up, since a struct may point to itself. */
static const cwi_ir_type *parse_named(cwi_parser *parser)
{
    cwi_definition *definition = cwi_listing_find(parser->listing, '%', cwi_parse_word(parser));
    cwi_word next = cwi_peek_word(parser);
    if (cwi_word_is(next, "*") || cwi_word_is(next, "addrspace")) {
        return &cwi_ir_other;
    }
    if (!definition) {
        cwi_parser_fail(parser, CW_ERROR_INVALID);
        return &cwi_ir_other;
    }
    if (!definition->type) {
        cwi_parser inner = *parser;
        inner.at = definition->name.at + definition->name.length;
        cwi_parse_expected(&inner, "=");
        cwi_parse_expected(&inner, "type");
        const cwi_ir_type *type = cwi_parse_type(&inner);
        if (inner.failure != CW_OK) {
            cwi_parser_fail(parser, inner.failure);
            return &cwi_ir_other;
        }
        definition->type = type;
    }
    return definition->type;
}

static const cwi_ir_type *parse_space(cwi_parser *parser)
{
    size_t space = CWI_IN_PRIVATE;
    if (cwi_parse_if(parser, "addrspace")) {
        cwi_parse_expected(parser, "(");
        space = (size_t)cwi_parse_number(parser);
        cwi_parse_expected(parser, ")");
    }
    return &pointers[CWI_MIN(space, CWI_IN_GENERIC)];
}

static const cwi_ir_type *parse_base(cwi_parser *parser)
{
    cwi_word word = cwi_parse_word(parser);
    const cwi_ir_type *plain = plain_type(word);
    if (plain || cwi_word_is(word, "ptr")) {
        return plain ? plain : parse_space(parser);
    }
    if (cwi_word_is(word, "target")) {
        cwi_parse_expected(parser, "(");
        cwi_parse_to_closing(parser);
        return &handle;
    }
    switch (word.length == 1 ? *word.at : 0) {
    case '%':
        return parse_named(parser);
    case '{':
        return parse_struct(parser, false);
    case '<':
        return cwi_parse_if(parser, "{") ? parse_struct(parser, true)
                                         : parse_sequence(parser, true);
    case '[':
        return parse_sequence(parser, false);
    default:
        cwi_parser_fail(parser, CW_ERROR_INVALID);
        return &cwi_ir_other;
    }
}

const cwi_ir_type *cwi_parse_type(cwi_parser *parser)
{
    if (++parser->depth > DEEPEST_TYPE) {
        cwi_parser_fail(parser, CW_ERROR_INVALID);
    }
    const cwi_ir_type *type = parser->failure == CW_OK ? parse_base(parser) : &cwi_ir_other;
    parser->depth--;
    /* Clang 15 still says what a pointer points to. */
    for (cwi_word next = cwi_peek_word(parser);
         cwi_word_is(next, "*") || cwi_word_is(next, "addrspace"); next = cwi_peek_word(parser)) {
        type = parse_space(parser);
        cwi_parse_expected(parser, "*");
    }
    return type;
}
