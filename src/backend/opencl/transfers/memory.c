/* Allocations: on a device, pinned on the host, and wrapped around the host's for work in place. */
#include "backend/opencl/transfers/memory.h"

#include "backend/opencl/devices/enqueue.h"
#include "backend/opencl/devices/image.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>

typedef struct pinning {
    cwi_cl_device *device;
    cl_command_queue queue;
    cl_mem memory;
    void *mapped;
} pinning;

/* Unlike the driver's own memory, these pages go back to the system as soon as they are freed. */
static cl_int create_on_pages(cwi_cl_device *device, cwi_buffer *buffer)
{
    void *pages =
        mmap(NULL, buffer->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) {
        return CL_OUT_OF_HOST_MEMORY;
    }
    (void)madvise(pages, buffer->bytes, MADV_HUGEPAGE);
    cl_int code = CL_SUCCESS;
    buffer->host = pages;
    buffer->handle = clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                    buffer->bytes, pages, &code);
    return code;
}

cl_int cwi_cl_create_memory(cwi_cl_device *device, cwi_buffer *buffer)
{
    if (device->takes_host_pages && !buffer->image.rank) {
        return create_on_pages(device, buffer);
    }
    cl_int code = CL_SUCCESS;
    buffer->handle =
        buffer->image.rank
            ? cwi_cl_create_image(device->context, &buffer->image, &code)
            : clCreateBuffer(device->context, CL_MEM_READ_WRITE, buffer->bytes, NULL, &code);
    return code;
}

static void release(cwi_cl_device *device, cl_mem memory)
{
    if (memory) {
        atomic_fetch_add(&device->releases, 1);
        clReleaseMemObject(memory);
    }
}

void cwi_cl_release_memory(cwi_cl_device *device, cwi_buffer *buffer)
{
    release(device, buffer->handle);
    if (buffer->host) {
        munmap(buffer->host, buffer->bytes);
    }
    buffer->host = buffer->handle = NULL;
}

/* One cl_mem for each device, which only that device's thread fills in. */
static cl_mem *wrappers_of(cwi_buffer *buffer, unsigned device_count)
{
    void *wrappers = atomic_load(&buffer->in_place);
    if (wrappers) {
        return wrappers;
    }
    void *fresh = cwi_alloc(device_count, sizeof(cl_mem));
    if (atomic_compare_exchange_strong(&buffer->in_place, &wrappers, fresh)) {
        return fresh;
    }
    free(fresh);
    return wrappers;
}

cl_int cwi_cl_memory_of(cwi_cl_device *device, cwi_buffer *buffer, cl_mem *memory)
{
    if (!buffer || buffer->memory != CWI_HOST) {
        *memory = buffer ? buffer->handle : NULL;
        return CL_SUCCESS;
    }
    cl_mem *wrappers = wrappers_of(buffer, device->backend->public.device_count);
    if (!wrappers) {
        return CL_OUT_OF_HOST_MEMORY;
    }
    cl_int code = CL_SUCCESS;
    cl_mem *own = &wrappers[device->facts->position];
    if (!*own) {
        *own = clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                              buffer->bytes, buffer->host, &code);
    }
    *memory = *own;
    return code;
}

/* On a lost device too, since PoCL keeps a buffer alive while it is mapped. */
static void unpin(pinning *pin)
{
    cwi_cl_enqueue enqueue = {.device = pin->device, .queue = pin->queue, .wants_events = true};
    if (pin->mapped) {
        cwi_cl_enqueued(&enqueue, clEnqueueUnmapMemObject(enqueue.queue, pin->memory, pin->mapped,
                                                          CWI_CL_EVENTS(&enqueue)));
        cwi_cl_finish(&enqueue);
    }
    if (pin->memory) {
        clReleaseMemObject(pin->memory);
    }
    free(pin);
}

/* From the extension cl_nv_create_buffer. */
enum { LOCATION_HOST_NV = 1 };
typedef cl_mem(CL_API_CALL *create_buffer_nv)(cl_context context, cl_mem_flags flags,
                                              cl_bitfield nvidia_flags, size_t bytes, void *host,
                                              cl_int *code);

