/* harness/backends/mpi/family.h - which binary interface a loaded MPI library has. Local; it needs no mpi.h.
 */
#ifndef CC_HARNESS_BACKENDS_MPI_FAMILY_H
#define CC_HARNESS_BACKENDS_MPI_FAMILY_H

#include <string.h>

/* As in the names of the workers and the interceptors. `find` is like dlsym, and takes the handle `library`.
 * Any library that is of neither other family counts as MPICH's; its banner tells whether it is. */
static inline const char *cc_mpi_family_of(void *library, void *(*find)(void *handle, const char *name))
{
    int (*get_version)(int *major, int *minor), major = -1, minor = -1;

    /* A library with an interface of its own answers -1. */
    memcpy(&get_version, &(void *){find(library, "PMPI_Abi_get_version")}, sizeof get_version);
    if (get_version && get_version(&major, &minor) == 0 && major > 0)
        return "mpi-abi";
    return find(library, "ompi_mpi_comm_world") ? "open-mpi" : "mpich";
}

#endif
