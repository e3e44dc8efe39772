/* Looks things up in a document's tree. */
#include "job/document.h"

#include "support/digest.h"

#include <stdlib.h>
#include <string.h>

static int compare_with_key(const void *key, const void *candidate)
{
    return strcmp(key, (*(const node_entry *const *)candidate)->key->text);
}

const node_entry *node_find(const node *map, const char *key)
{
    if (!map || map->kind != NODE_MAP) {
        return NULL;
    }
    const node_entry **found =
        bsearch(key, map->sorted, map->count, sizeof *map->sorted, compare_with_key);
    return found ? *found : NULL;
}

const node *node_get(const node *map, const char *key)
{
    const node_entry *found = node_find(map, key);
    return found ? found->value : NULL;
}

size_t node_count(const node *parent)
{
    return parent ? parent->count : 0;
}

size_t node_length(const node *values)
{
    return values->kind == NODE_LIST ? values->count : 1;
}

const node *node_at(const node *values, size_t index)
{
    return values->kind == NODE_LIST ? values->entries[index].value : values;
}

uint64_t node_digest(uint64_t digest, const node *tree)
{
    digest = digest_text(digest_number(digest_byte(digest, (unsigned char)tree->kind), tree->count),
                         tree->text);
    for (size_t i = 0; i < tree->count; i++) {
        const node_entry *child = &tree->entries[i];
        digest = node_digest(digest_text(digest, child->key ? child->key->text : ""), child->value);
    }
    return digest;
}

bool locate(problem *trouble, const node *where)
{
    if (!trouble->file) {
        trouble->file = where->file;
        trouble->line = where->line;
    }
    return false;
}
