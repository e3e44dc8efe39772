/* Tells what the tokens around an expression do with it. In doubt, each answer is the safe one. */
#include "backend/opencl/subscripts/internal.h"

bool cwi_cl_is_name(const cwi_cl_routine *routine, size_t at)
{
    return routine->items[at].token.kind == CWI_TOKEN_WORD &&
           !cwi_cl_item_is(routine, at, "return else do sizeof ");
}

static bool is_directive(const cwi_cl_routine *routine, size_t at)
{
    return routine->items[at].token.kind == CWI_TOKEN_DIRECTIVE;
}

/* The item before, past any directives. */
static size_t previous(const cwi_cl_routine *routine, size_t at)
{
    do {
        at--;
    } while (is_directive(routine, at));
    return at;
}

static bool ends_condition(const cwi_cl_routine *routine, size_t at)
{
    return cwi_cl_item_is(routine, at, ") ") &&
           cwi_cl_item_is(routine, routine->items[at].partner - 1, "if for while ");
}

/* After a ')' it follows a cast or a condition, unless that ends the name of a function. */
bool cwi_cl_only_groups(const cwi_cl_routine *routine, size_t opening)
{
    size_t before = opening - 1;
    if (!cwi_cl_item_is(routine, opening, "( ") || cwi_cl_is_name(routine, before)) {
        return false;
    }
    if (is_directive(routine, before)) {
        return cwi_cl_item_is(routine, previous(routine, opening), "; { } ");
    }
    if (!cwi_cl_item_is(routine, before, ") ") || ends_condition(routine, before)) {
        return true;
    }
    return routine->items[before].partner + 2 == before &&
           !cwi_cl_is_name(routine, routine->items[before].partner - 1) &&
           !routine->items[before - 1].traits &&
           cwi_cl_item_is(routine, before - 1,
                          "char uchar short ushort int uint long ulong half float double ");
}

/* Whether the item is a macro that stands for arithmetic on numbers. */
static bool is_constant(const cwi_cl_routine *routine, size_t at)
{
    return routine->items[at].traits == CWI_IS_MACRO;
}

static bool is_in_typedef(const cwi_cl_tokens *tokens, cwi_cl_token word)
{
    bool is_within = false;
    for (size_t at = 0; at < tokens->count; at++) {
        cwi_cl_token token = tokens->items[at];
        if (is_within && cwi_cl_token_is(token, "{")) {
            at = cwi_cl_closing(tokens->items, tokens->count, at);
        } else if (is_within && cwi_cl_same_token(token, word)) {
            return true;
        }
        is_within =
            cwi_cl_token_is(token, "typedef") || (is_within && !cwi_cl_token_is(token, ";"));
    }
    return false;
}

/* Whether the routine gives the word a value, or has it as an integer or a pointer parameter. */
static bool is_variable(const cwi_cl_routine *routine, cwi_cl_token word)
{
    static const char integers[] =
        "char uchar short ushort int uint long ulong size_t unsigned signed ";
    if (cwi_cl_is_among(word, integers) ||
        cwi_cl_is_among(word, "const volatile restrict __restrict global __global local __local "
                              "constant __constant private __private ")) {
        return false;
    }
    for (size_t at = 2; at < routine->count; at++) {
        if (cwi_cl_same_token(routine->items[at].token, word) &&
            !cwi_cl_item_is(routine, at - 1, ". -> ") &&
            (cwi_cl_item_is(routine, at + 1, "= . -> ") ||
             ((cwi_cl_item_is(routine, at - 1, integers) ||
               cwi_cl_item_is(routine, at - 1, "* ")) &&
              cwi_cl_item_is(routine, at + 1, ", ; ) ") && routine->items[at].enclosing == 1))) {
            return !is_in_typedef(&routine->outline->tokens, word) &&
                   !is_in_typedef(&routine->outline->replacements, word);
        }
    }
    return false;
}

/* Drivers and macros make types too, so a word is taken for one unless it is seen to be none. */
static bool may_start_type(const cwi_cl_routine *routine, size_t at)
{
    cwi_cl_token token = routine->items[at].token;
    if (token.kind != CWI_TOKEN_WORD) {
        return is_directive(routine, at);
    }
    if (routine->items[at].traits) {
        return !is_constant(routine, at);
    }
    return !cwi_cl_is_number(token) &&
           !cwi_cl_is_among(token, "get_global_id get_local_id get_group_id ") &&
           !is_variable(routine, token);
}

