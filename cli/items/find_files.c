/* Lists the files that patterns and paths name. */
#include "items/find_files.h"

#include "items/pattern.h"
#include "support/path.h"
#include "support/terminal.h"

#include <stdlib.h>
#include <string.h>

static char *escape_all_but_stars(const char *text)
{
    return pattern_escape(text, "?[\\");
}

static void add_path(file_list *files, const char *path)
{
    file_list_add(files, path, (size_t)path_folder_length(path));
}

static bool add_matches(file_list *files, const node *value,
                        char *(*escape_value)(const char *text), scope *names)
{
    expansion expanded;
    if (!scope_expand(names, value->text, escape_value, &expanded)) {
        return locate(names->trouble, value);
    }
    const char *rest = "";
    char *folder = pattern_escape(value_base(names, value, &expanded, &rest), WILDCARDS "\\");
    char *pattern = text_format("%s%s", folder, rest);
    bool valid = pattern_match(pattern, files, names->trouble) || locate(names->trouble, value);
    free(pattern);
    free(folder);
    return valid;
}

/* Names win over patterns: the entry is a path if that exists, and a parameter's value is a name,
 * such as the folder "scans [2024]", if the pattern then matches something. A star stays a
 * wildcard: it matches itself too, and a file called "*.png", which a slip in a shell leaves, must
 * not hide the others. */
static bool add_entry(file_list *files, const node *value, const char *path, bool has_star,
                      scope *names)
{
    struct stat status;
    size_t before = files->count;
    bool is_file = stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
    bool valid = (is_file && !has_star) ||
                 (add_matches(files, value, escape_all_but_stars, names) &&
                  (files->count > before || add_matches(files, value, NULL, names)));
    if (is_file) {
        add_path(files, path);
    }
    return valid;
}

static int compare_files(const void *a, const void *b)
{
    const listed_file *first = a;
    const listed_file *second = b;
    int order = strcmp(first->path, second->path);
    return order ? order
                 : (first->relative > second->relative) - (first->relative < second->relative);
}

static void sort_files(file_list *files)
{
    qsort(files->items, files->count, sizeof *files->items, compare_files);
    size_t kept = 1;
    for (size_t i = 1; i < files->count; i++) {
        if (strcmp(files->items[i].path, files->items[kept - 1].path) == 0) {
            free(files->items[i].path);
        } else {
            files->items[kept++] = files->items[i];
        }
    }
    files->count = kept;
}

bool find_files(file_list *files, const node *patterns, scope *names)
{
    size_t entries = node_length(patterns);
    size_t missing = 0;
    const char *path = "an empty list";
    for (size_t i = 0; i < entries; i++) {
        const node *value = node_at(patterns, i);
        const char *text = "";
        size_t before = files->count;
        arena_clear(&names->scratch);
        if (!value_text(names, value, &text) || !value_path(names, value, &path) ||
            !add_entry(files, value, path, strchr(text, '*'), names)) {
            return false;
        }
        if (files->count == before && !strpbrk(text, WILDCARDS)) {
            /* A listed file that is not there fails as an item, by its name. */
            add_path(files, path);
            missing++;
        } else if (files->count == before && entries > 1) {
            say("%s:%u: warning: no file matches %s", value->file, value->line, path);
        }
    }
    if (files->count == missing) {
        return mistake(names->trouble, patterns, "no file matches %s, so there is no item",
                       entries > 1 ? "any entry of `for_each`" : path);
    }
    sort_files(files);
    return true;
}

void file_list_clear(file_list *files)
{
    for (size_t i = 0; i < files->count; i++) {
        free(files->items[i].path);
    }
    free(files->items);
}
