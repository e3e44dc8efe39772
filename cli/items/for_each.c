/* The items of a job, and the variables that each one has. */
#include "items/for_each.h"

#include "job/region.h"
#include "support/digest.h"
#include "support/limit.h"
#include "support/path.h"
#include "support/terminal.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct sweep_reader {
    item_list *items;
    const job *work;
    scope names; /* the parameters, which the values may use */
    scope taken; /* also the names of the keys and columns so far */
} sweep_reader;

static variable *add_variable(scope *names, arena *memory, const char *name, expansion value)
{
    variable *added = arena_keep(memory, allocate(1, sizeof *added));
    *added = (variable){VARIABLE_OF_ITEM, name, value, .outer = names->variables};
    names->variables = added;
    return added;
}

static bool take_name(sweep_reader *from, const node *where, const char *name)
{
    bool is_new = check_new_name(&from->taken, where, name);
    add_variable(&from->taken, &from->items->memory, name, (expansion){.text = ""});
    return is_new;
}

static bool read_values(sweep_reader *from, sweep_axis *axis, const node *values)
{
    arena *memory = &from->items->memory;
    axis->count = node_length(values);
    axis->values = arena_keep(memory, allocate(axis->count, sizeof *axis->values));
    for (size_t i = 0; i < axis->count; i++) {
        if (!value_keep(&from->names, node_at(values, i), memory, &axis->values[i])) {
            return false;
        }
    }
    const char *text = values->kind == NODE_TEXT ? axis->values[0].text : "";
    if (!strstr(text, "..")) {
        return true;
    }
    int64_t end = 0;
    if (!interval_parse(text, &axis->first, &end)) {
        return mistake(from->names.trouble, values,
                       "\"%s\" is not an interval of integers such as 0..100, whose end is "
                       "excluded; write a list",
                       text);
    }
    axis->kind = AXIS_INTERVAL;
    axis->count = end > axis->first ? (size_t)end - (size_t)axis->first : 0;
    return true;
}

static bool read_files(sweep_reader *from, sweep_axis *axis, const node *patterns)
{
    axis->kind = AXIS_FILES;
    bool is_first = from->items->file_axis_count++ == 0;
    bool valid =
        (!is_first || (take_name(from, patterns, "stem") && take_name(from, patterns, "dir"))) &&
        find_files(&axis->files, patterns, &from->names);
    axis->count = axis->files.count;
    return valid;
}

static bool read_rows(sweep_reader *from, sweep_axis *axis, const node *values)
{
    const node *table = node_get(values, "table");
    arena *memory = &from->items->memory;
    const char *path = "";
    axis->kind = AXIS_ROWS;
    bool valid = table ? value_path(&from->names, table, &path) &&
                             (rows_from_file(&axis->rows, path, &from->work->used, memory,
                                             from->names.trouble) ||
                              locate(from->names.trouble, table))
                       : rows_from_list(&axis->rows, values, &from->names, memory);
    axis->count = axis->rows.count;
    for (size_t i = 0; valid && i < axis->rows.exact_width; i++) {
        valid = take_name(from, values, axis->rows.names[i]);
    }
    return valid;
}

static bool read_axis(sweep_reader *from, const node *key, const char *name, const node *values)
{
    item_list *items = from->items;
    sweep_axis *axis = &items->axes[items->axis_count++];
    axis->name = name;
    const node *patterns = items->is_plain ? values : node_get(values, "files");
    bool has_rows =
        node_count(values) && (values->kind == NODE_MAP || node_at(values, 0)->kind == NODE_MAP);
    if (!take_name(from, key, name) || !(patterns   ? read_files(from, axis, patterns)
                                         : has_rows ? read_rows(from, axis, values)
                                                    : read_values(from, axis, values))) {
        return false;
    }
    items->count = smaller(items->count * smaller(axis->count, LIMIT_ITEMS + 1), LIMIT_ITEMS + 1);
    return axis->count ||
           mistake(from->names.trouble, values, "\"%s\" has no %s, so there is no item", name,
                   has_rows ? "row below its header" : "value");
}

static bool read_axes(sweep_reader *from, const node *for_each)
{
    item_list *items = from->items;
    items->is_plain = for_each->kind != NODE_MAP;
    size_t count = items->is_plain ? 1 : for_each->count;
    items->axes = arena_keep(&items->memory, allocate(count, sizeof *items->axes));
    if (items->is_plain) {
        return read_axis(from, for_each, "item", for_each);
    }
    bool valid = count || mistake(from->names.trouble, for_each,
                                  "the sweep has no key, so there is no item");
    for (size_t i = 0; valid && i < count; i++) {
        const node_entry *declared = &for_each->entries[i];
        valid = read_axis(from, declared->key, declared->key->text, declared->value);
    }
    return valid;
}

