/* Fortran's types, 16-bit floats and large counts, wrong and legal. See cases.h. */
#include "tests/programs/cases.h"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

static void broadcast(int odd_count, MPI_Datatype odd_type, int count, MPI_Datatype type)
{
    MPI_Bcast(in, odd ? odd_count : count, odd ? odd_type : type, 0, WORLD);
}

static void real_against_integer(void)
{
    broadcast(2, MPI_REAL, 2, MPI_INTEGER);
}

static void pair_against_complex(void)
{
    broadcast(2, MPI_2REAL, 2, MPI_COMPLEX8);
}

static void small_integers(void)
{
    broadcast(4, MPI_INTEGER1, 2, MPI_INTEGER2);
}

static void real16_against_long_double(void)
{
    broadcast(2, MPI_REAL16, 2, MPI_LONG_DOUBLE);
}

/* Open MPI 5 can be built with an empty MPI_COMPLEX32. */
#if !defined OPEN_MPI || OMPI_MAJOR_VERSION < 5
#define HAS_COMPLEX32

static void two_real16_against_complex32(void)
{
    MPI_Datatype two;

    MPI_Type_contiguous(2, MPI_REAL16, &two);
    MPI_Type_commit(&two);
    broadcast(1, two, 1, MPI_COMPLEX32);
}
#endif

static void op_for_another_type(void)
{
    MPI_Allreduce(in, out, 2, MPI_REAL, odd ? MPI_MAXLOC : MPI_SUM, WORLD);
}

