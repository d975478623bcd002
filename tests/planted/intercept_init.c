/* intercept_init.c - sets the library up when MPI starts. */
#include "bug.h"

static MPI_Comm channel;

MPI_Comm side_channel(void)
{
    return channel;
}

int MPI_Init(int *argc, char ***argv)
{
    bool any = bugs_select();
    int status = PMPI_Init(argc, argv);

    return any && status == MPI_SUCCESS ? PMPI_Comm_dup(MPI_COMM_WORLD, &channel) : status;
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    bool any = bugs_select();
    int status = PMPI_Init_thread(argc, argv, required, provided);

    return any && status == MPI_SUCCESS ? PMPI_Comm_dup(MPI_COMM_WORLD, &channel) : status;
}
