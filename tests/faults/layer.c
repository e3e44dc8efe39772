/* Stands between the application and the driver, and carries out the rules. */
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#include "calls.h"
#include "ledger.h"

#include <CL/cl_layer.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LIST(...) __VA_ARGS__
#define EVENTS cl_uint wait_count, const cl_event *waits, cl_event *event

enum { CALLBACK_DELAY_NANOSECONDS = 30000000, REMEMBERED_CALLBACKS = 1024 };

static const cl_icd_dispatch *driver;
static cl_icd_dispatch layer;

/* Counts the call, and gives the code that it should fail with. */
static cl_int intercept(const char *call, const void *relative)
{
    verdict result = rules_judge(call);
    if (result == LOSE) {
        ledger_lose(relative);
    }
    return result != PASS || ledger_is_lost(relative) ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}

static void *keep(void *object, const void *relative, size_t bytes, cl_int code, cl_int *answer)
{
    if (code == CL_SUCCESS && !ledger_add(object, relative, bytes, rules_memory_limit())) {
        rules_note_fault("memory", bytes);
        driver->clReleaseMemObject(object);
        code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    }
    if (answer) {
        *answer = code;
    }
    return code == CL_SUCCESS ? object : NULL;
}

static cl_int keep_event(cl_int code, cl_command_queue queue, const cl_event *event)
{
    if (code == CL_SUCCESS && event) {
        keep(*event, queue, 0, code, NULL);
        ledger_enqueue(*event, queue);
        rules_note_event();
    }
    return code;
}

/* Whether the driver is to get the command. If not, the call ends with `code`. */
static bool admit(const char *call, cl_command_queue queue, const void *first, const void *second,
                  EVENTS, cl_int *code)
{
    bool sound = ledger_belongs(first, queue) && ledger_belongs(second, queue);
    for (cl_uint i = 0; i < wait_count; i++) {
        sound = sound && ledger_belongs(waits[i], queue) &&
                (rules_have_quirk("waits_unflushed") || ledger_may_await(waits[i], queue));
    }
    verdict result = rules_judge(call);
    *code = sound ? CL_OUT_OF_RESOURCES : CL_INVALID_CONTEXT;
    if (!sound || result == REFUSE || ledger_is_lost(queue)) {
        return false;
    }
    if (result == PASS) {
        return true;
    }
    *code = keep_event(driver->clEnqueueBarrierWithWaitList(queue, wait_count, waits, event), queue,
                       event);
    ledger_fail(event ? *event : NULL);
    bool spreads = rules_have_quirk("fails_later_commands");
    if (spreads) {
        ledger_fail_later(queue);
    }
    /* Nothing else could tell of a command that has no event, such as a library task's. */
    if (result == LOSE || (!event && !spreads)) {
        ledger_lose(queue);
    }
    return false;
}

