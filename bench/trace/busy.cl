/* A step whose length follows `rounds`, and that reads both neighbours. */
kernel void churn(global const uint *in, global uint *out, int size, int rounds)
{
    int x = get_global_id(0);
    uint value = in[max(x - 1, 0)] + in[min(x + 1, size - 1)];
    for (int i = 0; i < rounds; i++) {
        value = (value ^ value >> 7) * 1664525 + 1;
    }
    out[x] = value;
}
