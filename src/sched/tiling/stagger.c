/* Works out the leads and trails of a stagger. */
#include "sched/tiling/stagger.h"

#include <stdlib.h>

enum { LEAST_LEAD_SHARE = 8 }; /* a lead keeps one in so many of its part's work-items */

static size_t lower_half(cwi_stretch part, size_t granule)
{
    return (part.to - part.from) / granule / 2 * granule;
}

/* The middle of a part drifts against its ends, as both are edges of a lead or of a trail. */
static cwi_stretch first_lead(const cwi_stagger *stagger, unsigned index, size_t granule)
{
    cwi_stretch part = stagger->sides[index].part;
    size_t drift = (size_t)stagger->swing.drift;
    size_t middle = part.from + lower_half(part, granule) - drift;
    if (!stagger->swing.leads_high) {
        return (cwi_stretch){index ? part.from + drift : part.from, middle};
    }
    return (cwi_stretch){middle, index + 1 < stagger->side_count ? part.to + drift : part.to};
}

cwi_stagger *cwi_stagger_create(const cwi_member *first, unsigned count, const uint8_t *devices,
                                const size_t *cuts, cwi_swing swing)
{
    size_t shortest = SIZE_MAX;
    for (unsigned i = 0; i < count; i++) {
        size_t half = lower_half((cwi_stretch){cuts[i], cuts[i + 1]}, first->granule);
        shortest = CWI_MIN(shortest, half);
    }
    cwi_stagger *stagger =
        shortest ? cwi_alloc(1, sizeof *stagger + count * sizeof *stagger->sides) : NULL;
    if (!stagger) {
        return NULL;
    }
    size_t distance = (size_t)llabs(swing.drift);
    if (2 * distance < shortest && distance % first->granule == 0) {
        stagger->swing = swing;
    }
    stagger->side_count = count;
    for (unsigned i = 0; i < count; i++) {
        stagger->sides[i].device = devices[i];
        stagger->sides[i].part = (cwi_stretch){cuts[i], cuts[i + 1]};
        stagger->sides[i].start = first_lead(stagger, i, first->granule);
    }
    return stagger;
}

void cwi_stagger_destroy(cwi_stagger *stagger)
{
    for (unsigned side = 0; side < stagger->side_count; side++) {
        for (size_t i = 0; i < stagger->data_count; i++) {
            cwi_region_map_reset(&stagger->sides[side].inputs[i], 0);
        }
    }
    free(stagger->members.items);
    free(stagger);
}

/* The count of its data, if it does not have this one. */
static size_t index_of(const cwi_stagger *stagger, const cw_data *data)
{
    size_t index = 0;
    while (index < stagger->data_count && stagger->data[index] != data) {
        index++;
    }
    return index;
}

static bool add_data(cwi_stagger *stagger, const cwi_member *member)
{
    const cwi_task *task = cwi_member_task(member);
    const cwi_access *accesses = cwi_task_accesses(member->body, task);
    for (size_t i = 0; i < task->access_count; i++) {
        const cw_data *data = cwi_access_data(member->body, &accesses[i]);
        size_t index = index_of(stagger, data);
        if (index == CWI_MOST_STAGGER_DATA ||
            cwi_access_slot(member->body, &accesses[i])->image_rank) {
            return false;
        }
        if (index < stagger->data_count) {
            continue;
        }
        stagger->data[stagger->data_count++] = data;
        for (unsigned side = 0; side < stagger->side_count; side++) {
            stagger->sides[side].above[index] = (cwi_fence){SIZE_MAX, SIZE_MAX};
            stagger->sides[side].inputs[index].whole = &data->whole;
        }
    }
    return true;
}

/* Shrinks a lead until it may go before all earlier trails. False if too little of it is left. */
static bool keep_within(const cwi_stagger *stagger, const cwi_stagger_side *side,
                        const cwi_member *member, cwi_stretch *lead)
{
    size_t least = CWI_MAX((side->part.to - side->part.from) / LEAST_LEAD_SHARE, 1);
    for (size_t given = 0;;) {
        bool is_low = false;
        bool is_high = false;
        cwi_contact found;
        for (cwi_contact_start(&found, member, lead->from, lead->to); cwi_contact_next(&found);) {
            size_t index = index_of(stagger, found.data);
            cwi_fence below = side->below[index];
            cwi_fence above = side->above[index];
            bool writes = found.access->mode != CW_READ;
            is_low |= found.first < below.written || (writes && found.first < below.read);
            is_high |= found.past > above.written || (writes && found.past > above.read);
        }
        if (!is_low && !is_high) {
            return true;
        }
        size_t step = CWI_MAX(given, member->granule);
        if (lead->to - lead->from < least + 2 * step) {
            return false;
        }
        lead->from += is_low ? step : 0;
        lead->to -= is_high ? step : 0;
        given += step;
    }
}

