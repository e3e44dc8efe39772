/* `clweave run`: prepares a job on every rank, and runs its items. */
#include "batch/ranks.h"
#include "batch/share.h"
#include "commands/commands.h"
#include "items/overwrites.h"
#include "support/digest.h"
#include "support/path.h"

#include <clweave/report.h>

#include <stdlib.h>

/* Every rank learns the worst outcome. Only the first rank that has it says why, as the others have
 * most likely met the same. The problem is left as it is. */
static outcome agree(const problem *trouble)
{
    uint64_t claim = (uint64_t)trouble->outcome << 32 | (UINT32_MAX - ranks_own());
    uint64_t winner = ranks_most(claim);
    if (winner == claim) {
        problem_print(trouble);
    }
    return (outcome)(winner >> 32);
}

/* Items are dealt by number, so all ranks must number them alike. */
static void compare_items(const session *all, const batch_options *batch, problem *trouble)
{
    uint64_t digest = item_list_digest(all->work.digest, &all->items);
    digest = digest_number(digest_number(digest, batch->shard), batch->shard_count);
    if (ranks_most(digest) != digest) {
        problem_record(trouble, OUTCOME_MISTAKE,
                       "the ranks see different jobs, parameters, shards or files; give them one "
                       "command line and one file system, or --no-mpi for each to work by itself");
    }
}

/* Rank 0 has the file that was asked for, and rank 3 NAME.3.json. */
static char *trace_path(const char *path)
{
    if (!path || ranks_own() == 0) {
        return path ? allocated(strdup(path)) : NULL;
    }
    const char *extension = path_extension(path);
    return text_format("%.*s.%zu%s", (int)(extension - path), path, ranks_own(), extension);
}

static bool start_trace(cw_runtime *runtime, const char *path, problem *trouble)
{
    return path_make_folders(path, trouble) &&
           (cw_trace_start(runtime, path) == CW_OK ||
            fail(trouble, OUTCOME_FAILED, "cannot write the trace %s", path));
}

/* No rank goes on before all have read the ledger, so they find the same items done. */
static outcome prepare(session *all, const options *given, const char *trace, ledger **book,
                       problem *trouble)
{
    all->host_limit = chosen_host_limit(given);
    char *share = share_devices(chosen_devices(given));
    if (open_devices(given, share ? share : chosen_devices(given), &all->runtime, trouble) &&
        (!trace || start_trace(all->runtime, trace, trouble)) && session_prepare(all, trouble)) {
        ledger_open(book, all, given->batch.resumes, trouble);
    }
    free(share);
    compare_items(all, &given->batch, trouble);
    cw_trace_outcome(all->runtime, problem_status(trouble), trouble->text);
    return agree(trouble);
}

outcome command_run(const options *given)
{
    problem trouble = {0};
    if (!given->is_alone && !ranks_start(&trouble)) {
        return problem_report(&trouble);
    }
    char *trace = trace_path(given->trace);
    option_file files[] = {{"--stats", given->batch.stats, false}, {"--trace", trace, false}};
    session all;
    if (session_open(&all, given->file, given->overrides, &trouble) && ranks_own() == 0) {
        check_overwrites(&all.work, &all.items, files, COUNT_OF(files), &trouble);
    }
    outcome result = agree(&trouble);
    ledger *book = NULL;
    result = result ? result : prepare(&all, given, trace, &book, &trouble);
    if (result == OUTCOME_DONE) {
        result = batch_run(&all, book, &given->batch);
    } else {
        ledger_close(book);
        result = files[0].is_refused
                     ? result
                     : batch_report_unstarted(&all, &given->batch, result, trouble.text);
    }
    problem_clear(&trouble);
    if (all.runtime && cw_runtime_destroy(all.runtime) == CW_ERROR_FILE && trace) {
        say("clweave: cannot write the whole trace %s", trace);
        result = worse(result, OUTCOME_FAILED);
    }
    session_close(&all);
    free(trace);
    ranks_end();
    return result;
}
