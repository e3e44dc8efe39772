/* Names a fused launch after its members, with the passes of a loop folded. */
#include "trace/write/names.h"

#include "base/text.h"

#include <string.h>

/* `period` members, `times` in a row. */
typedef struct stretch {
    size_t period;
    size_t times;
} stretch;

const char *cwi_member_name(const cwi_trace_member *member, bool by_kernel)
{
    return by_kernel || member->task[0] == '\0' ? member->kernel : member->task;
}

/* The repetition at the start that takes in the most members; or else the first member alone. */
static stretch find_stretch(const cwi_trace_member *members, size_t count, bool by_kernel)
{
    stretch best = {1, 1};
    for (size_t period = 1; period <= count / 2 && best.period * best.times < count; period++) {
        size_t past = period;
        while (past < count && strcmp(cwi_member_name(&members[past], by_kernel),
                                      cwi_member_name(&members[past - period], by_kernel)) == 0) {
            past++;
        }
        size_t times = past / period;
        if (times > 1 && period * times > best.period * best.times) {
            best = (stretch){period, times};
        }
    }
    return best;
}

static void add_names(cwi_text *text, const cwi_trace_member *members, size_t count, bool by_kernel)
{
    for (size_t first = 0; first < count;) {
        stretch found = find_stretch(members + first, count - first, by_kernel);
        cwi_text_add(text, first > 0 ? " + " : "");
        if (found.times > 1) {
            cwi_text_print(text, "%zu x ", found.times);
        }
        if (found.period > 1) {
            cwi_text_add(text, "(");
            add_names(text, members + first, found.period, by_kernel);
            cwi_text_add(text, ")");
        } else {
            cwi_text_add(text, cwi_member_name(&members[first], by_kernel));
        }
        first += found.period * found.times;
    }
}

char *cwi_fused_name(const cwi_trace_command *launch, bool by_kernel)
{
    cwi_text text = {0};
    add_names(&text, launch->members, launch->member_count, by_kernel);
    return cwi_text_finish(&text);
}
