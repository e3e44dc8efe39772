/* Draws a machine, and gives it its disorder and its faults. */

#include "sim/loops.h"
#include "sim/world.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* No plan needs nearly this many, so a core that gets here is going round in circles. */
enum { MOST_COMMANDS = 300000 };

static double roll_scale(dice *source, double least, size_t doublings)
{
    return least * (double)((size_t)1 << roll_below(source, doublings + 1));
}

static void draw_device(cwi_sim_device *device, dice *source)
{
    device->in_place = roll_percent(source, 20);
    device->kind = device->in_place || roll_percent(source, 15) ? CW_DEVICE_CPU : CW_DEVICE_GPU;
    device->stages = !device->in_place && roll_percent(source, 40);
    device->largest_unstaged = roll_percent(source, 70) ? roll_between(source, 1, 200) : 0;
    device->first_launch_seconds = roll_percent(source, 30) ? roll_scale(source, 1e-6, 12) : 0;
    device->no_images = roll_percent(source, 10);
    device->commits_early = roll_percent(source, 50);
    device->speed = roll_scale(source, 0.5, 7);
    device->claimed_speed = roll_percent(source, 50) ? device->speed : roll_scale(source, 0.5, 7);
    device->launch_seconds = roll_scale(source, 1e-6, 5);
    device->link_bytes_per_second = roll_scale(source, 1e6, 15);
    device->compute_units = roll_percent(source, 50) ? 1 : roll_between(source, 2, 32);
    device->compute_queues = (unsigned)roll_between(source, 1, CWI_MAX_COMPUTE_QUEUES);
}

static void draw_devices(world *w, plan_limits *limits)
{
    static const unsigned most[] = {1, 2, 2, 3, 4, 4, 8, WORLD_MAX_DEVICES};
    unsigned limit = ROLL_ONE_OF(&w->dice, most);
    w->device_count = (unsigned)roll_between(&w->dice, (limit + 1) / 2, limit);
    for (unsigned i = 0; i < w->device_count; i++) {
        if (i > 0 && roll_percent(&w->dice, 40)) {
            w->devices[i] = w->devices[i - 1];
        } else {
            draw_device(&w->devices[i], &w->dice);
        }
        *(w->devices[i].kind == CW_DEVICE_CPU ? &limits->cpus : &limits->gpus) |= cwi_device_bit(i);
    }
    limits->devices = limits->cpus | limits->gpus;
}

/* Returns whether one of them is an image. */
static bool describe_parameters(cw_parameter *parameters, const plan_shape *shape)
{
    static const cw_parameter_kind kinds[] = {CW_PARAMETER_GLOBAL, CW_PARAMETER_UNSUPPORTED,
                                              CW_PARAMETER_IMAGE2D, CW_PARAMETER_IMAGE3D};
    size_t count = shape->inputs + shape->outputs;
    bool has_image = false;
    for (size_t i = 0; i < count + 2; i++) {
        unsigned image_rank = i < count ? shape->image_rank[i] : 0;
        has_image |= image_rank != 0;
        parameters[i] = (cw_parameter){
            .name = "parameter",
            .type_name = "uint",
            .kind = i < count ? kinds[image_rank] : CW_PARAMETER_VALUE,
            .type = CW_U32,
            .read_only = i < shape->inputs,
            .write_only = image_rank && i >= shape->inputs,
            .width = 1,
            .bytes = sizeof(uint32_t),
        };
    }
    return has_image;
}

static void draw_kernel(world *w, size_t shape, plan_limits *limits)
{
    dice *source = &w->dice;
    cwi_sim_kernel *kernel = &w->kernels[shape];
    kernel->name = plan_shapes[shape].name;
    kernel->parameters = w->parameters[shape];
    kernel->parameter_count = plan_shapes[shape].inputs + plan_shapes[shape].outputs + 2;
    kernel->body = kernel_body;
    kernel->seconds_per_item = roll_scale(source, 1e-8, 20);
    kernel->observes_groups = roll_percent(source, 30);
    kernel->unsplittable = roll_percent(source, 5) ? "the seed says so" : NULL;
    kernel->unsliceable = roll_percent(source, 15) ? roll(source) : 0;
    kernel->packable = roll_percent(source, 70) ? UINT64_MAX : roll(source);
    kernel->unbuilt = roll_percent(source, 10) ? roll(source) : 0;
    kernel->unbuilt &= ~cwi_device_bit((unsigned)roll_below(source, w->device_count));

    bool has_image = describe_parameters(w->parameters[shape], &plan_shapes[shape]);
    limits->unsplittable[shape] = kernel->unsplittable != NULL;
    limits->able[shape] = limits->devices & ~kernel->unbuilt;
    for (unsigned device = 0; has_image && device < w->device_count; device++) {
        limits->able[shape] &= w->devices[device].no_images ? ~cwi_device_bit(device) : UINT64_MAX;
    }
}

