/* Parses operands: registers, constants, and the addresses of the program's variables. */
#include "reader/listing/internal.h"

#include <stdlib.h>

enum { LONGEST_TABLE = 4096, MOST_REGISTERS = 1 << 22 };

static const cwi_ir_table *parse_table(cwi_parser *parser)
{
    const cwi_ir_type *type = cwi_parse_type(parser);
    if (type->kind != CWI_IR_ARRAY || type->element->kind != CWI_IR_INTEGER || type->count == 0 ||
        type->count > LONGEST_TABLE || !cwi_parse_if(parser, "[")) {
        return NULL;
    }
    int64_t *values = cwi_parser_keep(parser, type->count, sizeof *values);
    for (size_t i = 0; values && i < type->count; i++) {
        cwi_parse_type(parser);
        values[i] = cwi_parse_number(parser);
        cwi_parse_expected(parser, i + 1 < type->count ? "," : "]");
    }
    cwi_ir_table *table = cwi_parser_keep(parser, 1, sizeof *table);
    if (table) {
        *table = (cwi_ir_table){values, type->count, type->element->bits};
    }
    return table;
}

static void parse_variable(cwi_parser *outer, cwi_definition *definition)
{
    cwi_parser parser = {outer->listing, definition->name.at + definition->name.length, 0, CW_OK};
    for (cwi_word word; (word = cwi_parse_word(&parser)).length && !cwi_word_is(word, "global");) {
        if (cwi_word_is(word, "addrspace") && cwi_parse_if(&parser, "(")) {
            definition->space = (unsigned)cwi_parse_number(&parser);
        } else if (cwi_word_is(word, "constant")) {
            definition->table = parse_table(&parser);
            break;
        }
    }
    if (parser.failure == CW_ERROR_NO_MEMORY) {
        cwi_parser_fail(outer, parser.failure);
    }
    definition->is_parsed = parser.failure != CW_ERROR_NO_MEMORY;
}

static void name_variable(cwi_parser *parser, cwi_operand *operand)
{
    cwi_definition *definition = cwi_listing_find(parser->listing, '@', cwi_parse_word(parser));
    if (!definition || *definition->line != '@') {
        return;
    }
    if (!definition->is_parsed) {
        parse_variable(parser, definition);
    }
    operand->kind = CWI_OPERAND_VARIABLE;
    operand->table = definition->table;
    operand->space = definition->space;
}

/* A cast of a variable's address, or an address within it, still points into that variable. */
static void parse_expression(cwi_parser *parser, cwi_word opcode, cwi_operand *operand)
{
    while (parser->failure == CW_OK && !cwi_parse_if(parser, "(")) {
        if (cwi_parse_word(parser).length == 0) {
            cwi_parser_fail(parser, CW_ERROR_INVALID);
        }
    }
    bool moves = cwi_word_is(opcode, "getelementptr");
    if (moves) {
        cwi_parse_type(parser);
        cwi_parse_expected(parser, ",");
    }
    if (moves || cwi_word_is(opcode, "bitcast") || cwi_word_is(opcode, "addrspacecast")) {
        cwi_operand inner = cwi_parse_operand(parser);
        bool is_null = inner.kind == CWI_OPERAND_INTEGER && !moves;
        if (inner.type->kind == CWI_IR_POINTER && (inner.kind == CWI_OPERAND_VARIABLE || is_null)) {
            inner.type = operand->type;
            inner.number |= moves;
            *operand = inner;
        }
    }
    cwi_parse_to_closing(parser);
}

static void parse_lanes(cwi_parser *parser, cwi_operand *operand)
{
    size_t count = operand->type->count;
    cwi_operand *lanes = cwi_parser_keep(parser, count, sizeof *lanes);
    for (size_t i = 0; lanes && i < count; i++) {
        lanes[i] = cwi_parse_operand(parser);
        cwi_parse_expected(parser, i + 1 < count ? "," : ">");
    }
    operand->kind = lanes ? CWI_OPERAND_LANES : CWI_OPERAND_OTHER;
    operand->lanes = lanes;
}

