/* The records by which --resume knows that an item was completed, in a job that has no results
 * across its items.
 *
 * Each item's receipt is a file beside its first output. A file of its own needs no lock between
 * shards or hosts. */
#include "records/resume.h"

#include "items/file_tasks.h"
#include "support/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NULL if the item has no output, or the first is not a file. */
static char *record_path(item *subject)
{
    const char *first = item_first_output(subject);
    return first && path_stamp(first, false) ? path_of_records(first, "") : NULL;
}

/* Those of release 0.1 are rewritten, so that they also outlast a change of the sweep. */
static bool take_first_version(item *subject, uint64_t key, uint64_t programs, const char *record,
                               size_t size)
{
    for (size_t i = 0; i < subject->array_count; i++) {
        array *data = &subject->arrays[i];
        data->output_stamp = data->output.path ? path_stamp(data->output.path, false) : 0;
    }
    bool holds = receipt_check_first_version(subject, programs, record, size);
    if (holds) {
        resume_record(subject, key, &(file_log){.job_path = subject->work->path});
    }
    return holds;
}

bool resume_is_done(item *subject, uint64_t key, uint64_t programs)
{
    char *path = record_path(subject);
    problem ignored = {0};
    size_t size = 0;
    char *record = path ? path_read(path, SIZE_MAX, &size, &ignored) : NULL;
    bool is_done = record && (receipt_check(subject, key, record, size).outputs_hold ||
                              take_first_version(subject, key, programs, record, size));
    problem_clear(&ignored);
    free(record);
    free(path);
    return is_done;
}

static bool write_record(const char *path, const char *receipt, size_t size)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        return false;
    }
    bool written = write(descriptor, receipt, size) == (ssize_t)size;
    return close(descriptor) == 0 && written;
}

void resume_record(item *subject, uint64_t key, const file_log *log)
{
    char *path = record_path(subject);
    size_t size = 0;
    char *receipt = receipt_make(subject, key, log, &size);
    problem trouble = {0};
    if (path && !write_record(path, receipt, size) &&
        !(path_make_folders(path, &trouble) && write_record(path, receipt, size))) {
        warn_once("records",
                  "clweave: warning: cannot write %s: %s; --resume will run such items again", path,
                  strerror(errno));
    }
    problem_clear(&trouble);
    free(receipt);
    free(path);
}
