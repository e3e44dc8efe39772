/* The entries of `at`, and intervals such as 10..20. */
#ifndef CLI_JOB_REGION_H
#define CLI_JOB_REGION_H

#include "support/problem.h"

#include <clweave/args.h>

/* Reads `all`, `7`, `10..20`, `x`, `4*y+1`, `9-x`, `14*group.x`, `x-1..x+3` and their like. Where
 * every element `is_written`, a span must be as long as its scale. */
bool axis_parse(const char *text, bool is_written, cw_axis *axis, problem *trouble);

/* Adds up to INT64_MAX elements on both sides of a parsed entry that follows the launch. */
void axis_widen(cw_axis *axis, size_t width);

/* Whether all of `text` is FIRST..END, with two integers. */
bool interval_parse(const char *text, int64_t *first, int64_t *end);

#endif
