// Uses every public header from C++, where the macros that make parameter structs do not exist.
#include <clweave/clweave.h>
#include <clweave/opencl.h>
#include <clweave/report.h>

#include <cstdio>
#include <memory>
#include <vector>

template <typename Params> static Params sized()
{
    Params params{};
    params.struct_size = sizeof params;
    return params;
}

int main()
{
    std::vector<int> squares(5);
    std::unique_ptr<cw_runtime, decltype(&cw_runtime_destroy)> runtime(cw_runtime_create(nullptr),
                                                                       cw_runtime_destroy);
    auto kernel = sized<cw_kernel_params>();
    kernel.name = "square";
    kernel.source = "kernel void square(global int *x) { int i = get_global_id(0); x[i] = i * i; }";

    auto data = sized<cw_data_params>();
    data.type = CW_I32;
    data.size = cw_size1(squares.size());
    data.host = squares.data();

    cw_arg output = cw_write(cw_data_create(runtime.get(), &data), cw_same());
    auto task = sized<cw_task_params>();
    task.kernel = cw_kernel_create(runtime.get(), &kernel);
    task.range = data.size;
    task.args = cw_args_of(&output, 1);

    cw_graph *graph = cw_graph_create(runtime.get());
    cw_graph_add_kernel(graph, &task);
    if (cw_graph_run(graph) != CW_OK) {
        std::fprintf(stderr, "%s\n", cw_graph_error(graph));
        return 1;
    }
    std::printf("%d %d %d %d\n", squares[1], squares[2], squares[3], squares[4]);

    bool has_context = cw_device_opencl_context(cw_runtime_device(runtime.get(), 0)) != nullptr;
    return has_context && cw_report_status(nullptr) == CW_ERROR_NO_MEMORY ? 0 : 1;
}
