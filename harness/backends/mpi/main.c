#include "harness/backends/mpi/mpi_backend.h"

#ifdef __SANITIZE_ADDRESS__
/* MPI libraries leak by design, and a preload comes before the sanitizer's runtime. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "detect_leaks=0:verify_asan_link_order=0";
}
#endif

int main(int argc, char **argv)
{
    return cc_worker_main(argc, argv, cc_mpi_open);
}
