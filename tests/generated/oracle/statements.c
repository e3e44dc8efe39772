/* Parses statements, declarations and functions. */
#include "generated/oracle/parser.h"

#include <stdlib.h>

static node *parse_statement(parser *state);

static node *statement(parser *state, opcode what, node *a, node *b)
{
    return make(state, what, &void_type, a, b);
}

static const symbol *declare_variable(parser *state, token name, const c_type *held, bool is_local)
{
    size_t *used = is_local ? &state->local_bytes : &state->private_bytes;
    int64_t address = address_in(is_local ? MEMORY_LOCAL : MEMORY_PRIVATE, *used);
    *used += (held->bytes + 15) / 16 * 16;
    if (*used > (is_local ? LOCAL_BYTES : PRIVATE_BYTES)) {
        reject(state, "too many variables");
    }
    return declare(state, (symbol){.name = name, .type = held, .address = address});
}

/* Appends a store for each element or field, all of which must be given. */
static node **parse_initializers(parser *state, const symbol *whole, node **last)
{
    for (size_t i = 0; !accept(state, "}"); i++) {
        const c_type *held = whole->type;
        field part = held->kind == TYPE_ARRAY
                         ? (field){.type = held->target, .offset = i * held->target->bytes}
                         : held->fields[i];
        symbol place = {.type = part.type, .address = whole->address + (int64_t)part.offset};
        *last = store(state, variable(state, &place), parse_assignment(state));
        last = &(*last)->next;
        accept(state, ",");
    }
    return last;
}

/* NULL if none starts here. */
static node *parse_declaration(parser *state)
{
    bool is_local = token_is(*state->at, "local");
    const c_type *base = parse_base_type(state);
    if (!base) {
        return NULL;
    }
    node *block = statement(state, OP_BLOCK, NULL, NULL);
    node **last = &block->a;
    do {
        const c_type *held = parse_stars(state, base);
        token name = *state->at++;
        if (accept(state, "[")) {
            size_t bytes = strtoul(state->at++->text, NULL, 10) * held->bytes;
            held = make_type(state, (c_type){.kind = TYPE_ARRAY, .bytes = bytes, .target = held});
            expect(state, "]");
        }
        const symbol *added = declare_variable(state, name, held, is_local);
        if (!accept(state, "=")) {
            continue;
        }
        if (accept(state, "{")) {
            last = parse_initializers(state, added, last);
        } else {
            *last = store(state, variable(state, added), parse_assignment(state));
            last = &(*last)->next;
        }
    } while (accept(state, ","));
    expect(state, ";");
    return block;
}

/* From after the opening brace. */
static node *parse_block(parser *state)
{
    size_t scope = state->symbol_count;
    node *block = statement(state, OP_BLOCK, NULL, NULL);
    for (node **last = &block->a; !accept(state, "}"); last = &(*last)->next) {
        *last = parse_statement(state);
    }
    state->symbol_count = scope;
    return block;
}

/* An expression, or NULL, and the sign that ends it. */
static node *parse_until(parser *state, const char *end)
{
    node *found = token_is(*state->at, end) ? NULL : parse_expression(state);
    expect(state, end);
    return found;
}

static node *parse_condition(parser *state)
{
    expect(state, "(");
    return parse_until(state, ")");
}

static node *parse_for(parser *state)
{
    size_t scope = state->symbol_count;
    expect(state, "(");
    node *start = parse_statement(state);
    node *loop = statement(state, OP_LOOP, parse_until(state, ";"), NULL);
    loop->c = parse_until(state, ")");
    loop->b = parse_statement(state);
    start->next = loop;
    state->symbol_count = scope;
    return statement(state, OP_BLOCK, start, NULL);
}

