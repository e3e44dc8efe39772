/* Fuzzes jobs, from the YAML to the rehearsal of their graphs. Every mistake must have its line.
 *
 * Each job gets the command's test kernels in place of its own programs. Nothing is launched, and
 * jobs that would read files or fill shared memory stop after their grammar. */
#include "fuzz.h"

#include "run/unroll.h"

static cw_runtime *runtime;
static job kernels;
static program_cache programs = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void tear_down(void)
{
    cw_runtime_destroy(runtime);
    programs_clear(&programs);
    job_clear(&kernels);
}

static void set_up(void)
{
    static const char text[] = "{clweave: 1, tasks: [], programs: ['" KERNELS "']}";
    problem trouble = {0};
    REQUIRE(job_parse(&kernels, "kernels.yaml", text, strlen(text), (settings){0}, &trouble));
    runtime = cw_runtime_create(cw_runtime_params(.cache = ""));
    REQUIRE(cw_runtime_status(runtime) == CW_OK);
    REQUIRE(atexit(tear_down) == 0);
}

static bool stays_inside(const job *work)
{
    bool is_inside = !work->for_each || work->for_each->kind == NODE_MAP;
    for (size_t i = 0; is_inside && work->for_each && i < work->for_each->count; i++) {
        is_inside = work->for_each->entries[i].value->kind != NODE_MAP;
    }
    is_inside &= !tasks_have(work->tasks, "load");
    for (size_t i = 0; i < node_count(work->data); i++) {
        const node *data = work->data->entries[i].value;
        is_inside &= !node_find(data, "load") && !node_find(data, "shared");
    }
    return is_inside;
}

static void check_problem(problem *trouble)
{
    REQUIRE(trouble->outcome != OUTCOME_MISTAKE || trouble->line > 0);
    problem_clear(trouble);
}

static void rehearse(session *all)
{
    item subject;
    program_set set;
    item_open(&subject, &all->work, &all->items, all->items.count - 1, NULL);
    all->work.programs = kernels.programs;
    if (item_describe(&subject) && result_plan_locate(&all->results, &subject) &&
        result_plan_describe(&all->results, &subject, all->items.count)) {
        REQUIRE(programs_find(&programs, runtime, &subject, &set));
        unroll_rehearse(all, &subject, &set, NULL);
    }
    check_problem(&subject.trouble);
    item_close(&subject);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!runtime) {
        set_up();
    }
    session all = {.runtime = runtime};
    problem trouble = {0};
    if (job_parse(&all.work, "job.yaml", bytes, size, (settings){0}, &trouble) &&
        stays_inside(&all.work) && item_list_make(&all.items, &all.work, &trouble)) {
        rehearse(&all);
    }
    check_problem(&trouble);
    session_close(&all);
    return 0;
}
