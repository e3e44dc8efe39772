/* A runtime with the programs of this folder, and arrays for them. */
#include "fuse/rig.h"

#include "runtime/runtime.h"
#include "support/dice.h"

rig open_bare_rig(cw_runtime_params params)
{
    params.struct_size = sizeof params;
    params.devices = test_devices(params.devices ? params.devices : "cpu");
    return (rig){.runtime = cw_runtime_create(&params)};
}

rig open_rig(cw_runtime_params params)
{
    static const cw_program_params sources[] = {
        {sizeof(cw_program_params), .file = "first.cl"},
        {sizeof(cw_program_params), .file = "second.cl",
         .options = "-D BIAS=0.9f -DOFFSET(v)=(v+1)"},
    };
    rig made = open_bare_rig(params);
    for (size_t i = 0; i < 2; i++) {
        cw_program *program = made.programs[i] = cw_program_create(made.runtime, &sources[i]);
        assert_outcome(cw_program_status(program), CW_OK, cw_program_error(program), "");
    }
    return made;
}

void make_builds_free(const rig *with)
{
    cwi_fuser_set_price(with->runtime->fuser, 0);
}

void await_builds(const rig *with)
{
    cwi_fuser_await(with->runtime->fuser);
}

cw_kernel *kernel_of(const rig *with, size_t program, const char *name)
{
    return cw_kernel_create(with->runtime,
                            cw_kernel_params(.program = with->programs[program], .name = name));
}

cw_data *new_array(const rig *with, cw_type type, cw_size size, uint64_t seed)
{
    cw_data *data = cw_data_create(with->runtime, cw_data_params(.type = type, .size = size));
    cw_view view = {0};
    assert_ok(seed ? cw_data_map(data, cw_box_all(), CW_WRITE, &view) : CW_OK);
    dice source = {seed};
    for (size_t i = 0; seed && i < size.x * size.y * size.z; i++) {
        if (type == CW_U32) {
            ((uint32_t *)view.pointer)[i] = (uint32_t)roll(&source);
        } else if (type == CW_F64) {
            ((double *)view.pointer)[i] = (double)(roll(&source) >> 11) * 0x1p-53;
        } else {
            ((float *)view.pointer)[i] = (float)(roll(&source) >> 40) * 0x1p-24F;
        }
    }
    cw_data_unmap(&view);
    return data;
}

cw_task launch(const rig *with, cw_graph *graph, const char *name, cw_args args)
{
    cw_task task =
        cw_graph_add_kernel(graph, cw_task_params(.kernel = kernel_of(with, 0, name),
                                                  .range = cw_size1(ITEMS), .args = args));
    assert_outcome(cw_graph_status(graph), CW_OK, cw_graph_error(graph), "");
    return task;
}
