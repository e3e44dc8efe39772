/* Lists the files of an item's load and save tasks, without running anything. */
#include "items/file_tasks.h"

#include "support/limit.h"

#include <string.h>

typedef struct walk {
    item *subject;
    size_t passes_left; /* beyond the first of each loop */
    task_file_visitor visit;
    void *user;
} walk;

static bool walk_tasks(walk *state, const node *tasks);

static bool walk_loop(walk *state, const node *task)
{
    scope *names = &state->subject->names;
    const node *body = node_get(task, "tasks");
    const node *name = node_get(task, "index");
    size_t count = 0;
    if (!tasks_have(body, "load") && !tasks_have(body, "save")) {
        return true;
    }
    value_count(names, node_get(task, "repeat"), "`repeat`", 0, LIMIT_PASSES, &count);
    problem_clear(names->trouble);
    char pass_text[24] = "";
    variable index = {
        VARIABLE_INDEX, name ? name->text : "", {.text = pass_text}, .outer = names->variables};
    names->variables = &index;
    bool goes_on = true;
    for (size_t pass = 0; goes_on && pass < count; pass++) {
        if (pass > 0 && (!index.was_used || state->passes_left == 0)) {
            break;
        }
        state->passes_left -= pass > 0;
        snprintf(pass_text, sizeof pass_text, "%zu", pass);
        goes_on = walk_tasks(state, body);
    }
    names->variables = index.outer;
    return goes_on;
}

static bool walk_tasks(walk *state, const node *tasks)
{
    scope *names = &state->subject->names;
    bool goes_on = true;
    for (size_t i = 0; goes_on && i < node_count(tasks); i++) {
        const node *task = node_at(tasks, i);
        task_file file = {.is_saved = node_find(task, "save") != NULL};
        file.source = node_get(task, file.is_saved ? "to" : "from");
        if (node_find(task, "repeat")) {
            goes_on = walk_loop(state, task);
        } else if (file.source && value_path(names, file.source, &file.path)) {
            goes_on = state->visit(&file, state->user);
        }
        problem_clear(names->trouble);
        arena_clear(&names->scratch);
    }
    return goes_on;
}

void file_tasks_visit(item *subject, size_t most_passes, task_file_visitor visit, void *user)
{
    if (subject->work->has_file_tasks) {
        walk_tasks(&(walk){subject, most_passes, visit, user}, subject->work->tasks);
    }
}

static bool take_first_save(const task_file *file, void *user)
{
    *(char **)user = file->is_saved ? allocated(strdup(file->path)) : NULL;
    return !file->is_saved;
}

const char *item_first_output(item *subject)
{
    for (size_t i = 0; i < subject->array_count; i++) {
        if (subject->arrays[i].output.path) {
            return subject->arrays[i].output.path;
        }
    }
    char *path = NULL;
    file_tasks_visit(subject, 1, take_first_save, &path);
    return path ? arena_keep(&subject->memory, path) : NULL;
}
