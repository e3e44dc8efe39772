/* Tells the user what a task touches, and whether it can be split. */
#include "graph/draft.h"
#include "graph/splittable.h"
#include "region/spell.h"

#include <stdlib.h>

typedef struct cwi_explanation {
    cw_task_plan plan;
    CWI_ARRAY(char *) texts;
    const cw_argument_plan **pointers;
    bool lacks_memory;
    cw_argument_plan arguments[];
} cwi_explanation;

void cwi_explanation_free(cwi_explanation *explanation)
{
    if (explanation) {
        for (size_t i = 0; i < explanation->texts.count; i++) {
            free(explanation->texts.items[i]);
        }
        free((void *)explanation->texts.items);
        free((void *)explanation->pointers);
        free(explanation);
    }
}

static const char *keep(cwi_explanation *explanation, char *text)
{
    if (!text || !CWI_PUSH(explanation->texts, text)) {
        explanation->lacks_memory = true;
        free(text);
        return "";
    }
    return text;
}

/* The accesses of one argument. */
typedef struct argument {
    const cwi_body *body;
    const cwi_task *task;
    const cwi_access *accesses;
    size_t count;
    size_t origin[3];
} argument;

static cwi_spelling spelling_of(const argument *of, const cwi_access *access)
{
    cwi_pattern pattern = cwi_access_pattern(of->body, access);
    return cwi_spelling_of(&pattern, cwi_access_grid(of->body, access), of->task->range,
                           of->origin);
}

/* The fringe of a declared write is the library's own doing. */
static bool is_listed(const cwi_access *access, bool reads)
{
    return cwi_box_volume(&access->box) && (access->mode == CW_READ) == reads &&
           (!reads || access->is_derived || !access->may_be_blank);
}

static const char *mode_word(const argument *of, const cwi_access *first)
{
    if (first->mode == CW_READ || cwi_mode_reduces(first->mode)) {
        return first->mode == CW_READ ? "read" : "reduce";
    }
    bool overwrites = true;
    for (const cwi_access *access = of->accesses; access < of->accesses + of->count; access++) {
        cwi_pattern pattern = cwi_access_pattern(of->body, access);
        cwi_spelling spelling = spelling_of(of, access);
        overwrites &= !is_listed(access, false) ||
                      (access->mode == CW_WRITE && cwi_spells_write(&spelling, &pattern));
    }
    return overwrites ? "write" : "update";
}

static void spell_further(const argument *of, const cwi_access *first, bool reads, cwi_text *text)
{
    const char *before = reads ? ", reads: [" : ", writes: [";
    bool has_any = false;
    for (const cwi_access *access = of->accesses; access < of->accesses + of->count; access++) {
        if (access != first && is_listed(access, reads)) {
            cwi_spelling spelling = spelling_of(of, access);
            cwi_text_add(text, has_any ? ", " : before);
            cwi_spell(&spelling, reads, true, text);
            has_any = true;
        }
    }
    cwi_text_add(text, has_any ? "]" : "");
}

static char *spell_argument(const argument *of)
{
    static const char *const operations[] = {"sum", "min", "max"};
    const char *name = cwi_access_data(of->body, of->accesses)->name;
    const cwi_access *first = NULL;
    for (size_t i = 0; i < 2 * of->count && !first; i++) {
        const cwi_access *access = &of->accesses[i % of->count];
        first = is_listed(access, i >= of->count) ? access : NULL;
    }
    if (!first) {
        return cwi_format("{unused: %s}", name);
    }
    cwi_text text = {0};
    cwi_spelling spelling = spelling_of(of, first);
    cwi_text_print(&text, "{%s: %s", mode_word(of, first), name);
    if (cwi_mode_reduces(first->mode)) {
        cwi_text_print(&text, ", op: %s", operations[first->mode - CW_REDUCE_SUM]);
    } else if (first->is_between && cwi_task_rows(of->body, of->task)) {
        cwi_text_print(&text, ", between: %s",
                       cwi_access_data(of->body, cwi_task_rows(of->body, of->task))->name);
    } else if (!cwi_spells_whole(&spelling)) {
        cwi_text_add(&text, ", ");
        cwi_spell(&spelling, first->mode == CW_READ, false, &text);
    }
    spell_further(of, first, false, &text);
    spell_further(of, first, true, &text);
    cwi_text_add(&text, "}");
    return cwi_text_finish(&text);
}

static void begin_remark(cwi_text *text)
{
    cwi_text_add(text, text->bytes.count ? "; " : "");
}

