/* Fuzzes the entries of `at`. One that is accepted means the same when it is written out again. */
#include "fuzz.h"

#include "job/region.h"
#include "support/terminal.h"

#include <inttypes.h>

static phrase axis_phrase(const cw_axis *axis)
{
    if (axis->kind == CW_AXIS_ALL) {
        return phrase_of("all");
    }
    if (axis->kind == CW_AXIS_FIXED) {
        return phrase_of("%" PRId64 "..%zu", axis->offset, (size_t)axis->offset + axis->count);
    }
    phrase id =
        phrase_of("%s%zu*%s%c", axis->follows & CW_BACKWARD ? "-" : "", axis->count,
                  axis->kind == CW_AXIS_GROUP ? "group." : "", (int)('x' + axis->follows % 4));
    if (!axis->halo) {
        return phrase_of("%s%+" PRId64, id.text, axis->offset);
    }
    int64_t end = (int64_t)((size_t)axis->offset + axis->count + axis->halo);
    return phrase_of("%s%+" PRId64 "..%s%+" PRId64, id.text, axis->offset, id.text, end);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = as_text(bytes, size);
    problem trouble = {0};
    cw_axis axis;
    cw_axis again;
    if (axis_parse(text, false, &axis, &trouble)) {
        REQUIRE(axis_parse(axis_phrase(&axis).text, false, &again, &trouble));
        REQUIRE(memcmp(&axis, &again, sizeof axis) == 0);
    } else {
        REQUIRE(trouble.outcome == OUTCOME_MISTAKE);
    }
    problem_clear(&trouble);
    free(text);
    return 0;
}
