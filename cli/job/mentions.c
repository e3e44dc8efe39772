/* The names that parts of a job use in $(...). */
#include "job/mentions.h"

#include "job/scope.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static int compare_in_any_case(const void *a, const void *b)
{
    return strcasecmp(a, b);
}

static void add_name(mentions *set, const char *start, size_t length)
{
    char *name = allocated(strndup(start, length));
    if (*(char **)allocated(tsearch(name, &set->names, compare_names)) != name) {
        free(name);
    } else {
        allocated(tsearch(name, &set->any_case, compare_in_any_case));
    }
}

/* Returns where the $(...) at `at` ends. Around a dot are data and its axis, or digits. */
static const char *add_expression(mentions *set, const char *at)
{
    size_t depth = 1;
    for (at += strlen("$("); *at && depth > 0;) {
        size_t length = name_length(at);
        if (length && at[-1] != '.' && at[length] != '.' && at[length] != '(') {
            add_name(set, at, length);
        }
        depth += *at == '(';
        depth -= *at == ')';
        at += larger(length, 1);
    }
    return at;
}

void mentions_add(mentions *set, const node *tree)
{
    for (const char *at = tree ? strstr(tree->text, "$(") : NULL; at; at = strstr(at, "$(")) {
        at = add_expression(set, at);
    }
    for (size_t i = 0; tree && i < tree->count; i++) {
        mentions_add(set, tree->entries[i].value);
    }
}

bool mentions_have(const mentions *set, const char *name)
{
    return tfind(name, &set->names, compare_names) != NULL;
}

const char *mentions_spelling(const mentions *set, const char *name)
{
    char **found = tfind(name, &set->names, compare_names);
    found = found ? found : tfind(name, &set->any_case, compare_in_any_case);
    return found ? *found : NULL;
}

static void keep_name(void *unused)
{
    (void)unused;
}

void mentions_clear(mentions *set)
{
    tdestroy(set->any_case, keep_name);
    tdestroy(set->names, free);
    *set = (mentions){0};
}
