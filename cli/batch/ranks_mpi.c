/* The ranks of a command that was built with MPI. MPI's own handler ends them all on its errors. */
#include "batch/ranks.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static bool has_joined;
static int own;
static int count = 1;

bool ranks_start(problem *trouble)
{
    /* Outside a launcher, MPI would take a third of a second to find itself alone. */
    if (!getenv("OMPI_COMM_WORLD_SIZE") && !getenv("PMIX_RANK") && !getenv("PMI_SIZE")) {
        return true;
    }
    int level = 0;
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level) != MPI_SUCCESS) {
        return fail(trouble, OUTCOME_FAILED, "MPI did not start");
    }
    has_joined = true;
    MPI_Comm_rank(MPI_COMM_WORLD, &own);
    MPI_Comm_size(MPI_COMM_WORLD, &count);

    /* Under another MPI's launcher each process finds itself alone, and would run every item. */
    const char *launched = getenv("PMI_SIZE");
    if (count == 1 && launched && strcmp(launched, "1") != 0) {
        MPI_Finalize();
        return fail(trouble, OUTCOME_MISTAKE,
                    "this launcher does not suit the MPI that clweave was built with; use its "
                    "mpirun, or give each process --no-mpi and its own --shard I/N");
    }
    return true;
}

void ranks_end(void)
{
    if (has_joined) {
        MPI_Finalize();
    }
}

size_t ranks_own(void)
{
    return (size_t)own;
}

size_t ranks_count(void)
{
    return (size_t)count;
}

uint64_t ranks_most(uint64_t value)
{
    uint64_t most = value;
    if (count > 1) {
        MPI_Allreduce(&value, &most, 1, MPI_UINT64_T, MPI_MAX, MPI_COMM_WORLD);
    }
    return most;
}

void ranks_among_neighbours(uint64_t view, size_t *place, size_t *neighbours)
{
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm alike = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, own, MPI_INFO_NULL, &host);
    MPI_Comm_split(host, (int)(view % INT32_MAX), own, &alike);
    int rank = 0;
    int size = 1;
    MPI_Comm_rank(alike, &rank);
    MPI_Comm_size(alike, &size);
    MPI_Comm_free(&alike);
    MPI_Comm_free(&host);
    *place = (size_t)rank;
    *neighbours = (size_t)size;
}

void ranks_send(size_t to, const char *text)
{
    MPI_Send(text, (int)strlen(text), MPI_CHAR, (int)to, 0, MPI_COMM_WORLD);
}

char *ranks_receive(size_t *from)
{
    int has_come = 0;
    MPI_Status status;
    if (count > 1) {
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &has_come, &status);
    }
    if (!has_come) {
        return NULL;
    }
    int length = 0;
    MPI_Get_count(&status, MPI_CHAR, &length);
    char *text = allocate((size_t)length + 1, 1);
    MPI_Recv(text, length, MPI_CHAR, status.MPI_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    *from = (size_t)status.MPI_SOURCE;
    return text;
}
