/* legal_arguments_are_refused.c - a legal call returns an error.
 *
 *   empty_type    MPI_Ireduce_scatter_block, on a type of size 0
 *   reduce_init   a persistent reduce of nothing, with NULL for both buffers
 *   exscan        MPI_Exscan, with NULL for the receive buffer of rank 0, where it is not significant
 *   testall       MPI_Testall, on a persistent barrier
 *
 * Shows: the first two in Open MPI 4.1.4 and 5.0.11, and the others in MPICH 4.0.2 and 5.0.2. MVAPICH 4.1
 *        and Intel MPI 2021.18.1 are like MPICH.
 * When:  always.
 * Run:   mpicc legal_arguments_are_refused.c && mpirun -n 1 ./a.out empty_type|reduce_init|exscan|testall
 * Exits: 1 if the defect shows, 0 if not or if the library has no persistent collectives. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#if MPI_VERSION < 4 && defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
static void add_nothing(void *left, void *right, int *items, MPI_Datatype *type)
{
    (void)left, (void)right, (void)items, (void)type;
}

static int reduce_empty_type(void)
{
    int mine = 0, seen = 0;
    MPI_Datatype empty;
    MPI_Request request;
    MPI_Op op;

    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    MPI_Op_create(add_nothing, 1, &op);

    int code = MPI_Ireduce_scatter_block(&mine, &seen, 3, empty, op, MPI_COMM_WORLD, &request);
    if (code == MPI_SUCCESS)
        code = MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Op_free(&op);
    MPI_Type_free(&empty);
    return code;
}

static int create_empty_reduce(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int code = MPI_SUCCESS;

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    code = MPI_Reduce_init(NULL, NULL, 0, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
#elif defined(OMPI_HAVE_MPI_EXT_PCOLLREQ)
    code = MPIX_Reduce_init(NULL, NULL, 0, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
#endif
    if (code == MPI_SUCCESS && request != MPI_REQUEST_NULL)
        MPI_Request_free(&request);
    return code;
}

static int scan_into_null(void)
{
    int mine = 1, seen = 0, rank;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return MPI_Exscan(&mine, rank ? &seen : NULL, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static int test_persistent_barrier(void)
{
    int code = MPI_SUCCESS;

#if MPI_VERSION >= 4
    MPI_Request request;
    MPI_Status status = {0};

    MPI_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    for (int done = 0; !done && code == MPI_SUCCESS;)
        code = MPI_Testall(1, &request, &done, &status);
    if (code == MPI_SUCCESS)
        MPI_Request_free(&request);
#endif
    return code;
}

int main(int argc, char **argv)
{
    char message[MPI_MAX_ERROR_STRING];
    int length;

    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);

    const char *call = argc > 1 ? argv[1] : "empty_type";
    const int code = strcmp(call, "reduce_init") == 0 ? create_empty_reduce()
                     : strcmp(call, "exscan") == 0    ? scan_into_null()
                     : strcmp(call, "testall") == 0   ? test_persistent_barrier()
                                                      : reduce_empty_type();

    MPI_Error_string(code, message, &length);
    printf("the call returned: %s\n", message);
    MPI_Finalize();
    return code != MPI_SUCCESS;
}
