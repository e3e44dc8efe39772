/* Finds a kernel that reads an array which it declares as a reduction.
 *
 * The launch is run from two starts of that array, the usual one and a shifted one. What it adds to
 * a sum must be the same from both, as must a minimum or maximum that replaces both, and all of its
 * other outputs. The order of atomic operations can change those too, so a difference counts only
 * if it follows the start through many further launches. */
#include "check/probe.h"

#include "common/half.h"

#include <stdlib.h>

enum { MOST_SUSPECTS = 256 };

/* A value that differed, and its bits from the usual start and from the shifted one. */
typedef struct suspect {
    const cwi_copy *copy;
    size_t at;
    size_t bytes;
    uint64_t bits[2];
} suspect;

typedef struct trial {
    cwi_scratch *scratch;
    cwi_copy *copy;
    const unsigned char *starts[2];
    suspect suspects[MOST_SUSPECTS];
    size_t count;
} trial;

static uint64_t bits_at(const void *memory, size_t at, size_t bytes)
{
    uint64_t bits = 0;
    memcpy(&bits, (const char *)memory + at, bytes);
    return bits;
}

static double real_of(cw_type type, uint64_t bits)
{
    union {
        uint64_t bits;
        float single;
        double real;
    } value = {bits};
    return type == CW_F64   ? value.real
           : type == CW_F32 ? value.single
                            : cwi_from_half((uint16_t)bits);
}

/* An integer sum starts at 1, which is safe as an index. A sum of floats starts so high that it
 * absorbs what is added, whatever the order. A minimum or maximum starts one step further on. */
static uint64_t shifted(const cwi_copy *copy, uint64_t usual)
{
    static const uint64_t large[] = {
        [CW_F16] = 0x7000, [CW_F32] = 0x6f000000, [CW_F64] = 0x5f00000000000000};
    cw_type type = copy->data->type;
    if (copy->access->mode == CW_REDUCE_SUM) {
        return cwi_is_float(type) ? large[type] : 1;
    }
    if (cwi_is_float(type)) {
        /* Changes the lowest bit of the exponent, which no rounding hides. */
        static const unsigned fraction_bits[] = {[CW_F16] = 10, [CW_F32] = 23, [CW_F64] = 52};
        return isnan(real_of(type, usual)) ? 0 : usual ^ UINT64_C(1) << fraction_bits[type];
    }
    return usual ^ 1;
}

/* Whether the two results of one value of the reduction can have come from accumulating alone. */
static bool accumulates(const cwi_copy *copy, const uint64_t start[2], const uint64_t end[2])
{
    cw_type type = copy->data->type;
    bool is_float = cwi_is_float(type);
    if (copy->access->mode != CW_REDUCE_SUM) {
        return end[0] == start[0] || end[1] == start[1] || end[0] == end[1] ||
               (is_float && !islessgreater(real_of(type, end[0]), real_of(type, end[1])));
    }
    if (!is_float) {
        return (end[1] - start[1] - end[0]) << (64 - 8 * cw_type_bytes(type)) == 0;
    }
    double large = real_of(type, start[1]);
    double added = fabs(real_of(type, end[0]));
    return type == CW_F16 || !(added < large / 1024) ||
           fabs(real_of(type, end[1]) - large) < large / 64;
}

static bool run_from(trial *job, bool shift)
{
    job->copy->start = job->starts[shift];
    return cwi_scratch_run(job->scratch, 0, 0);
}

static bool accumulates_at(const trial *job, size_t at, const uint64_t end[2])
{
    size_t bytes = cw_type_bytes(job->copy->data->type);
    const uint64_t start[2] = {job->starts[0] ? bits_at(job->starts[0], at, bytes) : 0,
                               bits_at(job->starts[1], at, bytes)};
    return accumulates(job->copy, start, end);
}

