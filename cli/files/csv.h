/* Splits CSV text into cells, and writes cells that spreadsheets take as they are. */
#ifndef CLI_FILES_CSV_H
#define CLI_FILES_CSV_H

#include "support/problem.h"

#include <stdio.h>

typedef struct sheet_row {
    size_t first; /* among the sheet's cells */
    size_t count; /* up to its last cell that is not empty */
    size_t line;  /* on which it ends, from 1 */
} sheet_row;

/* The rows that are not empty. Cells have no spaces around them. */
typedef struct sheet {
    sheet_row *rows;
    size_t row_count;
    char *text;    /* of all cells, each with its terminator */
    size_t *cells; /* where each starts in `text` */
    size_t cell_count;
    size_t broken_line; /* where a stray or unclosed quote ended the reading, or 0 */
} sheet;

/* Reads up to about `most_rows` rows of text that has no NUL. */
void sheet_parse(sheet *cells, const char *text, size_t size, char separator, size_t most_rows);
void sheet_clear(sheet *cells);

/* "" beyond the row's end. The text may be changed in place. */
char *sheet_cell(const sheet *cells, size_t row, size_t column);

/* Unless it is a number, text that could start a formula gets an apostrophe before it. */
void csv_write_cell(FILE *file, const char *text, bool is_number);

#endif
