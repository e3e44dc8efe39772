/* Numbers in a CSV file, whose decimal mark may be a comma. */
#include "items/decimals.h"

#include "job/number.h"
#include "support/terminal.h"

#include <string.h>

#define DIGITS "0123456789"

static bool is_number(const char *text)
{
    phrase copy = phrase_of("%s", text);
    char *comma = strchr(copy.text, ',');
    if (comma) {
        *comma = '.';
    }
    number unused;
    return number_parse(copy.text, &unused);
}

/* One to three digits of which the first is not 0, the mark, and exactly three more. */
static bool may_be_thousands(const char *text)
{
    text += *text == '-' || *text == '+';
    size_t digits = strspn(text, DIGITS);
    return digits >= 1 && digits <= 3 && *text != '0' && text[digits] &&
           strchr(".,", text[digits]) && strspn(text + digits + 1, DIGITS) == 3 &&
           text[digits + 4] == '\0';
}

bool decimals_are_column(const sheet *cells, size_t column)
{
    size_t numbers = 0;
    size_t others = 0;
    for (size_t row = 0; row < cells->row_count; row++) {
        const char *text = sheet_cell(cells, row, column);
        numbers += is_number(text);
        others += *text && !is_number(text);
    }
    return numbers > others;
}

decimal_mark decimals_find_mark(const sheet *cells, char separator)
{
    bool has_point = false;
    bool has_comma = false;
    for (size_t row = 0; row < cells->row_count; row++) {
        for (size_t column = 0; column < cells->rows[row].count; column++) {
            const char *text = sheet_cell(cells, row, column);
            const char *mark = strpbrk(text, ".,");
            if (mark && is_number(text) && !may_be_thousands(text)) {
                has_point |= *mark == '.';
                has_comma |= *mark == ',';
            }
        }
    }
    if (has_point != has_comma) {
        return has_point ? MARK_POINT : MARK_COMMA;
    }
    return has_comma || separator == ';' ? MARK_UNKNOWN : MARK_POINT;
}

bool decimals_normalize(char *text, decimal_mark mark)
{
    char *comma = is_number(text) ? strchr(text, ',') : NULL;
    if (may_be_thousands(text) && mark != (comma ? MARK_COMMA : MARK_POINT)) {
        return false;
    }
    if (comma) {
        *comma = '.';
    }
    return true;
}
