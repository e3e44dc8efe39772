/* The kernels that most tests of the API share, so that the driver builds one program for them. */
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

kernel void advance(global const uint *in, global uint *out)
{
    out[get_global_id(0)] = 3 * in[get_global_id(0)] + 1;
}

/* Sums each element with its four neighbours, taking the edges round. */
kernel void blur(global const uint *in, global uint *out, uint width, uint height)
{
    size_t x = get_global_id(0), y = get_global_id(1);
    out[y * width + x] = in[y * width + x] + in[y * width + (x + 1) % width] +
                         in[y * width + (x + width - 1) % width] +
                         in[(y + 1) % height * width + x] + in[(y + height - 1) % height * width + x];
}

kernel void spin(global uint *out, uint rounds)
{
    uint value = 1;
    for (uint i = 0; i < rounds; i++) {
        value = value * value + i;
    }
    out[get_global_id(0)] = value;
}

/* Records the ids of the work-items from `first` on. Without `volatile` a CPU makes masked stores
 * far outside the slice, which are correct but take fifty times as long. */
kernel void last_ids(volatile global ulong *out, ulong first)
{
    if (get_global_id(0) >= first) {
        out[get_global_id(0) - first] = get_global_id(0);
    }
}

typedef float real;
typedef struct {
    int count;
    real weight;
} setting;

kernel void kinds(global real *out, real scale, float4 vector, setting record, constant real *table,
                  local real *scratch)
{
    scratch[get_local_id(0)] = table[get_global_id(0)];
    out[get_global_id(0)] = scale * scratch[get_local_id(0)] + vector.w + record.count * record.weight;
}

/* Work-item i folds row i of `in` into all of `out`. The numbers are those of cw_type and cw_mode. */
#define FOLDED(a, b, sum) (mode == 4 ? (sum) : mode == 5 ? min(a, b) : max(a, b))
#define FOLD(number, type, bits)                                                                   \
    case number: {                                                                                 \
        type a = ((global type *)out)[i], b = ((global const type *)in)[at];                       \
        ((global type *)out)[i] = FOLDED(a, b, (type)((bits)a + (bits)b));                         \
    } break;

kernel void fold(global const void *in, global void *out, uint width, uint type, uint mode)
{
    for (size_t i = 0, at = get_global_id(0) * width; i < width; i++, at++) {
        switch (type) {
            FOLD(1, char, uchar)
            FOLD(2, uchar, uchar)
            FOLD(3, short, ushort)
            FOLD(4, ushort, ushort)
            FOLD(5, int, uint)
            FOLD(6, uint, uint)
            FOLD(7, long, ulong)
            FOLD(8, ulong, ulong)
            FOLD(10, float, float)
#ifdef cl_khr_fp64
            FOLD(11, double, double)
#endif
        default: {
            float a = vload_half(i, (global half *)out), b = vload_half(at, (global const half *)in);
            vstore_half(FOLDED(a, b, a + b), i, (global half *)out);
        }
        }
    }
}

kernel void histogram(global const uint *in, global uint *bins)
{
    atomic_inc(&bins[in[get_global_id(0)] % 7]);
}

/* ---- Images ---- */

#define HERE ((int2)(get_global_id(0), get_global_id(1)))

kernel void sample(read_only image2d_t in, sampler_t how, global const float2 *at, global float4 *out)
{
    out[get_global_id(0)] = read_imagef(in, how, at[get_global_id(0)]);
}

kernel void mirror_floats(read_only image2d_t in, write_only image2d_t out)
{
    write_imagef(out, HERE, read_imagef(in, (int2)(get_image_width(in) - 1 - HERE.x, HERE.y)));
}

kernel void mirror_unsigned(read_only image2d_t in, write_only image2d_t out)
{
    write_imageui(out, HERE, read_imageui(in, (int2)(get_image_width(in) - 1 - HERE.x, HERE.y)));
}

kernel void mirror_signed(read_only image2d_t in, write_only image2d_t out)
{
    write_imagei(out, HERE, read_imagei(in, (int2)(get_image_width(in) - 1 - HERE.x, HERE.y)));
}

kernel void invert_bytes(global uchar *bytes, uint row_bytes, uint channels)
{
    for (uint channel = 0; channel < channels; channel++) {
        bytes[HERE.y * row_bytes + HERE.x * channels + channel] ^= 255;
    }
}

#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

kernel void transpose_volume(read_only image3d_t in, write_only image3d_t out)
{
    int4 at = (int4)(HERE, get_global_id(2), 0);
    write_imageui(out, at, read_imageui(in, at.zyxw));
}
