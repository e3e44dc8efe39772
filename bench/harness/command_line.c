/* Reads the words that the benchmarks' command lines have in common, or exits with a message. */
#include "command_line.h"

#include <err.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

unsigned command_line_count(const char *text, long most)
{
    char *end;
    long count = strtol(text, &end, 10);
    if (*end || count < 1 || count > most) {
        errx(EXIT_USAGE, "'%s' is not a whole number from 1 to %ld", text, most);
    }
    return (unsigned)count;
}

void command_line_choose(char *const *patterns, const char *(*name_of)(size_t row),
                         size_t row_count, bool *chosen)
{
    for (size_t row = 0; row < row_count; row++) {
        chosen[row] = !*patterns;
    }
    for (; *patterns; patterns++) {
        bool known = false;
        for (size_t row = 0; row < row_count; row++) {
            if (fnmatch(*patterns, name_of(row), 0) == 0) {
                chosen[row] = known = true;
            }
        }
        if (!known) {
            errx(EXIT_USAGE, "--list has no row '%s'", *patterns);
        }
    }
}

_Noreturn void command_line_show_usage(const char *usage, bool asked_for)
{
    fputs(usage, asked_for ? stdout : stderr);
    exit(asked_for ? EXIT_SUCCESS : EXIT_USAGE);
}
