/* Virtual time: when each command starts, finishes and is reported. */
#include "backend/sim/state.h"
#include "base/alloc.h"

static void push_event(cwi_sim *sim, cwi_sim_event event)
{
    size_t at = sim->event_count++;
    while (at > 0 && event.time < sim->events[(at - 1) / 2].time) {
        sim->events[at] = sim->events[(at - 1) / 2];
        at = (at - 1) / 2;
    }
    sim->events[at] = event;
}

static cwi_sim_event pop_event(cwi_sim *sim)
{
    cwi_sim_event *events = sim->events;
    cwi_sim_event earliest = events[0];
    size_t count = --sim->event_count;
    size_t at = 0;
    for (size_t child = 1; child < count; child = 2 * at + 1) {
        child += child + 1 < count && events[child + 1].time < events[child].time;
        if (events[count].time < events[child].time) {
            break;
        }
        events[at] = events[child];
        at = child;
    }
    events[at] = events[count];
    return earliest;
}

static size_t volume(const size_t extent[3])
{
    return extent[0] * extent[1] * extent[2];
}

static size_t units_needed(const cwi_sim_lane *lane, const cwi_command *command)
{
    size_t units = lane->device.compute_units;
    if (command->kind != CWI_LAUNCH || units == 1) {
        return command->kind == CWI_LAUNCH || command->kind == CWI_LIBRARY ? units : 0;
    }
    size_t group_items = lane->group_items;
    if (command->launch.local[0]) {
        group_items = 1;
        for (unsigned axis = 0; axis < command->launch.rank; axis++) {
            group_items *= command->launch.local[axis];
        }
    }
    size_t groups = (volume(command->launch.extent) + group_items - 1) / group_items;
    return CWI_MIN(CWI_MAX(groups, 1), units);
}

/* 0 for an upload, 1 for a download, and -1 for a command that does not use the link. */
static int link_direction(const cwi_command *command)
{
    if (command->kind != CWI_COPY || command->lane == CWI_HOST) {
        return -1;
    }
    if (command->transfer.from.buffer->memory == CWI_HOST) {
        return 0;
    }
    return command->transfer.to.buffer->memory == CWI_HOST ? 1 : -1;
}

static double launch_seconds(const cwi_sim_device *device, const cwi_launch *launch, size_t units)
{
    const cwi_sim_kernel *kernel = launch->kernel;
    double work = kernel->seconds_per_item * (double)volume(launch->extent);
    if (kernel->seconds) {
        work += kernel->seconds(launch);
    }
    return device->launch_seconds +
           work * (double)device->compute_units / (device->speed * (double)units);
}

static double modelled_seconds(const cwi_sim *sim, const cwi_sim_runner *runner)
{
    const cwi_command *command = runner->running;
    const cwi_sim_device *device = &runner->lane->device;
    if (command->outcome.status != CW_OK) {
        return 0;
    }
    if (sim->real) {
        return command->predicted_seconds;
    }
    switch (command->kind) {
    case CWI_LAUNCH:
        return launch_seconds(device, &command->launch, runner->units);
    case CWI_LIBRARY:
    case CWI_CALL:
        return sim->machine.call_seconds;
    case CWI_COPY:
    case CWI_FILL:
    case CWI_COMBINE: {
        double bytes = (double)(volume(command->transfer.extent) * command->transfer.element_bytes);
        return link_direction(command) < 0
                   ? bytes / device->memory_bytes_per_second
                   : bytes / device->link_bytes_per_second + device->link_seconds;
    }
    default:
        return 0;
    }
}

/* Decides whether the command will run. */
static void admit(cwi_sim *sim, const cwi_sim_lane *lane, cwi_command *command)
{
    if (command->kind == CWI_FREE) {
        return;
    }
    if (lane->lost) {
        cwi_fail(&command->outcome, CW_ERROR_DEVICE_LOST, "the simulated device is lost");
    } else if (cwi_is_halted(command)) {
        command->outcome.status = CW_CANCELLED;
    } else if (sim->machine.hooks.admitted) {
        sim->machine.hooks.admitted(sim->machine.user, command);
        bool of_task = cwi_runs_user_code(command->kind);
        if (command->outcome.status != CW_OK && of_task && command->halted) {
            atomic_store(command->halted, true);
        }
    }
}

