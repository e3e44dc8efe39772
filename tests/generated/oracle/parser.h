/* What the parts of the parser share. */
#ifndef TESTS_GENERATED_ORACLE_PARSER_H
#define TESTS_GENERATED_ORACLE_PARSER_H

#include "generated/oracle/tree.h"

enum { MOST_SYMBOLS = 256 };

typedef enum symbol_kind { SYMBOL_VARIABLE, SYMBOL_TYPE, SYMBOL_FUNCTION } symbol_kind;

typedef struct symbol {
    token name;
    symbol_kind kind;
    const c_type *type; /* of a function: what it returns */
    int64_t address;
    node *body;
    node *parameters; /* a list of loads */
} symbol;

typedef struct parser {
    tree *tree;
    const token *at;
    symbol symbols[MOST_SYMBOLS]; /* those in scope, innermost last */
    size_t symbol_count;
    size_t private_bytes;
    size_t local_bytes;
    const c_type *returned;
} parser;

/* ---- parser.c ---- */

_Noreturn void reject(const parser *state, const char *why);
bool accept(parser *state, const char *text);
void expect(parser *state, const char *text);
symbol *declare(parser *state, symbol added);
const symbol *look_up(const parser *state, token name);
node *make(parser *state, opcode what, const c_type *result, node *a, node *b);
node *constant(parser *state, const c_type *result, int64_t number);

/* ---- types.c ---- */

extern const c_type void_type;
const c_type *integer_type(size_t bytes, bool is_signed);
const c_type *make_type(parser *state, c_type made);
const c_type *pointer_to(parser *state, const c_type *target);
const c_type *vector_of(parser *state, const c_type *lane, size_t count);

/* C's usual arithmetic conversions. */
const c_type *common_type(const c_type *one, const c_type *other);

/* A type without its stars, or NULL if none starts here. */
const c_type *parse_base_type(parser *state);
const c_type *parse_stars(parser *state, const c_type *base);

/* ---- expressions.c ---- */

node *convert(parser *state, node *from, const c_type *to);
node *combine(parser *state, opcode what, node *left, node *right);
node *variable(parser *state, const symbol *named);
node *store(parser *state, node *place, node *value);
node *parse_assignment(parser *state);
node *parse_expression(parser *state);

/* ---- calls.c ---- */

/* From after the opening parenthesis. */
node *parse_call(parser *state, token name);
node *parse_vector(parser *state, const c_type *vector);

#endif
