/* A job file, read and checked, with its parameters settled. */
#ifndef CLI_JOB_JOB_H
#define CLI_JOB_JOB_H

#include "job/mentions.h"
#include "job/value.h"

/* The NAME=VALUE texts of --set. */
typedef struct settings {
    const char **items;
    size_t count;
} settings;

/* Never changed once read. A section that the job lacks is NULL. */
typedef struct job {
    const char *path;
    const node *for_each;
    const node *programs;
    const node *data;
    const node *tasks;
    const node *table;
    variable *parameters;
    bool has_file_tasks;
    bool has_loops;
    mentions used;   /* by any section that is read for each item */
    uint64_t digest; /* of the contents and the parameters' values */

    /* The same of what an item computes from: neither `for_each`, nor `params`, nor a table's text.
     */
    mentions computed_from;
    uint64_t computation;
    arena memory;
} job;

/* Both keep `path` and the settings' texts. Clear the job also after a failure. */
bool job_read(job *work, const char *path, settings overrides, problem *trouble);
bool job_parse(job *work, const char *path, const void *bytes, size_t size, settings overrides,
               problem *trouble);
void job_clear(job *work);

/* Whether any of the tasks, or of those in their loops, has the key. */
bool tasks_have(const node *tasks, const char *key);

/* The node that names a program's file, or NULL for a program with its source. */
const node *program_file(const node *program);

#endif
