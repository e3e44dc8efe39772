/* Builds a document's tree from libyaml's events, within the limits on nesting and aliases. */
#include "job/document.h"

#include "job/syntax.h"
#include "support/limit.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* A long text weighs more, so that aliases cannot multiply it without bound either. */
enum { TEXT_BYTES_PER_WEIGHT = 64 };

typedef struct anchor {
    const char *name;
    const node *value;
} anchor;

typedef struct reader {
    yaml_parser_t parser;
    yaml_event_t event; /* the one at hand */
    const char *file;
    const char *bytes;
    size_t size;
    void *anchors; /* a tsearch tree */
    size_t weight; /* of all that was read so far */
    arena *memory;
    problem *trouble;
} reader;

static const node *read_node(reader *from, size_t depth);

static node place(const reader *from, size_t line_from_zero)
{
    return (node){.file = from->file, .line = (unsigned)line_from_zero + 1, .text = ""};
}

static bool advance(reader *from)
{
    yaml_event_delete(&from->event);
    if (yaml_parser_parse(&from->parser, &from->event)) {
        return true;
    }
    node where = place(from, explain_syntax(&from->parser, from->bytes, from->size, from->trouble));
    return locate(from->trouble, &where);
}

static int compare_anchors(const void *a, const void *b)
{
    return strcmp(((const anchor *)a)->name, ((const anchor *)b)->name);
}

static void set_anchor(reader *from, const char *name, const node *value)
{
    anchor *fresh = arena_keep(from->memory, allocate(1, sizeof *fresh));
    fresh->name = name;
    anchor **entry = allocated(tsearch(fresh, &from->anchors, compare_anchors));
    (*entry)->value = value;
}

static bool add_weight(reader *from, const node *where, size_t weight, size_t depth)
{
    from->weight += weight;
    if (depth > LIMIT_JOB_NESTING) {
        return mistake(from->trouble, where, "the job nests too deeply; the limit is %d levels",
                       LIMIT_JOB_NESTING);
    }
    return from->weight <= LIMIT_JOB_VALUES ||
           mistake(from->trouble, where,
                   "the job is too large with its aliases expanded; the limit is %d values",
                   LIMIT_JOB_VALUES);
}

/* An anchor is set when its node is complete, so no node can contain itself. */
static const node *read_alias(reader *from, size_t depth)
{
    node where = place(from, from->event.start_mark.line);
    anchor wanted = {.name = (const char *)from->event.data.alias.anchor};
    anchor **found = tfind(&wanted, &from->anchors, compare_anchors);
    if (!found) {
        (void)mistake(from->trouble, &where, "the alias *%s has no complete anchor &%s before it",
                      wanted.name, wanted.name);
        return NULL;
    }
    const node *value = (*found)->value;
    return add_weight(from, &where, value->weight, depth + value->height) ? value : NULL;
}

static bool read_scalar(reader *from, node *scalar)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL"};
    const char *text = (const char *)from->event.data.scalar.value;
    yaml_scalar_style_t style = from->event.data.scalar.style;
    size_t length = from->event.data.scalar.length;
    scalar->kind = NODE_TEXT;
    scalar->text = arena_keep(from->memory, strdup(text));
    scalar->is_block = style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE;
    for (size_t i = 0; from->event.data.scalar.plain_implicit && i < COUNT_OF(nulls); i++) {
        scalar->kind = strcmp(text, nulls[i]) == 0 ? NODE_NULL : scalar->kind;
    }
    if (strlen(text) != length) {
        return mistake(from->trouble, scalar, "a value cannot hold a NUL character");
    }
    return add_weight(from, scalar, length / TEXT_BYTES_PER_WEIGHT, 0);
}

/* By key, and equal keys in their order in the map. */
static int compare_entries(const void *a, const void *b)
{
    const node_entry *first = *(const node_entry *const *)a;
    const node_entry *second = *(const node_entry *const *)b;
    int order = strcmp(first->key->text, second->key->text);
    return order ? order : (first > second) - (first < second);
}

static void sort_keys(reader *from, node *map)
{
    map->sorted = arena_keep(from->memory, allocate(map->count, sizeof *map->sorted));
    for (size_t i = 0; i < map->count; i++) {
        map->sorted[i] = &map->entries[i];
    }
    qsort(map->sorted, map->count, sizeof *map->sorted, compare_entries);
}

static bool repeats_key(const node *map, size_t rank)
{
    return rank > 0 && strcmp(map->sorted[rank - 1]->key->text, map->sorted[rank]->key->text) == 0;
}

/* Replaces the map's `<<` by the entries that it names. The first of equal keys wins. */
static bool merge(reader *from, node *map, const node_entry *merged)
{
    node_entry *entries = NULL;
    size_t count = 0;
    for (size_t i = 0; i <= node_length(merged->value); i++) {
        const node *source = i == 0 ? map : node_at(merged->value, i - 1);
        if (source->kind != NODE_MAP) {
            free(entries);
            return mistake(from->trouble, merged->key, "`<<` takes a mapping, or a list of them");
        }
        for (size_t j = 0; j < source->count; j++) {
            entries = grow(entries, count, sizeof *entries);
            entries[count] = source->entries[j];
            count += &source->entries[j] != merged;
        }
    }
    map->entries = entries = arena_keep(from->memory, entries);
    map->count = count;
    sort_keys(from, map);
    for (size_t rank = 0; rank < count; rank++) {
        if (repeats_key(map, rank)) {
            entries[map->sorted[rank] - entries].value = NULL;
        }
    }
    map->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (entries[i].value) {
            entries[map->count++] = entries[i];
        }
    }
    sort_keys(from, map);
    return true;
}

