/* threads_swap_own_blocks.c - a block that a rank sends to itself arrives in another thread's call.
 *
 * Shows: MVAPICH 4.1.
 * When:  two threads make a collective at once, each on a communicator of its own, and the library sends the
 *        rank's own block as a message. It is a race, so this program tries for up to 30 s.
 * Run:   mpicc -pthread threads_swap_own_blocks.c && mpirun -n 1 ./a.out
 * Exits: 1 if the defect shows, 0 if not or if the library has no MPI_THREAD_MULTIPLE. */
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 2, NEIGHBOURS = 4, COUNT = 11, CALLS = 200, SECONDS = 30 };

static MPI_Comm tori[THREADS];
static atomic_int strays;

static void *exchange(void *torus)
{
    const int thread = (int)((MPI_Comm *)torus - tori);
    struct {
        double value;
        int index;
    } mine[COUNT] = {{0, thread}}, seen[NEIGHBOURS][COUNT];

    for (int call = 0; call < CALLS; call++) {
        MPI_Neighbor_allgather(mine, COUNT, MPI_DOUBLE_INT, seen, COUNT, MPI_DOUBLE_INT, tori[thread]);
        for (int i = 0; i < NEIGHBOURS; i++)
            strays += seen[i][0].index != thread;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    int level;
    pthread_t other;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    for (int i = 0; i < THREADS; i++)
        MPI_Cart_create(MPI_COMM_SELF, 2, (const int[]){1, 1}, (const int[]){1, 1}, 0, &tori[i]);

    const double end = MPI_Wtime() + SECONDS;
    while (level == MPI_THREAD_MULTIPLE && !strays && MPI_Wtime() < end) {
        if (pthread_create(&other, NULL, exchange, &tori[1]) != 0)
            abort();
        exchange(&tori[0]);
        pthread_join(other, NULL);
    }
    printf("blocks of the other thread: seen %d, right 0\n", strays);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&tori[i]);
    MPI_Finalize();
    return strays != 0;
}
