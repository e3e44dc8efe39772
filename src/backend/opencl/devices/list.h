/* Reads a device list, such as "gpu,cpu/2". Nothing here calls a driver. */
#ifndef CWI_BACKEND_OPENCL_DEVICES_LIST_H
#define CWI_BACKEND_OPENCL_DEVICES_LIST_H

#include "base/error.h"
#include "base/facts.h"

typedef struct cwi_device_choice {
    cw_device_kind kind; /* CW_DEVICE_ANY for "all", "default" and an index */
    bool once;           /* leave out hardware that a better driver has too */
    bool by_index;
    size_t index;
    unsigned pieces; /* the sub-devices to cut each device into; 1 leaves it whole */
    bool one_piece;  /* take only `piece` */
    unsigned piece;
} cwi_device_choice;

typedef struct cwi_device_list {
    cwi_device_choice choices[CWI_MAX_DEVICES];
    unsigned count;
} cwi_device_list;

/* CW_OK, or CW_ERROR_INVALID with the entry that is wrong. */
cw_status cwi_parse_device_list(const char *text, cwi_device_list *list, cwi_error *error);

#endif
