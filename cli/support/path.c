/* Takes paths apart, and makes them comparable. */
#include "support/path.h"

#include "support/digest.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_LINKS = 40 }; /* as many as Linux follows */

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

/* Both those that links lead to, and those that the path only passes through. */
bool path_make_folders(const char *path, problem *trouble)
{
    char *target = path_resolve(path);
    bool made = make_folders(target, path, trouble) && make_folders(path, path, trouble);
    free(target);
    return made;
}
