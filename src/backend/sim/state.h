/* The state of a virtual backend, shared by the files that make it up. */
#ifndef CWI_BACKEND_SIM_STATE_H
#define CWI_BACKEND_SIM_STATE_H

#include "backend/queue.h"
#include "backend/sim/sim.h"

/* How many commands outside its queues a device works on at once. */
enum { CWI_SIM_DEVICE_WORKERS = 4 };

/* Something that runs one command at a time: a queue, or a worker. */
typedef struct cwi_sim_runner {
    struct cwi_sim_lane *lane;
    cwi_command_queue waiting; /* a worker takes from its lane's list instead */
    cwi_command *running;
    size_t units;      /* that `running` occupies */
    uint64_t finished; /* the sequence number of the last to finish */
    cwi_command_queue unreported;
} cwi_sim_runner;

/* A device, or the host. */
typedef struct cwi_sim_lane {
    cwi_sim_device device; /* with the defaults filled in */
    size_t group_items;    /* as in its cw_device */
    bool lost;
    size_t allocated_bytes;
    size_t free_units;
    double thread_free_at;
    double launcher_free_at;
    double link_free_at[2]; /* up, down */

    cwi_sim_runner queues[CWI_QUEUE_COUNT];
    unsigned startable; /* the queues with a command waiting and none running */
    unsigned favoured;  /* the queue that is first in line for compute units */

    cwi_command_queue unqueued;
    cwi_sim_runner *workers;
    unsigned worker_count;
} cwi_sim_lane;

/* A runner has at most one event of each kind. */
typedef struct cwi_sim_event {
    double time;
    cwi_sim_runner *runner;
    bool is_report;
} cwi_sim_event;

typedef struct cwi_sim {
    cwi_backend backend;
    cwi_sim_machine machine;
    cwi_backend *real; /* if set, it builds the programs, and commands take their predicted time */
    size_t copies;     /* of each real device */
    cwi_sim_lane *lanes; /* the devices, then the host */
    const char **kernel_names;

    double now;
    double core_free_at;
    cwi_sim_event *events; /* a binary heap, earliest first */
    size_t event_count;
} cwi_sim;

/* machine.c */
void cwi_sim_close(cwi_backend *backend);

/* clock.c */
void cwi_sim_submit(cwi_backend *backend, unsigned lane, cwi_command *commands);
cwi_command *cwi_sim_step(cwi_backend *backend);
double cwi_sim_now(cwi_backend *backend);

/* effects.c: carries out a command whose outcome is not set, and may set it. */
void cwi_sim_take_effect(cwi_sim *sim, cwi_sim_lane *lane, cwi_command *command);

#endif
