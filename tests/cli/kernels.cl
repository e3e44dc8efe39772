/* The kernels of all the command's tests: one source, so that the driver builds it once. */

typedef short level;
typedef float4 colour;
typedef struct { int a; float b; } pair;

kernel void scale(global const float *in, global float *out, float factor)
{
    out[get_global_id(0)] = factor * in[get_global_id(0)];
}

kernel void add(global int *values, int amount)
{
    values[get_global_id(0)] += amount;
}

kernel void add_table(global const float *in, global const float *table, global float *out)
{
    out[get_global_id(0)] = in[get_global_id(0)] + table[get_global_id(0) % 4];
}

kernel void step_ring(global const uint *in, global uint *out, uint size, uint amount)
{
    uint x = get_global_id(0);
    if (x < size) {
        out[x] = in[(x + size - 1) % size] + 3 * in[(x + 1) % size] + amount;
    }
}

kernel void transpose(global const int *in, global int *out, int width, int height)
{
    size_t x = get_global_id(0);
    size_t y = get_global_id(1);
    out[y * height + x] = in[x * width + y];
}

kernel void subtract_row(global int *grid, int width, int row)
{
    size_t x = get_global_id(0);
    grid[(get_global_id(1) + row + 1) * width + x] -= grid[row * width + x];
}

kernel void sum_groups(global const int *in, global int *sums, global int *largest, local int *own)
{
    own[get_local_id(0)] = in[2 * get_global_id(0)] + in[2 * get_global_id(0) + 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        int sum = 0;
        for (size_t i = 0; i < get_local_size(0); i++) {
            sum += own[i];
        }
        sums[get_group_id(0)] = sum;
        atomic_max(largest, sum);
    }
}

kernel void scalars(global long *out, level a, uchar b, ulong c, colour d, int3 e)
{
    vstore8((long8)(a, b, c, 100 * d.x, 100 * d.w, e.x, e.y, e.z), 0, out);
}

kernel void by_struct(global int *out, pair value)
{
    *out = value.a;
}

kernel void triples(global float3 *values)
{
    values[get_global_id(0)] = 0;
}

kernel void shift_image(read_only image2d_t in, sampler_t sampler, write_only image2d_t out)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imageui(out, at, read_imageui(in, sampler, at - (int2)(1, 0)));
}

kernel void spin(global uint *state, uint rounds)
{
    uint value = state[get_global_id(0)];
    for (uint i = 0; i < rounds; i++) {
        value = (value ^ value >> 15) * 747796405 + 1;
    }
    state[get_global_id(0)] = value;
}
