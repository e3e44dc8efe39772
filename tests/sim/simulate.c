/* Runs a range of seeds: simulate [-v] FIRST [COUNT]. With -v it tells the story of each. */
#include "sim/simulation.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_FAILURES = 20, SECONDS_FOR_A_SEED = 15, SEEDS_FOR_COVERAGE = 1000 };

static char replay[200];

static void name_the_seed(int signal_number)
{
    if (write(STDERR_FILENO, replay, strlen(replay)) < 0) {
        _exit(EXIT_FAILURE);
    }
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers look for these names. */
const char *__asan_default_options(void)
{
    return "abort_on_error=1";
}

const char *__ubsan_default_options(void)
{
    return "abort_on_error=1";
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void catch_crashes(void)
{
    signal(SIGABRT, name_the_seed);
    signal(SIGALRM, name_the_seed);
#ifndef __SANITIZE_ADDRESS__
    signal(SIGSEGV, name_the_seed);
    signal(SIGFPE, name_the_seed);
#endif
}

static void add(findings *total, const findings *found)
{
    total->commands += found->commands;
    total->split_launches += found->split_launches;
    total->packed_arguments += found->packed_arguments;
    total->scattered_arguments += found->scattered_arguments;
    total->sliced_arguments += found->sliced_arguments;
    for (size_t status = 0; status < STATUS_COUNT; status++) {
        total->endings[status] += found->endings[status];
    }
    for (size_t seen = 0; seen < TREATMENT_COUNT; seen++) {
        total->seeds_with[seen] += found->seeds_with[seen];
    }
}

/* A generator that stopped reaching the hard cases would pass for ever. */
static bool reaches_everything(const findings *total)
{
    static const cw_status endings[] = {CW_OK,
                                        CW_CANCELLED,
                                        CW_ERROR_NO_MEMORY,
                                        CW_ERROR_UNDEFINED,
                                        CW_ERROR_TOO_LARGE,
                                        CW_ERROR_TASK,
                                        CW_ERROR_DRIVER,
                                        CW_ERROR_DEVICE_LOST,
                                        CW_ERROR_DEVICE_FAULT,
                                        CW_ERROR_DEADLOCK};
    bool reaches = total->split_launches && total->sliced_arguments && total->scattered_arguments;
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        reaches = reaches && total->endings[endings[i]];
    }
    for (size_t seen = 0; seen < TREATMENT_COUNT; seen++) {
        reaches = reaches && total->seeds_with[seen] >= SEEDS_FOR_COVERAGE / 100;
    }
    return reaches;
}

static void summarise(const findings *total)
{
    printf("%zu commands, %zu parts of split launches, %zu slices, %zu packed, %zu in cells\n",
           total->commands, total->split_launches, total->sliced_arguments, total->packed_arguments,
           total->scattered_arguments);
    const size_t *with = total->seeds_with;
    printf("seeds with bands: %zu, across runs %zu; with staggers: %zu, across runs %zu\n",
           with[SEEN_BAND], with[SEEN_BAND_OF_RUNS], with[SEEN_STAGGER],
           with[SEEN_STAGGER_OF_RUNS]);
    for (size_t status = 0; status < STATUS_COUNT; status++) {
        if (total->endings[status]) {
            printf("%12zu runs and accesses: %s\n", total->endings[status],
                   cw_status_text((cw_status)status));
        }
    }
}

int main(int count, char **arguments)
{
    bool narrates = count > 1 && strcmp(arguments[1], "-v") == 0;
    char **numbers = arguments + 1 + narrates;
    if (!numbers[0]) {
        fprintf(stderr, "usage: %s [-v] FIRST_SEED [COUNT]\n", arguments[0]);
        return 2;
    }
    uint64_t first = strtoull(numbers[0], NULL, 10);
    uint64_t seeds = numbers[1] ? strtoull(numbers[1], NULL, 10) : 1;
    setvbuf(stdout, NULL, _IOLBF, 0);
    catch_crashes();

    findings total = {0};
    size_t failures = 0;
    uint64_t done = 0;
    for (; done < seeds && failures < MOST_FAILURES; done++) {
        snprintf(replay, sizeof replay, "replay with: %.150s -v %" PRIu64 "\n", arguments[0],
                 first + done);
        alarm(SECONDS_FOR_A_SEED);
        findings found = simulate(&(simulation){.seed = first + done, .narrates = narrates});
        add(&total, &found);
        if (found.kind != VIOLATION_NONE) {
            printf("%s; %s", found.message, replay);
            failures++;
        }
    }
    printf("%" PRIu64 " seeds, %zu failed\n", done, failures);
    summarise(&total);
    if (done >= SEEDS_FOR_COVERAGE && !reaches_everything(&total)) {
        printf("the seeds no longer reach every kind of ending, splits and slices\n");
        failures++;
    }
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
