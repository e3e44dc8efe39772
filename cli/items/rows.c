/* The rows that a key of a sweep ranges over: from a CSV file, or from a list of mappings. */
#include "items/rows.h"

#include "files/csv.h"
#include "items/decimals.h"
#include "support/limit.h"
#include "support/path.h"
#include "support/terminal.h"

#include <ctype.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A spreadsheet saves its numbers as rounded as it shows them. */
static const double shown_precision = 1e-3;

typedef struct reader {
    const char *path;
    const mentions *used;
    problem *trouble;
    const char *text;
    size_t size;
    char separator;
    size_t header; /* among the rows */
    sheet cells;
    size_t *columns; /* of the file, for each name of the list */
} reader;

#define refuse_line(from, number, ...)                                                             \
    mistake((from)->trouble, (&(node){.file = (from)->path, .line = (unsigned)(number)}),          \
            __VA_ARGS__)

static bool read_row(row_list *rows, const node *row, expansion *cells, scope *names, arena *memory)
{
    for (size_t i = 0; i < rows->width; i++) {
        const node *value = node_get(row, rows->names[i]);
        if (!value) {
            return mistake(names->trouble, row, "this row lacks \"%s\", which the first one has",
                           rows->names[i]);
        }
        if (!value_keep(names, value, memory, &cells[i])) {
            return false;
        }
    }
    return true;
}

bool rows_from_list(row_list *rows, const node *list, scope *names, arena *memory)
{
    const node *first = node_at(list, 0);
    *rows = (row_list){.width = first->count, .exact_width = first->count, .count = list->count};
    for (size_t i = 0; i < rows->count; i++) {
        const node *row = node_at(list, i);
        if (row->count != rows->width || row->count > LIMIT_NAMES) {
            return mistake(names->trouble, row,
                           "this row has %zu keys and the first %zu, but all need the same; the "
                           "limit is %d",
                           row->count, rows->width, LIMIT_NAMES);
        }
    }
    rows->names = arena_keep(memory, allocate(rows->width, sizeof *rows->names));
    rows->cells = arena_keep(memory, allocate(rows->width * rows->count, sizeof *rows->cells));
    for (size_t i = 0; i < rows->width; i++) {
        rows->names[i] = first->entries[i].key->text;
    }
    bool valid = true;
    for (size_t i = 0; valid && i < rows->count; i++) {
        valid = read_row(rows, node_at(list, i), &rows->cells[i * rows->width], names, memory);
    }
    return valid;
}

/* A heading such as "Time step (s)" gives Time_step_s. */
static phrase name_of(const char *heading)
{
    phrase name = {""};
    size_t length = 0;
    bool follows_gap = false;
    for (; *heading && length + 2 < sizeof name.text; heading++) {
        bool is_kept = isalnum((unsigned char)*heading) || *heading == '_';
        if (is_kept && follows_gap && length) {
            name.text[length++] = '_';
        }
        if (is_kept) {
            name.text[length++] = *heading;
        }
        follows_gap = !is_kept;
    }
    return name;
}

/* How well a row does as the header. Each field decides only where those before it are equal. */
typedef struct header_score {
    size_t used_names;
    bool covers_rows; /* no row below it is longer */
    size_t names;
} header_score;

static header_score score_header(const reader *from, const sheet *cells, size_t row)
{
    header_score score = {.covers_rows = true};
    for (size_t i = 0; i < cells->rows[row].count; i++) {
        const char *heading = sheet_cell(cells, row, i);
        score.used_names += mentions_spelling(from->used, name_of(heading).text) != NULL;
        score.names += *heading != '\0';
    }
    for (size_t below = row + 1; below < cells->row_count; below++) {
        score.covers_rows &= cells->rows[below].count <= cells->rows[row].count;
    }
    return score;
}

static bool is_better(header_score a, header_score b)
{
    if (a.used_names != b.used_names) {
        return a.used_names > b.used_names;
    }
    return a.covers_rows != b.covers_rows ? a.covers_rows : a.names > b.names;
}

