/* Writes the table of a batch as CSV, one row at a time. */
#include "table/table.h"

#include "common/kinds.h"
#include "files/csv.h"
#include "job/expression.h"
#include "support/path.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

static void start_cell(const table_writer *table, size_t column)
{
    if (column > 0) {
        putc(table->separator, table->file);
    }
}

static void write_cell(const table_writer *table, size_t column, const char *text)
{
    start_cell(table, column);

    /* A row of one empty cell would be an empty line, which readers skip. */
    if (*text == '\0' && table->columns->count == 1 && !table->has_failures) {
        fputs("\"\"", table->file);
    }
    number unused;
    csv_write_cell(table->file, text, number_scan(text, &unused) && number_parse(text, &unused));
}

table_writer table_start(FILE *file, const char *path, const job *work, bool has_failures)
{
    const node *columns = node_get(work->table, "columns");
    table_writer table = {file, columns, strcasecmp(path_extension(path), ".tsv") == 0 ? '\t' : ',',
                          has_failures};
    for (size_t i = 0; i < columns->count; i++) {
        write_cell(&table, i, columns->entries[i].key->text);
    }
    if (has_failures) {
        write_cell(&table, columns->count,
                   node_find(columns, "failure") ? "clweave failure" : "failure");
    }
    putc('\n', file);
    return table;
}

/* A float has the digits of the double that it equals, so it reads back exactly as either. */
static void write_value(const table_writer *table, size_t column, cell value)
{
    cw_type type = (cw_type)value.type;
    start_cell(table, column);
    if (cwi_is_float(type)) {
        number real = {.real = number_load(type, &value.bits)};
        char *text = isfinite(real.real) ? expression_format(&real)
                                         : text_format("%g", isnan(real.real) ? NAN : real.real);
        fputs(text, table->file);
        free(text);
    } else if (type_is_signed(type)) {
        size_t unused_bits = 64 - 8 * cw_type_bytes(type);
        fprintf(table->file, "%" PRId64, (int64_t)(value.bits << unused_bits) >> unused_bits);
    } else {
        fprintf(table->file, "%" PRIu64, value.bits);
    }
}

void table_write_row(const table_writer *table, item *subject, const cell *cells,
                     const char *failure)
{
    for (size_t i = 0; i < table->columns->count; i++) {
        const node *source = table->columns->entries[i].value;
        const char *text = "";
        if (source->kind == NODE_MAP && cells) {
            write_value(table, i, *cells++);
        } else {
            /* An item that failed may have no size to show. */
            bool has_text = source->kind == NODE_TEXT && value_text(&subject->names, source, &text);
            write_cell(table, i, has_text ? text : "");
            problem_clear(&subject->trouble);
        }
    }
    if (table->has_failures) {
        write_cell(table, table->columns->count, failure ? failure : "");
    }
    putc('\n', table->file);
}
