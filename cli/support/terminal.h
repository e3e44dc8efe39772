/* Messages and the progress line on standard error, from any thread. */
#ifndef CLI_SUPPORT_TERMINAL_H
#define CLI_SUPPORT_TERMINAL_H

#include "support/memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* A few words by value, for use inside a message. */
typedef struct phrase {
    char text[160];
} phrase;

PRINTF_LIKE(1) phrase phrase_of(const char *format, ...);
phrase bytes_phrase(uint64_t bytes);
phrase seconds_phrase(double seconds);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* A copy to free, with \xNN for each control character, and for each byte beyond ASCII if asked. */
char *spell_out(const char *text, bool only_ascii);

/* Writes a line. Control characters, which a file's name may hold, are spelled out. */
PRINTF_LIKE(2) void print_line(FILE *file, const char *format, ...);
#define say(...) print_line(stderr, __VA_ARGS__)

/* Says it only the first time that it is called with this `topic`, whichever item that is for. */
PRINTF_LIKE(2) void warn_once(const char *topic, const char *format, ...);

/* Shows `text` in place of the last progress line, until the next message. For terminals only. */
void show_progress(const char *text);

#endif