static void find_header(reader *from)
{
    header_score best = {0};
    from->separator = ',';
    for (const char *separator = ",;\t|"; *separator; separator++) {
        sheet start;
        sheet_parse(&start, from->text, from->size, *separator, (size_t)2 * LIMIT_CSV_TITLE_ROWS);
        for (size_t row = 0; row < smaller(start.row_count, LIMIT_CSV_TITLE_ROWS + 1); row++) {
            header_score score = score_header(from, &start, row);

            /* Only a name that the job uses can show that a row as wide as the header is none. */
            bool is_below_header = *separator == from->separator && best.covers_rows &&
                                   best.names > 1 && score.used_names == best.used_names;
            if (!is_below_header && is_better(score, best)) {
                best = score;
                from->separator = *separator;
                from->header = row;
            }
        }
        sheet_clear(&start);
    }
}

static bool check_text(reader *from)
{
    if (from->size >= 4 &&
        (memcmp(from->text, "PK\3\4", 4) == 0 || memcmp(from->text, "\xd0\xcf\x11\xe0", 4) == 0)) {
        return refuse_line(from, 1, "this is a spreadsheet's own file; save it as CSV in UTF-8");
    }
    json_t *utf8 =
        memchr(from->text, '\0', from->size) ? NULL : json_stringn(from->text, from->size);
    bool is_text = utf8 != NULL;
    json_decref(utf8);
    return is_text ||
           refuse_line(from, 1, "the table is not text in UTF-8; save it as CSV in UTF-8");
}

/* Takes the columns whose names the job uses: those that it spells alike, or else the others. */
static bool take_columns(reader *from, row_list *rows, bool are_exact)
{
    const sheet_row *header = &from->cells.rows[from->header];
    for (size_t column = 0; column < header->count; column++) {
        phrase heading = name_of(sheet_cell(&from->cells, from->header, column));
        const char *name = mentions_spelling(from->used, heading.text);
        if (!name || (strcmp(name, heading.text) == 0) != are_exact) {
            continue;
        }
        size_t same = 0;
        while (same < rows->width && rows->names[same] != name) {
            same++;
        }
        if (same == rows->width) {
            from->columns[rows->width] = column;
            rows->names[rows->width++] = name;
        } else if (same >= rows->exact_width) {
            return refuse_line(from, header->line, "columns %zu and %zu are both \"%s\"",
                               from->columns[same] + 1, column + 1, name);
        }
    }
    rows->exact_width = are_exact ? rows->width : rows->exact_width;
    return true;
}

static bool read_header(reader *from, row_list *rows, arena *memory)
{
    const sheet_row *header = &from->cells.rows[from->header];
    if (header->count > LIMIT_NAMES) {
        return refuse_line(from, header->line, "there are %zu columns; the limit is %d",
                           header->count, LIMIT_NAMES);
    }
    rows->names = arena_keep(memory, allocate(header->count, sizeof *rows->names));
    from->columns = allocate(header->count, sizeof *from->columns);
    phrase all = {""};
    for (size_t column = 0; column < header->count; column++) {
        phrase name = name_of(sheet_cell(&from->cells, from->header, column));
        all = phrase_of("%s%s%s", all.text, *all.text && *name.text ? ", " : "", name.text);
    }
    rows->header = arena_keep(memory, text_format("the columns of %s, on line %zu, are %s",
                                                  from->path, header->line, all.text));
    return take_columns(from, rows, true) && take_columns(from, rows, false);
}

/* Files that were joined, and printouts, repeat the header. */
static bool repeats_header(const reader *from, size_t row)
{
    bool is_same = true;
    for (size_t i = 0; is_same && i < from->cells.rows[from->header].count; i++) {
        is_same = strcmp(sheet_cell(&from->cells, row, i),
                         sheet_cell(&from->cells, from->header, i)) == 0;
    }
    return is_same;
}

static bool check_row(const reader *from, size_t row)
{
    const sheet_row *header = &from->cells.rows[from->header];
    const sheet_row *own = &from->cells.rows[row];
    if (own->count > header->count) {
        return refuse_line(from, own->line,
                           "this row has %zu cells, but the header on line %zu has %zu%s",
                           own->count, header->line, header->count,
                           from->separator == ',' ? "; put a cell with a comma in quotes" : "");
    }
    return true;
}

/* Keeps only the rows of values. */
static bool drop_other_rows(reader *from)
{
    sheet *cells = &from->cells;
    size_t kept = from->header + 1;
    for (size_t row = kept; row < cells->row_count; row++) {
        if (!check_row(from, row)) {
            return false;
        }
        if (!repeats_header(from, row)) {
            cells->rows[kept++] = cells->rows[row];
        }
    }
    cells->row_count = kept - (from->header + 1);
    memmove(cells->rows, cells->rows + from->header + 1, cells->row_count * sizeof *cells->rows);
    return true;
}

