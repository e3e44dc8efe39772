/* Opens the chosen devices, and `clweave devices`, which lists them. */
#include "commands/commands.h"

#include <stdlib.h>

static const char *list_or(const options *given, const char *otherwise)
{
    const char *list = given->runtime.devices ? given->runtime.devices : getenv("CLWEAVE_DEVICES");
    return list && *list ? list : otherwise;
}

const char *chosen_devices(const options *given)
{
    return list_or(given, "default");
}

/* A variable that cannot be read is refused when the runtime is created. */
size_t chosen_host_limit(const options *given)
{
    size_t bytes = given->runtime.host_limit;
    const char *text = getenv("CLWEAVE_HOST_LIMIT");
    return bytes || !text || cw_parse_bytes(text, &bytes) == CW_OK ? bytes : 0;
}

static void show_warning(const char *message, void *user)
{
    (void)user;
    say("clweave: warning: %s", message);
}

bool open_devices(const options *given, const char *list, cw_runtime **runtime, problem *trouble)
{
    cw_runtime_params params = given->runtime;
    params.devices = list;
    params.log = show_warning;
    *runtime = cw_runtime_create(&params);
    cw_status status = cw_runtime_status(*runtime);

    /* To ask for a device that is not there is the user's mistake; to have none at all is not. */
    if (status == CW_ERROR_NO_DEVICE && strcmp(list, "all") != 0 && strcmp(list, "default") != 0) {
        status = CW_ERROR_INVALID;
    }
    return status == CW_OK || fail_with_status(trouble, status, cw_runtime_error(*runtime));
}

static json_t *describe_as_json(const cw_device_info *info)
{
    return json_pack(
        "{sI so ss so so so sI sI sI sI sI sI sb sb si}", "index", (json_int_t)info->index, "name",
        json_string_nocheck(info->name), "kind", device_kind_name(info->kind), "platform",
        json_string_nocheck(info->platform), "vendor", json_string_nocheck(info->vendor), "driver",
        json_string_nocheck(info->driver), "memory_bytes", (json_int_t)info->memory_bytes,
        "budget_bytes", (json_int_t)info->budget_bytes, "max_allocation_bytes",
        (json_int_t)info->max_allocation_bytes, "local_memory_bytes",
        (json_int_t)info->local_memory_bytes, "compute_units", (json_int_t)info->compute_units,
        "max_work_group", (json_int_t)info->max_work_group, "zero_copy", info->zero_copy,
        "has_images", info->has_images, "numa_node", info->numa_node);
}

static void print_json(cw_runtime *runtime)
{
    json_t *list = allocated(json_array());
    for (size_t i = 0; i < cw_runtime_device_count(runtime); i++) {
        json_array_append_new(list,
                              describe_as_json(cw_device_describe(cw_runtime_device(runtime, i))));
    }
    write_json(stdout, list, NULL);
    json_decref(list);
}

static void print_table(cw_runtime *runtime)
{
    puts("index  kind   units     memory     budget  name (platform)");
    for (size_t i = 0; i < cw_runtime_device_count(runtime); i++) {
        const cw_device_info *info = cw_device_describe(cw_runtime_device(runtime, i));
        print_line(stdout, "%-6zu %-5s %6zu %10s %10s  %s (%s)", info->index,
                   device_kind_name(info->kind), info->compute_units,
                   bytes_phrase(info->memory_bytes).text, bytes_phrase(info->budget_bytes).text,
                   info->name, info->platform);
    }
}

outcome command_devices(const options *given)
{
    problem trouble = {0};
    cw_runtime *runtime = NULL;
    if (open_devices(given, list_or(given, "all"), &runtime, &trouble)) {
        (given->wants_json ? print_json : print_table)(runtime);
    }
    cw_runtime_destroy(runtime);
    return problem_report(&trouble);
}