bool item_list_make(item_list *items, const job *work, problem *trouble)
{
    *items = (item_list){.count = 1};
    scope names = {.variables = work->parameters, .trouble = trouble};
    sweep_reader from = {items, work, names, names};
    bool valid = !work->for_each || read_axes(&from, work->for_each);
    arena_clear(&from.names.scratch);
    return valid && (items->count <= LIMIT_ITEMS ||
                     mistake(trouble, work->for_each,
                             "the batch has too many items; the limit is %d", LIMIT_ITEMS));
}

void item_list_clear(item_list *items)
{
    for (size_t i = 0; i < items->axis_count; i++) {
        file_list_clear(&items->axes[i].files);
    }
    arena_clear(&items->memory);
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

static const char *without_extension(const char *path, arena *memory)
{
    return arena_keep(memory, strndup(path, (size_t)(path_extension(path) - path)));
}

/* Of several keys over files, each gives its parts as KEY_stem and so on. */
static void bind_file(const item_list *items, const sweep_axis *axis, const listed_file *file,
                      scope *names, arena *memory)
{
    const char *path = file->path;
    const char *const parts[][2] = {{"stem", without_extension(path_name(path), memory)},
                                    {"dir", folder_name(path, memory)},
                                    {"relative", without_extension(path + file->relative, memory)}};
    add_variable(names, memory, axis->name,
                 (expansion){path, .is_from_caller = true, .is_file_name = true})
        ->is_input = true;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *name = items->file_axis_count == 1
                               ? parts[i][0]
                               : arena_keep(memory, text_format("%s_%s", axis->name, parts[i][0]));
        if (!scope_find(names, name)) {
            add_variable(names, memory, name, (expansion){parts[i][1], .is_file_name = true})
                ->gives_way = strcmp(name, "stem") != 0 && strcmp(name, "dir") != 0;
        }
    }
}

/* Returns the axis's part of the item's title, to free. */
static char *bind_axis(const item_list *items, const sweep_axis *axis, size_t step, scope *names,
                       arena *memory)
{
    if (axis->kind == AXIS_FILES) {
        const listed_file *file = &axis->files.items[step];
        bind_file(items, axis, file, names, memory);
        return items->is_plain ? text_format("%s", file->path)
                               : text_format("%s=%s", axis->name, file->path);
    }
    expansion value = {0};
    if (axis->kind == AXIS_VALUES) {
        value = axis->values[step];
    } else {
        value.text = arena_keep(memory, text_format("%" PRId64, axis->first + (int64_t)step));
    }
    add_variable(names, memory, axis->name, value);
    const row_list *rows = &axis->rows;
    phrase cells = {""};
    for (size_t i = 0; i < rows->width; i++) {
        const expansion *cell = &rows->cells[step * rows->width + i];
        if (i >= rows->exact_width && scope_find(names, rows->names[i])) {
            continue;
        }
        add_variable(names, memory, rows->names[i], *cell)->gives_way = i >= rows->exact_width;
        cells = phrase_of("%s %s=%s", cells.text, rows->names[i], cell->text);
    }
    names->advice = rows->header ? rows->header : names->advice;
    return text_format("%s=%s%s", axis->name, value.text, cells.text);
}

const char *item_list_bind(const item_list *items, size_t position, scope *names, arena *memory)
{
    char *title = NULL;
    if (items->file_axis_count > 1) {
        names->advice = "of several keys over files, each gives KEY_stem, KEY_dir and KEY_relative";
    }
    for (size_t i = items->axis_count; i-- > 0; position /= items->axes[i].count) {
        const sweep_axis *axis = &items->axes[i];
        char *part = bind_axis(items, axis, position % axis->count, names, memory);
        char *later = title;
        title = text_format("%s%s%s", part, later ? " " : "", later ? later : "");
        free(later);
        free(part);
    }
    return title ? arena_keep(memory, title) : NULL;
}

uint64_t item_list_digest(uint64_t digest, const item_list *items)
{
    digest = digest_number(digest, items->count);
    for (const sweep_axis *axis = items->axes; axis && axis < items->axes + items->axis_count;
         axis++) {
        for (size_t i = 0; i < axis->files.count; i++) {
            digest = digest_text(digest, axis->files.items[i].path + axis->files.items[i].relative);
        }
        for (size_t i = 0; i < axis->rows.count * axis->rows.width; i++) {
            digest = digest_text(digest, axis->rows.cells[i].text);
        }
    }
    return digest;
}
