/* call.c - the questions that triggers ask about a call. */
#include "call.h"

#include <limits.h>

size_t side_bytes(const side *s)
{
    int size = 0;

    if (s->count > 0)
        PMPI_Type_size(s->type, &size);
    return (size_t)size * (size_t)s->count;
}

bool is_in_place(const call *c)
{
    const void *marker = MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr): MPICH's definition */

    return c->send.buf == marker || c->recv.buf == marker;
}

bool is_power_of_two(int n)
{
    return (n & (n - 1)) == 0;
}

bool is_predefined(MPI_Datatype type)
{
    int integers, addresses, types, combiner;

    PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
    return combiner == MPI_COMBINER_NAMED;
}

bool is_commutative(MPI_Op op)
{
    int commutes;

    PMPI_Op_commutative(op, &commutes);
    return commutes;
}

bool is_real(MPI_Datatype type)
{
    return type == MPI_FLOAT || type == MPI_DOUBLE;
}

bool has_holes(MPI_Datatype type)
{
    MPI_Aint lb, extent;
    int size;

    PMPI_Type_get_extent(type, &lb, &extent);
    PMPI_Type_size(type, &size);
    return !is_predefined(type) && extent > size; /* a pair type's padding is fair game */
}

bool has_lower_bound(MPI_Datatype type)
{
    MPI_Aint lb, true_lb, extent;

    PMPI_Type_get_extent(type, &lb, &extent);
    PMPI_Type_get_true_extent(type, &true_lb, &extent);
    return lb != 0 || true_lb != 0;
}

int world_rank(const call *c, int rank)
{
    MPI_Group group, world;
    int translated;

    PMPI_Comm_group(c->comm, &group);
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_translate_ranks(group, 1, &rank, world, &translated);
    PMPI_Group_free(&group);
    PMPI_Group_free(&world);
    return translated;
}

bool is_reordered(const call *c)
{
    for (int r = 1; r < c->size; r++)
        if (world_rank(c, r) < world_rank(c, r - 1))
            return true;
    return false;
}

bool counts_are_uneven(const side *s, int size)
{
    for (int r = 1; r < size; r++)
        if (s->counts[r] != s->counts[0])
            return true;
    return false;
}

bool some_counts_are_zero(const side *s, int size)
{
    int zeros = 0;

    for (int r = 0; r < size; r++)
        zeros += s->counts[r] == 0;
    return zeros > 0 && zeros < size;
}

bool displs_descend(const side *s, int size)
{
    int previous = INT_MIN;

    for (int r = 0; r < size; r++) {
        if (s->counts[r] == 0)
            continue;
        if (s->displs[r] < previous)
            return true;
        previous = s->displs[r];
    }
    return false;
}
