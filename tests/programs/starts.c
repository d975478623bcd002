/* Ways to start, use and end MPI: `starts WAY [wrong]`. If it is wrong, rank 1 has another op than the rest.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool wrong;
static int rank;
static int (*init)(int *, char ***) = MPI_Init;
static int (*allreduce)(const void *, void *, int, MPI_Datatype, MPI_Op, MPI_Comm) = MPI_Allreduce;

static void sum(MPI_Comm comm)
{
    MPI_Comm_rank(comm, &rank);
    allreduce(&rank, &(int){0}, 1, MPI_INT, wrong && rank == 1 ? MPI_MAX : MPI_SUM, comm);
}

static void *open_library(void)
{
    Dl_info about;

    dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_version"), &about);
    return dlopen(about.dli_fname, RTLD_LAZY | RTLD_LOCAL);
}

static void bind_to(void *scope)
{
    memcpy(&init, &(void *){dlsym(scope, "MPI_Init")}, sizeof init);
    memcpy(&allreduce, &(void *){dlsym(scope, "MPI_Allreduce")}, sizeof allreduce);
}

/* Only rank 0 has made its last call before it exits. */
static void finish(void)
{
    if (rank)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}

static void spawn(char **command)
{
    MPI_Comm children;

    MPI_Comm_spawn(command[0], command + 1, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children,
                   MPI_ERRCODES_IGNORE);
    MPI_Comm_disconnect(&children);
}

/* Maps a file of its own as a library would, says so, and never ends. */
static void stay(const char *path)
{
    const int fd = open(path, O_RDWR | O_CREAT, 0600);

    if (ftruncate(fd, 1) != 0 || mmap(NULL, 1, PROT_WRITE, MAP_SHARED, fd, 0) == MAP_FAILED)
        MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_Barrier(MPI_COMM_WORLD);
    puts("ready");
    fflush(stdout);
    for (;;)
        pause();
}

int main(int argc, char **argv)
{
    const char *way = argc > 1 ? argv[1] : "never";
    MPI_Comm parent;

    wrong = argc > 2 && strcmp(argv[2], "wrong") == 0;
    if (strcmp(way, "never") == 0)
        return usleep(200000);
    if (strcmp(way, "dlsym") == 0)
        bind_to(open_library());
    if (strcmp(way, "next") == 0)
        bind_to(RTLD_NEXT);
    if (strcmp(way, "pmpi") == 0)
        init = PMPI_Init, allreduce = PMPI_Allreduce;
    if (strcmp(way, "atexit") == 0)
        atexit(finish);
    init(NULL, NULL);
    if (strcmp(way, "none") != 0)
        sum(MPI_COMM_WORLD);
    if (strcmp(way, "stay") == 0)
        stay(argv[2]);
    if (strcmp(way, "spawn") == 0)
        spawn(argv + 2);
    if (strcmp(way, "atexit") == 0)
        return rank ? 0 : MPI_Barrier(MPI_COMM_WORLD);
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL)
        MPI_Comm_disconnect(&parent);
    return MPI_Finalize();
}
