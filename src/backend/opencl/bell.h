/* Wakes one sleeping thread. A driver's callback may ring it late, even after the device has been
 * closed, so each holds a reference. */
#ifndef CWI_BACKEND_OPENCL_BELL_H
#define CWI_BACKEND_OPENCL_BELL_H

#include "backend/opencl/driver.h"

typedef struct cwi_cl_bell cwi_cl_bell;

cwi_cl_bell *cwi_cl_bell_create(void);
void cwi_cl_bell_release(cwi_cl_bell *bell);

void cwi_cl_bell_ring(cwi_cl_bell *bell);

/* Asks the driver to ring when the event ends. It may never do so. */
void cwi_cl_bell_watch(cwi_cl_bell *bell, cl_event event);

/* These return once it has rung since the last return, or the time is up; INFINITY never is.
 * Spinning says whether it rang. */
void cwi_cl_bell_sleep(cwi_cl_bell *bell, double seconds);
bool cwi_cl_bell_spin(cwi_cl_bell *bell, double seconds);

#endif
