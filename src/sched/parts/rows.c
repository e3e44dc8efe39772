/* Has the host look at the rows that a task reads between, before the task is placed. */
#include "sched/parts/internal.h"

/* On a worker. Without memory for the copy, the task reads whole arrays. */
static int copy_rows(cw_call *call, void *user)
{
    cwi_part *part = user;
    const cwi_body *body = part->run->body;
    const cwi_access *rows = cwi_task_rows(body, cwi_run_task(part->run, part->task));
    const cwi_launch_arg *arg = &call->command->launch.args[rows->position];
    part->rows = cwi_rows_copy(cwi_access_data(body, rows), &rows->box, arg->buffer->host);
    return 0;
}

bool cwi_await_rows(cwi_parts *parts, cw_run *run, uint32_t task)
{
    const cwi_task *record = cwi_run_task(run, task);
    const cwi_access *rows = cwi_task_rows(run->body, record);
    if (!rows || cwi_box_volume(&rows->box) == 0 || !cwi_task_asks_for_rows(run, task)) {
        return false;
    }
    cwi_rows *known = cwi_state_of(parts->mem, cwi_access_data(run->body, rows))->rows;
    if (cwi_rows_cover(known, &rows->box)) {
        cwi_task_hold_rows(run, task, known);
        return false;
    }
    cwi_part *part = cwi_part_create(parts, run, task, CWI_HOST, cwi_task_range(record));
    if (part) {
        part->kind = CWI_INSPECTION;
        part->inspect = copy_rows;
        part->only = rows;
        cwi_part_plan(parts, part);
    }
    return true;
}

/* Nothing can have written them since, as the task that reads them has not been placed. */
void cwi_part_keep_rows(cwi_parts *parts, cwi_part *part)
{
    cwi_rows_hold(&cwi_state_of(parts->mem, cwi_access_data(part->run->body, part->only))->rows,
                  part->rows);
    cwi_task_hold_rows(part->run, part->task, part->rows);
}
