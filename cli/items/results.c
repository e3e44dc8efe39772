/* What a job saves once for all its items: a table, and data that is combined across them. */
#include "items/results.h"

#include "common/kinds.h"
#include "files/identify.h"
#include "items/file_keys.h"
#include "support/digest.h"
#include "support/limit.h"
#include "support/path.h"

#include <string.h>
#include <strings.h>

const char *result_plan_first_path(const result_plan *plan)
{
    return plan->table ? plan->table : plan->array_count ? plan->arrays[0].file.path : NULL;
}

static bool find_path(item *subject, const node *save, const char **kept)
{
    const char *path = "";
    bool valid = value_path(&subject->names, save, &path);
    *kept = arena_keep(&subject->memory, strdup(path));
    return valid;
}

static bool check_is_common(item *subject, size_t uses_before, const node *save)
{
    if (subject->names.item_uses == uses_before) {
        return subject->trouble.outcome == OUTCOME_DONE || locate(&subject->trouble, save);
    }
    problem_clear(&subject->trouble);
    return mistake(&subject->trouble, save,
                   "this file is saved once for all items, so neither its path nor its keys can "
                   "depend on the item");
}

static bool locate_table(result_plan *plan, item *subject, const node *save)
{
    size_t uses = subject->names.item_uses;
    find_path(subject, save, &plan->table);
    if (!check_is_common(subject, uses, save)) {
        return false;
    }
    bool is_other = format_of_path(plan->table) ||
                    strncasecmp(path_extension(plan->table), ".xls", strlen(".xls")) == 0;
    return !is_other ||
           mistake(&subject->trouble, save, "a table is saved as text; name it .csv or .tsv");
}

static bool locate_array(combined_array *combined, item *subject, const array *data)
{
    static const char *const ways[] = {"sum", "min", "max", "mean", "stack", NULL};
    scope *names = &subject->names;
    const node *keys = data->declared;
    const node *save = node_get(keys, "save");
    const node *load = node_get(keys, "load");
    size_t uses = names->item_uses;
    size_t how = 0;
    if (value_choice(names, node_get(keys, "across_items"), "`across_items`", ways, &how) &&
        find_path(subject, save, &combined->file.path)) {
        file_keys_read_output(names, (file_keys){.data = keys}, load ? load->text : NULL,
                              &combined->file);
    }
    combined->how = (combination)how;
    return check_is_common(subject, uses, save);
}

bool result_plan_locate(result_plan *plan, item *subject)
{
    const node *table = node_get(subject->work->table, "save");
    *plan = (result_plan){
        .arrays =
            arena_keep(&subject->memory, allocate(subject->array_count, sizeof *plan->arrays)),
    };
    bool valid = !table || locate_table(plan, subject, table);
    for (size_t i = 0; valid && i < subject->array_count; i++) {
        const array *data = &subject->arrays[i];
        if (data->is_across_items) {
            combined_array *combined = &plan->arrays[plan->array_count++];
            *combined = (combined_array){.name = data->name, .position = i};
            valid = locate_array(combined, subject, data);
        }
    }
    return valid;
}

static format_output stack_of(shape layout, size_t count)
{
    size_t extents[] = {layout.size.x, layout.size.y, layout.size.z};
    size_t rank = smaller(layout.size.rank + 1, 3);
    extents[rank - 1] *= count;
    return (format_output){
        .layout = {layout.type, size_from(extents, rank), layout.channels},
        .layers = count,
        .has_fourth_axis = layout.size.rank == 3,
    };
}

/* As in NumPy, integers have a sum of 64 bits and a real mean, unless the format has neither. */
static format_output total_of(const combined_array *combined)
{
    format_output saved = {.layout = combined->layout};
    format_output wide = saved;
    if (combined->how == COMBINE_SUM) {
        wide.layout.type = type_is_signed(saved.layout.type) ? CW_I64 : CW_U64;
    } else if (combined->how == COMBINE_MEAN) {
        wide.layout.type = CW_F64;
    }
    return cwi_is_float(saved.layout.type) || array_file_obstacle(&combined->file, &wide) ? saved
                                                                                          : wide;
}

bool result_plan_describe(result_plan *plan, item *subject, size_t item_count)
{
    plan->shapes = 0;
    for (size_t i = 0; i < plan->array_count; i++) {
        combined_array *combined = &plan->arrays[i];
        const array *data = &subject->arrays[combined->position];
        const node *save = node_get(data->declared, "save");
        combined->layout = data->layout;
        bool is_stack = combined->how == COMBINE_STACK;
        if (is_stack && shape_bytes(&data->layout) == 0) {
            return mistake(&subject->trouble, save, "\"%s\" is empty, so it cannot be stacked",
                           data->name);
        }
        if (is_stack && shape_bytes(&data->layout) > LIMIT_ARRAY_BYTES / item_count) {
            return mistake(&subject->trouble, save,
                           "the stack of \"%s\" is too large; the limit is %s", data->name,
                           bytes_phrase(LIMIT_ARRAY_BYTES).text);
        }
        combined->saved = is_stack ? stack_of(data->layout, item_count) : total_of(combined);
        if (!file_keys_check_output(&subject->names, save, data->name, &combined->file,
                                    &combined->saved)) {
            return false;
        }
        const shape *layout = &data->layout;
        const size_t fields[] = {layout->type,   layout->channels, layout->size.rank,
                                 layout->size.x, layout->size.y,   layout->size.z};
        for (size_t j = 0; j < COUNT_OF(fields); j++) {
            plan->shapes = digest_number(plan->shapes, fields[j]);
        }
    }
    return true;
}

bool result_plan_check(const result_plan *plan, item *subject)
{
    for (size_t i = 0; i < plan->array_count; i++) {
        const combined_array *combined = &plan->arrays[i];
        const array *data = &subject->arrays[combined->position];
        if (!shapes_equal(&data->layout, &combined->layout)) {
            return fail(
                &subject->trouble, OUTCOME_FAILED,
                "\"%s\" is %s, but `across_items` needs one shape, and the first item's is %s",
                data->name, shape_phrase(&data->layout).text, shape_phrase(&combined->layout).text);
        }
    }
    return true;
}
