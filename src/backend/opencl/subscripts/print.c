/* Writes out the items of a function with their edits, in terms of the macros of layouts.c. */
#include "backend/opencl/subscripts/internal.h"

void cwi_cl_print_token(cwi_text *text, cwi_cl_token token)
{
    cwi_text_add(text, token.kind == CWI_TOKEN_DIRECTIVE ? "\n" : " ");
    cwi_text_add_bytes(text, token.at, token.length);
}

void cwi_cl_print_for_roots(cwi_text *text, const char *name, uint64_t roots)
{
    for (; roots; roots &= roots - 1) {
        cwi_text_print(text, " , %s_%d", name, __builtin_ctzll(roots));
    }
}

/* Opens a macro whose first arguments are the pointer's number, its old name and its root. */
static void open_macro(cwi_text *text, const char *macro, const cwi_cl_routine *routine,
                       size_t index)
{
    const cwi_cl_pointer *pointer = &routine->pointers.items[index];
    cwi_text_print(text, " clweave_%s(%zu, %.*s, %u", macro, index, (int)pointer->name.length,
                   pointer->name.at, pointer->root);
}

void cwi_cl_print_ban(cwi_text *text, const cwi_cl_routine *routine, size_t pointer)
{
    open_macro(text, "ban", routine, pointer);
    cwi_text_add(text, ")");
}

/* A ban is a declaration of its own, so the declarators after it need their type again. */
static void end_declarator(cwi_text *text, const cwi_cl_routine *routine, const cwi_cl_item *item)
{
    cwi_text_add(text, ";");
    cwi_cl_print_ban(text, routine, (size_t)item->operand);
    for (size_t at = routine->pointers.items[item->operand].type;
         cwi_cl_token_is(item->token, ",") && cwi_cl_is_name(routine, at); at++) {
        cwi_cl_print_token(text, routine->items[at].token);
    }
}

/* Tokens that touch in the source stay so, as a macro may quote them. */
static bool touches_previous(const cwi_cl_item *item)
{
    const cwi_cl_item *previous = item - 1;
    return previous->edit == CWI_KEEP && !previous->ends_maps && !item->maps &&
           item->token.kind != CWI_TOKEN_DIRECTIVE &&
           previous->token.at + previous->token.length == item->token.at;
}

static void print_kept(cwi_text *text, const cwi_cl_item *item)
{
    if (touches_previous(item)) {
        cwi_text_add_bytes(text, item->token.at, item->token.length);
    } else {
        cwi_cl_print_token(text, item->token);
    }
}

static void print_item(cwi_text *text, const cwi_cl_routine *routine, const cwi_cl_item *item)
{
    size_t operand = (size_t)item->operand;
    switch (item->edit) {
    case CWI_KEEP:
        print_kept(text, item);
        break;
    case CWI_DECLARE:
        cwi_text_print(text, " clweave_pointer_%zu", operand);
        break;
    case CWI_USE:
        open_macro(text, "use", routine, operand);
        cwi_text_add(text, ")");
        break;
    case CWI_BAN:
        end_declarator(text, routine, item);
        break;
    case CWI_ADD:
        cwi_text_add(text, " + (");
        break;
    case CWI_END_ADD:
        cwi_text_add(text, ")");
        break;
    case CWI_END_SUBSCRIPT:
        cwi_text_add(text, ")))[0]");
        break;
    case CWI_OMIT:
        break;
    case CWI_LOAD:
    case CWI_STORE:
        open_macro(text, item->edit == CWI_LOAD ? "load" : "store", routine, operand);
        cwi_text_print(text, ", %.*s, %u, (", (int)item->token.length, item->token.at,
                       cwi_cl_vector_width(item->token));
        break;
    case CWI_NEXT_OPERAND:
        cwi_text_add(text, "), (");
        break;
    case CWI_END_OPERANDS:
        cwi_text_add(text, "))");
        break;
    case CWI_CALL_COPY:
        cwi_text_print(text, " clweave_copy_%zu", operand);
        break;
    case CWI_PASS_LAYOUTS:
        cwi_cl_print_for_roots(text, "clweave_buffer", item->operand);
        cwi_text_add(text, ")");
        break;
    }
}

/* Shows whether the compiler reads what follows a directive, if a macro was relied on there. */
static void mark_branch(cwi_text *text, const cwi_cl_routine *routine, cwi_cl_token directive)
{
    for (size_t i = 0; i < routine->reliances->count; i++) {
        if (routine->reliances->items[i].after == directive.at) {
            cwi_text_print(text, "#define clweave_used_%zu\n", i);
        }
    }
}

void cwi_cl_print_items(cwi_text *text, const cwi_cl_routine *routine, size_t first, size_t past)
{
    for (const cwi_cl_item *item = &routine->items[first]; item < &routine->items[past]; item++) {
        if (item->maps) {
            open_macro(text, "map", routine, item->maps - 1);
            cwi_text_add(text, ", (");
        }
        print_item(text, routine, item);
        if (item->token.kind == CWI_TOKEN_DIRECTIVE) {
            mark_branch(text, routine, item->token);
        }
        for (size_t i = 0; i < item->ends_maps; i++) {
            cwi_text_add(text, "))");
        }
    }
}
