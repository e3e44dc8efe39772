/* Finds outputs that would overwrite each other, or an input.
 *
 * Only a digest of each resolved path is kept. Where two are equal, the paths are made again. */
#include "items/overwrites.h"

#include "items/file_tasks.h"
#include "support/digest.h"
#include "support/path.h"

#include <stdlib.h>
#include <string.h>

/* The passes of loops in which files are looked at, shared among the items. */
enum { CHECKED_PASSES = 200000 };

/* In the order in which the uses of one path are sorted. */
typedef enum role {
    ROLE_OPTION,
    ROLE_TABLE,
    ROLE_SAVE,
    ROLE_SAVE_TASK,
    ROLE_JOB,
    ROLE_PROGRAM,
    ROLE_ROWS,
    ROLE_ITEM,
    ROLE_LOAD,
    ROLE_LOAD_TASK
} role;

typedef struct use {
    uint64_t digest;
    uint32_t position;   /* of the item */
    unsigned index : 28; /* of the option, program, key or data, or among the files of tasks */
    unsigned role : 4;
} use;

/* What the same path was in earlier items, as asking the file system is what takes the time. */
typedef struct path_source {
    use which;
    char *folder;
    char *resolved_folder;
    bool is_settled; /* it is the same for all items, and meant to be */
} path_source;

typedef struct path_index {
    const job *work;
    const item_list *items;
    option_file *others;
    use *uses;
    size_t count;
    path_source *sources; /* one for each path that an item can have, apart from its tasks' */
    size_t source_count;
    path_source tasks;
} path_index;

static bool is_output(use which)
{
    return which.role == ROLE_OPTION || which.role == ROLE_TABLE || which.role == ROLE_SAVE ||
           which.role == ROLE_SAVE_TASK;
}

static bool is_of_task(use which)
{
    return which.role == ROLE_SAVE_TASK || which.role == ROLE_LOAD_TASK;
}

static const node *node_of(const job *work, use which)
{
    if (which.role == ROLE_PROGRAM) {
        return program_file(node_at(work->programs, which.index));
    }
    if (which.role == ROLE_SAVE || which.role == ROLE_LOAD) {
        return node_get(work->data->entries[which.index].value,
                        which.role == ROLE_SAVE ? "save" : "load");
    }
    return which.role == ROLE_TABLE ? node_get(work->table, "save") : NULL;
}

/* NULL if there is none. A path that cannot be made is reported when its item is rehearsed or run.
 */
