/* Finds what the macros that a kernel uses may do with its pointers, without expanding them. */
#include "backend/opencl/fusion/internal.h"

typedef struct macro {
    cwi_cl_token name; /* first, for cwi_cl_compare_names */
    cwi_cl_reader rest;
    bool is_reached;
} macro;

typedef struct search {
    const cwi_kernel_facts *kernel;
    CWI_ARRAY(macro) macros;
    CWI_ARRAY(size_t) unread; /* of those that are reached */
    uint64_t hidden;
} search;

static bool list_macros(search *own, const char *text)
{
    cwi_cl_reader reader = {.at = text};
    for (cwi_cl_token token; (token = cwi_cl_read_token(&reader)).kind != CWI_TOKEN_END;) {
        if (token.kind == CWI_TOKEN_DIRECTIVE && cwi_cl_take_token(&reader, "define")) {
            cwi_cl_token name = cwi_cl_read_token(&reader);
            if (!CWI_PUSH(own->macros, (macro){name, reader, false})) {
                return false;
            }
        }
    }
    return true;
}

/* Any of the definitions of a name may be the one in force. */
static bool reach(search *own, cwi_cl_token word)
{
    macro *all = own->macros.items;
    macro *found = word.kind == CWI_TOKEN_WORD
                       ? bsearch(&word, all, own->macros.count, sizeof *all, cwi_cl_compare_names)
                       : NULL;
    if (!found || found->is_reached) {
        return found != NULL;
    }
    while (found > all && cwi_cl_same_token(found[-1].name, word)) {
        found--;
    }
    for (; found < all + own->macros.count && cwi_cl_same_token(found->name, word); found++) {
        found->is_reached = true;
        own->unread.items[own->unread.count++] = (size_t)(found - all);
    }
    return true;
}

static void hide_named(search *own, cwi_cl_token word)
{
    for (size_t i = 0; i < CWI_MIN(own->kernel->parameter_count, 64); i++) {
        own->hidden |= (uint64_t)cwi_cl_token_is(word, own->kernel->parameters[i].name) << i;
    }
}

static bool is_in_list(cwi_cl_reader list, const char *end, cwi_cl_token word)
{
    for (cwi_cl_token token; (token = cwi_cl_read_token(&list)).at < end;) {
        if (cwi_cl_same_token(token, word)) {
            return true;
        }
    }
    return false;
}

/* An & after an operand takes no address. After a cast to a pointer it does. */
static void read_macro(search *own, const macro *read)
{
    cwi_cl_reader reader = read->rest;
    if (*reader.at == '(') {
        cwi_cl_take_group(&reader);
    }
    const char *list_end = reader.at;
    bool follows_operand = false;
    for (cwi_cl_token last = read->name, token; reader.in_directive; last = token) {
        token = cwi_cl_read_token(&reader);
        if (token.kind == CWI_TOKEN_WORD && !is_in_list(read->rest, list_end, token)) {
            hide_named(own, token);
            reach(own, token);
        }
        bool takes_address = cwi_cl_token_is(token, "&") && !follows_operand && token.at[-1] != '&';
        own->hidden |= takes_address || token.kind == CWI_TOKEN_HASH ? UINT64_MAX : 0;
        follows_operand = token.kind == CWI_TOKEN_WORD || cwi_cl_token_is(token, "]") ||
                          (cwi_cl_token_is(token, ")") && !cwi_cl_token_is(last, "*"));
    }
}

uint64_t cwi_cl_hidden_by_macros(const char *defines, const char *text,
                                 const cwi_cl_definition *definition,
                                 const cwi_kernel_facts *kernel)
{
    search own = {.kernel = kernel};
    if (!list_macros(&own, defines) || !list_macros(&own, text) ||
        !CWI_RESERVE(own.unread, own.macros.count)) {
        own.hidden = UINT64_MAX;
    } else if (own.macros.count) {
        qsort(own.macros.items, own.macros.count, sizeof(macro), cwi_cl_compare_names);
        cwi_cl_reader reader = {.at = definition->parameters, .within_line = true};
        for (cwi_cl_token token; (token = cwi_cl_read_token(&reader)).at < definition->end;) {
            if (reach(&own, token)) {
                hide_named(&own, token);
            }
        }
        while (own.unread.count) {
            read_macro(&own, &own.macros.items[own.unread.items[--own.unread.count]]);
        }
    }
    free(own.macros.items);
    free(own.unread.items);
    return own.hidden;
}