/* Tight budgets lie around what the largest task needs, so that some tasks only fit in parts. */
static void draw_budgets(world *w)
{
    size_t largest = 1;
    for (size_t task = 0; task < w->plan.task_count; task++) {
        largest = CWI_MAX(largest, plan_ample_bytes(&w->plan, &w->plan.tasks[task]));
    }
    bool streaming = w->plan.limits.streaming;
    bool tight = streaming || roll_percent(&w->dice, 55);
    size_t least_percent = streaming || roll_percent(&w->dice, 50) ? 10 : 100;
    size_t most_percent = streaming ? 50 : 150;
    for (unsigned i = 0; i < w->device_count; i++) {
        cwi_sim_device *device = &w->devices[i];
        size_t bytes = largest * roll_between(&w->dice, least_percent, most_percent) / 100 + 1;
        device->budget_bytes = tight && roll_percent(&w->dice, 85) ? bytes : (size_t)1 << 30;
        device->memory_bytes = device->budget_bytes;
        if (!w->setup->faultless && roll_percent(&w->dice, 4)) {
            device->memory_bytes = CWI_MIN(device->budget_bytes * 3 / 4 + 1, 2 * bytes);
        }
        device->max_allocation_bytes =
            roll_percent(&w->dice, 8) ? bytes / 3 + 1 : device->budget_bytes;
    }
}

static void draw_faults(world *w)
{
    dice *source = &w->dice;
    w->disorder = (unsigned)roll_below(source, 3);
    if (roll_percent(source, 45) || w->setup->faultless) {
        return;
    }
    w->faults.task_failure = roll_percent(source, 40) ? roll_between(source, 5, 80) : 0;
    w->faults.device_loss = roll_percent(source, 35) ? roll_between(source, 2, 25) : 0;
    w->faults.refusal = roll_percent(source, 25) ? roll_between(source, 10, 200) : 0;
    w->faults.cancels = roll_percent(source, 50);
}

static void print_world(const world *w)
{
    for (unsigned i = 0; i < w->device_count; i++) {
        const cwi_sim_device *device = &w->devices[i];
        printf("device %u: speed %g, %u queues, budget %zu, memory %zu, largest %zu%s%s%s\n", i,
               device->speed, device->compute_queues, device->budget_bytes, device->memory_bytes,
               device->max_allocation_bytes, device->in_place ? ", in place" : "",
               device->stages ? ", stages" : "", device->commits_early ? ", commits early" : "");
    }
    for (size_t i = 0; i < PLAN_SHAPE_COUNT; i++) {
        printf("kernel %s: runs on %#" PRIx64 ", takes slices on %#" PRIx64 ", packs %#x\n",
               w->kernels[i].name, w->plan.limits.able[i],
               w->plan.limits.able[i] & ~w->kernels[i].unsliceable,
               (unsigned)w->kernels[i].packable & 7);
    }
    plan_print(&w->plan);
}

void draw_world(world *w)
{
    static const size_t elements[] = {16, 64, 64, 128, 256, 256, PLAN_MAX_ELEMENTS};
    static const size_t tasks[] = {2, 4, 8, 8, 16, 21};
    plan_limits limits = {.simulated = true};
    limits.elements = ROLL_ONE_OF(&w->dice, elements);
    limits.tasks = ROLL_ONE_OF(&w->dice, tasks);
    if (roll_percent(&w->dice, 15)) {
        limits.streaming = true;
        limits.elements = PLAN_MAX_ELEMENTS;
        limits.tasks = 6;
    }
    draw_devices(w, &limits);
    for (size_t shape = 0; shape < PLAN_SHAPE_COUNT; shape++) {
        draw_kernel(w, shape, &limits);
    }
    plan_draw(&w->plan, &limits, &w->dice);
    draw_budgets(w);
    draw_faults(w);
    draw_loops(w);
    if (w->setup->narrates) {
        print_world(w);
    }
}

