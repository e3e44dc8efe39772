/* Numbers keys in the order in which they are first seen. */
#ifndef CWI_TRACE_INDEX_H
#define CWI_TRACE_INDEX_H

#include <jansson.h>
#include <stdbool.h>

/* All zero is empty. */
typedef struct cwi_index {
    json_t *positions;
} cwi_index;

/* Gives the position of a key, which may be any bytes. A new one gets the number of those before
 * it. Returns false if there was no memory. */
static inline bool cwi_index_find(cwi_index *index, const void *key, size_t bytes, size_t *position)
{
    const json_t *known = json_object_getn(index->positions, key, bytes);
    *position = known ? (size_t)json_integer_value(known) : json_object_size(index->positions);
    if (known) {
        return true;
    }
    index->positions = index->positions ? index->positions : json_object();
    return json_object_setn_new_nocheck(index->positions, key, bytes,
                                        json_integer((json_int_t)*position)) == 0;
}

static inline void cwi_index_free(cwi_index *index)
{
    json_decref(index->positions);
}

#endif
