/* One item of a job: its variables, and the shapes and files of its data. */
#include "items/item.h"

#include "items/file_keys.h"
#include "support/limit.h"
#include "support/nearest.h"
#include "support/path.h"

#include <string.h>

static bool describe(item *subject, array *data);

static bool find_named(item *subject, const char *name, size_t *position)
{
    const node *all = subject->work->data;
    const node_entry *found = node_find(all, name);
    if (found) {
        *position = (size_t)(found - all->entries);
        return true;
    }
    nearest search = {.word = name};
    for (size_t i = 0; i < subject->array_count; i++) {
        nearest_offer(&search, subject->arrays[i].name);
    }
    return fail(&subject->trouble, OUTCOME_MISTAKE, "there is no data \"%s\"%s", name,
                nearest_hint(&search).text);
}

bool item_find(item *subject, const node *value, size_t *position)
{
    const char *name = "";
    return value_text(&subject->names, value, &name) &&
           (find_named(subject, name, position) || locate(&subject->trouble, value));
}

static bool shape_of(item *subject, size_t position, shape *layout)
{
    array *data = &subject->arrays[position];
    if (!describe(subject, data)) {
        return false;
    }
    subject->names.item_uses += data->shape_is_of_item;
    *layout = data->layout;
    return true;
}

static bool size_of(scope *names, const char *name, cw_size *size)
{
    item *subject = (item *)names;
    size_t position = 0;
    shape layout;
    if (!find_named(subject, name, &position) || !shape_of(subject, position, &layout)) {
        return false;
    }
    *size = layout.size;
    return true;
}

void item_open(item *subject, const job *work, const item_list *items, size_t position,
               const item *common)
{
    *subject = (item){
        .names = {.variables = work->parameters, .size_of = size_of, .trouble = &subject->trouble},
        .work = work,
        .array_count = node_count(work->data),
    };
    subject->title = item_list_bind(items, position, &subject->names, &subject->memory);
    subject->arrays = arena_keep(&subject->memory, allocate(subject->array_count, sizeof(array)));
    for (size_t i = 0; i < subject->array_count; i++) {
        const node_entry *declared = &work->data->entries[i];
        subject->arrays[i] =
            common && common->arrays[i].is_shared
                ? common->arrays[i]
                : (array){.name = declared->key->text,
                          .declared = declared->value,
                          .is_across_items = node_find(declared->value, "across_items") != NULL};
    }
}

void item_close(item *subject)
{
    arena_clear(&subject->names.scratch);
    arena_clear(&subject->memory);
    problem_clear(&subject->trouble);
}

bool item_blame_input(item *subject, const array *loaded)
{
    problem *trouble = &subject->trouble;
    if (loaded->input_is_of_item) {
        trouble->outcome = OUTCOME_FAILED;
        return false;
    }
    trouble->of_job = trouble->outcome == OUTCOME_MISTAKE && !loaded->shape_is_of_item;
    return locate(trouble, node_get(loaded->declared, "load"));
}

static bool find_path(item *subject, const node *value, const char **kept)
{
    const char *path = NULL;
    bool valid = *kept || value_path(&subject->names, value, &path);
    *kept = path ? arena_keep(&subject->memory, strdup(path)) : *kept;
    return valid;
}

static bool locate_input(item *subject, array *data)
{
    const node *load = node_get(data->declared, "load");
    size_t uses = subject->names.item_uses;
    if (!load || data->input.path) {
        return true;
    }
    if (!find_path(subject, load, &data->input.path)) {
        return false;
    }
    data->input_is_of_item = subject->names.item_uses > uses;
    data->input_stamp = path_stamp(data->input.path, true);
    return true;
}

static bool locate_output(item *subject, array *data)
{
    return data->is_across_items ||
           find_path(subject, node_get(data->declared, "save"), &data->output.path);
}

bool item_locate(item *subject)
{
    bool valid = true;
    for (size_t i = 0; valid && i < subject->array_count; i++) {
        array *data = &subject->arrays[i];
        valid = locate_input(subject, data) && locate_output(subject, data);
        arena_clear(&subject->names.scratch);
    }
    return valid;
}

/* Within `reshape`, the data's own size is the file's. */
static bool reshape(item *subject, array *data, const node *value)
{
    shape found = data->layout;
    shape layout = found;
    size_t uses = subject->names.item_uses;
    data->state = ARRAY_DESCRIBED;
    if (!value_size(&subject->names, value, "`reshape`", &layout.size) ||
        !(shape_check(&layout, &subject->trouble) || locate(&subject->trouble, value))) {
        return false;
    }
    data->shape_is_of_item |= subject->names.item_uses > uses;
    data->layout = layout;
    return array_file_fits(&data->input, &found, &layout, &subject->trouble) ||
           item_blame_input(subject, data);
}

/* What `like` gives describes the data, and so not the file where that is converted or reshaped. */
static bool describe_input(item *subject, array *data, const node *load)
{
    const node *keys = data->declared;
    input_file *file = &data->input;
    const node *save = node_get(keys, "save");
    if (!locate_input(subject, data) ||
        !file_keys_read_input(&subject->names, (file_keys){.data = keys}, save ? save->text : NULL,
                              file)) {
        return locate(&subject->trouble, load);
    }
    shape *asked = &file->options.asked;
    *asked = data->layout;
    if (file->options.convert && !node_get(keys, "type")) {
        asked->type = CW_RECORD;
    }
    if (file->options.reshapes && !node_get(keys, "size")) {
        asked->size = (cw_size){0};
    }
    if (file->format == &format_raw && !asked->type) {
        return mistake(&subject->trouble, load, "a raw file does not say its type; give `type`");
    }
    if (!array_file_describe(file, &data->layout, &subject->trouble)) {
        return item_blame_input(subject, data);
    }
    return !file->options.reshapes || reshape(subject, data, node_get(keys, "reshape"));
}

