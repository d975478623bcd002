/* inter_ibcast_uses_wrong_root.c - on an intercommunicator, MPI_Ibcast works only from rank 0 of a group.
 *
 * The root sends to rank 0 of the other group, which should pass the data on. But that group broadcasts from
 * its rank that has the root's number.
 *
 * Shows: MPICH 4.0.2 and 5.0.2. Also MVAPICH 4.1, and on 4 ranks Intel MPI 2021.18.1.
 * When:  the root is not rank 0 of its group. Here it is the last of the even ranks. On 3 ranks it takes a
 *        type with holes, and on 5 MPICH 4.0.2 aborts, since the two odd ranks have no rank 2.
 *        "lopsided", on an even number of ranks: the last joins the even ones, and is the root.
 * Run:   mpicc inter_ibcast_uses_wrong_root.c && mpirun -n 4 ./a.out [holes|lopsided]
 * Exits: 1 or by an abort if the defect shows, 0 if not. Intel MPI hangs in "lopsided" on 8 ranks. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    int rank, size, data[3] = {0};
    MPI_Comm group, inter;
    MPI_Datatype two_ints;
    MPI_Request request;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    const char *variant = argc > 1 ? argv[1] : "";
    const int joins = strcmp(variant, "lopsided") == 0, stride = strcmp(variant, "holes") == 0 ? 2 : 1;
    const int receives = rank % 2 && !(joins && rank == size - 1), root = (size - 1) / 2 + joins;
    const int is_root = rank == (joins ? size - 1 : 2 * root);

    MPI_Comm_split(MPI_COMM_WORLD, receives, rank, &group);
    MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, !receives, 0, &inter);
    MPI_Type_vector(2, 1, stride, MPI_INT, &two_ints);
    MPI_Type_commit(&two_ints);
    data[0] = data[stride] = is_root ? 7 : 0;
    MPI_Ibcast(data, 1, two_ints, receives ? root : is_root ? MPI_ROOT : MPI_PROC_NULL, inter, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (receives)
        printf("from root %d, on rank %d: seen %d %d, right 7 7\n", root, rank, data[0], data[stride]);
    MPI_Type_free(&two_ints);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&group);
    MPI_Finalize();
    return receives && (data[0] != 7 || data[stride] != 7);
}
