#include "harness/backends/mpi/interface.h"
#include "harness/backends/mpi/mpi_backend.h"

#include <dlfcn.h>
#include <mpi.h>
#include <sched.h>

#ifndef OPEN_MPI
/* MPICH and MVAPICH never give up the core while they wait, so with more ranks than cores each message takes
 * a whole time slice. Over UCX, this stands in front of the function that they spin on, and yields when idle.
 */
unsigned ucp_worker_progress(void *worker);
unsigned ucp_worker_progress(void *worker)
{
    static unsigned (*real)(void *);

    if (!real)
        *(void **)&real = dlsym(dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD), "ucp_worker_progress");

    const unsigned events = real(worker);
    if (!events)
        sched_yield();
    return events;
}
#endif

static void intercept(void)
{
    cc_intercept_collectives(&cc_mpi_interface);
}

__attribute__((section(".preinit_array"), used)) static void (*const before_constructors)(void) = intercept;

int main(int argc, char **argv)
{
    return cc_worker_main(argc, argv, &cc_mpi_backend);
}
