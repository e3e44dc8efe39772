/* Hands out the items, each once, and gathers what became of them.
 *
 * Items are numbered from 0 among those of this shard. Each rank starts on the item of its own
 * number. Then rank 0 keeps the count, and the others ask it whenever they have room. For the main
 * thread only. */
#ifndef CLI_BATCH_DEALER_H
#define CLI_BATCH_DEALER_H

#include "batch/stats.h"

typedef struct dealer {
    size_t total;
    size_t next;
    bool has_own;    /* the rank's first item is still to be taken */
    bool is_stopped; /* nothing more is handed out */

    /* What rank 0 has heard from the others */
    tally *tallies;  /* by rank */
    json_t *devices; /* an array of arrays, by rank */
    json_t *failures;
    size_t finished;
    outcome worst;
} dealer;

/* What a rank has and wants. */
typedef struct request {
    size_t active;  /* items that it is working on */
    size_t room;    /* how many more it could take */
    size_t devices; /* that it should keep busy */
    tally items;
} request;

void dealer_start(dealer *deck, size_t total);
void dealer_clear(dealer *deck);

/* Gives up to `room` items from *first on, and returns how many. */
size_t dealer_take(dealer *deck, const request *wish, size_t *first);

/* Whether no item will ever come. */
bool dealer_is_empty(const dealer *deck);

/* On rank 0, answers the ranks that have asked; call it often. Returns whether some have still not
 * finished. */
bool dealer_serve(dealer *deck);

/* On another rank, tells rank 0 that it has finished, and how. */
void dealer_finish(tally items, json_t *devices, json_t *failures, outcome result);

/* `own`, with what the other ranks have reported. */
tally dealer_tally(const dealer *deck, tally own);

#endif
