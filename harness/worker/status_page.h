/* harness/worker/status_page.h - each process's phase, in a file that the supervisor and the workers all
 * map.
 *
 * Entering and leaving a call then cost no message, and a killed process leaves its phase behind. Local. */
#ifndef CC_HARNESS_WORKER_STATUS_PAGE_H
#define CC_HARNESS_WORKER_STATUS_PAGE_H

#include "scenarios/control.h"
#include "support/error.h"

typedef struct cc_status_page cc_status_page;

/* The file lies beside the control socket at `address`. The supervisor creates it. On success the caller
 * ends with cc_status_page_close, which also takes NULL. */
cc_status cc_status_page_open(cc_status_page **status_page, const char *address, bool create, cc_error *err);
/* One that no other process sees, for a worker on another host. */
cc_status cc_status_page_open_private(cc_status_page **status_page, cc_error *err);
void cc_status_page_close(cc_status_page *status_page);

/* `process` is a slot of the job. A process writes only its own phase, and the supervisor writes only between
 * cases. */
cc_phase cc_status_page_read(const cc_status_page *status_page, int process);
void cc_status_page_write(cc_status_page *status_page, int process, cc_phase phase);

/* The function of the library that a process is in, or "". A longer name is cut. */
enum { CC_FUNCTION_NAME_SIZE = 48 };
void cc_status_page_function(const cc_status_page *status_page, int process,
                             char name[CC_FUNCTION_NAME_SIZE]);
void cc_status_page_set_function(cc_status_page *status_page, int process, const char *name);

/* The supervisor has given the job up. */
void cc_status_page_abandon(cc_status_page *status_page);
bool cc_status_page_is_abandoned(const cc_status_page *status_page);

/* A count that a process raises for as long as it runs, whatever it is doing. */
uint32_t cc_status_page_heartbeat(const cc_status_page *status_page, int process);
void cc_status_page_beat(cc_status_page *status_page, int process);

#endif
