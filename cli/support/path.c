/* Takes paths apart, and makes them comparable. */
#include "support/path.h"

#include "support/digest.h"
#include "support/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40, /* as many as Linux follows */
    ACCOUNT_BYTES = 16384
};

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

int path_folder_length(const char *path)
{
    return (int)(path_name(path) - path);
}

const char *path_extension(const char *path)
{
    const char *name = path_name(path);
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? dot : name + strlen(name);
}

char *path_home(const char *path, const char **rest)
{
    const char *slash = *path == '~' ? strchr(path, '/') : NULL;
    if (!slash) {
        return NULL;
    }
    char *user = text_format("%.*s", (int)(slash - path) - 1, path + 1);
    const char *home = *user ? NULL : getenv("HOME");
    struct passwd entry;
    struct passwd *found = NULL;
    char texts[ACCOUNT_BYTES];
    if (*user) {
        getpwnam_r(user, &entry, texts, sizeof texts, &found);
    } else if (!home || !*home) {
        getpwuid_r(getuid(), &entry, texts, sizeof texts, &found);
    }
    free(user);
    home = found ? found->pw_dir : home;
    *rest = home ? slash + 1 : path;
    return home ? text_format("%s/", home) : NULL;
}

char *path_of_records(const char *path, const char *suffix)
{
    return text_format("%.*s.clweave/%016" PRIx64 "%s", path_folder_length(path), path,
                       digest_text(DIGEST_START, path_name(path)), suffix);
}

/* Steps from a resolved folder, which it frees, to something in it that may not exist yet. */
static char *step_into(char *folder, const char *name)
{
    if (*name == '\0' || strcmp(name, ".") == 0) {
        return folder;
    }
    if (strcmp(name, "..") == 0) {
        int length = path_folder_length(folder);
        folder[length > 1 ? length - 1 : length] = '\0';
        return folder;
    }
    char *path = text_format("%s/%s", strcmp(folder, "/") == 0 ? "" : folder, name);
    free(folder);
    return path;
}

static char *resolve(const char *path, int *links_left)
{
    char *resolved = realpath(*path ? path : ".", NULL);
    if (resolved) {
        return resolved;
    }
    if (*path == '\0' || strcmp(path, "/") == 0 || strlen(path) >= PATH_MAX) {
        return text_format("%s", path);
    }
    int length = path_folder_length(path);
    char *folder = text_format("%.*s", length > 1 ? length - 1 : length, path);
    resolved = step_into(resolve(folder, links_left), path + length);
    free(folder);

    /* A link whose target is missing, or one that a `..` out of missing folders has led to. */
    char *target = allocate(PATH_MAX, 1);
    if (readlink(resolved, target, PATH_MAX - 1) > 0 && (*links_left)-- > 0) {
        char *next = text_format("%.*s%s", *target == '/' ? 0 : path_folder_length(resolved),
                                 resolved, target);
        free(resolved);
        resolved = resolve(next, links_left);
        free(next);
    }
    free(target);
    return resolved;
}

char *path_resolve(const char *path)
{
    return resolve(path, &(int){MOST_LINKS});
}

uint64_t status_stamp(const struct stat *status, const char *place)
{
    uint64_t stamp = digest_number(digest_text(DIGEST_START, place), (uint64_t)status->st_size);
    stamp = digest_number(stamp, (uint64_t)status->st_mtim.tv_sec);
    return digest_number(stamp, (uint64_t)status->st_mtim.tv_nsec);
}

uint64_t path_stamp(const char *path, bool with_place)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        return 0;
    }
    char *place = with_place ? path_resolve(path) : NULL;
    uint64_t stamp = status_stamp(&status, place ? place : "");
    free(place);
    return stamp;
}

/* Without O_NONBLOCK, opening a pipe would wait for a writer before it could be refused. */
FILE *path_open_input(const char *path, uint64_t *bytes, problem *trouble)
{
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        problem_record(trouble, OUTCOME_MISTAKE, "%s", strerror(errno));
    } else if (!S_ISREG(status.st_mode)) {
        problem_record(trouble, OUTCOME_MISTAKE, "it is not a regular file");
    } else {
        *bytes = (uint64_t)status.st_size;
        return allocated(fdopen(descriptor, "rb"));
    }
    if (descriptor >= 0) {
        close(descriptor);
    }
    return NULL;
}

char *path_read(const char *path, size_t limit, size_t *size, problem *trouble)
{
    uint64_t bytes = 0;
    FILE *file = path_open_input(path, &bytes, trouble);
    if (!file) {
        return NULL;
    }
    char *text = bytes <= limit ? allocate(bytes + 1, 1) : NULL;
    *size = text ? fread(text, 1, bytes, file) : 0;
    if (!text) {
        problem_record(trouble, OUTCOME_MISTAKE, "it is too large; the limit is %s",
                       bytes_phrase(limit).text);
    } else if (ferror(file)) {
        problem_record(trouble, OUTCOME_MISTAKE, "%s", strerror(errno));
        free(text);
        text = NULL;
    }
    fclose(file);
    return text;
}

bool path_is_special(const char *path)
{
    struct stat status;
    return strncmp(path, "/dev/std", strlen("/dev/std")) == 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

static bool make_folders(const char *path, const char *shown, problem *trouble)
{
    char *folder = text_format("%.*s", path_folder_length(path), path);
    struct stat status;
    bool made = true;
    char *slash = *folder && stat(folder, &status) != 0 ? strchr(folder + 1, '/') : NULL;
    for (; made && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        made = mkdir(folder, 0777) == 0 || errno == EEXIST ||
               fail(trouble, OUTCOME_FAILED, "cannot write %s: cannot create the folder %s: %s",
                    shown, folder, strerror(errno));
        *slash = '/';
    }
    free(folder);
    return made;
}

char *path_follow(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode) ? path_resolve(path)
                                                                : text_format("%s", path);
}

/* Both those that links lead to, and those that the path only passes through. */
bool path_make_folders(const char *path, problem *trouble)
{
    char *file = path_follow(path);
    file[path_folder_length(file)] = '\0';
    bool has_folder = !*file || access(file, F_OK) == 0;
    free(file);
    if (has_folder) {
        return true;
    }
    char *target = path_resolve(path);
    bool made = make_folders(target, path, trouble) && make_folders(path, path, trouble);
    free(target);
    return made;
}
