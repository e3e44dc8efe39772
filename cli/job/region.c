/* The entries of `at`, and intervals such as 10..20. */
#include "job/region.h"

#include "job/number.h"
#include "support/terminal.h"

#include <inttypes.h>

static bool take(const char **at, const char *token)
{
    *at += strspn(*at, " ");
    bool found = strncmp(*at, token, strlen(token)) == 0;
    *at += found ? strlen(token) : 0;
    return found;
}

static bool is_at_end(const char *at)
{
    return at[strspn(at, " ")] == '\0';
}

/* The least i64 is left out, so that any result can be negated. */
static bool take_integer(const char **at, int64_t *integer)
{
    number value;
    const char *end = number_scan(*at + strspn(*at, " "), &value);
    if (!end || !value.is_integer || value.overflows || value.integer == INT64_MIN) {
        return false;
    }
    *integer = value.integer;
    *at = end;
    return true;
}

bool interval_parse(const char *text, int64_t *first, int64_t *end)
{
    return take_integer(&text, first) && take(&text, "..") && take_integer(&text, end) &&
           is_at_end(text);
}

static bool parse_fixed(const char *text, int64_t *first, int64_t *end)
{
    const char *at = text;
    if (take_integer(&at, first) && is_at_end(at)) {
        return !__builtin_add_overflow(*first, 1, end);
    }
    return interval_parse(text, first, end);
}

/* scale * id + offset */
typedef struct linear {
    cw_axis_kind kind;
    unsigned id;
    int64_t scale;
    int64_t offset;
} linear;

/* An integer, an id, or their product in either order. */
static bool take_term(const char **at, linear *sum, int64_t *factor, bool *has_id)
{
    *factor = 1;
    *has_id = false;
    bool has_factor = take_integer(at, factor);
    if (has_factor && !take(at, "*")) {
        return true;
    }
    bool is_negated = !has_factor && take(at, "-");
    sum->kind = take(at, "group.") ? CW_AXIS_GROUP : CW_AXIS_ITEM;
    if (**at < 'x' || **at > 'z') {
        return false;
    }
    sum->id = (unsigned)(*(*at)++ - 'x');
    *has_id = true;
    bool valid = has_factor || !take(at, "*") || take_integer(at, factor);
    *factor = is_negated ? -*factor : *factor;
    return valid;
}

/* A sum, in any order, of one term with an id and any integers. */
static bool take_linear(const char **at, linear *sum)
{
    *sum = (linear){0};
    size_t ids = 0;
    bool subtracts = false;
    do {
        int64_t factor = 0;
        bool has_id = false;
        if (!take_term(at, sum, &factor, &has_id)) {
            return false;
        }
        factor = subtracts ? -factor : factor;
        ids += has_id;
        sum->scale = has_id ? factor : sum->scale;
        if (!has_id && __builtin_add_overflow(sum->offset, factor, &sum->offset)) {
            return false;
        }
        subtracts = take(at, "-");
    } while (subtracts || take(at, "+"));
    return ids == 1 && sum->offset != INT64_MIN;
}

/* What a span has beyond its scale is a halo after those elements. */
static bool apply_span(const char *text, const linear *first, const linear *end, bool is_written,
                       cw_axis *axis, problem *trouble)
{
    if (end->kind != first->kind || end->id != first->id || end->scale != first->scale) {
        return fail(trouble, OUTCOME_MISTAKE,
                    "both ends of \"%s\" must have the same id and scale, as in 2*x-1..2*x+3",
                    text);
    }
    if (end->offset <= first->offset) {
        return fail(trouble, OUTCOME_MISTAKE,
                    "the region's entry \"%s\" has no element; its end is excluded", text);
    }
    size_t length = (size_t)end->offset - (size_t)first->offset;
    if (is_written && length != axis->count) {
        return fail(trouble, OUTCOME_MISTAKE,
                    "\"%s\" has %zu element%s, as its end is excluded, but a write has as many as "
                    "its scale, %zu; declare it as an update",
                    text, length, plural(length), axis->count);
    }
    *axis = length > axis->count ? cw_halo_after(*axis, length - axis->count) : *axis;
    return true;
}

static bool parse_following(const char *text, bool is_written, cw_axis *axis, problem *trouble)
{
    const char *at = text;
    linear first;
    linear end;
    bool valid = take_linear(&at, &first);
    bool spans = valid && take(&at, "..");
    if (!valid || (spans && !take_linear(&at, &end)) || !is_at_end(at)) {
        return fail(trouble, OUTCOME_MISTAKE,
                    "\"%s\" is not an entry of a region; write all, 7, 10..20, x, 4*y+1, 9-x, "
                    "14*group.x, x-1..x+3 or their like, where the end after .. is excluded",
                    text);
    }
    if (first.scale == 0) {
        return fail(trouble, OUTCOME_MISTAKE, "the scale in \"%s\" must not be 0", text);
    }
    *axis = cw_axis_of(first.kind, first.id, first.offset, (size_t)imaxabs(first.scale));
    *axis = first.scale < 0 ? cw_backward(*axis) : *axis;
    return !spans || apply_span(text, &first, &end, is_written, axis, trouble);
}

bool axis_parse(const char *text, bool is_written, cw_axis *axis, problem *trouble)
{
    *axis = cw_all();
    if (strcmp(text, "all") == 0) {
        return true;
    }
    int64_t first = 0;
    int64_t end = 0;
    if (!parse_fixed(text, &first, &end)) {
        return parse_following(text, is_written, axis, trouble);
    }
    if (first < 0 || end < first) {
        return fail(trouble, OUTCOME_MISTAKE, "the region's entry \"%s\" %s", text,
                    first < 0 ? "starts below 0"
                              : "ends before it starts; write FIRST..END, with the end excluded");
    }
    *axis = cw_fixed((size_t)first, (size_t)(end - first));
    return true;
}

void axis_widen(cw_axis *axis, size_t width)
{
    if (!(axis->follows & CW_HALO_AFTER)) {
        axis->halo = width;
    } else if (__builtin_sub_overflow(axis->offset, width, &axis->offset) ||
               __builtin_add_overflow(axis->halo, 2 * width, &axis->halo)) {
        axis->halo = SIZE_MAX; /* which the library refuses as too large */
    }
}
