/* harness/worker/link.h - a worker's connection to its supervisor, which fills in control.h.
 *
 * A worker never outlives the connection: a thread ends the process when it closes, even inside a call
 * that hangs. All functions are Local. */
#ifndef CC_HARNESS_WORKER_LINK_H
#define CC_HARNESS_WORKER_LINK_H

#include "harness/board.h"
#include "harness/wire.h"

typedef struct {
    cc_control control;
    cc_line line;
    cc_board *board;
    json_t *notices;     /* that came while it waited for an exchange */
    _Atomic int process; /* -1 until it is known; from then on the watchdog shows signs of life */
    cc_backend *backend; /* once set, it makes progress while the worker waits */
} cc_link;

/* The link lasts as long as the process. */
cc_status cc_link_open(cc_link *link, const char *address, cc_error *err);

/* Waits for the next message. */
cc_message cc_link_receive(cc_link *link);

/* From now on, a fatal signal is told to the supervisor before it takes its course. Call it after the
 * library has installed its own handlers. */
void cc_link_tell_signals(const cc_link *link);

#endif
