/* Calls on 3 ranks that are easy to get wrong for `collcheck apply`. With an argument, it only compares the
 * bits of a short sum and a long one. Exits 1 if anything is wrong. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { RANKS = 3, ROOM = 40000, LONG = 1 << 19, COMMS = 70 };

static int rank;
static bool right = true;

static void expect(bool holds, const char *what)
{
    if (!holds && right)
        fprintf(stderr, "rank %d: wrong: %s\n", rank, what);
    right &= holds;
}

/* The same both ways, as a call in place needs. */
static int count_between(int a, int b, int round)
{
    return (a + b + round) % 3 ? round * round * round * (7 + 5 * a * b) + round : 0;
}

/* Blocks lie in falling order. Odd rounds receive into every other int, and each third is in place. */
static void exchange(int round, MPI_Datatype spaced)
{
    static int sent[RANKS * ROOM], received[2 * RANKS * ROOM];
    const int stride = 1 + round % 2;
    const bool in_place = round % 3 == 2;
    int counts[RANKS], places[RANKS];

    memset(received, 0, sizeof received);
    for (int peer = 0; peer < RANKS; peer++) {
        counts[peer] = count_between(rank, peer, round);
        places[peer] = (RANKS - 1 - peer) * ROOM;
        for (long i = 0; i < counts[peer]; i++)
            *(in_place ? &received[stride * (places[peer] + i)] : &sent[places[peer] + i]) =
                (int)i * 16 + rank * 4 + peer;
    }
    MPI_Alltoallv(in_place ? MPI_IN_PLACE : sent, // NOLINT(performance-no-int-to-ptr)
                  counts, places, MPI_INT, received, counts, places, stride == 1 ? MPI_INT : spaced,
                  MPI_COMM_WORLD);
    for (int peer = 0; peer < RANKS; peer++)
        for (int i = 0; i < stride * ROOM; i++)
            expect(received[stride * places[peer] + i] ==
                       (i % stride || i / stride >= counts[peer] ? 0 : i / stride * 16 + peer * 4 + rank),
                   "alltoallv");
}

static void reduce_oddly(void)
{
    struct {
        double value;
        int index, hole;
    } own = {rank, rank, rank}, best = {0, 0, -1};
    int one = 1, sum = 0;

    MPI_Allreduce(&own, &best, 1, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
    expect(best.index == RANKS - 1 && best.hole == -1, "a pair's hole");
    if (!rank)
        MPI_Type_set_name(MPI_INTEGER, "index");
    MPI_Allreduce(&one, &sum, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD);
#if MPI_VERSION >= 4
    if (rank)
        MPI_Allreduce_c(&sum, &one, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    else
#endif
        MPI_Allreduce(&sum, &one, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    expect(one == RANKS * RANKS, "a renamed type, or a large count");
}

static void use_many_communicators(void)
{
    MPI_Comm comms[COMMS];

    for (int i = 0, sum = 0; i < COMMS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        MPI_Allreduce(&i, &sum, 1, MPI_INT, MPI_SUM, comms[i]);
        expect(sum == RANKS * i, "a sum on a duplicate");
    }
    for (int i = 0; i < COMMS; i++)
        MPI_Comm_free(&comms[i]);
}

static void compare_bits(void)
{
    static float own[LONG], sums[LONG];
    float alone = 0;

    for (int i = 0; i < LONG; i++)
        own[i] = (const float[]){1e8F, -1e8F, 1}[rank];
    MPI_Allreduce(own, &alone, 1, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(own, sums, LONG, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < LONG; i++)
        expect(sums[i] == alone, "the bits of a long sum");
}

int main(int argc, char **argv)
{
    MPI_Datatype spaced;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    if (argc > 1) {
        compare_bits();
    } else {
        for (int round = 0; round < 12; round++)
            exchange(round, spaced);
        reduce_oddly();
        use_many_communicators();
    }
    MPI_Type_free(&spaced);
    MPI_Finalize();
    return !right;
}
