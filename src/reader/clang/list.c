/* Writes Clang's command line, and makes a listing or a reason of what comes back. */
#include "reader/clang/cache.h"
#include "reader/clang/internal.h"

#include <ctype.h>
#include <time.h>

enum {
    MOST_OUTPUT_MIB = 64,
    LEAST_SECONDS = 5,
    MOST_SECONDS = 20,
    BYTES_A_SECOND = 100000,
    REST_SECONDS = 300, /* for which a Clang that hung is left alone */
    LONGEST_QUOTATION = 300
};

static const char *const common_arguments[] = {
    "-x",
    "cl",
    "-target",
    "spir64",
    "-O0",
    "-w",
    "-fno-crash-diagnostics",
    "-fno-color-diagnostics",
    "-ferror-limit=1",
    "-o",
    "-",
    "-",
    NULL,
};
/* Without optimising, the body of a function that is only `inline` would be left out. */
static const char *const listing_arguments[] = {
    "-Dinline=",
    "-D__inline=",
    "-D__inline__=",
    "-gline-tables-only",
    "-fdebug-compilation-dir=.",
    "-S",
    "-emit-llvm",
    NULL,
};
static const char *const preprocessing_arguments[] = {"-E", "-P", NULL};

static const char version_check[] = "#if __clang_major__ < 15\n#error clweave_too_old\n#endif\n";
static const char rejection[] = "Clang rejects the source, which the driver takes: ";

typedef struct command {
    CWI_ARRAY(const char *) arguments;
    cwi_phrase standard, extensions;
    bool lists;
} command;

static bool add_all(command *own, const char *const *arguments)
{
    while (*arguments && CWI_PUSH(own->arguments, *arguments)) {
        arguments++;
    }
    return !*arguments;
}

/* For this target Clang has every feature. More than the driver's are harmless, except those that
 * change the type of a constant or of a pointer. */
static bool write_command(command *own, const cwi_clang *clang, const cwi_clang_request *request)
{
    const cwi_clang_dialect *dialect = &request->dialect;
    const cwi_clang_options *options = request->options;
    own->standard =
        cwi_phrase_of("-cl-std=CL%u.%u", dialect->version / 100, dialect->version / 10 % 10);
    own->extensions = cwi_phrase_of(
        "-cl-ext=+all%s%s", dialect->has_doubles ? "" : ",-cl_khr_fp64,-__opencl_c_fp64",
        dialect->has_generic_pointers
            ? ""
            : ",-__opencl_c_generic_address_space,-__opencl_c_pipes,-__opencl_c_device_enqueue");
    bool written = CWI_PUSH(own->arguments, clang->path) && add_all(own, common_arguments) &&
                   add_all(own, own->lists ? listing_arguments : preprocessing_arguments) &&
                   add_all(own, (const char *[]){"-Xclang", own->extensions.text, NULL}) &&
                   (options->standard || CWI_PUSH(own->arguments, own->standard.text));
    for (size_t i = 0; i < options->arguments.count && written; i++) {
        written = CWI_PUSH(own->arguments, options->arguments.items[i]);
    }
    return written && CWI_PUSH(own->arguments, NULL);
}

/* A listing ends with its metadata, in the order of their numbers. So this tells one that was cut
 * short, even where the exit status is not to be had. */
static bool is_whole_listing(const char *text)
{
    size_t length = strlen(text);
    if (!strstr(text, "\ntarget triple = \"spir64") || text[length - 1] != '\n') {
        return false;
    }
    unsigned long highest = 0;
    for (const char *at = text; (at = strpbrk(at, "!\"")); at++) {
        if (*at == '"' && !(at = strchr(at + 1, '"'))) {
            return false;
        }
        if (*at == '!' && isdigit((unsigned char)at[1])) {
            unsigned long number = strtoul(at + 1, NULL, 10);
            highest = CWI_MAX(highest, number);
        }
    }
    return strstr(text, cwi_phrase_of("\n!%lu = ", highest).text) != NULL;
}

static int quotable_length(const char *line)
{
    return (int)CWI_MIN(strcspn(line, "\n"), LONGEST_QUOTATION);
}

/* The first line that names a place in the source, or NULL. */
static const char *first_error(const char *errors)
{
    for (const char *at = errors; (at = strstr(at, " error: ")); at++) {
        const char *line = at;
        while (line > errors && line[-1] != '\n') {
            line--;
        }
        const char *colon = at - line > 6 && strncmp(at - 6, " fatal", 6) == 0 ? at - 7 : at - 1;
        if (colon > line && *colon == ':' && isdigit((unsigned char)colon[-1])) {
            return line;
        }
    }
    return NULL;
}

static char *explain_end(const char *path, const cwi_child_outcome *outcome, const char *errors)
{
    char reason[128];
    const char *error = first_error(errors);
    if (outcome->end == CWI_CHILD_UNSTARTED) {
        return cwi_format("%s could not be started: %s; " CWI_CLANG_WAY_OUT, path,
                          strerror_r(outcome->code, reason, sizeof reason));
    }
    if (outcome->end == CWI_CHILD_TOO_LONG) {
        return cwi_format("%s wrote more than %d MiB and was stopped; divide the source into "
                          "smaller programs, or set CLWEAVE_CLANG to another Clang",
                          path, MOST_OUTPUT_MIB);
    }
    if (outcome->end == CWI_CHILD_SIGNALLED) {
        return cwi_format("%s crashed with signal %d; set CLWEAVE_CLANG to another Clang", path,
                          outcome->code);
    }
    if (strstr(errors, "clweave_too_old")) {
        return cwi_format("%s is too old; " CWI_CLANG_WAY_OUT, path);
    }
    if (error) {
        return cwi_format("%s%.*s; change that line, or declare the regions", rejection,
                          quotable_length(error), error);
    }
    return cwi_format("%s ended without a whole listing%s%.*s; set CLWEAVE_CLANG to another Clang",
                      path, *errors ? ": " : "", quotable_length(errors), errors);
}

