/* harness/supervisor/hosts.h - the hosts of a run, and how its ranks are spread over them. Local. */
#ifndef CC_HARNESS_SUPERVISOR_HOSTS_H
#define CC_HARNESS_SUPERVISOR_HOSTS_H

#include "support/text.h"

enum { CC_LONGEST_HOST_NAME = 255 };

typedef struct {
    char *name;
    int slots; /* 0 if the user gave no number */
} cc_host;

/* Starts as {0}; ends with cc_hosts_free. */
typedef struct {
    cc_host *at;
    size_t count, capacity;
} cc_hosts;

/* Reads "a,b:2,node[01-04,09]:8". A name that comes again gets more slots. */
cc_status cc_hosts_parse(cc_hosts *hosts, const char *list, cc_error *err);

/* A line has a name, and perhaps ":N" or " slots=N". */
cc_status cc_hosts_read(cc_hosts *hosts, const char *path, cc_error *err);

/* Reads "8", "2,1,1", or Slurm's "8(x3),4". */
cc_status cc_hosts_set_slots(cc_hosts *hosts, const char *list, cc_error *err);

/* Of all hosts together. */
int cc_hosts_slots(const cc_hosts *hosts);

/* How many of a job's ranks the host gets. Hosts are filled in order, and what is left over is spread evenly.
 * A host's ranks are consecutive. */
int cc_ranks_on(const cc_hosts *hosts, size_t host, int processes);

/* The host's index; -1 for none. A domain does not count. */
int cc_host_of(const cc_hosts *hosts, int process, int processes);
int cc_host_named(const cc_hosts *hosts, const char *name);

/* Adds "a:2,b:1": the slots if `processes` is 0, or else that job's ranks, without the hosts that get none.
 */
void cc_hosts_write(const cc_hosts *hosts, int processes, cc_text *text);

void cc_hosts_free(cc_hosts *hosts);

#endif
