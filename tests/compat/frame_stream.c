/* A stream of RGB frames on a libuv loop. Each is compared with the one before, and the source is
 * held back while all slots are in flight.
 * Written for release 0.1; every later release must pass it unchanged. */
#include <clweave/clweave.h>

#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

static const char source[] =
    "kernel void grey(read_only image2d_t frame, sampler_t nearest, global uchar *level)\n"
    "{\n"
    "    int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "    uint4 colour = read_imageui(frame, nearest, at);\n"
    "    level[at.y * get_global_size(0) + at.x] = (colour.x + 2 * colour.y + colour.z) / 4;\n"
    "}\n"
    "kernel void motion(global const uchar *level, global uchar *before, global uchar *change)\n"
    "{\n"
    "    size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);\n"
    "    change[i] = abs_diff(level[i], before[i]);\n"
    "    before[i] = level[i];\n"
    "}\n";

enum { WIDTH = 80, HEIGHT = 45, FRAMES = 100, SLOTS = 3 };

typedef struct slot {
    cw_data *frame;
    cw_graph *graph;
    uint8_t change[HEIGHT][WIDTH];
    int number;
    bool busy;
} slot;

static slot slots[SLOTS];
static uv_idle_t camera;
static uv_thread_t loop_thread;
static int captured, shown, stalls, mistakes;

static uint8_t sample(int number, int x, int y, int channel)
{
    return (uint8_t)(x * (3 + channel) + y * y + number * (number + channel));
}

static int level(int number, int x, int y)
{
    int sum = sample(number, x, y, 0) + 2 * sample(number, x, y, 1) + sample(number, x, y, 2);
    return number < 0 ? 0 : sum / 4;
}

static void on_camera(uv_idle_t *handle);

static void on_frame(cw_run *run, cw_status status, void *user)
{
    slot *done = user;
    uv_thread_t self = uv_thread_self();
    fputs(cw_run_error(run), stderr);
    mistakes += status != CW_OK || !done->busy || !uv_thread_equal(&self, &loop_thread);
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            int change = abs(level(done->number, x, y) - level(done->number - 1, x, y));
            mistakes += done->change[y][x] != change;
        }
    }
    shown++;
    done->busy = false;
    uv_idle_start(&camera, on_camera);
}

/* The slot's last run has ended, so the map has no other work to wait for. */
static bool capture(slot *vacant)
{
    cw_view view;
    if (cw_data_map(vacant->frame, cw_box_all(), CW_WRITE, &view) != CW_OK) {
        return false;
    }
    vacant->number = captured++;
    for (int y = 0; y < HEIGHT; y++) {
        uint8_t *row = (uint8_t *)view.pointer + (size_t)y * view.row_pitch * 3;
        for (int i = 0; i < WIDTH * 3; i++) {
            row[i] = sample(vacant->number, i / 3, y, i % 3);
        }
    }
    cw_data_unmap(&view);
    vacant->busy = true;
    return cw_graph_submit(vacant->graph, cw_submit_params(.on_done = on_frame, .user = vacant),
                           NULL) == CW_OK;
}

/* While the camera is stopped, only the pending runs keep the loop alive. */
static void on_camera(uv_idle_t *handle)
{
    uv_idle_stop(handle);
    while (captured < FRAMES && !mistakes) {
        slot *next = &slots[captured % SLOTS];
        if (next->busy) {
            stalls++;
            return;
        }
        if (!capture(next)) {
            fprintf(stderr, "%s%s\n", cw_data_error(next->frame), cw_graph_error(next->graph));
            mistakes++;
        }
    }
}

static void prepare(cw_runtime *runtime)
{
    static const uint8_t black[HEIGHT][WIDTH];
    cw_size size = cw_size2(WIDTH, HEIGHT);
    cw_program *program = cw_program_create(runtime, cw_program_params(.source = source));
    cw_kernel *grey =
        cw_kernel_create(runtime, cw_kernel_params(.program = program, .name = "grey"));
    cw_kernel *motion =
        cw_kernel_create(runtime, cw_kernel_params(.program = program, .name = "motion"));
    cw_data *before =
        cw_data_create(runtime, cw_data_params(.type = CW_U8, .size = size, .initial = black));

    for (slot *each = slots; each < slots + SLOTS; each++) {
        each->frame =
            cw_data_create(runtime, cw_data_params(.type = CW_U8, .channels = 3, .size = size));
        cw_data *levels = cw_data_create(runtime, cw_data_params(.type = CW_U8, .size = size));
        cw_data *change = cw_data_create(
            runtime, cw_data_params(.type = CW_U8, .size = size, .host = each->change));

        each->graph = cw_graph_create(runtime);
        cw_args args = CW_ARGS(cw_as_integer(cw_use(each->frame)),
                               cw_sampler(CW_FILTER_NEAREST, CW_EDGE_CLAMP, false),
                               cw_write(levels, cw_same()));
        cw_graph_add_kernel(each->graph,
                            cw_task_params(.kernel = grey, .range = size, .args = args));
        args = CW_ARGS(cw_read(levels, cw_same()), cw_update(before, cw_same()),
                       cw_write(change, cw_same()));
        cw_graph_add_kernel(each->graph,
                            cw_task_params(.kernel = motion, .range = size, .args = args));
        cw_data_release(levels);
        cw_data_release(change);
    }
}

int main(void)
{
    uv_loop_t *loop = uv_default_loop();
    loop_thread = uv_thread_self();
    cw_runtime *runtime = cw_runtime_create(cw_runtime_params(.loop = loop));
    prepare(runtime);
    uv_idle_init(loop, &camera);
    uv_idle_start(&camera, on_camera);
    uv_run(loop, UV_RUN_DEFAULT);
    printf("%d frames shown; the source stalled %d times; %d mistakes\n", shown, stalls, mistakes);
    bool right = shown == FRAMES && stalls > 0 && mistakes == 0;

    uv_close((uv_handle_t *)&camera, NULL);
    cw_runtime_destroy(runtime);
    uv_run(loop, UV_RUN_DEFAULT);
    return uv_loop_close(loop) == 0 && right ? 0 : 1;
}
