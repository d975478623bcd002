#include "harness/backends/mpi/ulfm.h"

#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#ifdef OPEN_MPI
/* Open MPI 4's headers lack MPIX_ERR_PROC_FAILED. This is its value since 5.0. */
enum { PROCESS_FAILED = 75 };
#else
enum { PROCESS_FAILED = -1 };
#endif

static struct {
    int (*revoke)(MPI_Comm comm);
    int (*shrink)(MPI_Comm comm, MPI_Comm *shrunk);
    int (*agree)(MPI_Comm comm, int *flag);
} ulfm;

/* MPICH has the functions too, but its launcher ends the job when a rank dies. */
bool cc_mpi_has_ulfm(void)
{
    *(void **)&ulfm.revoke = dlsym(RTLD_DEFAULT, "MPIX_Comm_revoke");
    *(void **)&ulfm.shrink = dlsym(RTLD_DEFAULT, "MPIX_Comm_shrink");
    *(void **)&ulfm.agree = dlsym(RTLD_DEFAULT, "MPIX_Comm_agree");
    return PROCESS_FAILED >= 0 && ulfm.revoke && ulfm.shrink && ulfm.agree;
}

/* An agreement is a bitwise AND, so the least is found a bit at a time, from the top. */
static int agree_on_least(MPI_Comm comm, uint16_t *value)
{
    const uint16_t mine = *value;
    bool could_be_least = true;

    *value = 0;
    for (int bit = 15; bit >= 0; bit--) {
        int flag = !could_be_least || (mine >> bit & 1), error_class;
        const int code = ulfm.agree(comm, &flag);

        /* A new failure is reported, but the living have still agreed. */
        MPI_Error_class(code, &error_class);
        if (code != MPI_SUCCESS && error_class != PROCESS_FAILED)
            return code;
        *value |= (uint16_t)((flag & 1) << bit);
        could_be_least &= (flag & 1) == (mine >> bit & 1);
    }
    return MPI_SUCCESS;
}

static void find_survivors(MPI_Comm before, MPI_Comm after, bool *alive)
{
    MPI_Group old, new;
    int size;

    MPI_Comm_group(before, &old);
    MPI_Comm_group(after, &new);
    MPI_Group_size(old, &size);
    for (int rank = 0; rank < size; rank++) {
        int moved;

        MPI_Group_translate_ranks(old, 1, &rank, new, &moved);
        alive[rank] = moved != MPI_UNDEFINED;
    }
    MPI_Group_free(&old);
    MPI_Group_free(&new);
}

int cc_mpi_shrink(MPI_Comm *comm, bool *alive, uint16_t *step)
{
    MPI_Comm shrunk = MPI_COMM_NULL;
    int code = cc_mpi_has_ulfm() ? ulfm.revoke(*comm) : MPI_ERR_UNSUPPORTED_OPERATION;

    if (code == MPI_SUCCESS)
        code = ulfm.shrink(*comm, &shrunk);
    if (code != MPI_SUCCESS)
        return code;
    MPI_Comm_set_errhandler(shrunk, MPI_ERRORS_RETURN);
    find_survivors(*comm, shrunk, alive);
    MPI_Comm_free(comm);
    *comm = shrunk;
    return agree_on_least(shrunk, step);
}

/* The launcher's daemon starts them, so what was set for the ranks alone has to be set again. */
static int spawn(MPI_Comm comm, int newcomers, const json_t *setup, MPI_Comm *bridge)
{
    const json_t *names = json_object_get(setup, CC_KEY_FORWARD);
    char **words = cc_alloc(json_array_size(names) + 3, sizeof *words);
    size_t count = 0;

    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i)), *value = getenv(name);

        if (value)
            words[count++] = cc_format("%s=%s", name, value);
    }
    words[count++] = cc_copy_string(program_invocation_name);
    words[count++] = cc_copy_string(cc_json_get_text(setup, CC_KEY_ADDRESS));

    const int code =
        MPI_Comm_spawn("env", words, newcomers, MPI_INFO_NULL, 0, comm, bridge, MPI_ERRCODES_IGNORE);
    while (count)
        free(words[--count]);
    free(words);
    return code;
}

int cc_mpi_grow(MPI_Comm *comm, int newcomers, int rank, const json_t *setup)
{
    const bool is_new = *comm == MPI_COMM_NULL;
    MPI_Comm bridge = MPI_COMM_NULL, merged = MPI_COMM_NULL;
    int code = is_new ? MPI_Comm_get_parent(&bridge) : spawn(*comm, newcomers, setup, &bridge);

    if (code == MPI_SUCCESS)
        code = MPI_Comm_set_errhandler(bridge, MPI_ERRORS_RETURN);
    if (code == MPI_SUCCESS)
        code = MPI_Intercomm_merge(bridge, is_new, &merged);
    if (code == MPI_SUCCESS)
        code = MPI_Comm_set_errhandler(merged, MPI_ERRORS_RETURN);
    if (code != MPI_SUCCESS)
        return code;
    /* MPI_Finalize greets every member of each communicator that still joins two jobs, even a dead one. */
    if (!is_new)
        MPI_Comm_free(comm);
    code = MPI_Comm_split(merged, 0, rank, comm);
    MPI_Comm_free(&merged);
    MPI_Comm_free(&bridge);
    return code;
}