/* All that lies outside the lead counts, so that the patterns need not rise with the work-items. */
static void raise_fences(const cwi_stagger *stagger, cwi_stagger_side *side,
                         const cwi_member *member, cwi_stretch lead)
{
    cwi_contact found;
    for (cwi_contact_start(&found, member, 0, lead.from); cwi_contact_next(&found);) {
        cwi_fence *fence = &side->below[index_of(stagger, found.data)];
        size_t *reach = found.access->mode == CW_READ ? &fence->read : &fence->written;
        *reach = CWI_MAX(*reach, found.past);
    }
    for (cwi_contact_start(&found, member, lead.to, member->range); cwi_contact_next(&found);) {
        cwi_fence *fence = &side->above[index_of(stagger, found.data)];
        size_t *reach = found.access->mode == CW_READ ? &fence->read : &fence->written;
        *reach = CWI_MIN(*reach, found.first);
    }
}

size_t cwi_stagger_travel(const cwi_stagger *stagger)
{
    if (stagger->members.count == 0) {
        return 0;
    }
    size_t last = stagger->members.count - 1;
    const cwi_stagger_side *sides = stagger->sides;
    return stagger->swing.leads_high ? sides[0].start.to - sides[0].leads[last].to
                                     : sides[1].leads[last].from - sides[1].start.from;
}

cwi_swing cwi_stagger_handed_on(const cwi_stagger *stagger)
{
    size_t granule = stagger->members.items[0].granule;
    size_t travel = cwi_stagger_travel(stagger);
    size_t pitch = travel / CWI_MAX(stagger->members.count - 1, 1) / granule * granule;
    int64_t onward = (int64_t)(travel - pitch);
    return (cwi_swing){stagger->swing.drift + (stagger->swing.leads_high ? -onward : onward),
                       !stagger->swing.leads_high};
}

/* The cuts swing evenly about those of the parts if each stagger ends where half of the longest one
 * would take them. */
static bool has_drifted_enough(const cwi_stagger *stagger)
{
    int64_t travel = (int64_t)cwi_stagger_travel(stagger);
    int64_t drift = travel + (stagger->swing.leads_high ? -1 : 1) * stagger->swing.drift;
    return travel > 0 && 2 * drift * (int64_t)stagger->members.count >= CWI_MOST_STAGGERED * travel;
}

bool cwi_stagger_suits(const cwi_stagger *stagger, const cwi_member *member)
{
    const cwi_member *first = stagger->members.count ? stagger->members.items : member;
    return stagger->members.count < CWI_MOST_STAGGERED && !has_drifted_enough(stagger) &&
           member->granule == first->granule &&
           cwi_member_task(member)->local[member->axis] ==
               cwi_member_task(first)->local[first->axis];
}

bool cwi_stagger_add(cwi_stagger *stagger, const cwi_member *member)
{
    size_t count = stagger->members.count;
    if (!CWI_RESERVE(stagger->members, CWI_MOST_STAGGERED - count) || !add_data(stagger, member)) {
        return false;
    }
    for (unsigned i = 0; i < stagger->side_count; i++) {
        cwi_stagger_side *side = &stagger->sides[i];
        side->leads[count] = count ? side->leads[count - 1] : side->start;
        if (!keep_within(stagger, side, member, &side->leads[count])) {
            return false;
        }
    }
    for (unsigned i = 0; i < stagger->side_count; i++) {
        raise_fences(stagger, &stagger->sides[i], member, stagger->sides[i].leads[count]);
    }
    stagger->members.items[stagger->members.count++] = *member;
    return true;
}

cwi_stretch cwi_stagger_trail(const cwi_stagger *stagger, unsigned side, size_t member)
{
    const cwi_stagger_side *own = &stagger->sides[side];
    if (!stagger->swing.leads_high) {
        bool is_last = side + 1 == stagger->side_count;
        return (cwi_stretch){own->leads[member].to,
                             is_last ? own->part.to : own[1].leads[member].from};
    }
    return (cwi_stretch){side ? own[-1].leads[member].to : 0, own->leads[member].from};
}

typedef struct search {
    const cwi_stagger *stagger;
    cwi_stagger_side *side;
} search;

static cwi_region_map *inputs_of(void *context, const cw_data *data)
{
    const search *job = context;
    return &job->side->inputs[index_of(job->stagger, data)];
}

bool cwi_stagger_find_inputs(cwi_stagger *stagger, unsigned side, size_t first, size_t past)
{
    search job = {stagger, &stagger->sides[side]};
    for (size_t i = 0; i < stagger->data_count; i++) {
        cwi_region_map_reset(&job.side->inputs[i], 0);
    }
    bool has_memory = true;
    for (size_t i = past; i-- > first;) {
        cwi_stretch trail = cwi_stagger_trail(stagger, side, i);
        has_memory &= cwi_member_find_inputs(&stagger->members.items[i], trail.from, trail.to,
                                             inputs_of, &job);
    }
    return has_memory;
}
