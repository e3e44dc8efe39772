/* Fuzzes the reader of a sweep's rows. A table is refused with its line, or each of its cells
 * survives being written and read again, and is then no formula. */
#include "fuzz.h"

#include "files/csv.h"
#include "items/rows.h"

static void check_cell(const char *text)
{
    char *written = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&written, &size);
    csv_write_cell(file, text, false);
    fputs(",end", file);
    fclose(file);
    sheet again;
    sheet_parse(&again, written, size, ',', SIZE_MAX);
    REQUIRE(!again.broken_line && again.row_count == 1 && again.rows[0].count == 2);
    const char *cell = sheet_cell(&again, 0, 0);
    REQUIRE(strcmp(cell, text) == 0 || (*cell == '\'' && strcmp(cell + 1, text) == 0));
    REQUIRE(*cell == '\0' || !strchr("=+-@", *cell));
    sheet_clear(&again);
    free(written);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    mentions used = {0};
    mentions_add(&used, &(node){.kind = NODE_TEXT, .text = "$(a) $(b+sigma)"});
    arena memory = {0};
    problem trouble = {0};
    row_list rows;
    if (rows_from_file(&rows, as_file(bytes, size), &used, &memory, &trouble)) {
        for (size_t i = 0; i < rows.count * rows.width; i++) {
            check_cell(rows.cells[i].text);
        }
    } else {
        REQUIRE(trouble.outcome == OUTCOME_MISTAKE && trouble.line > 0);
    }
    problem_clear(&trouble);
    arena_clear(&memory);
    mentions_clear(&used);
    return 0;
}
