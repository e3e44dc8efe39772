/* The names that $(...) can use, and the expansion of a value's text. */
#ifndef CLI_JOB_SCOPE_H
#define CLI_JOB_SCOPE_H

#include "job/number.h"

typedef enum variable_kind { VARIABLE_PARAMETER, VARIABLE_OF_ITEM, VARIABLE_INDEX } variable_kind;

/* Variables form a chain, from the innermost loop out to the job's parameters, which all items'
 * threads share. */
typedef struct variable {
    variable_kind kind;
    const char *name;
    const char *text;
    bool is_from_caller; /* a path that starts with it is relative to the current folder */
    bool was_used;       /* kept for an index only */
    struct variable *outer;
} variable;

typedef struct scope {
    variable *variables;

    /* Gives the size of the data `name`, or records why not. NULL where there is no data yet. */
    bool (*size_of)(struct scope *names, const char *name, cw_size *size);

    size_t item_uses; /* how often something that differs between items has been looked up */
    arena scratch;    /* owns expanded text, until its owner clears it */
    problem *trouble;
} scope;

typedef struct expansion {
    const char *text;
    bool is_from_caller;
} expansion;

/* The length of the name that `text` starts with: a letter or `_`, then digits too. */
size_t name_length(const char *text);

/* NULL if there is none. */
variable *scope_find(const scope *names, const char *name);

/* The same for a use of it, so that an unknown name is a mistake. */
const variable *scope_use(scope *names, const char *name);

/* Replaces each $(...) and $$. `escape` may be NULL, or rewrites the value of each variable. */
bool scope_expand(scope *names, const char *text, char *(*escape)(const char *value),
                  expansion *result);

#endif