static void remark_on(const argument *of, const cwi_access *access, cwi_text *text)
{
    cwi_spelling spelling = spelling_of(of, access);
    cw_box said;
    cwi_pattern_bounds(&spelling.pattern, spelling.grid, &said);
    const char *verb = access->mode == CW_READ    ? "read"
                       : access->mode == CW_WRITE ? "overwritten"
                                                  : "updated";
    if (access->is_vague && !cwi_mode_reduces(access->mode)) {
        begin_remark(text);
        cwi_text_print(text, "the index at %s depends on data, is not linear, or may overflow",
                       cwi_access_line(of->body, access).text);
    } else if (of->count == 1 && !cwi_box_contains(&access->box, &said)) {
        begin_remark(text);
        cwi_text_print(text, "only %s is %s", cwi_box_phrase(&access->box).text, verb);
    }
}

static char *remark(const argument *of)
{
    cwi_text text = {0};
    bool is_bare = cwi_access_slot(of->body, of->accesses)->is_bare;
    for (const cwi_access *access = of->accesses; access < of->accesses + of->count; access++) {
        if (access->is_derived && !is_bare) {
            cwi_text_print(&text, "widened, as the declaration misses what is touched at %s",
                           cwi_access_line(of->body, access).text);
            break;
        }
        if (access->is_derived && cwi_box_volume(&access->box)) {
            remark_on(of, access, &text);
        }
    }
    return cwi_text_finish(&text);
}

static void explain_arguments(cwi_explanation *explanation, const cwi_body *body,
                              const cwi_task *task)
{
    argument of = {.body = body, .task = task};
    for (size_t axis = 0; axis < 3; axis++) {
        of.origin[axis] = cwi_task_origin(body, task, axis);
    }
    for (size_t position = 0; position < task->slot_count; position++) {
        explanation->arguments[position] = (cw_argument_plan){.text = "", .note = ""};
        explanation->pointers[position] = &explanation->arguments[position];
    }
    const cwi_access *accesses = cwi_task_accesses(body, task);
    for (size_t first = 0; first < task->access_count; first += of.count) {
        cw_argument_plan *plan = &explanation->arguments[accesses[first].position];
        of.accesses = &accesses[first];
        for (of.count = 0; first + of.count < task->access_count &&
                           of.accesses[of.count].position == of.accesses->position;
             of.count++) {
            plan->is_derived |= of.accesses[of.count].is_derived;
            plan->is_written |= of.accesses[of.count].mode != CW_READ;
        }
        plan->text = keep(explanation, spell_argument(&of));
        plan->note = keep(explanation, remark(&of));
    }
}

static char *why_whole(const cwi_body *body, const cwi_task *task)
{
    if (task->kind != CWI_TASK_KERNEL) {
        return cwi_strdup(task->kernel ? "its range is empty" : "only a kernel can be split");
    }
    if (task->split == CW_SPLIT_OFF) {
        return cwi_strdup("splitting is switched off for it");
    }
    cwi_hindrance why = cwi_find_hindrance(body, task);
    return cwi_hindrance_text(body, task, &why);
}

static void explain(cwi_explanation *explanation, const cwi_body *body, const cwi_task *task)
{
    const char *unread = task->kernel ? cwi_why_unread(task->kernel->code) : NULL;
    explanation->plan = (cw_task_plan){
        .split_axes = task->split_axes,
        .why_whole = task->split_axes ? "" : keep(explanation, why_whole(body, task)),
        .why_unread = unread ? unread : "",
        .argument_count = task->slot_count,
        .arguments = explanation->pointers,
    };
    explain_arguments(explanation, body, task);
}

cw_task_plan *cwi_graph_explain(cw_graph *graph, cw_task task)
{
    if (cw_graph_status(graph) != CW_OK || cwi_graph_refresh(graph) != CW_OK ||
        task - 1 >= graph->body->tasks.count) {
        return NULL;
    }
    const cwi_task *record = &graph->body->tasks.items[task - 1];
    cwi_explanation_free(graph->explanation);
    cwi_explanation *explanation =
        cwi_alloc(1, sizeof *explanation + record->slot_count * sizeof(cw_argument_plan));
    graph->explanation = explanation;
    if (explanation) {
        explanation->pointers = cwi_alloc(record->slot_count, sizeof(cw_argument_plan *));
    }
    if (explanation && explanation->pointers) {
        explain(explanation, graph->body, record);
    }
    if (!explanation || !explanation->pointers || explanation->lacks_memory) {
        cwi_fail_memory(&graph->last_failure);
        return NULL;
    }
    return &explanation->plan;
}
