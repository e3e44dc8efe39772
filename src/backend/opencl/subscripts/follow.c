/* Follows each use of a pointer outwards, to where it is followed, moved or handed on. */
#include "backend/opencl/subscripts/internal.h"

/* An expression whose value points into the whole array. */
typedef struct use {
    cwi_cl_routine *routine;
    size_t pointer;
    size_t first, last;
} use;

static bool before_is(const use *own, const char *list)
{
    return cwi_cl_item_is(own->routine, own->first - 1, list);
}

static bool after_is(const use *own, const char *list)
{
    return cwi_cl_item_is(own->routine, own->last + 1, list);
}

static const char assigned[] =
    "is stored, or assigned to a variable that is declared elsewhere or in a `for`; give each "
    "variable its value in the statement that declares it, as in `global float *q = p + i;`";
static const char replaced[] = "or a variable made of it gets a new value with =; move it with +=, "
                               "or declare another variable";
static const char in_macro[] =
    "is used in a macro that has several definitions, is an option, takes an address, or leads to "
    "# or ##; write that use out, or give the macro one plain definition";
static const char otherwise[] =
    "is cast, compared, stored, or used where the use cannot be seen; only subscript it";

static const char postfixes[] = "[ ( . -> ++ -- ";

static void edit(cwi_cl_routine *routine, size_t at, cwi_cl_edit kind, uint64_t operand)
{
    routine->items[at].edit = kind;
    routine->items[at].operand = operand;
}

void cwi_cl_escape(cwi_cl_routine *routine, unsigned root, const char *why)
{
    routine->escapes[root] = routine->escapes[root] ? routine->escapes[root] : why;
}

static void map(const use *own)
{
    own->routine->items[own->first].maps = own->pointer + 1;
    own->routine->items[own->last].ends_maps++;
}

static bool take_parentheses(use *own)
{
    bool is_grouped = after_is(own, ") ") && cwi_cl_only_groups(own->routine, own->first - 1);
    own->first -= is_grouped;
    own->last += is_grouped;
    return is_grouped;
}

/* ---- Calls ---- */

unsigned cwi_cl_vector_width(cwi_cl_token word)
{
    static const char *const stems[] = {"vload_half", "vstore_half", "vload", "vstore"};
    for (size_t i = 0; i < sizeof stems / sizeof *stems; i++) {
        if (cwi_cl_token_starts(word, stems[i])) {
            cwi_cl_token rest = {word.kind, word.at + strlen(stems[i]),
                                 word.length - strlen(stems[i])};
            rest.length -= cwi_cl_token_contains(rest, "_rt") && rest.length >= 4 ? 4 : 0;
            return cwi_cl_is_among(rest, "2 3 4 8 16 ") ? (unsigned)strtoul(rest.at, NULL, 10)
                                                        : i < 2 && rest.length == 0;
        }
    }
    return 0;
}

static bool is_atomic(cwi_cl_token word)
{
    size_t stem =
        cwi_cl_token_starts(word, "atomic_") ? 7 : cwi_cl_token_starts(word, "atom_") * 5U;
    cwi_cl_token rest = {word.kind, word.at + stem, word.length - stem};
    rest.length -= cwi_cl_token_contains(rest, "_explicit") ? strlen("_explicit") : 0;
    return stem &&
           cwi_cl_is_among(rest, "add sub xchg inc dec cmpxchg min max and or xor load store "
                                 "exchange fetch_add fetch_sub fetch_or fetch_xor "
                                 "fetch_and fetch_min fetch_max ");
}

/* The item that names the built-in function of which the expression is this whole argument, or 0.
 */
static size_t builtin_of(const use *own, size_t argument)
{
    const cwi_cl_routine *routine = own->routine;
    size_t opening = routine->items[own->first].enclosing;
    size_t definitions = 0;
    if (!before_is(own, "( , ") || !after_is(own, ") , ") ||
        !cwi_cl_item_is(routine, opening, "( ") || routine->items[opening - 1].traits ||
        cwi_cl_commas_before(routine, opening, own->first) != argument) {
        return 0;
    }
    cwi_cl_find_function(routine->outline, routine->items[opening - 1].token, &definitions);
    return definitions ? 0 : opening - 1;
}

/* It may be cast to a pointer to 32 bits, if the packing keeps those aligned. */
static bool is_atomic_operand(use own)
{
    const cwi_cl_routine *routine = own.routine;
    if (before_is(&own, ") ")) {
        size_t opening = routine->items[own.first - 1].partner;
        for (size_t at = opening + 1; at < own.first - 1; at++) {
            if (!cwi_cl_item_is(routine, at,
                                "volatile global __global unsigned int uint float * ")) {
                return false;
            }
        }
        if (routine->parameters[routine->pointers.items[own.pointer].root].bytes % 4) {
            return false;
        }
        own.first = opening;
    }
    while (take_parentheses(&own)) {
    }
    return is_atomic(routine->items[builtin_of(&own, 0)].token);
}

