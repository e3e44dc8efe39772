/* Reads the values of a job's keys: expands them, converts them, and gives mistakes their line. */
#ifndef CLI_JOB_VALUE_H
#define CLI_JOB_VALUE_H

#include "job/document.h"
#include "job/scope.h"

/* Each of these takes NULL for a key that is absent, and then leaves the result as it is. Text
 * lives until the scope's scratch is cleared. */

bool value_text(scope *names, const node *value, const char **text);

/* Keeps the text in `memory`, and clears the scratch. `value` is not NULL. */
bool value_keep(scope *names, const node *value, arena *memory, expansion *result);

/* The folder that an expanded path counts from, and what follows that: a home for ~, the current
 * folder for a value from the command line, and else the job file's. */
const char *value_base(scope *names, const node *value, const expansion *path, const char **rest);

/* The two joined. */
bool value_path(scope *names, const node *value, const char **path);

/* A whole number from `least` to `most`. `what` names it in a message. */
bool value_count(scope *names, const node *value, const char *what, size_t least, size_t most,
                 size_t *count);

bool value_flag(scope *names, const node *value, bool *flag);

/* The position of the value among `choices`, which ends with NULL. */
bool value_choice(scope *names, const node *value, const char *what, const char *const *choices,
                  size_t *choice);

bool value_type(scope *names, const node *value, cw_type *type);

/* 1 to 3 extents. */
bool value_size(scope *names, const node *value, const char *what, cw_size *size);

/* A scalar, or a vector of up to 16 values. */
typedef struct packed_values {
    size_t count;
    unsigned char bytes[16 * sizeof(double)];
} packed_values;

bool value_numbers(scope *names, const node *value, cw_type type, packed_values *values);

/* Checks that `name` can be used in $(...) and is not taken. `where` is for the message. */
bool check_new_name(const scope *names, const node *where, const char *name);

#endif
