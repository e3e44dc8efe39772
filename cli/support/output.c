/* Writes files so that each appears whole or not at all. */
#include "support/output.h"

#include "support/digest.h"
#include "support/path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MOST_ATTEMPTS = 1000 };

typedef struct draft {
    char *path;
    LIST_ENTRY(draft) links;
} draft;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, draft) drafts;

static bool is_open_as(const struct stat *named, int descriptor)
{
    struct stat open_file;
    return fstat(descriptor, &open_file) == 0 && open_file.st_dev == named->st_dev &&
           open_file.st_ino == named->st_ino;
}

/* A draft's name follows from its target's, so a rerun takes over what a killed run left. The file
 * lock keeps out another process that has the same target, and ends with its holder. */
static int open_draft(const char *path)
{
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        int descriptor = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (descriptor < 0) {
            return -1;
        }
        flock(descriptor, LOCK_EX);
        struct stat named;
        if (lstat(path, &named) == 0 && is_open_as(&named, descriptor)) {
            if (named.st_size == 0) {
                return descriptor;
            }
            if (unlink(path) != 0) {
                close(descriptor);
                return -1;
            }
        }
        close(descriptor);
    }
    errno = EBUSY;
    return -1;
}

/* Closes `descriptor`, as some file systems report a full disk only then. */
static bool fill(int descriptor, const output *request, problem *trouble)
{
    bool is_readable = descriptor >= 0 && (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDWR;
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, is_readable ? "w+b" : "wb");
    if (!file) {
        return false;
    }
    bool written = request->writer(file, request->contents, trouble) && !ferror(file);
    int cause = errno;
    bool closed = fclose(file) == 0;
    errno = written ? errno : cause;
    return written && closed;
}

/* Some file systems cannot flush a folder, and say so. */
static bool flush(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) {
        return false;
    }
    bool flushed = fsync(descriptor) == 0 || errno == EINVAL;
    int cause = errno;
    close(descriptor);
    errno = cause;
    return flushed;
}

bool output_flush(const char *path)
{
    char *folder = text_format("%.*s.", path_folder_length(path), path);
    bool flushed = flush(path) && flush(folder);
    free(folder);
    return flushed;
}

/* Before the rename, as afterwards the path may lead to another process's file. The system's own
 * times move in ticks of milliseconds, within which two files would get one stamp. */
static uint64_t stamp_draft(int descriptor)
{
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};
    clock_gettime(CLOCK_REALTIME, &times[1]);
    futimens(descriptor, times);
    struct stat status;
    return fstat(descriptor, &status) == 0 ? status_stamp(&status, "") : 0;
}

static bool replace(const char *target, const struct stat *old, output *request, problem *trouble)
{
    draft own = {
        .path =
            text_format("%.*s.clweave-%016" PRIx64 OUTPUT_DRAFT_ENDING, path_folder_length(target),
                        target, digest_text(DIGEST_START, path_name(target))),
    };
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&drafts, &own, links);
    pthread_mutex_unlock(&lock);

    int descriptor = open_draft(own.path);
    if (descriptor >= 0 && old) {
        /* A rerun must be able to open what a killed run leaves. */
        fchmod(descriptor, (old->st_mode & 0777) | S_IRUSR | S_IWUSR);
    }
    bool written = descriptor >= 0 && fill(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), request, trouble);
    request->stamp = written ? stamp_draft(descriptor) : 0;
    written = written && (!request->is_durable || fsync(descriptor) == 0) &&
              rename(own.path, target) == 0 && (!request->is_durable || output_flush(target));
    int cause = errno;
    if (descriptor >= 0) {
        if (!written) {
            unlink(own.path);
        }
        close(descriptor);
    }

    pthread_mutex_lock(&lock);
    LIST_REMOVE(&own, links);
    pthread_mutex_unlock(&lock);
    free(own.path);
    errno = cause;
    return written;
}

bool output_store(output *request, problem *trouble)
{
    const char *path = request->path;
    char *target = path_follow(path);
    struct stat old;
    bool exists = stat(path, &old) == 0;
    bool written = false;
    int standard = exists && is_open_as(&old, STDERR_FILENO) ? STDERR_FILENO : STDOUT_FILENO;
    if (exists && is_open_as(&old, standard)) {
        /* Such as /dev/stdout, which may be a log that must be neither replaced nor rewound. */
        written = fflush(stdout) == 0 && fill(dup(standard), request, trouble);
    } else if (exists && !S_ISREG(old.st_mode)) {
        written = fill(open(path, O_WRONLY | O_CLOEXEC), request, trouble);
    } else if (exists) {
        written = replace(target, &old, request, trouble);
    } else if (errno != ELOOP && path_make_folders(path, trouble)) {
        written = replace(target, NULL, request, trouble);
    }
    if (!written) {
        problem_record(trouble, OUTCOME_FAILED, "cannot write %s: %s", path, strerror(errno));
    }
    free(target);
    return written;
}

bool output_write(const char *path, output_writer writer, const void *contents, problem *trouble)
{
    return output_store(&(output){.path = path, .writer = writer, .contents = contents}, trouble);
}

void output_abandon_all(void)
{
    pthread_mutex_lock(&lock);
    for (const draft *each = LIST_FIRST(&drafts); each; each = LIST_NEXT(each, links)) {
        unlink(each->path);
    }
}
