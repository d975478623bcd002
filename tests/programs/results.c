/* Correct programs for `watch --verify`, on any number of ranks.
 *
 * `results steady STEPS COUNT` repeats a float sum, an integer sum and an alltoall.
 * `results mixed CALLS LARGEST_COUNT [SEED]` draws each call's collective, type, op, count and kind of data.
 * `results plain` does the same without what some algorithms crash on: derived types, and MPI_IN_PLACE in a
 * reduce or a reduce-scatter. */
#include "tests/programs/common.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

enum { LARGEST_ELEMENT = 32, MOST_RANKS = 64 };

typedef enum { ORDINARY, CANCELLING, WIDE, HUGE_VALUES, TINY, NOT_FINITE, FAMILIES } family;

typedef struct {
    MPI_Datatype type;
    int scalar_bytes, scalars;
    bool is_float;
} element;

static int size;
static bool is_plain;
static uint64_t shared_state, own_state;
static char *input, *output;

static uint64_t next(uint64_t *state)
{
    uint64_t z = *state += 0x9E3779B97F4A7C15;

    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
}

/* All ranks draw the same. */
static int agreed(int choices)
{
    return (int)(next(&shared_state) % (uint64_t)choices);
}

static double unit(uint64_t *state)
{
    return (double)(int64_t)next(state) * 0x1p-63;
}

static long double draw_float(family f, int bytes, uint64_t *common)
{
    const int top = bytes == 4 ? FLT_MAX_EXP : bytes == 8 ? DBL_MAX_EXP : LDBL_MAX_EXP;
    const long double own = unit(&own_state), special[] = {INFINITY, -INFINITY, NAN, -NAN, -0.0, 0};
    const int choice = (int)(next(&own_state) >> 40);

    switch (f) {
    case CANCELLING:
        return ldexpl(unit(common), 20) * (rank % 2 ? -1 : 1) + own;
    case WIDE:
        return ldexpl(own, choice % top - top / 2);
    case HUGE_VALUES:
        return ldexpl(own, top - choice % 4);
    case TINY:
        return ldexpl(own, -top - choice % 30 + 6);
    case NOT_FINITE:
        return choice % 50 < 6 ? special[choice % 50] : own;
    default:
        return own;
    }
}

static void fill(char *buffer, element e, int count, family f)
{
    uint64_t common = next(&shared_state);

    for (char *at = buffer; at < buffer + (size_t)count * (size_t)(e.scalars * e.scalar_bytes);
         at += e.scalar_bytes) {
        const long double value = e.is_float ? draw_float(f, e.scalar_bytes, &common) : 0;
        const uint64_t bits = f == HUGE_VALUES ? next(&own_state) : next(&own_state) % 3;

        if (!e.is_float)
            memcpy(at, &bits, (size_t)e.scalar_bytes);
        else if (e.scalar_bytes == 4)
            *(float *)at = (float)value;
        else if (e.scalar_bytes == 8)
            *(double *)at = (double)value;
        else
            *(long double *)at = value;
    }
}

static element draw_element(void)
{
    const element all[] = {{MPI_FLOAT, 4, 1, true},
                           {MPI_FLOAT, 4, 1, true},
                           {MPI_DOUBLE, 8, 1, true},
                           {MPI_DOUBLE, 8, 1, true},
                           {MPI_LONG_DOUBLE, sizeof(long double), 1, true},
                           {MPI_C_FLOAT_COMPLEX, 4, 2, true},
                           {MPI_C_DOUBLE_COMPLEX, 8, 2, true},
                           {MPI_INT, 4, 1, false},
                           {MPI_INT64_T, 8, 1, false},
                           {MPI_UINT32_T, 4, 1, false},
                           {MPI_INT16_T, 2, 1, false},
                           {MPI_UINT8_T, 1, 1, false}};

    return all[agreed(sizeof all / sizeof *all)];
}

static MPI_Op draw_op(element e)
{
    const MPI_Op all[] = {MPI_SUM, MPI_SUM, MPI_SUM,  MPI_SUM,  MPI_PROD,
                          MPI_MAX, MPI_MIN, MPI_BXOR, MPI_BAND, MPI_LOR};

    return all[agreed(e.scalars == 2 ? 5 : e.is_float ? 7 : 10)];
}

static void draw_counts(int count, int *counts, int *starts)
{
    for (int i = 0, start = 0; i < size; start += counts[i++]) {
        counts[i] = agreed(count + 1);
        starts[i] = start;
    }
}

