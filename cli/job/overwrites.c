/* Finds outputs that would overwrite each other, or an input.
 *
 * Only a digest of each resolved path is kept. Where two are equal, the paths are made again. */
#include "job/overwrites.h"

#include "support/digest.h"
#include "support/path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* In the order in which the uses of one path are sorted: the outputs come first. */
typedef enum role { ROLE_OPTION, ROLE_SAVE, ROLE_JOB, ROLE_PROGRAM, ROLE_ITEM, ROLE_LOAD } role;

typedef struct use {
    uint64_t digest;
    uint32_t position;   /* of the item */
    unsigned index : 28; /* of the option, program or data */
    unsigned role : 4;
} use;

/* What the same path was in earlier items, as asking the file system is what takes the time. */
typedef struct path_source {
    use which;
    char *folder;
    char *resolved_folder;
    bool is_settled; /* an input that is the same for all items */
} path_source;

typedef struct path_index {
    const job *work;
    const item_list *items;
    option_file *others;
    use *uses;
    size_t count;
    path_source *sources; /* one for each path that an item can have */
    size_t source_count;
} path_index;

static const node *node_of(const job *work, use which)
{
    if (which.role == ROLE_PROGRAM) {
        return program_file(node_at(work->programs, which.index));
    }
    if (which.role != ROLE_SAVE && which.role != ROLE_LOAD) {
        return NULL;
    }
    return node_get(work->data->entries[which.index].value,
                    which.role == ROLE_SAVE ? "save" : "load");
}

/* NULL if there is none. A path that cannot be made is reported when its item is rehearsed or run.
 */
static const char *path_of(const path_index *all, item *subject, use which)
{
    if (which.role == ROLE_OPTION) {
        return all->others[which.index].path;
    }
    if (which.role == ROLE_JOB || which.role == ROLE_ITEM) {
        return which.role == ROLE_JOB ? all->work->path : subject->file;
    }
    const char *path = NULL;
    value_path(&subject->names, node_of(all->work, which), &path);
    problem_clear(&subject->trouble);
    return path;
}

static char *resolve(path_source *last, const char *path)
{
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        return path_resolve(path);
    }
    char *folder = text_format("%.*s", path_folder_length(path), path);
    if (!last->folder || strcmp(last->folder, folder) != 0) {
        free(last->resolved_folder);
        last->resolved_folder = path_resolve(folder);
    }
    free(last->folder);
    last->folder = folder;
    return text_format("%s/%s",
                       strcmp(last->resolved_folder, "/") == 0 ? "" : last->resolved_folder,
                       path_name(path));
}

static void add_sources(path_index *all, role kind, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        all->sources = grow(all->sources, all->source_count, sizeof *all->sources);
        all->sources[all->source_count++] =
            (path_source){.which = {0, 0, index & 0xfffffff, kind & 0xf}};
    }
}

static void index_path(path_index *all, item *subject, size_t position, path_source *each)
{
    use which = each->which;
    size_t item_uses = subject->names.item_uses;
    const char *path = path_of(all, subject, which);
    if (!path || strcmp(path, "/dev/null") == 0) {
        return;
    }
    each->is_settled =
        which.role != ROLE_SAVE && which.role != ROLE_ITEM && subject->names.item_uses == item_uses;
    char *resolved = resolve(each, path);
    which.digest = digest_text(DIGEST_START, resolved);
    which.position = (uint32_t)position;
    free(resolved);
    all->uses = grow(all->uses, all->count, sizeof *all->uses);
    all->uses[all->count++] = which;
}

