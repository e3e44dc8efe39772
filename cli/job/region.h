/* The entries of `at`, and intervals such as 10..20. */
#ifndef CLI_JOB_REGION_H
#define CLI_JOB_REGION_H

#include "support/problem.h"

#include <clweave/args.h>

/* Reads `all`, `7`, `10..20`, `x`, `4*y+1`, `14*group.x` and their like. */
bool axis_parse(const char *text, cw_axis *axis, problem *trouble);

/* Whether all of `text` is FIRST..END, with two integers. */
bool interval_parse(const char *text, int64_t *first, int64_t *end);

#endif
