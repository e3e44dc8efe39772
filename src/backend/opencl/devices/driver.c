/* What differs between drivers, and the small questions that are put to all of them. */
#include "backend/opencl/devices/driver.h"

#include <pthread.h>
#include <stdlib.h>

cwi_cl_quirks cwi_cl_quirks_of(const char *platform, const char *version, cw_device_kind kind)
{
    if (strstr(platform, "Portable Computing Language")) {
        bool cpu = kind == CW_DEVICE_CPU;
        long major = strtol(version, NULL, 10);
        return (cwi_cl_quirks){.works_in_place = cpu,
                               .cheap_callbacks = cpu,
                               .omits_local_bytes = major == 5,
                               .releases_late = cpu,
                               .miscounts_launches = cpu && major <= 5,
                               .misreads_halves = cpu,
                               .defaults_to_3_0 = cpu && major >= 3,
                               .rounds_steadily = cpu,
                               .assumes_small_offsets = true};
    }
    if (strstr(platform, "NVIDIA CUDA")) {
        return (cwi_cl_quirks){.fails_later_commands = true,
                               .calls_local_kernels = true,
                               .understates_groups = true,
                               .toggles_profiling = true,
                               .mirrors_pinned = true,
                               .chooses_slowly = true,
                               .waits_unflushed = true,
                               .defaults_to_3_0 = true,
                               .rounds_steadily = true};
    }
    if (strstr(platform, "rusticl")) {
        return (cwi_cl_quirks){.understates_groups = kind == CW_DEVICE_CPU};
    }
    return (cwi_cl_quirks){.single_threaded = strstr(platform, "Oclgrind") != NULL};
}

static bool *quirk_named(cwi_cl_quirks *quirks, const char *name, size_t length)
{
#define QUIRK(field)                                                                               \
    {                                                                                              \
#field, &quirks->field                                                                     \
    }
    const struct {
        const char *name;
        bool *value;
    } known[] = {
        QUIRK(works_in_place),      QUIRK(fails_later_commands), QUIRK(cheap_callbacks),
        QUIRK(calls_local_kernels), QUIRK(omits_local_bytes),    QUIRK(assumes_small_offsets),
        QUIRK(understates_groups),  QUIRK(toggles_profiling),    QUIRK(mirrors_pinned),
        QUIRK(chooses_slowly),      QUIRK(releases_late),        QUIRK(miscounts_launches),
        QUIRK(misreads_halves),     QUIRK(waits_unflushed),      QUIRK(single_threaded),
        QUIRK(defaults_to_3_0),     QUIRK(rounds_steadily),
    };
    _Static_assert(sizeof known / sizeof *known == sizeof *quirks, "each quirk has a name");
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (strlen(known[i].name) == length && strncmp(known[i].name, name, length) == 0) {
            return known[i].value;
        }
    }
    return NULL;
}

cw_status cwi_cl_override_quirks(cwi_cl_quirks *quirks, const char *list, cwi_error *error)
{
    static const char separators[] = ", \t\r\n";
    while (*(list += strspn(list, separators))) {
        bool clears = *list == '-';
        size_t length = strcspn(list, separators);
        bool *quirk = quirk_named(quirks, list + clears, length - clears);
        if (!quirk) {
            return cwi_fail(error, CW_ERROR_INVALID,
                            "CLWEAVE_QUIRKS has the entry '%.*s', which is no quirk; the manual's "
                            "page on drivers lists them",
                            (int)length, list);
        }
        *quirk = !clears;
        list += length;
    }
    return CW_OK;
}

/* The state that it guards is the driver's, which all runtimes of the process share. */
static pthread_mutex_t single_thread = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void cwi_cl_enter(const cwi_cl_quirks *quirks)
{
    if (quirks->single_threaded) {
        pthread_mutex_lock(&single_thread);
    }
}

void cwi_cl_leave(const cwi_cl_quirks *quirks)
{
    if (quirks->single_threaded) {
        pthread_mutex_unlock(&single_thread);
    }
}

