/* Collectives with twelve fast paths, each behind conditions that the sweep does not meet. They are right,
 * unless -DBUGS=MASK has the bit of a path. Its tests and ci/bench build it with instrumentation. */
#include <mpi.h>
#include <stdbool.h>

#ifndef BUGS
#define BUGS 0
#endif

/* A path sends the last item by itself, or forgets it. */
#define TAIL(path) (1 - (BUGS >> (path)&1))

typedef struct {
    int rank, ranks, size;
    long bytes;
} call;

static bool is_simple(MPI_Comm comm, MPI_Datatype type, int count, call *c)
{
    int is_inter;

    PMPI_Comm_test_inter(comm, &is_inter);
    PMPI_Comm_rank(comm, &c->rank);
    PMPI_Comm_size(comm, &c->ranks);
    PMPI_Type_size(type, &c->size);
    c->bytes = (long)count * c->size;
    return !is_inter &&
           (type == MPI_FLOAT || type == MPI_DOUBLE || type == MPI_INT32_T || type == MPI_INT8_T);
}

static const void *from(const void *send, long offset)
{
    return send == MPI_IN_PLACE ? send : (const char *)send + offset;
}

/* As a library's tuning does. */
static int row_of(long bytes)
{
    static const long limits[] = {512, 9000, 213000, 213256, 1500000};
    int row = 0;

    while (row < 5 && bytes >= limits[row])
        row++;
    return row;
}

/* -1 for the usual path. */
static int tail_of_allreduce(const call *c, int count, MPI_Datatype type, MPI_Op op, bool in_place)
{
    if (count == 77777)
        return TAIL(0);
    if (c->bytes >= 700000 && c->bytes < 700300)
        return TAIL(1);
    if (count % 384 == 383 && count > 100000)
        return TAIL(2);
    if (count % 997 == 13 && count % 101 == 7)
        return TAIL(3);
    if (type == MPI_DOUBLE && op == MPI_MAX && count == 4099 && in_place)
        return TAIL(4);
    if (c->ranks == 11 && count >= 100)
        return TAIL(5);
    if (count / c->ranks == 2500 && count % c->ranks == 4)
        return TAIL(6);
    if (row_of(c->bytes) == 3)
        return TAIL(7);
    return -1;
}

int MPI_Allreduce(const void *send, void *receive, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    call c;

    if (!is_simple(comm, type, count, &c) || c.size == 1)
        return PMPI_Allreduce(send, receive, count, type, op, comm);

    const int tail = tail_of_allreduce(&c, count, type, op, send == MPI_IN_PLACE);
    const long last = c.bytes - c.size;
    if (tail >= 0) {
        PMPI_Allreduce(send, receive, count - 1, type, op, comm);
        return PMPI_Allreduce(from(send, last), (char *)receive + last, tail, type, op, comm);
    }

    const int result = PMPI_Allreduce(send, receive, count, type, op, comm);
    if (c.rank == 4 && count == 31337)
        *(volatile char *)((char *)receive + c.size - 1) ^= (char)(!TAIL(8) << 6);
    return result;
}

static int tail_of_bcast(const call *c, int root)
{
    if (c->bytes == 123457)
        return TAIL(9);
    if (c->bytes * c->ranks >= 3000000 && c->bytes * c->ranks < 3000400 && c->ranks > 1)
        return TAIL(10);
    if (c->ranks == 7 && root == 5 && c->bytes > 50000 && c->bytes <= 50200)
        return TAIL(11);
    return -1;
}

/* The ranks may give different types, so they must agree on the path. */
int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    int is_inter;
    call c;

    PMPI_Comm_test_inter(comm, &is_inter);

    int all_simple = is_simple(comm, type, count, &c);
    if (!is_inter)
        PMPI_Allreduce(MPI_IN_PLACE, &all_simple, 1, MPI_INT, MPI_MIN, comm);

    const int tail = all_simple ? tail_of_bcast(&c, root) : -1;
    if (tail < 0)
        return PMPI_Bcast(buffer, count, type, root, comm);
    PMPI_Bcast(buffer, count - 1, type, root, comm);
    return PMPI_Bcast((char *)buffer + c.bytes - c.size, tail, type, root, comm);
}
