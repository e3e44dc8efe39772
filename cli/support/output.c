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

struct output_draft {
    char *path;
    char *asked;  /* the output's path */
    char *target; /* where that leads */
    int descriptor;
    LIST_ENTRY(output_draft) links;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, output_draft) drafts;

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

/* Keeps errno. */
static void end_draft(output_draft *draft, bool is_published)
{
    int cause = errno;
    if (draft->descriptor >= 0) {
        if (!is_published) {
            unlink(draft->path);
        }
        close(draft->descriptor);
    }
    pthread_mutex_lock(&lock);
    LIST_REMOVE(draft, links);
    pthread_mutex_unlock(&lock);
    free(draft->path);
    free(draft->asked);
    free(draft->target);
    free(draft);
    errno = cause;
}

static bool refuse(const char *path, problem *trouble)
{
    return fail(trouble, OUTCOME_FAILED, "cannot write %s: %s", path, strerror(errno));
}

output_draft *output_begin(const char *path, output_writer writer, const void *contents,
                           problem *trouble)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!exists && (errno == ELOOP || !path_make_folders(path, trouble))) {
        refuse(path, trouble);
        return NULL;
    }
    char *target = path_follow(path);
    output_draft *draft = allocate(1, sizeof *draft);
    *draft = (output_draft){
        .path =
            text_format("%.*s.clweave-%016" PRIx64 OUTPUT_DRAFT_ENDING, path_folder_length(target),
                        target, digest_text(DIGEST_START, path_name(target))),
        .asked = allocated(strdup(path)),
        .target = target,
    };
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&drafts, draft, links);
    pthread_mutex_unlock(&lock);

    draft->descriptor = open_draft(draft->path);
    if (draft->descriptor >= 0 && exists) {
        /* A rerun must be able to open what a killed run leaves. */
        fchmod(draft->descriptor, (old.st_mode & 0777) | S_IRUSR | S_IWUSR);
    }
    if (draft->descriptor < 0 || !fill(fcntl(draft->descriptor, F_DUPFD_CLOEXEC, 0),
                                       &(output){path, writer, .contents = contents}, trouble)) {
        refuse(path, trouble);
        end_draft(draft, false);
        return NULL;
    }
    return draft;
}

const char *output_draft_path(const output_draft *draft)
{
    return draft->path;
}

static bool publish(output_draft *draft, bool is_durable, uint64_t *stamp, problem *trouble)
{
    *stamp = stamp_draft(draft->descriptor);
    bool written =
        ((!is_durable || fsync(draft->descriptor) == 0) &&
         rename(draft->path, draft->target) == 0 && (!is_durable || output_flush(draft->target))) ||
        refuse(draft->asked, trouble);
    end_draft(draft, written);
    return written;
}

/* Some file systems report a full disk only when a descriptor of the file is closed. */
bool output_publish(output_draft *draft, uint64_t *stamp, problem *trouble)
{
    if (close(fcntl(draft->descriptor, F_DUPFD_CLOEXEC, 0)) != 0) {
        refuse(draft->asked, trouble);
        end_draft(draft, false);
        return false;
    }
    return publish(draft, false, stamp, trouble);
}

void output_discard(output_draft *draft)
{
    if (draft) {
        end_draft(draft, false);
    }
}

bool output_can_draft(const char *path)
{
    struct stat old;
    return stat(path, &old) != 0 || (S_ISREG(old.st_mode) && !is_open_as(&old, STDOUT_FILENO) &&
                                     !is_open_as(&old, STDERR_FILENO));
}

bool output_store(output *request, problem *trouble)
{
    const char *path = request->path;
    struct stat old;
    if (output_can_draft(path) || stat(path, &old) != 0) {
        output_draft *draft = output_begin(path, request->writer, request->contents, trouble);
        return draft && publish(draft, request->is_durable, &request->stamp, trouble);
    }
    int standard = is_open_as(&old, STDERR_FILENO) ? STDERR_FILENO : STDOUT_FILENO;
    if (is_open_as(&old, standard)) {
        /* Such as /dev/stdout, which may be a log that must be neither replaced nor rewound. */
        return (fflush(stdout) == 0 && fill(dup(standard), request, trouble)) ||
               refuse(path, trouble);
    }
    return fill(open(path, O_WRONLY | O_CLOEXEC), request, trouble) || refuse(path, trouble);
}

bool output_write(const char *path, output_writer writer, const void *contents, problem *trouble)
{
    return output_store(&(output){.path = path, .writer = writer, .contents = contents}, trouble);
}

void output_abandon_all(void)
{
    pthread_mutex_lock(&lock);
    for (const output_draft *each = LIST_FIRST(&drafts); each; each = LIST_NEXT(each, links)) {
        unlink(each->path);
    }
}
