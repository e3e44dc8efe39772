/* A runtime with the kernels that the tests of views share. */
#include "view/rig.h"

static const char source[] =
    "#define ID ((int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0))\n"
    "int at(int4 id, uint4 shape) { return ((id.z * shape.y + id.y) * shape.x + id.x) * shape.w; "
    "}\n"
    "kernel void bump(global uint *values, uint4 shape, uint step) {\n"
    "    if (any(ID >= as_int4(shape))) return;\n"
    "    for (int c = 0; c < shape.w; c++)\n"
    "        values[at(ID, shape) + c] = values[at(ID, shape) + c] * 3 + step;\n"
    "}\n"
    "kernel void mix_diagonal(global const uint *in, global uint *out, uint4 shape, int wraps) {\n"
    "    int4 size = as_int4(shape), one = (int4)(1, 1, 1, 0);\n"
    "    int4 before = wraps ? (ID + size - one) % size : max(ID - one, 0);\n"
    "    int4 after = wraps ? (ID + one) % size : min(ID + one, size - 1);\n"
    "    for (int c = 0; c < shape.w; c++)\n"
    "        out[at(ID, shape) + c] = in[at(before, shape) + c] * 5 + in[at(after, shape) + c];\n"
    "}\n"
    "kernel void exchange(global uint *a, global uint *b) { uint t = *a; *a = b[3]; b[3] = t; }\n"
    "kernel void clear(global uint *v, uint n) { if (ID.x < n) v[ID.x] = 0; }\n"
    "kernel void count(global uint *bins) { atomic_inc(&bins[get_global_id(0) % 4]); }\n"
    "kernel void look_up(constant uint *table, global uint *out) {\n"
    "    out[get_global_id(0)] = table[get_global_id(0)];\n"
    "}\n"
    "kernel void sample(read_only image2d_t in, global uint *out) {\n"
    "    int2 id = (int2)(get_global_id(0), get_global_id(1));\n"
    "    out[id.y * get_image_width(in) + id.x] = read_imageui(in, id).x;\n"
    "}\n";

view_rig open_rig(const cw_runtime_params *params)
{
    view_rig rig = {cw_runtime_create(params), NULL};
    rig.program = cw_program_create(rig.runtime, cw_program_params(.source = source));
    assert_outcome(cw_program_status(rig.program), CW_OK, cw_program_error(rig.program), "");
    return rig;
}

view_rig open_two_devices(void)
{
    return open_rig(cw_runtime_params(.devices = "cpu/2", .no_zero_copy = true));
}

cw_kernel *kernel_of(view_rig rig, const char *name)
{
    return cw_kernel_create(rig.runtime, cw_kernel_params(.program = rig.program, .name = name));
}

cw_arg shape_argument(uint32_t shape[4], cw_size size, size_t channels)
{
    shape[0] = (uint32_t)size.x;
    shape[1] = (uint32_t)size.y;
    shape[2] = (uint32_t)size.z;
    shape[3] = (uint32_t)channels;
    return cw_vector(CW_U32, 4, shape);
}
