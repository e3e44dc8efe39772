/* What `clweave plan` says of fusion. */
#ifndef CLI_COMMANDS_PLAN_FUSION_H
#define CLI_COMMANDS_PLAN_FUSION_H

#include "run/fusion.h"

#include <jansson.h>

/* Prints nothing for a job in which no launch follows another. */
void plan_fusion_print(const fusion_plan *plan);

json_t *plan_fusion_json(const fusion_plan *plan);

#endif
