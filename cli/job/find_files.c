/* Lists the files that the patterns and paths of `for_each` name. */
#include "job/for_each.h"
#include "support/path.h"
#include "support/terminal.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define WILDCARDS "*?["

static char *escape(const char *text, const char *characters)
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

static char *escape_all_but_stars(const char *text)
{
    return escape(text, "?[\\");
}

static void add_file(item_list *items, const char *path)
{
    items->files = grow(items->files, items->count, sizeof *items->files);
    items->files[items->count++] = allocated(strdup(path));
}

/* A folder that cannot be listed would silently shorten the batch. */
static int is_fatal(const char *folder, int error)
{
    (void)folder;
    return error != ENOENT && error != ENOTDIR;
}

static bool add_matches(item_list *items, const node *value,
                        char *(*escape_value)(const char *text), scope *names)
{
    expansion expanded;
    if (!scope_expand(names, value->text, escape_value, &expanded)) {
        return locate(names->trouble, value);
    }
    bool is_anchored = expanded.is_from_caller || *expanded.text == '/';
    char *folder =
        text_format("%.*s", is_anchored ? 0 : path_folder_length(value->file), value->file);
    char *escaped = escape(folder, WILDCARDS "\\");
    char *pattern = text_format("%s%s", escaped, expanded.text);

    glob_t found = {0};
    int status = glob(pattern, GLOB_MARK | GLOB_NOSORT, is_fatal, &found);
    bool valid =
        status == 0 || status == GLOB_NOMATCH ||
        mistake(names->trouble, value, "cannot list the files of %s: %s", pattern, strerror(errno));
    for (size_t i = 0; status == 0 && i < found.gl_pathc; i++) {
        if (*path_name(found.gl_pathv[i])) {
            add_file(items, found.gl_pathv[i]);
        }
    }
    globfree(&found);
    free(pattern);
    free(escaped);
    free(folder);
    return valid;
}

/* Names win over patterns: the entry is a path if that exists, and a parameter's value is a name,
 * such as the folder "scans [2024]", if the pattern then matches something. A star stays a
 * wildcard: it matches itself too, and a file called "*.png", which a slip in a shell leaves, must
 * not hide the others. */
static bool add_entry(item_list *items, const node *value, const char *path, bool has_star,
                      scope *names)
{
    struct stat status;
    size_t before = items->count;
    bool is_file = stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
    bool valid = (is_file && !has_star) ||
                 (add_matches(items, value, escape_all_but_stars, names) &&
                  (items->count > before || add_matches(items, value, NULL, names)));
    if (is_file) {
        add_file(items, path);
    }
    return valid;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void sort_files(item_list *items)
{
    qsort(items->files, items->count, sizeof *items->files, compare_paths);
    size_t kept = 1;
    for (size_t i = 1; i < items->count; i++) {
        if (strcmp(items->files[i], items->files[kept - 1]) == 0) {
            free(items->files[i]);
        } else {
            items->files[kept++] = items->files[i];
        }
    }
    items->count = kept;
}

bool find_files(item_list *items, const node *patterns, scope *names)
{
    size_t entries = node_length(patterns);
    size_t missing = 0;
    const char *path = "an empty list";
    items->count = 0;
    for (size_t i = 0; i < entries; i++) {
        const node *value = node_at(patterns, i);
        const char *text = "";
        size_t before = items->count;
        arena_clear(&names->scratch);
        if (!value_text(names, value, &text) || !value_path(names, value, &path) ||
            !add_entry(items, value, path, strchr(text, '*'), names)) {
            return false;
        }
        if (items->count == before && !strpbrk(text, WILDCARDS)) {
            /* A listed file that is not there fails as an item, by its name. */
            add_file(items, path);
            missing++;
        } else if (items->count == before && entries > 1) {
            say("%s:%u: warning: no file matches %s", value->file, value->line, path);
        }
    }
    if (items->count == missing) {
        return mistake(names->trouble, patterns, "no file matches %s, so there is no item",
                       entries > 1 ? "any entry of `for_each`" : path);
    }
    sort_files(items);
    return true;
}
