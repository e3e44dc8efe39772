/* Runs a launch on the real devices. */
#include "generated/driver.h"

running running_of(const char *source)
{
    bool needs_variants = strstr(source, "get_group_id") || strstr(source, "get_global_offset") ||
                          strstr(source, "get_global_size") || strstr(source, "get_num_groups");
    return needs_variants ? RUNS_IN_VARIANTS : RUNS_AS_BUILT;
}

/* Atomics of one kind give the same in any order, unless their results are used. */
static bool commute(const touch *one, const touch *other)
{
    return one->kind == other->kind && one->kind != TOUCH_WRITE && one->kind != TOUCH_EXCHANGE &&
           (one->kind == TOUCH_READ || one->is_signed == other->is_signed);
}

/* Besides work-items, a compiler may reorder accesses of different types. */
static bool is_determinate(const subject *of)
{
    /* For each byte: its first touch, and how the later ones have differed from that. */
    enum { SHARED = 1, UNORDERED = 2, PUNNED = 4 };
    static const touch *firsts[POINTER_COUNT][ARRAY_REACH];
    static uint8_t differences[POINTER_COUNT][ARRAY_REACH];
    for (size_t i = 0; i < POINTER_COUNT; i++) {
        memset(firsts[i], 0, of->record.reach[i] * sizeof firsts[i][0]);
        memset(differences[i], 0, of->record.reach[i]);
    }
    for (size_t i = 0; i < of->record.touch_count; i++) {
        const touch *one = &of->record.touches[i];
        size_t used = of->run.array_of[one->position];
        for (size_t at = one->offset; at < one->offset + one->bytes; at++) {
            const touch *first = firsts[used][at];
            if (!first) {
                firsts[used][at] = one;
                continue;
            }
            uint8_t *found = &differences[used][at];
            *found |= memcmp(first->item, one->item, sizeof one->item) != 0 ? SHARED : 0;
            *found |= commute(first, one) ? 0 : UNORDERED;
            *found |= first->flavour != one->flavour ? PUNNED : 0;
            if ((*found & UNORDERED) && (*found & (SHARED | PUNNED))) {
                return false;
            }
        }
    }
    return true;
}

static bool compare(const subject *of, const trial *added, uint8_t (*hosts)[ARRAY_ROOM],
                    size_t split)
{
    for (size_t i = 0; i < POINTER_COUNT; i++) {
        const array *held = &of->run.arrays[i];
        for (size_t at = 0; of->run.array_of[i] == i && at < array_bytes(held); at++) {
            int expected =
                at < of->record.reach[i] ? of->record.contents[i][at] : held->initial[at];
            if (hosts[i][at] != expected) {
                return report(of, added, NULL,
                              "in %zu part(s), byte %zu of argument %zu ends as %d and not as %d",
                              split, at, i, hosts[i][at], expected);
            }
        }
    }
    return true;
}

static bool run_in_parts(const subject *of, size_t split)
{
    static _Alignas(128) uint8_t hosts[POINTER_COUNT][ARRAY_ROOM];
    for (size_t i = 0; i < POINTER_COUNT; i++) {
        if (of->run.array_of[i] == i) {
            memcpy(hosts[i], of->run.arrays[i].initial, array_bytes(&of->run.arrays[i]));
        }
    }
    trial added;
    prepare_trial(&added, of->runtime, &of->run, hosts);
    bool is_right = add_task(&added, of->runtime, of->kernel, &of->run, split) &&
                    cw_graph_run(added.graph) == CW_OK;
    is_right = is_right ? compare(of, &added, hosts, split)
                        : report(of, &added, NULL, "in %zu part(s), it does not run: %s", split,
                                 cw_graph_error(added.graph));
    release_trial(&added);
    return is_right;
}

bool check_on_driver(subject *of, bool can_split, tally *counts)
{
    /* A large offset would take a build of its own. */
    if (of->run.offset[0] >= UINT8_MAX || !is_determinate(of)) {
        return true;
    }

    /* Each offset, and each size of three axes, can take a build of its own. */
    if (of->running == RUNS_IN_VARIANTS && (of->run.has_offset || of->run.rank == 3)) {
        can_split &= roll_percent(&of->dice, 1);
    }
    of->stage = "on the driver";
    counts->of[COUNT_RUN]++;
    counts->of[COUNT_RUN_SPLIT] += can_split;

    /* The parts go first, so that they cannot find the right bytes in a reused block. */
    return (!can_split || run_in_parts(of, roll_between(&of->dice, 2, 5))) &&
           run_in_parts(of, CW_SPLIT_OFF);
}
