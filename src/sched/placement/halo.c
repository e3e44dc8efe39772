/* Staggers a split launch with those after it, where hiding the exchange of their halos is worth a
 * second launch on each device. */
#include "sched/placement/internal.h"

enum {
    LEAST_LAUNCHES = 4,
    PAUSE = 7 /* launches after an attempt in vain; odd, so as to meet each place in a loop */
};

static const double LEAST_GAIN = 0.02;

typedef struct attempt {
    cwi_placement *placement;
    const cwi_partition *partition;
    cwi_device_set devices;
    cwi_stagger *stagger;

    /* Seconds. */
    double part;    /* the longest, of the first launch */
    double exposed; /* of an exchange that nothing hides */
    double launch;
    bool compiles; /* a driver takes long over each work-group size that it chooses */
} attempt;

static bool has_variants(const attempt *job, const cwi_member *member)
{
    const cwi_members *earlier = &job->stagger->members;
    for (size_t i = 0; i < earlier->count; i++) {
        if (cwi_member_task(&earlier->items[i])->kernel == cwi_member_task(member)->kernel) {
            return true;
        }
    }
    bool is_ready = true;
    for (unsigned i = 0; i < job->stagger->side_count; i++) {
        const cwi_stagger_side *side = &job->stagger->sides[i];
        size_t granule = member->granule;
        const cw_box ends[] = {cwi_member_items(member, side->part.from, side->part.from + granule),
                               cwi_member_items(member, side->part.to - granule, side->part.to)};
        for (size_t end = 0; end < 2; end++) {
            is_ready &= cwi_part_variant(job->placement->parts, member->run, member->task,
                                         side->device, &ends[end], CWI_VARIANT_START)
                            .state == CWI_VARIANT_READY;
        }
    }
    return is_ready;
}

static bool take(void *context, cw_run *run, uint32_t index)
{
    const attempt *job = context;
    const cwi_task *task = cwi_run_task(run, index);
    unsigned axis = job->partition->axis;
    cwi_device_set able = cwi_allowed_devices(job->placement->parts, run, task) & run->roomy;
    if (task->split != CW_SPLIT_AUTO || !(task->split_axes & 1U << axis) || task->sums ||
        task->takes_turns || (job->devices & ~able) || (job->compiles && !task->local[axis]) ||
        task->range[axis] != job->partition->cuts[job->partition->count]) {
        return false;
    }
    cwi_member member = cwi_member_of(run, run->body, index, axis);
    return cwi_stagger_suits(job->stagger, &member) && has_variants(job, &member) &&
           cwi_stagger_add(job->stagger, &member);
}

static attempt size_up(cwi_placement *placement, const cwi_choice *choice)
{
    const cwi_partition *partition = choice->partition;
    attempt job = {.placement = placement, .partition = partition, .part = partition->seconds};
    for (unsigned i = 0; i < partition->count; i++) {
        const cw_device *device = cwi_mem_device(placement->mem, partition->devices[i]);
        job.devices |= cwi_device_bit(device->position);
        job.exposed = CWI_MAX(job.exposed, partition->traffic + device->handover_seconds);
        job.launch = CWI_MAX(job.launch, device->launch_seconds);
        job.compiles |= device->first_launch_seconds > 0;
    }
    return job;
}

/* What the slowest link takes for all that the cuts pass over. Whole work-groups make that more
 * than the halos. */
static double drifting_seconds(const attempt *job)
{
    const cwi_stagger *stagger = job->stagger;
    const cwi_member *first = stagger->members.items;
    size_t moved = cwi_stagger_travel(stagger);
    size_t cut = stagger->sides[0].part.to;
    double slowest = 0;
    for (unsigned i = 0; moved && i < stagger->side_count; i++) {
        double seconds = 0;
        cwi_contact found;
        cwi_contact_start(&found, first, cut, CWI_MIN(cut + moved, first->range));
        while (cwi_contact_next(&found)) {
            size_t bytes = (found.past - found.first) * found.data->element_bytes;
            if (found.access->mode != CW_WRITE &&
                cwi_access_follows(first->body, found.access, first->axis)) {
                seconds += cwi_link_seconds(job->placement->mem, stagger->sides[i].device,
                                            found.data, bytes);
            }
        }
        slowest = CWI_MAX(slowest, seconds);
    }
    return slowest;
}

/* A batch has half of the copies, which go down and up again. It has half of the leads, or half of
 * the trails, to hide behind. */
static bool pays(const attempt *job)
{
    double count = (double)job->stagger->members.count;
    if (count < LEAST_LAUNCHES) {
        return false;
    }
    double drifting = drifting_seconds(job);
    double unhidden = CWI_MAX(job->exposed + drifting - count * job->part / 4, 0);
    double gain = job->exposed - job->launch - unhidden / count;
    return drifting > 0 && gain >= LEAST_GAIN * job->part;
}

static void leave_with(cwi_placement *placement, const cw_data *data, cwi_drift drift)
{
    if (data->id < placement->partitions.count && placement->partitions.items[data->id]) {
        placement->partitions.items[data->id]->drift = drift;
    }
}

static bool try_stagger(attempt *job, const cwi_choice *choice)
{
    cwi_placement *placement = job->placement;
    const cwi_partition *partition = job->partition;
    cwi_member first =
        cwi_member_of(choice->run, choice->run->body, choice->entry->task, partition->axis);
    cwi_stagger *stagger = job->stagger = cwi_stagger_create(
        &first, partition->count, partition->devices, partition->cuts, partition->drift.swing);
    if (!stagger) {
        return false;
    }
    cwi_window_gather(placement, choice->entry, &(cwi_window_taker){take, job});
    cwi_window_scatter(&stagger->members);
    if (!pays(job)) {
        cwi_stagger_destroy(stagger);
        return false;
    }
    cwi_drift drift = {.is_staggered = true, .swing = cwi_stagger_handed_on(stagger)};
    for (size_t i = 0; i < stagger->data_count; i++) {
        leave_with(placement, stagger->data[i], drift);
    }
    cwi_window_place(placement, &stagger->members, cwi_stagger_pieces(stagger));
    cwi_start_stagger(placement->parts, stagger);
    return true;
}

bool cwi_place_stagger(cwi_placement *placement, const cwi_choice *choice)
{
    const cwi_partition *partition = choice->partition;
    if (partition == &choice->fresh || partition->traffic <= 0) {
        return false;
    }
    cwi_drift plain = {.pause = partition->drift.pause ? partition->drift.pause - 1 : PAUSE};
    if (!partition->drift.pause) {
        attempt job = size_up(placement, choice);
        if (job.exposed - job.launch >= LEAST_GAIN * job.part && try_stagger(&job, choice)) {
            return true;
        }
    }
    const cwi_access *accesses = cwi_task_accesses(choice->run->body, choice->task);
    for (size_t i = 0; i < choice->task->access_count; i++) {
        leave_with(placement, cwi_access_data(choice->run->body, &accesses[i]), plain);
    }
    return false;
}