static node *parse_compound(parser *state)
{
    node *made = NULL;
    if (accept(state, "{")) {
        made = parse_block(state);
    } else if (accept(state, "if")) {
        made = statement(state, OP_IF, parse_condition(state), NULL);
        made->b = parse_statement(state);
        made->c = accept(state, "else") ? parse_statement(state) : NULL;
    } else if (accept(state, "for")) {
        made = parse_for(state);
    } else if (accept(state, "while")) {
        made = statement(state, OP_LOOP, parse_condition(state), NULL);
        made->b = parse_statement(state);
    } else if (accept(state, "do")) {
        made = statement(state, OP_LOOP, NULL, parse_statement(state));
        expect(state, "while");
        made->a = parse_condition(state);
        made->number = 1;
        expect(state, ";");
    } else if (accept(state, "switch")) {
        made = statement(state, OP_SWITCH, parse_condition(state), NULL);
        expect(state, "{");
        made->b = parse_block(state)->a;
    }
    return made;
}

static node *parse_jump(parser *state)
{
    node *made = NULL;
    if (accept(state, "case")) {
        made = statement(state, OP_CASE, parse_until(state, ":"), NULL);
    } else if (accept(state, "default")) {
        made = statement(state, OP_DEFAULT, parse_until(state, ":"), NULL);
    } else if (accept(state, "break")) {
        made = statement(state, OP_BREAK, parse_until(state, ";"), NULL);
    } else if (accept(state, "continue")) {
        made = statement(state, OP_CONTINUE, parse_until(state, ";"), NULL);
    } else if (accept(state, "return")) {
        node *result = parse_until(state, ";");
        made = statement(state, OP_RETURN, result ? convert(state, result, state->returned) : NULL,
                         NULL);
    } else if (accept(state, "barrier")) {
        expect(state, "(");
        expect(state, "CLK_LOCAL_MEM_FENCE");
        expect(state, ")");
        made = statement(state, OP_BARRIER, parse_until(state, ";"), NULL);
    }
    return made;
}

static node *parse_statement(parser *state)
{
    node *made = parse_compound(state);
    made = made ? made : parse_jump(state);
    made = made ? made : parse_declaration(state);
    made = made ? made : parse_until(state, ";");
    made = made ? made : statement(state, OP_BLOCK, NULL, NULL);
    made->is_discarded = true;
    return made;
}

/* From after the opening parenthesis. */
static void parse_function(parser *state, token name, const c_type *returned)
{
    tree *out = state->tree;
    symbol *function =
        declare(state, (symbol){.name = name, .kind = SYMBOL_FUNCTION, .type = returned});
    size_t scope = state->symbol_count;
    out->parameter_count = 0;
    for (node **last = &function->parameters; !accept(state, ")"); last = &(*last)->next) {
        const c_type *held = parse_stars(state, parse_base_type(state));
        if (!held || out->parameter_count == MOST_PARAMETERS) {
            reject(state, "a parameter");
        }
        out->parameters[out->parameter_count++] = (field){*state->at, held, state->private_bytes};
        *last = variable(state, declare_variable(state, *state->at++, held, false));
        accept(state, ",");
    }
    state->returned = returned;
    expect(state, "{");
    function->body = parse_block(state);
    state->symbol_count = scope;
    out->name = name;
    out->body = function->body;
}

void parse(const char *source, tree *out)
{
    static token tokens[MOST_TOKENS];
    tokenize(source, tokens);
    out->node_count = 0;
    out->type_count = 0;
    parser state = {.tree = out, .at = tokens};
    while (state.at->length) {
        bool is_typedef = accept(&state, "typedef");
        accept(&state, "kernel");
        accept(&state, "static");
        accept(&state, "inline");
        const c_type *declared = parse_stars(&state, parse_base_type(&state));
        token name = *state.at++;
        if (!declared) {
            reject(&state, "a type");
        }
        if (is_typedef) {
            declare(&state, (symbol){.name = name, .kind = SYMBOL_TYPE, .type = declared});
            expect(&state, ";");
        } else {
            expect(&state, "(");
            parse_function(&state, name, declared);
        }
    }
}
