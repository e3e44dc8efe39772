/* Puts a finding into words: who did what to which element, and how to declare it. */
#include "check/probe.h"

#include <stdio.h>

static bool contains(const cwi_stretches *stretches, size_t at)
{
    for (size_t i = 0; i < stretches->count; i++) {
        if (stretches->items[i].start <= at && at < stretches->items[i].end) {
            return true;
        }
    }
    return false;
}

static cwi_phrase actor_phrase(const cwi_scratch *scratch)
{
    cw_box range = cwi_task_range(scratch->check->task);
    if (cwi_box_contains(&scratch->items, &range)) {
        return cwi_phrase_of("the launch");
    }
    return cwi_phrase_of("the part %s of the launch", cwi_box_phrase(&scratch->items).text);
}

/* The element that holds a byte of the array. */
static cw_box element_at(const cwi_copy *copy, size_t at)
{
    const cw_data *data = copy->data;
    size_t index = (at - copy->front) / data->element_bytes;
    cw_box element = {.rank = data->whole.rank, .extent = {1, 1, 1}};
    for (size_t axis = 0; axis < 3; axis++) {
        element.origin[axis] = index % data->whole.extent[axis];
        index /= data->whole.extent[axis];
    }
    return element;
}

static cwi_phrase region_phrase(const cwi_scratch *scratch, const cwi_access *access)
{
    cw_box boxes[CWI_MAX_BOXES];
    size_t count = cwi_access_boxes(scratch->check->body, access, &scratch->items, boxes);
    cwi_phrase phrase = count > 0 ? cwi_box_phrase(&boxes[0]) : cwi_phrase_of("(empty)");
    for (size_t i = 1; i < count; i++) {
        phrase = cwi_phrase_of("%s and %s", phrase.text, cwi_box_phrase(&boxes[i]).text);
    }
    return phrase;
}

/* Arguments that name the same data share a copy, which cannot tell their pointers apart. The
 * likeliest for a read is the first that only reads, and for a gap the write that promised it. */
static const cwi_access *access_to_blame(const cwi_scratch *scratch, const cwi_copy *copy,
                                         cwi_fault fault, size_t at)
{
    const cwi_check *check = scratch->check;
    const cwi_access *accesses = cwi_task_accesses(check->body, check->task);
    cw_box element = element_at(copy, at);
    for (size_t i = 0; i < check->task->access_count; i++) {
        const cwi_access *access = &accesses[i];
        bool is_further = i > 0 && accesses[i - 1].position == access->position;
        bool likely = fault == CWI_LEFT_UNWRITTEN
                          ? access->mode == CW_WRITE && cwi_box_contains(&access->box, &element)
                          : fault == CWI_STRAY_READ && access->mode == CW_READ;
        if (likely && !is_further && cwi_scratch_copy(scratch, access) == copy) {
            return access;
        }
    }
    return copy->access;
}

static bool report_overrun(cwi_scratch *scratch, const cwi_copy *copy, const char *lead, size_t at)
{
    const cw_data *data = copy->data;
    bool before = at < copy->front;
    size_t bytes = before ? copy->front - at - 1 : at - copy->front - data->bytes;
    size_t distance = bytes / data->element_bytes + 1;
    cwi_fail(scratch->error, CW_ERROR_CHECK,
             "%s %zu element%s %s of \"%s\", whose size is %s; check the bounds in the kernel, and "
             "the range and sizes that it is given",
             lead, distance, distance == 1 ? "" : "s", before ? "before the start" : "past the end",
             data->name, cwi_extent_phrase(data->whole.rank, data->whole.extent).text);
    return false;
}

bool cwi_report_fault(cwi_scratch *scratch, const cwi_copy *copy, cwi_fault fault, size_t at)
{
    static const char *const verbs[] = {"reads", "writes", "leaves"};
    const cwi_check *check = scratch->check;
    const cwi_access *access = access_to_blame(scratch, copy, fault, at);
    char lead[3 * sizeof(cwi_phrase)];
    (void)snprintf(lead, sizeof lead, "%s: %s %s",
                   cwi_argument_phrase(check->body, check->task, access->position).text,
                   actor_phrase(scratch).text, verbs[fault]);
    if (at < copy->front || at - copy->front >= copy->data->bytes) {
        return report_overrun(scratch, copy, lead, at);
    }

    cw_box place = element_at(copy, at);
    cwi_phrase element =
        cwi_phrase_of("element %s of \"%.100s\"", cwi_box_phrase(&place).text, copy->data->name);
    cwi_error *error = scratch->error;
    if (fault == CWI_LEFT_UNWRITTEN) {
        cwi_fail(error, CW_ERROR_CHECK,
                 "%s %s unwritten, but a write promises every element of its region %s; declare "
                 "it as update, or narrow the region",
                 lead, element.text, region_phrase(scratch, access).text);
    } else if (fault == CWI_STRAY_READ && access->mode == CW_WRITE &&
               contains(&copy->writable, at)) {
        cwi_fail(error, CW_ERROR_CHECK,
                 "%s the old contents of %s, which a write does not fetch; declare it as update",
                 lead, element.text);
    } else if (fault == CWI_STRAY_WRITE && access->mode == CW_READ) {
        cwi_fail(error, CW_ERROR_CHECK, "%s %s, which is declared as read; declare it as update",
                 lead, element.text);
    } else {
        cwi_fail(error, CW_ERROR_CHECK, "%s %s, outside its declared region %s; %s", lead,
                 element.text, region_phrase(scratch, access).text,
                 fault == CWI_STRAY_WRITE  ? "widen the region, or correct the kernel's index"
                 : access->mode == CW_READ ? "widen the region, as with a halo or wrap"
                                           : "declare that as a further read");
    }
    return false;
}

bool cwi_report_reduction(cwi_scratch *scratch, const cwi_copy *reduction, const cwi_copy *output,
                          size_t at)
{
    const cwi_check *check = scratch->check;
    cw_box place = element_at(output, at);
    cwi_fail(scratch->error, CW_ERROR_CHECK,
             "%s: the launch does more than accumulate into \"%s\": what that held changes what it "
             "gives element %s of \"%s\"; declare it as update",
             cwi_argument_phrase(check->body, check->task, reduction->access->position).text,
             reduction->data->name, cwi_box_phrase(&place).text, output->data->name);
    return false;
}
