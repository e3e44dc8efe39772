/* Runs some work-items with each poison in turn, and judges what they left behind.
 *
 * A write shows as a changed byte. A read shows only in that the poison changes the result, but so
 * does the order of atomic operations: a difference counts only if it follows the poison through
 * many further launches. */
#include "check/probe.h"

#include <stdlib.h>

enum { WITNESSES_PER_COPY = 256 };

/* A byte of the result that had `value` with the poison, and another without. */
typedef struct witness {
    const cwi_copy *copy;
    size_t at;
    unsigned char value;
    bool as_found; /* the launch had found that value there */
} witness;

typedef struct witnesses {
    witness *items;
    size_t count;
} witnesses;

static const unsigned char *result_of(const cwi_copy *copy)
{
    return copy->buffer.host;
}

/* The first byte in [start, end) where the two differ, or `end`. */
static size_t first_difference(const unsigned char *a, const unsigned char *b, size_t start,
                               size_t end)
{
    enum { BLOCK = 1024 };
    while (end - start > BLOCK && memcmp(a + start, b + start, BLOCK) == 0) {
        start += BLOCK;
    }
    while (start < end && a[start] == b[start]) {
        start++;
    }
    return start;
}

/* ---- Writes ---- */

static void mark_changes(unsigned char *restrict touched, const unsigned char *before,
                         const unsigned char *after, size_t count)
{
    for (size_t at = 0; at < count; at++) {
        touched[at] |= before[at] ^ after[at];
    }
}

static void note_writes(cwi_copy *copy, bool is_reference)
{
    for (size_t i = 0; i < copy->writable.count; i++) {
        size_t start = copy->writable.items[i].start;
        size_t count = copy->writable.items[i].end - start;
        mark_changes(copy->touched + start, copy->before + start, result_of(copy) + start, count);
        if (is_reference) {
            memcpy(copy->reference + start, result_of(copy) + start, count);
        }
    }
}

/* NULL if there is none. */
static const cwi_copy *find_stray_write(const cwi_scratch *scratch, size_t *at)
{
    for (const cwi_copy *copy = scratch->copies; copy < scratch->copies + scratch->count; copy++) {
        for (size_t i = 0; i <= copy->writable.count; i++) {
            size_t start = i > 0 ? copy->writable.items[i - 1].end : 0;
            size_t end =
                i < copy->writable.count ? copy->writable.items[i].start : copy->buffer.bytes;
            *at = first_difference(copy->before, result_of(copy), start, end);
            if (*at < end) {
                return copy;
            }
        }
    }
    return NULL;
}

/* The bytes that count as written once any of them is: a value, or else a whole struct or vector of
 * three, which have padding. */
static size_t written_unit(const cwi_scratch *scratch, const cwi_copy *copy)
{
    const cw_parameter *parameter = cwi_copy_parameter(scratch, copy);
    if (copy->buffer.image.rank == 0 && parameter->bytes > 0 &&
        (parameter->type == CW_RECORD || parameter->width == 3)) {
        return parameter->bytes;
    }
    return copy->data->type == CW_RECORD ? copy->data->element_bytes : copy->period;
}

static bool overlaps(const cwi_stretches *stretches, size_t *next, size_t start, size_t end)
{
    while (*next < stretches->count && stretches->items[*next].end <= start) {
        ++*next;
    }
    return *next < stretches->count && stretches->items[*next].start < end;
}

/* Where another argument reads the same elements there is no poison, and so no telling. */
static bool check_promises(cwi_scratch *scratch, const cwi_copy *copy)
{
    size_t unit = written_unit(scratch, copy);
    size_t next_readable = 0;
    for (size_t i = 0; i < copy->promised.count; i++) {
        const cwi_stretch *stretch = &copy->promised.items[i];
        size_t first = (stretch->start - copy->front + unit - 1) / unit * unit + copy->front;
        for (size_t start = first; start + unit <= stretch->end; start += unit) {
            size_t at = start;
            while (at < start + unit && !copy->touched[at]) {
                at++;
            }
            if (at == start + unit && !overlaps(&copy->readable, &next_readable, start, at)) {
                return cwi_report_fault(scratch, copy, CWI_LEFT_UNWRITTEN, start);
            }
        }
    }
    return true;
}

