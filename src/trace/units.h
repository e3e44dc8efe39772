/* Times, sizes and shares as people read them, whatever the locale. */
#ifndef CWI_TRACE_UNITS_H
#define CWI_TRACE_UNITS_H

#include "base/error.h"

/* Such as "12.3 ms" and "1.50 GiB". */
cwi_phrase cwi_time_units(uint64_t nanoseconds);
cwi_phrase cwi_byte_units(uint64_t bytes);

/* A rounded percentage; 0 of a whole of 0. */
unsigned cwi_percent(uint64_t part, uint64_t whole);

#endif
