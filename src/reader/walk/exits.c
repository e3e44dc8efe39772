/* Works out the values that a loop leaves: those of its last pass, where it is known which that is.
 */
#include "reader/walk/internal.h"

enum { MOST_STEPS = 512 }; /* for one value */

typedef struct substitution {
    cwi_walk *walk;
    uint32_t loop;
    cwi_expression last_pass;
    size_t steps;
} substitution;

static cwi_expression at_last_pass(substitution *job, cwi_expression value)
{
    cwi_walk *walk = job->walk;
    cwi_expression_node node = cwi_node_at(walk, value);
    if (node.loop < job->loop) {
        return value;
    }
    if (node.operation == CWI_PASS && node.index == job->loop && job->last_pass) {
        return job->last_pass;
    }
    if (node.operation < CWI_ADD || node.operation > CWI_SELECT || !job->last_pass ||
        job->steps++ > MOST_STEPS) {
        return cwi_unknown(walk, node.bits, node.depends | CWI_ON_GUESS);
    }
    cwi_expression a = at_last_pass(job, node.a);
    if (cwi_operand_count(node.operation) == 1) {
        return cwi_resize(walk, a, node.bits, node.operation == CWI_EXTEND);
    }
    cwi_expression b = at_last_pass(job, node.b);
    if (cwi_operand_count(node.operation) == 2) {
        return cwi_compute(walk, node.operation, a, b);
    }
    /* An atom that has been made again is a truth already. */
    a = a == node.a && node.operation == CWI_BRANCH ? cwi_truth_of(walk, a) : a;
    return cwi_select(walk, a, b, at_last_pass(job, node.c));
}

cwi_expression cwi_after_loop(cwi_walk *walk, cwi_expression value, uint32_t loop,
                              cwi_expression last_pass)
{
    cwi_expression_node node = cwi_node_at(walk, value);
    substitution job = {walk, loop, last_pass, 0};
    if (node.loop < loop) {
        return value;
    }
    if (node.operation == CWI_POINTER) {
        return cwi_pointer(walk, (cwi_base)node.value, node.index, at_last_pass(&job, node.a));
    }
    return last_pass && cwi_is_integer(walk, value) ? at_last_pass(&job, value) : 0;
}
