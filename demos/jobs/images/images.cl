/* A small image pipeline. */

/* Sampling where four pixels meet gives their mean. */
kernel void halve(read_only image2d_t photo, sampler_t sampler, write_only image2d_t small)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(small, at, read_imagef(photo, sampler, convert_float2(2 * at + 1)));
}

int brightness(global const uchar *pixels, int x, int y, int width, int height)
{
    uchar3 colour = vload3(clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1), pixels);
    return colour.x + colour.y + colour.z;
}

kernel void find_edges(global const uchar *pixels, global uchar *edges, int width, int height)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    uint across = abs_diff(brightness(pixels, x + 1, y, width, height),
                           brightness(pixels, x - 1, y, width, height));
    uint down = abs_diff(brightness(pixels, x, y + 1, width, height),
                         brightness(pixels, x, y - 1, width, height));
    edges[y * width + x] = convert_uchar_sat((across + down) / 2);
}

kernel void paint(global uchar *pixels, int width, int number)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int ring = hypot(x - 50.0f * number, y - 240.0f) / (20 + number);
    vstore3((uchar3)(ring % 2 * 200, x % 256, ring * 40 % 256), y * width + x, pixels);
}
