/* Sets up one world, lets its user play, and collects what the checker found. */
#include "runtime/runtime.h"
#include "sim/heap.h"
#include "sim/world.h"

#include <stdio.h>
#include <stdlib.h>

enum { BLOCK_BYTES = 100000 };

typedef struct block {
    struct block *next;
    size_t left;
    char bytes[];
} block;

void *world_alloc(world *w, size_t count, size_t size)
{
    size_t bytes = (count * size + 15) / 16 * 16;
    if (!w->blocks || w->blocks->left < bytes) {
        size_t room = CWI_MAX(bytes, BLOCK_BYTES);
        block *fresh = heap_private_alloc(sizeof *fresh + room);
        if (!fresh) {
            abort();
        }
        fresh->next = w->blocks;
        fresh->left = room;
        w->blocks = fresh;
    }
    w->blocks->left -= bytes;
    return memset(w->blocks->bytes + w->blocks->left, 0, bytes);
}

void narrate(const world *w, const char *format, ...)
{
    if (w->setup->narrates) {
        va_list arguments;
        va_start(arguments, format);
        vprintf(format, arguments);
        va_end(arguments);
        putchar('\n');
    }
}

void violation(world *w, violation_kind kind, const char *format, ...)
{
    if (w->found->kind == VIOLATION_NONE) {
        w->found->kind = kind;
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(w->found->message, sizeof w->found->message, format, arguments);
        va_end(arguments);
        narrate(w, "VIOLATION: %s", w->found->message);
    }
}

static void arm_heap(world *w)
{
    static const size_t counts[] = {1, 1, 1, 2, 5, 50, SIZE_MAX};
    size_t first = roll_between(&w->dice, 1, (size_t)100 << roll_below(&w->dice, 5));
    size_t count = ROLL_ONE_OF(&w->dice, counts);
    bool fails = roll_percent(&w->dice, 8) && !w->setup->faultless;
    /* When a trace's thread allocates does not follow from the seed. */
    w->traces = roll_percent(&w->dice, 3) && !fails && !w->setup->faultless;
    if (w->setup->failing_allocation) {
        heap_fail(w->setup->failing_allocation, w->setup->failing_count);
    } else {
        heap_fail(first, fails ? count : 0);
    }
}

static void create_data(world *w)
{
    for (size_t data = 0; data < w->plan.data_count; data++) {
        uint32_t words[4 * PLAN_MAX_ELEMENTS];
        expect_initial_contents(w, data, words);
        plan_create_data(&w->plan, &w->objects, data, words);
    }
}

static void live(world *w)
{
    const char *policy = roll_percent(&w->dice, 15) ? "round-robin" : "earliest";
    w->backend = open_machine(w);
    if (!w->backend) {
        return;
    }
    w->objects.runtime =
        cwi_runtime_create_on(w->backend, cw_runtime_params(.policy = policy, .cache = "",
                                                            .trace = w->traces ? "/dev/null" : ""));
    if (cw_runtime_status(w->objects.runtime) != CW_OK) {
        if (!heap_has_failed()) {
            violation(w, VIOLATION_ENDING, "no runtime: %s", cw_runtime_error(w->objects.runtime));
        }
        cw_runtime_destroy(w->objects.runtime);
        return;
    }
    for (size_t shape = 0; shape < PLAN_SHAPE_COUNT; shape++) {
        w->objects.kernels[shape] = cw_kernel_create(
            w->objects.runtime, cw_kernel_params(.source = "", .name = plan_shapes[shape].name));
    }
    create_data(w);
    play_user(w);
}

findings simulate(const simulation *setup)
{
    findings found = {0};
    world w = {.setup = setup, .found = &found, .dice = {setup->seed}};
    w.objects = (plan_objects){.function = task_function, .on_done = on_task_done, .user = &w};
    draw_world(&w);
    plant_in_plan(&w);
    watch_stream(&w);
    plan_allocate_memory(&w.plan, &w.objects);

    size_t blocks_before = heap_live_blocks();
    arm_heap(&w);
    live(&w);
    heap_stop_failing();
    found.allocations = heap_attempts();

    judge_runs(&w);
    check_stream_is_over(&w);
    if (heap_live_blocks() != blocks_before) {
        violation(&w, VIOLATION_LEAK, "%zd blocks of host memory were not freed",
                  (ssize_t)(heap_live_blocks() - blocks_before));
    }
    free(w.leaked);
    plan_free_memory(&w.objects);
    while (w.blocks) {
        block *spent = w.blocks;
        w.blocks = spent->next;
        heap_private_free(spent);
    }
    return found;
}