static bool strikes(world *w, size_t per_thousand)
{
    return per_thousand && roll_below(&w->dice, 1000) < per_thousand;
}

static void submitted(void *user, const cwi_command *command)
{
    world *w = user;
    if (++w->found->commands > MOST_COMMANDS) {
        fprintf(stderr, "the core issues commands without end\n");
        abort();
    }
    const uint32_t traits[] = {command->kind, command->lane, command->queue, command->after_mask};
    for (size_t i = 0; i < COUNT_OF(traits); i++) {
        w->found->digest = scramble(w->found->digest, traits[i]);
    }
    plant_in_command(w, (cwi_command *)command);
    narrate_command(w, "submit", command);
    check_form(w, command);
    check_submitted(w, command);
    count_overtaking(w, command);
}

static void admitted(void *user, cwi_command *command)
{
    world *w = user;
    if (command->kind == CWI_ALLOCATE && strikes(w, w->faults.refusal)) {
        *(command->lane == CWI_HOST ? &w->host_refused : &w->device_refused) = true;
        command->outcome.status = CW_ERROR_NO_MEMORY;
    } else if (command->kind == CWI_LAUNCH && strikes(w, w->faults.task_failure)) {
        run_record *record = record_of_command(w, command);
        if (record) {
            record->faulted = true;
            cwi_fail(&command->outcome, CW_ERROR_DRIVER, "the seed says so");
        }
    }
}

static double started(void *user, const cwi_command *command, double seconds)
{
    world *w = user;
    if (command->lane != CWI_HOST && strikes(w, w->faults.device_loss)) {
        narrate(w, "device %u is lost", command->lane);
        w->lost |= cwi_device_bit(command->lane);
        cwi_sim_lose_device(w->backend, command->lane);
    }
    if (w->disorder == 1) {
        return seconds * roll_scale(&w->dice, 0.25, 4);
    }
    return w->disorder ? roll_scale(&w->dice, 1e-7, 17) : seconds;
}

/* After a violation a command may point anywhere, so only allocations still take effect. */
static bool finishing(void *user, const cwi_command *command)
{
    world *w = user;
    bool is_safe = w->found->kind == VIOLATION_NONE || command->kind <= CWI_FREE;
    return is_safe && !plant_skips(w, command);
}

static double latency(void *user, const cwi_command *command)
{
    (void)command;
    world *w = user;
    return w->disorder && roll_percent(&w->dice, 50) ? roll_scale(&w->dice, 1e-7, 15) : 0;
}

static void reported(void *user, const cwi_command *command)
{
    world *w = user;
    cw_status status = command->outcome.status;
    narrate_command(w, cw_status_text(status), command);
    check_reported(w, command);
    w->device_was_full |= status == CW_ERROR_NO_MEMORY && command->lane != CWI_HOST;
    if (status == CW_ERROR_DEVICE_LOST || status == CW_ERROR_DEVICE_FAULT) {
        w->runs_before_loss = w->run_count;
        for (size_t run = 1; run <= w->run_count; run++) {
            w->runs[run]->saw_loss |= is_pending(w->runs[run]);
        }
    }
}

cwi_backend *open_machine(world *w)
{
    cwi_sim_device devices[WORLD_MAX_DEVICES];
    memcpy(devices, w->devices, sizeof devices);
    plant_in_machine(w, devices);
    cwi_sim_machine machine = {
        .devices = devices,
        .device_count = w->device_count,
        .kernels = w->kernels,
        .kernel_count = PLAN_SHAPE_COUNT,
        .host_workers = (unsigned)roll_between(&w->dice, 1, 6),
        .executes = true,
        .hooks = {submitted, admitted, started, finishing, latency, reported},
        .user = w,
    };
    cwi_error error = {0};
    cwi_backend *backend = cwi_sim_open(&machine, &error);
    cwi_error_clear(&error);
    return backend;
}
