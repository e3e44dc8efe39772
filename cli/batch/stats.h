/* What a run did, as the JSON of --stats and as the closing table. */
#ifndef CLI_BATCH_STATS_H
#define CLI_BATCH_STATS_H

#include "support/problem.h"

#include <clweave/clweave.h>

#include <jansson.h>
#include <stdio.h>

typedef struct tally {
    size_t done;
    size_t skipped;
    size_t failed;
} tally;

static inline size_t tally_total(tally items)
{
    return items.done + items.skipped + items.failed;
}

/* Takes any bytes. */
json_t *text_to_json(const char *text);

/* The integer at `key`, or 0. */
size_t count_in(const json_t *object, const char *key);

json_t *tally_to_json(tally items);
tally tally_from_json(const json_t *items);

/* One entry of the statistics' list of failed items. */
json_t *stats_failure(size_t position, const char *name, const char *message);

/* A new list of such entries, in the order of their items. */
json_t *stats_sort_failures(const json_t *failures);

const char *device_kind_name(cw_device_kind kind);

/* An array with an object for each device, with its figures times `scale`. Empty for NULL. */
json_t *stats_of_devices(cw_runtime *runtime, double scale);

/* Prints such an array as a table. */
void stats_print_devices(FILE *file, const json_t *devices, double seconds);

/* An output_writer for any JSON value. */
bool write_json(FILE *file, const void *value, problem *trouble);

#endif
