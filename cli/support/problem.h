/* What went wrong, with the exit status that it earns. */
#ifndef CLI_SUPPORT_PROBLEM_H
#define CLI_SUPPORT_PROBLEM_H

#include "support/memory.h"

#include <clweave/types.h>

/* The exit statuses; of several, the highest wins. */
typedef enum outcome {
    OUTCOME_DONE = 0,
    OUTCOME_FAILED = 1,
    OUTCOME_MISTAKE = 2,
    OUTCOME_INTERRUPTED = 130
} outcome;

/* All zero is no problem. Only the first one is kept. */
typedef struct problem {
    outcome outcome;
    cw_status status; /* if the library reported it */
    bool of_job;      /* no item of a batch can be to blame, so the batch stops */
    const char *file; /* of the job, if the problem has a place in it */
    unsigned line;
    char *text;
} problem;

static inline outcome worse(outcome a, outcome b)
{
    return a > b ? a : b;
}

PRINTF_LIKE(3) void problem_record(problem *trouble, outcome result, const char *format, ...);

/* Records a problem, and is false. A macro, so that static analysis sees the value. */
#define fail(...) (problem_record(__VA_ARGS__), false)

/* Records what the library reported, and returns false. */
bool fail_with_status(problem *trouble, cw_status status, const char *message);

/* Puts "CONTEXT: " before the text. */
PRINTF_LIKE(2) void problem_prefix(problem *trouble, const char *format, ...);

PRINTF_LIKE(2) void problem_append(problem *trouble, const char *format, ...);

/* What a trace is to say of it: CW_OK, CW_CANCELLED, or an error. */
static inline cw_status problem_status(const problem *trouble)
{
    if (trouble->outcome == OUTCOME_DONE || trouble->outcome == OUTCOME_INTERRUPTED) {
        return trouble->outcome == OUTCOME_DONE ? CW_OK : CW_CANCELLED;
    }
    return CW_ERROR_TASK;
}

void problem_print(const problem *trouble);

/* Prints the problem, if there is one, clears it and returns its outcome. */
outcome problem_report(problem *trouble);
void problem_clear(problem *trouble);

#endif
