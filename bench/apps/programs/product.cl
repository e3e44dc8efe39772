/* c = alpha a b + beta c, for n by n matrices, with one work-item for each element. */
kernel void multiply(global const float *a, global const float *b, global float *c, float alpha,
                     float beta, int n)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k++) {
        sum += a[y * n + k] * b[k * n + x];
    }
    c[y * n + x] = alpha * sum + beta * c[y * n + x];
}
