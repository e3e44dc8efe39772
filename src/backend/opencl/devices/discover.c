/* Finds the machine's devices, and picks those that a device list names. */
#include "backend/opencl/devices/device.h"
#include "backend/opencl/devices/hardware.h"
#include "backend/opencl/devices/list.h"

#include <CL/cl_ext.h>

enum { MOST_PLATFORMS = 32, MOST_DEVICES_A_PLATFORM = 256 };

typedef struct found_device {
    cl_platform_id platform;
    cl_device_id id;
    cw_device_kind kind;
    cl_uint compute_units;
    cwi_phrase name, platform_name, driver;
    cwi_cl_hardware hardware;
    bool usable;
} found_device;

typedef struct search {
    cwi_cl_backend *backend;
    CWI_ARRAY(found_device) found; /* by index, so that one that is unusable shifts no other */
    cwi_error skipped;             /* the first reason for leaving something out */
    cwi_error *error;
} search;

static void skip(search *own, const char *what, const char *name, const char *reason)
{
    cwi_warn(&own->backend->log, "skipped the %s '%s': %s", what, name, reason);
    cwi_fail(&own->skipped, CW_ERROR_NO_DEVICE, "; the %s '%s' was skipped: %s", what, name,
             reason);
}

/* Oclgrind claims to be every kind at once. */
static cw_device_kind kind_of(cl_device_type type)
{
    switch (type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU)) {
    case CL_DEVICE_TYPE_GPU:
        return CW_DEVICE_GPU;
    case CL_DEVICE_TYPE_CPU:
        return CW_DEVICE_CPU;
    default:
        return CW_DEVICE_OTHER;
    }
}

static void examine(search *own, found_device *device)
{
    cwi_cl_inquiry inquiry = {.device = device->id};
    device->name = cwi_cl_ask_text(&inquiry, CL_DEVICE_NAME);
    device->driver = cwi_cl_ask_text(&inquiry, CL_DRIVER_VERSION);
    device->kind = kind_of(cwi_cl_ask_ulong(&inquiry, CL_DEVICE_TYPE));
    device->compute_units = cwi_cl_ask_uint(&inquiry, CL_DEVICE_MAX_COMPUTE_UNITS);
    cwi_phrase version = cwi_cl_ask_text(&inquiry, CL_DEVICE_VERSION);
    bool available = cwi_cl_ask_uint(&inquiry, CL_DEVICE_AVAILABLE);
    bool compiles = cwi_cl_ask_uint(&inquiry, CL_DEVICE_COMPILER_AVAILABLE);
    if (inquiry.code != CL_SUCCESS) {
        skip(own, "device", device->name.text, cwi_cl_code_phrase(inquiry.code).text);
    } else if (!available || !compiles) {
        skip(own, "device", device->name.text,
             available ? "it has no compiler" : "its driver says that it is not available");
    } else if (strstr(version.text, "OpenCL 1.0") || strstr(version.text, "OpenCL 1.1")) {
        skip(own, "device", device->name.text, "its driver is older than OpenCL 1.2");
    } else {
        device->usable = true;
        device->hardware = cwi_cl_hardware_of(device->id, device->kind, device->platform_name.text);
    }
}

static void search_platform(search *own, cl_platform_id platform)
{
    found_device device = {.platform = platform};
    cl_device_id ids[MOST_DEVICES_A_PLATFORM];
    cl_uint count = 0;
    cl_int code = clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof device.platform_name.text,
                                    device.platform_name.text, NULL);
    if (code == CL_SUCCESS) {
        code = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES_A_PLATFORM, ids, &count);
    }
    if (code != CL_SUCCESS) {
        skip(own, "platform", device.platform_name.text,
             code == CL_DEVICE_NOT_FOUND ? "it has no device" : cwi_cl_code_phrase(code).text);
        return;
    }
    for (size_t i = 0; i < CWI_MIN(count, MOST_DEVICES_A_PLATFORM); i++) {
        device.id = ids[i];
        if (!CWI_PUSH(own->found, device)) {
            cwi_fail_memory(own->error);
            return;
        }
        examine(own, &own->found.items[own->found.count - 1]);
    }
}

static void search_machine(search *own)
{
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    cl_int code = clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    if (code != CL_SUCCESS) {
        count = 0;
        if (code != CL_PLATFORM_NOT_FOUND_KHR) {
            skip(own, "loader", "libOpenCL", cwi_cl_code_phrase(code).text);
        }
    }
    for (size_t i = 0; i < CWI_MIN(count, MOST_PLATFORMS); i++) {
        search_platform(own, platforms[i]);
    }
}

