/* Downloads the small results that the user reads after each run, as part of that run. */
#include "mem/internal.h"

enum { MOST_UNREAD = 2 };

void cwi_expect_read(cwi_data_state *state, const cw_box *box)
{
    bool is_small = cwi_box_volume(box) * state->data->element_bytes <= CWI_MOST_SMALL_BYTES;
    state->expected = is_small && !state->data->host ? *box : (cw_box){0};
    state->unread = 0;
}

void cwi_fetch_expected(cwi_mem *mem, cwi_purpose *purpose, cwi_data_state *state,
                        const cw_box *written, bool is_first_part)
{
    if (is_first_part && ++state->unread > MOST_UNREAD) {
        state->expected = (cw_box){0};
    }
    cw_box box = cwi_box_intersection(written, &state->expected);
    if (cwi_box_volume(&box)) {
        cwi_fetch_home(mem, purpose, state, &box);
    }
}