static bool finish_map(reader *from, node *map)
{
    sort_keys(from, map);
    for (size_t rank = 0; rank < map->count; rank++) {
        if (repeats_key(map, rank)) {
            const node *key = map->sorted[rank]->key;
            return mistake(from->trouble, key, "the key \"%s\" is repeated; it is also on line %u",
                           key->text, map->sorted[rank - 1]->key->line);
        }
    }
    const node_entry *merged = node_find(map, "<<");
    return !merged || merge(from, map, merged);
}

static bool read_entry(reader *from, node *parent, node_entry *child, size_t depth)
{
    *child = (node_entry){0};
    if (parent->kind == NODE_MAP) {
        child->key = read_node(from, depth + 1);
        if (!child->key || !advance(from)) {
            return false;
        }
        if (child->key->kind >= NODE_LIST) {
            return mistake(from->trouble, child->key, "a key must be a single word");
        }
    }
    child->value = read_node(from, depth + 1);
    if (child->value) {
        parent->height = larger(parent->height, child->value->height + 1);
    }
    return child->value != NULL;
}

static bool read_children(reader *from, node *parent, size_t depth)
{
    node_entry *entries = NULL;
    bool valid = advance(from);
    while (valid && from->event.type != YAML_SEQUENCE_END_EVENT &&
           from->event.type != YAML_MAPPING_END_EVENT) {
        entries = grow(entries, parent->count, sizeof *entries);
        valid = read_entry(from, parent, &entries[parent->count++], depth) && advance(from);
    }
    parent->entries = entries ? arena_keep(from->memory, entries) : NULL;
    return valid && (parent->kind == NODE_LIST || finish_map(from, parent));
}

/* Reads the node that starts with the event at hand, up to its last event. */
static const node *read_node(reader *from, size_t depth)
{
    const yaml_event_t *event = &from->event;
    if (event->type == YAML_ALIAS_EVENT) {
        return read_alias(from, depth);
    }
    bool is_scalar = event->type == YAML_SCALAR_EVENT;
    node *result = arena_keep(from->memory, allocate(1, sizeof *result));
    *result = place(from, event->start_mark.line);
    result->kind = event->type == YAML_SEQUENCE_START_EVENT ? NODE_LIST : NODE_MAP;

    /* The three kinds of event start with the same two fields. */
    const char *tag = (const char *)event->data.scalar.tag;
    const char *name = (const char *)event->data.scalar.anchor;
    name = name ? arena_keep(from->memory, strdup(name)) : NULL;
    size_t weight_before = from->weight;
    bool valid = (!tag || (is_scalar && strcmp(tag, YAML_STR_TAG) == 0) ||
                  mistake(from->trouble, result, "the tag %s is not supported", tag)) &&
                 add_weight(from, result, 1, depth) &&
                 (is_scalar ? read_scalar(from, result) : read_children(from, result, depth));
    result->weight = from->weight - weight_before;
    if (valid && name) {
        set_anchor(from, name, result);
    }
    return valid ? result : NULL;
}

/* Steps over the start of the file or the end of a document, to what follows it. */
static bool advance_to_document(reader *from)
{
    bool valid = advance(from);
    return valid && advance(from);
}

static const node *read_document(reader *from)
{
    node start = place(from, 0);
    if (!advance_to_document(from)) {
        return NULL;
    }
    if (from->event.type != YAML_DOCUMENT_START_EVENT) {
        (void)mistake(from->trouble, &start, "the job is empty; it starts with `clweave: 1`");
        return NULL;
    }
    const node *root = advance(from) ? read_node(from, 0) : NULL;
    while (root && advance_to_document(from) && from->event.type == YAML_DOCUMENT_START_EVENT) {
        start = place(from, from->event.start_mark.line);
        const node *further = advance(from) ? read_node(from, 0) : NULL;
        if (!further || further->kind != NODE_NULL) {
            (void)mistake(from->trouble, &start, "a second document starts here; a job is one");
            return NULL;
        }
    }
    return from->trouble->outcome == OUTCOME_DONE ? root : NULL;
}

static void keep_anchor(void *unused)
{
    (void)unused;
}

const node *document_parse(const char *file, const void *bytes, size_t size, arena *memory,
                           problem *trouble)
{
    char *text = allocate(size, 1);
    size = join_surrogates(bytes, size, text);
    reader from = {.file = file, .bytes = text, .size = size, .memory = memory, .trouble = trouble};
    allocated(yaml_parser_initialize(&from.parser) ? &from : NULL);
    yaml_parser_set_input_string(&from.parser, (unsigned char *)text, size);
    const node *root = read_document(&from);
    tdestroy(from.anchors, keep_anchor);
    yaml_event_delete(&from.event);
    yaml_parser_delete(&from.parser);
    free(text);
    return root;
}
