/* One experiment: do some work-items of a task keep to their regions? */
#ifndef CWI_CHECK_PROBE_H
#define CWI_CHECK_PROBE_H

#include "check/scratch.h"

/* False after setting the scratch's error, to CW_ERROR_CHECK for a finding. */
bool cwi_probe(cwi_scratch *scratch, const cw_box *items);

typedef enum cwi_fault { CWI_STRAY_READ, CWI_STRAY_WRITE, CWI_LEFT_UNWRITTEN } cwi_fault;

/* Sets the scratch's error to a finding about the byte `at` of a copy. Returns false. */
bool cwi_report_fault(cwi_scratch *scratch, const cwi_copy *copy, cwi_fault fault, size_t at);

/* The same for a reduction whose contents show in the byte `at` of `output`. */
bool cwi_report_reduction(cwi_scratch *scratch, const cwi_copy *reduction, const cwi_copy *output,
                          size_t at);

/* Runs the whole launch with other contents in each array that it reduces into, which must not show
 * anywhere but in that element itself. False after setting the scratch's error. */
bool cwi_probe_reductions(cwi_scratch *scratch);

/* A bit for each of 32 confirming launches: with the suspected cause or without. It is irregular,
 * so that nothing periodic can keep step with it, and even, so that chance passes once in 2^32 at
 * most. */
#define CWI_CONFIRMATION_ORDER UINT32_C(0x6c93a5b2)
enum { CWI_CONFIRMATIONS = 32 };

#endif
