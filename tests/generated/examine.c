/* Puts one launch of a kernel through every check. */
#include "generated/examine.h"

#include "generated/declared.h"
#include "generated/driver.h"
#include "generated/fatal.h"
#include "generated/regions.h"

/* The arrays are fitted to the oracle's run, so that needs the work-group size before there is a
 * task to ask. */
static void learn_local(launch *run, cw_runtime *runtime, cw_kernel *probe)
{
    cw_graph *graph = cw_graph_create(runtime);
    cw_size range = {run->rank, run->range[0], run->range[1], run->range[2]};
    if (!cw_graph_add_kernel(
            graph, cw_task_params(.kernel = probe, .range = range, .args = CW_ARGS(cw_null())))) {
        FATAL("%s", cw_graph_error(graph));
    }
    for (size_t axis = 0; axis < 3; axis++) {
        run->local[axis] = CWI_MAX(graph->body->tasks.items[0].local[axis], 1);
    }
    cw_graph_release(graph);
}

/* A task is added with another scalar, and then given the right ones. The library may refuse the
 * first, as the oracle has not run that. */
static bool check_replacing(subject *of, trial *added, tally *counts)
{
    of->stage = "after its values were replaced";
    scalars other = of->run.scalars;
    vary_scalars(&other, &of->dice);
    set_scalars(added, &other);
    (void)add_task(added, of->runtime, of->kernel, &of->run, CW_SPLIT_AUTO);
    set_scalars(added, &of->run.scalars);
    if (cw_graph_status(added->graph) != CW_OK) {
        return true;
    }
    cw_args values = cw_args_of(&added->arguments[POINTER_COUNT], ARGUMENT_COUNT - POINTER_COUNT);

    /* The regions are brought up to date when they are next needed. */
    if (cw_graph_set_values(added->graph, 1, POINTER_COUNT, values) != CW_OK ||
        !cw_graph_explain(added->graph, 1)) {
        return report(of, NULL, NULL, "its values are refused as replacements: %s",
                      cw_graph_error(added->graph));
    }
    counts->of[COUNT_REPLACED]++;
    return check_regions(of, added);
}

static bool check_inside(subject *of, trial *added, bool is_accepted, tally *counts)
{
    if (!is_accepted) {
        return report(of, NULL, NULL, "it stays inside its arrays, but is refused: %s",
                      cw_graph_error(added->graph));
    }
    if (!check_regions(of, added)) {
        return false;
    }
    count_checked(counts, of, added);
    bool can_split = can_be_cut(task_of(added));
    size_t further = roll_below(&of->dice, 100);
    return (further >= 15 || check_replacing(of, added, counts)) &&
           (further < 85 || check_declarations(of, added, counts)) &&
           (of->running == RUNS_NEVER || check_on_driver(of, can_split, counts));
}

bool examine_launch(subject *of, cw_kernel *probe, tally *counts)
{
    of->dice = (dice){of->seed << 24 ^ of->number};
    of->dice.state = roll(&of->dice);
    of->stage = "as it was added";
    draw_launch(&of->run, of->tree, of->meant, &of->dice);
    if (!of->run.has_local) {
        learn_local(&of->run, of->runtime, probe);
    }
    outcome ending = interpret(of->tree, &of->run, &of->record);
    if (!draw_shapes(&of->run, of->tree, of->meant, of->record.reach, &of->dice) &&
        ending == OUTCOME_INSIDE) {
        ending = OUTCOME_OUTSIDE;
    }

    /* Whatever the launch does, the library must survive being asked about it. */
    trial added;
    prepare_trial(&added, of->runtime, &of->run, NULL);
    bool is_accepted = add_task(&added, of->runtime, of->kernel, &of->run, CW_SPLIT_AUTO);
    counts->of[COUNT_UNDEFINED] += ending == OUTCOME_UNDEFINED;
    counts->of[COUNT_OUTSIDE] += ending == OUTCOME_OUTSIDE;
    counts->of[COUNT_REFUSED] += ending == OUTCOME_OUTSIDE && !is_accepted;
    bool is_right = ending != OUTCOME_INSIDE || check_inside(of, &added, is_accepted, counts);
    release_trial(&added);
    return is_right;
}
