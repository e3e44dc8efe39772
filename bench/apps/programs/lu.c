/* The matrix that both LU factorisations start from, and its factors computed on the host. */
#include "lu.h"

#include <math.h>

static size_t n;
static float *matrix;

size_t lu_prepare(bool quick)
{
    n = quick ? 64 : 2048;
    matrix = app_random_floats(n * n, -0.5F, 0.5F);

    /* Far above the spectral radius of the rest, so that no pivoting is needed. */
    for (size_t k = 0; k < n; k++) {
        matrix[k * n + k] += sqrtf((float)n);
    }
    return n * n;
}

cw_data *lu_upload(void)
{
    return app_array_from("matrix", CW_F32, cw_size2(n, n), matrix);
}

size_t lu_order(void)
{
    return n;
}

void lu_reference(void *result)
{
    float *factors = result;
    for (size_t y = 0; y < n; y++) {
        for (size_t x = 0; x < n; x++) {
            float rest = matrix[y * n + x];
            for (size_t k = 0; k < x && k < y; k++) {
                rest -= factors[y * n + k] * factors[k * n + x];
            }
            factors[y * n + x] = x > y ? rest / factors[y * n + y] : rest;
        }
    }
}
