/* The kernels of the tests of --check. Whether one is at fault depends on how it is declared. */
#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))
#define W ((int)get_global_size(0))
#define H ((int)get_global_size(1))

/* out[i + to] = in[i + from], where both exist, and else 0 where the first does. */
kernel void move(global const float *in, global float *out, int from, int to, int size)
{
    if (X + to < size) {
        out[X + to] = X + from >= 0 && X + from < size ? in[X + from] : 0;
    }
}

kernel void blur(global const float *in, global float *out, int reach, int wraps, int border)
{
    if (min(min(X, Y), min(W - 1 - X, H - 1 - Y)) < border) {
        return;
    }
    float sum = 0;
    for (int step = -reach; step <= reach; step++) {
        int x = wraps ? (X + step + W) % W : clamp(X + step, 0, W - 1);
        int y = wraps ? (Y + step + H) % H : clamp(Y + step, 0, H - 1);
        sum += in[Y * W + x] + in[y * W + X];
    }
    out[Y * W + X] = sum;
}

kernel void erode(global const uchar *in, global uchar *out, int size)
{
    out[X] = min(in[X], in[min(X + 1, size - 1)]);
}

kernel void accumulate(global const float *in, global float *out)
{
    out[X] += in[X];
}

kernel void transpose(global const float *in, global float *out)
{
    out[Y * W + X] = in[X * H + Y];
}

kernel void gather(global const int *indices, global const float *in, global float *out)
{
    out[X] = in[indices[X]];
}

kernel void eliminate(global float *matrix)
{
    if (Y > 0) {
        matrix[Y * W + X] -= matrix[X];
    }
}

kernel void sum_groups(global const float *in, global float *sums, local float *shared)
{
    shared[get_local_id(0)] = in[X];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        float sum = 0;
        for (size_t i = 0; i < get_local_size(0); i++) {
            sum += shared[i];
        }
        sums[get_group_id(0)] = sum;
    }
}

/* Both the bits of the sum and the order of the list depend on which work-item comes first. */
kernel void race(global const float *in, global float *sum, global int *count, global int *list)
{
    list[atomic_inc(count)] = X;
    for (int seen = 0, expected = -1; seen != expected;) {
        expected = seen;
        seen = atomic_cmpxchg((global int *)sum, expected, as_int(as_float(expected) + in[X] / 7));
    }
}

/* Accumulates into the upper half of `d`, by a sum or a maximum, what it reads of the lower half. */
kernel void pass_on(global int *d, int sums, int reads)
{
    int value = (reads ? d[X % 128] : X) + 1;
    if (sums) {
        atomic_add(d + 128 + X % 128, value);
    } else {
        atomic_max(d + 128 + X % 128, value);
    }
}

kernel void add_floats(volatile global float *d, int reads)
{
    for (int seen = 0, expected = -1; seen != expected;) {
        expected = seen;
        float sum = as_float(expected) + (reads ? d[0] : 0) + (X - 128) / 7.0f;
        seen = atomic_cmpxchg((volatile global int *)d + 1, expected, as_int(sum));
    }
}

kernel void number(global int *count, global int *out)
{
    if (X == 5) {
        out[0] = atomic_inc(count);
    }
}

kernel void histogram(global const uchar *in, global int *bins)
{
    atomic_inc(&bins[in[X]]);
}

typedef struct {
    char tag;
    float value; /* after three bytes of padding */
} padded;

kernel void tag(global const float *in, global padded *out)
{
    out[X].tag = 0;
    out[X].value = in[X];
}

kernel void sample(read_only image2d_t in, sampler_t sampler, write_only image2d_t out, int down)
{
    write_imagef(out, (int2)(X, Y), read_imagef(in, sampler, (float2)(X + 0.5f, Y + down + 0.5f)));
}