static bool sums_column(const row_list *rows, size_t index)
{
    double sum = 0;
    double size = 0;
    number value = {0};
    for (size_t row = 0; row < rows->count; row++) {
        if (!number_parse(rows->cells[row * rows->width + index].text, &value)) {
            return false;
        }
        sum += row + 1 < rows->count ? value.real : -value.real;
        size += fabs(value.real);
    }
    return size > 0 && fabs(sum) <= size * shown_precision;
}

/* Neither its label nor its sum alone shows that the last row is a total. */
static bool check_last_row(const reader *from, const row_list *rows)
{
    size_t last = rows->count - 1;
    bool has_label = false;
    bool has_sum = false;
    for (size_t column = 0; column < from->cells.rows[last].count; column++) {
        const char *text = sheet_cell(&from->cells, last, column);
        has_label |= strcasestr(text, "total") || strncasecmp(text, "sum", strlen("sum")) == 0;
    }
    for (size_t i = 0; has_label && i < rows->width; i++) {
        has_sum |= sums_column(rows, i);
    }
    return !has_sum || refuse_line(from, from->cells.rows[last].line,
                                   "this row looks like the total of those above it; remove it, or "
                                   "give it another label if it is an item");
}

/* An empty cell among numbers is most likely in a note or a total below the table. */
static bool read_column(reader *from, row_list *rows, size_t index, decimal_mark mark)
{
    size_t column = from->columns[index];
    bool has_numbers = decimals_are_column(&from->cells, column);
    for (size_t row = 0; row < rows->count; row++) {
        char *text = sheet_cell(&from->cells, row, column);
        size_t line = from->cells.rows[row].line;
        if (has_numbers && *text == '\0') {
            return refuse_line(from, line,
                               "this row has no \"%s\"; fill it in, or remove the row if it is a "
                               "note or a total",
                               rows->names[index]);
        }
        if (has_numbers && !decimals_normalize(text, mark)) {
            return refuse_line(from, line,
                               "\"%s\" is %s, in which the mark could be decimal or set off "
                               "thousands; save the numbers without a separator of thousands, and "
                               "with other than three decimals",
                               rows->names[index], text);
        }
        rows->cells[row * rows->width + index].text = text;
    }
    return true;
}

static bool read_sheet(reader *from, row_list *rows, arena *memory)
{
    find_header(from);
    sheet_parse(&from->cells, from->text, from->size, from->separator, SIZE_MAX);
    if (from->cells.broken_line) {
        return refuse_line(from, from->cells.broken_line,
                           "a quote is not closed, or stands inside a cell; put such a cell in "
                           "quotes, and double those within it");
    }
    if (from->cells.row_count <= from->header) {
        return refuse_line(from, 1, "the table is empty; it needs a header and a row below that");
    }
    if (!read_header(from, rows, memory) || !drop_other_rows(from)) {
        return false;
    }
    rows->count = from->cells.row_count;
    if (rows->count * rows->width > from->size) {
        return refuse_line(from, 1, "most rows lack the columns that the job uses; %s",
                           rows->header);
    }
    rows->cells = arena_keep(memory, allocate(rows->count * rows->width, sizeof *rows->cells));
    decimal_mark mark = decimals_find_mark(&from->cells, from->separator);
    bool valid = true;
    for (size_t i = 0; valid && i < rows->width; i++) {
        valid = read_column(from, rows, i, mark);
    }
    valid = valid && (rows->count < 3 || check_last_row(from, rows));
    arena_keep(memory, from->cells.text);
    from->cells.text = NULL;
    return valid;
}

bool rows_from_file(row_list *rows, const char *path, const mentions *used, arena *memory,
                    problem *trouble)
{
    *rows = (row_list){.path = arena_keep(memory, strdup(path))};
    reader from = {.path = rows->path, .used = used, .trouble = trouble};
    char *text = path_read(path, LIMIT_CSV_BYTES, &from.size, trouble);
    if (!text) {
        problem_prefix(trouble, "cannot read %s", path);
        return false;
    }
    size_t mark =
        strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0 ? strlen(BYTE_ORDER_MARK) : 0;
    from.text = text + mark;
    from.size -= mark;
    bool valid = check_text(&from) && read_sheet(&from, rows, memory);
    sheet_clear(&from.cells);
    free(from.columns);
    free(text);
    return valid;
}
