/* bugs_barrier.c - barriers that let a rank out early. */
#include "bug.h"

#include <unistd.h>

/* Only the largest power of two of the ranks is waited for; the rest are merely released. */
static int forgets_extra_ranks(const call *c)
{
    int core = c->size;

    if (is_power_of_two(c->size))
        return NOT_FIRED;
    while (!is_power_of_two(core))
        core--;
    if (c->rank == 0) {
        for (int r = 1; r < core; r++)
            PMPI_Recv(NULL, 0, MPI_BYTE, world_rank(c, r), 0, side_channel(), MPI_STATUS_IGNORE);
        for (int r = 1; r < c->size; r++)
            PMPI_Send(NULL, 0, MPI_BYTE, world_rank(c, r), 0, side_channel());
        return MPI_SUCCESS;
    }
    if (c->rank < core)
        PMPI_Send(NULL, 0, MPI_BYTE, world_rank(c, 0), 0, side_channel());
    return PMPI_Recv(NULL, 0, MPI_BYTE, world_rank(c, 0), 0, side_channel(), MPI_STATUS_IGNORE);
}

/* The schedule is built from a peer table that only a communicator like the world's has. */
static bool empty_schedule(call *c)
{
    int relation;

    PMPI_Comm_compare(c->comm, MPI_COMM_WORLD, &relation);
    if (relation == MPI_IDENT || relation == MPI_CONGRUENT)
        return false;
    c->comm = MPI_COMM_SELF;
    return true;
}

/* A timeout that is taken for success, on the smallest communicators. */
static int times_out_quietly(const call *c)
{
    if (c->size != 2)
        return NOT_FIRED;
    usleep(20000);
    return MPI_SUCCESS;
}

const bug barrier_bugs[] = {
    {"barrier_times_out_quietly", BARRIER, BLOCKING, .run = times_out_quietly},
    {"barrier_forgets_extra_ranks", BARRIER, BLOCKING, .run = forgets_extra_ranks},
    {"ibarrier_empty_schedule", BARRIER, NONBLOCKING, .post = empty_schedule},
    {0},
};
