/* Names a fused launch after its members. */
#ifndef CWI_TRACE_WRITE_NAMES_H
#define CWI_TRACE_WRITE_NAMES_H

#include "trace/record.h"

/* Never empty, unless its kernel's name is. */
const char *cwi_member_name(const cwi_trace_member *member, bool by_kernel);

/* A new string such as "load + 8 x (step + clamp)", or NULL. */
char *cwi_fused_name(const cwi_trace_command *launch, bool by_kernel);

#endif
