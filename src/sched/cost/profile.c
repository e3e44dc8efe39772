/* Learns where the work of a kernel lies, by comparing the parts that ran on equal devices.
 *
 * Moving a cut moves data, and timings are noisy. So the weights change only where two launches in
 * a row are off the same way, and by the lesser of the two. */
#include "sched/cost/profile.h"

static const double LEAST_ERROR = 1.08;
static const double LEAST_WEIGHT = 1e-3;

static const float *weights_of(const cwi_cost *cost, unsigned axis)
{
    return cost && cost->profile && cost->profile->axis == axis ? cost->profile->weights : NULL;
}

double cwi_work_before(const cwi_cost *cost, unsigned axis, double place)
{
    const float *weights = weights_of(cost, axis);
    if (!weights) {
        return place;
    }
    double bins = place * CWI_PROFILE_BINS;
    double work = 0;
    for (int bin = 0; bin < bins && bin < CWI_PROFILE_BINS; bin++) {
        work += weights[bin] * CWI_MIN(bins - bin, 1);
    }
    return work / CWI_PROFILE_BINS;
}

double cwi_place_after(const cwi_cost *cost, unsigned axis, double work)
{
    const float *weights = weights_of(cost, axis);
    if (!weights) {
        return work;
    }
    double left = work * CWI_PROFILE_BINS;
    for (int bin = 0; bin < CWI_PROFILE_BINS; left -= weights[bin++]) {
        if (left < weights[bin]) {
            return (bin + left / weights[bin]) / CWI_PROFILE_BINS;
        }
    }
    return 1;
}

/* How much longer than the weights say the part took, beside the others of its model. */
static double error_of(const cwi_cost *cost, unsigned axis, const cwi_timed_part *parts,
                       size_t count, const cwi_timed_part *own)
{
    double seconds = 0;
    double work = 0;
    double own_work = 0;
    for (const cwi_timed_part *part = parts; part < parts + count; part++) {
        if (part->model == own->model) {
            double share =
                cwi_work_before(cost, axis, part->to) - cwi_work_before(cost, axis, part->from);
            seconds += part->seconds;
            work += share;
            own_work = part == own ? share : own_work;
        }
    }
    return own->seconds / seconds * work / own_work;
}

static double agreed(double a, double b)
{
    if ((a > 1) != (b > 1)) {
        return 1;
    }
    return a > 1 ? CWI_MIN(a, b) : CWI_MAX(a, b);
}

static bool is_notable(double factor)
{
    return factor > LEAST_ERROR || factor * LEAST_ERROR < 1;
}

static bool open_profile(cwi_cost *cost, unsigned axis)
{
    if (!weights_of(cost, axis)) {
        cost->profile = cost->profile ? cost->profile : cwi_alloc(1, sizeof *cost->profile);
        for (int bin = 0; cost->profile && bin < CWI_PROFILE_BINS; bin++) {
            cost->profile->axis = axis;
            cost->profile->weights[bin] = cost->profile->suspected[bin] = 1;
        }
    }
    return cost->profile != NULL;
}

static void correct(cwi_profile *profile, const double *errors)
{
    bool changes = false;
    for (int bin = 0; bin < CWI_PROFILE_BINS; bin++) {
        changes |= is_notable(agreed(errors[bin], profile->suspected[bin]));
    }
    double sum = 0;
    for (int bin = 0; bin < CWI_PROFILE_BINS; bin++) {
        double factor = changes ? agreed(errors[bin], profile->suspected[bin]) : 1;
        profile->weights[bin] = (float)CWI_MAX(profile->weights[bin] * factor, LEAST_WEIGHT);
        profile->suspected[bin] = (float)(errors[bin] / factor);
        sum += profile->weights[bin];
    }
    for (int bin = 0; bin < CWI_PROFILE_BINS; bin++) {
        profile->weights[bin] *= (float)(CWI_PROFILE_BINS / sum);
    }
}

void cwi_profile_learn(cwi_cost *cost, unsigned axis, const cwi_timed_part *parts, size_t count)
{
    double errors[CWI_PROFILE_BINS] = {0};
    bool is_uneven = false;
    for (const cwi_timed_part *part = parts; part < parts + count; part++) {
        double error = error_of(cost, axis, parts, count, part);
        is_uneven |= is_notable(error);
        for (int bin = 0; bin < CWI_PROFILE_BINS; bin++) {
            double inside = CWI_MIN(part->to * CWI_PROFILE_BINS, bin + 1) -
                            CWI_MAX(part->from * CWI_PROFILE_BINS, bin);
            errors[bin] += error * CWI_MAX(inside, 0);
        }
    }
    if ((is_uneven || weights_of(cost, axis)) && open_profile(cost, axis)) {
        correct(cost->profile, errors);
    }
}
