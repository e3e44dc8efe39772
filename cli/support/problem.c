/* What went wrong, with the exit status that it earns. */
#include "support/problem.h"

#include "support/terminal.h"

#include <stdlib.h>

void problem_record(problem *trouble, outcome result, const char *format, ...)
{
    if (trouble->outcome != OUTCOME_DONE) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    trouble->text = text_vformat(format, arguments);
    va_end(arguments);
    trouble->outcome = result;
}

static outcome outcome_of(cw_status status)
{
    switch (status) {
    case CW_CANCELLED:
        return OUTCOME_INTERRUPTED;
    case CW_ERROR_INVALID:
    case CW_ERROR_BUILD:
    case CW_ERROR_UNDEFINED:
        return OUTCOME_MISTAKE;
    default:
        return OUTCOME_FAILED;
    }
}

bool fail_with_status(problem *trouble, cw_status status, const char *message)
{
    if (trouble->outcome == OUTCOME_DONE) {
        trouble->status = status;
    }
    return fail(trouble, outcome_of(status), "%s", *message ? message : cw_status_text(status));
}

static void extend(problem *trouble, bool is_prefix, const char *format, va_list arguments)
{
    char *more = text_vformat(format, arguments);
    char *text = is_prefix ? text_format("%s: %s", more, trouble->text)
                           : text_format("%s%s", trouble->text, more);
    free(more);
    free(trouble->text);
    trouble->text = text;
}

void problem_prefix(problem *trouble, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    extend(trouble, true, format, arguments);
    va_end(arguments);
}

void problem_append(problem *trouble, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    extend(trouble, false, format, arguments);
    va_end(arguments);
}

void problem_print(const problem *trouble)
{
    if (trouble->outcome != OUTCOME_DONE && trouble->outcome != OUTCOME_INTERRUPTED) {
        say("%s%s: %s", trouble->file ? trouble->file : "clweave",
            trouble->file ? phrase_of(":%u", trouble->line).text : "", trouble->text);
    }
}

outcome problem_report(problem *trouble)
{
    outcome result = trouble->outcome;
    problem_print(trouble);
    problem_clear(trouble);
    return result;
}

void problem_clear(problem *trouble)
{
    free(trouble->text);
    *trouble = (problem){0};
}