/* ---- Reads ---- */

/* A byte that no launch has changed differs only by its own poison. */
static void gather_witnesses(const cwi_copy *copy, witnesses *found)
{
    size_t limit = found->count + WITNESSES_PER_COPY;
    const unsigned char *result = result_of(copy);
    for (size_t i = 0; i < copy->writable.count; i++) {
        size_t end = copy->writable.items[i].end;
        size_t at = first_difference(result, copy->reference, copy->writable.items[i].start, end);
        for (; at < end && found->count < limit; at++) {
            if (copy->touched[at] && result[at] != copy->reference[at]) {
                found->items[found->count++] =
                    (witness){copy, at, result[at], result[at] == copy->before[at]};
            }
        }
    }
}

/* Keeps those that have their value in every launch with the poison, and in none without. */
static bool confirm(cwi_scratch *scratch, size_t poison, witnesses *found)
{
    for (size_t round = 0; round < CWI_CONFIRMATIONS && found->count > 0; round++) {
        bool poisoned = CWI_CONFIRMATION_ORDER >> round & 1;
        if (!cwi_scratch_run(scratch, poison, poisoned ? scratch->values : 0)) {
            return false;
        }
        size_t kept = 0;
        for (size_t i = 0; i < found->count; i++) {
            const witness *one = &found->items[i];
            unsigned char value = result_of(one->copy)[one->at];
            bool never_written = !poisoned && one->as_found && value == one->copy->before[one->at];
            if ((value == one->value) == poisoned && !never_written) {
                found->items[kept++] = *one;
            }
        }
        found->count = kept;
    }
    return true;
}

/* Poisons more or less of the buffers until one value alone makes the difference. */
static bool report_read(cwi_scratch *scratch, size_t poison, const witness *proof)
{
    size_t harmless = 0;
    size_t telling = scratch->values;
    while (telling - harmless > 1) {
        size_t middle = harmless + (telling - harmless) / 2;
        if (!cwi_scratch_run(scratch, poison, middle)) {
            return false;
        }
        *(result_of(proof->copy)[proof->at] == proof->value ? &telling : &harmless) = middle;
    }
    const cwi_copy *copy = scratch->copies;
    for (; harmless >= cwi_copy_values(copy); copy++) {
        harmless -= cwi_copy_values(copy);
    }
    return cwi_report_fault(scratch, copy, CWI_STRAY_READ, harmless * copy->period);
}

/* ---- The experiment ---- */

/* A stray write that comes only with some poison may be the effect of a stray read, as of an index:
 * reads are judged first. */
static bool try_poison(cwi_scratch *scratch, size_t poison, witnesses *found)
{
    if (!cwi_scratch_run(scratch, poison, scratch->values)) {
        return false;
    }
    size_t at = 0;
    const cwi_copy *overwritten = find_stray_write(scratch, &at);
    found->count = 0;
    for (size_t i = 0; i < scratch->count; i++) {
        note_writes(&scratch->copies[i], poison == 0);
        if (poison > 0) {
            gather_witnesses(&scratch->copies[i], found);
        }
    }
    if (!confirm(scratch, poison, found)) {
        return false;
    }
    if (found->count > 0) {
        return report_read(scratch, poison, &found->items[0]);
    }
    return !overwritten || cwi_report_fault(scratch, overwritten, CWI_STRAY_WRITE, at);
}

bool cwi_probe(cwi_scratch *scratch, const cw_box *items)
{
    witnesses found = {cwi_realloc(NULL, scratch->count * WITNESSES_PER_COPY, sizeof(witness)), 0};
    if (!found.items) {
        cwi_fail_memory(scratch->error);
        return false;
    }
    bool good = cwi_scratch_choose(scratch, items);
    for (size_t poison = 0; good && poison < CWI_POISON_COUNT; poison++) {
        good = try_poison(scratch, poison, &found);
    }
    for (size_t i = 0; good && i < scratch->count; i++) {
        good = check_promises(scratch, &scratch->copies[i]);
    }
    free(found.items);
    return good;
}
