/* The records by which --resume knows that an item was completed, and from what.
 *
 * An item whose first output is FOLDER/NAME has the record FOLDER/.clweave/DIGEST-OF-NAME: one line
 * with the format's version, a digest of the inputs and one of the outputs' sizes and times. A file
 * of its own needs no lock between shards or hosts. A record counts only if it is exactly the
 * expected line, so a torn one, or one of another version, means that the item is done again. */
#include "batch/resume.h"

#include "support/digest.h"
#include "support/path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { RECORD_VERSION = 1 };

uint64_t resume_digest(const item *subject, const program_set *programs)
{
    uint64_t digest = digest_number(subject->work->digest, programs->digest);
    if (subject->file) {
        digest = digest_number(digest, path_stamp(subject->file, true));
    } else if (subject->title) {
        digest = digest_text(digest, subject->title);
    }
    for (size_t i = 0; i < subject->array_count; i++) {
        digest = digest_number(digest, subject->arrays[i].input_stamp);
    }
    return digest;
}

/* Gives the record's line, and returns its path to free: NULL if the item has no output, or one of
 * them is not a file. A fresh record is of the files that this run wrote, whatever is there now. */
static char *expected_record(const item *subject, uint64_t digest, bool is_fresh, phrase *line)
{
    const char *first = NULL;
    uint64_t outputs = DIGEST_START;
    for (size_t i = 0; i < subject->array_count; i++) {
        const char *path = subject->arrays[i].output.path;
        if (!path) {
            continue;
        }
        uint64_t stamp = is_fresh ? subject->arrays[i].output_stamp : path_stamp(path, false);
        if (stamp == 0) {
            return NULL;
        }
        first = first ? first : path;
        outputs = digest_number(outputs, stamp);
    }
    *line = phrase_of("clweave-done %d %016" PRIx64 " %016" PRIx64 "\n", RECORD_VERSION, digest,
                      outputs);
    if (!first) {
        return NULL;
    }
    /* By a digest, as the name may be as long as a name can be, and must not match a pattern. */
    return text_format("%.*s.clweave/%016" PRIx64, path_folder_length(first), first,
                       digest_text(DIGEST_START, path_name(first)));
}

bool resume_is_done(const item *subject, uint64_t digest)
{
    phrase expected;
    char *path = expected_record(subject, digest, false, &expected);
    int descriptor = path ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    free(path);
    if (descriptor < 0) {
        return false;
    }
    phrase found = {""};
    bool is_done = read(descriptor, found.text, sizeof found.text - 1) > 0 &&
                   strcmp(found.text, expected.text) == 0;
    close(descriptor);
    return is_done;
}

static bool write_record(const char *path, const char *line)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        return false;
    }
    bool written = write(descriptor, line, strlen(line)) > 0;
    return close(descriptor) == 0 && written;
}

void resume_record(const item *subject, uint64_t digest)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    phrase line;
    char *path = expected_record(subject, digest, true, &line);
    problem trouble = {0};
    if (path && !(path_make_folders(path, &trouble) && write_record(path, line.text)) &&
        !atomic_flag_test_and_set(&has_warned)) {
        say("clweave: warning: cannot write %s: %s; --resume will run such items again", path,
            strerror(errno));
    }
    problem_clear(&trouble);
    free(path);
}
