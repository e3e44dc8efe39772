/* What a job saves once for all its items: a table, and data that is combined across them. */
#ifndef CLI_ITEMS_RESULTS_H
#define CLI_ITEMS_RESULTS_H

#include "items/item.h"

typedef enum combination {
    COMBINE_SUM,
    COMBINE_MIN,
    COMBINE_MAX,
    COMBINE_MEAN,
    COMBINE_STACK
} combination;

/* Data with `across_items`. */
typedef struct combined_array {
    const char *name;
    size_t position; /* in the job's `data` */
    combination how;
    output_file file;
    shape layout;        /* that each item's array must have */
    format_output saved; /* the shape of the file's array, without its elements */
} combined_array;

/* All zero has no results. */
typedef struct result_plan {
    const char *table; /* its path, or NULL */
    combined_array *arrays;
    size_t array_count;
    uint64_t shapes; /* a digest of the arrays' layouts */
} result_plan;

/* The path of the first result, or NULL if there is none. */
const char *result_plan_first_path(const result_plan *plan);

/* Settles the files, which must not depend on the item. The plan is kept in the item's memory. */
bool result_plan_locate(result_plan *plan, item *subject);

/* Takes the layouts from a described item, and checks that their results can be saved. */
bool result_plan_describe(result_plan *plan, item *subject, size_t item_count);

/* Fails a described item whose arrays do not have the plan's layouts. */
bool result_plan_check(const result_plan *plan, item *subject);

#endif
