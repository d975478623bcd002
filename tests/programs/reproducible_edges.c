/* The reproducible library where the backend does not take it. Exits 0 if all holds, on any number of ranks.
 */
#include <collcheck/reproducible.h>

#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (void)(printf("line %d fails\n", __LINE__), MPI_Abort(MPI_COMM_WORLD, 1)))

int main(void)
{
    enum { LONG = 400001 };
    double one = 1, sum = 0, tiny[] = {1, 0x1p-60};
    int rank, size, stray = 0;
    MPI_Request wildcard;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Irecv(&stray, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &wildcard);

    CHECK(collcheck_allreduce(&one, &sum, rank > 0, 1, COLLCHECK_F64, MPI_COMM_WORLD) == MPI_ERR_ARG);
    CHECK(collcheck_allreduce(&one, &sum, 1, rank - 1, COLLCHECK_F64, MPI_COMM_WORLD) == MPI_ERR_ARG);
    CHECK(collcheck_allreduce(&one, &sum, 1, 1, (collcheck_float)9, MPI_COMM_WORLD) == MPI_ERR_ARG);
    CHECK(collcheck_allreduce(NULL, NULL, 0, 1, COLLCHECK_F64, MPI_COMM_WORLD) == MPI_SUCCESS);

    fesetround(FE_UPWARD);
    CHECK(collcheck_allreduce(rank ? NULL : tiny, &sum, 1, rank ? 0 : 2, COLLCHECK_F64, MPI_COMM_WORLD) ==
          MPI_SUCCESS);
    CHECK(sum == 1 && fegetround() == FE_UPWARD);
    fesetround(FE_TONEAREST);

    const size_t row = (size_t)size * LONG;
    double *rows = malloc(2 * row * sizeof *rows);
    for (size_t i = 0; i < 2 * row; i++)
        rows[i] = (double)(i % row);
    CHECK(collcheck_reduce_scatter(MPI_IN_PLACE, rows, LONG, 2, COLLCHECK_F64, MPI_COMM_WORLD) ==
          MPI_SUCCESS);
    for (size_t i = 0; i < LONG; i++)
        CHECK(rows[i] == 2.0 * size * (double)((size_t)rank * LONG + i));
    free(rows);

    MPI_Send(&size, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
    CHECK(stray == size);
    return MPI_Finalize();
}
