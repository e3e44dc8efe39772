/* The columns of a job's table: text, or one value of an item's data. */
#include "table/columns.h"

static bool read_element(item *subject, const node *at, const array *data, cw_box *element)
{
    cw_size size = data->layout.size;
    const size_t extents[] = {size.x, size.y, size.z};
    *element = (cw_box){.rank = size.rank, .extent = {1, 1, 1}};
    if (at && node_length(at) != size.rank) {
        return mistake(&subject->trouble, at,
                       "`at` has one index for each axis, but this has %zu and \"%s\" is %s",
                       node_length(at), data->name, shape_phrase(&data->layout).text);
    }
    for (size_t axis = 0; at && axis < smaller(size.rank, 3); axis++) {
        size_t *index = &element->origin[axis];
        if (!value_count(&subject->names, node_at(at, axis), "an index of `at`", 0, INT64_MAX,
                         index)) {
            return false;
        }
        if (*index >= extents[axis]) {
            return mistake(&subject->trouble, at, "the index %zu is outside \"%s\", which is %s",
                           *index, data->name, shape_phrase(&data->layout).text);
        }
    }
    return true;
}

static bool read_column(item *subject, const node *source, data_column *column)
{
    *column = (data_column){.source = source};
    if (!item_find(subject, node_get(source, "data"), &column->position)) {
        return false;
    }
    const array *data = &subject->arrays[column->position];
    size_t channels = data->layout.channels;
    if (shape_bytes(&data->layout) == 0) {
        return mistake(&subject->trouble, source, "\"%s\" is empty, so it has no element",
                       data->name);
    }
    if (channels > 1 && !node_find(source, "channel")) {
        return mistake(&subject->trouble, source,
                       "\"%s\" has %zu channels, and a column one value; give `channel`, from 0",
                       data->name, channels);
    }
    return read_element(subject, node_get(source, "at"), data, &column->element) &&
           value_count(&subject->names, node_get(source, "channel"), "`channel`", 0, channels - 1,
                       &column->channel);
}

bool columns_locate(item *subject, data_column **columns, size_t *count)
{
    const node *all = node_get(subject->work->table, "columns");
    *columns = arena_keep(&subject->memory, allocate(node_count(all), sizeof **columns));
    *count = 0;
    bool valid = true;
    for (size_t i = 0; valid && i < node_count(all); i++) {
        const node *source = all->entries[i].value;
        const char *text = "";
        valid = source->kind == NODE_MAP ? read_column(subject, source, &(*columns)[(*count)++])
                                         : value_text(&subject->names, source, &text);
        arena_clear(&subject->names.scratch);
    }
    return valid;
}
