/* The clweave command. It uses the library through its public API alone. */
#include "commands/commands.h"
#include "support/interrupt.h"

#include <errno.h>
#include <stdlib.h>

static outcome dispatch(const options *given)
{
    if (given->wants_help) {
        options_print_help(stdout);
        return OUTCOME_DONE;
    }
    if (given->wants_version) {
        printf("clweave %s\n", cw_version());
        return OUTCOME_DONE;
    }
    switch (given->command) {
    case COMMAND_DEVICES:
        return command_devices(given);
    case COMMAND_RUN:
        return command_run(given);
    case COMMAND_PLAN:
        return command_plan(given);
    default:
        return command_report(given);
    }
}

/* Left to the library, the variable would have `devices`, `plan` and every rank overwrite the
 * trace. */
static char *take_trace_variable(void)
{
    const char *path = getenv("CLWEAVE_TRACE");
    char *copy = path && *path ? allocated(strdup(path)) : NULL;
    unsetenv("CLWEAVE_TRACE");
    return copy;
}

int main(int count, char **arguments)
{
    char *trace = take_trace_variable();
    interrupt_start();
    problem trouble = {0};
    options given;
    outcome result = OUTCOME_DONE;
    if (options_parse(&given, arguments + (count > 0), &trouble)) {
        given.trace = given.trace ? given.trace : trace;
        result = dispatch(&given);
    }
    if ((fflush(stdout) != 0 || ferror(stdout)) && result == OUTCOME_DONE) {
        problem_record(&trouble, OUTCOME_FAILED, "cannot write to standard output: %s",
                       strerror(errno));
    }
    free(given.overrides.items);
    arena_clear(&given.memory);
    free(trace);
    return (int)worse(result, problem_report(&trouble));
}