#define QUERY(name, parameters, arguments)                                                         \
    static cl_int CL_API_CALL layer_##name(LIST parameters, cl_uint question, size_t room,         \
                                           void *answer, size_t *bytes)                            \
    {                                                                                              \
        cl_int code = intercept(#name, NULL);                                                      \
        return code ? code : driver->name(LIST arguments, question, room, answer, bytes);          \
    }
QUERIES(QUERY)

#define ACTION(name, parameters, arguments, relative)                                              \
    static cl_int CL_API_CALL layer_##name(LIST parameters)                                        \
    {                                                                                              \
        cl_int code = intercept(#name, relative);                                                  \
        return code ? code : driver->name(LIST arguments);                                         \
    }
ACTIONS(ACTION)

#define CREATION(name, parameters, arguments, type, relative, bytes)                               \
    static type CL_API_CALL layer_##name(LIST parameters, cl_int *answer)                          \
    {                                                                                              \
        cl_int code = intercept(#name, relative);                                                  \
        void *object = code ? NULL : driver->name(LIST arguments, &code);                          \
        return keep(object, relative, bytes, code, answer);                                        \
    }
CREATIONS(CREATION)

#define COMMAND(name, parameters, arguments, first, second)                                        \
    static cl_int CL_API_CALL layer_##name(cl_command_queue queue, LIST parameters, EVENTS)        \
    {                                                                                              \
        cl_int code = CL_SUCCESS;                                                                  \
        if (!admit(#name, queue, first, second, wait_count, waits, event, &code)) {                \
            return code;                                                                           \
        }                                                                                          \
        code = driver->name(queue, LIST arguments, wait_count, waits, event);                      \
        return keep_event(code, queue, event);                                                     \
    }
COMMANDS(COMMAND)

#define MARK(name)                                                                                 \
    static cl_int CL_API_CALL layer_##name(cl_command_queue queue, EVENTS)                         \
    {                                                                                              \
        cl_int code = CL_SUCCESS;                                                                  \
        return admit(#name, queue, NULL, NULL, wait_count, waits, event, &code)                    \
                   ? keep_event(driver->name(queue, wait_count, waits, event), queue, event)       \
                   : code;                                                                         \
    }
MARK(clEnqueueMarkerWithWaitList)
MARK(clEnqueueBarrierWithWaitList)

/* An object leaves the ledger first, since its address may be reused as soon as it is released. */
#define OBJECT(name, type)                                                                         \
    static cl_int CL_API_CALL layer_clRetain##name(type object)                                    \
    {                                                                                              \
        ledger_retain(object);                                                                     \
        return driver->clRetain##name(object);                                                     \
    }                                                                                              \
    static cl_int CL_API_CALL layer_clRelease##name(type object)                                   \
    {                                                                                              \
        ledger_release(object);                                                                    \
        return driver->clRelease##name(object);                                                    \
    }
OBJECTS(OBJECT)

static cl_int CL_API_CALL layer_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel,
                                                       cl_uint rank, const size_t *offset,
                                                       const size_t *range, const size_t *local,
                                                       EVENTS)
{
    cl_int code = CL_SUCCESS;
    if (!admit("clEnqueueNDRangeKernel", queue, kernel, NULL, wait_count, waits, event, &code)) {
        return code;
    }
    if (!local) {
        rules_note_unsized_launch();
    }
    return keep_event(driver->clEnqueueNDRangeKernel(queue, kernel, rank, offset, range, local,
                                                     wait_count, waits, event),
                      queue, event);
}

static cl_int CL_API_CALL layer_clFlush(cl_command_queue queue)
{
    ledger_flush(queue);
    cl_int code = intercept("clFlush", queue);
    return code ? code : driver->clFlush(queue);
}

/* PoCL lacks this, so its queue goes on taking times, which the layer then withholds. */
static cl_int CL_API_CALL layer_clSetCommandQueueProperty(cl_command_queue queue,
                                                          cl_command_queue_properties properties,
                                                          cl_bool on,
                                                          cl_command_queue_properties *old)
{
    cl_int code = properties == CL_QUEUE_PROFILING_ENABLE && !old ? CL_SUCCESS : CL_INVALID_VALUE;
    if (code == CL_SUCCESS) {
        ledger_set_profiling(queue, on);
    }
    return code;
}

static cl_int CL_API_CALL layer_clGetEventProfilingInfo(cl_event event, cl_profiling_info question,
                                                        size_t room, void *answer, size_t *bytes)
{
    cl_int code = ledger_has_times(event) ? intercept("clGetEventProfilingInfo", NULL)
                                          : CL_PROFILING_INFO_NOT_AVAILABLE;
    code = code ? code : driver->clGetEventProfilingInfo(event, question, room, answer, bytes);
    size_t divisor = rules_stamp_divisor();
    cl_ulong *stamp = answer;
    if (code == CL_SUCCESS && stamp && divisor != SIZE_MAX) {
        *stamp = divisor ? *stamp / divisor : question - CL_PROFILING_COMMAND_QUEUED;
        rules_note_fault("stamps", divisor);
    }
    return code;
}

static cl_int CL_API_CALL layer_clGetProgramBuildInfo(cl_program program, cl_device_id device,
                                                      cl_program_build_info question, size_t room,
                                                      void *answer, size_t *bytes)
{
    enum { GLOBAL_VARIABLE_BYTES = 0x1185 };
    if (question == GLOBAL_VARIABLE_BYTES && rules_count_code() && answer) {
        *(size_t *)answer = 4096;
        rules_note_fault("count-code", 1);
        return CL_SUCCESS;
    }
    cl_int code = intercept("clGetProgramBuildInfo", NULL);
    return code ? code
                : driver->clGetProgramBuildInfo(program, device, question, room, answer, bytes);
}

static cl_int CL_API_CALL layer_clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                                         cl_kernel_work_group_info question,
                                                         size_t room, void *answer, size_t *bytes)
{
    cl_int code = intercept("clGetKernelWorkGroupInfo", NULL);
    code = code ? code
                : driver->clGetKernelWorkGroupInfo(kernel, device, question, room, answer, bytes);
    if (!code && question == CL_KERNEL_LOCAL_MEM_SIZE && rules_pad_local() && answer) {
        ++*(cl_ulong *)answer;
        rules_note_fault("pad-local", 1);
    }
    return code;
}

static void *CL_API_CALL layer_clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer,
                                                  cl_bool blocking, cl_map_flags flags,
                                                  size_t offset, size_t bytes, EVENTS, cl_int *code)
{
    if (!admit("clEnqueueMapBuffer", queue, buffer, NULL, wait_count, waits, event, code)) {
        return NULL;
    }
    void *mapped = driver->clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, bytes,
                                              wait_count, waits, event, code);
    if (keep_event(*code, queue, event) == CL_SUCCESS) {
        ledger_retain(buffer);
    }
    return mapped;
}

/* A mapping counts as a reference. The driver ends it whatever the application is told, which can
 * do no more than ask. */
static cl_int CL_API_CALL layer_clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer,
                                                        void *mapped, EVENTS)
{
    cl_int code = CL_SUCCESS;
    ledger_release(buffer);
    if (admit("clEnqueueUnmapMemObject", queue, buffer, NULL, wait_count, waits, event, &code)) {
        return keep_event(
            driver->clEnqueueUnmapMemObject(queue, buffer, mapped, wait_count, waits, event), queue,
            event);
    }
    driver->clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL);
    driver->clFinish(queue);
    return code;
}

