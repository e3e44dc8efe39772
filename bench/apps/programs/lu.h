/* The matrix that both LU factorisations start from, and its factors computed on the host. */
#ifndef BENCH_APPS_PROGRAMS_LU_H
#define BENCH_APPS_PROGRAMS_LU_H

#include "apps/app.h"

size_t lu_prepare(bool quick);

/* The matrix on the device, and its order. */
cw_data *lu_upload(void);
size_t lu_order(void);

/* L, and above the diagonal U, whose own diagonal is all ones. */
void lu_reference(void *result);

#endif