/* They become arguments of a macro, which would split them at a comma within braces. */
static void enclose_operands(cwi_cl_routine *routine, size_t opening)
{
    size_t closing = routine->items[opening].partner;
    edit(routine, opening, CWI_OMIT, 0);
    for (size_t at = opening + 1; at < closing; at++) {
        if (routine->items[at].enclosing == opening && cwi_cl_item_is(routine, at, ", ")) {
            edit(routine, at, CWI_NEXT_OPERAND, 0);
        }
    }
    edit(routine, closing, CWI_END_OPERANDS, 0);
}

static bool as_vector_operand(const use *own)
{
    for (size_t argument = 1; argument <= 2; argument++) {
        size_t name = builtin_of(own, argument);
        cwi_cl_token word = own->routine->items[name].token;
        if (cwi_cl_vector_width(word) && cwi_cl_token_starts(word, "vload") == (argument == 1)) {
            edit(own->routine, name, argument == 1 ? CWI_LOAD : CWI_STORE, own->pointer);
            enclose_operands(own->routine, name + 1);
            return true;
        }
    }
    return false;
}

static bool as_handover(const use *own)
{
    cwi_cl_routine *routine = own->routine;
    size_t opening = routine->items[own->first].enclosing;
    size_t definitions = 0;
    if (!before_is(own, "( , ") || !after_is(own, ") , ") ||
        !cwi_cl_item_is(routine, opening, "( ") || routine->items[opening - 1].traits ||
        !cwi_cl_find_function(routine->outline, routine->items[opening - 1].token, &definitions)) {
        return false;
    }
    cwi_cl_handover handover = {opening - 1, cwi_cl_commas_before(routine, opening, own->first),
                                routine->pointers.items[own->pointer].root};
    routine->lacks_memory |= !CWI_PUSH(routine->handovers, handover);
    return true;
}

/* ---- Statements ---- */

/* The first item of the declaration in which this '*' starts a declarator, or 0. */
static size_t start_of_declaration(const cwi_cl_routine *routine, size_t star)
{
    size_t first = star;
    while (!cwi_cl_item_is(routine, first - 1, "; { } ")) {
        first--;
        if (routine->items[first].token.kind == CWI_TOKEN_DIRECTIVE) {
            return 0;
        }
        first = cwi_cl_item_is(routine, first, ") ] ") ? routine->items[first].partner : first;
    }
    size_t past_type = first;
    while (cwi_cl_is_name(routine, past_type)) {
        past_type++;
    }
    bool is_declared = past_type > first && cwi_cl_item_is(routine, past_type, "* ") &&
                       (past_type == star || cwi_cl_item_is(routine, star - 1, ", "));
    return is_declared ? first : 0;
}

/* `TYPE *NAME = it;` makes another pointer, also among other declarators. */
static bool as_initialiser(const use *own)
{
    cwi_cl_routine *routine = own->routine;
    size_t name = own->first - 2;
    if (!before_is(own, "= ") || !cwi_cl_is_name(routine, name) || routine->items[name].traits) {
        return false;
    }
    size_t star = name - 1;
    while (cwi_cl_item_is(routine, star, "const restrict __restrict __restrict__ ")) {
        star--;
    }
    size_t block = routine->items[name].enclosing;
    bool is_declarator = cwi_cl_item_is(routine, star, "* ") &&
                         cwi_cl_item_is(routine, block, "{ ") && after_is(own, "; , ");
    size_t first = is_declarator ? start_of_declaration(routine, star) : 0;
    if (!first) {
        return false;
    }
    cwi_cl_pointer made = {routine->items[name].token, routine->pointers.items[own->pointer].root,
                           own->last + 1, routine->items[block].partner, first};
    edit(routine, name, CWI_DECLARE, routine->pointers.count);
    edit(routine, own->last + 1, CWI_BAN, routine->pointers.count);
    routine->lacks_memory |= !CWI_PUSH(routine->pointers, made);
    return true;
}

/* Such as `p += n;` and `++p`, where nothing takes the value. */
static bool is_move(use own)
{
    if (after_is(&own, "+= -= ")) {
        own.last = cwi_cl_end_of_sum(own.routine, own.last + 1);
    } else if (after_is(&own, "++ -- ")) {
        own.last++;
    } else if (before_is(&own, "++ -- ")) {
        own.first--;
    } else {
        return false;
    }
    return own.last && cwi_cl_is_statement(own.routine, own.first, own.last);
}

/* ---- Expressions ---- */

/* Goes on from an object that the pointer leads to. Says whether a member of it is taken. */
static bool take_members(use *object)
{
    bool has_member = false;
    for (;;) {
        if (after_is(object, ". -> ")) {
            object->last += 2;
        } else if (after_is(object, "[ ")) {
            object->last = object->routine->items[object->last + 1].partner;
        } else if (take_parentheses(object)) {
            continue;
        } else {
            return has_member;
        }
        has_member = true;
    }
}

