/* The arithmetic inside $(...). */
#ifndef CLI_JOB_EXPRESSION_H
#define CLI_JOB_EXPRESSION_H

#include "job/scope.h"

/* Integers are 64 bits wide and divide downwards; with a real in it, an operation is real. Overflow
 * and division by zero are mistakes. */
bool expression_evaluate(scope *names, const char *text, number *value);

/* Text that reads back as the same number, of the same kind. Free it. */
char *expression_format(const number *value);

#endif
