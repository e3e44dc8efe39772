/* A histogram as a reduction: every device counts into its own copy, and clweave adds them up. */
#include <clweave/clweave.h>

#include <stdio.h>

static const char source[] = "kernel void count(global const uchar *samples, global uint *bins)\n"
                             "{\n"
                             "    atomic_inc(&bins[samples[get_global_id(0)]]);\n"
                             "}\n";

enum { SAMPLES = 1 << 22, BINS = 256 };
static uint8_t samples[SAMPLES];

static void count(cw_runtime *runtime, uint32_t *counts)
{
    cw_size range = cw_size1(SAMPLES);
    cw_kernel *kernel =
        cw_kernel_create(runtime, cw_kernel_params(.source = source, .name = "count"));
    cw_data *input = cw_data_create(
        runtime, cw_data_params(.name = "samples", .type = CW_U8, .size = range, .host = samples));

    /* Without .host, the data is the library's, and undefined until something writes it. */
    cw_data *bins = cw_data_create(
        runtime, cw_data_params(.name = "bins", .type = CW_U32, .size = cw_size1(BINS)));

    /* Atomic increments alone make a sum, which adds to what is there. So that is cleared first. */
    cw_graph *graph = cw_graph_create(runtime);
    cw_graph_add_fill(graph,
                      cw_task_params(.args = CW_ARGS(cw_write(bins, cw_whole()), cw_u32(0))));
    cw_args args = CW_ARGS(cw_use(input), cw_use(bins));
    cw_graph_add_kernel(graph, cw_task_params(.kernel = kernel, .range = range, .args = args));

    if (cw_graph_run(graph) != CW_OK) {
        fprintf(stderr, "%s\n", cw_graph_error(graph));
    } else if (cw_data_read(bins, cw_box_all(), counts) != CW_OK) {
        fprintf(stderr, "%s\n", cw_data_error(bins));
    }
}

int main(void)
{
    /* The mean of two random bytes, which is most often near 128. */
    uint32_t expected[BINS] = {0};
    uint32_t state = 1;
    for (size_t i = 0; i < SAMPLES; i++) {
        state = state * 1664525U + 1013904223U;
        samples[i] = (uint8_t)(((state >> 24) + (state >> 16 & 255)) / 2);
        expected[samples[i]]++;
    }

    uint32_t counts[BINS] = {0};
    cw_runtime *runtime = cw_runtime_create(NULL);
    count(runtime, counts);
    cw_runtime_destroy(runtime);

    for (int bin = 8; bin < BINS; bin += 16) {
        printf("%3d %6u %.*s\n", bin, counts[bin], (int)(counts[bin] / 1000),
               "########################################");
    }
    bool right = memcmp(counts, expected, sizeof counts) == 0;
    printf("The bins %s the host's.\n", right ? "equal" : "differ from");
    return right ? 0 : 1;
}