static void start(cwi_sim *sim, cwi_sim_runner *runner, cwi_command *command, size_t units)
{
    cwi_sim_lane *lane = runner->lane;
    double arrival = command->start;
    command->start = 0;
    runner->running = command;
    runner->units = units;
    lane->free_units -= units;
    if (!lane->device.commits_early) {
        admit(sim, lane, command);
    }
    double seconds = modelled_seconds(sim, runner);
    if (sim->machine.hooks.started) {
        seconds = sim->machine.hooks.started(sim->machine.user, command, seconds);
    }

    double begin = CWI_MAX(sim->now, arrival);
    int direction = link_direction(command);
    if (direction >= 0) {
        begin = CWI_MAX(begin, lane->link_free_at[direction]);
        lane->link_free_at[direction] = begin + seconds;
    } else if (command->kind == CWI_LAUNCH) {
        begin = CWI_MAX(begin, lane->launcher_free_at);
        lane->launcher_free_at = begin + CWI_MIN(seconds, lane->device.launch_seconds);
    }
    if (command->timed && command->outcome.status == CW_OK) {
        command->start = begin;
        command->end = begin + seconds;
    }
    push_event(sim, (cwi_sim_event){.time = begin + seconds, .runner = runner});
}

static bool waits_are_over(const cwi_sim_lane *lane, const cwi_command *command)
{
    for (unsigned mask = command->after_mask; mask; mask &= mask - 1) {
        int queue = __builtin_ctz(mask);
        if (lane->queues[queue].finished < command->after[queue]) {
            return false;
        }
    }
    return true;
}

/* A launch that finds too few units keeps its place in line, so narrow ones cannot starve it. */
static void start_queues(cwi_sim *sim, cwi_sim_lane *lane)
{
    bool units_reserved = false;
    for (unsigned left = lane->startable; left;) {
        unsigned from_favoured = left >> lane->favoured << lane->favoured;
        unsigned queue = (unsigned)__builtin_ctz(from_favoured ? from_favoured : left);
        left &= ~(1U << queue);
        cwi_sim_runner *runner = &lane->queues[queue];
        if (!waits_are_over(lane, runner->waiting.first)) {
            continue;
        }
        size_t units = units_needed(lane, runner->waiting.first);
        if (units && !units_reserved) {
            units_reserved = units > lane->free_units;
            lane->favoured = units_reserved ? queue : queue + 1;
        }
        if (!units || !units_reserved) {
            lane->startable &= ~(1U << queue);
            start(sim, runner, cwi_commands_take(&runner->waiting), units);
        }
    }
}

static void start_workers(cwi_sim *sim, cwi_sim_lane *lane)
{
    for (unsigned worker = 0; lane->unqueued.first && worker < lane->worker_count; worker++) {
        if (!lane->workers[worker].running) {
            lane->unqueued.first->worker = worker;
            start(sim, &lane->workers[worker], cwi_commands_take(&lane->unqueued), 0);
        }
    }
}

/* When the driver has the command: after the scheduler, and then the device's thread. */
static double charge_host(cwi_sim *sim, cwi_sim_lane *lane, const cwi_command *command)
{
    const cwi_sim_device *device = &lane->device;
    double seconds = device->enqueue_seconds;
    if (command->timed || command->awaited || command->kind == CWI_COPY) {
        seconds += device->event_seconds;
    }
    /* What it waits for needs an event too. */
    for (unsigned mask = command->after_mask; mask; mask &= mask - 1) {
        seconds += device->wait_seconds + device->event_seconds;
    }
    sim->core_free_at = CWI_MAX(sim->core_free_at, sim->now) + sim->machine.core_seconds;
    lane->thread_free_at = CWI_MAX(lane->thread_free_at, sim->core_free_at) + seconds;
    return lane->thread_free_at;
}

