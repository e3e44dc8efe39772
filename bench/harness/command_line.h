/* Reads the words that the benchmarks' command lines have in common, or exits with a message. */
#ifndef BENCH_HARNESS_COMMAND_LINE_H
#define BENCH_HARNESS_COMMAND_LINE_H

#include <stdbool.h>
#include <stddef.h>

enum { EXIT_USAGE = 2, MAX_LIMIT_SECONDS = 3600 };

/* A whole number from 1 to `most`. */
unsigned command_line_count(const char *text, long most);

/* Sets chosen[row] for the rows whose names match a pattern, or for all if there is no pattern.
 * `patterns` ends with NULL. */
void command_line_choose(char *const *patterns, const char *(*name_of)(size_t row),
                         size_t row_count, bool *chosen);

/* Ends the program after --help, or after an option that getopt has refused. */
_Noreturn void command_line_show_usage(const char *usage, bool asked_for);

#endif
