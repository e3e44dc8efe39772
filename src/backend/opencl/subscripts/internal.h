/* What the files that map subscripts share. */
#ifndef CWI_BACKEND_OPENCL_SUBSCRIPTS_INTERNAL_H
#define CWI_BACKEND_OPENCL_SUBSCRIPTS_INTERNAL_H

#include "backend/opencl/source/tokens.h"
#include "backend/opencl/subscripts/subscripts.h"

#include <stdlib.h>

/* ---- outline.c ---- */

/* Here a symbol is a whole operator, a word may be a whole number, and a directive is one token. */
typedef CWI_ARRAY(cwi_cl_token) cwi_cl_tokens;

/* A #define, an #undef or an option. Its tokens are among the outline's `replacements`. */
typedef struct cwi_cl_macro {
    cwi_cl_token name;
    const char *end; /* of its directive; NULL for an option */
    size_t first_parameter, first, past;
    size_t section; /* how many conditional directives come before it */
    bool is_removal;
    bool has_parameters;
    bool is_conditional;
    bool is_obscure; /* its tokens do not tell all that it stands for */
} cwi_cl_macro;

/* A definition. These are positions among the outline's tokens. */
typedef struct cwi_cl_function {
    size_t first, name, body, last;
} cwi_cl_function;

struct cwi_cl_outline {
    const char *text;
    const char *unpackable; /* why none of its kernels can be rewritten, or NULL */
    cwi_cl_tokens tokens;
    cwi_cl_tokens replacements;
    CWI_ARRAY(cwi_cl_macro) macros; /* in order, the options first */
    CWI_ARRAY(cwi_cl_function) functions;
};

/* Whether it is one of the words in `list`, each of which ends with a space. */
bool cwi_cl_is_among(cwi_cl_token token, const char *list);

bool cwi_cl_is_number(cwi_cl_token token);

/* 1 for an opening bracket of any kind, -1 for a closing one, and else 0. */
int cwi_cl_nesting_of(cwi_cl_token token);

/* The bracket that closes the one at `at`, or `count`. */
size_t cwi_cl_closing(const cwi_cl_token *tokens, size_t count, size_t at);

/* The function of this name, if there is just one. `total` gets how many there are. */
const cwi_cl_function *cwi_cl_find_function(const cwi_cl_outline *outline, cwi_cl_token name,
                                            size_t *total);

/* ---- macros.c ---- */

/* What a word may stand for, through any of its definitions. */
enum {
    CWI_IS_MACRO = 1,
    CWI_TAKES_ADDRESS = 2,
    CWI_PASTES = 4,
    CWI_SEPARATES = 8,    /* it may end the expression that it is in */
    CWI_IS_WILD = 16,     /* it may change the meaning of any code around it */
    CWI_MENTIONS = 32,    /* the word that was asked about */
    CWI_IS_NO_NUMBER = 64 /* it may be more than arithmetic on numbers */
};

unsigned cwi_cl_traits_of(const cwi_cl_outline *outline, cwi_cl_token word, cwi_cl_token sought);

/* A definition in a branch that was put in. If the compiler skips it, it must skip the use too. */
typedef struct cwi_cl_reliance {
    size_t macro;
    const char *after; /* the body's last directive before the use, or NULL */
} cwi_cl_reliance;

typedef CWI_ARRAY(cwi_cl_reliance) cwi_cl_reliances;

/* Adds the function's body to `body`, with the macros put in of which only one definition can be in
 * force. False if memory ran out; `is_endless` says that a macro names itself. */
bool cwi_cl_expand_body(const cwi_cl_outline *outline, const cwi_cl_function *function,
                        cwi_cl_tokens *body, cwi_cl_reliances *reliances, bool *is_endless);

/* ---- A function that is being rewritten ---- */

typedef enum cwi_cl_edit {
    CWI_KEEP,
    CWI_DECLARE,       /* the new name of a pointer */
    CWI_USE,           /* the same, checked against its old one */
    CWI_BAN,           /* after this ';' or ',' the pointer's old name is a type */
    CWI_ADD,           /* a '[' */
    CWI_END_ADD,       /* its ']' */
    CWI_END_SUBSCRIPT, /* likewise, where the sum is followed */
    CWI_OMIT,
    CWI_LOAD, /* the name of a vloadn, whose '(' is omitted */
    CWI_STORE,
    CWI_NEXT_OPERAND, /* a ',' of such a call, whose arguments each get parentheses */
    CWI_END_OPERANDS, /* its ')' */
    CWI_CALL_COPY,    /* the name of a function, for whose copy it now stands */
    CWI_PASS_LAYOUTS  /* the ')' of such a call */
} cwi_cl_edit;