static void reduce(element e, int count, family f)
{
    const int which = agreed(9), root = agreed(size);
    const bool in_place =
        agreed(3) == 0 && (which != 4 || rank == root) && !(is_plain && (which == 4 || which >= 7));
    const void *from = in_place ? MPI_IN_PLACE : input;
    MPI_Op op = draw_op(e);
    int counts[MOST_RANKS], starts[MOST_RANKS];

    draw_counts(count, counts, starts);
    fill(in_place ? output : input, e, which >= 7 ? count * size : count, f);
    if (which < 3)
        MPI_Allreduce(from, output, count, e.type, op, WORLD);
    else if (which == 3)
        MPI_Iallreduce(from, output, count, e.type, op, WORLD, &request);
    else if (which == 4)
        MPI_Reduce(from, output, count, e.type, op, root, WORLD);
    else if (which == 5)
        MPI_Scan(from, output, count, e.type, op, WORLD);
    else if (which == 6)
        MPI_Exscan(from, output, count, e.type, op, WORLD);
    else if (which == 7)
        MPI_Reduce_scatter_block(from, output, count, e.type, op, WORLD);
    else
        MPI_Reduce_scatter(from, output, counts, e.type, op, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* In half of these, the receiver takes a block as one item with holes. */
static void move(element e, int count, family f)
{
    const int which = agreed(8), root = agreed(size), is_cut = !is_plain && agreed(2);
    const int items = is_cut ? 1 : count;
    MPI_Datatype type = e.type;
    int counts[MOST_RANKS], starts[MOST_RANKS];

    draw_counts(count, counts, starts);
    fill(input, e, count * size, f);
    if (is_cut) {
        MPI_Type_vector(count, 1, 2, e.type, &type);
        MPI_Type_commit(&type);
    }
    if (which == 0)
        MPI_Bcast(input, count, e.type, root, WORLD);
    else if (which == 1)
        MPI_Gather(input, count, e.type, output, items, type, root, WORLD);
    else if (which == 2)
        MPI_Scatter(input, count, e.type, output, items, type, root, WORLD);
    else if (which == 3)
        MPI_Allgather(input, count, e.type, output, items, type, WORLD);
    else if (which == 4)
        MPI_Alltoall(input, count, e.type, output, items, type, WORLD);
    else if (which == 5)
        MPI_Ialltoall(input, count, e.type, output, items, type, WORLD, &request);
    else if (which == 6)
        MPI_Allgatherv(MPI_IN_PLACE, 0, e.type, input, counts, starts, e.type, WORLD);
    else
        MPI_Scatterv(input, counts, starts, e.type, output, counts[rank], e.type, root, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (is_cut)
        MPI_Type_free(&type);
}

static void mixed_call(int largest)
{
    const element e = draw_element();
    const int count = 1 + agreed(agreed(50) ? agreed(2) ? 16 : largest / 32 + 1 : largest);
    const family f = (family)agreed(FAMILIES);

    (agreed(4) ? reduce : move)(e, count, f);
}

static void steady_step(int count)
{
    fill(input, (element){MPI_FLOAT, 4, 1, true}, count, ORDINARY);
    MPI_Allreduce(input, output, count, MPI_FLOAT, MPI_SUM, WORLD);
    MPI_Allreduce(input, output, count, MPI_INT, MPI_SUM, WORLD);
    MPI_Alltoall(input, count / size, MPI_FLOAT, output, count / size, MPI_FLOAT, WORLD);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;

    const long rounds = strtol(argv[2], NULL, 10);
    const int count = (int)strtol(argv[3], NULL, 10);
    start(MPI_THREAD_SINGLE);
    MPI_Comm_size(WORLD, &size);
    is_plain = strcmp(argv[1], "plain") == 0;
    shared_state = argc > 4 ? strtoull(argv[4], NULL, 10) : 1;
    own_state = next(&shared_state) + ((uint64_t)rank << 32);
    input = calloc((size_t)(count + 16) * (size_t)size, LARGEST_ELEMENT);
    output = calloc((size_t)(count + 16) * (size_t)size, LARGEST_ELEMENT);
    for (long i = 0; size <= MOST_RANKS && i < rounds; i++)
        (strcmp(argv[1], "steady") == 0 ? steady_step : mixed_call)(count);
    free(input);
    free(output);
    MPI_Finalize();
    return size > MOST_RANKS;
}
