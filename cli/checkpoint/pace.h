/* Says when an item stops between passes to see whether a checkpoint is due.
 *
 * Passes are submitted ahead of the devices, and a checkpoint has to wait for them all. So each
 * loop may submit only as many between two stops as took a fraction of a second before. */
#ifndef CLI_CHECKPOINT_PACE_H
#define CLI_CHECKPOINT_PACE_H

#include "job/document.h"

typedef struct loop_pace {
    const node *loop;
    size_t allowed; /* passes from one stop to the next */
    size_t begun;   /* since the last stop */
} loop_pace;

/* Times are in seconds, on any one clock. */
typedef struct pace {
    double interval; /* between checkpoints */
    double last_stop;
    double last_checkpoint;
    loop_pace **loops;
    size_t count;
    arena memory;
} pace;

pace pace_start(double interval, double now);
void pace_clear(pace *timing);

/* The same for each time that the loop is entered. */
loop_pace *pace_of_loop(pace *timing, const node *loop);

static inline size_t pace_passes_left(const loop_pace *loop)
{
    return loop->allowed - smaller(loop->begun, loop->allowed);
}

/* Once all that was submitted has run. Returns whether a checkpoint is due. */
bool pace_stop(pace *timing, double now);

/* After a checkpoint, so that the time that it took does not count. */
void pace_restart(pace *timing, double now);

#endif
