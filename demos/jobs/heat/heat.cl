/* The heat equation on a square plate whose edges are kept at zero. */

/* Half waves across the plate, along x and y. */
#define WAVES ((float2)(16, 10))

float wave(int x, int y, int size)
{
    float2 height = sinpi(WAVES * (float2)(x, y) / (size - 1));
    return height.x * height.y;
}

kernel void start(global float *u, int size)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    u[y * size + x] = wave(x, y, size);
}

kernel void diffuse(global const float *u, global float *v, int size, float rate)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int i = y * size + x;
    bool is_edge = x == 0 || y == 0 || x == size - 1 || y == size - 1;
    v[i] = is_edge ? 0 : u[i] + rate * (u[i - 1] + u[i + 1] + u[i - size] + u[i + size] - 4 * u[i]);
}

/* Each step shrinks the wave by the same factor. */
kernel void compare(global const float *u, global float *error, int size, float rate, int steps)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    float2 slope = sinpi(WAVES / (2 * (size - 1)));
    float decay = exp(steps * log1p(-4 * rate * dot(slope, slope)));
    float miss = fabs(u[y * size + x] - decay * wave(x, y, size));

    /* Floats that are not negative are ordered like their bits. */
    if (!(miss <= *error)) {
        atomic_max((global int *)error, as_int(isnan(miss) ? INFINITY : miss));
    }
}
