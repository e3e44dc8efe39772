/* A histogram of rows of 4096 bytes, one row a work-group. */

#define ROW 4096

/* Each row holds the square roots of 0 to 4095, in an order of its own. */
kernel void start(global uchar *bytes)
{
    size_t x = get_global_id(0);
    size_t y = get_global_id(1);
    bytes[y * ROW + x] = sqrt((x * (2 * y + 1) + y) % ROW + 0.5f);
}

kernel void count(global const uchar *bytes, global uint *counts, local uint *own)
{
    size_t first = get_local_id(0);
    size_t step = get_local_size(0);
    for (size_t bin = first; bin < 256; bin += step) {
        own[bin] = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t x = first; x < ROW; x += step) {
        atomic_inc(&own[bytes[get_group_id(0) * ROW + x]]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t bin = first; bin < 256; bin += step) {
        atomic_add(&counts[bin], own[bin]);
    }
}

/* 2n + 1 numbers have the square root n. */
kernel void compare(global const uint *counts, global uint *wrong, uint rows)
{
    uint bin = get_global_id(0);
    if (counts[bin] != (bin < 64 ? (2 * bin + 1) * rows : 0)) {
        atomic_inc(wrong);
    }
}
