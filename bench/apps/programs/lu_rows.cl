/* Step k of an LU factorisation in place. Work-item 0 stands just past the pivot. */
kernel void scale_row(global float *m, int k, int n)
{
    int x = k + 1 + get_global_id(0);
    if (x < n) {
        m[k * n + x] /= m[k * n + k];
    }
}

kernel void eliminate(global float *m, int k, int n)
{
    int x = k + 1 + get_global_id(0);
    int y = k + 1 + get_global_id(1);
    if (x < n && y < n) {
        m[y * n + x] -= m[y * n + k] * m[k * n + x];
    }
}
