/* What the files of fusion share. Each calls only those that stand above it here. */
#ifndef CWI_FUSE_INTERNAL_H
#define CWI_FUSE_INTERNAL_H

#include "fuse/fuse.h"
#include "trace/record.h"

#include <stdlib.h>

/* ---- candidate.c: one launch ---- */

enum { CWI_MOST_MEMBER_PARAMETERS = 48, CWI_MOST_REGIONS = 4 };

/* What holds for all launches of a kernel. */
typedef struct cwi_stage_traits {
    cwi_text_traits text;
    const char *hindrance;  /* why it is never fused, or NULL */
    uint64_t reads, writes; /* a bit for each parameter */
    size_t parameter_bytes;
    size_t constants;   /* parameters that point to constant memory */
    bool is_collective; /* it has barriers or local memory */
    bool takes_record;
    bool has_id_floats;
    size_t array_bytes;
    bool ignores_groups; /* any work-group size will do */
} cwi_stage_traits;

/* What one launch, or several, do with one data. */
typedef struct cwi_usage {
    uint32_t use;
    cwi_item_bytes bytes;
    const cw_parameter *parameter; /* the first that points to it, and its position */
    size_t position;
    size_t launches;
    const cwi_access *regions[CWI_MOST_REGIONS]; /* that differ */
    size_t region_count;                         /* may be more than are kept */
    bool is_constant, is_reduced;
    bool is_read;          /* by its first launch */
    bool has_loose_reader; /* one with loose products */
    bool can_be_held;
} cwi_usage;

typedef struct cwi_candidate {
    uint32_t index;      /* or CWI_NONE */
    bool follows_groups; /* some region does */
    size_t usage_count;
    cwi_usage usages[CWI_MOST_MEMBER_PARAMETERS];
} cwi_candidate;

/* NULL if there is no memory. For a launch whose source has been read. */
const cwi_stage_traits *cwi_traits_of(cwi_backend *backend, const cwi_task *task);

/* Why the task cannot be fused with any, or NULL. */
const char *cwi_why_unfusable(const cwi_task *task, const cwi_stage_traits *traits);

/* False if there is no memory. */
bool cwi_describe_candidate(cw_graph *graph, uint32_t index, const cwi_stage_traits *traits,
                            cwi_candidate *candidate);
void cwi_usage_add(cwi_usage *usage, const cwi_usage *more);

/* ---- group.c: launches that can be one ---- */

typedef struct cwi_group {
    cw_graph *graph;
    cwi_backend *backend;
    uint32_t first, count;
    uint32_t limit; /* the first task that an edge keeps out */
    uint32_t local[3];
    bool keeps_local; /* a member needs just that size */
    bool has_loops;
    uint8_t split_axes;
    size_t parameter_count, parameter_bytes, access_count, constants, constant_bytes;
    double saved_bytes;
    const cwi_stage_traits *traits[CWI_MOST_STAGES];
    size_t usage_count;
    cwi_usage usages[CWI_MOST_STAGE_PARAMETERS];
    cwi_candidate next; /* the one that was described last */
} cwi_group;

/* Why a task is not fused with the one before it. */
typedef struct cwi_verdict {
    uint8_t reason;   /* a cwi_unfused */
    uint32_t subject; /* the task that is unread or unfit, or the use that is shared */
} cwi_verdict;

void cwi_group_begin(cwi_group *group, uint32_t first);

/* Adds the next task, and returns CWI_FUSED; or leaves the group as it is. */
cwi_verdict cwi_group_extend(cwi_group *group);

/* ---- elide.c, recipe.c ---- */

/* Whether nothing but this body can ever look at the data. */
bool cwi_is_unseen(const cwi_use *use);

/* Whether the launches neither read the data's earlier contents nor leave any that are read. */
bool cwi_can_elide(const cwi_group *group, uint32_t use);

