/* Rewrites a kernel, and a copy of each function for each call that hands it one of the pointers.
 */
#include "backend/opencl/subscripts/internal.h"

enum { MOST_COPIES = 256 };

static const char inscrutable[] =
    "its body has assembly, statements within expressions, or macros or #if that hide its brackets "
    "or what & applies to; write those out";

static const char to_arrays[] = "points to arrays, as with `p[][N]` or `(*p)[N]`; let it point to "
                                "their elements, and write `p[y * N + x]`";
static const char undeclared[] = "is declared as a parameter by a macro, within parentheses or "
                                 "beside an #if; write that parameter out plainly";
static const char defined_late[] = "is given to a function that is defined after its caller; move "
                                   "that definition before the caller";
static const char not_copied[] =
    "is given to a function that is a kernel, defines a macro, hides its uses, or is called too "
    "often; write that function's work out in its caller";

/* Text that takes the place of some of the source. */
typedef struct patch {
    const char *from, *to;
    char *text;
} patch;

typedef struct rewriting {
    const cwi_cl_outline *outline;
    const cw_parameter *parameters;
    CWI_ARRAY(patch) patches;
    cwi_cl_reliances reliances;
    size_t copies;
    const char *escapes[CWI_MOST_PACKABLE];
    bool lacks_memory;
} rewriting;

static void add_patch(rewriting *own, const char *from, const char *to, cwi_text *text)
{
    patch made = {from, to, cwi_text_finish(text)};
    if (!made.text || !CWI_PUSH(own->patches, made)) {
        own->lacks_memory = true;
        free(made.text);
    }
}

/* ---- Routines ---- */

static bool pair_brackets(cwi_cl_routine *routine)
{
    size_t enclosing = 0;
    for (size_t at = 1; at < routine->count; at++) {
        cwi_cl_item *item = &routine->items[at];
        int nesting = cwi_cl_nesting_of(item->token);
        if (nesting < 0) {
            char opening = *routine->items[enclosing].token.at;
            if (*item->token.at != (opening == '('   ? ')'
                                    : opening == '[' ? ']'
                                                     : '}') ||
                !enclosing) {
                return false;
            }
            item->partner = enclosing;
            routine->items[enclosing].partner = at;
            enclosing = routine->items[enclosing].enclosing;
        }
        item->enclosing = enclosing;
        enclosing = nesting > 0 ? at : enclosing;
    }
    return routine->items[routine->body].partner + 1 == routine->count;
}

/* False if it cannot be rewritten. Close it either way. */
static bool open_routine(rewriting *own, const cwi_cl_function *function, cwi_cl_routine *routine)
{
    const cwi_cl_token nothing = {CWI_TOKEN_END, "", 0};
    cwi_cl_tokens body = {0};
    bool is_endless = false;
    *routine = (cwi_cl_routine){.outline = own->outline,
                                .parameters = own->parameters,
                                .reliances = &own->reliances,
                                .escapes = own->escapes,
                                .body = function->body - function->name};
    if (cwi_cl_expand_body(own->outline, function, &body, &own->reliances, &is_endless)) {
        routine->count = routine->body + body.count;
        routine->items = cwi_alloc(routine->count + 2, sizeof *routine->items);
    }
    routine->lacks_memory = !routine->items;
    for (size_t at = 0; routine->items && at < routine->count + 2; at++) {
        cwi_cl_item *item = &routine->items[at];
        item->token = at == 0 || at >= routine->count ? nothing
                      : at < routine->body ? own->outline->tokens.items[function->name + at]
                                           : body.items[at - routine->body];
        item->traits = cwi_cl_traits_of(own->outline, item->token, nothing);
    }
    free(body.items);
    return routine->items && !is_endless && pair_brackets(routine) &&
           !cwi_cl_is_inscrutable(routine);
}

static void close_routine(rewriting *own, cwi_cl_routine *routine)
{
    own->lacks_memory |= routine->lacks_memory;
    free(routine->items);
    free(routine->pointers.items);
    free(routine->handovers.items);
}

/* Whether the item is the name that a parameter is declared with. */
static bool names_parameter(const cwi_cl_routine *routine, size_t at)
{
    size_t enclosing = routine->items[at].enclosing;
    bool is_before_bounds =
        routine->items[enclosing].enclosing == 1 && cwi_cl_item_is(routine, enclosing + 1, "* ") &&
        cwi_cl_item_is(routine, at + 1, ") ") && cwi_cl_item_is(routine, at + 2, "[ ");
    return (enclosing == 1 || is_before_bounds) && cwi_cl_is_name(routine, at) &&
           !routine->items[at].traits && cwi_cl_item_is(routine, at + 1, ", ) [ ");
}

/* Only the first subscript of such a pointer would be mapped. */
static bool points_to_arrays(const cwi_cl_routine *routine, size_t at)
{
    const cwi_cl_item *next = &routine->items[at + 1];
    if (cwi_cl_item_is(routine, at + 1, "[ ")) {
        return cwi_cl_item_is(routine, next->partner + 1, "[ ");
    }
    return routine->items[at].enclosing != 1;
}

