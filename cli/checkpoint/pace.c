/* Says when an item stops between passes to see whether a checkpoint is due. */
#include "checkpoint/pace.h"

#include "support/limit.h"

#include <math.h>
#include <stdlib.h>

/* Long enough to hide the devices' pause at a stop, and short enough for Ctrl-C. */
static const double seconds_between_stops = 0.25;

/* The first passes say little about the time of later ones. */
static const double most_growth = 4;

pace pace_start(double interval, double now)
{
    return (pace){.interval = interval, .last_stop = now, .last_checkpoint = now};
}

void pace_clear(pace *timing)
{
    free(timing->loops);
    arena_clear(&timing->memory);
}

loop_pace *pace_of_loop(pace *timing, const node *loop)
{
    for (size_t i = 0; i < timing->count; i++) {
        if (timing->loops[i]->loop == loop) {
            return timing->loops[i];
        }
    }
    loop_pace *added = arena_keep(&timing->memory, allocate(1, sizeof *added));
    *added = (loop_pace){.loop = loop, .allowed = 1};
    timing->loops = grow(timing->loops, timing->count, sizeof *timing->loops);
    return timing->loops[timing->count++] = added;
}

bool pace_stop(pace *timing, double now)
{
    double scale =
        fmin(seconds_between_stops, timing->interval) / fmax(now - timing->last_stop, 1e-9);
    for (size_t i = 0; i < timing->count; i++) {
        loop_pace *loop = timing->loops[i];
        if (loop->begun) {
            double passes = fmin((double)loop->begun * scale, (double)loop->allowed * most_growth);
            loop->allowed = (size_t)fmin(fmax(passes, 1), (double)LIMIT_PASSES);
        }
        loop->begun = 0;
    }
    timing->last_stop = now;
    return now - timing->last_checkpoint >= timing->interval;
}

void pace_restart(pace *timing, double now)
{
    timing->last_stop = timing->last_checkpoint = now;
}
