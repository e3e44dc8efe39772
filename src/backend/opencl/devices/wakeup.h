/* Wakes one sleeping thread. A driver's callback may signal it late, even after the device has been
 * closed, so each holds a reference. */
#ifndef CWI_BACKEND_OPENCL_DEVICES_WAKEUP_H
#define CWI_BACKEND_OPENCL_DEVICES_WAKEUP_H

#include "backend/opencl/devices/driver.h"

typedef struct cwi_cl_wakeup cwi_cl_wakeup;

cwi_cl_wakeup *cwi_cl_wakeup_create(void);
void cwi_cl_wakeup_release(cwi_cl_wakeup *wakeup);

void cwi_cl_wakeup_signal(cwi_cl_wakeup *wakeup);

/* Asks the driver to signal it when the event ends. It may never do so. */
void cwi_cl_wakeup_watch(cwi_cl_wakeup *wakeup, cl_event event);

/* These return once it has been signalled since the last return, or the time is up; INFINITY never
 * is. Spinning says whether it was. */
void cwi_cl_wakeup_sleep(cwi_cl_wakeup *wakeup, double seconds);
bool cwi_cl_wakeup_spin(cwi_cl_wakeup *wakeup, double seconds);

#endif
