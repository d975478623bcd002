/* symptoms.c - errors, hangs and crashes. */
#include "bug.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

int fail(const call *c, int error_code)
{
    PMPI_Comm_call_errhandler(c->comm, error_code);
    return error_code;
}

void hang(void)
{
    for (;;) {
        int arrived;

        /* A rank stuck in a real call still makes progress for the others. */
        PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, side_channel(), &arrived, MPI_STATUS_IGNORE);
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

void crash(int signal_number)
{
    /* A real fault recurs when its handler returns, and then kills the process. */
    raise(signal_number);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
    abort();
}
