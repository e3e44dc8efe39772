/* Turns Ctrl-C and SIGTERM into a prompt, clean stop. */
#ifndef CLI_SUPPORT_INTERRUPT_H
#define CLI_SUPPORT_INTERRUPT_H

#include "support/problem.h"

#include <clweave/clweave.h>

/* Call before any other thread starts. From then on a signal ends the command at once, with no
 * half-written file left. */
void interrupt_start(void);

/* While `last_words` is set, a signal gives the command a moment to stop by itself. A kernel cannot
 * be stopped, so after that moment, or a second signal, the function is called on another thread
 * and the command ends. */
void interrupt_defer(void (*last_words)(void *user), void *user);

/* Between true and false, that moment lasts until a second signal: an item is storing its state. */
void interrupt_extend(bool begins);

bool is_interrupted(void);

/* False, with the problem recorded, once a signal has come. */
bool may_go_on(problem *trouble);

/* A signal cancels the runs that are watched. */
void interrupt_watch(cw_run *run);
void interrupt_forget(cw_run *run);

#endif
