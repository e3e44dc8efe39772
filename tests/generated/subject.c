/* Describes a failure. */
#include "generated/subject.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static void print_touch(const subject *of, const touch *shown)
{
    static const char *const verbs[] = {"reads",  "writes", "adds to",
                                        "lowers", "raises", "exchanges"};
    const array *within = &of->run.arrays[of->run.array_of[shown->position]];
    token name = of->tree->parameters[shown->position].name;
    size_t element = shown->offset / within->element_bytes;
    printf("Work-item (%d, %d, %d), from the offset, %s %d bytes at byte %u of %.*s: "
           "element (%zu, %zu, %zu)\n",
           shown->item[0], shown->item[1], shown->item[2], verbs[shown->kind], shown->bytes,
           shown->offset, (int)name.length, name.text, element % within->size[0],
           element / within->size[0] % within->size[1],
           element / within->size[0] / within->size[1]);
}

static void print_accesses(const subject *of, const trial *added)
{
    static const char *const modes[] = {"auto", "read", "write", "update",
                                        "sum",  "min",  "max",   "unused"};
    const cwi_task *task = task_of(added);
    const cwi_access *accesses = cwi_task_accesses(added->graph->body, task);
    printf("The library may cut the axes of the mask %d, and has these bounds:\n",
           task->split_axes);
    for (size_t i = 0; i < task->access_count; i++) {
        token name = of->tree->parameters[accesses[i].position].name;
        const cw_box *box = &accesses[i].box;
        printf("    %s %.*s", modes[accesses[i].mode], (int)name.length, name.text);
        for (size_t axis = 0; axis < box->rank; axis++) {
            printf(" %zu..%zu", box->origin[axis], box->origin[axis] + box->extent[axis]);
        }
        puts(accesses[i].pattern == CWI_NONE ? "" : ", following the launch");
    }
}

bool report(const subject *of, const trial *added, const touch *culprit, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("\nFAILED: seed %" PRIu64 ", launch %zu, %s: ", of->seed, of->number, of->stage);
    vprintf(format, arguments);
    va_end(arguments);
    printf("\n");
    if (culprit) {
        print_touch(of, culprit);
    }
    printf("%s", of->source);
    print_launch(&of->run, of->tree);
    if (added && cw_graph_status(added->graph) == CW_OK) {
        print_accesses(of, added);
    }
    printf("Replay it with: test_generated -l %zu %" PRIu64 " 1\n", of->number + 1, of->seed);
    fflush(stdout);
    return false;
}
