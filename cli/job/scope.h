/* The names that $(...) can use, and the expansion of a value's text. */
#ifndef CLI_JOB_SCOPE_H
#define CLI_JOB_SCOPE_H

#include "job/number.h"

typedef enum variable_kind { VARIABLE_PARAMETER, VARIABLE_OF_ITEM, VARIABLE_INDEX } variable_kind;

typedef struct expansion {
    const char *text;
    bool is_from_caller; /* a path that starts with it is relative to the current folder */
    bool is_file_name;   /* it starts with what a listed file is called, where ~ is only a letter */
    bool drops_remainder; /* of a division of integers that went into it */
} expansion;

/* Variables form a chain, from the innermost loop out to the job's parameters, which all items'
 * threads share. */
typedef struct variable {
    variable_kind kind;
    const char *name;
    expansion value;
    bool is_input;  /* the path of a file that the batch ranges over */
    bool gives_way; /* to any other variable of its name, which is then no mistake */
    bool was_used;  /* kept for an index only */
    struct variable *outer;
} variable;

typedef struct scope {
    variable *variables;

    /* Gives the size of the data `name`, or records why not. NULL where there is no data yet. */
    bool (*size_of)(struct scope *names, const char *name, cw_size *size);

    const char *advice; /* added to the message about an unknown name, or NULL */
    size_t item_uses;   /* how often something that differs between items has been looked up */
    arena scratch;      /* owns expanded text, until its owner clears it */
    problem *trouble;
} scope;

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
