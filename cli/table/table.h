/* Writes the table of a batch as CSV, one row at a time. */
#ifndef CLI_TABLE_TABLE_H
#define CLI_TABLE_TABLE_H

#include "table/columns.h"

typedef struct table_writer {
    FILE *file;
    const node *columns;
    char separator;
    bool has_failures; /* and so a last column that says why a row has no values */
} table_writer;

/* Writes the header. `path` only chooses the separator. */
table_writer table_start(FILE *file, const char *path, const job *work, bool has_failures);

/* `cells` has one for each column of data, or is NULL where `failure` says why not. */
void table_write_row(const table_writer *table, item *subject, const cell *cells,
                     const char *failure);

#endif
