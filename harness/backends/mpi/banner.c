#include "harness/backends/mpi/banner.h"

#include "support/memory.h"

#include <stdio.h>
#include <string.h>

/* MPICH comes last, since its derivatives may mention it. */
static const struct {
    const char *written, *name;
} known[] = {{"Open MPI", "Open MPI"}, {"Intel(R) MPI", "Intel MPI"}, {"MVAPICH2", "MVAPICH2"},
             {"MVAPICH", "MVAPICH"},   {"CRAY MPICH", "Cray MPICH"},  {"MPICH", "MPICH"}};

cc_mpi_banner cc_mpi_read_banner(const char *text)
{
    cc_mpi_banner banner = {0};
    int length = (int)strcspn(text, "0123456789\n,");

    while (length && strchr(" \t:", text[length - 1]))
        length--;
    snprintf(banner.name, sizeof banner.name, "%.*s", length, text);
    for (size_t i = 0; !banner.is_known && i < CC_COUNT_OF(known); i++) {
        const char *place = strstr(text, known[i].written);

        if (place) {
            snprintf(banner.name, sizeof banner.name, "%s", known[i].name);
            text = place + strlen(known[i].written);
            banner.is_known = true;
        }
    }
    text += strcspn(text, "0123456789\n,");
    snprintf(banner.version, sizeof banner.version, "%.*s", (int)strcspn(text, " \t\n,"), text);
    return banner;
}
