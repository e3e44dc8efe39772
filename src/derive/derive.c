/* Derives all the arguments of a launch. */
#include "base/hash.h"
#include "derive/internal.h"

typedef CWI_ARRAY(cwi_region) region_list;

static bool derive_arguments(cwi_deriver *job, cwi_derived_argument *arguments,
                             region_list *regions)
{
    const cwi_code_facts *facts = job->evaluator.facts;
    const cwi_given_launch *launch = job->evaluator.launch;
    size_t past = 0;
    for (size_t parameter = 0; parameter < facts->parameter_count; parameter++) {
        size_t first = past;
        while (past < facts->accesses.count && facts->accesses.items[past].parameter == parameter) {
            past++;
        }
        arguments[parameter] = (cwi_derived_argument){.apart_axes = 7, .woven_axes = 7};
        if (first == past || launch->arguments[parameter].role < CWI_NULL_POINTER) {
            continue;
        }
        arguments[parameter] = cwi_derive_argument(job, first, past);
        arguments[parameter].first_region = (uint32_t)regions->count;
        for (size_t i = 0; i < job->pieces.count; i++) {
            if (!CWI_PUSH(*regions, job->pieces.items[i])) {
                return false;
            }
        }
    }
    return true;
}

static uint64_t digest_of(const cwi_code_facts *facts, const cwi_derived_argument *arguments,
                          const region_list *regions)
{
    uint64_t digest = CWI_HASH_START;
    for (size_t i = 0; i < facts->parameter_count; i++) {
        digest = cwi_hash_word(digest,
                               (uint64_t)arguments[i].region_count << 8 | arguments[i].woven_axes);
    }
    for (size_t i = 0; i < regions->count; i++) {
        uint64_t words[sizeof(cwi_pattern) / sizeof(uint64_t)];
        memcpy(words, &regions->items[i].pattern, sizeof words);
        digest = cwi_hash_word(digest, regions->items[i].mode);
        for (size_t word = 0; word < sizeof words / sizeof *words; word++) {
            digest = cwi_hash_word(digest, words[word]);
        }
    }
    return digest;
}

cwi_derivation *cwi_derive(const cwi_code_facts *facts, const cwi_given_launch *launch)
{
    size_t argument_bytes = (facts->parameter_count * sizeof(cwi_derived_argument) + 7) / 8 * 8;
    size_t value_bytes = facts->nodes.count * sizeof(cwi_evaluated);
    cwi_deriver *job = cwi_realloc(NULL, sizeof *job + value_bytes + argument_bytes, 1);
    if (!job) {
        return NULL;
    }
    job->evaluator.facts = facts;
    job->evaluator.launch = launch;
    job->evaluator.values = (void *)(job + 1);
    job->outside = job->undeclared = (cwi_witness){0};
    cwi_evaluator_open(&job->evaluator);
    cwi_derived_argument *arguments = (void *)(job->evaluator.values + facts->nodes.count);
    region_list regions = {0};
    cwi_derivation *result = NULL;
    size_t bytes = sizeof *result + argument_bytes;
    if (derive_arguments(job, arguments, &regions)) {
        bytes += regions.count * sizeof(cwi_region);
        result = cwi_realloc(NULL, bytes, 1);
    }
    if (result) {
        *result = (cwi_derivation){bytes,
                                   digest_of(facts, arguments, &regions),
                                   job->outside,
                                   job->undeclared,
                                   (void *)(result + 1),
                                   (void *)((char *)(result + 1) + argument_bytes)};
        memcpy(result->arguments, arguments, facts->parameter_count * sizeof *arguments);
        for (size_t i = 0; i < regions.count; i++) {
            result->regions[i] = regions.items[i];
        }
    }
    free(regions.items);
    free(job);
    return result;
}
