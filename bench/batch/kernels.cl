/* The kernels of the batch benchmarks. */

/* Smooth, with a little noise, so that it compresses about as a photograph does. */
kernel void paint(global uchar *pixels, int width, uint seed)
{
    uint x = get_global_id(0);
    uint y = get_global_id(1);
    uint noise = (y * width + x + seed * 7919) * 747796405;
    noise = (noise ^ noise >> 15) * 2891336453;
    uint3 colour = (uint3)(x, y, x + y) / 8 + seed + ((uint3)noise >> (uint3)(29, 26, 23) & 7);
    vstore3(convert_uchar3(colour), y * width + x, pixels);
}

kernel void blur(global const uchar *in, global uchar *out, int width, int height)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int3 sum = 0;
    for (int row = y - 1; row <= y + 1; row++) {
        for (int column = x - 1; column <= x + 1; column++) {
            int at = clamp(row, 0, height - 1) * width + clamp(column, 0, width - 1);
            sum += convert_int3(vload3(at, in));
        }
    }
    vstore3(convert_uchar3(sum / 9), y * width + x, out);
}

/* The same for a camera's frames of 16 bits, of which the lowest six are noise. */
kernel void paint_deep(global ushort *pixels, int width, uint seed)
{
    uint x = get_global_id(0);
    uint y = get_global_id(1);
    uint noise = (y * width + x + seed * 7919) * 747796405;
    noise = (noise ^ noise >> 15) * 2891336453;
    pixels[y * width + x] = 4 * x + 3 * y + seed + (noise >> 26);
}

kernel void blur_deep(global const ushort *in, global ushort *out, int width, int height)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int sum = 0;
    for (int row = y - 1; row <= y + 1; row++) {
        for (int column = x - 1; column <= x + 1; column++) {
            sum += in[clamp(row, 0, height - 1) * width + clamp(column, 0, width - 1)];
        }
    }
    out[y * width + x] = sum / 9;
}

kernel void spin(global uint *state, uint rounds)
{
    uint value = state[get_global_id(0)];
    for (uint i = 0; i < rounds; i++) {
        value = (value ^ value >> 15) * 747796405 + 1;
    }
    state[get_global_id(0)] = value;
}

kernel void count(global const uint *in, global uint *out, uint amount)
{
    out[0] = in[0] + amount;
}