static void index_items(path_index *all, size_t option_count)
{
    add_sources(all, ROLE_OPTION, option_count);
    add_sources(all, ROLE_JOB, 1);
    add_sources(all, ROLE_PROGRAM, node_count(all->work->programs));
    add_sources(all, ROLE_ITEM, 1);
    add_sources(all, ROLE_LOAD, node_count(all->work->data));
    add_sources(all, ROLE_SAVE, node_count(all->work->data));
    for (size_t position = 0; position < all->items->count; position++) {
        item subject;
        item_open(&subject, all->work, all->items, position, NULL);
        for (size_t i = 0; i < all->source_count; i++) {
            if (!all->sources[i].is_settled) {
                index_path(all, &subject, position, &all->sources[i]);
            }
        }
        item_close(&subject);
    }
    for (size_t i = 0; i < all->source_count; i++) {
        free(all->sources[i].folder);
        free(all->sources[i].resolved_folder);
    }
    free(all->sources);
}

static int compare_uses(const void *a, const void *b)
{
    const use *first = a;
    const use *second = b;
    if (first->digest != second->digest) {
        return first->digest < second->digest ? -1 : 1;
    }
    if (first->role != second->role) {
        return first->role - second->role;
    }
    if (first->position != second->position) {
        return first->position < second->position ? -1 : 1;
    }
    return first->index - second->index;
}

/* Gives the path as it was written, and says what it is to the job. */
static const char *explain(const path_index *all, use which, arena *memory, const char **path)
{
    item subject;
    item_open(&subject, all->work, all->items, which.position, NULL);
    const char *made = path_of(all, &subject, which);
    *path = arena_keep(memory, strdup(made ? made : ""));
    char *text = NULL;
    if (which.role == ROLE_SAVE || which.role == ROLE_LOAD) {
        text = text_format("the %s of \"%s\"%s%s", which.role == ROLE_SAVE ? "save" : "input",
                           subject.arrays[which.index].name, subject.title ? " in the item " : "",
                           subject.title ? subject.title : "");
    } else {
        static const char *const roles[] = {[ROLE_JOB] = "the job file",
                                            [ROLE_PROGRAM] = "a kernel's source",
                                            [ROLE_ITEM] = "an input of the batch"};
        text =
            strdup(which.role == ROLE_OPTION ? all->others[which.index].option : roles[which.role]);
    }
    item_close(&subject);
    return arena_keep(memory, text);
}

static void compare_pair(const path_index *all, use output, use other, problem *trouble)
{
    bool updates_in_place = !all->work->for_each && output.role == ROLE_SAVE;
    if (output.role > ROLE_SAVE || (updates_in_place && other.role == ROLE_LOAD)) {
        return;
    }
    arena memory = {0};
    const char *paths[2];
    const char *writer = explain(all, output, &memory, &paths[0]);
    const char *victim = explain(all, other, &memory, &paths[1]);
    if (strcmp(arena_keep(&memory, path_resolve(paths[0])),
               arena_keep(&memory, path_resolve(paths[1]))) == 0) {
        bool is_first = trouble->outcome == OUTCOME_DONE;
        problem_record(trouble, OUTCOME_MISTAKE,
                       other.role <= ROLE_SAVE
                           ? "two outputs have the same path, %s: %s and %s"
                           : "%s would be overwritten by %s, but it is %s; choose another path",
                       paths[0], writer, victim);
        if (output.role == ROLE_OPTION) {
            all->others[output.index].is_refused = true;
        } else if (is_first) {
            locate(trouble, node_of(all->work, output));
        }
    }
    arena_clear(&memory);
}

bool check_overwrites(const job *work, const item_list *items, option_file *others, size_t count,
                      problem *trouble)
{
    path_index all = {.work = work, .items = items, .others = others};
    index_items(&all, count);
    if (all.uses) {
        qsort(all.uses, all.count, sizeof *all.uses, compare_uses);
    }
    for (size_t i = 1; all.uses && i < all.count; i++) {
        /* After a mistake it still matters whether an option's file may be written. */
        bool matters = trouble->outcome == OUTCOME_DONE || all.uses[i - 1].role == ROLE_OPTION;
        if (matters && all.uses[i - 1].digest == all.uses[i].digest) {
            compare_pair(&all, all.uses[i - 1], all.uses[i], trouble);
        }
    }
    free(all.uses);
    return trouble->outcome == OUTCOME_DONE;
}
