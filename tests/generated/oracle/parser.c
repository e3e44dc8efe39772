/* The parser's tokens, symbols and nodes. */
#include "generated/oracle/parser.h"

#include "generated/fatal.h"

void reject(const parser *state, const char *why)
{
    FATAL("the oracle cannot parse this (%s):\n%.200s", why, state->at[-1].text);
}

bool accept(parser *state, const char *text)
{
    bool found = token_is(*state->at, text);
    state->at += found;
    return found;
}

void expect(parser *state, const char *text)
{
    if (!accept(state, text)) {
        reject(state, text);
    }
}

symbol *declare(parser *state, symbol added)
{
    if (state->symbol_count == MOST_SYMBOLS) {
        reject(state, "too many names");
    }
    state->symbols[state->symbol_count] = added;
    return &state->symbols[state->symbol_count++];
}

const symbol *look_up(const parser *state, token name)
{
    for (size_t i = state->symbol_count; i-- > 0;) {
        if (tokens_equal(state->symbols[i].name, name)) {
            return &state->symbols[i];
        }
    }
    return NULL;
}

node *make(parser *state, opcode what, const c_type *result, node *a, node *b)
{
    if (state->tree->node_count == MOST_NODES) {
        reject(state, "too many nodes");
    }
    node *made = &state->tree->nodes[state->tree->node_count++];
    *made = (node){.operation = what, .type = result, .a = a, .b = b};
    return made;
}

node *constant(parser *state, const c_type *result, int64_t number)
{
    node *made = make(state, OP_CONSTANT, result, NULL, NULL);
    made->number = number;
    return made;
}
