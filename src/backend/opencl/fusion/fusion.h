/* Writes the program in which one kernel runs several, from the texts of theirs. */
#ifndef CWI_BACKEND_OPENCL_FUSION_FUSION_H
#define CWI_BACKEND_OPENCL_FUSION_FUSION_H

#include "backend/backend.h"

cwi_text_traits cwi_cl_text_traits(cwi_backend *backend, const cwi_stage *stage);
bool cwi_cl_write_fused(cwi_backend *backend, const cwi_recipe *recipe, cwi_fused_source *source);

#endif
