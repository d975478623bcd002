/* harness/supervisor/job/job.h - a launched set of workers, ready for cases. Local. */
#ifndef CC_HARNESS_SUPERVISOR_JOB_JOB_H
#define CC_HARNESS_SUPERVISOR_JOB_JOB_H

#include "harness/runtime/event_loop.h"
#include "harness/runtime/listener.h"
#include "harness/runtime/reaper.h"
#include "harness/runtime/spool.h"
#include "harness/supervisor/job/feedback.h"
#include "harness/supervisor/job/launch.h"
#include "harness/worker/protocol.h"
#include "harness/worker/status_page.h"

typedef struct {
    char *host, *own_name; /* as the user knows it, and as it calls itself */
    json_t *device;        /* or NULL */
    double memory;         /* of the host */
} cc_place_of_worker;

typedef struct {
    int processes; /* 0 while there is no job */
    bool survives, forces, has_threads;
    int slots;                  /* the processes, and those spawned since */
    cc_connection *connections; /* by slot */
    cc_hosts spread;            /* the hosts that it was given, with a slot for each process */
    cc_place_of_worker *places; /* by process */
    double memory_a_rank;       /* on the host that has least */
    cc_listener listener;
    cc_event_loop loop; /* its inputs are numbered by slot */
    bool is_adopted;    /* its ranks are not our descendants, so only the launcher can end them */
    json_t *setup;
    cc_feedback *feedback; /* borrowed; or NULL */
    cc_status_page *status_page;
    cc_reaper reaper;
    char *log; /* the path of the job's output, or NULL if it goes away with the job */
    int log_fd;
    cc_spool history;        /* the ids of the cases so far */
    char *history_path;      /* or NULL */
    cc_spool_reader unsaved; /* of the history */

    /* From process 0, but for the hosts and devices; the contract has the fewest that any process sees. */
    cc_capabilities capabilities;
    json_t *hello, *hosts, *devices;
    json_t *differing_variables; /* the names of those that differ between ranks, and may */
} cc_job;

/* The next connection at the listener, or -1. */
int cc_job_admit(cc_job *job);

/* For a slot that the loop has found ready. False if its worker is gone; the loop then leaves the slot out.
 */
bool cc_job_read(cc_job *job, int slot);

/* A worker on another host says with each which function it is in. */
void cc_job_take_heartbeat(const cc_job *job, int slot, cc_message message);

/* Sends SIGKILL to one worker. False if it is not on this host. */
bool cc_job_kill_worker(const cc_job *job, int slot);

/* Ends its processes. What they said last can still be read. */
void cc_job_halt(cc_job *job);

/* Also frees it, and leaves it empty. Takes an empty job. */
void cc_job_kill(cc_job *job);

#endif