void cwi_sim_submit(cwi_backend *backend, unsigned lane_number, cwi_command *commands)
{
    cwi_sim *sim = CWI_CONTAINER(backend, cwi_sim, backend);
    cwi_sim_lane *lane = &sim->lanes[CWI_MIN(lane_number, backend->device_count)];
    while (commands) {
        cwi_command *command = commands;
        commands = command->next;
        if (sim->machine.hooks.submitted) {
            sim->machine.hooks.submitted(sim->machine.user, command);
        }
        /* Until it starts, this says when it may. */
        command->start = charge_host(sim, lane, command);
        if (lane->device.commits_early) {
            admit(sim, lane, command);
        }
        if (command->queue == CWI_NO_QUEUE) {
            cwi_commands_push(&lane->unqueued, command);
        } else {
            cwi_sim_runner *runner = &lane->queues[command->queue];
            cwi_commands_push(&runner->waiting, command);
            lane->startable |= runner->running ? 0 : 1U << command->queue;
        }
    }
    start_queues(sim, lane);
    start_workers(sim, lane);
}

/* Ends the runner's command, and returns the time until it is reported. */
static double finish(cwi_sim *sim, cwi_sim_runner *runner)
{
    const cwi_sim_hooks *hooks = &sim->machine.hooks;
    cwi_sim_lane *lane = runner->lane;
    cwi_command *command = runner->running;
    if (lane->lost && command->kind != CWI_FREE) {
        cwi_fail(&command->outcome,
                 cwi_runs_user_code(command->kind) ? CW_ERROR_DEVICE_FAULT : CW_ERROR_DEVICE_LOST,
                 "the simulated device is lost");
    }
    bool wanted = !hooks->finishing || hooks->finishing(sim->machine.user, command);
    if (wanted && command->outcome.status == CW_OK) {
        cwi_sim_take_effect(sim, lane, command);
    }

    runner->running = NULL;
    runner->finished = command->sequence;
    lane->free_units += runner->units;
    cwi_commands_push(&runner->unreported, command);
    if (command->queue == CWI_NO_QUEUE) {
        start_workers(sim, lane);
    } else {
        lane->startable |= runner->waiting.first ? 1U << command->queue : 0;
        start_queues(sim, lane);
    }
    return hooks->latency ? hooks->latency(sim->machine.user, command)
                          : sim->machine.latency_seconds;
}

static cwi_command *report(cwi_sim *sim, cwi_sim_runner *runner)
{
    cwi_command *commands = cwi_commands_take_all(&runner->unreported);
    if (sim->machine.hooks.reported) {
        for (const cwi_command *command = commands; command; command = command->next) {
            sim->machine.hooks.reported(sim->machine.user, command);
        }
    }
    return commands;
}

cwi_command *cwi_sim_step(cwi_backend *backend)
{
    cwi_sim *sim = CWI_CONTAINER(backend, cwi_sim, backend);
    while (sim->event_count) {
        cwi_sim_event event = pop_event(sim);
        sim->now = event.time;
        double due = sim->core_free_at;
        if (!event.is_report) {
            bool report_is_due = event.runner->unreported.first != NULL;
            double latency = finish(sim, event.runner);
            if (report_is_due) {
                continue;
            }
            due = CWI_MAX(due, sim->now + latency);
        }
        if (due <= sim->now) {
            return report(sim, event.runner);
        }
        push_event(sim, (cwi_sim_event){due, event.runner, true});
    }
    return NULL;
}

double cwi_sim_now(cwi_backend *backend)
{
    return CWI_CONTAINER(backend, cwi_sim, backend)->now;
}

void cwi_sim_lose_device(cwi_backend *backend, unsigned device)
{
    CWI_CONTAINER(backend, cwi_sim, backend)->lanes[device].lost = true;
}
