/* The test by which `until` ends a loop. */
#include "run/until.h"

#include <math.h>

/* An f32 that holds 0.1 is a little above the double 0.1, yet it is "at most 0.1". */
static double round_to_type(double value, cw_type type)
{
    if ((type != CW_F16 && type != CW_F32) || !isfinite(value)) {
        return value;
    }
    int digits = type == CW_F16 ? 11 : 24;
    int exponent = 0;
    double fraction = frexp(value, &exponent);
    return ldexp(rint(ldexp(fraction, digits)), exponent - digits);
}

bool until_read(builder *state, const node *until, stop_test *test)
{
    *test = (stop_test){.source = until, .every = 1};
    packed_values limit = {0};
    if (!item_find(state->subject, node_get(until, "data"), &test->position) ||
        !value_numbers(state->names, node_get(until, "at_most"), CW_F64, &limit) ||
        !value_count(state->names, node_get(until, "every"), "`every`", 1, LIMIT_PASSES,
                     &test->every)) {
        return false;
    }
    const array *data = &state->subject->arrays[test->position];
    test->at_most = round_to_type(number_load(CW_F64, limit.bytes), data->layout.type);
    return true;
}

bool until_measure(builder *state, const stop_test *test, double *value)
{
    double element[4] = {0};
    bool valid = builder_read(state, test->position, "test", test->source, element) &&
                 builder_flush(state, 1);
    if (valid && state->purpose == PURPOSE_RUN) {
        *value = number_load(state->subject->arrays[test->position].layout.type, element);
    }
    return valid;
}

bool until_conclude(builder *state, const stop_test *test, size_t passes, double value)
{
    const char *name = state->subject->arrays[test->position].name;
    const char *suffix = passes == 1 ? "" : "es";
    if (value <= test->at_most && passes >= test->every) {
        if (!state->subject->title && state->position.depth == 0) {
            say("%s is %g after %zu pass%s: within the limit of %g", name, value, passes, suffix,
                test->at_most);
        }
        return true;
    }
    if (passes < test->every) {
        problem_record(state->trouble, OUTCOME_FAILED,
                       "`until` was not met: the loop ended after %zu pass%s, before \"%s\" was "
                       "first tested",
                       passes, suffix, name);
    } else if (isnan(value)) {
        problem_record(state->trouble, OUTCOME_FAILED, "\"%s\" is NaN after %zu pass%s", name,
                       passes, suffix);
    } else {
        problem_record(state->trouble, OUTCOME_FAILED,
                       "`until` was not met: the loop did not converge in %zu pass%s; \"%s\" was "
                       "last %g, above %g",
                       passes, suffix, name, value, test->at_most);
    }
    return locate(state->trouble, test->source);
}
