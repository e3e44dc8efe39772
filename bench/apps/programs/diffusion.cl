/* One pass of a diffusion filter that smooths speckle and keeps edges. */
#define GROUP 128

/* The sums of a group's values, for its work-item 0. */
float2 add_over_group(local float2 *sums, float2 own)
{
    int at = get_local_id(0);
    sums[at] = own;
    for (int step = GROUP / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (at < step) {
            sums[at] += sums[at + step];
        }
    }
    return sums[at];
}

/* A group for each row: the sum of its pixels, and of their squares. */
kernel void sum_rows(global const float *image, global float *rows, int width)
{
    local float2 sums[GROUP];
    int y = get_group_id(0);
    float2 own = 0;
    for (int x = get_local_id(0); x < width; x += GROUP) {
        float pixel = image[y * width + x];
        own += (float2)(pixel, pixel * pixel);
    }
    own = add_over_group(sums, own);
    if (get_local_id(0) == 0) {
        vstore2(own, y, rows);
    }
}

/* One group. */
kernel void sum_image(global const float *rows, global float *sum, global float *squares,
                      int height)
{
    local float2 sums[GROUP];
    float2 own = 0;
    for (int y = get_local_id(0); y < height; y += GROUP) {
        own += vload2(y, rows);
    }
    own = add_over_group(sums, own);
    if (get_local_id(0) == 0) {
        *sum = own.x;
        *squares = own.y;
    }
}

/* The differences to the four neighbours, and how freely the pixel diffuses, given the squared
 * coefficient of variation of the whole image. */
kernel void find_rates(global const float *image, global float *north, global float *south,
                       global float *west, global float *east, global float *rates, float speckle,
                       int width, int height)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int at = y * width + x;
    float here = image[at];
    float4 around = (float4)(image[y > 0 ? at - width : at], image[y < height - 1 ? at + width : at],
                             image[x > 0 ? at - 1 : at], image[x < width - 1 ? at + 1 : at]) - here;
    north[at] = around.s0;
    south[at] = around.s1;
    west[at] = around.s2;
    east[at] = around.s3;
    rates[at] = speckle / (speckle + dot(around, around) / (here * here));
}

kernel void diffuse(global float *image, global const float *north, global const float *south,
                    global const float *west, global const float *east, global const float *rates,
                    int width, int height)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int at = y * width + x;
    image[at] += 0.125f * (rates[at] * (north[at] + west[at]) +
                           rates[y < height - 1 ? at + width : at] * south[at] +
                           rates[x < width - 1 ? at + 1 : at] * east[at]);
}
