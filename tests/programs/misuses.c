/* Buffers, new communicators, threads and handles, as cases.h describes. */
#include "tests/programs/cases.h"

#include <malloc.h>

static void result_written(void)
{
    MPI_Iallreduce(in, out, 8, MPI_INT, MPI_MAX, WORLD, &request);
    if (odd)
        out[5] = 71;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void results_overlap(void)
{
    MPI_Iallreduce(in, out, 8, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Bcast(out + (odd ? 7 : 8), 8, MPI_INT, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void displacements_overlap(void)
{
    MPI_Allgatherv(in, 2, MPI_INT, out, twos, (int[]){12, 0, odd ? 11 : 8, 4}, MPI_INT, WORLD);
}

/* The allocator rounds up, so nothing else would show it. */
static void short_allocation(void)
{
    int *block = calloc(odd ? 4 : 5, sizeof *block);

    MPI_Allreduce(in, block, 5, MPI_INT, MPI_SUM, WORLD);
    free(block);
}

static void negative_colour(void)
{
    MPI_Comm_split(WORLD, odd ? -2 : 0, 0, &comm);
}

static void other_grid(void)
{
    MPI_Cart_create(WORLD, 2, (int[]){odd ? 4 : 2, odd ? 1 : 2}, (int[]){0, 0}, 0, &comm);
}

static void other_periods(void)
{
    MPI_Cart_create(WORLD, 2, twos, (int[]){0, odd}, 0, &comm);
}

static void no_grid(void)
{
    if (odd)
        MPI_Cart_shift(WORLD, 0, 1, &out[0], &out[1]);
}

static void *barrier(void *unused)
{
    MPI_Barrier(WORLD);
    return unused;
}

static void two_threads(void)
{
    pthread_t other;

    if (odd)
        pthread_create(&other, NULL, barrier, NULL);
    usleep(odd ? 200000 : 800000);
    MPI_Barrier(WORLD);
    if (odd)
        pthread_join(other, NULL);
    else
        MPI_Barrier(WORLD);
}

static void threads_in_turn(void)
{
    pthread_t other;

    pthread_create(&other, NULL, barrier, NULL);
    pthread_join(other, NULL);
    MPI_Barrier(WORLD);
}

static void results_interleave(void)
{
    MPI_Datatype every_other;
    MPI_Request both[2];

    MPI_Type_vector(4, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    for (int i = 0; i < 2; i++)
        MPI_Ibcast(out + i, 1, every_other, i, WORLD, &both[i]);
    MPI_Waitall(2, both, (MPI_Status[2]){{0}});
    MPI_Type_free(&every_other);
}

static void allocation_grows(void)
{
    int *block = malloc(sizeof *block), *grown = realloc(block, 5 * sizeof *block);

    MPI_Allreduce(in, grown, 5, MPI_INT, MPI_SUM, WORLD);
    free(grown);
}

static void slack_is_used(void)
{
    char *block = malloc(10);
    const int bytes = malloc_usable_size(block) < 16 ? 10 : 16;

    MPI_Bcast(memset(block, 0, (size_t)bytes), bytes, MPI_BYTE, 0, WORLD);
    free(block);
}

static void short_for_structs(void)
{
    MPI_Datatype pair = pair_of(MPI_DOUBLE, MPI_DOUBLE);
    double *block = calloc(odd ? 7 : 8, sizeof *block);

    MPI_Bcast(block, 4, pair, 2, WORLD);
    free(block);
}

static void errors_are_handled(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; odd && i < 3; i++)
        if (MPI_Bcast(in, 1, MPI_INT, 9, WORLD) == MPI_SUCCESS)
            abort();
    MPI_Barrier(WORLD);
}

static void leaks(void)
{
    for (int i = 0; i < 3; i++)
        MPI_Comm_dup(WORLD, &comm);
}

static const program_case cases[] = {
    {"results_overlap", results_overlap, "buffer-changed buffer 2"},
    {"other_periods", other_periods, "mismatch arguments 2"},
    {"result_written", result_written, "buffer-changed buffer 2"},
    {"no_grid", no_grid, "invalid-argument communicator 2"},
    {"displacements_overlap", displacements_overlap, "invalid-argument displacement 2"},
    {"negative_colour", negative_colour, "invalid-argument arguments 2"},
    {"short_allocation", short_allocation, "invalid-argument buffer 2"},
    {"other_grid", other_grid, "mismatch arguments 2"},
    {"two_threads", two_threads, "invalid-argument thread 2"},
    {"short_for_structs", short_for_structs, "invalid-argument buffer 2"},
    {"slack_is_used", slack_is_used, NULL},
    {"threads_in_turn", threads_in_turn, NULL},
    {"results_interleave", results_interleave, NULL},
    {"allocation_grows", allocation_grows, NULL},
    {"errors_are_handled", errors_are_handled, NULL},
    {"leaks", leaks, NULL},
};

static void begin(void)
{
    start(MPI_THREAD_MULTIPLE);
}

int main(int argc, char **argv)
{
    return run_cases(cases, sizeof cases / sizeof *cases, argc > 1 ? argv[1] : NULL, begin, end_world);
}
