/* Hands out the items, each once, and gathers what became of them. */
#include "batch/dealer.h"

#include "batch/ranks.h"

#include <stdlib.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 200 };

void dealer_start(dealer *deck, size_t total)
{
    *deck = (dealer){
        .total = total,
        .next = smaller(ranks_count(), total),
        .has_own = ranks_own() < total,
        .tallies = allocate(ranks_count(), sizeof *deck->tallies),
        .devices = allocated(json_array()),
        .failures = allocated(json_array()),
    };
    for (size_t rank = 0; rank < ranks_count(); rank++) {
        json_array_append_new(deck->devices, json_array());
    }
}

void dealer_clear(dealer *deck)
{
    free(deck->tallies);
    json_decref(deck->devices);
    json_decref(deck->failures);
}

bool dealer_is_empty(const dealer *deck)
{
    return deck->is_stopped || (deck->next == deck->total && !deck->has_own);
}

/* Towards the end a rank gets less than its window, so that it cannot sit on items while another is
 * idle. */
static size_t deal(dealer *deck, const request *wish, size_t *first)
{
    size_t left = dealer_is_empty(deck) ? 0 : deck->total - deck->next;
    size_t count = smaller(wish->room, left);
    if (ranks_count() > 1) {
        size_t share = larger(wish->devices, left / ranks_count() / 2);
        count = smaller(count, share - smaller(wish->active, share));
    }
    *first = deck->next;
    deck->next += count;
    return count;
}

static void send_message(size_t to, json_t *message)
{
    char *text = allocated(json_dumps(allocated(message), JSON_COMPACT));
    ranks_send(to, text);
    free(text);
    json_decref(message);
}

static json_t *receive_message(size_t *from)
{
    char *text = ranks_receive(from);
    json_t *message = text ? allocated(json_loads(text, 0, NULL)) : NULL;
    free(text);
    return message;
}

size_t dealer_take(dealer *deck, const request *wish, size_t *first)
{
    if (deck->has_own) {
        deck->has_own = false;
        *first = ranks_own();
        return 1;
    }
    if (ranks_own() == 0) {
        return deal(deck, wish, first);
    }
    send_message(0, json_pack("{sI sI sI so}", "active", (json_int_t)wish->active, "room",
                              (json_int_t)wish->room, "devices", (json_int_t)wish->devices, "items",
                              tally_to_json(wish->items)));
    size_t from = 0;
    json_t *answer = receive_message(&from);
    for (; !answer; answer = receive_message(&from)) {
        usleep(POLL_MICROSECONDS);
    }
    *first = count_in(answer, "first");
    deck->is_stopped = json_is_true(json_object_get(answer, "empty"));
    size_t count = count_in(answer, "count");
    json_decref(answer);
    return count;
}

static void answer(dealer *deck, size_t rank, const json_t *message)
{
    deck->tallies[rank] = tally_from_json(json_object_get(message, "items"));
    if (json_object_get(message, "outcome")) {
        deck->finished++;
        deck->worst = worse(deck->worst, (outcome)count_in(message, "outcome"));
        deck->is_stopped |= deck->worst > OUTCOME_FAILED;
        json_array_set(deck->devices, rank, json_object_get(message, "devices"));
        json_array_extend(deck->failures, json_object_get(message, "failures"));
        return;
    }
    request wish = {.active = count_in(message, "active"),
                    .room = count_in(message, "room"),
                    .devices = count_in(message, "devices")};
    size_t first = 0;
    size_t count = deal(deck, &wish, &first);
    send_message(rank, json_pack("{sI sI sb}", "first", (json_int_t)first, "count",
                                 (json_int_t)count, "empty", dealer_is_empty(deck)));
}

bool dealer_serve(dealer *deck)
{
    if (ranks_own() != 0) {
        return false;
    }
    size_t rank = 0;
    for (json_t *message = receive_message(&rank); message; message = receive_message(&rank)) {
        answer(deck, rank, message);
        json_decref(message);
    }
    return deck->finished + 1 < ranks_count();
}

void dealer_finish(tally items, json_t *devices, json_t *failures, outcome result)
{
    send_message(0, json_pack("{so sO sO si}", "items", tally_to_json(items), "devices", devices,
                              "failures", failures, "outcome", (int)result));
}

tally dealer_tally(const dealer *deck, tally own)
{
    for (size_t rank = 1; rank < ranks_count(); rank++) {
        own.done += deck->tallies[rank].done;
        own.skipped += deck->tallies[rank].skipped;
        own.failed += deck->tallies[rank].failed;
    }
    return own;
}
