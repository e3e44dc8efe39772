/* The closest declarations for the kernels of bench/apps, as a reference for what is derived. */
#ifndef TESTS_APPS_EXACT_H
#define TESTS_APPS_EXACT_H

#include <clweave/args.h>

/* The bare arguments of one launch, and room for the further regions of their declarations. */
typedef struct exact_launch {
    unsigned kernel; /* by position in the application's list */
    cw_arg args[12];
    cw_region further[2];
} exact_launch;

/* Each declares the data arguments of a launch of that application. */
void declare_product(exact_launch *launch);
void declare_fields(exact_launch *launch);
void declare_lu_rows(exact_launch *launch);
void declare_lu_tiles(exact_launch *launch);
void declare_stencil(exact_launch *launch);
void declare_alignment(exact_launch *launch);
void declare_search(exact_launch *launch);
void declare_kmeans(exact_launch *launch);
void declare_diffusion(exact_launch *launch);
void declare_sparse(exact_launch *launch);

#endif
