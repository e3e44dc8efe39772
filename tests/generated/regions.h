/* Holds the regions of a task against what its launch was seen to touch. */
#ifndef TESTS_GENERATED_REGIONS_H
#define TESTS_GENERATED_REGIONS_H

#include "generated/subject.h"

/* For the whole launch, for some boxes of work-groups, and for cuts along each axis that may be
 * cut. The launch must stay inside its arrays. */
bool check_regions(subject *of, const trial *added);

#endif
