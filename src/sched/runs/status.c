/* Stops a run, and says when it should be reviewed or its callbacks are due. */
#include "sched/runs/internal.h"

cw_status cwi_status_of_loss(const cwi_error *loss)
{
    bool by_device = loss->status == CW_ERROR_DEVICE_LOST || loss->status == CW_ERROR_DEVICE_FAULT;
    if (loss->status == CW_ERROR_FILE) {
        return CW_ERROR_FILE;
    }
    return by_device ? CW_ERROR_DEVICE_LOST : CW_ERROR_UNDEFINED;
}

void cwi_run_touch(cwi_runs *runs, cw_run *run)
{
    if (!run->touched && run->phase != CWI_ENDED && run->phase != CWI_MAPPED) {
        run->touched = true;
        cwi_list_append(&runs->output->touched, &run->touch);
    }
}

static void stop_one(cwi_runs *runs, cw_run *run, cwi_error error, cw_task task)
{
    /* That one of its own kernels may have caused a loss matters more than the loss. */
    bool sharper =
        run->error.status == CW_ERROR_DEVICE_LOST && error.status == CW_ERROR_DEVICE_FAULT;
    /* And a lack of memory is best told by a task that it stopped. */
    sharper |= run->error.status == CW_ERROR_NO_MEMORY && error.status == CW_ERROR_NO_MEMORY &&
               task && !run->error_task;
    if (run->error.status == CW_OK || sharper) {
        cwi_error_clear(&run->error);
        run->error = error;
        if (sharper) {
            cwi_error_clear(&run->origin);
        }
        run->error_task =
            task ? cwi_task_number(run->body, cwi_run_task(run, (uint32_t)task - 1)) : 0;
    } else {
        cwi_error_clear(&error);
    }
    if (!run->stopped) {
        run->stopped = true;
        atomic_store(&run->owner.halted, true);
        runs->output->has_stops |= run->parts != 0;
        runs->output->dead_entries += run->entries;
        if (run->entries) {
            cwi_retain(&run->object);
        }
    }
    cwi_run_touch(runs, run);
}

void cwi_run_stop(cwi_runs *runs, cw_run *run, cwi_error error, cw_task task)
{
    bool is_news = run->error.status == CW_OK && error.status != CW_OK;
    stop_one(runs, run, error, task);
    for (cw_run *next = is_news ? run->follower : NULL; next && next->error.status == CW_OK;
         next = next->follower) {
        cwi_error shared = {0};
        cwi_fail(&shared,
                 run->error.status == CW_ERROR_NO_MEMORY ? CW_ERROR_NO_MEMORY
                                                         : cwi_status_of_loss(&run->error),
                 "it had started behind an earlier run of its graph, which %s%s",
                 run->error.status == CW_CANCELLED ? "was cancelled" : "failed: ",
                 run->error.status == CW_CANCELLED ? "" : cwi_error_text(&run->error));
        stop_one(runs, next, shared, 0);
    }
}

void cwi_run_stop_for_loss(cwi_runs *runs, cw_run *run, cwi_error error, cw_task task,
                           const cwi_error *loss)
{
    if (run->error.status == CW_OK) {
        cwi_fail_from(&run->origin, loss);
    }
    cwi_run_stop(runs, run, error, task);
}

void cwi_run_fail(cwi_runs *runs, cw_run *run, cw_task task, cw_status status, const char *format,
                  ...)
{
    va_list arguments;
    va_start(arguments, format);
    cwi_run_stop(runs, run, (cwi_error){status, cwi_vformat(format, arguments)}, task);
    va_end(arguments);
}

void cwi_run_add_part(cw_run *run)
{
    run->parts++;
}

void cwi_run_remove_part(cwi_runs *runs, cw_run *run)
{
    if (--run->parts == 0 && run->stopped) {
        cwi_run_touch(runs, run);
    }
}

void cwi_run_command_retired(cwi_runs *runs, cwi_owner *owner)
{
    if (--owner->commands == 0) {
        cwi_run_touch(runs, CWI_CONTAINER(owner, cw_run, owner));
    }
}

void cwi_run_post(cwi_runs *runs, cwi_notice *notice, cwi_notice contents)
{
    *notice = contents;
    cwi_retain(&contents.run->object);
    cwi_list_append(&runs->output->notices, &notice->link);
}

void cwi_run_notify(cwi_runs *runs, cw_run *run, uint32_t task, bool is_done)
{
    const cwi_body *origin = cwi_body_origin(run->body);
    const cwi_task *member = cwi_first_member(run->body, cwi_run_task(run, task));
    for (size_t left = cwi_member_count(run->body, cwi_run_task(run, task)); left > 0;
         left--, member++) {
        const cwi_functions *functions = cwi_task_functions(origin, member);
        cw_task number = cwi_task_number(origin, member);
        cw_status status = is_done                     ? CW_OK
                           : run->error_task == number ? run->error.status
                                                       : CW_CANCELLED;
        if (functions && functions->on_done) {
            cwi_run_post(
                runs, &run->notices[member->functions],
                (cwi_notice){{0}, run, number, status, functions->on_done, functions->user});
        }
    }
}

void cwi_run_blame(cw_run *run, bool was_sound, const cwi_task *member)
{
    if (was_sound && run->error_task) {
        run->error_task = cwi_task_number(cwi_body_origin(run->body), member);
    }
}
