/* The index of a listing, and the parser of its lines. */
#ifndef CWI_READER_LISTING_INTERNAL_H
#define CWI_READER_LISTING_INTERNAL_H

#include "reader/listing/listing.h"

/* A line that defines a function, a struct or a variable, and what has been made of it. */
typedef struct cwi_definition {
    cwi_word name; /* with its @ or % */
    const char *line;
    bool is_parsed;
    cwi_function *function;
    const cwi_ir_type *type;
    const cwi_ir_table *table;
    unsigned space;
} cwi_definition;

struct cwi_listing {
    CWI_ARRAY(cwi_definition) definitions; /* sorted by name */
    CWI_ARRAY(const char *) metadata;      /* by number; NULL in a gap */
    CWI_ARRAY(void *) chunks;              /* of all that lives as long as the listing */
    char *room;
    size_t room_bytes;
};

/* A place in one line. After a failure nothing more is read, and results are harmless. */
typedef struct cwi_parser {
    cwi_listing *listing;
    const char *at;
    unsigned depth;
    cw_status failure;
} cwi_parser;

/* ---- index.c ---- */

cwi_definition *cwi_listing_find(const cwi_listing *listing, char sigil, cwi_word name);

/* Zeroed memory that lives as long as the listing; NULL after a failure. */
void *cwi_parser_keep(cwi_parser *parser, size_t count, size_t size);

/* ---- words.c ---- */

void cwi_parser_fail(cwi_parser *parser, cw_status failure);

/* A name, keyword or number, or else one character; empty at the end of the line. A quoted name
 * keeps its quotes. */
cwi_word cwi_parse_word(cwi_parser *parser);
cwi_word cwi_peek_word(const cwi_parser *parser);

/* Reads the next word only if it is `text`. */
bool cwi_parse_if(cwi_parser *parser, const char *text);
void cwi_parse_expected(cwi_parser *parser, const char *text);
int64_t cwi_parse_number(cwi_parser *parser);

/* Reads up to the bracket that closes one that has just been read. */
void cwi_parse_to_closing(cwi_parser *parser);

/* ---- types.c ---- */

extern const cwi_ir_type cwi_ir_truth, cwi_ir_other;

bool cwi_parser_is_at_type(const cwi_parser *parser);

/* Never NULL. */
const cwi_ir_type *cwi_parse_type(cwi_parser *parser);
const cwi_ir_type *cwi_vector_type(cwi_parser *parser, const cwi_ir_type *element, size_t count);

/* ---- operands.c ---- */

/* A value whose type has been read, with any attributes before it. */
cwi_operand cwi_parse_value(cwi_parser *parser, const cwi_ir_type *type);
cwi_operand cwi_parse_operand(cwi_parser *parser);

/* ---- instructions.c ---- */

/* Labels are left as their numbers. */
void cwi_parse_instruction(cwi_parser *parser, cwi_instruction *instruction);

/* ---- function.c ---- */

void cwi_function_free(cwi_function *function);

#endif
