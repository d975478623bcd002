/* forced_iallgatherv_misplaces_blocks.c - forced algorithms of MPI_Iallgatherv that misplace blocks.
 *
 * Shows: MPICH 4.0.2. "gapped" also 5.0.2. All three also MVAPICH 4.1.
 * When:  "gapped", with tsp_brucks: the displacements leave gaps.
 *        "mixed", with tsp_recexch_doubling or tsp_recexch_halving: the two types differ in their holes.
 *        "shifted", with tsp_ring or tsp_brucks: the type has a lower bound, and the call crashes.
 * Run:   mpicc.mpich forced_iallgatherv_misplaces_blocks.c && MPIR_CVAR_DEVICE_COLLECTIVES=none \
 *            MPIR_CVAR_IALLGATHERV_INTRA_ALGORITHM=tsp_brucks mpirun.mpich -n 3 ./a.out gapped
 * Exits: not 0 if the defect shows. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { MOST_RANKS = 16, ROOM = 4 * MOST_RANKS, FAR = 1 << 26 };

static int memory[FAR + ROOM];

int main(int argc, char **argv)
{
    const char *way = argc > 1 ? argv[1] : "";
    const int gap = strcmp(way, "gapped") == 0, stride = strcmp(way, "mixed") == 0 ? 2 : 1,
              shift = strcmp(way, "shifted") == 0 ? FAR : 0;
    int counts[MOST_RANKS], places[MOST_RANKS], mine[4] = {0}, rank, size, wrong = 0;
    MPI_Datatype sent, received;
    MPI_Request request;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size > MOST_RANKS)
        MPI_Abort(MPI_COMM_WORLD, 2);
    MPI_Type_create_resized(MPI_INT, 0, stride * (MPI_Aint)sizeof(int), &sent);
    MPI_Type_create_indexed_block(1, 1, &shift, MPI_INT, &received);
    MPI_Type_commit(&sent);
    MPI_Type_commit(&received);
    for (int i = 0; i < size; i++) {
        counts[i] = 2;
        places[i] = i * (2 + gap);
    }
    mine[0] = mine[stride] = rank + 1;
    MPI_Iallgatherv(mine, 2, sent, memory, counts, places, received, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < ROOM; i++)
        wrong += memory[shift + i] != (i / (2 + gap) < size && i % (2 + gap) < 2 ? i / (2 + gap) + 1 : 0);
    printf("wrong ints in and after the buffer of rank %d: seen %d, right 0\n", rank, wrong);
    MPI_Type_free(&sent);
    MPI_Type_free(&received);
    MPI_Finalize();
    return wrong != 0;
}
