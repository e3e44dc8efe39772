/* Numbers as a job writes them, and as the values of each element type. */
#ifndef CLI_JOB_NUMBER_H
#define CLI_JOB_NUMBER_H

#include "support/problem.h"

typedef struct number {
    bool is_integer;      /* written with no point and no exponent */
    bool overflows;       /* an integer beyond i64, or a real beyond f64 */
    bool drops_remainder; /* of a division of integers that went into it */
    int64_t integer;
    double real; /* also for an integer */
} number;

/* Reads the number that `text` starts with and returns where it ends, or NULL if there is none. It
 * stops before the `..` of an interval. */
const char *number_scan(const char *text, number *value);

/* Reads all of `text`, which may also be an infinity or NaN. */
bool number_parse(const char *text, number *value);

/* Turns a whole real that fits 64 bits into an integer. Returns whether it now is one. */
bool number_make_integer(number *value);

/* Converts `text` to one value of `type`. A mistake if it is no number, is out of range, or is a
 * fraction and the type an integer. */
bool number_store(const char *text, cw_type type, void *to, problem *trouble);

double number_load(cw_type type, const void *from);

#endif