static cl_mem create_pinned(cwi_cl_device *device, size_t bytes, cl_int *code)
{
    create_buffer_nv create = NULL;
    if (device->quirks.mirrors_pinned) {
        void *address =
            clGetExtensionFunctionAddressForPlatform(device->platform, "clCreateBufferNV");
        memcpy(&create, &address, sizeof create);
    }
    return create ? create(device->context, CL_MEM_READ_WRITE, LOCATION_HOST_NV, bytes, NULL, code)
                  : clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
                                   bytes, NULL, code);
}

/* The buffer only lends its pages and never reaches a kernel. It is mapped for reading so that the
 * driver has nothing to copy to the device when it is unmapped. */
static pinning *pin_memory(cwi_cl_device *device, size_t bytes)
{
    cwi_cl_enqueue enqueue = {.device = device, .wants_events = true};
    pinning *pin = cwi_alloc(1, sizeof *pin);
    if (!pin) {
        return NULL;
    }
    pin->device = device;
    cl_int code = cwi_cl_side_queue(device, &pin->queue);
    enqueue.queue = pin->queue;
    if (code == CL_SUCCESS) {
        pin->memory = create_pinned(device, bytes, &code);
    }
    if (code == CL_SUCCESS) {
        pin->mapped = clEnqueueMapBuffer(enqueue.queue, pin->memory, CL_FALSE, CL_MAP_READ, 0,
                                         bytes, CWI_CL_EVENTS(&enqueue), &code);
    }
    if (cwi_cl_enqueued(&enqueue, code) != CL_SUCCESS || !cwi_cl_finish(&enqueue)) {
        unpin(pin);
        return NULL;
    }
    return pin;
}

bool cwi_cl_allocate_pinned(cwi_cl_device *device, cwi_buffer *buffer)
{
    pinning *pin = NULL;
    if (device && device->facts->stages &&
        buffer->bytes <= device->facts->info.max_allocation_bytes - CWI_HOST_ALIGNMENT) {
        cwi_cl_enter(&device->quirks);
        pin = pin_memory(device, buffer->bytes + CWI_HOST_ALIGNMENT);
        cwi_cl_leave(&device->quirks);
    }
    buffer->handle = pin;
    buffer->host = pin ? (char *)pin->mapped + -(uintptr_t)pin->mapped % CWI_HOST_ALIGNMENT
                       : cwi_alloc_aligned(buffer->bytes, CWI_HOST_ALIGNMENT);
    return buffer->host != NULL;
}

void cwi_cl_free_pinned(cwi_buffer *buffer)
{
    pinning *pin = buffer->handle;
    if (pin) {
        const cwi_cl_quirks *quirks = &pin->device->quirks;
        cwi_cl_enter(quirks);
        unpin(pin);
        cwi_cl_leave(quirks);
    } else {
        free(buffer->host);
    }
    buffer->host = buffer->handle = NULL;
}

/* Memory that one device has pinned is as fast for the others of its driver. */
static cwi_cl_device *pinning_device(cwi_cl_backend *backend)
{
    cwi_cl_device *best = NULL;
    for (unsigned position = 0; position < backend->public.device_count; position++) {
        cwi_cl_device *device = &backend->devices[position];
        if (device->facts->stages && !atomic_load(&device->lost) &&
            (!best || device->facts->speed > best->facts->speed)) {
            best = device;
        }
    }
    return best;
}

bool cwi_cl_allocate_host(cwi_backend *backend, cwi_buffer *buffer)
{
    /* A system that promises more than it has would end the process when the pages are touched. */
    struct sysinfo system;
    if (sysinfo(&system) == 0 &&
        buffer->bytes / system.mem_unit > system.totalram + system.totalswap) {
        return false;
    }
    bool pays = buffer->bytes > CWI_CL_LARGEST_BOUNCE;
    return cwi_cl_allocate_pinned(pays ? pinning_device(cwi_cl_backend_of(backend)) : NULL, buffer);
}

void cwi_cl_free_host(cwi_backend *backend, cwi_buffer *buffer)
{
    cl_mem *wrappers = atomic_exchange(&buffer->in_place, NULL);
    for (unsigned position = 0; wrappers && position < backend->device_count; position++) {
        release(&cwi_cl_backend_of(backend)->devices[position], wrappers[position]);
    }
    free(wrappers);
    if (!buffer->borrowed) {
        cwi_cl_free_pinned(buffer);
    }
}
