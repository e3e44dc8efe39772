/* How the steps of adding a task record a mistake, and the storage that they share. */
#include "graph/draft.h"

#include <stdlib.h>

cwi_draft cwi_draft_of(cw_graph *graph, size_t index)
{
    return (cwi_draft){
        .graph = graph,
        .body = graph->body,
        .task = &graph->body->tasks.items[index],
        .index = (uint32_t)index,
        .position = CWI_NO_POSITION,
        .apart_axes = UINT8_MAX,
        .woven_axes = UINT8_MAX,
    };
}

static cwi_phrase subject(const cwi_draft *draft)
{
    if (draft->position == CWI_NO_POSITION) {
        return cwi_task_phrase(draft->body, draft->task);
    }
    return cwi_argument_phrase(draft->body, draft->task, draft->position);
}

bool cwi_reject(cwi_draft *draft, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *cause = cwi_vformat(format, arguments);
    va_end(arguments);
    cwi_fail(&draft->graph->object.error, CW_ERROR_INVALID, "%s: %s", subject(draft).text,
             cause ? cause : cw_status_text(CW_ERROR_INVALID));
    free(cause);
    return false;
}

bool cwi_reject_memory(cwi_draft *draft)
{
    cwi_fail_memory(&draft->graph->object.error);
    return false;
}

bool cwi_draft_accepts(cwi_draft *draft, const cwi_object *object, const char *what)
{
    if (!object) {
        return cwi_reject(draft, "its %s is NULL: none was given, or there was no memory for it",
                          what);
    }
    if (object->error.status != CW_OK) {
        cwi_fail(&draft->graph->object.error, object->error.status, "%s: %s", subject(draft).text,
                 cwi_error_text(&object->error));
        return false;
    }
    if (object->runtime != draft->graph->object.runtime) {
        return cwi_reject(draft, "its %s belongs to another runtime", what);
    }
    return true;
}

bool cwi_draft_reserve(cwi_draft *draft, size_t bytes, uint32_t *offset)
{
    cwi_body *body = draft->body;
    if (bytes > INT32_MAX - body->bytes.count) {
        return cwi_reject(draft, "the graph's values and names exceed 2 GiB; use several graphs");
    }
    size_t padded = (bytes + 7) / 8 * 8;
    if (!CWI_RESERVE(body->bytes, padded)) {
        return cwi_reject_memory(draft);
    }
    *offset = (uint32_t)body->bytes.count;
    memset(&body->bytes.items[*offset], 0, padded);
    body->bytes.count += padded;
    return true;
}