static void suspect_reduction(trial *job)
{
    const cwi_copy *copy = job->copy;
    size_t bytes = cw_type_bytes(copy->data->type);
    for (size_t at = 0; at < copy->data->bytes && job->count < MOST_SUSPECTS / 2; at += bytes) {
        const uint64_t end[2] = {bits_at(copy->reference, copy->front + at, bytes),
                                 bits_at(copy->buffer.host, copy->front + at, bytes)};
        if (!accumulates_at(job, at, end)) {
            job->suspects[job->count++] =
                (suspect){copy, copy->front + at, bytes, {end[0], end[1]}};
        }
    }
}

static void suspect_output(trial *job, const cwi_copy *copy)
{
    const unsigned char *result = copy->buffer.host;
    for (size_t i = 0; i < copy->writable.count; i++) {
        const cwi_stretch *stretch = &copy->writable.items[i];
        for (size_t at = stretch->start; at < stretch->end && job->count < MOST_SUSPECTS; at++) {
            if (result[at] != copy->reference[at]) {
                job->suspects[job->count++] =
                    (suspect){copy, at, 1, {copy->reference[at], result[at]}};
            }
        }
    }
}

/* The reduction's own values differ between the starts anyway, and a sum of floats in each launch.
 */
static bool follows_start(const trial *job, const suspect *one, bool shift)
{
    uint64_t bits = bits_at(one->copy->buffer.host, one->at, one->bytes);
    if (one->copy != job->copy) {
        return (bits == one->bits[1]) == shift;
    }
    const uint64_t end[2] = {shift ? one->bits[0] : bits, shift ? bits : one->bits[1]};
    return one->copy->access->mode == CW_REDUCE_SUM && cwi_is_float(one->copy->data->type)
               ? !accumulates_at(job, one->at - one->copy->front, end)
               : bits == one->bits[shift];
}

/* Keeps those that have the shifted start's value in every launch from it, and in no other. */
static bool confirm(trial *job)
{
    for (size_t round = 0; round < CWI_CONFIRMATIONS && job->count > 0; round++) {
        bool shift = CWI_CONFIRMATION_ORDER >> round & 1;
        if (!run_from(job, shift)) {
            return false;
        }
        size_t kept = 0;
        for (size_t i = 0; i < job->count; i++) {
            if (follows_start(job, &job->suspects[i], shift)) {
                job->suspects[kept++] = job->suspects[i];
            }
        }
        job->count = kept;
    }
    return true;
}

static bool compare_starts(trial *job)
{
    cwi_scratch *scratch = job->scratch;
    if (!run_from(job, true)) {
        return false;
    }
    suspect_reduction(job);
    for (const cwi_copy *other = scratch->copies; other < scratch->copies + scratch->count;
         other++) {
        if (other != job->copy) {
            suspect_output(job, other);
        }
    }
    return confirm(job) &&
           (job->count == 0 ||
            cwi_report_reduction(scratch, job->copy, job->suspects[0].copy, job->suspects[0].at));
}

static bool probe_reduction(cwi_scratch *scratch, cwi_copy *copy)
{
    unsigned char *start = cwi_alloc(copy->data->bytes, 1);
    if (!start) {
        cwi_fail_memory(scratch->error);
        return false;
    }
    size_t bytes = cw_type_bytes(copy->data->type);
    for (size_t at = 0; at < copy->data->bytes; at += bytes) {
        uint64_t bits = shifted(copy, bits_at(copy->contents, at, bytes));
        memcpy(start + at, &bits, bytes);
    }
    trial job = {.scratch = scratch, .copy = copy, .starts = {copy->start, start}};
    bool good = compare_starts(&job);
    copy->start = job.starts[0];
    free(start);
    return good;
}

/* One that another argument reads has been declared as read. Bytes may stand for any type. */
bool cwi_probe_reductions(cwi_scratch *scratch)
{
    for (cwi_copy *copy = scratch->copies; copy < scratch->copies + scratch->count; copy++) {
        if (cwi_mode_reduces(copy->access->mode) && copy->readable.count == 0 &&
            copy->period == cw_type_bytes(copy->data->type) && !probe_reduction(scratch, copy)) {
            return false;
        }
    }
    return true;
}