static bool is_among(cwi_word word, const char *const *list)
{
    while (*list && !cwi_word_is(word, *list)) {
        list++;
    }
    return *list;
}

/* False if the word is an attribute, which the value is still to follow. */
static bool parse_keyword(cwi_parser *parser, cwi_word word, cwi_operand *operand)
{
    static const char *const zeros[] = {"false", "null", "zeroinitializer", NULL};
    static const char *const undefined[] = {"undef", "poison", "none", NULL};
    static const char *const expressions[] = {
        "getelementptr", "bitcast", "addrspacecast", "ptrtoint", "inttoptr", "trunc",
        "add",           "sub",     "mul",           "xor",      "icmp",     NULL};
    if (is_among(word, zeros) || cwi_word_is(word, "true")) {
        operand->kind = CWI_OPERAND_INTEGER;
        operand->number = *word.at == 't';
    } else if (is_among(word, expressions)) {
        parse_expression(parser, word, operand);
    } else if (cwi_word_is(word, "splat") && cwi_parse_if(parser, "(")) {
        cwi_operand lane = cwi_parse_operand(parser);
        operand->kind = lane.kind == CWI_OPERAND_INTEGER ? lane.kind : CWI_OPERAND_OTHER;
        operand->number = lane.number;
        operand->is_one = lane.is_one;
        cwi_parse_expected(parser, ")");
    } else if (!is_among(word, undefined)) {
        if (cwi_word_is(word, "align")) {
            cwi_parse_number(parser);
        } else if (cwi_word_is(word, "byval") && cwi_parse_if(parser, "(")) {
            operand->by_value = cwi_parse_type(parser);
            cwi_parse_expected(parser, ")");
        } else if (cwi_parse_if(parser, "(")) {
            cwi_parse_to_closing(parser);
        }
        return false;
    }
    return true;
}

static bool parse_word(cwi_parser *parser, cwi_operand *operand)
{
    cwi_word word = cwi_parse_word(parser);
    char first = *(word.length ? word.at : ",");
    bool is_integer = operand->type->kind == CWI_IR_INTEGER;
    if (first == '%') {
        operand->kind = CWI_OPERAND_REGISTER;
        operand->number = cwi_parse_number(parser);
        if (operand->number < 0 || operand->number >= MOST_REGISTERS) {
            cwi_parser_fail(parser, CW_ERROR_INVALID);
        }
    } else if (first == '@') {
        name_variable(parser, operand);
    } else if (first == '-' || first == '+' || (first >= '0' && first <= '9')) {
        operand->kind = is_integer ? CWI_OPERAND_INTEGER : CWI_OPERAND_OTHER;
        operand->is_one =
            cwi_word_starts(word, "1.000000e+00") || cwi_word_starts(word, "-1.000000e+00");
        operand->number = is_integer ? strtoll(word.at, NULL, 10) : 0;
    } else if (first == '<' && operand->type->kind == CWI_IR_VECTOR) {
        parse_lanes(parser, operand);
    } else if (strchr("<[{", first)) {
        cwi_parse_to_closing(parser);
    } else if (first == '!') {
        cwi_parse_word(parser);
    } else if (first == 'f' && word.length > 3 && word.at[1] == '0' && word.at[2] == 'x') {
        operand->kind = CWI_OPERAND_OTHER;
    } else if (first >= 'a' && first <= 'z') {
        return parse_keyword(parser, word, operand);
    } else {
        cwi_parser_fail(parser, CW_ERROR_INVALID);
    }
    return true;
}

cwi_operand cwi_parse_value(cwi_parser *parser, const cwi_ir_type *type)
{
    cwi_operand operand = {.type = type};
    if (++parser->depth > 64) {
        cwi_parser_fail(parser, CW_ERROR_INVALID);
    }
    while (!parse_word(parser, &operand)) {
    }
    parser->depth--;
    return operand;
}

cwi_operand cwi_parse_operand(cwi_parser *parser)
{
    return cwi_parse_value(parser, cwi_parse_type(parser));
}
