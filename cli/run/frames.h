/* Writes the files of an item's save tasks on threads of their own, while its devices go on. */
#ifndef CLI_RUN_FRAMES_H
#define CLI_RUN_FRAMES_H

#include "files/array_file.h"
#include "job/document.h"
#include "records/file_log.h"

#include <clweave/clweave.h>

/* For the item's thread only. Each file that is complete goes into the log. */
typedef struct frames frames;

frames *frames_create(cw_runtime *runtime, file_log *log);

/* Copies the data, which no pending run may write, and returns. It waits only for an earlier file
 * of the same path, or while all threads are busy. A problem may be that of an earlier file. */
bool frames_save(frames *writers, const output_file *file, const shape *layout, cw_data *data,
                 const node *source, problem *trouble);

/* Waits for the file at `path`, or for all if that is NULL. */
bool frames_wait(frames *writers, const char *path, problem *trouble);

/* Once all have been waited for. */
void frames_destroy(frames *writers);

#endif
