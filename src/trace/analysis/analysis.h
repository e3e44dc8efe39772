/* Where the time of a trace went. Times are in nanoseconds, and an event is its position. */
#ifndef CWI_TRACE_ANALYSIS_ANALYSIS_H
#define CWI_TRACE_ANALYSIS_ANALYSIS_H

#include "trace/read/timeline.h"

#define CWI_NO_EVENT SIZE_MAX

/* ---- Devices ---- */

/* What a device with no launch running was waiting for. */
typedef enum cwi_wait {
    CWI_WAIT_UPLOAD,
    CWI_WAIT_DOWNLOAD,
    CWI_WAIT_COPY,
    CWI_WAIT_DEPENDENCY,
    CWI_WAIT_HOST_TASK,
    CWI_WAIT_BUILD,
    CWI_WAIT_FILE,
    CWI_WAIT_ALLOCATION,
    CWI_WAIT_FIRST_LAUNCH, /* the driver had a launch that `is_first` */
    CWI_WAIT_DRIVER,       /* it had any other command */
    CWI_WAIT_SCHEDULER,    /* the command had not been issued */
    CWI_WAIT_NO_WORK,
    CWI_WAIT_COUNT
} cwi_wait;

/* Its key in JSON, and what follows "waited for" in a sentence. */
const char *cwi_wait_name(cwi_wait wait);
const char *cwi_wait_label(cwi_wait wait);

/* The same in four groups, for `idle_seconds`. */
typedef enum cwi_cause {
    CWI_CAUSE_TRANSFER,
    CWI_CAUSE_DEPENDENCY,
    CWI_CAUSE_HOST,
    CWI_CAUSE_NO_WORK,
    CWI_CAUSE_COUNT
} cwi_cause;

typedef struct cwi_gap {
    uint64_t start;
    uint64_t end;
    size_t event; /* that was running, or did not start; or CWI_NO_EVENT */
    cwi_wait wait;
} cwi_gap;

/* `busy` and the times in `idle`, or in `waits`, add up to the length of the timeline. */
typedef struct cwi_usage {
    uint64_t launches; /* as in the statistics: a fused one counts for each of its tasks */
    uint64_t fused_launches;
    uint64_t busy;
    uint64_t idle[CWI_CAUSE_COUNT];
    uint64_t waits[CWI_WAIT_COUNT];
    uint64_t bytes_in;
    uint64_t bytes_out;
    uint64_t peak_bytes;
    uint64_t evicted_bytes;
    CWI_ARRAY(cwi_gap) gaps; /* in order */
} cwi_usage;

enum { CWI_MOST_STALLS = 12 };

/* One of the longest gaps. */
typedef struct cwi_stall {
    size_t place;
    cwi_gap gap;
} cwi_stall;

typedef struct cwi_traffic {
    uint64_t bytes;
    uint64_t transfers;
    uint64_t time;
} cwi_traffic;

/* Such as "device 0", and "host to device 0". */
cwi_phrase cwi_place_name(size_t place);
cwi_phrase cwi_link_name(size_t from, size_t to);

/* What was waited for, as a new string such as `the driver, before "step"`, or NULL. */
char *cwi_stall_text(const cwi_timeline *timeline, const cwi_stall *stall);

/* ---- Launches ---- */

/* The launches of one kernel, or of its tasks of one name. A library task's name is its kernel. */
typedef struct cwi_launch_row {
    cwi_word name;
    cwi_word kernel;
    cwi_word_list fused_tasks; /* if its launches are fused; those of a kernel's first launch */
    cwi_word_list fused_kernels;
    size_t longest; /* an event */
    uint64_t launches;
    uint64_t fused_launches; /* in `own_kernels` and `own_tasks` */
    uint64_t total;
    uint64_t least;
    uint64_t most;
    uint64_t predicted;
    uint64_t critical; /* its time on the critical path */
    uint64_t touched_bytes;

    /* A task counts each time that it runs. It may be both split and sliced. */
    uint64_t tasks;
    uint64_t split;
    uint64_t sliced;
    uint64_t unsplit[CWI_UNSPLIT_COUNT];
    uint64_t unfused[CWI_UNFUSED_COUNT]; /* and at CWI_FUSED, those that were */
} cwi_launch_row;

typedef CWI_ARRAY(cwi_launch_row) cwi_launch_rows;

/* A clause such as "it was too short to gain from it". */
const char *cwi_unsplit_label(cwi_unsplit reason);
const char *cwi_unfused_label(cwi_unfused reason);

