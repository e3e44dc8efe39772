/* Adds a task that has views among its arguments.
 *
 * The task is first added to a trial graph, where the views pass for ordinary data. That checks it,
 * and settles its regions in the views' own terms. Each view is then replaced by a window on its
 * base, or else is staged. */
#include "base/params.h"
#include "view/internal.h"

#include <stdlib.h>

/* What one region touches once its argument has been replaced. */
typedef struct touch {
    cw_data *data; /* staged if it is a view */
    cw_box box;
    cw_mode mode;
} touch;

typedef struct rewriting {
    const cwi_body *trial;
    const cwi_task *task;
    bool checks;
    cw_arg *args;
    cwi_window *windows;
    cw_region *regions; /* these two have an entry for each access */
    touch *touches;
} rewriting;

static const cw_arg *argument_at(cw_args args, size_t position)
{
    return (const void *)((const char *)args.items + position * args.stride);
}

/* Parameters that cannot be read are left for cwi_graph_add to refuse. */
static bool has_views(const cw_task_params *params)
{
    if (!params || params->struct_size < offsetof(cw_task_params, args) + sizeof params->args ||
        !params->args.items || params->args.stride < offsetof(cw_arg, region) ||
        params->args.count > CWI_MOST_ARGUMENTS) {
        return false;
    }
    for (size_t position = 0; position < params->args.count; position++) {
        const cw_arg *arg = argument_at(params->args, position);
        if (arg->kind == CW_ARG_DATA && arg->data && arg->data->view) {
            return true;
        }
    }
    return false;
}

/* A kernel takes a pointer into the base, which an entry kernel moves. Images, constant memory, the
 * private copies of a reduction and the checker all take data whole. */
static bool kernel_takes_window(const rewriting *job, const cw_data *view, const cwi_access *access)
{
    const cwi_kernel_facts *facts = job->task->kernel->facts;
    const cw_parameter *parameter = &facts->parameters[access->position];
    size_t offset = view->view->offset;
    size_t alignment = CWI_MAX(parameter->bytes & -parameter->bytes, 1);
    bool can_shift = !facts->unsplittable && !(facts->devices & ~facts->sliceable);
    return view->view->is_contiguous && parameter->kind == CW_PARAMETER_GLOBAL &&
           !cwi_mode_reduces(access->mode) && !job->checks && offset % alignment == 0 &&
           (offset == 0 || can_shift);
}

static bool takes_window(const rewriting *job, const cw_data *view, const cwi_access *access)
{
    const cwi_view *layout = view->view;
    switch (job->task->kind) {
    case CWI_TASK_KERNEL:
        return kernel_takes_window(job, view, access);
    case CWI_TASK_LIBRARY:
        /* Its offset into a buffer counts whole elements. */
        return layout->offset % view->element_bytes == 0 &&
               layout->base->element_bytes % view->element_bytes == 0;
    case CWI_TASK_HOST:
        return layout->offset % CWI_MAX(cw_type_bytes(view->type), 1) == 0;
    case CWI_TASK_FETCH:
        return true;
    default:
        return !layout->is_span;
    }
}

static bool is_plain(const cw_region *region)
{
    bool plain = region->rank != CW_FLAT;
    for (size_t along = 0; along < 3; along++) {
        plain &= !cwi_follows_launch(&region->axes[along]) || region->axes[along].follows <= CW_Z;
    }
    return plain;
}

/* Other regions are not translated to the base. */
static bool has_plain_regions(const cw_arg *arg)
{
    bool plain = is_plain(&arg->region) && !arg->write_count && arg->mode != CW_UNUSED;
    for (size_t i = 0; plain && i < arg->read_count; i++) {
        plain = is_plain(&arg->reads[i]);
    }
    return plain;
}

/* Replaces the view of the `count` accesses from `first` by its base, if the task allows. */
static void open_window(rewriting *job, size_t first, size_t count)
{
    const cwi_access *access = &cwi_task_accesses(job->trial, job->task)[first];
    const cw_data *view = cwi_access_data(job->trial, access);
    cw_arg *arg = &job->args[access->position];
    bool is_widened = access[count - 1].is_derived;
    if (!view->view || is_widened || !has_plain_regions(arg) || !takes_window(job, view, access)) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        touch *touched = &job->touches[first + i];
        cwi_cover cover;
        bool follows = cwi_view_region(job->trial, &access[i], &job->regions[first + i], &cover);
        /* A stage has the view's own shape, and so always allows the split that was asked for. */
        if (!follows && touched->mode != CW_READ && job->task->split > CW_SPLIT_OFF) {
            return;
        }
        *touched = (touch){view->view->base, cover.box, cwi_cover_mode(&cover, touched->mode)};
    }
    cwi_window *window = &job->windows[access->position];
    *window = cwi_view_window(view, &access->box);
    window->cover = job->touches[first].box;
    window->is_bare = cwi_is_bare(arg);
    arg->data = view->view->base;
    arg->mode = job->touches[first].mode;
    arg->region = job->regions[first];
    arg->reads = &job->regions[first + count - arg->read_count];
}

