/* The job's programs, each built once for all the items that need it. */
#ifndef CLI_RUN_PROGRAMS_H
#define CLI_RUN_PROGRAMS_H

#include "items/item.h"

#include <clweave/clweave.h>

#include <pthread.h>

typedef struct program program;

/* A program whose file or options depend on the item is built once for each value. */
typedef struct program_cache {
    pthread_mutex_t lock;
    program *first;
    arena memory;
} program_cache;

/* The programs of one item, in the job's order. */
typedef struct program_set {
    const program **items;
    size_t count;
    uint64_t digest; /* of their sources, included files and options */
} program_set;

/* Builds what is missing. The set is kept in the item's memory. */
bool programs_find(program_cache *cache, cw_runtime *runtime, item *subject, program_set *set);

/* The handles are the runtime's to release. */
void programs_clear(program_cache *cache);

/* Finds `kernel` or `program.kernel`. */
cw_kernel *programs_kernel(const program_set *set, const char *name, problem *trouble);

/* The entry of `programs` that one of the set's kernels comes from. */
const node *programs_source(const program_set *set, const cw_kernel *kernel);

#endif
