/* Finds Clang by the names of files, without running any. */
#include "base/hash.h"
#include "reader/clang/internal.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NEWEST_CLANG = 40, MOST_SECONDS = 3600 };

typedef struct place {
    char path[PATH_MAX];
} place;

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* A link such as clang -> llvm-14/bin/clang tells. Where none does, the first run finds out. */
static bool looks_too_old(const char *path)
{
    static const char *const marks[] = {"/clang-", "/llvm-"};
    place real;
    for (size_t i = 0; i < sizeof marks / sizeof *marks && realpath(path, real.path); i++) {
        const char *mark = strstr(real.path, marks[i]);
        const char *number = mark ? mark + strlen(marks[i]) : "";
        if (isdigit((unsigned char)*number)) {
            return strtol(number, NULL, 10) < CWI_OLDEST_CLANG;
        }
    }
    return false;
}

/* Folders that depend on the current one are passed over: that may hold anybody's files. */
static bool search_path(const char *name, place *found)
{
    const char *folders = getenv("PATH");
    for (const char *at = folders ? folders : "/usr/bin"; *at; at += *at == ':') {
        size_t length = strcspn(at, ":");
        (void)snprintf(found->path, sizeof found->path, "%.*s/%s", (int)length, at, name);
        if (*at == '/' && is_program(found->path) && !looks_too_old(found->path)) {
            return true;
        }
        at += length;
    }
    return false;
}

static bool find_any(place *found)
{
    bool exists = search_path("clang", found);
    for (int version = NEWEST_CLANG; version >= CWI_OLDEST_CLANG && !exists; version--) {
        exists = search_path(cwi_phrase_of("clang-%d", version).text, found);
    }
    return exists;
}

static bool find_named(const char *name, place *found)
{
    if (!strchr(name, '/')) {
        return search_path(name, found);
    }
    place current = {""};
    if (*name != '/' && !getcwd(current.path, sizeof current.path)) {
        return false;
    }
    int length = snprintf(found->path, sizeof found->path, "%s%s%s", current.path,
                          *current.path ? "/" : "", name);
    return length < (int)sizeof found->path && is_program(found->path);
}

static uint64_t identity_of(const char *path)
{
    struct stat status = {0};
    (void)stat(path, &status);
    uint64_t hash = cwi_hash_word(cwi_hash_text(CWI_HASH_START, path), (uint64_t)status.st_size);
    hash = cwi_hash_word(hash, (uint64_t)status.st_mtim.tv_sec);
    return cwi_hash_word(hash, (uint64_t)status.st_mtim.tv_nsec);
}

/* Clang gets only what it needs to start: other variables add options, or have it write files. */
static bool copy_environment(cwi_clang *clang)
{
    static const char *const names[] = {"PATH", "LD_LIBRARY_PATH", "HOME"};
    char **next = clang->environment;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value = getenv(names[i]);
        if (value && !(*next++ = cwi_format("%s=%s", names[i], value))) {
            return false;
        }
    }
    return true;
}

static bool read_time_limit(cwi_clang *clang, const char *given)
{
    char *end = NULL;
    long milliseconds = strtol(given, &end, 10);
    clang->seconds = (double)milliseconds / 1000;
    return !*end && milliseconds > 0 && clang->seconds <= MOST_SECONDS;
}

static void find(cwi_clang *clang)
{
    const char *named = getenv("CLWEAVE_CLANG");
    const char *limit = getenv("CLWEAVE_CLANG_MS");
    place found;
    if (limit && *limit && !read_time_limit(clang, limit)) {
        clang->absence =
            cwi_format("CLWEAVE_CLANG_MS is \"%s\"; set it to a number of milliseconds up to %d",
                       limit, MOST_SECONDS * 1000);
    } else if (named && *named ? find_named(named, &found) : find_any(&found)) {
        clang->path = cwi_strdup(found.path);
        clang->identity = identity_of(found.path);
    } else if (named && *named) {
        clang->absence = cwi_format(
            "CLWEAVE_CLANG is \"%s\", where no Clang can be run; " CWI_CLANG_WAY_OUT, named);
    } else {
        clang->absence = cwi_strdup("Clang was not found on the PATH; " CWI_CLANG_WAY_OUT);
    }
}

cwi_clang *cwi_clang_open(void)
{
    cwi_clang *clang = cwi_alloc(1, sizeof *clang);
    if (clang && copy_environment(clang)) {
        find(clang);
    }
    if (clang && !clang->path && !clang->absence) {
        cwi_clang_close(clang);
        return NULL;
    }
    return clang;
}

void cwi_clang_close(cwi_clang *clang)
{
    if (!clang) {
        return;
    }
    for (char **variable = clang->environment; *variable; variable++) {
        free(*variable);
    }
    free(clang->absence);
    free(clang->path);
    free(clang);
}

const char *cwi_clang_absence(const cwi_clang *clang)
{
    return clang->absence;
}
