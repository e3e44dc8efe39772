/* Writes the entries of a region. */
#include "region/spell.h"

#include <stdlib.h>

static size_t entry_count(const cwi_spelling *spelling)
{
    return spelling->pattern.is_flat ? 1 : spelling->grid.whole->rank;
}

static int64_t length_along(const cwi_spelling *spelling, size_t along)
{
    const cw_box *whole = spelling->grid.whole;
    return (int64_t)(spelling->pattern.is_flat ? cwi_box_volume(whole) : whole->extent[along]);
}

cwi_spelling cwi_spelling_of(const cwi_pattern *pattern, cwi_grid grid, const size_t range[3],
                             const size_t origin[3])
{
    cwi_spelling spelling = {*pattern, grid, origin};
    for (size_t along = 0; along < entry_count(&spelling); along++) {
        cwi_reach *reach = &spelling.pattern.axes[along];
        int64_t last = length_along(&spelling, along) - 1;
        if (reach->divisor > 1 || !reach->scale) {
            *reach = cwi_fixed_reach(reach->least, reach->most);
        } else {
            reach->high = CWI_MAX(reach->high, reach->low + llabs(reach->scale) - 1);
            reach->least = 0;
            reach->most = last;
        }
    }
    for (size_t axis = 0; axis < 3; axis++) {
        spelling.pattern.first[axis] = 0;
        spelling.pattern.last[axis] = (int64_t)range[axis] - 1;
    }
    return spelling;
}

bool cwi_spells_write(const cwi_spelling *spelling, const cwi_pattern *pattern)
{
    const cw_box all = {3, {0}, {INT64_MAX, INT64_MAX, INT64_MAX}};
    cw_box said[CWI_MAX_BOXES];
    cw_box meant[CWI_MAX_BOXES];
    size_t count = cwi_pattern_boxes(&spelling->pattern, spelling->grid, &all, said);
    bool is_same = count == cwi_pattern_boxes(pattern, spelling->grid, &all, meant) &&
                   memcmp(said, meant, count * sizeof *said) == 0;
    unsigned followed = 0;
    for (size_t along = 0; along < 3; along++) {
        const cwi_reach *reach = &spelling->pattern.axes[along];
        unsigned bit = reach->scale ? 1U << reach->follows : 0;
        is_same &= !bit || (!(followed & bit) && reach->high - reach->low < llabs(reach->scale));
        followed |= bit;
    }
    return is_same;
}

static bool is_all(const cwi_spelling *spelling, size_t along)
{
    const cwi_reach *reach = &spelling->pattern.axes[along];
    return !reach->scale && reach->least == 0 && reach->most == length_along(spelling, along) - 1;
}

bool cwi_spells_whole(const cwi_spelling *spelling)
{
    bool is_whole = true;
    for (size_t along = 0; along < entry_count(spelling); along++) {
        is_whole &= is_all(spelling, along);
    }
    return is_whole;
}

/* A region follows the ids that the kernel sees. */
static int64_t offset_of(const cwi_spelling *spelling, const cwi_reach *reach)
{
    int64_t origin = reach->by_group ? 0 : (int64_t)spelling->origin[reach->follows];
    return reach->low - reach->scale * origin;
}

/* The halo that all the axes which follow the launch have on both sides of their own elements. */
static int64_t common_halo(const cwi_spelling *spelling)
{
    int64_t halo = -1;
    for (size_t along = 0; along < entry_count(spelling); along++) {
        const cwi_reach *reach = &spelling->pattern.axes[along];
        int64_t before = -offset_of(spelling, reach);
        if (!reach->scale) {
            continue;
        }
        if (before <= 0 || reach->high - reach->low + 1 != llabs(reach->scale) + 2 * before ||
            (halo >= 0 && halo != before)) {
            return 0;
        }
        halo = before;
    }
    return CWI_MAX(halo, 0);
}

static void spell_term(const cwi_reach *reach, int64_t offset, cwi_text *text)
{
    if (llabs(reach->scale) > 1) {
        cwi_text_print(text, "%lld*", (long long)reach->scale);
    }
    cwi_text_print(text, "%s%s%c", reach->scale == -1 ? "-" : "", reach->by_group ? "group." : "",
                   "xyz"[reach->follows]);
    if (offset) {
        cwi_text_print(text, "%+lld", (long long)offset);
    }
}

static void spell_entry(const cwi_spelling *spelling, size_t along, int64_t halo, cwi_text *text)
{
    const cwi_reach *reach = &spelling->pattern.axes[along];
    int64_t width = reach->high - reach->low + 1 - 2 * halo;
    if (is_all(spelling, along)) {
        cwi_text_add(text, "all");
    } else if (!reach->scale) {
        cwi_text_print(text, reach->least == reach->most ? "%lld" : "%lld..%lld",
                       (long long)reach->least, (long long)reach->most + 1);
    } else {
        spell_term(reach, offset_of(spelling, reach) + halo, text);
        if (width > llabs(reach->scale)) {
            cwi_text_add(text, "..");
            spell_term(reach, offset_of(spelling, reach) + width, text);
        }
    }
}

void cwi_spell(const cwi_spelling *spelling, bool is_read, bool is_item, cwi_text *text)
{
    const cwi_pattern *pattern = &spelling->pattern;
    int64_t halo = is_read ? common_halo(spelling) : 0;
    bool wraps = pattern->axes[0].wraps || pattern->axes[1].wraps || pattern->axes[2].wraps;
    bool has_keys = !is_item || halo || wraps || pattern->is_flat;
    cwi_text_add(text, is_item && has_keys ? "{" : "");
    cwi_text_add(text, pattern->is_flat ? "flat: " : has_keys ? "at: [" : "[");
    for (size_t along = 0; along < entry_count(spelling); along++) {
        cwi_text_add(text, along ? ", " : "");
        spell_entry(spelling, along, halo, text);
    }
    cwi_text_add(text, pattern->is_flat ? "" : "]");
    if (halo) {
        cwi_text_print(text, ", halo: %lld", (long long)halo);
    }
    cwi_text_add(text, wraps ? ", wrap: true" : "");
    cwi_text_add(text, is_item && has_keys ? "}" : "");
}
