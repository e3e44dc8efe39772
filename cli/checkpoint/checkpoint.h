/* The state of an item that is in a loop, as a file that holds nothing of any device. */
#ifndef CLI_CHECKPOINT_CHECKPOINT_H
#define CLI_CHECKPOINT_CHECKPOINT_H

#include "items/item.h"
#include "records/file_log.h"
#include "support/limit.h"

#include <clweave/clweave.h>

typedef struct checkpoint {
    char *path;
    uint64_t key;    /* of the item's receipt */
    double interval; /* in seconds; 0 if none is stored */
    bool may_exist;  /* one that the item is to continue from */
} checkpoint;

typedef struct loop_position {
    uint64_t task; /* the loop's place in its list of tasks */
    uint64_t pass;
    double tested; /* what its `until` last found */
} loop_position;

/* The item is about to begin that pass of the innermost loop, and is within it for the others. */
typedef struct item_position {
    uint64_t depth; /* 0 at the start of the job */
    loop_position loops[LIMIT_JOB_NESTING];
} item_position;

/* One name of the job's `data`. */
typedef struct binding {
    cw_data *data;
    bool was_written; /* at least in part; in a real run, since it got its starting contents */
} binding;

/* Beside the located item's first output, or else beside `fallback`. */
char *checkpoint_path(item *subject, const char *fallback);

/* Replaces the file, and flushes it to the disk after the files that the log has. No run of the
 * item may be pending. Problems are the item's. */
bool checkpoint_store(checkpoint *file, item *subject, const item_position *position,
                      const binding *bindings, file_log *log);

/* Overwrites the data that was written, if there is a checkpoint, and else leaves the position at
 * the start. One of another job, or of other inputs, is a mistake. */
bool checkpoint_restore(const checkpoint *file, item *subject, item_position *position,
                        binding *bindings, file_log *log);

#endif