static const char *path_of(const path_index *all, item *subject, use which)
{
    if (which.role == ROLE_OPTION || which.role == ROLE_JOB) {
        return which.role == ROLE_JOB ? all->work->path : all->others[which.index].path;
    }
    if (which.role == ROLE_ROWS) {
        return all->items->axes[which.index].rows.path;
    }
    if (which.role == ROLE_ITEM) {
        const variable *key = scope_find(&subject->names, all->items->axes[which.index].name);
        return key->is_input ? key->value.text : NULL;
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

static void add_use(path_index *all, path_source *source, const char *path)
{
    if (strcmp(path, "/dev/null") == 0) {
        return;
    }
    char *resolved = resolve(source, path);
    all->uses = grow(all->uses, all->count, sizeof *all->uses);
    all->uses[all->count] = source->which;
    all->uses[all->count++].digest = digest_text(DIGEST_START, resolved);
    free(resolved);
}

static void add_sources(path_index *all, role kind, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        all->sources = grow(all->sources, all->source_count, sizeof *all->sources);
        all->sources[all->source_count++] =
            (path_source){.which = {0, 0, index & 0xfffffff, kind & 0xf}};
    }
}

static void index_path(path_index *all, item *subject, path_source *each)
{
    use which = each->which;
    size_t item_uses = subject->names.item_uses;
    const char *path = path_of(all, subject, which);
    bool is_own = which.role == ROLE_ITEM ||
                  (which.role == ROLE_SAVE && !subject->arrays[which.index].is_across_items);
    each->is_settled = subject->names.item_uses == item_uses && !(path && is_own);
    if (path) {
        add_use(all, each, path);
    }
}

static bool index_task_file(const task_file *file, void *user)
{
    path_index *all = user;
    all->tasks.which.role = file->is_saved ? ROLE_SAVE_TASK : ROLE_LOAD_TASK;
    add_use(all, &all->tasks, file->path);
    all->tasks.which.index++;
    return true;
}

static size_t passes_of_each(const path_index *all)
{
    return CHECKED_PASSES / all->items->count;
}

static void index_items(path_index *all, size_t option_count)
{
    add_sources(all, ROLE_OPTION, option_count);
    add_sources(all, ROLE_TABLE, 1);
    add_sources(all, ROLE_JOB, 1);
    add_sources(all, ROLE_PROGRAM, node_count(all->work->programs));
    add_sources(all, ROLE_ROWS, all->items->axis_count);
    add_sources(all, ROLE_ITEM, all->items->axis_count);
    add_sources(all, ROLE_LOAD, node_count(all->work->data));
    add_sources(all, ROLE_SAVE, node_count(all->work->data));
    for (uint32_t position = 0; position < all->items->count; position++) {
        item subject;
        item_open(&subject, all->work, all->items, position, NULL);
        for (path_source *each = all->sources; each < all->sources + all->source_count; each++) {
            each->which.position = position;
            if (!each->is_settled) {
                index_path(all, &subject, each);
            }
        }
        all->tasks.which = (use){.position = position};
        file_tasks_visit(&subject, passes_of_each(all), index_task_file, all);
        item_close(&subject);
    }
    for (size_t i = 0; i <= all->source_count; i++) {
        path_source *each = i < all->source_count ? &all->sources[i] : &all->tasks;
        free(each->folder);
        free(each->resolved_folder);
    }
    free(all->sources);
}

static int compare_uses(const void *a, const void *b)
{
    const use *first = a;
    const use *second = b;
    if (first->digest != second->digest) {
        return compare_numbers(first->digest, second->digest);
    }
    if (first->role != second->role) {
        return first->role - second->role;
    }
    return first->position != second->position ? compare_numbers(first->position, second->position)
                                               : first->index - second->index;
}

typedef struct explanation {
    size_t files_before; /* of tasks, that are still to be passed */
    char *path;          /* as it was written */
    const node *source;
    char *text; /* what it is to the job */
} explanation;

static bool find_task_file(const task_file *file, void *user)
{
    explanation *found = user;
    if (found->files_before-- > 0) {
        return true;
    }
    found->path = allocated(strdup(file->path));
    found->source = file->source;
    return false;
}

static explanation explain(const path_index *all, use which)
{
    static const char *const roles[] = {[ROLE_TABLE] = "the table",
                                        [ROLE_JOB] = "the job file",
                                        [ROLE_PROGRAM] = "a kernel's source",
                                        [ROLE_ROWS] = "the table of the batch's rows",
                                        [ROLE_ITEM] = "an input of the batch"};
    item subject;
    item_open(&subject, all->work, all->items, which.position, NULL);
    explanation found = {which.index, .source = node_of(all->work, which)};
    if (is_of_task(which)) {
        file_tasks_visit(&subject, passes_of_each(all), find_task_file, &found);
    }
    if (!found.path) {
        const char *path = path_of(all, &subject, which);
        found.path = allocated(strdup(path ? path : ""));
    }
    if (is_of_task(which) || which.role == ROLE_SAVE || which.role == ROLE_LOAD) {
        phrase what = is_of_task(which)
                          ? phrase_of("on line %u", found.source ? found.source->line : 0)
                          : phrase_of("of \"%s\"", subject.arrays[which.index].name);
        found.text =
            text_format("the %s %s%s%s", is_output(which) ? "save" : "input", what.text,
                        subject.title ? " in the item " : "", subject.title ? subject.title : "");
    } else {
        found.text = text_format("%s", which.role == ROLE_OPTION ? all->others[which.index].option
                                                                 : roles[which.role]);
    }
    item_close(&subject);
    return found;
}

/* The tasks of one item take turns, so they may save a file again, or load what they have saved. */
static bool is_allowed(const path_index *all, use output, use other)
{
    bool is_of_data = output.role == ROLE_SAVE || output.role == ROLE_SAVE_TASK;
    if (is_of_data && !all->work->for_each &&
        (other.role == ROLE_LOAD || other.role == ROLE_LOAD_TASK)) {
        return true;
    }
    return output.role == ROLE_SAVE_TASK && is_of_task(other) &&
           output.position == other.position && output.index < other.index;
}

static void compare_pair(const path_index *all, use output, use other, problem *trouble)
{
    explanation writer = explain(all, output);
    explanation victim = explain(all, other);
    arena memory = {0};
    if (strcmp(arena_keep(&memory, path_resolve(writer.path)),
               arena_keep(&memory, path_resolve(victim.path))) == 0) {
        bool is_first = trouble->outcome == OUTCOME_DONE;
        problem_record(trouble, OUTCOME_MISTAKE,
                       is_output(other)
                           ? "two outputs have the same path, %s: %s and %s"
                           : "%s would be overwritten by %s, but it is %s; choose another path",
                       writer.path, writer.text, victim.text);
        if (output.role == ROLE_OPTION) {
            all->others[output.index].is_refused = true;
        } else if (is_first && writer.source) {
            locate(trouble, writer.source);
        }
    }
    arena_clear(&memory);
    free(writer.path);
    free(writer.text);
    free(victim.path);
    free(victim.text);
}

bool check_overwrites(const job *work, const item_list *items, option_file *others, size_t count,
                      problem *trouble)
{
    path_index all = {.work = work, .items = items, .others = others};
    index_items(&all, count);
    if (all.uses) {
        qsort(all.uses, all.count, sizeof *all.uses, compare_uses);
    }
    for (size_t first = 0, i = 1; all.uses && i < all.count; i++) {
        use output = all.uses[first];
        if (output.digest != all.uses[i].digest) {
            first = i;
            continue;
        }

        /* After a mistake it still matters whether an option's file may be written. */
        bool matters = trouble->outcome == OUTCOME_DONE ||
                       (output.role == ROLE_OPTION && !others[output.index].is_refused);
        if (matters && is_output(output) && !is_allowed(&all, output, all.uses[i])) {
            compare_pair(&all, output, all.uses[i], trouble);
        }
    }
    free(all.uses);
    return trouble->outcome == OUTCOME_DONE;
}
