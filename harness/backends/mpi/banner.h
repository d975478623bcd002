/* harness/backends/mpi/banner.h - a library's name and version, from MPI_Get_library_version. Local. */
#ifndef CC_HARNESS_BACKENDS_MPI_BANNER_H
#define CC_HARNESS_BACKENDS_MPI_BANNER_H

#include <stdbool.h>

typedef struct {
    char name[64], version[32];
    bool is_known; /* otherwise the name is what comes before the first number */
} cc_mpi_banner;

cc_mpi_banner cc_mpi_read_banner(const char *text);

#endif
