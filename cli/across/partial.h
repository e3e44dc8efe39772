/* The accumulators of a group of items, with the list of those items, in memory and as a file. */
#ifndef CLI_ACROSS_PARTIAL_H
#define CLI_ACROSS_PARTIAL_H

#include "items/results.h"

#define PARTIAL_ENDING ".partial"

typedef struct partial {
    const result_plan *plan;
    void **accumulators; /* for each of the plan's arrays; NULL for a stack */
    uint64_t *members;   /* the identities of the items */
    size_t count;
} partial;

/* The values of one item's array. */
size_t combined_values(const combined_array *combined);

/* Of all the accumulators. */
size_t partial_bytes(const result_plan *plan);

/* With no item. Destroy it also after a failure. */
bool partial_create(partial *group, const result_plan *plan, problem *trouble);
void partial_destroy(partial *group);

void partial_empty(partial *group);
void partial_add_member(partial *group, uint64_t identity);

bool partial_write(const partial *group, const char *path, problem *trouble);

/* The members of a file, to free. NULL if it is not a partial of this plan's shapes. */
uint64_t *partial_read_members(const result_plan *plan, const char *path, size_t *count);

/* Adds a file's items to the group. If the file is damaged, so is the group. */
bool partial_merge(partial *group, const char *path);

#endif
