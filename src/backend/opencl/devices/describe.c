/* Fills in what the core needs to know of a device: its limits, first guesses and budget. */
#include "backend/opencl/devices/device.h"
#include "backend/opencl/devices/image.h"
#include "base/hash.h"

enum { MOST_DIMENSIONS = 16 };

static void ask_limits(cwi_cl_inquiry *inquiry, cw_device *facts)
{
    cw_device_info *info = &facts->info;
    info->compute_units = cwi_cl_ask_uint(inquiry, CL_DEVICE_MAX_COMPUTE_UNITS);
    info->memory_bytes = cwi_cl_ask_ulong(inquiry, CL_DEVICE_GLOBAL_MEM_SIZE);
    info->max_allocation_bytes = cwi_cl_ask_ulong(inquiry, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    info->local_memory_bytes = cwi_cl_ask_ulong(inquiry, CL_DEVICE_LOCAL_MEM_SIZE);
    info->max_work_group = cwi_cl_ask_size(inquiry, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    facts->max_constant_bytes = cwi_cl_ask_ulong(inquiry, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
    facts->alignment = CWI_MAX(cwi_cl_ask_uint(inquiry, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1);

    size_t items[MOST_DIMENSIONS];
    cwi_cl_ask(inquiry, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof items, items);
    memcpy(facts->max_work_items, items, sizeof facts->max_work_items);

    info->has_images = cwi_cl_ask_uint(inquiry, CL_DEVICE_IMAGE_SUPPORT);
    if (info->has_images) {
        facts->max_image2d[0] = cwi_cl_ask_size(inquiry, CL_DEVICE_IMAGE2D_MAX_WIDTH);
        facts->max_image2d[1] = cwi_cl_ask_size(inquiry, CL_DEVICE_IMAGE2D_MAX_HEIGHT);
        facts->max_image3d[0] = cwi_cl_ask_size(inquiry, CL_DEVICE_IMAGE3D_MAX_WIDTH);
        facts->max_image3d[1] = cwi_cl_ask_size(inquiry, CL_DEVICE_IMAGE3D_MAX_HEIGHT);
        facts->max_image3d[2] = cwi_cl_ask_size(inquiry, CL_DEVICE_IMAGE3D_MAX_DEPTH);
    }
}

static void guess_performance(cwi_cl_device *device)
{
    cw_device *facts = device->facts;
    size_t units = CWI_MAX(facts->info.compute_units, 1);
    facts->compute_queues = (unsigned)CWI_MIN(units, CWI_MAX_COMPUTE_QUEUES);
    cwi_guess_figures(facts);
    facts->speed = (double)units;
    if (device->quirks.chooses_slowly) {
        /* Any kernel fits this on the drivers for which the backend chooses. */
        facts->group_items = 256;
    }
    if (device->quirks.single_threaded) {
        /* An interpreter. */
        facts->compute_queues = 1;
        facts->speed = 1e-3;
        facts->launch_seconds = 1e-3;
    } else if (facts->info.kind == CW_DEVICE_GPU) {
        /* The compute units of integrated GPUs are much smaller. */
        facts->speed *= device->shares_host_memory ? 0.2 : 2;
    }
}

static uint64_t model_of(const cw_device_info *info)
{
    uint64_t hash = cwi_hash_text(CWI_HASH_START, info->platform);
    hash = cwi_hash_text(cwi_hash_text(hash, info->name), info->driver);
    return cwi_hash(hash, &info->compute_units, sizeof info->compute_units);
}

cl_int cwi_cl_describe(cwi_cl_device *device, const cwi_opencl_options *options)
{
    cw_device *facts = device->facts;
    cwi_cl_inquiry inquiry = {.device = device->id};
    device->vendor = cwi_cl_ask_text(&inquiry, CL_DEVICE_VENDOR);
    device->shares_host_memory = cwi_cl_ask_uint(&inquiry, CL_DEVICE_HOST_UNIFIED_MEMORY) ||
                                 facts->info.kind == CW_DEVICE_CPU ||
                                 device->quirks.single_threaded;
    device->is_64_bit_little_endian = cwi_cl_ask_uint(&inquiry, CL_DEVICE_ADDRESS_BITS) == 64 &&
                                      cwi_cl_ask_uint(&inquiry, CL_DEVICE_ENDIAN_LITTLE);
    ask_limits(&inquiry, facts);
    guess_performance(device);

    facts->info.name = device->name.text;
    facts->info.vendor = device->vendor.text;
    facts->info.platform = device->platform_name.text;
    facts->info.driver = device->driver.text;
    facts->info.numa_node = -1;
    facts->info.zero_copy = options->zero_copy && device->quirks.works_in_place;
    device->takes_host_pages = facts->info.zero_copy && options->host_share;
    /* A device that is told to behave like a GPU takes a GPU's paths too. */
    facts->stages =
        !device->shares_host_memory || (device->quirks.works_in_place && !options->zero_copy);
    facts->model = model_of(&facts->info);
    facts->native_device = device->id;
    facts->native_context = device->context;
    if (inquiry.code != CL_SUCCESS || !facts->info.has_images) {
        return inquiry.code;
    }
    cl_int code = clGetContextInfo(device->context, CL_CONTEXT_DEVICES, sizeof device->member,
                                   &device->member, NULL);
    return code == CL_SUCCESS ? cwi_cl_list_image_formats(device) : code;
}

static bool share_memory(const cwi_cl_device *a, const cwi_cl_device *b)
{
    return a->root == b->root || (a->shares_host_memory && b->shares_host_memory);
}

void cwi_cl_set_budgets(cwi_cl_backend *backend, const cwi_opencl_options *options)
{
    for (unsigned position = 0; position < backend->public.device_count; position++) {
        const cwi_cl_device *device = &backend->devices[position];
        size_t sharers = 1;
        for (unsigned other = 0; other < backend->public.device_count; other++) {
            sharers += other != position && share_memory(device, &backend->devices[other]);
        }
        /* The rest is for the driver, or for the host's own copies of the data. */
        size_t tenths = device->shares_host_memory ? 5 : 9;
        cw_device_info *info = &device->facts->info;
        size_t bytes = info->memory_bytes / 10 * tenths;
        if (device->shares_host_memory && options->host_share) {
            bytes = CWI_MIN(bytes, options->host_share);
        }
        info->budget_bytes = options->memory_limit ? options->memory_limit : bytes / sharers;
    }
}