/* Takes over `id`. */
static void add_device(search *own, const found_device *found, cl_device_id id)
{
    cwi_cl_backend *backend = own->backend;
    if (backend->public.device_count == CWI_MAX_DEVICES) {
        cwi_fail(own->error, CW_ERROR_INVALID, "the device list names more than %d devices",
                 CWI_MAX_DEVICES);
        if (id != found->id) {
            clReleaseDevice(id);
        }
        return;
    }
    unsigned position = backend->public.device_count++;
    backend->facts[position].info.index = (size_t)(found - own->found.items);
    backend->facts[position].info.kind = found->kind;
    backend->devices[position] = (cwi_cl_device){
        .backend = backend,
        .facts = &backend->facts[position],
        .platform = found->platform,
        .id = id,
        .root = found->id,
        .quirks = cwi_cl_quirks_of(found->platform_name.text, found->driver.text, found->kind),
        .name = found->name,
        .platform_name = found->platform_name,
        .driver = found->driver,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    const char *overrides = getenv("CLWEAVE_QUIRKS");
    cwi_cl_override_quirks(&backend->devices[position].quirks, overrides ? overrides : "",
                           own->error);
    if (backend->devices[position].quirks.miscounts_launches) {
        backend->devices[position].identity = cwi_cl_take_identity();
    }
}

/* All pieces come from one call, or else PoCL gives each of them the same cores. */
static void add_pieces(search *own, const found_device *found, const cwi_device_choice *choice)
{
    unsigned pieces = choice->pieces;
    if (pieces > found->compute_units) {
        cwi_fail(own->error, CW_ERROR_NO_DEVICE,
                 "'%s' has %u compute units, too few for %u sub-devices; ask for fewer (PoCL takes "
                 "the number from POCL_MAX_PTHREAD_COUNT)",
                 found->name.text, found->compute_units, pieces);
        return;
    }
    cl_device_partition_property properties[CWI_MAX_DEVICES + 3] = {CL_DEVICE_PARTITION_BY_COUNTS};
    for (unsigned piece = 0; piece < pieces; piece++) {
        properties[1 + piece] = (found->compute_units + pieces - 1 - piece) / pieces;
    }
    cl_device_id ids[CWI_MAX_DEVICES];
    /* rusticl has no such function to call. */
    cwi_cl_inquiry inquiry = {.device = found->id};
    bool divides = cwi_cl_ask_uint(&inquiry, CL_DEVICE_PARTITION_MAX_SUB_DEVICES) > 1;
    cl_int code = divides        ? clCreateSubDevices(found->id, properties, pieces, ids, NULL)
                  : inquiry.code ? inquiry.code
                                 : CL_DEVICE_PARTITION_FAILED;
    if (code != CL_SUCCESS) {
        cwi_fail(own->error, CW_ERROR_NO_DEVICE,
                 "the driver of '%s' does not cut it into %u sub-devices: %s; list the device "
                 "several times to open it several times",
                 found->name.text, pieces, cwi_cl_code_phrase(code).text);
        return;
    }
    for (unsigned piece = 0; piece < pieces; piece++) {
        if (choice->one_piece && piece != choice->piece) {
            clReleaseDevice(ids[piece]);
        } else {
            add_device(own, found, ids[piece]);
        }
    }
}

/* The devices of one platform are distinct by its own account. */
static bool has_better_driver(const search *own, const found_device *found)
{
    for (size_t index = 0; index < own->found.count; index++) {
        const found_device *other = &own->found.items[index];
        int lead = other->hardware.merit - found->hardware.merit;
        if (other->usable && other->platform != found->platform &&
            cwi_cl_same_hardware(&other->hardware, &found->hardware) &&
            (lead > 0 || (lead == 0 && other < found))) {
            return true;
        }
    }
    return false;
}

static void add_choice(search *own, const cwi_device_choice *choice)
{
    if (choice->by_index && own->found.count > 0 && choice->index >= own->found.count) {
        cwi_fail(own->error, CW_ERROR_NO_DEVICE,
                 "there is no device %zu: the last is %zu; `clweave devices` lists them",
                 choice->index, own->found.count - 1);
    }
    for (size_t index = 0; index < own->found.count && own->error->status == CW_OK; index++) {
        const found_device *found = &own->found.items[index];
        bool named = choice->by_index
                         ? index == choice->index
                         : choice->kind == CW_DEVICE_ANY || choice->kind == found->kind;
        if (!named || !found->usable || (choice->once && has_better_driver(own, found))) {
            continue;
        }
        if (choice->pieces == 1) {
            add_device(own, found, found->id);
        } else {
            add_pieces(own, found, choice);
        }
    }
}

static void explain_absence(search *own, const char *list)
{
    for (size_t index = 0; index < own->found.count; index++) {
        if (own->found.items[index].usable) {
            cwi_fail(own->error, CW_ERROR_NO_DEVICE,
                     "no device matches the list '%s'%s; `clweave devices` lists those that there "
                     "are, such as %zu (%s)",
                     list, cwi_error_text(&own->skipped), index, own->found.items[index].name.text);
            return;
        }
    }
    cwi_fail(
        own->error, CW_ERROR_NO_DEVICE,
        "no OpenCL device was found%s; install your GPU's OpenCL driver, or PoCL to run on the "
        "CPU (Debian and Ubuntu: apt install pocl-opencl-icd)",
        cwi_error_text(&own->skipped));
}

cw_status cwi_cl_choose(cwi_cl_backend *backend, const char *list, cwi_error *error)
{
    cwi_device_list parsed;
    if (cwi_parse_device_list(list, &parsed, error) != CW_OK) {
        return error->status;
    }
    /* Which drivers these calls reach is not known yet. */
    const cwi_cl_quirks unknown = {.single_threaded = true};
    search own = {.backend = backend, .error = error};
    cwi_cl_enter(&unknown);
    search_machine(&own);
    for (unsigned i = 0; i < parsed.count; i++) {
        add_choice(&own, &parsed.choices[i]);
    }
    cwi_cl_leave(&unknown);
    if (backend->public.device_count == 0) {
        explain_absence(&own, list);
    }
    cwi_error_clear(&own.skipped);
    free(own.found.items);
    return error->status;
}
