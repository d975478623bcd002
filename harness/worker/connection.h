/* harness/worker/connection.h - a worker's connection to its supervisor, which fills in control.h.
 *
 * Until the worker says goodbye or refuses, a watchdog thread ends the process if the connection closes, even
 * inside a call that hangs. All functions are Local. */
#ifndef CC_HARNESS_WORKER_CONNECTION_H
#define CC_HARNESS_WORKER_CONNECTION_H

#include "harness/worker/protocol.h"
#include "harness/worker/status_page.h"

#include <pthread.h>

typedef struct {
    cc_control control;
    cc_connection channel;
    cc_status_page *status_page;
    json_t *notices;     /* that came while it waited for an exchange */
    _Atomic int process; /* -1 until it is known; from then on the watchdog shows signs of life */
    bool is_remote;
    _Atomic bool is_greeted, in_fault_case, has_devices;
    pthread_mutex_t sending; /* the watchdog of a remote worker sends too */
    cc_backend *backend;     /* once set, it makes progress while the worker waits */
    pthread_t watchdog;
    bool has_watchdog;
    int dismissal; /* an eventfd that ends the watchdog; or -1 */
} cc_worker_connection;

/* Also checks the supervisor's version. `supervisor` must stay where it is. On success the caller goes on to
 * a goodbye or a refusal; whatever the status, it ends with cc_worker_disconnect. */
cc_status cc_worker_connect(cc_worker_connection *supervisor, const char *address, cc_error *err);
void cc_worker_disconnect(cc_worker_connection *supervisor);

void cc_worker_say_goodbye(cc_worker_connection *supervisor);

/* Says why the worker cannot start, and waits for the supervisor to hang up: leaving first would bury the
 * reason under the launcher's complaints. */
void cc_worker_refuse(cc_worker_connection *supervisor, cc_status status, const cc_error *why);

/* As cc_connection_send and cc_connection_send_json. */
void cc_worker_send(cc_worker_connection *supervisor, cc_message_type type, const void *head,
                    size_t head_bytes, const void *tail, size_t tail_bytes);
void cc_worker_send_json(cc_worker_connection *supervisor, cc_message_type type, const void *head,
                         size_t head_bytes, const json_t *json);

void cc_worker_begin_case(cc_worker_connection *supervisor, cc_case_flags flags);

/* Waits for the next message. */
cc_message cc_worker_receive(cc_worker_connection *supervisor);

#endif
