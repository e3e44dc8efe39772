/* out = A in + offsets, for A in compressed sparse rows, with a work-item for each row. */
kernel void multiply(global const int *starts, global const int *columns,
                     global const float *values, global const float *offsets,
                     global const float *in, global float *out)
{
    int row = get_global_id(0);
    float sum = offsets[row];
    for (int at = starts[row]; at < starts[row + 1]; at++) {
        sum += values[at] * in[columns[at]];
    }
    out[row] = sum;
}
