/* Finds the inputs of a run that have no contents. */
#include "sched/runs/internal.h"

/* Sets the error if an input has no contents, and returns their loss if they have had some. */
static const cwi_error *check_input(cwi_runs *runs, const cwi_body *body, const cwi_access *access,
                                    const cw_box *box, cwi_error *error)
{
    const cw_data *data = cwi_access_data(body, access);
    const cwi_data_state *state = cwi_state_of(runs->mem, data);
    cw_box gap;
    cwi_gap kind = cwi_state_find_gap(runs->mem, state, box, &gap);
    if (runs->stream->broken) {
        cwi_fail_memory(error);
        return NULL;
    }
    if (kind == CWI_NO_GAP || (kind == CWI_NEVER_WRITTEN && access->may_be_blank)) {
        return NULL;
    }
    cwi_phrase who = cwi_argument_phrase(body, &body->tasks.items[access->task], access->position);
    if (kind == CWI_NEVER_WRITTEN) {
        cwi_fail(error, CW_ERROR_UNDEFINED,
                 "%s: it reads %s of \"%s\", which is undefined, as nothing has written it; "
                 "fill or write it first",
                 who.text, cwi_box_phrase(&gap).text, data->name);
        return NULL;
    }
    cwi_fail(error, cwi_status_of_loss(&state->loss),
             "%s: it reads %s of \"%s\", which is undefined until it is written again: %s",
             who.text, cwi_box_phrase(&gap).text, data->name, cwi_error_text(&state->loss));
    return &state->loss;
}

bool cwi_run_has_input(cwi_runs *runs, cw_run *run, const cwi_access *access, const cw_box *box)
{
    cwi_error error = {0};
    bool was_sound = run->error.status == CW_OK;
    const cwi_error *loss = check_input(runs, run->body, access, box, &error);
    if (loss) {
        cwi_run_stop_for_loss(runs, run, error, access->task + 1, loss);
    } else if (error.status != CW_OK) {
        cwi_run_stop(runs, run, error, access->task + 1);
    }
    cwi_run_blame(
        run, was_sound && error.status != CW_OK,
        cwi_member_at(run->body, cwi_run_task(run, access->task), &(size_t){access->position}));
    return error.status == CW_OK;
}

cw_status cwi_runs_admit(cwi_runs *runs, const cwi_body *body, cwi_error *error, cw_task *task)
{
    for (size_t i = 0; i < body->inputs.count; i++) {
        const cwi_input *input = &body->inputs.items[i];
        const cwi_access *access = &body->accesses.items[input->access];
        if (cwi_turns_of(runs, cwi_access_data(body, access))->writer_claims == 0) {
            check_input(runs, body, access, &input->box, error);
        }
        if (error->status != CW_OK) {
            *task = access->task + 1;
            return error->status;
        }
    }
    if (runs->stream->broken) {
        return cwi_fail_memory(error);
    }
    return cwi_check_borrows(runs, body, error, task);
}
