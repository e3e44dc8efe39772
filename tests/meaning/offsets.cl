/* Kernels that show what they see of a global work offset and of a null pointer. */

/* Writes at its place in the range, to be right at any offset. */
kernel void see_ids(global ulong4 *seen, ulong2 offset)
{
    ulong x = get_global_id(0), y = get_global_id(1);
    seen[(y - offset.y) * 8 + x - offset.x] =
        (ulong4)(x, y, get_global_offset(0) + get_global_offset(1), get_group_id(1));
}

kernel void count_up(global int *v, global const int *steps)
{
    v[get_global_id(0)] += steps ? steps[0] : 1;
}
