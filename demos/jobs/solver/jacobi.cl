/* Laplace's equation on the unit square. The edges hold a function that solves it exactly, on the
 * grid too. */

float exact(int x, int y, int size)
{
    float2 at = (float2)(x, y) / (size - 1);
    return at.x * at.x - at.y * at.y + at.x * at.y;
}

bool is_edge(int x, int y, int size)
{
    return x == 0 || y == 0 || x == size - 1 || y == size - 1;
}

/* Floats that are not negative are ordered like their bits. */
void raise_to(global float *most, float value)
{
    if (!(value <= *most)) {
        atomic_max((global int *)most, as_int(isnan(value) ? INFINITY : value));
    }
}

kernel void start(global float *u, int size)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    u[y * size + x] = is_edge(x, y, size) ? exact(x, y, size) : 0;
}

kernel void relax(global const float *u, global float *v, global float *change, int size)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int i = y * size + x;
    v[i] = is_edge(x, y, size) ? u[i] : (u[i - 1] + u[i + 1] + u[i - size] + u[i + size]) / 4;
    raise_to(change, fabs(v[i] - u[i]));
}

kernel void compare(global const float *u, global float *error, int size)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    raise_to(error, fabs(u[y * size + x] - exact(x, y, size)));
}
