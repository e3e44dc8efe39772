/* Kernels over a range of one or two axes. second.cl has many of the same names. */
#define AT ((int)(get_global_id(1) * get_global_size(0) + get_global_id(0)))
#define COUNT ((int)(get_global_size(0) * get_global_size(1)))
#define BIAS 0.3f

typedef float real;
typedef struct {
    real gain, bias;
} tuning;
enum { SHIFT = 7 };
constant real weights[3] = {0.21f, 0.53f, 0.27f};

real blend(real a, real b) { return a * weights[0] + b * BIAS; }
void put(global real *at, real value) { *at = value; }

/* Each work-item keeps to its own elements. */
kernel void scale(global const real *a, global real *out, real k) { out[AT] = a[AT] * k; }
kernel void add(global const real *a, global const real *b, global real *out) { out[AT] = a[AT] + b[AT]; }
kernel void step(global const real *a, global const real *b, global real *out) { out[AT] = blend(a[AT], b[AT]); }
kernel void axpy(global const real *x, global real *y, real k, int n)
{
    int i = AT;
    if (i >= n) {
        return;
    }
    y[i] += k * x[i];
}
kernel void wave(global const real *a, global real *out) { out[AT] = sin(a[AT]) * 0.6f + sqrt(fabs(a[AT])) / 3; }
kernel void sometimes(global const real *a, global real *out, real k)
{
    if (a[AT] > k) {
        out[AT] = a[AT] * a[AT];
    }
}
kernel void twice(global const real *a, global real *b, global real *out, real k)
{
    b[AT] = a[AT] * k;
    out[AT] = 1;
    out[AT] = b[AT] + k;
}
kernel void indirect(global const real *a, global real *out, real k) { put(&out[AT], *(a + AT) * k); }
kernel void tune(global const real *a, global real *out, tuning by) { out[AT] = a[AT] * by.gain + by.bias; }
kernel void weigh(global const real *a, constant real *table, global real *out) { out[AT] = a[AT] * table[AT % 16]; }
#define DEFINE(name, operation) \
    kernel void name##_of(global const real *a, global const real *b, global real *out) { out[AT] = a[AT] operation b[AT]; }
DEFINE(product, *)
kernel void to_bits(global const real *a, global uint *out) { out[AT] = as_uint(a[AT]); }
kernel void stir(global const uint *a, global uint *out) { out[AT] = (a[AT] ^ a[AT] >> SHIFT) * 2654435761u; }
kernel void from_bits(global const uint *a, global real *out) { out[AT] = (a[AT] >> 8) * 0x1p-24f; }

/* On arrays of twice the length. */
kernel void spread(global const real *a, global float2 *out) { out[AT] = (float2)(a[AT], -a[AT]) * 0.7f; }
kernel void turn(global float2 *pairs) { pairs[AT] = pairs[AT].yx * 0.9f + 0.1f; }
kernel void fold(global const real *pairs, global real *out) { out[AT] = pairs[2 * AT] - pairs[2 * AT + 1]; }
kernel void front(global const real *pairs, global real *out) { out[AT] = pairs[AT] + 1; }
kernel void stride(global real *all, real k, int n)
{
    for (int i = AT; i < 2 * n; i += COUNT) {
        all[i] *= k;
    }
}

/* These read other work-items' elements. */
kernel void next(global const real *a, global real *out) { out[AT] = a[(AT + 1) % COUNT]; }
kernel void mirror(global const real *a, global real *out) { out[AT] = a[COUNT - 1 - AT]; }
kernel void gather(global const real *a, global const uint *at, global real *out) { out[AT] = a[at[AT] % COUNT]; }
kernel void blur(global const real *a, global real *out)
{
    int i = AT;
    if (i > 0 && i < COUNT - 1) {
        out[i] = a[i - 1] * weights[0] + a[i] * weights[1] + a[i + 1] * weights[2];
    }
}
kernel void both(global const real *own, global const real *other, global real *out)
{
    out[AT] = own[AT] - other[AT ^ 1];
}

/* These have effects of other kinds. */
kernel void tally(global const uint *a, global uint *bins) { atomic_inc(&bins[a[AT] % 16]); }
kernel void highest(global const uint *a, global uint *bins) { atomic_max(bins, a[AT]); }
kernel void sum(global const real *a, global real *sums)
{
    local real partial[64];
    size_t at = get_local_id(1) * get_local_size(0) + get_local_id(0);
    partial[at] = a[AT] + 1;
    for (size_t half_way = 32; half_way > 0; half_way /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (at < half_way) {
            partial[at] += partial[at + half_way];
        }
    }
    if (at == 0) {
        sums[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = partial[0];
    }
}
kernel void exchange(global real *a)
{
    real other = a[AT ^ 1];
    barrier(CLK_GLOBAL_MEM_FENCE);
    a[AT] = other;
}
kernel void place(global const real *a, global real *out) { out[AT] = get_local_id(0) % 5 ? a[AT] : -a[AT]; }
kernel void tell(global const real *a, global real *out, real k)
{
    out[AT] = a[AT] + k;
    if (k < 0) {
        printf("%d\n", AT);
    }
}
