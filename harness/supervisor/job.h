/* harness/supervisor/job.h - a launched set of workers, ready for cases. Local. */
#ifndef CC_HARNESS_SUPERVISOR_JOB_H
#define CC_HARNESS_SUPERVISOR_JOB_H

#include "harness/board.h"
#include "harness/supervisor/keeper.h"
#include "harness/supervisor/request.h"
#include "harness/wire.h"

typedef struct {
    int processes;  /* 0 while there is no job */
    cc_line *lines; /* by process */
    cc_board *board;
    cc_keeper keeper;
    int interrupt_fd;
    char *log; /* the path of the job's output, or NULL if it goes away with the job */
    int log_fd;
    cc_text history; /* the ids of the cases so far, a line each */

    /* From process 0, but for the hosts. */
    cc_backend_contract contract;
    json_t *hello, *hosts;
} cc_job;

/* Starts the workers, and waits until all have said hello. `log_folder` may be NULL. On success the caller
 * ends with cc_job_kill or cc_job_finish. */
cc_status cc_job_start(cc_job *job, const cc_run_request *request, int processes, const char *log_folder,
                       int interrupt_fd, cc_error *err);

/* Lets the workers shut the library down. Returns false if they did not do so cleanly and in time. */
bool cc_job_finish(cc_job *job);

void cc_job_kill(cc_job *job);

/* Writes the history beside the log, and returns its absolute path, which the caller frees. NULL if the
 * job has had only one case, or the file cannot be written. */
char *cc_job_save_history(const cc_job *job);

#endif
