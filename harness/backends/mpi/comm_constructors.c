#include "harness/backends/mpi/comm_constructors.h"

#include "harness/backends/mpi/sessions.h"
#include "harness/backends/mpi/topologies.h"
#include "harness/worker/current_function.h"
#include "support/assert.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

typedef int constructor(const cc_comm *comm, MPI_Comm parent, MPI_Comm *handle);

static int by_split(const cc_comm *comm, MPI_Comm parent, MPI_Comm *handle)
{
    return CC_NAMED_CALL(MPI_Comm_split, parent, 0, comm->rank, handle);
}

static int by_group(const cc_comm *comm, MPI_Comm parent, MPI_Comm *handle)
{
    int *ranks = cc_alloc((size_t)comm->size, sizeof *ranks);
    MPI_Group everyone, members;

    for (int i = 0; i < comm->size; i++)
        while (comm->parent->members[ranks[i]] != comm->members[i])
            ranks[i]++;
    MPI_Comm_group(parent, &everyone);
    MPI_Group_incl(everyone, comm->size, ranks, &members);

    const int code = CC_NAMED_CALL(MPI_Comm_create, parent, members, handle);
    MPI_Group_free(&members);
    MPI_Group_free(&everyone);
    free(ranks);
    return code;
}

static int by_dup(const cc_comm *comm, MPI_Comm parent, MPI_Comm *handle)
{
    (void)comm;
    return CC_NAMED_CALL(MPI_Comm_dup, parent, handle);
}

static int by_idup(const cc_comm *comm, MPI_Comm parent, MPI_Comm *handle)
{
    MPI_Request request;

    (void)comm;
    cc_enter_function("MPI_Comm_idup");

    const int code = MPI_Comm_idup(parent, handle, &request);
    return cc_leave_function(code == MPI_SUCCESS ? MPI_Wait(&request, MPI_STATUS_IGNORE) : code);
}

static int as_grid(const cc_comm *comm, MPI_Comm parent, MPI_Comm *handle)
{
    int lengths[2] = {0, 0};

    MPI_Dims_create(comm->size, 2, lengths);
    return CC_NAMED_CALL(MPI_Cart_create, parent, 2, lengths, (const int[]){true, false}, false, handle);
}

static int as_ring(const cc_comm *comm, MPI_Comm parent, MPI_Comm *handle)
{
    const int before = (comm->rank + comm->size - 1) % comm->size, after = (comm->rank + 1) % comm->size,
              weight = 1;

    return CC_NAMED_CALL(MPI_Dist_graph_create_adjacent, parent, 1, &before, &weight, 1, &after, &weight,
                         MPI_INFO_NULL, false, handle);
}

static int derive(const cc_comm *comm, MPI_Comm *handle)
{
    static constructor *const reordering[] = {by_split, by_group}, *const copying[] = {by_dup, by_idup,
                                                                                       as_grid, as_ring};

    CC_ASSERT(comm->parent && comm->parent->size == comm->size);

    const bool copies = memcmp(comm->members, comm->parent->members, (size_t)comm->size * sizeof(int)) == 0;
    constructor *make = copies ? copying[comm->variant % CC_COUNT_OF(copying)]
                               : reordering[comm->variant % CC_COUNT_OF(reordering)];
    return make(comm, *(MPI_Comm *)comm->parent->handle, handle);
}

static int of_members(MPI_Comm everyone, const cc_comm *comm, MPI_Comm *handle)
{
    MPI_Group all, members;

    MPI_Comm_group(everyone, &all);
    MPI_Group_incl(all, comm->size, comm->members, &members);

    const int code = CC_NAMED_CALL(MPI_Comm_create_group, everyone, members, (int)comm->generation, handle);
    MPI_Group_free(&members);
    MPI_Group_free(&all);
    return code;
}

static int as_intercomm(const cc_comm *comm, MPI_Comm parent, MPI_Comm *handle)
{
    const bool in_first = comm->rank < comm->structure.first_group;
    MPI_Comm group;
    int code = CC_NAMED_CALL(MPI_Comm_split, parent, in_first, comm->rank, &group);

    if (code != MPI_SUCCESS)
        return code;
    code = CC_NAMED_CALL(MPI_Intercomm_create, group, 0, parent, in_first ? comm->structure.first_group : 0,
                         0, handle);
    CC_NAMED_CALL(MPI_Comm_free, &group);
    return code;
}

static int returning_errors(int code, const MPI_Comm *handle)
{
    return code == MPI_SUCCESS ? MPI_Comm_set_errhandler(*handle, MPI_ERRORS_RETURN) : code;
}

int cc_mpi_make_comm(MPI_Comm everyone, const cc_comm *comm, MPI_Comm *handle)
{
    const cc_comm_structure *structure = &comm->structure;
    int code = returning_errors(comm->variant             ? derive(comm, handle)
                                : structure->from_session ? cc_mpi_comm_from_session(comm, handle)
                                                          : of_members(everyone, comm, handle),
                                handle);

    if (code != MPI_SUCCESS || (!structure->first_group && !structure->has_topology))
        return code;

    MPI_Comm plain = *handle;
    code = (structure->first_group ? as_intercomm : cc_mpi_add_topology)(comm, plain, handle);
    CC_NAMED_CALL(MPI_Comm_free, &plain);
    return returning_errors(code, handle);
}
