/* A kernel for each kind of region. Most take `in`, `out` and a width, on grids of 16 by 8. */

#define X get_global_id(0)
#define Y get_global_id(1)
#define KERNEL(name) kernel void name(global const int *in, global int *out, int width)

KERNEL(copy_own)
{
    out[Y * width + X] = in[Y * width + X];
}

KERNEL(mirror)
{
    out[Y * width + X] = in[(7 - Y) * width + 15 - X];
}

KERNEL(reverse_groups)
{
    out[(3 - get_group_id(0)) * 32 + get_local_id(0)] = in[X];
}

KERNEL(look_down)
{
    out[Y * width + X] = in[min((int)Y + 2, 7) * width + X] - in[Y * width + X];
}

KERNEL(ring)
{
    out[Y * width + X] = in[(Y + 1) % 8 * width + X] - 2 * in[(Y + 7) % 8 * width + X];
}

KERNEL(slope)
{
    out[X] = in[min((int)X + 1, 127)] - in[max((int)X - 1, 0)];
}

KERNEL(evens)
{
    out[X] = in[2 * X];
}

KERNEL(both_halves)
{
    out[Y * width + X] = in[Y * width + X];
    out[(Y + 4) * width + X] = -in[Y * width + X];
}

KERNEL(less_top_row)
{
    out[Y * width + X] = in[Y * width + X] - in[X];
}

KERNEL(number)
{
    out[Y * width + X] = 100 * Y + X;
}

KERNEL(add_if_given)
{
    out[X] += in ? in[X] : width;
}

KERNEL(sum_rows)
{
    for (int x = 0; x < width; x++) {
        out[X * width] += in[X * width + x];
    }
}

KERNEL(gather)
{
    out[X] = in[in[X] & 127];
}

KERNEL(scatter)
{
    out[in[X] & 127] = width;
}

KERNEL(count)
{
    atomic_inc(&out[in[X] & 7]);
}

KERNEL(triangle)
{
    if (X <= Y) {
        out[Y * width + X] = in[X * width + Y];
    }
}

kernel void fill_row(global float *m, int k, int width)
{
    m[k * width + k + X] = k;
}

kernel void count_set(global const uchar *mask, global int *total, int width)
{
    if (mask[Y * width + X]) {
        atomic_inc(total);
    }
}

kernel void add_floats(global const int *in, global float *total)
{
    volatile global int *bits = (volatile global int *)total;
    for (int old = 0, seen; (seen = atomic_cmpxchg(bits, old, as_int(as_float(old) + in[X]))) != old;) {
        old = seen;
    }
}
