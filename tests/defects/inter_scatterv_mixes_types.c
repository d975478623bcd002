/* inter_scatterv_mixes_types.c - on an intercommunicator, MPI_Scatterv takes the send counts for items of the
 * receive type.
 *
 * Shows: Open MPI 4.1.4 and 5.0.
 * When:  the two types differ in size.
 * Run:   mpicc inter_scatterv_mixes_types.c && mpirun -n 2 ./a.out
 * Exits: with MPI_ERR_TRUNCATE if the defect shows, 0 if not. */
#include <mpi.h>

int main(int argc, char **argv)
{
    const int sent[2] = {7, 8}, one = 1, start = 0;
    int rank, seen[2] = {0};
    MPI_Datatype pair;
    MPI_Comm inter;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - rank, 0, &inter);
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    MPI_Scatterv(sent, &one, &start, pair, seen, 2, MPI_INT, rank ? 0 : MPI_ROOT, inter);
    MPI_Finalize();
    return rank && (seen[0] != 7 || seen[1] != 8);
}