/* The library moves nothing in the first call, so only the watch could run past the buffer. */
static void after_a_count_beyond_the_buffer(void)
{
    MPI_Ibcast(in, 1 << 28, MPI_INT, 0, MPI_COMM_SELF, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    real_against_integer();
}

static void across_languages(void)
{
    broadcast(2, MPI_REAL, 2, MPI_FLOAT);
    broadcast(2, MPI_REAL8, 2, MPI_DOUBLE_PRECISION);
    broadcast(2, MPI_INTEGER2, 2, MPI_INT16_T);
    broadcast(2, MPI_COMPLEX16, 2, MPI_C_DOUBLE_COMPLEX);
    broadcast(2, MPI_2REAL, 2, pair_of(MPI_REAL, MPI_REAL));
}

static void fortrans_reductions(void)
{
    MPI_Allreduce(in, out, 2, MPI_2REAL, MPI_MAXLOC, WORLD);
    MPI_Allreduce(in, out, 2, MPI_2INTEGER, MPI_MINLOC, WORLD);
    MPI_Allreduce(in, out, 2, MPI_LOGICAL, MPI_LOR, WORLD);
    MPI_Allreduce(in, out, 2, MPI_INTEGER8, MPI_BXOR, WORLD);
    MPI_Allreduce(in, out, 2, MPI_DOUBLE_COMPLEX, MPI_PROD, WORLD);
    MPI_Allreduce(in, out, 2, MPI_REAL16, MPI_SUM, WORLD);
}

#ifdef MPIX_C_FLOAT16
static void f16_against_short(void)
{
    broadcast(4, MPIX_C_FLOAT16, 4, MPI_SHORT);
}

static void f16_in_a_row(void)
{
#if defined MPICH_NUMVERSION && MPICH_NUMVERSION < 50000000 /* 4.0 gives what is derived from it size 0 */
    broadcast(4, MPIX_C_FLOAT16, 4, MPIX_C_FLOAT16);
#else
    MPI_Datatype two;

    MPI_Type_contiguous(2, MPIX_C_FLOAT16, &two);
    MPI_Type_commit(&two);
    broadcast(2, two, 4, MPIX_C_FLOAT16);
#endif
}
#endif

#ifdef MPIX_BFLOAT16
static void bf16_against_f16(void)
{
    broadcast(4, MPIX_BFLOAT16, 4, MPIX_C_FLOAT16);
}
#endif

#ifdef CC_HAVE_MPI_LARGE_COUNTS
/* Cut to an int, it would be 8. */
static const MPI_Count past_int = ((MPI_Count)1 << 32) + 8;

static MPI_Datatype large_struct(MPI_Count ints, MPI_Count floats)
{
    MPI_Datatype type;

    MPI_Type_create_struct_c(2, (MPI_Count[]){ints, floats}, (MPI_Count[]){0, 16},
                             (MPI_Datatype[]){MPI_INT, MPI_FLOAT}, &type);
    MPI_Type_commit(&type);
    return type;
}

/* These two requests are never started, so no data moves. */
static void count_past_int(void)
{
    MPI_Bcast_init_c(in, odd ? past_int : 8, MPI_INT, 0, WORLD, MPI_INFO_NULL, &request);
}

static void type_past_int(void)
{
    MPI_Datatype type;

    MPI_Type_contiguous_c(odd ? past_int : 8, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Bcast_init(in, 1, type, 0, WORLD, MPI_INFO_NULL, &request);
}

static void large_struct_lengths(void)
{
    broadcast(1, large_struct(2, 1), 1, large_struct(1, 2));
}

static void both_widths(void)
{
    if (odd) {
        MPI_Allreduce_c(in, out, 8, MPI_INT, MPI_SUM, WORLD);
        MPI_Igatherv_c(in, 2, MPI_INT, out, (MPI_Count[]){2, 2, 2, 2}, (MPI_Aint[]){0, 4, 8, 12}, MPI_INT, 2,
                       WORLD, &request);
    } else {
        MPI_Allreduce(in, out, 8, MPI_INT, MPI_SUM, WORLD);
        MPI_Igatherv(in, 2, MPI_INT, NULL, NULL, NULL, MPI_INT, 2, WORLD, &request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void large_constructors(void)
{
    MPI_Datatype type;

    MPI_Type_vector_c(4, 2, 3, MPI_INT, &type);
    MPI_Type_commit(&type);
    broadcast(1, type, 8, MPI_INT);
    broadcast(2, large_struct(1, 1), 2, pair_of(MPI_INT, MPI_FLOAT));
}

static void nothing_past_int(void)
{
    MPI_Datatype empty;

    MPI_Type_contiguous_c(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    MPI_Ibcast_c(in, odd ? past_int : 3, empty, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
#endif

static const program_case cases[] = {
    {"real_against_integer", real_against_integer, "mismatch type 2"},
    {"pair_against_complex", pair_against_complex, "mismatch type 2"},
    {"small_integers", small_integers, "mismatch type 2"},
    {"real16_against_long_double", real16_against_long_double, "mismatch type 2"},
    {"op_for_another_type", op_for_another_type, "invalid-argument op 2"},
    {"after_a_count_beyond_the_buffer", after_a_count_beyond_the_buffer, "mismatch type 2"},
    {"across_languages", across_languages, NULL},
    {"fortrans_reductions", fortrans_reductions, NULL},
#ifdef HAS_COMPLEX32
    {"two_real16_against_complex32", two_real16_against_complex32, "mismatch type 2"},
#endif
#ifdef MPIX_C_FLOAT16
    {"f16_against_short", f16_against_short, "mismatch type 2"},
    {"f16_in_a_row", f16_in_a_row, NULL},
#endif
#ifdef MPIX_BFLOAT16
    {"bf16_against_f16", bf16_against_f16, "mismatch type 2"},
#endif
#ifdef CC_HAVE_MPI_LARGE_COUNTS
    {"count_past_int", count_past_int, "mismatch count 2"},
    {"type_past_int", type_past_int, "mismatch count 2"},
    {"large_struct_lengths", large_struct_lengths, "mismatch type 2"},
    {"both_widths", both_widths, NULL},
    {"large_constructors", large_constructors, NULL},
    {"nothing_past_int", nothing_past_int, NULL},
#endif
};

int main(int argc, char **argv)
{
    return run_cases(cases, sizeof cases / sizeof *cases, argc > 1 ? argv[1] : NULL, begin_world, end_world);
}