/* A ')' may end a cast, unless it ends a call, or there is more within than a type has. */
bool cwi_cl_may_be_unary(const cwi_cl_routine *routine, size_t at)
{
    const cwi_cl_item *before = &routine->items[at - 1];
    if (cwi_cl_is_name(routine, at - 1) || cwi_cl_item_is(routine, at - 1, "] ")) {
        return before->traits && !is_constant(routine, at - 1);
    }
    if (!cwi_cl_item_is(routine, at - 1, ") ")) {
        return true;
    }
    size_t callee = before->partner - 1;
    if (cwi_cl_is_name(routine, callee) && !routine->items[callee].traits &&
        !ends_condition(routine, at - 1)) {
        return false;
    }
    for (size_t inner = before->partner + 1; inner < at - 1; inner++) {
        if (routine->items[inner].enclosing == before->partner &&
            cwi_cl_item_is(routine, inner, "+ - / % << >> < > <= >= == != & | ^ ~ ")) {
            return false;
        }
    }
    return (routine->items[callee].traits && !is_constant(routine, callee)) ||
           ends_condition(routine, at - 1) || cwi_cl_item_is(routine, callee, ") ") ||
           is_directive(routine, callee) || may_start_type(routine, before->partner + 1);
}

static unsigned traits_of_call(const cwi_cl_routine *routine, size_t opening)
{
    size_t at = previous(routine, opening);
    while (cwi_cl_item_is(routine, at, ") ")) {
        at = previous(routine, routine->items[at].partner);
    }
    return routine->items[at].traits;
}

/* A '*' before a subscripted pointer takes the element's value, whatever stands before that. */
bool cwi_cl_is_veiled(const cwi_cl_routine *routine, size_t item)
{
    bool is_followed =
        cwi_cl_item_is(routine, item - 1, "* ") && !cwi_cl_item_is(routine, item + 1, "[ ");
    unsigned traits = traits_of_call(routine, item - is_followed);
    for (size_t at = routine->items[item].enclosing; at > routine->body;
         at = routine->items[at].enclosing) {
        traits |= cwi_cl_item_is(routine, at, "( ") ? traits_of_call(routine, at) : 0;
    }
    return traits & (CWI_TAKES_ADDRESS | CWI_PASTES);
}

/* What a statement within an expression leaves is not dropped. */
bool cwi_cl_is_inscrutable(const cwi_cl_routine *routine)
{
    for (size_t at = routine->body; at < routine->count; at++) {
        unsigned traits = routine->items[at].traits;
        size_t next = at + 1;
        while (cwi_cl_item_is(routine, next, "( ")) {
            next++;
        }
        bool takes_address = cwi_cl_item_is(routine, at, "& ")
                                 ? cwi_cl_may_be_unary(routine, at)
                                 : (traits & CWI_TAKES_ADDRESS) && next == at + 1;
        bool hides_operand = is_directive(routine, next) ||
                             (routine->items[next].traits && !is_constant(routine, next) &&
                              !cwi_cl_item_is(routine, next + 1, ") ] ; , ? : | ^ == != && || "));
        if ((traits & CWI_IS_WILD) ||
            (cwi_cl_item_is(routine, at, "( ") && cwi_cl_item_is(routine, at + 1, "{ ")) ||
            (takes_address && hides_operand)) {
            return true;
        }
    }
    return false;
}

size_t cwi_cl_end_of_sum(const cwi_cl_routine *routine, size_t last)
{
    for (size_t at = last + 1; at < routine->count; at++) {
        const cwi_cl_item *item = &routine->items[at];
        if (cwi_cl_item_is(routine, at, ", ) ; ")) {
            return at - 1;
        }
        if (cwi_cl_item_is(routine, at, "( [ ")) {
            at = item->partner;
        } else if (item->token.kind == CWI_TOKEN_WORD
                       ? item->traits & CWI_SEPARATES
                       : !cwi_cl_item_is(routine, at, "+ - * / % . -> ++ -- ~ ! ")) {
            break;
        }
    }
    return 0;
}

bool cwi_cl_is_statement(const cwi_cl_routine *routine, size_t first, size_t last)
{
    size_t enclosing = routine->items[first].enclosing;
    if (cwi_cl_item_is(routine, enclosing, "( ")) {
        return cwi_cl_item_is(routine, enclosing - 1, "for ") &&
               cwi_cl_item_is(routine, first - 1, "( ; , ") &&
               cwi_cl_item_is(routine, last + 1, "; , ) ");
    }
    return cwi_cl_item_is(routine, last + 1, "; ") &&
           (cwi_cl_item_is(routine, first - 1, "; { } else ") ||
            ends_condition(routine, first - 1));
}

size_t cwi_cl_commas_before(const cwi_cl_routine *routine, size_t opening, size_t at)
{
    size_t commas = 0;
    for (size_t inner = opening + 1; inner < routine->items[opening].partner; inner++) {
        const cwi_cl_item *item = &routine->items[inner];
        if (item->enclosing != opening) {
            continue;
        }
        if (is_directive(routine, inner) || (item->traits & (CWI_SEPARATES | CWI_IS_WILD))) {
            return SIZE_MAX;
        }
        commas += inner < at && cwi_cl_item_is(routine, inner, ", ");
    }
    return commas;
}