/* For qsort: the most time first. */
int cwi_compare_launch_rows(const void *left, const void *right);

/* The tasks that each launch of a row carries out: one, unless it is fused. */
typedef struct cwi_members {
    const cwi_word *tasks;
    const cwi_word *kernels;
    size_t count;
} cwi_members;

cwi_members cwi_members_of(const cwi_timeline *timeline, const cwi_launch_row *row);

/* ---- Stages ---- */

typedef enum cwi_work_stage {
    CWI_STAGE_BUILD,
    CWI_STAGE_LOAD,
    CWI_STAGE_ALLOCATION,
    CWI_STAGE_UPLOAD,
    CWI_STAGE_KERNEL,
    CWI_STAGE_HOST_TASK,
    CWI_STAGE_COPY,
    CWI_STAGE_DOWNLOAD,
    CWI_STAGE_SAVE,
    CWI_STAGE_OTHER, /* the program's own spans */
    CWI_STAGE_COUNT  /* also the stage of what is no work */
} cwi_work_stage;

const char *cwi_stage_name(cwi_work_stage stage);

/* Events that overlap count in full. */
typedef struct cwi_stage_total {
    uint64_t events;
    uint64_t time;
} cwi_stage_total;

typedef struct cwi_item_row {
    size_t event;
    cwi_outcome outcome;
    uint64_t length;
    uint64_t stages[CWI_STAGE_COUNT];
    uint64_t waiting; /* with none of its events running */
} cwi_item_row;

/* All data of one name. */
typedef struct cwi_data_row {
    cwi_word name;
    uint64_t bytes_in;
    uint64_t bytes_out;
    uint64_t time; /* of those transfers */
    uint64_t evictions;
    uint64_t evicted_bytes;
} cwi_data_row;

/* ---- The whole ---- */

typedef struct cwi_event_facts {
    uint32_t kernel; /* of a launch: its rows */
    uint32_t task;
    uint32_t shape; /* the same for launches of one kernel and shape on one device */
    cwi_work_stage stage;
    bool is_critical;
    bool is_slice;
    bool is_first; /* of its `shape`, for which a driver may compile */
} cwi_event_facts;

typedef struct cwi_analysis {
    cwi_event_facts *facts; /* of each event */

    /* The chain of dependencies whose events take the longest in sum: the time that the run would
     * need with unlimited devices and no delay between events. */
    uint64_t critical_length;
    CWI_ARRAY(size_t) critical_path; /* first to last */

    cwi_usage usage[CWI_MAX_PLACES];
    cwi_traffic links[CWI_MAX_PLACES][CWI_MAX_PLACES]; /* [from][to] */
    cwi_stall stalls[CWI_MOST_STALLS];                 /* the longest first */
    size_t stall_count;

    CWI_ARRAY(const cwi_event *) launches; /* those of one task are together */
    cwi_launch_rows kernels;               /* these six have the most time first */
    cwi_launch_rows tasks;

    /* Above, fused launches have rows of their own. Here each counts as a launch of every member,
     * with an equal share of its times and bytes. */
    cwi_launch_rows own_kernels;
    cwi_launch_rows own_tasks;

    CWI_ARRAY(cwi_item_row) items;
    CWI_ARRAY(cwi_data_row) data;
    cwi_stage_total stages[CWI_STAGE_COUNT];
} cwi_analysis;

/* Fills a zeroed analysis, which is to be freed whatever the outcome. This and its steps below
 * return false if there was no memory. */
bool cwi_analyse(const cwi_timeline *timeline, cwi_analysis *analysis);
void cwi_analysis_free(cwi_analysis *analysis);

bool cwi_total_launches(const cwi_timeline *timeline, cwi_analysis *analysis);
bool cwi_total_members(const cwi_timeline *timeline, cwi_analysis *analysis);
bool cwi_total_stages(const cwi_timeline *timeline, cwi_analysis *analysis);
bool cwi_explain_idle_time(const cwi_timeline *timeline, cwi_analysis *analysis);

/* How many of `launches`, from `first` on, are of one task. */
size_t cwi_task_launch_count(const cwi_analysis *analysis, size_t first);

/* qsort, for an array that may be empty. */
#define CWI_SORT(array, compare)                                                                   \
    ((array).count > 1                                                                             \
         ? qsort((array).items, (array).count, sizeof(__typeof__(*(array).items)), compare)        \
         : (void)0)

#endif
