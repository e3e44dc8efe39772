/* A value for every element of an array, stored by the box. */
#ifndef CWI_BASE_REGION_MAP_H
#define CWI_BASE_REGION_MAP_H

#include "base/box.h"

/* One value throughout, or else a row of sorted intervals along one axis, each of which is a cell
 * of the next faster axis. Equal neighbours are merged, so a lookup takes logarithmic time and the
 * common case, one value for the whole array, takes no memory. */
typedef struct cwi_cell {
    uint64_t value;
    struct cwi_row *row;
} cwi_cell;

typedef struct cwi_region_map {
    const cw_box *whole; /* the array's box, which outlives the map */
    cwi_cell root;       /* starts as 0 throughout */
} cwi_region_map;

/* Returns false to stop. It must not change the map that is being visited. */
typedef bool (*cwi_visitor)(void *context, const cw_box *box, uint64_t value);

/* Gives the whole array one value. This frees the map's memory, and cannot fail. */
void cwi_region_map_reset(cwi_region_map *map, uint64_t value);

/* Visits disjoint boxes of one value that together make up `box`. False if it was stopped. */
bool cwi_region_map_visit(const cwi_region_map *map, const cw_box *box, cwi_visitor visitor,
                          void *context);

/* False when out of memory, with only some of `box` changed. */
bool cwi_region_map_set(cwi_region_map *map, const cw_box *box, uint64_t value);

/* How many elements of `box` have a value other than 0. */
size_t cwi_region_map_count(const cwi_region_map *map, const cw_box *box);

static inline bool cwi_region_map_is(const cwi_region_map *map, uint64_t value)
{
    return !map->root.row && map->root.value == value;
}

#endif
