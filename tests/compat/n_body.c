/* An N-body loop: one graph is submitted many times, with another time step each time.
 * Written for release 0.1; every later release must pass it unchanged. */
#include <clweave/clweave.h>

#include <math.h>
#include <stdio.h>

static const char source[] =
    "typedef struct { float softening; int bodies; } physics;\n"
    "kernel void kick(global const float4 *place, global float4 *speed, physics law, float dt)\n"
    "{\n"
    "    size_t i = get_global_id(0);\n"
    "    float3 pull = 0;\n"
    "    for (int j = 0; j < law.bodies; j++) {\n"
    "        float3 d = place[j].xyz - place[i].xyz;\n"
    "        float square = dot(d, d) + law.softening;\n"
    "        pull += d * place[j].w / (square * sqrt(square));\n"
    "    }\n"
    "    speed[i].xyz += pull * dt;\n"
    "}\n"
    "kernel void drift(global float4 *place, global const float4 *speed, float dt)\n"
    "{\n"
    "    place[get_global_id(0)].xyz += speed[get_global_id(0)].xyz * dt;\n"
    "}\n";

enum { BODIES = 131, STEPS = 40, MASS = 3 };

static const struct {
    float softening;
    int32_t bodies;
} law = {0.25F, BODIES};

static float time_step(int step)
{
    return 0.005F * (float)(1 + step % 7);
}

static void step_on_host(float place[BODIES][4], float speed[BODIES][4], float dt)
{
    for (int i = 0; i < BODIES; i++) {
        for (int j = 0; j < BODIES; j++) {
            float square = law.softening;
            for (int axis = 0; axis < 3; axis++) {
                square += powf(place[j][axis] - place[i][axis], 2);
            }
            for (int axis = 0; axis < 3; axis++) {
                speed[i][axis] +=
                    (place[j][axis] - place[i][axis]) * place[j][MASS] / powf(square, 1.5F) * dt;
            }
        }
    }
    for (int i = 0; i < BODIES; i++) {
        for (int axis = 0; axis < 3; axis++) {
            place[i][axis] += speed[i][axis] * dt;
        }
    }
}

/* Submits every step without waiting for any, and then waits for the last. */
static cw_status step_on_devices(cw_runtime *runtime, cw_data *place, cw_data *speed)
{
    cw_program *program = cw_program_create(runtime, cw_program_params(.source = source));
    cw_kernel *kick =
        cw_kernel_create(runtime, cw_kernel_params(.program = program, .name = "kick"));
    cw_kernel *drift =
        cw_kernel_create(runtime, cw_kernel_params(.program = program, .name = "drift"));
    cw_program_release(program);

    cw_graph *graph = cw_graph_create(runtime);
    cw_size range = cw_size1(BODIES);
    cw_args args =
        CW_ARGS(cw_use(place), cw_update(speed, cw_same()), cw_record(&law, sizeof law), cw_f32(0));
    cw_task kicks = cw_graph_add_kernel(
        graph, cw_task_params(.kernel = kick, .range = range, .args = args, .split = 3));
    args = CW_ARGS(cw_update(place, cw_same()), cw_read(speed, cw_same()), cw_f32(0));
    cw_task drifts =
        cw_graph_add_kernel(graph, cw_task_params(.kernel = drift, .range = range, .args = args));

    cw_run *last = NULL;
    for (int step = 0; step < STEPS; step++) {
        cw_graph_set_values(graph, kicks, 3, CW_ARGS(cw_f32(time_step(step))));
        cw_graph_set_values(graph, drifts, 2, CW_ARGS(cw_f32(time_step(step))));
        cw_graph_submit(graph, NULL, step == STEPS - 1 ? &last : NULL);
    }
    cw_graph_release(graph);

    cw_status status = cw_run_wait(last);
    fputs(cw_run_error(last), stderr);
    cw_run_release(last);
    return status;
}

int main(void)
{
    static float place[BODIES][4], speed[BODIES][4], result[BODIES][4];
    for (int i = 0; i < BODIES; i++) {
        for (int axis = 0; axis < 3; axis++) {
            place[i][axis] = sinf((float)(i * (2 * axis + 1) + axis));
        }
        place[i][MASS] = (float)(1 + i % 3) / BODIES;
    }
    memcpy(result, place, sizeof result);

    cw_runtime *runtime = cw_runtime_create(NULL);
    cw_data_params bodies =
        *cw_data_params(.type = CW_F32, .channels = 4, .size = cw_size1(BODIES), .initial = speed);
    cw_data *speeds = cw_data_create(runtime, &bodies);
    bodies.initial = NULL;
    bodies.host = result;
    cw_status status = step_on_devices(runtime, cw_data_create(runtime, &bodies), speeds);

    for (int step = 0; step < STEPS; step++) {
        step_on_host(place, speed, time_step(step));
    }
    int wrong = 0;
    for (int i = 0; i < BODIES * 4; i++) {
        wrong += !(fabsf(result[i / 4][i % 4] - place[i / 4][i % 4]) < 1e-4F);
    }
    cw_runtime_destroy(runtime);
    printf("%s; %d wrong coordinates\n", cw_status_text(status), wrong);
    return status == CW_OK && wrong == 0 ? 0 : 1;
}
