/* Splits CSV text into cells, and writes cells that spreadsheets take as they are. */
#include "files/csv.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"

typedef struct parser {
    sheet *cells;
    size_t text_bytes;
    sheet_row row;
} parser;

static void on_cell(void *bytes, size_t length, void *user)
{
    parser *state = user;
    sheet *cells = state->cells;
    const char *text = bytes;
    for (; length && strchr(SPACES, *text); length--) {
        text++;
    }
    while (length && strchr(SPACES, text[length - 1])) {
        length--;
    }
    cells->cells = grow(cells->cells, cells->cell_count, sizeof *cells->cells);
    cells->cells[cells->cell_count++] = length ? state->text_bytes : 0;
    if (length) {
        memcpy(cells->text + state->text_bytes, text, length);
        state->text_bytes += length + 1;
        state->row.count = cells->cell_count - state->row.first;
    }
}

static void on_row(int terminator, void *user)
{
    (void)terminator;
    parser *state = user;
    sheet *cells = state->cells;
    if (state->row.count) {
        cells->rows = grow(cells->rows, cells->row_count, sizeof *cells->rows);
        cells->rows[cells->row_count++] = state->row;
    }
    state->row.first = cells->cell_count;
    state->row.count = 0;
}

/* libcsv would take a tab that separates for space around a quoted cell. */
static int is_space(unsigned char character)
{
    return character == ' ';
}

void sheet_parse(sheet *cells, const char *text, size_t size, char separator, size_t most_rows)
{
    /* The text starts with the empty cell, and no other is longer than it was with its separator.
     */
    *cells = (sheet){.text = allocate(size + 2, 1)};
    parser state = {.cells = cells, .text_bytes = 1};
    struct csv_parser library;
    csv_init(&library, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&library, (unsigned char)separator);
    csv_set_blk_size(&library, size + 1);
    if (separator == '\t') {
        csv_set_space_func(&library, is_space);
    }
    size_t at = 0;
    while (at < size && cells->row_count < most_rows && !cells->broken_line) {
        size_t end = at;
        while (end < size && text[end] != '\n' && text[end] != '\r') {
            end++;
        }
        end += end + 1 < size && text[end] == '\r' && text[end + 1] == '\n';
        end += end < size;
        state.row.line++;
        if (csv_parse(&library, text + at, end - at, on_cell, on_row, &state) != end - at) {
            cells->broken_line = state.row.line;
        }
        at = end;
    }
    if (at == size && !cells->broken_line && csv_fini(&library, on_cell, on_row, &state) != 0) {
        cells->broken_line = cells->row_count ? cells->rows[cells->row_count - 1].line + 1 : 1;
    }
    csv_free(&library);
}

void sheet_clear(sheet *cells)
{
    free(cells->rows);
    free(cells->text);
    free(cells->cells);
    *cells = (sheet){0};
}

char *sheet_cell(const sheet *cells, size_t row, size_t column)
{
    const sheet_row *found = &cells->rows[row];
    return cells->text + (column < found->count ? cells->cells[found->first + column] : 0);
}

void csv_write_cell(FILE *file, const char *text, bool is_number)
{
    char first = text[strspn(text, SPACES)];
    bool may_be_formula = (first && strchr("=+-@", first)) || *text == '\t' || *text == '\r';
    char *cell = text_format("%s%s", may_be_formula && !is_number ? "'" : "", text);
    size_t length = strlen(cell);
    if (strpbrk(cell, "\",;\t\r\n") || (length && (*cell == ' ' || cell[length - 1] == ' '))) {
        csv_fwrite(file, cell, length);
    } else {
        fputs(cell, file);
    }
    free(cell);
}
