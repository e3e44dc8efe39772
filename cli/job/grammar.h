/* The keys that a job may have, and the kind of value that each takes. */
#ifndef CLI_JOB_GRAMMAR_H
#define CLI_JOB_GRAMMAR_H

#include "job/document.h"

/* Checks the whole job, also the parts that will not run. The code that reads a job relies on it:
 * required keys are there, and values are of the right kind. */
bool grammar_check(const node *root, problem *trouble);

#endif
