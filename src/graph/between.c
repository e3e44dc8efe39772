/* Checks the arguments that are read between the rows of a sparse matrix. */
#include "graph/draft.h"

static bool holds_starts(const cw_data *rows)
{
    bool is_index = rows->type == CW_I32 || rows->type == CW_U32 || rows->type == CW_I64 ||
                    rows->type == CW_U64;
    return is_index && rows->whole.rank == 1 && rows->channels == 1;
}

bool cwi_draft_between(cwi_draft *draft, const cw_arg *arg, const cwi_slot *slot)
{
    cwi_access *access = &draft->body->accesses.items[slot->index];
    if (!cwi_draft_accepts(draft, &arg->between->object, "data of rows")) {
        return false;
    }
    if (!draft->task->kernel || arg->mode != CW_READ || arg->read_count ||
        access->pattern != CWI_NONE || !cwi_box_contains(&access->box, &arg->data->whole)) {
        return cwi_reject(draft,
                          "only a kernel's read can lie between rows, and it takes no region");
    }
    if (!holds_starts(arg->between) || (arg->data->whole.rank != 1 && !slot->bytes)) {
        return cwi_reject(
            draft,
            "for \"%s\" to be read between \"%s\", both must have one dimension, and the "
            "second single integers of 32 or 64 bits",
            arg->data->name, arg->between->name);
    }
    if (draft->rows && draft->rows != arg->between) {
        return cwi_reject(draft,
                          "it is read between \"%s\", and another argument between \"%s\"; a "
                          "task has one data of rows",
                          arg->between->name, draft->rows->name);
    }
    draft->rows = arg->between;
    access->is_between = !slot->bytes;
    return true;
}

/* Rows that have been replaced by a window on other data are done without. */
bool cwi_draft_rows(cwi_draft *draft)
{
    const cwi_access *accesses = cwi_task_accesses(draft->body, draft->task);
    for (size_t i = 0; draft->rows && i < draft->task->access_count; i++) {
        if (cwi_access_data(draft->body, &accesses[i]) == draft->rows &&
            !cwi_access_slot(draft->body, &accesses[i])->bytes) {
            draft->task->rows = (uint16_t)(accesses[i].position + 1);
            return true;
        }
    }
    return !draft->rows || draft->windows ||
           cwi_reject(draft, "\"%s\" gives its rows, but is not one of its arguments",
                      draft->rows->name);
}

const cwi_access *cwi_task_rows(const cwi_body *body, const cwi_task *task)
{
    if (!task->rows || !task->access_count) {
        return NULL;
    }
    const cwi_access *rows =
        &body->accesses.items[body->slots.items[task->first_slot + task->rows - 1].index];
    const cwi_access *accesses = cwi_task_accesses(body, task);
    for (size_t i = 0; i < task->access_count; i++) {
        if (accesses[i].use == rows->use && accesses[i].mode != CW_READ) {
            return NULL;
        }
    }
    return rows;
}
