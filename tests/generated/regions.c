/* Holds the regions of a task against what its launch was seen to touch. */
#include "generated/regions.h"

#include <stdio.h>

/* What the library says that a part does to an element. */
enum {
    FETCHED = 1 << 0,
    CHANGED = 1 << 1,
    OVERWRITTEN = 1 << 2,
    KEPT = 1 << 3, /* fetched although overwritten, as some work-items may skip it */
    SUMMED = 1 << 4,
    LOWERED = 1 << 5,
    RAISED = 1 << 6,
    REDUCED = SUMMED | LOWERED | RAISED
};

typedef struct part {
    cw_box items;
    char text[96];
    uint8_t claims[POINTER_COUNT][ARRAY_ROOM]; /* for each element of each argument */
    uint8_t all_claims[POINTER_COUNT];
    uint8_t written[ARRAY_ROOM]; /* for each byte of the argument at hand */
} part;

static const array *array_at(const launch *run, size_t position)
{
    return &run->arrays[run->array_of[position]];
}

static bool contains(const cw_box *items, const touch *one)
{
    return one->item[0] - items->origin[0] < items->extent[0] &&
           one->item[1] - items->origin[1] < items->extent[1] &&
           one->item[2] - items->origin[2] < items->extent[2];
}

static uint8_t claim_of(const cwi_access *access)
{
    switch (access->mode) {
    case CW_READ:
        return FETCHED | (access->may_be_blank ? KEPT : 0);
    case CW_WRITE:
        return CHANGED | OVERWRITTEN;
    case CW_REDUCE_SUM:
        return SUMMED;
    case CW_REDUCE_MIN:
        return LOWERED;
    case CW_REDUCE_MAX:
        return RAISED;
    case CW_UNUSED:
        return 0;
    default:
        return FETCHED | CHANGED;
    }
}

static bool mark_box(uint8_t *claims, const array *within, const cw_box *box, uint8_t claim)
{
    for (size_t axis = 0; axis < 3; axis++) {
        if (box->origin[axis] > within->size[axis] ||
            box->extent[axis] > within->size[axis] - box->origin[axis]) {
            return false;
        }
    }
    for (size_t z = box->origin[2]; z < box->origin[2] + box->extent[2]; z++) {
        for (size_t y = box->origin[1]; y < box->origin[1] + box->extent[1]; y++) {
            uint8_t *row = &claims[(z * within->size[1] + y) * within->size[0] + box->origin[0]];
            for (size_t x = 0; x < box->extent[0]; x++) {
                row[x] |= claim;
            }
        }
    }
    return true;
}

static bool mark_claims(const subject *of, const trial *added, part *out)
{
    const cwi_body *body = added->graph->body;
    const cwi_access *accesses = cwi_task_accesses(body, task_of(added));
    for (size_t position = 0; position < POINTER_COUNT; position++) {
        out->all_claims[position] = 0;
        if (of->run.array_of[position] != NO_ARRAY) {
            memset(out->claims[position], 0, volume_of(array_at(&of->run, position)->size));
        }
    }
    for (size_t i = 0; i < task_of(added)->access_count; i++) {
        size_t position = accesses[i].position;
        cw_box boxes[CWI_MAX_BOXES];
        size_t count = cwi_access_boxes(body, &accesses[i], &out->items, boxes);
        for (size_t box = 0; box < count; box++) {
            out->all_claims[position] |= claim_of(&accesses[i]);
            if (!cwi_box_contains(&accesses[i].box, &boxes[box]) ||
                !mark_box(out->claims[position], array_at(&of->run, position), &boxes[box],
                          claim_of(&accesses[i]))) {
                return report(of, added, NULL, "a box of %s leaves its bounds or its data",
                              out->text);
            }
        }
    }
    return true;
}

/* NULL if the claims on one of its bytes allow the touch. */
static const char *objection(const touch *one, size_t byte, uint8_t claims)
{
    static const uint8_t reductions[TOUCH_EXCHANGE + 1] = {
        [TOUCH_SUM] = SUMMED, [TOUCH_MIN] = LOWERED, [TOUCH_MAX] = RAISED};
    if (claims & REDUCED) {
        return claims == reductions[one->kind] ? NULL : "a reduction is not just accumulated into";
    }
    if (one->kind != TOUCH_READ && !(claims & CHANGED)) {
        return "a write lies outside the regions";
    }
    bool is_own = (one->own >> byte & 1) && claims;
    if (one->kind != TOUCH_WRITE && !(claims & FETCHED) && !is_own) {
        return "a read lies outside the regions";
    }
    return NULL;
}

static bool check_covered(const subject *of, const trial *added, const part *cut)
{
    for (size_t i = 0; i < of->record.touch_count; i++) {
        const touch *one = &of->record.touches[i];
        if (!contains(&cut->items, one)) {
            continue;
        }
        uint32_t element_bytes = (uint32_t)array_at(&of->run, one->position)->element_bytes;
        const uint8_t *claims = &cut->claims[one->position][one->offset / element_bytes];
        uint32_t within = one->offset % element_bytes;
        for (size_t byte = 0; byte < one->bytes; byte++) {
            const char *why = objection(one, byte, *claims);
            if (why) {
                return report(of, added, one, "%s, for %s", why, cut->text);
            }
            within = within + 1 == element_bytes ? 0 : within + 1;
            claims += within == 0;
        }
    }
    return true;
}