/* `at` is 0 if the parameter was not found. */
static void add_parameter(cwi_cl_routine *routine, size_t at, unsigned root)
{
    if (!at || points_to_arrays(routine, at)) {
        cwi_cl_escape(routine, root, at ? to_arrays : undeclared);
        return;
    }
    cwi_cl_pointer pointer = {.name = routine->items[at].token,
                              .root = root,
                              .from = routine->body,
                              .to = routine->count};
    routine->items[at].edit = CWI_DECLARE;
    routine->items[at].operand = routine->pointers.count;
    routine->lacks_memory |= !CWI_PUSH(routine->pointers, pointer);
}

/* ---- Copies ---- */

static void rewrite_body(rewriting *own, const cwi_cl_function *function, cwi_cl_routine *routine,
                         cwi_text *text);

/* A copy stands after its original, and so must not change any macro. */
static bool can_be_copied(const cwi_cl_outline *outline, const cwi_cl_function *function)
{
    const cwi_cl_token *tokens = outline->tokens.items;
    bool can = function->first < function->name;
    for (size_t at = function->first; at < function->name; at++) {
        can &= !cwi_cl_is_among(tokens[at], "kernel __kernel ");
    }
    for (size_t i = 0; i < outline->macros.count; i++) {
        const char *end = outline->macros.items[i].end;
        can &= !end || end <= tokens[function->name].at || end > tokens[function->last].at;
    }
    return can;
}

static size_t find_parameter(const cwi_cl_routine *routine, size_t position)
{
    for (size_t at = 2; position != SIZE_MAX && at < routine->items[1].partner; at++) {
        if (names_parameter(routine, at) && cwi_cl_commas_before(routine, 1, at) == position) {
            return at;
        }
    }
    return 0;
}

static void write_copy(rewriting *own, const cwi_cl_function *function, cwi_cl_routine *routine,
                       uint64_t roots)
{
    const cwi_cl_token *tokens = own->outline->tokens.items;
    cwi_text text = {0};
    for (size_t at = function->first; at < function->name; at++) {
        cwi_cl_print_token(&text, tokens[at]);
    }
    cwi_text_print(&text, " clweave_copy_%zu", own->copies++);
    cwi_cl_print_items(&text, routine, 1, routine->items[1].partner);
    cwi_cl_print_for_roots(&text, "clweave_buffer_parameters", roots);
    cwi_cl_print_items(&text, routine, routine->items[1].partner, routine->body + 1);
    rewrite_body(own, function, routine, &text);
    add_patch(own, tokens[function->last].at + 1, tokens[function->last].at + 1, &text);
}

/* The function has to stand before its caller, which also rules out recursion. */
static void copy_callee(rewriting *own, const cwi_cl_function *caller, cwi_cl_routine *routine,
                        size_t call)
{
    size_t definitions = 0;
    const cwi_cl_function *function =
        cwi_cl_find_function(own->outline, routine->items[call].token, &definitions);
    cwi_cl_routine callee = {0};
    bool is_open = function->last < caller->first && own->copies < MOST_COPIES &&
                   can_be_copied(own->outline, function) && open_routine(own, function, &callee);
    uint64_t roots = 0;
    for (size_t i = 0; i < routine->handovers.count; i++) {
        const cwi_cl_handover *handover = &routine->handovers.items[i];
        if (handover->call != call) {
            continue;
        }
        roots |= UINT64_C(1) << handover->root;
        if (is_open) {
            add_parameter(&callee, find_parameter(&callee, handover->argument), handover->root);
        } else {
            cwi_cl_escape(routine, handover->root,
                          function->first > caller->last ? defined_late : not_copied);
        }
    }
    cwi_cl_item *closing = &routine->items[routine->items[call + 1].partner];
    closing->edit = CWI_PASS_LAYOUTS;
    closing->operand = roots;
    routine->items[call].edit = CWI_CALL_COPY;
    routine->items[call].operand = own->copies;
    if (is_open) {
        write_copy(own, function, &callee, roots);
    }
    close_routine(own, &callee);
}

/* Writes all that follows the opening brace. */
static void rewrite_body(rewriting *own, const cwi_cl_function *function, cwi_cl_routine *routine,
                         cwi_text *text)
{
    for (size_t i = 0; i < routine->pointers.count; i++) {
        cwi_cl_print_ban(text, routine, i);
    }
    cwi_cl_follow_pointers(routine);
    for (size_t i = 0; i < routine->handovers.count; i++) {
        size_t call = routine->handovers.items[i].call;
        if (routine->items[call].edit == CWI_KEEP) {
            copy_callee(own, function, routine, call);
        }
    }
    if (!routine->lacks_memory) {
        cwi_cl_print_items(text, routine, routine->body + 1, routine->count);
    }
}

/* ---- The kernel ---- */

