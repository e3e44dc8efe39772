/* One step of heat flow in layers of n by n cells. A work-item walks through all the layers. */
kernel void conduct(global const float *in, global const float *power, global float *out, int n,
                    int layers)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int west = x > 0 ? -1 : 0;
    int east = x < n - 1 ? 1 : 0;
    int north = y > 0 ? -n : 0;
    int south = y < n - 1 ? n : 0;
    int at = y * n + x;
    float here = in[at];
    float below = here;
    for (int z = 0; z < layers; z++, at += n * n) {
        float above = z < layers - 1 ? in[at + n * n] : here;
        float around = in[at + west] + in[at + east] + in[at + north] + in[at + south];
        out[at] = 0.39f * here + 0.1f * (around + below + above) + power[at];
        below = here;
        here = above;
    }
}
