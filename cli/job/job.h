/* A job file, read and checked, with its parameters settled. */
#ifndef CLI_JOB_JOB_H
#define CLI_JOB_JOB_H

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
    variable *parameters;
    uint64_t digest; /* of the contents and the parameters' values */
    arena memory;
} job;

/* Both keep `path` and the settings' texts. Clear the job also after a failure. */
bool job_read(job *work, const char *path, settings overrides, problem *trouble);
bool job_parse(job *work, const char *path, const void *bytes, size_t size, settings overrides,
               problem *trouble);
void job_clear(job *work);

/* The node that names a program's file, or NULL for a program with its source. */
const node *program_file(const node *program);

#endif
