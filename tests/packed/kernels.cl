/* Kernels whose work-groups touch little, but far apart. */
#define N 512

kernel void pivot(global uint *m)
{
    int x = get_global_id(0);
    m[(get_global_id(1) + 1) * N + x] -= m[x];
}

kernel void planes(global uint *m, int count, int length)
{
    for (int p = 0; p < count; p++)
        m[p * length + get_global_id(0)] *= p + 2;
}

kernel void column(global uint *m)
{
    m[get_global_id(0) * N] = get_global_id(0);
}

#define AT(array, x, y) ((array)[(y) * N + (x)])

kernel void transpose(global const uint *in, global uint *out)
{
    int x = get_global_id(0), y = get_global_id(1);
    AT(out, y, x) = AT(in, x, y);
}

#ifndef AROUND
#define AROUND(dx, dy) in[((y + dy) & (N - 1)) * N + ((x + dx) & (N - 1))]
#endif

kernel void torus(global const uint *in, global uint *out)
{
    int x = get_global_id(0), y = get_global_id(1);
    AT(out, x, y) = AROUND(-1, -1) + 3 * AROUND(1, 0) + 5 * AROUND(0, 1);
}

typedef struct pair {
    uint first, rest[3];
} pair;

static uint corner(global const uint *row)
{
    return *row + vload2(1, row).y;
}

void count(global uint *counts, global const uint *from, int at)
{
    atomic_add(&counts[at], corner(&from[at]));
}

#define TAP 1
#define WEIGHT(tap) weight_##tap

#ifdef DEBUG
#define SPOIL(i) out[i] = 0
#endif

/* Each work-item has four columns of each array. */
kernel void forms(global const uint *restrict in, global pair *pairs, global uint *out, int rows)
{
    const uint weight_TAP = 1, weight_1 = 2;
    local uint shared[16];
    int x = get_global_id(0);
    shared[get_local_id(0)] = *(in + 4 * x + 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    pairs += x;
    for (int y = 0; y < rows; y++, pairs += N / 4) {
        global uint *row = out + y * N, *third = row + 2;
        uint4 v = vload4(x, &in[y * N]) + shared[get_local_id(0) ^ 1];
        vstore4((uint4){v.x, v.y, v.z, v.w} * WEIGHT(TAP), x, row);
        count(out, in, y * N + 4 * x);
        atomic_inc(third + 4 * x);
#ifdef DEBUG
        SPOIL(x);
#endif
        pairs->first += (in + y * N)[4 * x];
        pairs[0].rest[1] ^= (uint)0x1p+3f;
        atomic_add(&(pairs[0].rest[2]), y);
    }
}

kernel void spreads(global uint *m)
{
    for (int y = 0; y < N; y++)
        m[y * N + get_global_id(0)] = y;
}

kernel void mirrors(global uint *m)
{
    int x = get_global_id(0), y = get_global_id(1);
    m[y * N + x] += m[x * N + y];
}

kernel void escapes(global uint *m)
{
    ((global uint2 *)m)[get_global_id(0) * (N / 2)] = 1;
}

#define JOIN(a, b) a##b

kernel void hides(global uint *mm)
{
    mm[get_global_id(0) * N] = 1;
    JOIN(m, m)[get_global_id(0) * N] = 2;
}
