/* What all handles share, and the two that tasks are made of: data and kernels. */
#ifndef CWI_GRAPH_OBJECT_H
#define CWI_GRAPH_OBJECT_H

#include "base/box.h"
#include "base/facts.h"
#include "base/list.h"

#include <stdatomic.h>

typedef struct cwi_object {
    cw_runtime *runtime; /* NULL if there was no memory for one */
    atomic_size_t references;
    void (*destroy)(struct cwi_object *object);
    cwi_link handle; /* among the handles that the user holds */
    cwi_error error; /* why it could not be made */
} cwi_object;

static inline void cwi_retain(cwi_object *object)
{
    atomic_fetch_add_explicit(&object->references, 1, memory_order_relaxed);
}

static inline void cwi_release(cwi_object *object)
{
    if (atomic_fetch_sub_explicit(&object->references, 1, memory_order_acq_rel) == 1) {
        object->destroy(object);
    }
}

struct cw_data {
    cwi_object object;
    char *name;
    cw_type type;
    size_t channels;
    size_t element_bytes;
    size_t bytes;
    cw_box whole;
    void *host;            /* the user's array, if borrowed */
    struct cwi_file *file; /* of which that is the mapping, if any */
    bool in_file;          /* the host's copy is that file, or one in the spill folder */
    size_t host_share;     /* the bytes that it counts against the host's budget */
    bool read_only;
    bool keeps_host_copy;
    bool stays_on_host;     /* it stands for the packed memory of one read or write */
    struct cwi_view *view;  /* if it shares the elements of other data */
    cwi_error last_failure; /* of a read, write or map */
    cwi_list told;          /* the copies of it that threads have asked for */
    uint32_t id; /* small, and never 0 once the data exists: the layers above index their records by
                    it */
};

typedef enum cwi_fusion_state {
    CWI_NO_FUSION, /* it is one of the user's */
    CWI_FUSION_BUILDING,
    CWI_FUSION_READY, /* only from here on do its facts have a handle */
    CWI_FUSION_FAILED,
    CWI_FUSION_SLOWER
} cwi_fusion_state;

/* That of a fused task has no program and no code. */
struct cw_kernel {
    cwi_object object;
    cw_program *program;
    char *name;
    cwi_kernel_facts *facts;
    struct cwi_kernel_code *code; /* its program's */
    uint64_t key;                 /* names it in the cost model */
    _Atomic(cwi_fusion_state) fusion;
    atomic_bool is_on_trial; /* it has yet to show that it is no slower than its members */
    bool may_be_dropped;
    unsigned strikes; /* for timings in a row that were slower; the core's */
};

/* The largest size of an array, in bytes, and of a range, in work-items. */
#define CWI_MAX_SIZE ((size_t)1 << 46)

/* The box from the origin with this size. False if the rank is not 1 to 3. */
bool cwi_box_of_size(cw_size size, cw_box *box);

/* Whether the box's volume times `unit`, and each extent, is at most CWI_MAX_SIZE. */
bool cwi_box_is_countable(const cw_box *box, size_t unit);

/* Checks the parameters and fills in the data's shape, or sets its error. It has its name. */
cw_status cwi_data_shape(cw_data *data, const cw_data_params *params);

#endif
