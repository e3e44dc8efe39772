/* The interface behind which real devices and simulated ones stand. */
#ifndef CWI_BACKEND_BACKEND_H
#define CWI_BACKEND_BACKEND_H

#include "backend/command.h"
#include "backend/recipe.h"

typedef enum cwi_listing_request {
    CWI_LISTING_UNASKED,
    CWI_LISTING_WANTED,
    CWI_LISTING_SWITCHED_OFF /* by the user, which `unlisted` is to say */
} cwi_listing_request;

/* A program to build. The text has no byte-order mark. */
typedef struct cwi_source {
    const char *text;
    const char *file; /* its name in the compiler's log, and the place of its includes; or NULL */
    const char *options;
    cwi_listing_request listing;
    const char *cache; /* the folder that keeps listings, or NULL */
} cwi_source;

/* A built program. The backend owns it. */
typedef struct cwi_program_facts {
    uint64_t fingerprint; /* of the text, the files that it includes and the options */
    const char *const *kernel_names;
    size_t kernel_count;

    /* The source as Clang lists it, in LLVM's assembly language: once for each different text that
     * the devices' preprocessors make of it. With none, `unlisted` says why, or is NULL if nobody
     * asked. */
    const char *const *listings;
    size_t listing_count;
    const char *unlisted;
} cwi_program_facts;

/* Takes a list of finished commands, on any thread, with no lock of the backend held. Those of one
 * queue come in order. `idle` says that the caller has nothing else to do, and lets the receiver
 * work on the caller's thread, in which case `submit` may be called before this returns. */
typedef void (*cwi_report_function)(void *receiver, cwi_command *commands, bool idle);

/* A part of a launch may need a variant of its program, which is built once for each device. */
typedef enum cwi_variant_state {
    CWI_VARIANT_READY, /* or none is needed */
    CWI_VARIANT_BUILDING,
    CWI_VARIANT_ABSENT,
    CWI_VARIANT_FAILED /* so would the part; the backend has logged why */
} cwi_variant_state;

typedef enum cwi_variant_request {
    CWI_VARIANT_ASK,   /* only say how things stand */
    CWI_VARIANT_START, /* build what is absent in the background */
    CWI_VARIANT_AWAIT  /* build it, and block until it is ready or has failed */
} cwi_variant_request;

typedef struct cwi_variant_status {
    cwi_variant_state state;
    double seconds; /* that are expected to pass until it is ready, if it is started now */
} cwi_variant_status;

typedef struct cwi_backend cwi_backend;

/* Every function may be called from any thread, except as a virtual backend says. */
typedef struct cwi_backend_functions {
    /* Frees everything. All commands have been reported, and all programs and kernels released. */
    void (*close)(cwi_backend *backend);

    /* These block, and return NULL on failure. A kernel is released before its program, and only
     * when no command uses it. `name` is one of the program's kernel_names. */
    cwi_program_facts *(*build)(cwi_backend *backend, const cwi_source *source, cwi_error *error);
    void (*release_program)(cwi_backend *backend, cwi_program_facts *program);
    cwi_kernel_facts *(*open_kernel)(cwi_backend *backend, cwi_program_facts *program,
                                     const char *name, cwi_error *error);
    void (*release_kernel)(cwi_backend *backend, cwi_kernel_facts *kernel);

    /* Takes a list of one lane's commands. It does not block, fail or report. Calls never overlap.
     */
    void (*submit)(cwi_backend *backend, unsigned lane, cwi_command *commands);

    /* A real backend leaves the host's lane to the runtime's workers, which call these two for its
     * ALLOCATE (pinned, where that pays) and FREE (of borrowed buffers too). They block. */
    bool (*allocate_host)(cwi_backend *backend, cwi_buffer *buffer);
    void (*free_host)(cwi_backend *backend, cwi_buffer *buffer);

    /* Runs one launch outside the stream, and blocks. Each argument's buffer is plain host memory,
     * which is copied to the device before and back after; one with an image form is packed data
     * that the kernel gets as such an image. Arguments may share a buffer, and a shift may be
     * negative. Real backends only. */
    cw_status (*launch_isolated)(cwi_backend *backend, unsigned device, const cwi_launch *launch,
                                 cwi_error *error);

    /* How it stands with the variants that `part` needs. Of its arguments, if it has them, only
     * `most_cells` and `size` are read. `sliced` says that one of them may have a shift. A LAUNCH
     * starts what it lacks by itself, and then holds up only its own queue and what waits for it.
     * NULL if the backend needs no variants. */
    cwi_variant_status (*variant)(cwi_backend *backend, unsigned device, const cwi_launch *part,
                                  bool sliced, cwi_variant_request request);

    /* These two call no driver, and are NULL if the backend cannot fuse. The second returns false
     * if there is no memory. */
    cwi_text_traits (*text_traits)(cwi_backend *backend, const cwi_stage *stage);
    bool (*write_fused)(cwi_backend *backend, const cwi_recipe *recipe, cwi_fused_source *source);

    /* A virtual backend has no threads and takes the host's lane too. `step` moves its clock to the
     * next event and returns the commands that finished, or NULL if it holds none. These two and
     * `submit` never overlap. NULL in a real backend, whose clock is cwi_wall_seconds. */
    cwi_command *(*step)(cwi_backend *backend);
    double (*now)(cwi_backend *backend);
} cwi_backend_functions;

struct cwi_backend {
    const cwi_backend_functions *functions;
    cw_device *devices;
    unsigned device_count;

    /* Set by the user of a real backend before the first submission. */
    cwi_report_function report;
    void *receiver;
};

/* The fastest of a set that is not empty; the first, of equals. */
static inline const cw_device *cwi_fastest_device(const cwi_backend *backend, cwi_device_set set)
{
    const cw_device *fastest = &backend->devices[cwi_lowest_device(set)];
    for (; set; set &= set - 1) {
        const cw_device *device = &backend->devices[cwi_lowest_device(set)];
        fastest = device->speed > fastest->speed ? device : fastest;
    }
    return fastest;
}

typedef struct cwi_opencl_options {
    const char *devices; /* a device list; never NULL */
    size_t memory_limit; /* or 0 */
    size_t host_share;   /* for all devices that use the host's memory together, or 0 */
    bool zero_copy;
    cwi_log log;
} cwi_opencl_options;

/* Opens the machine's OpenCL devices; NULL on failure. A malformed list is CW_ERROR_INVALID. */
cwi_backend *cwi_opencl_open(const cwi_opencl_options *options, cwi_error *error);

/* A virtual backend with `copies` of each device of `real`, on which every command takes its
 * predicted time and does nothing. It builds programs with `real`, and owns it, on failure too. */
cwi_backend *cwi_sim_predict(cwi_backend *real, size_t copies, cwi_error *error);

#endif
