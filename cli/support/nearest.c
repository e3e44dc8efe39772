/* Finds the known word that is nearest to a misspelt one. */
#include "support/nearest.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { COMPARED_LETTERS = 40 };

/* The insertions, deletions, changes and exchanges of neighbours that turn `a` into `b`. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, COMPARED_LETTERS);
    size_t columns = strnlen(b, COMPARED_LETTERS);
    size_t cost[COMPARED_LETTERS + 1][COMPARED_LETTERS + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t change = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            size_t gap = smaller(cost[i - 1][j], cost[i][j - 1]) + 1;
            cost[i][j] = smaller(cost[i - 1][j - 1] + change, gap);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
            }
        }
    }
    return cost[rows][columns];
}

/* A slip of one letter in three, or one word as the start of the other. Anything further away would
 * point at a word that has nothing to do with it. */
static bool is_related(const char *word, const char *known, size_t distance)
{
    size_t shorter = smaller(strlen(word), strlen(known));
    return distance * 3 <= strlen(word) || (distance == 1 && strlen(word) > 1) ||
           (shorter >= 3 && strncasecmp(word, known, shorter) == 0);
}

void nearest_offer(nearest *search, const char *known)
{
    size_t distance = edit_distance(search->word, known);
    if (is_related(search->word, known, distance) &&
        (!search->best || distance < search->distance)) {
        search->best = known;
        search->distance = distance;
    }
}

phrase nearest_hint(const nearest *search)
{
    return search->best ? phrase_of("; did you mean \"%s\"?", search->best) : (phrase){""};
}