/* Marks the bytes that the part does write through one argument. */
static void mark_written(const subject *of, part *cut, size_t position)
{
    memset(cut->written, 0, array_bytes(array_at(&of->run, position)));
    for (size_t i = 0; i < of->record.touch_count; i++) {
        const touch *one = &of->record.touches[i];
        if (one->position == position && one->kind != TOUCH_READ && contains(&cut->items, one)) {
            memset(&cut->written[one->offset], 1, one->bytes);
        }
    }
}

static bool check_overwritten(const subject *of, const trial *added, const part *cut,
                              size_t position)
{
    const array *within = array_at(&of->run, position);
    for (size_t element = 0; element < volume_of(within->size); element++) {
        if ((cut->claims[position][element] & (OVERWRITTEN | KEPT)) == OVERWRITTEN &&
            memchr(&cut->written[element * within->element_bytes], 0, within->element_bytes)) {
            return report(of, added, NULL,
                          "element %zu of argument %zu is said to be overwritten by %s, but is not",
                          element, position, cut->text);
        }
    }
    return true;
}

/* Other parts must not touch what this one writes, except to join in a reduction. The boxes of
 * updates may still overlap, as those parts then take turns. */
static bool check_apart(const subject *of, const trial *added, const part *cut, size_t position)
{
    uint8_t claims = cut->all_claims[position];
    for (size_t i = 0; i < of->record.touch_count; i++) {
        const touch *one = &of->record.touches[i];
        if (of->run.array_of[one->position] != of->run.array_of[position] ||
            contains(&cut->items, one)) {
            continue;
        }
        bool joins_in = one->position == position && (claims & REDUCED);
        if (joins_in && (claims & SUMMED) &&
            one->bytes != cw_type_bytes(array_at(&of->run, position)->type)) {
            return report(of, added, one, "a sum may be cut, but has another width than its data");
        }
        if (!joins_in && memchr(&cut->written[one->offset], 1, one->bytes)) {
            return report(of, added, one, "the launch may be cut, but this conflicts with %s",
                          cut->text);
        }
    }
    return true;
}

/* A box that the library would not cut off need only be covered. */
static bool check_part(const subject *of, const trial *added, cw_box items, bool is_cut_off)
{
    static part cut;
    cut.items = items;
    snprintf(cut.text, sizeof cut.text, "the work-items %zu..%zu, %zu..%zu, %zu..%zu",
             items.origin[0], items.origin[0] + items.extent[0], items.origin[1],
             items.origin[1] + items.extent[1], items.origin[2], items.origin[2] + items.extent[2]);
    bool is_right = mark_claims(of, added, &cut) && check_covered(of, added, &cut);
    for (size_t position = 0; is_right && is_cut_off && position < POINTER_COUNT; position++) {
        if (cut.all_claims[position] & (CHANGED | REDUCED)) {
            mark_written(of, &cut, position);
            is_right = check_overwritten(of, added, &cut, position) &&
                       check_apart(of, added, &cut, position);
        }
    }
    return is_right;
}

static size_t grain_of(const cwi_task *task, size_t axis)
{
    return task->local[axis] ? task->local[axis] : 1;
}

/* Half of the boxes are one work-group thick, which leaves the least room for a mistake. */
static void narrow(cw_box *items, const cwi_task *task, size_t axis, dice *source)
{
    size_t grain = grain_of(task, axis);
    size_t groups = task->range[axis] / grain;
    size_t first = roll_below(source, groups);
    items->origin[axis] = first * grain;
    items->extent[axis] =
        grain * (roll_percent(source, 50) ? 1 : roll_between(source, 1, groups - first));
}

static bool check_cuts(subject *of, const trial *added, size_t axis)
{
    const cwi_task *task = task_of(added);
    size_t groups = task->range[axis] / grain_of(task, axis);
    if (!(task->split_axes >> axis & 1) || groups < 2) {
        return true;
    }
    cw_box front = cwi_task_range(task);
    cw_box back = front;
    cw_box middle = front;
    front.extent[axis] = grain_of(task, axis) * roll_between(&of->dice, 1, groups - 1);
    back.origin[axis] = front.extent[axis];
    back.extent[axis] -= front.extent[axis];
    narrow(&middle, task, axis, &of->dice);
    return check_part(of, added, front, true) && check_part(of, added, back, true) &&
           check_part(of, added, middle, true);
}

static bool check_shape(const subject *of, const trial *added)
{
    const cwi_task *task = task_of(added);
    for (size_t axis = 0; axis < 3; axis++) {
        if (task->range[axis] != of->run.range[axis] ||
            ((of->record.observed_groups || of->run.has_local) &&
             task->local[axis] != of->run.local[axis])) {
            return report(of, added, NULL, "axis %zu has the range %zu and the work-group size %u",
                          axis, task->range[axis], task->local[axis]);
        }
    }
    return true;
}

bool check_regions(subject *of, const trial *added)
{
    const cwi_task *task = task_of(added);
    bool is_right = check_shape(of, added) && check_part(of, added, cwi_task_range(task), true);
    for (size_t round = 0; is_right && round < 3; round++) {
        cw_box items = cwi_task_range(task);
        for (size_t axis = 0; axis < task->rank; axis++) {
            narrow(&items, task, axis, &of->dice);
        }
        is_right = check_part(of, added, items, false);
    }
    for (size_t axis = 0; is_right && axis < task->rank; axis++) {
        is_right = check_cuts(of, added, axis);
    }
    return is_right;
}