static cl_int CL_API_CALL layer_clCreateKernelsInProgram(cl_program program, cl_uint room,
                                                         cl_kernel *kernels, cl_uint *count)
{
    cl_uint made = 0;
    cl_int code = intercept("clCreateKernelsInProgram", program);
    code = code ? code : driver->clCreateKernelsInProgram(program, room, kernels, &made);
    for (cl_uint i = 0; kernels && code == CL_SUCCESS && i < made; i++) {
        keep(kernels[i], program, 0, code, NULL);
    }
    if (count) {
        *count = made;
    }
    return code;
}

static cl_int CL_API_CALL layer_clSetKernelArg(cl_kernel kernel, cl_uint position, size_t bytes,
                                               const void *value)
{
    const void *object = NULL;
    if (value && bytes == sizeof object) {
        memcpy((void *)&object, value, bytes);
    }
    cl_int code =
        ledger_may_pass(object, kernel) ? intercept("clSetKernelArg", NULL) : CL_INVALID_MEM_OBJECT;
    return code ? code : driver->clSetKernelArg(kernel, position, bytes, value);
}

static cl_int CL_API_CALL layer_clGetEventInfo(cl_event event, cl_event_info question, size_t room,
                                               void *answer, size_t *bytes)
{
    cl_int code =
        ledger_belongs(NULL, event) ? intercept("clGetEventInfo", NULL) : CL_INVALID_EVENT;
    code = code ? code : driver->clGetEventInfo(event, question, room, answer, bytes);
    cl_int *status = answer;
    if (code == CL_SUCCESS && question == CL_EVENT_COMMAND_EXECUTION_STATUS && status &&
        *status == CL_COMPLETE && ledger_has_failed(event)) {
        *status = CL_OUT_OF_RESOURCES;
    }
    return code;
}

typedef void(CL_CALLBACK *event_callback)(cl_event event, cl_int status, void *user);

typedef struct late_call {
    event_callback callback;
    void *user;
} late_call;

/* The event may be gone by now, so the callback gets none. */
static void *call_late(void *argument)
{
    late_call *late = argument;
    nanosleep(&(struct timespec){.tv_nsec = CALLBACK_DELAY_NANOSECONDS}, NULL);
    late->callback(NULL, CL_COMPLETE, late->user);
    free(late);
    return NULL;
}

static void CL_CALLBACK delay(cl_event event, cl_int status, void *late)
{
    (void)event;
    (void)status;
    pthread_t thread;
    if (pthread_create(&thread, NULL, call_late, late) != 0) {
        abort();
    }
    pthread_detach(thread);
}

/* What a callback that never comes was to release stays reachable, as it would in a driver. */
void *_Atomic fault_dropped[REMEMBERED_CALLBACKS];

static cl_int CL_API_CALL layer_clSetEventCallback(cl_event event, cl_int status,
                                                   event_callback callback, void *user)
{
    verdict result = rules_judge("clSetEventCallback");
    if (result == DROP || (result == PASS && ledger_has_failed(event))) {
        for (size_t i = 0; i < REMEMBERED_CALLBACKS && fault_dropped[i] != user; i++) {
            if (atomic_compare_exchange_strong(&fault_dropped[i], &(void *){NULL}, user)) {
                break;
            }
        }
        return CL_SUCCESS;
    }
    if (result == DELAY) {
        late_call *late = malloc(sizeof *late);
        if (!late) {
            return CL_OUT_OF_HOST_MEMORY;
        }
        *late = (late_call){callback, user};
        return driver->clSetEventCallback(event, status, delay, late);
    }
    return result == PASS ? driver->clSetEventCallback(event, status, callback, user)
                          : CL_OUT_OF_RESOURCES;
}

cl_int CL_API_CALL clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                  void *param_value, size_t *param_value_size_ret)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION || (param_value && param_value_size < sizeof version)) {
        return CL_INVALID_VALUE;
    }
    if (param_value) {
        memcpy(param_value, &version, sizeof version);
    }
    if (param_value_size_ret) {
        *param_value_size_ret = sizeof version;
    }
    return CL_SUCCESS;
}

cl_int CL_API_CALL clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                               cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
#define INSTALL_ONE(name) layer.name = layer_##name;
#define INSTALL(name, ...) INSTALL_ONE(name)
#define INSTALL_PAIR(name, type) INSTALL_ONE(clRetain##name) INSTALL_ONE(clRelease##name)
    QUERIES(INSTALL)
    ACTIONS(INSTALL)
    CREATIONS(INSTALL)
    COMMANDS(INSTALL)
    OBJECTS(INSTALL_PAIR)
    OTHERS(INSTALL_ONE)
    const cl_uint entries = sizeof layer / sizeof(void *);
    driver = target_dispatch;
    *num_entries_ret = num_entries < entries ? num_entries : entries;
    *layer_dispatch_ret = &layer;
    return CL_SUCCESS;
}
