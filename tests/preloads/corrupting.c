/* Spoils one element in one call. CORRUPT is "HOW CALL ELEMENT", and calls are counted for each function. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The element, or -1 if this is not the call. */
static long chosen(const char *how, long call)
{
    const char *plan = getenv("CORRUPT");
    char *rest = NULL;

    if (!plan || strncmp(plan, how, strlen(how)) != 0 || strtol(plan + strlen(how), &rest, 10) != call)
        return -1;
    return strtol(rest, NULL, 10);
}

static bool is_rank(MPI_Comm comm, int wanted)
{
    int rank;

    PMPI_Comm_rank(comm, &rank);
    return rank == wanted;
}

int MPI_Allreduce(const void *send, void *receive, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    static long of_floats, of_others;
    const int result = PMPI_Allreduce(send, receive, count, type, op, comm);
    const long call = type == MPI_FLOAT ? ++of_floats : ++of_others;
    long at;

    if (type == MPI_FLOAT && (at = chosen("low_bit", call)) >= 0 && is_rank(comm, 1))
        ((unsigned char *)receive)[at * 4] ^= 1;
    if (type == MPI_FLOAT && (at = chosen("halved", call)) >= 0)
        ((float *)receive)[at] /= 2;
    if (type == MPI_INT && (at = chosen("off_by_one", call)) >= 0)
        ((int *)receive)[at]++;
    return result;
}

int MPI_Alltoall(const void *send, int send_count, MPI_Datatype send_type, void *receive, int receive_count,
                 MPI_Datatype receive_type, MPI_Comm comm)
{
    static long calls;
    const int result = PMPI_Alltoall(send, send_count, send_type, receive, receive_count, receive_type, comm);
    const long at = chosen("moved_bit", ++calls);

    if (at >= 0 && is_rank(comm, 1))
        ((unsigned char *)receive)[at * 4] ^= 1;
    return result;
}
