/* Puts plain macros into a function's body, and says what the others may stand for.
 *
 * This is no preprocessor. It evaluates no condition and pastes nothing, and leaves to the compiler
 * any macro that it is not sure of. The compiler also confirms each definition that was used. */
#include "backend/opencl/subscripts/internal.h"

enum { MOST_STEPS = 4096, MOST_DEPTH = 32, MOST_PARAMETERS = 32, MOST_TOKENS = 1 << 18 };

/* ---- Traits ---- */

typedef struct inquiry {
    const cwi_cl_outline *outline;
    cwi_cl_token sought;
    size_t steps;
    size_t depth;
    cwi_cl_token path[MOST_DEPTH];
} inquiry;

static unsigned traits_of(inquiry *own, cwi_cl_token word);

/* Or SIZE_MAX. */
static size_t parameter_of(const cwi_cl_outline *outline, const cwi_cl_macro *macro,
                           cwi_cl_token word)
{
    for (size_t at = macro->first_parameter; macro->has_parameters && at < macro->first; at++) {
        if (cwi_cl_same_token(outline->replacements.items[at], word)) {
            return at - macro->first_parameter;
        }
    }
    return SIZE_MAX;
}

/* Whether it takes nothing, and ends as an operand does. */
static bool is_closed(const cwi_cl_outline *outline, const cwi_cl_macro *macro)
{
    if (macro->has_parameters || macro->first == macro->past) {
        return false;
    }
    cwi_cl_token last = outline->replacements.items[macro->past - 1];
    return last.kind == CWI_TOKEN_WORD || cwi_cl_token_is(last, ")");
}

static unsigned traits_of_definition(inquiry *own, const cwi_cl_macro *macro)
{
    unsigned traits = macro->is_obscure ? CWI_IS_WILD : 0;
    traits |= is_closed(own->outline, macro) ? 0 : CWI_IS_NO_NUMBER;
    int depth = 0;
    for (size_t at = macro->first; at < macro->past; at++) {
        cwi_cl_token token = own->outline->replacements.items[at];
        depth += cwi_cl_nesting_of(token);
        traits |= depth < 0 ? CWI_IS_WILD : 0;
        traits |= token.kind == CWI_TOKEN_HASH ? CWI_PASTES | CWI_IS_NO_NUMBER : 0;
        traits |= cwi_cl_token_is(token, "&") ? CWI_TAKES_ADDRESS : 0;
        traits |= depth == 0 && cwi_cl_is_among(token, ", ? : = ; ") ? CWI_SEPARATES : 0;
        traits |= cwi_cl_token_is(token, "__VA_ARGS__") ? CWI_SEPARATES : 0;
        if (token.kind == CWI_TOKEN_WORD && parameter_of(own->outline, macro, token) == SIZE_MAX) {
            traits |= cwi_cl_same_token(token, own->sought) ? CWI_MENTIONS : 0;
            unsigned inner = traits_of(own, token);
            traits |= inner || cwi_cl_is_number(token) ? inner : CWI_IS_NO_NUMBER;
        }
    }
    return traits | (depth ? CWI_IS_WILD : 0);
}

/* These can hand on an object, so that its address is taken out of sight. */
static bool passes_objects(cwi_cl_token word)
{
    return cwi_cl_is_among(word, "asm __asm __asm__ _Generic __extension__ __real __real__ __imag "
                                 "__imag__ __builtin_addressof __builtin_choose_expr ");
}

static unsigned traits_of(inquiry *own, cwi_cl_token word)
{
    for (size_t i = 0; i < own->depth; i++) {
        if (cwi_cl_same_token(own->path[i], word)) {
            return 0;
        }
    }
    if (passes_objects(word) || own->depth == MOST_DEPTH || ++own->steps > MOST_STEPS) {
        return CWI_IS_WILD;
    }
    unsigned traits = 0;
    own->path[own->depth++] = word;
    for (size_t i = 0; i < own->outline->macros.count; i++) {
        const cwi_cl_macro *macro = &own->outline->macros.items[i];
        if (!macro->is_removal && cwi_cl_same_token(macro->name, word)) {
            traits |= CWI_IS_MACRO | traits_of_definition(own, macro);
        }
    }
    own->depth--;
    return traits;
}

unsigned cwi_cl_traits_of(const cwi_cl_outline *outline, cwi_cl_token word, cwi_cl_token sought)
{
    inquiry own;
    own.outline = outline;
    own.sought = sought;
    own.steps = own.depth = 0;
    return word.kind == CWI_TOKEN_WORD ? traits_of(&own, word) : 0;
}

/* ---- Expansion ---- */

