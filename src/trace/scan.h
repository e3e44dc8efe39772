/* Finds the events of a Chrome trace file, one at a time. */
#ifndef CWI_TRACE_SCAN_H
#define CWI_TRACE_SCAN_H

#include "base/error.h"

#include <jansson.h>

/* Set the first four fields, and leave the others zero. */
typedef struct cwi_scanner {
    const char *name; /* of the file, for messages */
    const char *bytes;
    size_t size;
    cwi_error *error;

    size_t offset;
    size_t event_offset; /* where the last event began */
    bool started;
    bool bare;     /* the file is the array of events alone */
    bool complete; /* the file's proper end has been read */
} cwi_scanner;

/* The next event, which the caller releases. NULL at the end, where the file breaks off, or after
 * an error; do not call it again then. Flow events may be passed over. */
json_t *cwi_scan_event(cwi_scanner *scanner);

/* Fails with the line of the last event. Returns false. */
bool cwi_scan_damaged(cwi_scanner *scanner, const char *what);

/* Fails, as the file is something else than a trace. Returns false. */
bool cwi_scan_foreign(cwi_scanner *scanner, const char *why);

#endif
