/* The nearest centre of each point. Points and centres are rows of `features` values. */

/* A near tie must fall the same way on every device. */
#pragma OPENCL FP_CONTRACT OFF

kernel void assign(global const float *points, global const float *centres, global int *nearest,
                   int clusters, int features)
{
    int point = get_global_id(0);
    float least = INFINITY;
    int best = 0;
    for (int cluster = 0; cluster < clusters; cluster++) {
        float distance = 0;
        for (int at = 0; at < features; at++) {
            float difference = points[point * features + at] - centres[cluster * features + at];
            distance += difference * difference;
        }
        if (distance < least) {
            least = distance;
            best = cluster;
        }
    }
    nearest[point] = best;
}
