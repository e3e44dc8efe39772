/* Flat-field correction and measurement of a microscope's stacks. */

size_t index_of(int x, int y, int z, int width, int height)
{
    return ((size_t)z * height + y) * width + x;
}

/* Divides by the flat frame, which is 1 where the light is even, and averages along z. */
kernel void correct(global const ushort *raw, global const float *flat, global ushort *clean,
                    int width, int height, int depth)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int z = get_global_id(2);
    int sum = 0;
    for (int slice = z - 1; slice <= z + 1; slice++) {
        sum += raw[index_of(x, y, clamp(slice, 0, depth - 1), width, height)];
    }
    clean[index_of(x, y, z, width, height)] = convert_ushort_sat_rte(sum / (3 * flat[y * width + x]));
}

/* `found` gets the area of the mask, and the sum of the projection within it. */
kernel void measure(global const ushort *clean, global const uchar *mask, global ushort *projection,
                    global uint *found, global uint *histogram, int width, int height, int depth)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    ushort brightest = 0;
    for (int z = 0; z < depth; z++) {
        brightest = max(brightest, clean[index_of(x, y, z, width, height)]);
    }
    projection[y * width + x] = brightest;
    atomic_inc(&histogram[brightest >> 8]);
    if (mask[y * width + x]) {
        atomic_inc(&found[0]);
        atomic_add(&found[1], brightest);
    }
}

float light(int x, int y, int size)
{
    return 1 - length((float2)(x, y) / size - 0.5f) / 2;
}

kernel void paint_flat(global float *flat, int size)
{
    flat[get_global_id(1) * size + get_global_id(0)] = light(get_global_id(0), get_global_id(1), size);
}

/* One round cell in uneven light. */
kernel void paint(global ushort *raw, global uchar *mask, int size, int depth, int number)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    bool is_inside = length((float2)(x, y) / size - 0.4f - 0.02f * number) < 0.2f + 0.01f * number;
    mask[y * size + x] = is_inside;
    for (int z = 0; z < depth; z++) {
        raw[index_of(x, y, z, size, size)] = light(x, y, size) * (2000 + is_inside * 3000 * (z + 1));
    }
}
