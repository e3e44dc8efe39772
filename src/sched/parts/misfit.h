/* Says why some work fits on no device. */
#ifndef CWI_SCHED_PARTS_MISFIT_H
#define CWI_SCHED_PARTS_MISFIT_H

#include "mem/mem.h"

/* Names the argument that takes most of the largest of these devices, the cause and a way out. */
cw_status cwi_refuse_size(cwi_mem *mem, cwi_work work, cwi_device_set allowed, cwi_error *error);

#endif