typedef struct expansion {
    const cwi_cl_outline *outline;
    cwi_cl_tokens *body;
    cwi_cl_reliances *reliances;
    const char *directive;     /* the last one so far */
    const char *start, *place; /* in the source: of the body, and of the word at hand */
    size_t depth;
    size_t sealed; /* the open parentheses within which a macro may paste or quote its arguments */
    bool is_endless;
} expansion;

/* One in a branch may well be skipped, so it is relied on only where nothing else would do. */
static bool is_plain(const cwi_cl_outline *outline, const cwi_cl_macro *macro)
{
    size_t functions = 0; /* that would take its place */
    if (macro->is_conditional) {
        cwi_cl_find_function(outline, macro->name, &functions);
    }
    bool matters = !macro->is_conditional;
    for (size_t at = macro->first_parameter; at < macro->past; at++) {
        cwi_cl_token token = outline->replacements.items[at];
        if (token.kind == CWI_TOKEN_HASH || cwi_cl_token_is(token, "...") ||
            cwi_cl_same_token(token, macro->name)) {
            return false;
        }
        matters |= cwi_cl_token_is(token, "[") || cwi_cl_vector_width(token);
    }
    return matters && !functions && macro->first - macro->first_parameter <= MOST_PARAMETERS;
}

/* The definition that is in force, if only one can be. An #undef in a branch may be skipped, and so
 * rules out only the definitions that would be skipped with it. */
static const cwi_cl_macro *definition_of(const expansion *own, cwi_cl_token word)
{
    const cwi_cl_macro *last = NULL;
    const cwi_cl_macro *first = NULL; /* that may be in force */
    for (size_t i = 0; word.kind == CWI_TOKEN_WORD && i < own->outline->macros.count; i++) {
        const cwi_cl_macro *macro = &own->outline->macros.items[i];
        if ((!macro->end || macro->end <= own->place) && cwi_cl_same_token(macro->name, word)) {
            last = macro;
            if (!macro->is_removal) {
                first = first && macro->is_conditional ? first : macro;
            } else if (!macro->is_conditional || (first && first->section == macro->section)) {
                first = NULL;
            }
        }
    }
    /* The mark that confirms one in a branch has to stand outside of the body. */
    return first && first == last && last->end &&
                   (!last->is_conditional || last->end <= own->start) &&
                   is_plain(own->outline, last)
               ? last
               : NULL;
}

static unsigned traits_in(const expansion *own, cwi_cl_token word)
{
    return cwi_cl_traits_of(own->outline, word, (cwi_cl_token){CWI_TOKEN_END, "", 0});
}

/* A preprocessor expands arguments before it puts them in, and `substitute` does so afterwards.
 * That differs if they then get to a # or a ##, through the macro or through one of themselves. */
static bool may_paste_arguments(const expansion *own, const cwi_cl_token *call, size_t closing)
{
    size_t macros = 0;
    bool pastes = false;
    for (size_t at = 2; at < closing; at++) {
        unsigned traits = traits_in(own, call[at]);
        if ((traits & CWI_PASTES) && !cwi_cl_token_is(call[at + 1], "(")) {
            return true;
        }
        macros += traits != 0;
        pastes |= (traits & CWI_PASTES) != 0;
    }
    return (traits_in(own, call[0]) & CWI_PASTES) || (pastes && macros > 1);
}

/* Whether a '(' that came next could open arguments that are pasted or quoted. The macro's name may
 * itself be the result of a call, as in `PICK(JOIN)(a, b)`. */
static bool awaits_pasted_arguments(const expansion *own)
{
    unsigned within = 0;
    int depth = 0;
    for (size_t at = own->body->count; at-- > 0;) {
        cwi_cl_token token = own->body->items[at];
        unsigned traits = traits_in(own, token);
        if (!depth && token.kind != CWI_TOKEN_DIRECTIVE && !cwi_cl_token_is(token, ")")) {
            return traits && ((traits | within) & CWI_PASTES);
        }
        depth += cwi_cl_token_is(token, ")") - cwi_cl_token_is(token, "(");
        within |= traits;
    }
    return false;
}

/* Finds the comma or parenthesis before each argument, and the one after the last. False where
 * expanding the arguments first, as a preprocessor does, could give other ones. */
