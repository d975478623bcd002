/* The program whose digests are stored. Its sums are exact, so no library changes their bits. */
#include <mpi.h>

int main(int argc, char **argv)
{
    float part[6], sum[6];
    int rank, mine[2], all[4];
    MPI_Comm copy;
    MPI_Datatype every_other;
    MPI_Request request;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 6; i++)
        part[i] = 0.25F * (float)(i + 7 * rank + argc);
    MPI_Allreduce(part, sum, 6, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);

    MPI_Type_vector(3, 1, 2, MPI_FLOAT, &every_other);
    MPI_Type_commit(&every_other);
    MPI_Bcast(part, 1, every_other, 1, MPI_COMM_WORLD);
    MPI_Type_free(&every_other);

    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    mine[0] = rank;
    mine[1] = -rank - 5;
    MPI_Iallgather(mine, 2, MPI_INT, all, 2, MPI_INT, copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Reduce(rank ? part : MPI_IN_PLACE, part, 6, MPI_FLOAT, MPI_MAX, 0, copy);
    MPI_Comm_free(&copy);
    return MPI_Finalize();
}
