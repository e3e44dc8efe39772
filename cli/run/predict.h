/* Runs a job's items on a simulated runtime. */
#ifndef CLI_RUN_PREDICT_H
#define CLI_RUN_PREDICT_H

#include "run/session.h"

typedef struct prediction {
    double seconds; /* for all items */
    size_t items;   /* that were simulated */
    double scale;   /* from those to all */
    size_t guessed_launches;
    bool has_until;
} prediction;

bool predict(session *all, prediction *result, problem *trouble);

#endif
