/* Prints which optional functions its MPI has, by a weak reference and by dlsym, before and after MPI_Init.
 * Built as a module, it is run through ctypes, which loads MPI late and locally. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

/* Under names of our own, since some mpi.h declare them and some do not. */
extern void large_allreduce(void) __asm__("MPI_Allreduce_c") __attribute__((weak));
extern void standard_init(void) __asm__("MPI_Allreduce_init") __attribute__((weak));
extern void extension_init(void) __asm__("MPIX_Allreduce_init") __attribute__((weak));

/* The compiler takes the addresses for constants, so each look is a call of its own. */
__attribute__((noinline)) static void print_functions(void)
{
    printf("weak %d %d %d; dlsym %d %d %d\n", !!large_allreduce, !!standard_init, !!extension_init,
           !!dlsym(RTLD_DEFAULT, "MPI_Allreduce_c"), !!dlsym(RTLD_DEFAULT, "MPI_Allreduce_init"),
           !!dlsym(RTLD_DEFAULT, "MPIX_Allreduce_init"));
}

int main(void)
{
#ifndef MODULE
    print_functions();
#endif
    MPI_Init(NULL, NULL);
    print_functions();
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
