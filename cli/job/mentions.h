/* The names that parts of a job use in $(...). */
#ifndef CLI_JOB_MENTIONS_H
#define CLI_JOB_MENTIONS_H

#include "job/document.h"

/* All zero is empty. */
typedef struct mentions {
    void *names;    /* a tsearch tree, which owns them */
    void *any_case; /* another, with the first of those that differ only in case */
} mentions;

/* Adds those of every value in `tree`, which may be NULL, whether or not it is ever expanded. */
void mentions_add(mentions *set, const node *tree);

bool mentions_have(const mentions *set, const char *name);

/* The name as the job spells it, in whatever letter case, or NULL. */
const char *mentions_spelling(const mentions *set, const char *name);

void mentions_clear(mentions *set);

#endif
