/* Numbers in a CSV file, whose decimal mark may be a comma. */
#ifndef CLI_ITEMS_DECIMALS_H
#define CLI_ITEMS_DECIMALS_H

#include "files/csv.h"

/* What the mark in a number such as 1,234 or 1.234 is, which alone could also set off thousands. */
typedef enum decimal_mark { MARK_UNKNOWN, MARK_POINT, MARK_COMMA } decimal_mark;

/* From the numbers that leave no doubt, or else from the separator of the cells. */
decimal_mark decimals_find_mark(const sheet *cells, char separator);

/* Whether the column has more numbers than other text. */
bool decimals_are_column(const sheet *cells, size_t column);

/* Makes a number's decimal comma a point. False, with the text unchanged, if its mark is in doubt.
 */
bool decimals_normalize(char *text, decimal_mark mark);

#endif