/* Whether a '&' may apply to the object, behind parentheses of any kind. */
static bool may_be_addressed(const use *object)
{
    size_t at = object->first - 1;
    while (cwi_cl_item_is(object->routine, at, "( ")) {
        at--;
    }
    return cwi_cl_item_is(object->routine, at, "& ") && cwi_cl_may_be_unary(object->routine, at);
}

/* The address of a mapped object lies in the buffer, so nothing may be added to it. */
static bool keeps_its_address(use object)
{
    take_members(&object);
    if (!may_be_addressed(&object)) {
        return true;
    }
    object.first--;
    return cwi_cl_item_is(object.routine, object.first, "& ") && is_atomic_operand(object);
}

static bool follow(use own);

/* `&p[e]` is `p + e`. */
static bool as_subscript(use own)
{
    cwi_cl_routine *routine = own.routine;
    size_t opening = own.last + 1;
    own.last = routine->items[opening].partner;
    edit(routine, opening, CWI_ADD, 0);
    use object = own;
    bool has_member = take_members(&object);
    if (!has_member && before_is(&object, "& ") &&
        cwi_cl_item_is(routine, object.first - 2, "( , = ") && !after_is(&object, postfixes)) {
        edit(routine, own.last, CWI_END_ADD, 0);
        edit(routine, --object.first, CWI_OMIT, 0);
        return follow(object);
    }
    edit(routine, own.last, CWI_END_SUBSCRIPT, 0);
    routine->items[own.first].maps = own.pointer + 1;
    return keeps_its_address(own);
}

/* Nothing is multiplied by a pointer, so a '*' follows it, unless this declares another. */
static bool as_indirection(use own)
{
    own.last += after_is(&own, "++ -- ");
    if (after_is(&own, postfixes) || cwi_cl_is_name(own.routine, own.first - 2)) {
        return false;
    }
    map(&own);
    own.first--;
    return keeps_its_address(own);
}

static bool follow(use own)
{
    do {
        if (before_is(&own, "( , = ") && after_is(&own, "+ - ") &&
            !(own.last = cwi_cl_end_of_sum(own.routine, own.last))) {
            return false;
        }
    } while (take_parentheses(&own));
    if (after_is(&own, "[ ")) {
        return as_subscript(own);
    }
    if (after_is(&own, "-> ")) {
        map(&own);
        return keeps_its_address(own);
    }
    if (before_is(&own, "* ")) {
        return as_indirection(own);
    }
    if (is_atomic_operand(own)) {
        map(&own);
        return true;
    }
    if (as_vector_operand(&own) || as_handover(&own) || as_initialiser(&own) || is_move(own)) {
        return true;
    }
    if (after_is(&own, "= ") || (before_is(&own, "= ") && after_is(&own, "; , ) "))) {
        cwi_cl_escape(own.routine, own.routine->pointers.items[own.pointer].root,
                      after_is(&own, "= ") ? replaced : assigned);
    }
    return false;
}

static bool is_in_macro_call(const cwi_cl_routine *routine, size_t at)
{
    size_t opening = routine->items[at].enclosing;
    return cwi_cl_item_is(routine, opening, "( ") && routine->items[opening - 1].traits;
}

static void follow_pointer(cwi_cl_routine *routine, size_t index)
{
    const cwi_cl_pointer pointer = routine->pointers.items[index];
    const char *why = NULL;
    for (size_t at = pointer.from; at < pointer.to && !why; at++) {
        const cwi_cl_item *item = &routine->items[at];
        if (item->traits) {
            bool is_hidden =
                cwi_cl_same_token(item->token, pointer.name) ||
                (cwi_cl_traits_of(routine->outline, item->token, pointer.name) & CWI_MENTIONS);
            why = is_hidden ? in_macro : NULL;
        } else if (cwi_cl_same_token(item->token, pointer.name) &&
                   !cwi_cl_item_is(routine, at - 1, ". -> ")) {
            /* A name before it is the type of another variable. */
            bool is_use = item->edit == CWI_KEEP && !cwi_cl_is_name(routine, at - 1);
            edit(routine, at, CWI_USE, index);
            if (cwi_cl_is_veiled(routine, at)) {
                why = in_macro;
            } else if (!is_use || !follow((use){routine, index, at, at})) {
                why = is_in_macro_call(routine, at) ? in_macro : otherwise;
            }
        }
    }
    cwi_cl_escape(routine, pointer.root, why);
}

void cwi_cl_follow_pointers(cwi_cl_routine *routine)
{
    for (size_t index = 0; index < routine->pointers.count; index++) {
        follow_pointer(routine, index);
    }
}
