/* Kernels whose results the library could change by assuming too much about them. */
#define X get_global_id(0)

/* Keeps x[X] in *top if it wins by the order that `how` names. */
kernel void extreme(global const float *x, volatile global float *top, int how)
{
    float v = x[X];
    if (how == 0) {
        atomic_max((volatile global uint *)top, as_uint(fabs(v)));
    } else if (how == 1) {
        atomic_min((volatile global int *)top, as_int(v));
    } else {
        float old, next;
        do {
            old = *top;
            bool wins = how == 2 ? isnan(v) || v > old : how == 3 ? isnan(old) || v > old : fabs(v) > fabs(old);
            next = wins ? v : old;
        } while (atomic_cmpxchg((volatile global uint *)top, as_uint(old), as_uint(next)) != as_uint(old));
    }
}

kernel void interior(global int *v, int width, int height)
{
    int x = get_global_id(0) + 1;
    int y = get_global_id(1) + 1;
    if (x < width - 1 && y < height - 1) {
        v[y * width + x] = 1;
    }
}