static void open_windows(rewriting *job)
{
    const cwi_access *accesses = cwi_task_accesses(job->trial, job->task);
    size_t total = job->task->access_count;
    for (size_t first = 0, past = 0; first < total; first = past) {
        for (; past < total && accesses[past].position == accesses[first].position; past++) {
            const cwi_access *access = &accesses[past];
            bool is_fringe = access->mode == CW_READ && access->may_be_blank && !access->is_derived;
            job->touches[past] =
                (touch){cwi_access_data(job->trial, access), access->box, access->mode};
            if ((access->mode == CW_WRITE && !access->is_box) ||
                (access->may_be_blank && !is_fringe)) {
                job->touches[past].mode = CW_AUTO;
            }
            /* The fringe of a rounded-up write: the kernel may leave that as it is. */
            if (is_fringe) {
                for (size_t write = first; write < past; write++) {
                    job->touches[write].mode =
                        accesses[write].mode == CW_WRITE ? CW_AUTO : job->touches[write].mode;
                }
                job->touches[past].box.extent[0] = 0;
            }
        }
        open_window(job, first, past - first);
    }
}

static size_t depth_of(const cw_data *data)
{
    return data->view ? 1 + depth_of(data->view->base) : 0;
}

static bool may_overlap(touch a, touch b)
{
    while (a.data != b.data) {
        touch *deeper = depth_of(a.data) > depth_of(b.data) ? &a : &b;
        if (!deeper->data->view) {
            return false;
        }
        deeper->box = cwi_view_cover(deeper->data, &deeper->box).box;
        deeper->data = deeper->data->view->base;
    }
    return cwi_box_overlaps(&a.box, &b.box);
}

/* Copying a stage back would undo what the task wrote to the same elements in another way. */
static bool check_writers(cw_graph *graph, const rewriting *job)
{
    const cwi_access *accesses = cwi_task_accesses(job->trial, job->task);
    for (size_t i = 0; i < job->task->access_count; i++) {
        for (size_t j = 0; j < i && job->touches[i].mode != CW_READ; j++) {
            if (job->touches[j].mode != CW_READ && job->touches[i].data != job->touches[j].data &&
                may_overlap(job->touches[i], job->touches[j])) {
                cwi_fail(&graph->object.error, CW_ERROR_INVALID,
                         "task \"%s\": arguments %u (\"%s\") and %u (\"%s\") may write the "
                         "same elements, and one is a view that has to be copied; declare one as a "
                         "read, or pass the same view twice",
                         cwi_task_name(job->trial, job->task), accesses[j].position + 1U,
                         cwi_access_data(job->trial, &accesses[j])->name, accesses[i].position + 1U,
                         cwi_access_data(job->trial, &accesses[i])->name);
                return false;
            }
        }
    }
    return true;
}

static bool is_staged(const touch *touched)
{
    return touched->data->view && cwi_box_volume(&touched->box) > 0;
}

static cw_task add_rewritten(cw_graph *graph, rewriting *job, cw_task_params *params)
{
    for (size_t position = 0; position < params->args.count; position++) {
        cwi_read_struct(&job->args[position], sizeof *job->args,
                        argument_at(params->args, position), params->args.stride);
    }
    params->args = cw_args_of(job->args, params->args.count);
    open_windows(job);
    if (!check_writers(graph, job)) {
        return 0;
    }
    const touch *end = job->touches + job->task->access_count;
    for (const touch *at = job->touches; at < end; at++) {
        if (is_staged(at) && at->mode != CW_WRITE) {
            cwi_stage_in(graph, at->data, &at->box, at->mode, params->priority);
        }
    }
    cw_task added = cwi_graph_add(graph, job->task->kind, params, job->windows);
    for (const touch *at = job->touches; at < end; at++) {
        if (is_staged(at) && at->mode != CW_READ) {
            cwi_stage_out(graph, at->data, &at->box, params->priority);
        }
    }
    return cw_graph_status(graph) == CW_OK ? added : 0;
}

static cw_task rewrite(cw_graph *graph, const cwi_body *trial, cw_task_params *params, bool checks)
{
    const cwi_task *task = &trial->tasks.items[0];
    rewriting job = {
        .trial = trial,
        .task = task,
        .checks = checks,
        .args = cwi_alloc(task->slot_count, sizeof *job.args),
        .windows = cwi_alloc(task->slot_count, sizeof *job.windows),
        .regions = cwi_alloc(task->access_count, sizeof *job.regions),
        .touches = cwi_alloc(task->access_count, sizeof *job.touches),
    };
    cw_task added = 0;
    if (job.args && job.windows && job.regions && job.touches) {
        added = add_rewritten(graph, &job, params);
    } else {
        cwi_fail_memory(&graph->object.error);
    }
    free(job.args);
    free(job.windows);
    free(job.regions);
    free(job.touches);
    return added;
}

cw_task cwi_view_add_task(cw_graph *graph, cwi_task_kind kind, const cw_task_params *params,
                          bool checks)
{
    if (cw_graph_status(graph) != CW_OK || !has_views(params)) {
        return cwi_graph_add(graph, kind, params, NULL);
    }
    cw_task_params known;
    if (cwi_read_params(&known, sizeof known, params, "cw_task_params", &graph->object.error) !=
        CW_OK) {
        return 0;
    }
    cw_task_params alone = known;
    alone.after = (cw_tasks){0};
    cw_graph *trial = cw_graph_create(graph->object.runtime);
    cw_task added = 0;
    if (trial) {
        trial->is_trial = true;
    }
    if (!trial || !cwi_graph_add(trial, kind, &alone, NULL)) {
        /* The same mistake, with the task's true number; or else the trial lacked memory. */
        cwi_graph_add(graph, kind, params, NULL);
        cwi_fail_memory(&graph->object.error);
    } else if (trial->body->tasks.items[0].access_count == 0) {
        added = cwi_graph_add(graph, kind, params, NULL);
    } else {
        added = rewrite(graph, trial->body, &known, checks);
    }
    cw_graph_release(trial);
    return added;
}
