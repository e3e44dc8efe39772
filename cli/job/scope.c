/* The names that $(...) can use, and the expansion of a value's text. */
#include "job/scope.h"

#include "job/expression.h"
#include "support/limit.h"
#include "support/nearest.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalpha((unsigned char)text[length]) || text[length] == '_' ||
           (length && isdigit((unsigned char)text[length]))) {
        length++;
    }
    return length;
}

variable *scope_find(const scope *names, const char *name)
{
    variable *found = names->variables;
    while (found && strcmp(found->name, name) != 0) {
        found = found->outer;
    }
    return found;
}

const variable *scope_use(scope *names, const char *name)
{
    variable *found = scope_find(names, name);
    if (!found) {
        nearest search = {.word = name};
        for (const variable *known = names->variables; known; known = known->outer) {
            nearest_offer(&search, known->name);
        }
        problem_record(names->trouble, OUTCOME_MISTAKE, "there is no parameter or index \"%s\"%s",
                       name, nearest_hint(&search).text);
    } else if (found->kind == VARIABLE_INDEX) {
        found->was_used = true;
    } else if (found->kind == VARIABLE_OF_ITEM) {
        names->item_uses++;
    }
    return found;
}

/* The parenthesis that closes the one at `open`, or NULL. */
static const char *find_close(const char *open)
{
    size_t depth = 0;
    for (const char *at = open; *at; at++) {
        depth += *at == '(';
        if (*at == ')' && --depth == 0) {
            return at;
        }
    }
    return NULL;
}

/* A name alone stands for its text, which need not be a number. */
static bool evaluate(scope *names, char *inside, char *(*escape)(const char *value),
                     expansion *piece)
{
    char *name = inside + strspn(inside, " ");
    char *end = name + name_length(name);
    if (end == name || end[strspn(end, " ")] != '\0') {
        number value;
        if (!expression_evaluate(names, inside, &value)) {
            return false;
        }
        piece->text = arena_keep(&names->scratch, expression_format(&value));
        return true;
    }
    *end = '\0';
    const variable *found = scope_use(names, name);
    if (found) {
        piece->text = escape ? arena_keep(&names->scratch, escape(found->text)) : found->text;
        piece->is_from_caller = found->is_from_caller;
    }
    return found != NULL;
}

/* Takes the plain text, the $$ or the $(...) that is at *at. */
static bool take_piece(scope *names, const char **at, char *(*escape)(const char *value),
                       expansion *piece)
{
    const char *start = *at;
    *piece = (expansion){.text = "$"};
    if (*start != '$') {
        *at = strchrnul(start, '$');
        piece->text = arena_keep(&names->scratch, strndup(start, (size_t)(*at - start)));
        return true;
    }
    if (start[1] == '$') {
        *at += 2;
        return true;
    }
    if (start[1] != '(') {
        return fail(names->trouble, OUTCOME_MISTAKE,
                    "a lone $ in \"%s\": write $(name) for a value, or $$ for a dollar sign",
                    start);
    }
    const char *close = find_close(start + 1);
    if (!close) {
        return fail(names->trouble, OUTCOME_MISTAKE,
                    "\"%s\" lacks a closing parenthesis; a comma ends a YAML entry, so write "
                    "min(a; b)",
                    phrase_of("%s", start).text);
    }
    *at = close + 1;
    char *inside = arena_keep(&names->scratch, strndup(start + 2, (size_t)(close - start) - 2));
    return evaluate(names, inside, escape, piece);
}

bool scope_expand(scope *names, const char *text, char *(*escape)(const char *value),
                  expansion *result)
{
    *result = (expansion){.text = text};
    size_t length = strlen(text);
    char *joined = NULL;
    bool valid = true;
    const char *at = length <= LIMIT_TEXT_BYTES && strchr(text, '$') ? text : "";
    for (bool is_first = true; valid && *at; is_first = false) {
        expansion piece;
        valid = take_piece(names, &at, escape, &piece);
        size_t start = is_first ? 0 : length;
        length = start + strlen(piece.text);
        joined = allocated(realloc(joined, length + 1));
        memcpy(joined + start, piece.text, length - start + 1);
        result->is_from_caller |= is_first && piece.is_from_caller;
        valid &= length <= LIMIT_TEXT_BYTES;
    }
    if (joined) {
        result->text = arena_keep(&names->scratch, joined);
    }
    if (length > LIMIT_TEXT_BYTES) {
        return fail(names->trouble, OUTCOME_MISTAKE,
                    "this value is too long; the limit is %d bytes", LIMIT_TEXT_BYTES);
    }
    return valid;
}
