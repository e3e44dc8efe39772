/* Bounds the passes of a loop by its counter. */
#include "derive/evaluate.h"

/* Another pass follows pass k if k * stride is less than the distance. */
typedef struct count {
    cwi_form distance;
    int64_t stride;
} count;

static bool is_multiple(const cwi_form *form, int64_t of)
{
    bool divides = form->constant % of == 0;
    for (size_t i = 0; i < form->count; i++) {
        divides &= form->factors[i] % of == 0;
    }
    return divides;
}

/* The counter's last value must not have overflowed, or the loop would not have ended there. */
static bool stays_in_type(const cwi_space *space, const count *found, const cwi_form *first,
                          int64_t direction, cwi_span type)
{
    cwi_form last = *first;
    cwi_form_add(&last, &found->distance, direction);
    int64_t past = is_multiple(&found->distance, found->stride) ? 0 : found->stride - 1;
    if (cwi_form_is_constant(&found->distance) && past) {
        past = found->stride - 1 - llabs(found->distance.constant - 1) % found->stride;
    }
    cwi_span span = cwi_span_of(space, &last);
    return cwi_span_within(cwi_span_of(space, first), type.least, type.most) &&
           (direction > 0 ? span.most + past <= type.most : span.least - past >= type.least);
}

static bool find_count(cwi_evaluator *job, const cwi_loop_facts *loop, count *found)
{
    if (loop->relation == CWI_UNCOUNTED) {
        return false;
    }
    cwi_form step = cwi_interpret(job, loop->step, true);
    cwi_form first = cwi_interpret(job, loop->first, loop->is_signed);
    cwi_form bound = cwi_interpret(job, loop->bound, loop->compares_signed);
    int64_t direction = step.constant > 0 ? 1 : -1;
    bool rises = loop->relation == CWI_BELOW || loop->relation == CWI_UP_TO;
    if (!cwi_form_is_constant(&step) || step.constant == 0 ||
        (loop->relation != CWI_UNEQUAL && rises != (direction > 0))) {
        return false;
    }
    found->stride = llabs(step.constant);
    found->distance = cwi_form_of(loop->relation == CWI_UP_TO || loop->relation == CWI_DOWN_TO);
    cwi_form_add(&found->distance, &bound, direction);
    cwi_form_add(&found->distance, &first, -direction);
    cwi_span distances = cwi_span_of(&job->space, &found->distance);
    bool may_miss = loop->relation == CWI_UNEQUAL &&
                    (distances.least < 0 || !is_multiple(&found->distance, found->stride));
    cwi_span type = cwi_type_span(job->facts->nodes.items[loop->first].bits, loop->is_signed);
    type.least = loop->compares_signed ? type.least : 0;
    return distances.most <= CWI_LARGEST && !may_miss &&
           stays_in_type(&job->space, found, &first, direction, type);
}

cwi_form cwi_evaluate_pass(cwi_evaluator *job, const cwi_expression_node *node)
{
    cwi_space *space = &job->space;
    const cwi_loop_facts *loop = &job->facts->loops.items[node->index];
    count found;
    if (!find_count(job, loop, &found)) {
        return cwi_wild_form();
    }
    /* It is not known whether the passes before this one took another way out. */
    space->is_inexact |= !loop->is_only_exit;
    cwi_form room = found.distance;
    cwi_form_shift(&room, found.stride - 1);
    if (!cwi_decide(space, &room)) {
        return cwi_form_of(0);
    }
    cwi_form pass;
    if (node->operation == CWI_TRIPS) {
        cwi_divide(space, &room, found.stride, &pass, &room);
        return pass;
    }
    int64_t most = CWI_MAX(cwi_span_of(space, &room).most, 0) / found.stride;
    pass = cwi_new_variable(space, (cwi_span){0, most}, false);
    cwi_form_add(&room, &pass, -found.stride);
    cwi_constrain(space, &room);
    return pass;
}