static bool read_like(item *subject, array *data, const node *like)
{
    size_t model = 0;
    if (!item_find(subject, like, &model)) {
        return false;
    }
    if (&subject->arrays[model] >= data) {
        return mistake(&subject->trouble, like, "`like` needs earlier data, and \"%s\" is not",
                       subject->arrays[model].name);
    }
    return shape_of(subject, model, &data->layout);
}

static bool read_shape(item *subject, array *data)
{
    scope *names = &subject->names;
    const node *keys = data->declared;
    shape *layout = &data->layout;
    size_t uses = names->item_uses;
    if ((node_get(keys, "like") && !read_like(subject, data, node_get(keys, "like"))) ||
        !value_type(names, node_get(keys, "type"), &layout->type) ||
        !value_size(names, node_get(keys, "size"), "the size", &layout->size) ||
        !value_count(names, node_get(keys, "channels"), "`channels`", 1, 4, &layout->channels)) {
        return false;
    }
    data->shape_is_of_item = names->item_uses > uses;
    if (node_get(keys, "load")) {
        return describe_input(subject, data, node_get(keys, "load"));
    }
    if (!value_type(names, node_get(keys, "convert"), &layout->type) ||
        !value_size(names, node_get(keys, "reshape"), "`reshape`", &layout->size)) {
        return false;
    }
    data->shape_is_of_item = names->item_uses > uses;
    if (!layout->type || !layout->size.rank) {
        return mistake(&subject->trouble, keys, "data \"%s\" needs `%s`, or `like` or `load`",
                       data->name, layout->type ? "size" : "type");
    }
    layout->channels = larger(layout->channels, 1);
    return shape_check(layout, &subject->trouble) || locate(&subject->trouble, keys);
}

static bool describe(item *subject, array *data)
{
    if (data->state == ARRAY_DESCRIBED) {
        return true;
    }
    if (data->state == ARRAY_DESCRIBING) {
        return fail(&subject->trouble, OUTCOME_MISTAKE, "the size of \"%s\" depends on itself",
                    data->name);
    }
    if (subject->depth > LIMIT_EXPRESSION_DEPTH) {
        return fail(&subject->trouble, OUTCOME_MISTAKE,
                    "sizes depend on each other too deeply; the limit is %d levels",
                    LIMIT_EXPRESSION_DEPTH);
    }
    data->state = ARRAY_DESCRIBING;
    data->layout = (shape){0};
    subject->depth++;
    bool valid = read_shape(subject, data);
    subject->depth--;
    data->shape_is_of_item |= data->input_is_of_item;
    data->state = valid ? ARRAY_DESCRIBED : ARRAY_UNKNOWN;
    return valid;
}

/* A `format` that the data's own files do not need may be there for its tasks. */
static bool describe_output(item *subject, array *data)
{
    scope *names = &subject->names;
    const node *save = node_get(data->declared, "save");
    output_file *file = &data->output;
    if (data->is_across_items) {
        return true;
    }
    if (save && (!locate_output(subject, data) ||
                 !file_keys_read_output(names, (file_keys){.data = data->declared},
                                        data->input.path, file) ||
                 !file_keys_check_output(names, save, data->name, file,
                                         &(format_output){.layout = data->layout}))) {
        return locate(&subject->trouble, save);
    }
    return subject->work->has_file_tasks ||
           file_keys_check_format(names, data->declared, data->input.format, file->format);
}

bool item_describe(item *subject)
{
    bool valid = true;
    for (size_t i = 0; valid && i < subject->array_count; i++) {
        valid = describe(subject, &subject->arrays[i]);
        arena_clear(&subject->names.scratch);
    }
    for (size_t i = 0; valid && i < subject->array_count; i++) {
        valid = describe_output(subject, &subject->arrays[i]);
        arena_clear(&subject->names.scratch);
    }
    return valid;
}

static bool describe_if_shared(item *subject, array *data)
{
    const node *keys = data->declared;
    const node *flag = node_get(keys, "shared");
    size_t uses = subject->names.item_uses;
    bool is_shared = false;
    if (!value_flag(&subject->names, flag, &is_shared)) {
        return false;
    }
    if (is_shared && node_get(keys, "save")) {
        return mistake(&subject->trouble, node_get(keys, "save"),
                       "shared data is read-only, so it cannot be saved");
    }
    if (is_shared && !node_get(keys, "load") && !node_get(keys, "fill")) {
        return mistake(&subject->trouble, flag,
                       "shared data is read-only, so it needs `load` or `fill`");
    }
    packed_values fill;
    bool valid = !is_shared ||
                 (describe(subject, data) &&
                  value_numbers(&subject->names, node_get(keys, "fill"), data->layout.type, &fill));
    data->is_shared = is_shared;
    if (subject->names.item_uses > uses || (is_shared && data->shape_is_of_item)) {
        problem_clear(&subject->trouble);
        return mistake(&subject->trouble, flag,
                       "\"%s\" depends on the item, so it cannot be shared", data->name);
    }
    return valid;
}

bool item_describe_shared(item *subject)
{
    bool valid = true;
    for (size_t i = 0; valid && i < subject->array_count; i++) {
        valid = describe_if_shared(subject, &subject->arrays[i]);
        arena_clear(&subject->names.scratch);
    }
    return valid;
}

size_t item_bytes(const item *subject)
{
    size_t bytes = 0;
    for (size_t i = 0; i < subject->array_count; i++) {
        const array *data = &subject->arrays[i];
        bytes = smaller(bytes + (data->is_shared ? 0 : shape_bytes(&data->layout)), SIZE_MAX / 2);
    }
    return bytes;
}
