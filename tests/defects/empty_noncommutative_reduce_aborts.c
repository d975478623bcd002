/* empty_noncommutative_reduce_aborts.c - a reduction of nothing aborts if its op is not commutative.
 *
 * Shows: MVAPICH 4.1.
 * When:  a blocking reduce or allreduce on two ranks or more, of a count of 0 or of items of size 0.
 * Run:   mpicc empty_noncommutative_reduce_aborts.c && mpirun -n 4 ./a.out reduce|allreduce
 * Exits: by a failed assertion if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

/* The left operand wins, which is associative but not commutative. */
/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature */
static void keep_left(void *left, void *right, int *count, MPI_Datatype *type)
{
    int size;

    MPI_Type_size(*type, &size);
    memcpy(right, left, (size_t)*count * (size_t)size);
}

int main(int argc, char **argv)
{
    int mine = 0, seen = 0;
    MPI_Datatype empty;
    MPI_Op op;

    MPI_Init(&argc, &argv);
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    MPI_Op_create(keep_left, 0, &op);
    if (argc > 1 && strcmp(argv[1], "reduce") == 0)
        MPI_Reduce(&mine, &seen, 1, empty, op, 0, MPI_COMM_WORLD);
    else
        MPI_Allreduce(&mine, &seen, 0, MPI_INT, op, MPI_COMM_WORLD);
    puts("the call returned");
    MPI_Op_free(&op);
    MPI_Type_free(&empty);
    MPI_Finalize();
    return 0;
}
