/* The kernels that the tests share, since each program takes a second to build. */
#define X get_global_id(0)
#define Y get_global_id(1)
#define Z get_global_id(2)

kernel void bump(global int *values, int step, int count)
{
    if (X < count)
        values[X] = values[X] * 3 + step;
}

/* Adds its position to each byte, which shows the order in which a kernel sees an array. */
kernel void number_bytes(global void *values, int count)
{
    if (X < count)
        ((global uchar *)values)[X] += X;
}

kernel void add(global const int *a, global const int *b, global int *sum)
{
    sum[X] = a[X] + b[X];
}

kernel void add_if_given(global int *values, global const int *more)
{
    values[X] += more ? more[X] : -1;
}

kernel void copy_without_const(global int *from, global int *to)
{
    to[X] = from[X];
}

kernel void ids(global int *out, int width, int height)
{
    out[(Z * height + Y) * width + X] = X + 100 * Y + 10000 * Z;
}

kernel void ring(global const int *in, global int *out, int width, int height)
{
    out[Y * width + X] =
        in[(Y + 1) % height * width + X] * 2 + in[(Y + height - 1) % height * width + X];
}

kernel void transpose(global const int *in, global int *out, int width, int height)
{
    out[Y * width + X] = in[X * height + Y];
}

kernel void add_top_row(global int *m, int width)
{
    m[(Y + 1) * width + X] += m[X];
}

kernel void sum_rows(global const int *in, global int *out, int width)
{
    out[X] = 0;
    for (int i = 0; i < width; i++)
        out[X] += in[X * width + i];
}

kernel void sum_groups(global const int *in, global int *out, local int *scratch)
{
    scratch[get_local_id(0)] = in[X];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        int sum = 0;
        for (int i = 0; i < get_local_size(0); i++)
            sum += scratch[i];
        out[get_group_id(0)] = sum;
    }
}

kernel void histogram(global const int *in, global int *bins)
{
    atomic_inc(&bins[in[X] & 7]);
}

kernel void numbers(global double *out, char a, uchar b, short c, ushort d, int e, uint f, long g,
                    ulong h, float i, double j, float3 v)
{
    double all[] = {a, b, c, d, e, f, g, h, i, j, v.x, v.y, v.z};
    for (int k = 0; k < 13; k++)
        out[k] = all[k];
}

typedef struct {
    uchar tag;
    float mass;
    int counts[2];
} particle;

kernel void grow(global particle *all, particle by)
{
    all[X].tag += by.tag;
    all[X].mass *= by.mass;
    all[X].counts[1] += by.counts[0];
}

kernel void rotate_by(global float2 *z, float2 w)
{
    z[X] = (float2)(z[X].x * w.x - z[X].y * w.y, z[X].x * w.y + z[X].y * w.x);
}

kernel void lengths(global const float3 *points, global float *out)
{
    out[X] = length(points[X]);
}

kernel void shift_image(read_only image2d_t in, write_only image2d_t out, sampler_t how)
{
    write_imagef(out, (int2)(X, Y), read_imagef(in, how, (int2)(X + 1, Y)));
}

kernel void read_volume(read_only image3d_t in, global uint *out)
{
    out[(Z * get_image_height(in) + Y) * get_image_width(in) + X] =
        read_imageui(in, (int4)(X, Y, Z, 0)).x;
}

kernel void shift(global const int *in, global int *out, int by)
{
    out[X] = in[X + by];
}

kernel void reverse(global const int *in, global int *out)
{
    out[X] = in[get_global_size(0) - 1 - X];
}

kernel void both_halves(global const int *ignored, global int *out)
{
    out[X] = X;
    out[get_global_size(0) + X] = -X;
}

kernel void scatter(global const int *places, global int *out)
{
    out[places[X]] = 1;
}