/* The recipe of a group, and what its launches pass beyond their members' arguments. */
typedef struct cwi_group_recipe {
    cwi_recipe recipe;
    uint64_t key;
    uint32_t held_uses[CWI_MOST_HELD];
    int64_t extras[CWI_FIRST_HELD_EXTRA + 3 * CWI_MOST_HELD];
} cwi_group_recipe;

void cwi_group_recipe_of(const cwi_group *group, cwi_group_recipe *made);

/* ---- catalog.c, builder.c: the kernels ---- */

enum { CWI_MOST_FUSIONS = 64, CWI_ACCOUNTS = 1024 };

/* A fused kernel. It lives as long as the runtime, and holds on to none of its members. */
typedef struct cwi_fusion {
    cw_kernel kernel;
    cwi_kernel_facts facts; /* what the members have in common, and once built its handle */
    size_t group_items;
    cwi_fused_source sources[2]; /* the second holds nothing, in case the first does not build */
    cwi_program_facts *program;
    cwi_kernel_facts *built;
    bool holds; /* it was built from the first */
    cw_parameter parameters[];
} cwi_fusion;

struct cwi_fuser {
    cwi_backend *backend;
    const cwi_log *log;
    cwi_fuse_mode mode;
    const cw_device *fastest;
    atomic_bool is_warm; /* enough has been submitted that some fusion might have paid */
    atomic_bool is_full;

    pthread_mutex_t lock; /* for all that follows */
    double price;
    double submitted; /* the most that fusing could have saved, until it is warm */
    struct {
        uint64_t key;
        double seconds;
    } accounts[CWI_ACCOUNTS]; /* of patterns that are not built; one may displace another */
    cwi_fusion *fusions[CWI_MOST_FUSIONS];
    size_t fusion_count;
    size_t started, ended; /* the builds of those */
    pthread_cond_t changed;
    pthread_t thread;
    bool has_thread, closing;
};

/* These three are called with the lock. The second says whether the pattern has now paid. */
cwi_fusion *cwi_find_fusion(const cwi_fuser *fuser, uint64_t key);
bool cwi_credit_fusion(cwi_fuser *fuser, uint64_t key, double seconds);
cwi_fusion *cwi_add_fusion(cwi_fuser *fuser, const cwi_group *group, const cwi_group_recipe *made);

void cwi_fusion_destroy(cwi_backend *backend, cwi_fusion *fusion);

/* With the lock: has the fusions that were added built. */
void cwi_start_builds(cwi_fuser *fuser);

/* ---- plan.c: all groups of a graph ---- */

typedef struct cwi_planned {
    uint32_t first, count;
    uint64_t key;
    double saving;      /* seconds, at a guess, for each run */
    cwi_fusion *fusion; /* or NULL */
    uint32_t local[3];
    uint32_t first_extra, extra_count;
    uint32_t first_elided, elided_count;
    uint8_t split_axes;
    bool is_used;   /* in the body that is kept */
    bool may_elide; /* likewise */
} cwi_planned;

typedef struct cwi_fusing {
    uint64_t basis; /* a hash of the graph's shape and of which data are unseen, or 0 */
    CWI_ARRAY(cwi_planned) groups;
    CWI_ARRAY(int64_t) extras;
    CWI_ARRAY(uint32_t) elided_uses;
    CWI_ARRAY(cwi_verdict) verdicts; /* for each task */
    cwi_body *body;                  /* or NULL */
    uint64_t version;                /* a hash of all else that it was made from */
    char *explanation;               /* the last one */
} cwi_fusing;

/* The graph's plan, which is made if it is out of date. NULL if there is no memory. */
cwi_fusing *cwi_plan_fusion(cwi_fuser *fuser, cw_graph *graph);

/* With the fuser's lock: adds the fusion of a group. */
cwi_fusion *cwi_order_fusion(cwi_fuser *fuser, cw_graph *graph, const cwi_planned *planned);

/* ---- rewrite.c ---- */

/* NULL if there is no memory. */
cwi_body *cwi_rewrite(const cwi_fusing *fusing, cwi_body *origin, bool must_fuse);

#endif
