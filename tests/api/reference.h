/* Runs a plan on the host, one task and one work-item at a time. */
#ifndef TESTS_API_REFERENCE_H
#define TESTS_API_REFERENCE_H

#include "support/plan.h"

#include "api/work_item.h"

typedef struct reference {
    uint32_t words[PLAN_MAX_DATA][4 * PLAN_MAX_ELEMENTS];
    bool written[PLAN_MAX_DATA][PLAN_MAX_ELEMENTS];
} reference;

recipe recipe_of(const plan *of, const plan_task *task);

void reference_run(reference *state, const plan *of, size_t number, uint32_t salt);

/* Copies between a whole array and the view of a box of it. */
void copy_view(const cw_view *view, const plan_data *data, uint32_t *array, bool to_view);

/* The function of a plan's host tasks. */
int run_host_task(cw_call *call, void *user);

#endif
