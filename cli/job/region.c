/* The entries of `at`, and intervals such as 10..20. */
#include "job/region.h"

#include "job/number.h"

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

/* An integer, an id, or their product in either order. */
static bool take_term(const char **at, cw_axis *axis, int64_t *factor, bool *has_id)
{
    *factor = 1;
    *has_id = false;
    bool has_factor = take_integer(at, factor);
    if (has_factor && !take(at, "*")) {
        return true;
    }
    axis->kind = take(at, "group.") ? CW_AXIS_GROUP : CW_AXIS_ITEM;
    if (**at < 'x' || **at > 'z') {
        return false;
    }
    axis->follows = (unsigned)(*(*at)++ - 'x');
    *has_id = true;
    return has_factor || !take(at, "*") || take_integer(at, factor);
}

/* A sum, in any order, of one term with an id and any integers. */
static bool parse_following(const char *at, cw_axis *axis, int64_t *scale)
{
    size_t ids = 0;
    bool subtracts = false;
    do {
        int64_t factor = 0;
        bool has_id = false;
        if (!take_term(&at, axis, &factor, &has_id)) {
            return false;
        }
        factor = subtracts ? -factor : factor;
        ids += has_id;
        *scale = has_id ? factor : *scale;
        if (!has_id && __builtin_add_overflow(axis->offset, factor, &axis->offset)) {
            return false;
        }
        subtracts = take(&at, "-");
    } while (subtracts || take(&at, "+"));
    return ids == 1 && axis->offset != INT64_MIN && is_at_end(at);
}

bool axis_parse(const char *text, cw_axis *axis, problem *trouble)
{
    *axis = cw_all();
    if (strcmp(text, "all") == 0) {
        return true;
    }
    int64_t first = 0;
    int64_t end = 0;
    if (parse_fixed(text, &first, &end)) {
        if (first < 0 || end < first) {
            return fail(trouble, OUTCOME_MISTAKE, "the region's entry \"%s\" %s", text,
                        first < 0 ? "starts below 0" : "ends before it starts");
        }
        *axis = cw_fixed((size_t)first, (size_t)(end - first));
        return true;
    }
    int64_t scale = 1;
    if (!parse_following(text, axis, &scale)) {
        return fail(trouble, OUTCOME_MISTAKE,
                    "\"%s\" is not an entry of a region; write all, 7, 10..20, x, 4*y+1, "
                    "14*group.x or their like",
                    text);
    }
    axis->count = (size_t)scale;
    return scale > 0 ||
           fail(trouble, OUTCOME_MISTAKE, "the scale in \"%s\" must be at least 1", text);
}
