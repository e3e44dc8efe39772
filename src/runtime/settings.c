/* Completes a runtime's parameters from the environment. */
#include "base/params.h"
#include "runtime/runtime.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_HOST_THREADS = 1024 };

/* An empty variable counts as not set. */
static const char *variable(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static bool read_switch(const char *name, bool otherwise, cwi_error *error)
{
    const char *value = variable(name, otherwise ? "1" : "0");
    if (strcmp(value, "0") != 0 && strcmp(value, "1") != 0) {
        cwi_fail(error, CW_ERROR_INVALID, "%s is \"%s\"; set it to 0 or 1", name, value);
    }
    return *value == '1';
}

static void read_fusion(cw_runtime_params *params, cwi_error *error)
{
    const char *value = params->no_fuse || params->eager_fuse ? "1" : variable("CLWEAVE_FUSE", "1");
    params->no_fuse |= strcmp(value, "0") == 0;
    params->eager_fuse |= strcmp(value, "eager") == 0;
    if (!params->no_fuse && !params->eager_fuse && strcmp(value, "1") != 0) {
        cwi_fail(error, CW_ERROR_INVALID, "CLWEAVE_FUSE is \"%s\"; set it to 0, 1 or eager", value);
    }
}

static void read_limit(const char *name, size_t *bytes, cwi_error *error)
{
    const char *value = *bytes ? NULL : variable(name, NULL);
    if (value && cw_parse_bytes(value, bytes) != CW_OK) {
        cwi_fail(error, CW_ERROR_INVALID,
                 "%s is \"%s\"; give a number of bytes, or one with K, M or G", name, value);
    }
}

static void print_message(const char *message, void *user)
{
    (void)user;
    (void)fprintf(stderr, "clweave: %s\n", message);
}

static char *cache_folder(const char *given)
{
    const char *folder = given ? given : getenv("CLWEAVE_CACHE");
    if (folder) {
        return *folder ? cwi_strdup(folder) : NULL;
    }
    const char *base = variable("XDG_CACHE_HOME", NULL);
    const char *home = variable("HOME", NULL);
    if (base) {
        return cwi_format("%s/clweave", base);
    }
    return home ? cwi_format("%s/.cache/clweave", home) : NULL;
}

cw_status cwi_settings_read(cwi_settings *settings, const cw_runtime_params *params,
                            cwi_error *error)
{
    cw_runtime_params *known = &settings->params;
    if (cwi_read_params(known, sizeof *known, params, "cw_runtime_params", error) != CW_OK) {
        return error->status;
    }
    known->devices = known->devices ? known->devices : variable("CLWEAVE_DEVICES", "default");
    known->trace = known->trace ? known->trace : variable("CLWEAVE_TRACE", NULL);
    known->policy = known->policy ? known->policy : variable("CLWEAVE_POLICY", "earliest");
    known->no_zero_copy = known->no_zero_copy || !read_switch("CLWEAVE_ZERO_COPY", true, error);
    known->no_infer = known->no_infer || !read_switch("CLWEAVE_INFER", true, error);
    read_fusion(known, error);
    known->check = known->check || read_switch("CLWEAVE_CHECK", false, error);
    if (!known->log && read_switch("CLWEAVE_LOG", false, error)) {
        known->log = print_message;
    }
    read_limit("CLWEAVE_MEMORY_LIMIT", &known->memory_limit, error);
    read_limit("CLWEAVE_HOST_LIMIT", &known->host_limit, error);
    /* /tmp is often kept in memory. */
    known->spill =
        known->spill && *known->spill ? known->spill : variable("CLWEAVE_SPILL", "/var/tmp");
    if (known->host_threads == 0) {
        known->host_threads = CWI_MAX(uv_available_parallelism(), 4);
    }
    known->host_threads = CWI_MIN(known->host_threads, MOST_HOST_THREADS);
    settings->policy = cwi_policy_named(known->policy);
    if (!settings->policy) {
        cwi_fail(error, CW_ERROR_INVALID,
                 "there is no policy \"%s\"; choose \"earliest\" or \"round-robin\"",
                 known->policy);
    }
    settings->cache = error->status == CW_OK ? cache_folder(known->cache) : NULL;
    return error->status;
}