static void add_roots(cwi_cl_routine *routine, const cwi_cl_packing *packing, cwi_text *bases)
{
    for (uint64_t set = packing->pointers; set; set &= set - 1) {
        unsigned root = (unsigned)__builtin_ctzll(set);
        size_t found = 0;
        size_t total = 0;
        for (size_t at = 2; at < routine->items[1].partner; at++) {
            if (names_parameter(routine, at) &&
                cwi_cl_token_is(routine->items[at].token, packing->parameters[root].name)) {
                found = at;
                total++;
            }
        }
        cwi_text_print(bases, " clweave_start(%zu, %u)", routine->pointers.count, root);
        add_parameter(routine, total == 1 ? found : 0, root);
    }
}

/* Returns why no pointer can be mapped, or NULL. */
static const char *rewrite_kernel(rewriting *own, const cwi_cl_packing *packing)
{
    const cwi_cl_token name = {CWI_TOKEN_WORD, packing->kernel, strlen(packing->kernel)};
    size_t definitions = 0;
    const cwi_cl_function *function = cwi_cl_find_function(own->outline, name, &definitions);
    if (own->outline->unpackable || !function) {
        return own->outline->unpackable ? own->outline->unpackable
                                        : "a macro makes the kernel, or it is defined more than "
                                          "once; write it out once";
    }
    cwi_cl_routine routine = {0};
    bool is_open = open_routine(own, function, &routine);
    if (is_open) {
        const cwi_cl_token *tokens = own->outline->tokens.items;
        cwi_text bases = {0};
        cwi_text text = {0};
        add_roots(&routine, packing, &bases);
        cwi_cl_print_items(&text, &routine, 1, routine.body + 1);
        text.failed |= bases.failed;
        if (bases.bytes.count) {
            cwi_text_add_bytes(&text, bases.bytes.items, bases.bytes.count);
        }
        cwi_text_free(&bases);
        rewrite_body(own, function, &routine, &text);
        add_patch(own, tokens[function->name + 1].at, tokens[function->last].at + 1, &text);
    }
    close_routine(own, &routine);
    return is_open ? NULL : inscrutable;
}

static void clear(rewriting *own)
{
    for (size_t i = 0; i < own->patches.count; i++) {
        free(own->patches.items[i].text);
    }
    free(own->patches.items);
    free(own->reliances.items);
}

bool cwi_cl_find_packable(const cwi_cl_outline *outline, cwi_cl_packing *packing, const char **why,
                          const char *escapes[CWI_MOST_PACKABLE])
{
    rewriting own = {.outline = outline, .parameters = packing->parameters};
    *why = rewrite_kernel(&own, packing);
    packing->pointers = *why ? 0 : packing->pointers;
    for (unsigned root = 0; root < CWI_MOST_PACKABLE; root++) {
        if (own.escapes[root]) {
            escapes[root] = own.escapes[root];
            packing->pointers &= ~(UINT64_C(1) << root);
        }
    }
    clear(&own);
    return !own.lacks_memory;
}

/* ---- The source ---- */

static int compare_patches(const void *a, const void *b)
{
    const patch *one = a;
    const patch *other = b;
    return one->from != other->from ? (one->from > other->from) - (one->from < other->from)
                                    : strcmp(one->text, other->text);
}

/* Marks each definition in a branch that was relied on, so that the compiler can confirm it. */
static void mark_macros(rewriting *own)
{
    for (size_t i = 0; i < own->reliances.count; i++) {
        const char *end = own->outline->macros.items[own->reliances.items[i].macro].end;
        cwi_text text = {0};
        cwi_text_print(&text, "#define clweave_saw_%zu\n", i);
        add_patch(own, end, end, &text);
    }
}

static void confirm_macros(const rewriting *own, cwi_text *text)
{
    for (size_t i = 0; i < own->reliances.count; i++) {
        cwi_text_print(text, "\n#if !defined clweave_saw_%zu", i);
        if (own->reliances.items[i].after) {
            cwi_text_print(text, " && defined clweave_used_%zu", i);
        }
        cwi_text_add(text, "\n#error a macro was skipped\n#endif\n");
    }
}

char *cwi_cl_map_subscripts(const cwi_cl_outline *outline, const cwi_cl_packing *packing)
{
    rewriting own = {.outline = outline, .parameters = packing->parameters};
    if (!rewrite_kernel(&own, packing)) {
        mark_macros(&own);
    }
    cwi_text text = {.failed = own.lacks_memory || !own.patches.count};
    const char *copied = outline->text;
    if (!text.failed) {
        qsort(own.patches.items, own.patches.count, sizeof(patch), compare_patches);
    }
    for (size_t i = 0; i < own.patches.count && !text.failed; i++) {
        cwi_text_add_bytes(&text, copied, (size_t)(own.patches.items[i].from - copied));
        cwi_text_add(&text, own.patches.items[i].text);
        copied = own.patches.items[i].to;
    }
    cwi_text_add(&text, copied);
    confirm_macros(&own, &text);
    clear(&own);
    return cwi_text_finish(&text);
}
