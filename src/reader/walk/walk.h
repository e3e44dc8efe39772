/* Walks through a kernel once, with symbols for its ids, its scalars and the passes of its loops,
 * and notes where it goes through its pointers. */
#ifndef CWI_READER_WALK_WALK_H
#define CWI_READER_WALK_WALK_H

#include "reader/listing/listing.h"

/* Fills in zeroed facts, which may say that nothing is known. False if there was no memory. Clear
 * them either way. */
bool cwi_walk_kernel(cwi_listing *listing, const char *name, cwi_code_facts *facts);

#endif
