/* One experiment: do some work-items of a task keep to their regions? */
#ifndef CWI_CHECK_PROBE_H
#define CWI_CHECK_PROBE_H

#include "check/scratch.h"

/* False after setting the scratch's error, to CW_ERROR_CHECK for a finding. */
bool cwi_probe(cwi_scratch *scratch, const cw_box *items);

typedef enum cwi_fault { CWI_STRAY_READ, CWI_STRAY_WRITE, CWI_LEFT_UNWRITTEN } cwi_fault;

/* Sets the scratch's error to a finding about the byte `at` of a copy. Returns false. */
bool cwi_report_fault(cwi_scratch *scratch, const cwi_copy *copy, cwi_fault fault, size_t at);

#endif
