/* The items of a job, and the variables that each one has. */
#include "job/for_each.h"

#include "job/region.h"
#include "support/limit.h"
#include "support/path.h"

#include <inttypes.h>
#include <stdlib.h>

static bool read_interval(sweep_axis *axis, const node *values, const char *text, problem *trouble)
{
    int64_t end = 0;
    if (!interval_parse(text, &axis->first, &end)) {
        return mistake(trouble, values,
                       "\"%s\" is not an interval of integers such as 0..100; write a list", text);
    }
    axis->values = NULL;
    axis->count = end > axis->first ? (size_t)end - (size_t)axis->first : 0;
    return true;
}

static bool read_axis(item_list *items, sweep_axis *axis, const node_entry *declared, scope *names)
{
    const node *values = declared->value;
    axis->name = declared->key->text;
    axis->count = node_length(values);
    axis->values = arena_keep(&items->memory, allocate(axis->count, sizeof *axis->values));
    if (!check_new_name(names, declared->key, axis->name)) {
        return false;
    }
    for (size_t i = 0; i < axis->count; i++) {
        expansion *value = &axis->values[i];
        if (!scope_expand(names, node_at(values, i)->text, NULL, value)) {
            return locate(names->trouble, node_at(values, i));
        }
        value->text = arena_keep(&items->memory, strdup(value->text));
        arena_clear(&names->scratch);
    }
    bool is_interval = values->kind == NODE_TEXT && strstr(axis->values[0].text, "..");
    return !is_interval || read_interval(axis, values, axis->values[0].text, names->trouble);
}

static bool read_sweep(item_list *items, const node *sweep, scope *names)
{
    items->axis_count = sweep->count;
    items->axes = arena_keep(&items->memory, allocate(sweep->count, sizeof *items->axes));
    if (sweep->count == 0) {
        return mistake(names->trouble, sweep, "the sweep has no key, so there is no item");
    }
    for (size_t i = 0; i < sweep->count; i++) {
        sweep_axis *axis = &items->axes[i];
        if (!read_axis(items, axis, &sweep->entries[i], names)) {
            return false;
        }
        if (axis->count == 0) {
            return mistake(names->trouble, sweep->entries[i].value,
                           "\"%s\" has no value, so there is no item", axis->name);
        }
        items->count =
            smaller(items->count * smaller(axis->count, LIMIT_ITEMS + 1), LIMIT_ITEMS + 1);
    }
    return true;
}

static bool read_items(item_list *items, const node *for_each, scope *names)
{
    if (for_each->kind == NODE_MAP) {
        return read_sweep(items, for_each, names);
    }
    return check_new_name(names, for_each, "item") && check_new_name(names, for_each, "stem") &&
           check_new_name(names, for_each, "dir") && find_files(items, for_each, names);
}

bool item_list_make(item_list *items, const job *work, problem *trouble)
{
    *items = (item_list){.count = 1};
    scope names = {.variables = work->parameters, .trouble = trouble};
    bool valid = !work->for_each || read_items(items, work->for_each, &names);
    arena_clear(&names.scratch);
    return valid && (items->count <= LIMIT_ITEMS ||
                     mistake(trouble, work->for_each,
                             "the batch has too many items; the limit is %d", LIMIT_ITEMS));
}

void item_list_clear(item_list *items)
{
    for (size_t i = 0; items->files && i < items->count; i++) {
        free(items->files[i]);
    }
    free(items->files);
    arena_clear(&items->memory);
}

static void bind(scope *names, arena *memory, const char *name, expansion value)
{
    variable *added = arena_keep(memory, allocate(1, sizeof *added));
    *added = (variable){
        .kind = VARIABLE_OF_ITEM,
        .name = name,
        .text = value.text,
        .is_from_caller = value.is_from_caller,
        .outer = names->variables,
    };
    names->variables = added;
}

/* The folder's name as the path spells it, or its real one where the path has none, `.` or `..`. */
static const char *folder_name(const char *path, arena *memory)
{
    int length = path_folder_length(path);
    while (length > 1 && path[length - 1] == '/') {
        length--;
    }
    const char *folder = arena_keep(memory, text_format("%.*s", length, path));
    const char *name = path_name(folder);
    bool is_name = *name && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
    return is_name ? name : path_name(arena_keep(memory, path_resolve(folder)));
}

static const char *bind_file(const char *path, scope *names, arena *memory)
{
    const char *name = path_name(path);
    const char *stem = arena_keep(memory, strndup(name, (size_t)(path_extension(path) - name)));
    bind(names, memory, "item", (expansion){path, true});
    bind(names, memory, "stem", (expansion){stem, false});
    bind(names, memory, "dir", (expansion){folder_name(path, memory), false});
    return path;
}

const char *item_list_bind(const item_list *items, size_t position, scope *names, arena *memory)
{
    if (items->files) {
        return bind_file(items->files[position], names, memory);
    }
    char *title = NULL;
    for (size_t i = items->axis_count; i-- > 0; position /= items->axes[i].count) {
        const sweep_axis *axis = &items->axes[i];
        size_t step = position % axis->count;
        expansion value = {0};
        if (axis->values) {
            value = axis->values[step];
        } else {
            value.text = arena_keep(memory, text_format("%" PRId64, axis->first + (int64_t)step));
        }
        bind(names, memory, axis->name, value);
        char *later = title;
        title =
            text_format("%s=%s%s%s", axis->name, value.text, later ? " " : "", later ? later : "");
        free(later);
    }
    return title ? arena_keep(memory, title) : NULL;
}
