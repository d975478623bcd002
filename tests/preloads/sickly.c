/* Faults of a host, in MPI_Allreduce of floats. $SICK names one host, or two that must meet in a call.
 * $SICKNESS is "spoils", "slow", or "unplugged", which takes down the interface that tests/system/three-hosts
 * made. */
#include <mpi.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

static int sickness_is(const char *name)
{
    const char *sickness = getenv("SICKNESS");

    return sickness && strcmp(sickness, name) == 0;
}

static void unplug(void)
{
    struct ifreq request = {.ifr_name = "cc-test"};
    const int fd = socket(AF_INET, SOCK_DGRAM, 0);

    ioctl(fd, SIOCSIFFLAGS, &request);
    close(fd);
}

int MPI_Allreduce(const void *send, void *receive, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    const char *sick = getenv("SICK");
    char host[256] = "";

    if (type != MPI_FLOAT || !count || !sick)
        return PMPI_Allreduce(send, receive, count, type, op, comm);
    gethostname(host, sizeof host - 1);

    const char *found = strstr(sick, host);
    const int mine = !found ? 0 : found == sick ? 1 : 2;
    int present = 0;
    PMPI_Allreduce(&mine, &present, 1, MPI_INT, MPI_BOR, comm);

    const int strikes = mine && present == (strchr(sick, ',') ? 3 : 1);
    if (strikes && sickness_is("unplugged"))
        unplug();
    if (strikes && sickness_is("slow"))
        usleep(20000);

    const int code = PMPI_Allreduce(send, receive, count, type, op, comm);
    if (strikes && sickness_is("spoils"))
        ((float *)receive)[count / 2] += 1000;
    return code;
}
