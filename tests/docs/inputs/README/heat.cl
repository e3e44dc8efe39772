/* Counts one more than its neighbour, so that every step and every halo shows in the result. */
kernel void diffuse(global const float *u, global float *v, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    v[y * n + x] = u[max(y - 1, 0) * n + x] + 1;
}
