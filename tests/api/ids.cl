/* Kernels that observe the shape of their launch. */
#include "ids_included.cl"

size_t place(void)
{
    return get_global_id(0) +
           get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2));
}

/* Each work-item writes seven facts for each axis. */
kernel void observe(global uint *out)
{
    for (uint axis = 0; axis < 3; axis++) {
        global uint *facts = out + 21 * place() + 7 * axis;
        for (uint which = 0; which < 3; which++) {
            facts[which] = included_fact(which, axis);
        }
        facts[3] = get_global_id(axis);
        facts[4] = get_local_id(axis);
        facts[5] = get_local_size(axis);
        facts[6] = get_global_offset(axis);
    }
}

/* Sums each work-group, through local memory that is passed in and some that it declares. */
kernel void group_sums(global const uint *in, global uint *sums, local uint *scratch)
{
    local uint total;
    scratch[get_local_id(0)] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == get_local_size(0) - 1) {
        total = 0;
        for (size_t i = 0; i < get_local_size(0); i++) {
            total += scratch[i];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        sums[get_group_id(0)] = total;
    }
}
