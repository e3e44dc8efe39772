/* The test by which `until` ends a loop. */
#ifndef CLI_RUN_UNTIL_H
#define CLI_RUN_UNTIL_H

#include "run/builder.h"

typedef struct stop_test {
    const node *source;
    size_t position;
    double at_most;
    size_t every;
} stop_test;

bool until_read(builder *state, const node *until, stop_test *test);

/* Gives the tested element where tasks really run; elsewhere it leaves *value as it is. */
bool until_measure(builder *state, const stop_test *test, double *value);

/* Says how a loop has ended whose last test found `value`, and whether that is well. */
bool until_conclude(builder *state, const stop_test *test, size_t passes, double value);

#endif
