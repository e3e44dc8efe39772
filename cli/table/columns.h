/* The columns of a job's table: text, or one value of an item's data. */
#ifndef CLI_TABLE_COLUMNS_H
#define CLI_TABLE_COLUMNS_H

#include "items/item.h"

/* Where the value of a column is. */
typedef struct data_column {
    const node *source;
    size_t position; /* in the job's `data` */
    cw_box element;
    size_t channel;
} data_column;

/* Such a value, as records store it. */
typedef struct cell {
    uint64_t type;
    uint64_t bits;
} cell;

/* Lists the columns that are of data, in their order, for a described item. They are kept in its
 * memory. The text of the others is tried too, so that its mistakes show before the item runs. */
bool columns_locate(item *subject, data_column **columns, size_t *count);

#endif
