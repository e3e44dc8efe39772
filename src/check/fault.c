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

/* Such as `element [3, 7] of "u"`. */
static cwi_phrase element_phrase(const cwi_copy *copy, size_t at)
{
    const cw_data *data = copy->data;
    size_t index = (at - copy->front) / data->element_bytes;
    cw_box element = {.rank = data->whole.rank, .extent = {1, 1, 1}};
    for (size_t axis = 0; axis < 3; axis++) {
        element.origin[axis] = index % data->whole.extent[axis];
        index /= data->whole.extent[axis];
    }
    return cwi_phrase_of("element %s of \"%.100s\"", cwi_box_phrase(&element).text, data->name);
}

static cwi_phrase region_phrase(const cwi_scratch *scratch, const cwi_copy *copy)
{
    cw_box boxes[CWI_MAX_BOXES];
    size_t count = cwi_access_boxes(scratch->check->body, copy->access, &scratch->items, boxes);
    cwi_phrase phrase = count > 0 ? cwi_box_phrase(&boxes[0]) : cwi_phrase_of("(empty)");
    for (size_t i = 1; i < count; i++) {
        phrase = cwi_phrase_of("%s and %s", phrase.text, cwi_box_phrase(&boxes[i]).text);
    }
    return phrase;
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
    char lead[3 * sizeof(cwi_phrase)];
    (void)snprintf(lead, sizeof lead, "%s: %s %s",
                   cwi_argument_phrase(check->body, check->task, copy->access->position).text,
                   actor_phrase(scratch).text, verbs[fault]);
    if (at < copy->front || at - copy->front >= copy->data->bytes) {
        return report_overrun(scratch, copy, lead, at);
    }

    cwi_phrase element = element_phrase(copy, at);
    cwi_error *error = scratch->error;
    if (fault == CWI_LEFT_UNWRITTEN) {
        cwi_fail(error, CW_ERROR_CHECK,
                 "%s %s unwritten, but a write promises every element of its region %s; declare "
                 "it as update, or narrow the region",
                 lead, element.text, region_phrase(scratch, copy).text);
    } else if (fault == CWI_STRAY_READ && contains(&copy->writable, at)) {
        cwi_fail(error, CW_ERROR_CHECK,
                 "%s the old contents of %s, which a write does not fetch; declare it as update",
                 lead, element.text);
    } else if (fault == CWI_STRAY_WRITE && copy->access->mode == CW_READ) {
        cwi_fail(error, CW_ERROR_CHECK, "%s %s, which is declared as read; declare it as update",
                 lead, element.text);
    } else {
        cwi_fail(error, CW_ERROR_CHECK, "%s %s, outside its declared region %s; %s", lead,
                 element.text, region_phrase(scratch, copy).text,
                 fault == CWI_STRAY_WRITE        ? "widen the region, or correct the kernel's index"
                 : copy->access->mode == CW_READ ? "widen the region, as with a halo or wrap"
                                                 : "declare that as a further read");
    }
    return false;
}
