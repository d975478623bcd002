#include "harness/backends/mpi/sessions.h"

#include "harness/worker/current_function.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* An MPI 3 header has no MPI_Session, but all of a library's handles are alike. */
typedef MPI_Group session_handle;

static struct {
    int (*init)(MPI_Info, MPI_Errhandler, session_handle *);
    int (*group_from_set)(session_handle, const char *, MPI_Group *);
    int (*comm_from_group)(MPI_Group, const char *, MPI_Info, MPI_Errhandler, MPI_Comm *);
    int (*finalize)(session_handle *);
    session_handle handle;
    bool is_started;
} session;

static bool find_functions(void)
{
    *(void **)&session.init = dlsym(RTLD_DEFAULT, "MPI_Session_init");
    *(void **)&session.group_from_set = dlsym(RTLD_DEFAULT, "MPI_Group_from_session_pset");
    *(void **)&session.comm_from_group = dlsym(RTLD_DEFAULT, "MPI_Comm_create_from_group");
    *(void **)&session.finalize = dlsym(RTLD_DEFAULT, "MPI_Session_finalize");
    return session.init && session.group_from_set && session.comm_from_group && session.finalize;
}

/* Open MPI needs PMIx's groups for them, which Slurm's own PMIx server lacks. */
static bool launcher_refuses(void)
{
    session_handle trial;
    MPI_Group alone;
    MPI_Comm comm;
    int error_class = MPI_SUCCESS;

    if (!getenv("SLURM_STEP_ID") || session.init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &trial) != MPI_SUCCESS)
        return false;
    if (session.group_from_set(trial, "mpi://SELF", &alone) == MPI_SUCCESS) {
        char tag[32];

        snprintf(tag, sizeof tag, "collcheck-%d", (int)getpid());

        const int code = session.comm_from_group(alone, tag, MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
        if (code == MPI_SUCCESS)
            MPI_Comm_free(&comm);
        MPI_Error_class(code, &error_class);
        MPI_Group_free(&alone);
    }
    session.finalize(&trial);
    return error_class == MPI_ERR_UNSUPPORTED_OPERATION;
}

bool cc_mpi_has_sessions(void)
{
    return find_functions() && !launcher_refuses();
}

int cc_mpi_comm_from_session(const cc_comm *comm, MPI_Comm *handle)
{
    MPI_Group everyone, members;

    if (!find_functions())
        return MPI_ERR_UNSUPPORTED_OPERATION;

    int code =
        session.is_started ? MPI_SUCCESS : session.init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session.handle);
    session.is_started = code == MPI_SUCCESS;
    if (code == MPI_SUCCESS)
        code = session.group_from_set(session.handle, "mpi://WORLD", &everyone);
    if (code != MPI_SUCCESS)
        return code;
    MPI_Group_incl(everyone, comm->size, comm->members, &members);
    cc_enter_function("MPI_Comm_create_from_group");
    code = cc_leave_function(
        session.comm_from_group(members, "collcheck", MPI_INFO_NULL, MPI_ERRORS_RETURN, handle));
    MPI_Group_free(&members);
    MPI_Group_free(&everyone);
    return code;
}

void cc_mpi_end_session(void)
{
    cc_enter_function("MPI_Session_finalize");
    cc_leave_function(session.is_started ? session.finalize(&session.handle) : MPI_SUCCESS);
    session.is_started = false;
}
