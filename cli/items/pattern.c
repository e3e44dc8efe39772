/* glob(3) patterns, in which ** is any number of folders. */
#include "items/pattern.h"

#include "support/path.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

typedef struct matching {
    file_list *files;
    size_t fixed_names; /* before the first that has a wildcard */
    problem *trouble;
} matching;

/* The folders that a ** has gone through. */
typedef struct ancestor {
    struct stat status;
    const struct ancestor *outer;
} ancestor;

static bool match(const matching *search, const char *folder, const char *pattern,
                  const ancestor *above);

char *pattern_escape(const char *text, const char *characters)
{
    char *escaped = allocate(strlen(text) * 2 + 1, 1);
    for (char *to = escaped; *text; text++) {
        if (strchr(characters, *text)) {
            *to++ = '\\';
        }
        *to++ = *text;
    }
    return escaped;
}

void file_list_add(file_list *files, const char *path, size_t relative)
{
    files->items = grow(files->items, files->count, sizeof *files->items);
    files->items[files->count++] = (listed_file){allocated(strdup(path)), relative};
}

static size_t count_fixed_names(const char *pattern)
{
    size_t count = 0;
    for (const char *at = pattern; *at && !strchr(WILDCARDS, *at); at++) {
        at += *at == '\\' && at[1];
        count += *at != '/' && at[1] == '/';
    }
    return count;
}

static size_t skip_names(const char *path, size_t count)
{
    size_t at = strspn(path, "/");
    for (; count > 0; count--) {
        at += strcspn(path + at, "/");
        at += strspn(path + at, "/");
    }
    return at;
}

static int is_fatal(const char *folder, int error)
{
    (void)folder;
    return error != ENOENT && error != ENOTDIR && error != ELOOP;
}

/* The first `length` bytes of `pattern`, in a folder whose name is plain text. */
static bool list(const matching *search, const char *folder, const char *pattern, size_t length,
                 glob_t *found)
{
    char *escaped = pattern_escape(folder, WILDCARDS "\\");
    char *whole = text_format("%s%.*s", escaped, (int)length, pattern);
    int status = glob(whole, GLOB_MARK | GLOB_NOSORT, is_fatal, found);
    bool valid = status == 0 || status == GLOB_NOMATCH ||
                 fail(search->trouble, OUTCOME_MISTAKE, "cannot list the files of %s: %s", whole,
                      strerror(errno));
    free(whole);
    free(escaped);
    return valid;
}

/* Matches `rest` in the folder and in all below it, apart from hidden ones. A link to a folder is
 * followed unless it leads back to one on the way here. */
static bool descend(const matching *search, const char *folder, const char *rest,
                    const ancestor *above)
{
    ancestor own = {.outer = above};
    if (stat(*folder ? folder : ".", &own.status) != 0) {
        return true;
    }
    for (const ancestor *each = above; each; each = each->outer) {
        if (each->status.st_dev == own.status.st_dev && each->status.st_ino == own.status.st_ino) {
            return true;
        }
    }
    glob_t found = {0};
    bool valid = match(search, folder, rest, &own) && list(search, folder, "*/", 2, &found);
    for (size_t i = 0; valid && i < found.gl_pathc; i++) {
        valid = *path_name(found.gl_pathv[i]) || descend(search, found.gl_pathv[i], rest, &own);
    }
    globfree(&found);
    return valid;
}

/* The first name of the pattern that starts with **, or NULL. */
static const char *find_stars(const char *pattern)
{
    const char *at = strstr(pattern, "**");
    while (at && at != pattern && at[-1] != '/') {
        at = strstr(at + 1, "**");
    }
    return at;
}

/* Where no slash follows, as in **.tif, the last star also starts the name. */
static const char *skip_stars(const char *at)
{
    while (strncmp(at, "**", 2) == 0) {
        at += strspn(at, "*");
        at = *at == '/' ? at + strspn(at, "/") : at - 1;
    }
    return at;
}

static bool match(const matching *search, const char *folder, const char *pattern,
                  const ancestor *above)
{
    const char *stars = find_stars(pattern);
    const char *rest = stars ? skip_stars(stars) : NULL;
    if (stars == pattern) {
        return descend(search, folder, rest, above);
    }
    glob_t found = {0};
    bool valid =
        list(search, folder, pattern, stars ? (size_t)(stars - pattern) : strlen(pattern), &found);
    for (size_t i = 0; valid && i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        bool is_folder = *path_name(path) == '\0';
        if (stars && is_folder) {
            valid = descend(search, path, rest, above);
        } else if (!stars && !is_folder) {
            file_list_add(search->files, path, skip_names(path, search->fixed_names));
        }
    }
    globfree(&found);
    return valid;
}

bool pattern_match(const char *pattern, file_list *files, problem *trouble)
{
    return match(&(matching){files, count_fixed_names(pattern), trouble}, "", pattern, NULL);
}