static char *explain_hang(const cwi_clang *clang)
{
    return cwi_format("%s ran out of time, and is left alone for %d minutes; set CLWEAVE_CLANG_MS "
                      "to allow it more milliseconds, or CLWEAVE_CLANG to another Clang",
                      clang->path, REST_SECONDS / 60);
}

static cwi_cache_key key_of_hang(const cwi_clang *clang)
{
    cwi_cache_key key = cwi_cache_key_of("hang", clang->identity);
    cwi_cache_key_add(&key, cwi_phrase_of("%.0f", clang->seconds * 1000).text);
    return key;
}

static void note_hang(cwi_clang *clang, const char *cache)
{
    long long now = time(NULL);
    atomic_store(&clang->hung_at, now);
    cwi_cache_store(cache, key_of_hang(clang), cwi_phrase_of("%lld", now).text);
}

static bool hung_lately(cwi_clang *clang, const char *cache)
{
    char *note = cwi_cache_recall(cache, key_of_hang(clang));
    long long noted = note ? strtoll(note, NULL, 10) : 0;
    free(note);
    long long own = atomic_load(&clang->hung_at);
    return llabs(time(NULL) - CWI_MAX(noted, own)) < REST_SECONDS;
}

static cwi_clang_result judge(const cwi_clang *clang, const command *own,
                              cwi_child_outcome *outcome)
{
    char *output = cwi_text_finish(&outcome->output);
    char *errors = cwi_text_finish(&outcome->errors);
    cwi_clang_result result = {0};
    if (output && errors) {
        bool succeeded = (outcome->end == CWI_CHILD_EXITED && outcome->code == 0) ||
                         (outcome->end == CWI_CHILD_VANISHED && !strstr(errors, "error"));
        if (succeeded && (!own->lists || is_whole_listing(output))) {
            result.text = output;
            output = NULL;
        } else {
            result.refusal = outcome->end == CWI_CHILD_TOO_SLOW
                                 ? explain_hang(clang)
                                 : explain_end(clang->path, outcome, errors);
        }
    }
    free(errors);
    free(output);
    return result;
}

static cwi_clang_result run(cwi_clang *clang, const command *own, const cwi_clang_request *request)
{
    if (hung_lately(clang, request->cache)) {
        return (cwi_clang_result){.refusal = explain_hang(clang)};
    }
    char *input = cwi_format("%s%s", version_check, request->text);
    if (!input) {
        return (cwi_clang_result){0};
    }
    double seconds = LEAST_SECONDS + (double)strlen(input) / BYTES_A_SECOND;
    cwi_child_outcome outcome = cwi_run_child(&(cwi_child_order){
        .arguments = (char *const *)own->arguments.items,
        .environment = clang->environment,
        .input = input,
        .seconds = clang->seconds > 0 ? clang->seconds : CWI_MIN(seconds, MOST_SECONDS),
        .most_bytes = (size_t)MOST_OUTPUT_MIB << 20,
    });
    free(input);
    if (outcome.end == CWI_CHILD_TOO_SLOW) {
        note_hang(clang, request->cache);
    }
    return judge(clang, own, &outcome);
}

static bool is_rejection(const char *text)
{
    return text && strncmp(text, rejection, strlen(rejection)) == 0;
}

/* A rejection is kept too. Any other failure may be the machine's, and pass. */
static cwi_clang_result recall_or_run(cwi_clang *clang, const command *own,
                                      const cwi_clang_request *request)
{
    cwi_cache_key key = cwi_cache_key_of("listing", clang->identity);
    for (const char *const *argument = own->arguments.items; *argument; argument++) {
        cwi_cache_key_add(&key, *argument);
    }
    cwi_cache_key_add(&key, request->text);
    char *kept = cwi_cache_recall(request->cache, key);
    if (kept) {
        return is_rejection(kept) ? (cwi_clang_result){.refusal = kept}
                                  : (cwi_clang_result){.text = kept};
    }
    cwi_clang_result result = run(clang, own, request);
    if (result.text || is_rejection(result.refusal)) {
        cwi_cache_store(request->cache, key, result.text ? result.text : result.refusal);
    }
    cwi_cache_trim(request->cache);
    return result;
}

static cwi_clang_result serve(cwi_clang *clang, const cwi_clang_request *request, bool lists)
{
    command own = {.lists = lists};
    cwi_clang_result result = {0};
    if (write_command(&own, clang, request)) {
        result = lists ? recall_or_run(clang, &own, request) : run(clang, &own, request);
    }
    free((void *)own.arguments.items);
    return result;
}

cwi_clang_result cwi_clang_list(cwi_clang *clang, const cwi_clang_request *request)
{
    return serve(clang, request, true);
}

cwi_clang_result cwi_clang_preprocess(cwi_clang *clang, const cwi_clang_request *request)
{
    return serve(clang, request, false);
}
