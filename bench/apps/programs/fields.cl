/* One time step of an electromagnetic wave on an n by n grid, driven along its top row. */
kernel void update_ey(global float *ey, global const float *hz, float drive, int n)
{
    int y = get_global_id(1);
    int at = y * n + get_global_id(0);
    ey[at] = y == 0 ? drive : ey[at] - 0.5f * (hz[at] - hz[at - n]);
}

kernel void update_ex(global float *ex, global const float *hz, int n)
{
    int x = get_global_id(0);
    int at = get_global_id(1) * n + x;
    if (x > 0) {
        ex[at] -= 0.5f * (hz[at] - hz[at - 1]);
    }
}

kernel void update_hz(global float *hz, global const float *ex, global const float *ey, int n)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int at = y * n + x;
    if (x < n - 1 && y < n - 1) {
        hz[at] -= 0.7f * (ex[at + 1] - ex[at] + ey[at + n] - ey[at]);
    }
}
