/* Finds the known word that is nearest to a misspelt one. */
#ifndef CLI_SUPPORT_NEAREST_H
#define CLI_SUPPORT_NEAREST_H

#include "support/terminal.h"

/* Start with the word alone, then offer it each known word. */
typedef struct nearest {
    const char *word;
    const char *best;
    size_t distance;
} nearest;

void nearest_offer(nearest *search, const char *known);

/* The end of a message, such as `; did you mean "range"?`. Empty if no word was near. */
phrase nearest_hint(const nearest *search);

#endif
