/* The accumulators of a group of items, with the list of those items, in memory and as a file.
 *
 * The file is a header, the members, the accumulators of each array, and a checksum. */
#include "across/partial.h"

#include "across/accumulator.h"
#include "support/digest.h"
#include "support/output.h"
#include "support/path.h"

#include <stdlib.h>
#include <string.h>

#define VERSION_LINE "clweave-partial 1\n"

enum { BLOCK_VALUES = 4096 };

typedef struct header {
    char version[24];
    uint64_t shapes;
    uint64_t count;
} header;

size_t combined_values(const combined_array *combined)
{
    return size_count(combined->layout.size) * combined->layout.channels;
}

static size_t array_bytes(const combined_array *combined)
{
    return combined->how == COMBINE_STACK ? 0
                                          : combined_values(combined) * accumulator_bytes(combined);
}

size_t partial_bytes(const result_plan *plan)
{
    size_t bytes = 0;
    for (size_t i = 0; i < plan->array_count; i++) {
        bytes += array_bytes(&plan->arrays[i]);
    }
    return bytes;
}

bool partial_create(partial *group, const result_plan *plan, problem *trouble)
{
    *group = (partial){plan, .accumulators = allocate(plan->array_count, sizeof(void *))};
    for (size_t i = 0; i < plan->array_count; i++) {
        const combined_array *combined = &plan->arrays[i];
        if (combined->how == COMBINE_STACK) {
            continue;
        }
        group->accumulators[i] = calloc(larger(array_bytes(combined), 1), 1);
        if (!group->accumulators[i]) {
            return fail(trouble, OUTCOME_FAILED,
                        "there is no host memory to combine \"%s\" across items, which takes %s",
                        combined->name, bytes_phrase(array_bytes(combined)).text);
        }
    }
    return true;
}

void partial_destroy(partial *group)
{
    for (size_t i = 0; i < group->plan->array_count; i++) {
        free(group->accumulators[i]);
    }
    free(group->accumulators);
    free(group->members);
}

void partial_empty(partial *group)
{
    for (size_t i = 0; i < group->plan->array_count; i++) {
        if (group->accumulators[i]) {
            memset(group->accumulators[i], 0, array_bytes(&group->plan->arrays[i]));
        }
    }
    free(group->members);
    group->members = NULL;
    group->count = 0;
}

void partial_add_member(partial *group, uint64_t identity)
{
    group->members = grow(group->members, group->count, sizeof *group->members);
    group->members[group->count++] = identity;
}

static bool write_group(FILE *file, const void *contents, problem *trouble)
{
    (void)trouble;
    const partial *group = contents;
    fwrite(&(header){VERSION_LINE, group->plan->shapes, group->count}, sizeof(header), 1, file);
    fwrite(group->members, sizeof *group->members, group->count, file);
    uint64_t sum = checksum(DIGEST_START, group->members, group->count * sizeof *group->members);
    for (size_t i = 0; i < group->plan->array_count; i++) {
        const combined_array *combined = &group->plan->arrays[i];
        size_t bytes = array_bytes(combined);
        for (size_t done = 0, block = 0; done < bytes; done += block) {
            block = smaller(bytes - done, BLOCK_VALUES * accumulator_bytes(combined));
            sum = checksum(sum, (char *)group->accumulators[i] + done, block);
            fwrite((char *)group->accumulators[i] + done, 1, block, file);
        }
    }
    return fwrite(&sum, sizeof sum, 1, file) == 1;
}

bool partial_write(const partial *group, const char *path, problem *trouble)
{
    return output_write(path, write_group, group, trouble);
}

/* Leaves *file, if it is not NULL, to close, and at the accumulators. */
static uint64_t *open_members(const result_plan *plan, const char *path, FILE **file, size_t *count)
{
    problem ignored = {0};
    uint64_t bytes = 0;
    *file = path_open_input(path, &bytes, &ignored);
    problem_clear(&ignored);
    header head;
    if (!*file || fread(&head, sizeof head, 1, *file) != 1 ||
        strncmp(head.version, VERSION_LINE, sizeof head.version) != 0 ||
        head.shapes != plan->shapes || head.count > bytes ||
        bytes != sizeof head + (head.count + 1) * sizeof(uint64_t) + partial_bytes(plan)) {
        return NULL;
    }
    *count = head.count;
    uint64_t *members = allocate(head.count, sizeof *members);
    if (fread(members, sizeof *members, head.count, *file) != head.count) {
        free(members);
        return NULL;
    }
    return members;
}

uint64_t *partial_read_members(const result_plan *plan, const char *path, size_t *count)
{
    FILE *file = NULL;
    uint64_t *members = open_members(plan, path, &file, count);
    if (file) {
        fclose(file);
    }
    return members;
}

static bool merge_array(const combined_array *combined, char *accumulators, FILE *file,
                        uint64_t *sum)
{
    size_t unit = accumulator_bytes(combined);
    void *block = allocate(BLOCK_VALUES, unit);
    bool valid = true;
    for (size_t done = 0; valid && done < combined_values(combined); done += BLOCK_VALUES) {
        size_t count = smaller(combined_values(combined) - done, BLOCK_VALUES);
        valid = fread(block, unit, count, file) == count;
        *sum = checksum(*sum, block, count * unit);
        accumulators_merge(combined, accumulators + done * unit, block, count);
    }
    free(block);
    return valid;
}

bool partial_merge(partial *group, const char *path)
{
    FILE *file = NULL;
    size_t count = 0;
    uint64_t *members = open_members(group->plan, path, &file, &count);
    bool valid = members != NULL;
    uint64_t sum = valid ? checksum(DIGEST_START, members, count * sizeof *members) : 0;
    for (size_t i = 0; valid && i < count; i++) {
        partial_add_member(group, members[i]);
    }
    for (size_t i = 0; valid && i < group->plan->array_count; i++) {
        valid = !group->accumulators[i] ||
                merge_array(&group->plan->arrays[i], group->accumulators[i], file, &sum);
    }
    uint64_t stored = 0;
    valid = valid && fread(&stored, sizeof stored, 1, file) == 1 && stored == sum;
    if (file) {
        fclose(file);
    }
    free(members);
    return valid;
}
