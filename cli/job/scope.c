/* The names that $(...) can use, and the expansion of a value's text. */
#include "job/scope.h"

#include "job/expression.h"
#include "support/limit.h"
#include "support/nearest.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { WIDEST_PADDING = 64 };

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
        problem_record(names->trouble, OUTCOME_MISTAKE,
                       "there is no parameter or index \"%s\"%s%s%s", name,
                       nearest_hint(&search).text, names->advice ? "; " : "",
                       names->advice ? names->advice : "");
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

/* `format` is what follows the colon, as in $(frame:03). */
static bool evaluate_padded(scope *names, const char *inside, const char *format, expansion *piece)
{
    char *end = NULL;
    unsigned long width =
        *format == '0' && isdigit((unsigned char)format[1]) ? strtoul(format, &end, 10) : 0;
    if (width == 0 || width > WIDEST_PADDING || *end != '\0') {
        return fail(names->trouble, OUTCOME_MISTAKE,
                    "in $(%s:%s): write :03 to pad with zeros to three digits; the limit is %d",
                    phrase_of("%s", inside).text, phrase_of("%s", format).text, WIDEST_PADDING);
    }
    number value;
    if (!expression_evaluate(names, inside, &value)) {
        return false;
    }
    if (!number_make_integer(&value)) {
        return fail(names->trouble, OUTCOME_MISTAKE,
                    "in $(%s:%s): only an integer is padded, not %g", phrase_of("%s", inside).text,
                    format, value.real);
    }
    piece->text = arena_keep(&names->scratch, text_format("%0*" PRId64, (int)width, value.integer));
    return true;
}

/* A name alone stands for its text, which need not be a number. */
static bool evaluate(scope *names, char *inside, char *(*escape)(const char *value),
                     expansion *piece)
{
    char *colon = strchr(inside, ':');
    if (colon) {
        *colon = '\0';
        return evaluate_padded(names, inside, colon + 1, piece);
    }
    char *name = inside + strspn(inside, " ");
    char *end = name + name_length(name);
    if (end == name || end[strspn(end, " ")] != '\0') {
        number value;
        if (!expression_evaluate(names, inside, &value)) {
            return false;
        }
        piece->text = arena_keep(&names->scratch, expression_format(&value));
        piece->drops_remainder = value.drops_remainder;
        return true;
    }
    *end = '\0';
    const variable *found = scope_use(names, name);
    if (found) {
        *piece = found->value;
        piece->text = escape ? arena_keep(&names->scratch, escape(piece->text)) : piece->text;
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
        result->is_file_name |= is_first && piece.is_file_name;
        result->drops_remainder |= piece.drops_remainder;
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
