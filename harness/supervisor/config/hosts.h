/* harness/supervisor/config/hosts.h - the hosts of a run, and how its ranks are spread over them. Local. */
#ifndef CC_HARNESS_SUPERVISOR_CONFIG_HOSTS_H
#define CC_HARNESS_SUPERVISOR_CONFIG_HOSTS_H

#include "reports/ids/case.h"
#include "support/text.h"

enum { CC_LONGEST_HOST_NAME = 255, CC_USUAL_SLOTS = 2 };

typedef struct {
    char *name; /* a plain name or address: no user, port or brackets */
    int slots;  /* 0 if the user gave no number */
    char *user; /* for ssh; or NULL */
    int port;   /* likewise; or 0 */
} cc_host;

/* Starts as {0}; ends with cc_hosts_free. */
typedef struct {
    cc_host *at;
    size_t count, capacity;
    const struct cc_host_syntax *syntax; /* of the launcher that gets them, once that is settled */
    bool has_limits;                     /* a placement may not exceed the slots */
} cc_hosts;

/* Adds a copy. */
void cc_hosts_append(cc_hosts *hosts, const cc_host *host);

/* Reads "a,me@b:2,node[01-04,09]:8,[::1]:2,c port=2222". A name that comes again gets more slots. */
cc_status cc_hosts_parse(cc_hosts *hosts, const char *list, cc_error *err);

/* Reads a hostfile of Open MPI, Hydra, DeepSpeed, Slurm, PBS, LSF or Grid Engine. */
cc_status cc_hosts_read(cc_hosts *hosts, const char *path, cc_error *err);

/* Does any host have a user or a port? */
bool cc_hosts_have_logins(const cc_hosts *hosts);

/* Reads "8", "2,1,1", or Slurm's "8(x3),4". */
cc_status cc_hosts_set_slots(cc_hosts *hosts, const char *list, cc_error *err);

/* Of all hosts together. */
int cc_hosts_slots(const cc_hosts *hosts);

/* Of each host; `where_none` for one that was given no number. The caller frees `at`. */
cc_numbers cc_slots_by_host(const cc_hosts *hosts, int where_none);

/* The most ranks that a placement may put on each host, as cc_hosts_allow_placement takes them. The caller
 * frees `at`. */
cc_numbers cc_hosts_limits(const cc_hosts *hosts);

/* How many of a packed job's ranks the host gets. Hosts are filled in order, and what is left over is spread
 * evenly. A host's ranks are consecutive. */
int cc_ranks_on(const cc_hosts *hosts, size_t host, int processes);

/* The host's index; -1 for none. */
int cc_host_of(const cc_hosts *hosts, int process, int processes);

/* The same. A domain counts only where it tells hosts apart. */
int cc_host_named(const cc_hosts *hosts, const char *name);

/* A new list: the hosts that get any of a job's ranks, with a slot for each. It is empty if they cannot have
 * the placement. */
cc_hosts cc_hosts_of_job(const cc_hosts *hosts, int processes, cc_rank_placement placement);

/* Do the two lists have the same names and slots? */
bool cc_hosts_equal(const cc_hosts *a, const cc_hosts *b);

/* Adds "a:2,me@b", for a launcher. Such a list has no place for ports. */
void cc_hosts_write(const cc_hosts *hosts, cc_text *text);

/* Adds the --hosts that gives them all again, if there are any. */
void cc_hosts_add_option(const cc_hosts *hosts, cc_text *command);

void cc_hosts_free(cc_hosts *hosts);

#endif
