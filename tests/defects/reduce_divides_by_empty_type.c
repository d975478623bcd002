/* reduce_divides_by_empty_type.c - a reduction of items of size 0 divides by zero.
 *
 * Shows: Intel MPI 2021.18.1.
 * When:  a blocking reduce or allreduce with a commutative op, on some numbers of ranks from 3 up.
 * Run:   mpicc reduce_divides_by_empty_type.c && mpirun -n 3 ./a.out reduce|allreduce
 * Exits: by SIGFPE if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature */
static void add_nothing(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)left;
    (void)right;
    (void)count;
    (void)type;
}

int main(int argc, char **argv)
{
    int mine = 0, seen = 0;
    MPI_Datatype empty;
    MPI_Op op;

    MPI_Init(&argc, &argv);
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    MPI_Op_create(add_nothing, 1, &op);
    if (argc > 1 && strcmp(argv[1], "reduce") == 0)
        MPI_Reduce(&mine, &seen, 3, empty, op, 0, MPI_COMM_WORLD);
    else
        MPI_Allreduce(&mine, &seen, 3, empty, op, MPI_COMM_WORLD);
    puts("the call returned");
    MPI_Op_free(&op);
    MPI_Type_free(&empty);
    MPI_Finalize();
    return 0;
}