cwi_phrase cwi_cl_code_phrase(cl_int code)
{
#define NAMED(name) [-(name)] = #name
    static const char *const names[] = {
        NAMED(CL_DEVICE_NOT_FOUND),
        NAMED(CL_DEVICE_NOT_AVAILABLE),
        NAMED(CL_COMPILER_NOT_AVAILABLE),
        NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
        NAMED(CL_OUT_OF_RESOURCES),
        NAMED(CL_OUT_OF_HOST_MEMORY),
        NAMED(CL_IMAGE_FORMAT_NOT_SUPPORTED),
        NAMED(CL_BUILD_PROGRAM_FAILURE),
        NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
        NAMED(CL_DEVICE_PARTITION_FAILED),
        NAMED(CL_KERNEL_ARG_INFO_NOT_AVAILABLE),
        NAMED(CL_INVALID_VALUE),
        NAMED(CL_INVALID_DEVICE),
        NAMED(CL_INVALID_CONTEXT),
        NAMED(CL_INVALID_COMMAND_QUEUE),
        NAMED(CL_INVALID_MEM_OBJECT),
        NAMED(CL_INVALID_IMAGE_SIZE),
        NAMED(CL_INVALID_BUILD_OPTIONS),
        NAMED(CL_INVALID_PROGRAM_EXECUTABLE),
        NAMED(CL_INVALID_KERNEL_NAME),
        NAMED(CL_INVALID_ARG_VALUE),
        NAMED(CL_INVALID_ARG_SIZE),
        NAMED(CL_INVALID_KERNEL_ARGS),
        NAMED(CL_INVALID_WORK_GROUP_SIZE),
        NAMED(CL_INVALID_WORK_ITEM_SIZE),
        NAMED(CL_INVALID_GLOBAL_OFFSET),
        NAMED(CL_INVALID_EVENT),
        NAMED(CL_INVALID_OPERATION),
        NAMED(CL_INVALID_BUFFER_SIZE),
        NAMED(CL_INVALID_GLOBAL_WORK_SIZE),
        NAMED(CL_INVALID_DEVICE_PARTITION_COUNT),
    };
    bool known = code < 0 && code > -(cl_int)(sizeof names / sizeof *names) && names[-code];
    return known ? cwi_phrase_of("%s (%d)", names[-code], code)
                 : cwi_phrase_of("OpenCL error %d", code);
}

cw_status cwi_cl_fail(cwi_error *error, cl_int code, const char *what)
{
    return cwi_fail(error, code == CL_OUT_OF_HOST_MEMORY ? CW_ERROR_NO_MEMORY : CW_ERROR_DRIVER,
                    "%s: %s", what, cwi_cl_code_phrase(code).text);
}

void cwi_cl_ask(cwi_cl_inquiry *inquiry, cl_device_info question, size_t bytes, void *answer)
{
    memset(answer, 0, bytes);
    if (inquiry->code == CL_SUCCESS) {
        inquiry->code = clGetDeviceInfo(inquiry->device, question, bytes, answer, NULL);
    }
}

cl_uint cwi_cl_ask_uint(cwi_cl_inquiry *inquiry, cl_device_info question)
{
    cl_uint answer;
    cwi_cl_ask(inquiry, question, sizeof answer, &answer);
    return answer;
}

size_t cwi_cl_ask_size(cwi_cl_inquiry *inquiry, cl_device_info question)
{
    size_t answer;
    cwi_cl_ask(inquiry, question, sizeof answer, &answer);
    return answer;
}

cl_ulong cwi_cl_ask_ulong(cwi_cl_inquiry *inquiry, cl_device_info question)
{
    cl_ulong answer;
    cwi_cl_ask(inquiry, question, sizeof answer, &answer);
    return answer;
}

cwi_phrase cwi_cl_ask_text(cwi_cl_inquiry *inquiry, cl_device_info question)
{
    char answer[1024];
    cwi_cl_ask(inquiry, question, sizeof answer, answer);
    return cwi_phrase_of("%s", answer + strspn(answer, " "));
}
