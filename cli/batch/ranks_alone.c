/* The single rank of a command that was built without MPI. */
#include "batch/ranks.h"

#include <stdlib.h>
#include <string.h>

bool ranks_start(problem *trouble)
{
    /* Each process would run every item. */
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    return !size || strcmp(size, "1") == 0 ||
           fail(trouble, OUTCOME_MISTAKE,
                "this clweave was built without MPI; build it with libopenmpi-dev installed, or "
                "give each process --no-mpi and its own --shard I/N");
}

void ranks_end(void)
{
}

size_t ranks_own(void)
{
    return 0;
}

size_t ranks_count(void)
{
    return 1;
}

uint64_t ranks_most(uint64_t value)
{
    return value;
}

void ranks_among_neighbours(uint64_t view, size_t *place, size_t *count)
{
    (void)view;
    *place = 0;
    *count = 1;
}

void ranks_send(size_t to, const char *text)
{
    (void)to;
    (void)text;
}

char *ranks_receive(size_t *from)
{
    *from = 0;
    return NULL;
}