static bool find_arguments(const expansion *own, const cwi_cl_macro *macro,
                           const cwi_cl_token *tokens, size_t count, size_t *marks)
{
    size_t wanted = CWI_MAX(macro->first - macro->first_parameter, 1);
    size_t found = 0;
    size_t depth = 0;
    for (size_t at = 1; at < count && (depth || cwi_cl_token_is(tokens[at], "(")); at++) {
        bool is_called = at + 1 < count && cwi_cl_token_is(tokens[at + 1], "(");
        const cwi_cl_macro *inner = definition_of(own, tokens[at]);
        unsigned traits = cwi_cl_traits_of(own->outline, tokens[at], macro->name);
        if (tokens[at].kind == CWI_TOKEN_DIRECTIVE || (traits & CWI_IS_WILD) ||
            (!is_called && inner && (inner->has_parameters || (traits & CWI_MENTIONS)))) {
            return false;
        }
        depth -= cwi_cl_token_is(tokens[at], ")");
        if (depth == 0 || (depth == 1 && cwi_cl_token_is(tokens[at], ","))) {
            marks[found++] = at;
            if (found > wanted || cwi_cl_token_is(tokens[at], ")")) {
                return found > wanted && depth == 0 && !may_paste_arguments(own, tokens, at);
            }
        }
        depth += cwi_cl_token_is(tokens[at], "(");
    }
    return false;
}

static bool expand(expansion *own, const cwi_cl_token *tokens, size_t count);

static bool rely_on(expansion *own, const cwi_cl_macro *macro)
{
    cwi_cl_reliance made = {(size_t)(macro - own->outline->macros.items), own->directive};
    for (size_t i = 0; i < own->reliances->count; i++) {
        const cwi_cl_reliance *known = &own->reliances->items[i];
        if (known->macro == made.macro && known->after == made.after) {
            return true;
        }
    }
    return !macro->is_conditional || CWI_PUSH(*own->reliances, made);
}

static bool substitute(expansion *own, const cwi_cl_macro *macro, const cwi_cl_token *call,
                       const size_t *marks)
{
    cwi_cl_tokens replaced = {0};
    bool has_memory = rely_on(own, macro);
    for (size_t at = macro->first; at < macro->past && has_memory; at++) {
        cwi_cl_token token = own->outline->replacements.items[at];
        size_t parameter = parameter_of(own->outline, macro, token);
        if (parameter == SIZE_MAX) {
            has_memory = CWI_PUSH(replaced, token);
            continue;
        }
        for (size_t from = marks[parameter] + 1; from < marks[parameter + 1]; from++) {
            has_memory = has_memory && CWI_PUSH(replaced, call[from]);
        }
    }
    own->depth++;
    own->is_endless |= own->depth > MOST_DEPTH || replaced.count + own->body->count > MOST_TOKENS;
    has_memory = has_memory && expand(own, replaced.items, replaced.count);
    own->depth--;
    free(replaced.items);
    return has_memory;
}

/* Adds a token as it is. */
static bool keep(expansion *own, cwi_cl_token token)
{
    if (cwi_cl_token_is(token, "(")) {
        own->sealed += own->sealed || awaits_pasted_arguments(own);
    } else if (cwi_cl_token_is(token, ")")) {
        own->sealed -= own->sealed > 0;
    }
    own->directive = token.kind == CWI_TOKEN_DIRECTIVE ? token.at : own->directive;
    return CWI_PUSH(*own->body, token);
}

/* Right after the name of a macro that pastes, a replacement could become its arguments. */
static bool is_sealed(const expansion *own)
{
    size_t count = own->body->count;
    return own->sealed || (count && (traits_in(own, own->body->items[count - 1]) & CWI_PASTES));
}

static bool expand(expansion *own, const cwi_cl_token *tokens, size_t count)
{
    for (size_t at = 0; at < count && !own->is_endless; at++) {
        if (own->depth == 0 && tokens[at].kind == CWI_TOKEN_WORD) {
            own->place = tokens[at].at;
        }
        const cwi_cl_macro *macro = definition_of(own, tokens[at]);
        size_t marks[MOST_PARAMETERS + 1] = {0};
        if (macro &&
            (is_sealed(own) || (macro->has_parameters &&
                                !find_arguments(own, macro, tokens + at, count - at, marks)))) {
            macro = NULL;
        }
        if (macro ? !substitute(own, macro, tokens + at, marks) : !keep(own, tokens[at])) {
            return false;
        }
        at += macro ? marks[CWI_MAX(macro->first - macro->first_parameter, 1)] : 0;
    }
    return true;
}

bool cwi_cl_expand_body(const cwi_cl_outline *outline, const cwi_cl_function *function,
                        cwi_cl_tokens *body, cwi_cl_reliances *reliances, bool *is_endless)
{
    expansion own = {.outline = outline, .body = body, .place = outline->text};
    own.start = outline->tokens.items[function->name].at;
    own.reliances = reliances;
    bool has_memory =
        expand(&own, &outline->tokens.items[function->body], function->last + 1 - function->body);
    *is_endless = own.is_endless;
    return has_memory;
}