typedef struct cwi_cl_item {
    cwi_cl_token token;
    size_t partner;   /* of a bracket */
    size_t enclosing; /* the bracket that it stands in */
    unsigned traits;

    cwi_cl_edit edit;
    uint64_t operand; /* a pointer; or the number of a copy; or the parameters whose layouts pass */
    size_t maps;      /* the pointer + 1 that is mapped from here on, or 0 */
    size_t ends_maps; /* how many mappings end after it */
} cwi_cl_item;

/* A parameter or a variable that points into a packed buffer. */
typedef struct cwi_cl_pointer {
    cwi_cl_token name;
    unsigned root;   /* the kernel's parameter that it comes from */
    size_t from, to; /* the items that see it */
    size_t type;     /* of a variable: the first item of its declaration */
} cwi_cl_pointer;

/* A pointer that is given to a function of the source. */
typedef struct cwi_cl_handover {
    size_t call; /* the item of the function's name */
    size_t argument;
    unsigned root;
} cwi_cl_handover;

/* Its items run from the '(' of its parameters to its '}', with an empty one before and after. */
typedef struct cwi_cl_routine {
    const cwi_cl_outline *outline;
    const cw_parameter *parameters; /* of the kernel */
    const cwi_cl_reliances *reliances;
    cwi_cl_item *items;
    size_t count;
    size_t body; /* its '{' */
    CWI_ARRAY(cwi_cl_pointer) pointers;
    CWI_ARRAY(cwi_cl_handover) handovers;
    const char **escapes; /* for each root, why it cannot be mapped, or NULL */
    bool lacks_memory;
} cwi_cl_routine;

/* ---- context.c ---- */

static inline bool cwi_cl_item_is(const cwi_cl_routine *routine, size_t at, const char *list)
{
    return cwi_cl_is_among(routine->items[at].token, list);
}

/* Whether it is a word, and no keyword that an expression may follow. */
bool cwi_cl_is_name(const cwi_cl_routine *routine, size_t at);

/* Whether the '(' surely only groups an expression. */
bool cwi_cl_only_groups(const cwi_cl_routine *routine, size_t opening);

/* Whether the '&' may take an address. */
bool cwi_cl_may_be_unary(const cwi_cl_routine *routine, size_t at);

/* Whether a macro keeps from view what is done to the item. */
bool cwi_cl_is_veiled(const cwi_cl_routine *routine, size_t item);

/* Whether the body has anything that could keep any use from view. */
bool cwi_cl_is_inscrutable(const cwi_cl_routine *routine);

/* The last item of the sum that goes on after `last`, or 0 if that is not plainly a sum. */
size_t cwi_cl_end_of_sum(const cwi_cl_routine *routine, size_t last);

/* Whether the items are a whole expression whose value is dropped. */
bool cwi_cl_is_statement(const cwi_cl_routine *routine, size_t first, size_t last);

/* How many commas the list in these parentheses has before `at`; SIZE_MAX if that is in doubt. */
size_t cwi_cl_commas_before(const cwi_cl_routine *routine, size_t opening, size_t at);

/* ---- follow.c ---- */

/* Edits each use of the routine's pointers, or notes that its root escapes. It adds the variables
 * that are made of them, and the handovers. */
void cwi_cl_follow_pointers(cwi_cl_routine *routine);

/* Notes why a root cannot be mapped, unless a reason is known. */
void cwi_cl_escape(cwi_cl_routine *routine, unsigned root, const char *why);

/* The elements that a vloadn or vstoren moves, or 0 for any other word. */
unsigned cwi_cl_vector_width(cwi_cl_token word);

/* ---- print.c ---- */

void cwi_cl_print_token(cwi_text *text, cwi_cl_token token);
void cwi_cl_print_items(cwi_text *text, const cwi_cl_routine *routine, size_t first, size_t past);
void cwi_cl_print_ban(cwi_text *text, const cwi_cl_routine *routine, size_t pointer);

/* Writes `, NAME_ROOT` for each root. */
void cwi_cl_print_for_roots(cwi_text *text, const char *name, uint64_t roots);

#endif
