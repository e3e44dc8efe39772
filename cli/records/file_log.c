/* The files that an item's load and save tasks have read and written, each with its stamp.
 *
 * Stored, each is `load` or `save`, `job` or `cwd` for where its path counts from, the stamp and
 * the path, with spaces between them and a NUL after. */
#include "records/file_log.h"

#include "support/digest.h"
#include "support/output.h"
#include "support/path.h"

#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { BASE_AT = sizeof "load", STAMP_AT = sizeof "load job", PATH_AT = STAMP_AT + 17 };

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const logged_file *)a)->path, ((const logged_file *)b)->path);
}

static void keep_file(void *unused)
{
    (void)unused;
}

void file_log_clear(file_log *log)
{
    tdestroy(log->by_path, keep_file);
    free(log->files);
    arena_clear(&log->memory);
    *log = (file_log){.job_path = log->job_path};
}

static logged_file *find(const file_log *log, const char *path)
{
    logged_file **found = tfind(&(logged_file){.path = path}, &log->by_path, compare_paths);
    return found ? *found : NULL;
}

const logged_file *file_log_find(const file_log *log, const char *path)
{
    return find(log, path);
}

void file_log_add(file_log *log, const char *path, uint64_t stamp, bool is_saved)
{
    logged_file *file = find(log, path);
    if (file && !is_saved) {
        return;
    }
    if (!file) {
        file = arena_keep(&log->memory, allocate(1, sizeof *file));
        file->path = arena_keep(&log->memory, strdup(path));
        allocated(tsearch(file, &log->by_path, compare_paths));
        log->files = grow(log->files, log->count, sizeof *log->files);
        log->files[log->count++] = file;
    }
    *file = (logged_file){file->path, stamp, is_saved, false};
}

const char *file_log_find_change(const file_log *log, bool of_saved)
{
    for (size_t i = 0; i < log->count; i++) {
        const logged_file *file = log->files[i];
        if (file->is_saved == of_saved &&
            (file->stamp == 0 || file->stamp != path_stamp(file->path, !file->is_saved))) {
            return file->path;
        }
    }
    return NULL;
}

uint64_t file_log_digest(uint64_t digest, const file_log *log)
{
    for (size_t i = 0; i < log->count; i++) {
        digest = log->files[i]->is_saved ? digest : digest_number(digest, log->files[i]->stamp);
    }
    return digest;
}

bool file_log_make_durable(file_log *log, problem *trouble)
{
    for (size_t i = 0; i < log->count; i++) {
        logged_file *file = log->files[i];
        if (file->is_saved && file->stamp && !file->is_durable && !output_flush(file->path) &&
            errno != ENOENT) {
            return fail(trouble, OUTCOME_FAILED, "cannot write %s: %s", file->path,
                        strerror(errno));
        }
        file->is_durable = true;
    }
    return true;
}

void file_log_write(const file_log *log, FILE *file)
{
    size_t folder = (size_t)path_folder_length(log->job_path);
    for (size_t i = 0; i < log->count; i++) {
        const logged_file *each = log->files[i];
        bool is_by_job =
            strncmp(each->path, log->job_path, folder) == 0 && each->path[folder] != '/';
        fprintf(file, "%s %s %016" PRIx64 " %s%c", each->is_saved ? "save" : "load",
                is_by_job ? "job" : "cwd", each->stamp, each->path + (is_by_job ? folder : 0), 0);
    }
}

bool file_log_parse(file_log *log, const char *bytes, size_t size)
{
    while (size > 0) {
        size_t length = strnlen(bytes, size);
        if (length == size || length <= PATH_AT) {
            return false;
        }
        int folder = bytes[BASE_AT] == 'j' ? path_folder_length(log->job_path) : 0;
        char *path = text_format("%.*s%s", folder, log->job_path, bytes + PATH_AT);
        file_log_add(log, path, strtoull(bytes + STAMP_AT, NULL, 16), *bytes == 's');
        free(path);
        bytes += length + 1;
        size -= length + 1;
    }
    return true;
}
