/* Chooses the values that stand where a kernel has not declared that it reads.
 *
 * A check stops at the first poison that changes the result, so the tame ones come first. They stay
 * within the range of the array's own values, or one above it, which keeps an index or an offset
 * that is read by mistake inside the guard zones. The later ones lie on both sides of that range,
 * so neither a minimum, a maximum nor a threshold hides them all; and an infinity survives a
 * product with zero. */
#include "check/scratch.h"

#include "backend/host.h"

enum { BLOCK = 256, WORD = 4 };

/* Bytes and records are whatever the kernel takes them for. */
static cw_type value_type(const cwi_copy *copy, const cw_parameter *parameter)
{
    bool opaque = cw_type_bytes(copy->data->type) <= 1 && copy->buffer.image.rank == 0;
    return opaque && parameter->bytes > 0 ? parameter->type : copy->data->type;
}

size_t cwi_poison_period(const cwi_copy *copy, const cw_parameter *parameter)
{
    cw_type type = value_type(copy, parameter);
    if (type != CW_RECORD) {
        return cw_type_bytes(type);
    }
    size_t bytes = parameter->bytes > 0 ? parameter->bytes : copy->data->element_bytes;
    return bytes <= CWI_MAX_PERIOD ? bytes : WORD;
}

/* The whole periods of a readable stretch: how many, and where in the contents. */
static size_t whole_values(const cwi_copy *copy, size_t index, const unsigned char **values)
{
    const cwi_stretch *stretch = &copy->readable.items[index];
    size_t first = (stretch->start - copy->front + copy->period - 1) / copy->period;
    size_t past = (stretch->end - copy->front) / copy->period;
    *values = copy->contents + CWI_MIN(first, past) * copy->period;
    return past > first ? past - first : 0;
}

/* Numbers are kept as bit patterns in the low bytes. This is the least or the greatest among zero
 * and the values that the task reads. */
static uint64_t extreme_value(const cwi_copy *copy, cw_type type, cw_mode operation)
{
    unsigned char block[BLOCK * sizeof(uint64_t)] = {0};
    for (size_t i = 0; i < copy->readable.count; i++) {
        const unsigned char *values = NULL;
        size_t count = whole_values(copy, i, &values);
        for (size_t done = 0; done < count; done += BLOCK) {
            cwi_reduce_values(type, operation, block, values + done * copy->period,
                              CWI_MIN(BLOCK, count - done));
        }
    }
    uint64_t extreme = 0;
    for (size_t i = 0; i < BLOCK; i++) {
        cwi_reduce_values(type, operation, &extreme, block + i * copy->period, 1);
    }
    return extreme;
}

static void mix_numbers(cwi_copy *copy, cw_type type)
{
    uint64_t low = extreme_value(copy, type, CW_REDUCE_MIN);
    uint64_t high = extreme_value(copy, type, CW_REDUCE_MAX);
    uint64_t bottom = 0;
    uint64_t top = 0;
    cwi_reduce_identity(type, CW_REDUCE_MAX, &bottom);
    cwi_reduce_identity(type, CW_REDUCE_MIN, &top);
    uint64_t values[CWI_POISON_COUNT] = {high, high == top ? 0 : high + 1, bottom, top};
    bool image = copy->buffer.image.rank > 0;

    if (cwi_is_float(type)) {
        static const uint64_t ones[] = {0x3c00, 0x3f800000, 0x3ff0000000000000};
        uint64_t sign = bottom ^ top;
        values[1] = (low | high) & ~sign ? low : ones[type - CW_F16];
        /* A linear sampler gives the next pixel a weight of zero, and that is no read. So an
         * image gets a large number that is still finite. */
        if (image) {
            values[3] = top - (top - ones[type - CW_F16]) / 8;
            values[2] = values[3] | sign;
        }
    } else if (copy->period > 1 && copy->readable.count > 0 &&
               (!image || copy->buffer.image.as_integer || copy->period > 2)) {
        /* These may be indices. */
        values[2] = low;
        values[3] = low == bottom ? low : low - 1;
    }
    for (size_t i = 0; i < CWI_POISON_COUNT; i++) {
        memcpy(copy->poison[i], &values[i], copy->period);
    }
}

/* A struct's fields are unknown. Small whole numbers and the task's own records are safe in all of
 * them; only where there are no such records does it take a pattern that is large in every type. */
static void mix_records(cwi_copy *copy)
{
    for (size_t at = 0; at < CWI_MAX_PERIOD; at += WORD) {
        copy->poison[1][at] = 1;
    }
    memset(copy->poison[2], 0xff, copy->period);
    memset(copy->poison[3], 0x7e, copy->period);

    size_t found = 0;
    for (size_t i = 0; i < copy->readable.count; i++) {
        const unsigned char *record = NULL;
        for (size_t left = whole_values(copy, i, &record); left > 0; left--) {
            if (memcmp(record, copy->poison[0], copy->period) != 0) {
                if (found++ == 0) {
                    memcpy(copy->poison[2], record, copy->period);
                }
                memcpy(copy->poison[3], record, copy->period);
            }
            record += copy->period;
        }
    }
}

void cwi_poison_mix(cwi_copy *copy, const cw_parameter *parameter)
{
    cw_type type = value_type(copy, parameter);
    if (type == CW_RECORD) {
        mix_records(copy);
    } else {
        mix_numbers(copy, type);
    }
    /* An input's poison that is copied to an output must not pass for the output's own. */
    if (copy->readable.count == 0) {
        unsigned char third[CWI_MAX_PERIOD];
        memcpy(third, copy->poison[2], sizeof third);
        memcpy(copy->poison[2], copy->poison[3], sizeof third);
        memcpy(copy->poison[3], third, sizeof third);
    }
}
