/* harness/worker/protocol.h - the messages between the supervisor and its workers. All functions are Local.
 *
 * Each end first sends its version, and reads nothing else until it has checked the other's. The setup and
 * the hello are JSON. What is sent for each case or call is binary, and structures travel as they lie in
 * memory. */
#ifndef CC_HARNESS_WORKER_PROTOCOL_H
#define CC_HARNESS_WORKER_PROTOCOL_H

#include "harness/runtime/connection.h"
#include "scenarios/call/rank.h"

/* Goes up when a message changes, so that a worker that another host still has is refused. */
enum { CC_PROTOCOL = 6 };

typedef enum {
    CC_MESSAGE_VERSION, /* a magic number and CC_PROTOCOL, in both directions */

    /* To a worker. */
    CC_MESSAGE_SETUP,  /* JSON: version, settings, backend, preload (the first `tools` of which are not under
                        * test), forces_algorithms, survives, spread, the adapter, data and devices; and for
                        * spawning: address, forward (names of variables), and a spawned worker's process */
    CC_MESSAGE_CASE,   /* cc_case_flags, then the id */
    CC_MESSAGE_REPLY,  /* to an exchange: each member's data, or one copy if all gave the same; or the phases
                        */
    CC_MESSAGE_NOTICE, /* JSON, in a fault case */
    CC_MESSAGE_STOP,
    CC_MESSAGE_DIE, /* at once, to see what the launcher does */

    /* To the supervisor. */
    CC_MESSAGE_HELLO,    /* JSON: process, processes, host, memory, device, capabilities, library, libraries,
                            subjects */
    CC_MESSAGE_REFUSAL,  /* cc_status, then the reason: the worker cannot start */
    CC_MESSAGE_EXCHANGE, /* a roster, then the data */
    CC_MESSAGE_FINDING,  /* JSON */
    CC_MESSAGE_FACTS,    /* JSON */
    CC_MESSAGE_DONE,     /* cc_done, then the message of a status other than CC_OK */
    CC_MESSAGE_SIGNAL,   /* an int: the signal that is ending the worker */
    CC_MESSAGE_EVENT,    /* JSON, in a fault case */
    CC_MESSAGE_OBSERVATIONS, /* a mark, a library's path with its NUL, and then each cc_code_observation of it
                              */
    CC_MESSAGE_GOODBYE,      /* the library has shut down */

    /* From a worker on another host, which cannot share the status page. */
    CC_MESSAGE_PHASE,     /* cc_phase */
    CC_MESSAGE_HEARTBEAT, /* the name of the function that it is in */
    CC_MESSAGE_WHERE,     /* asks for the phases */
} cc_message_type;

/* Facts that hold a count for each name. The counts of all ranks add up. */
#define CC_FACT_ENTERED "entered"             /* calls into each subject: a preload, a plugin or a schedule */
#define CC_FACT_LIBRARY_CALLS "library_calls" /* that reached the library with the case's own type and op */
#define CC_FACT_ALGORITHMS "algorithms_seen"  /* calls in which each was seen to run, while one was forced */
#define CC_FACT_CHOICES \
    "choices_seen" /* the same, while none was. In both, a space and a protocol may follow */

/* The name of a library call. `form` is NULL for a function that serves all. The caller frees it. */
static inline char *cc_library_call_name(const char *collective, const char *form)
{
    return cc_format("%s %s", collective, form ? form : "");
}

typedef struct {
    uint8_t exhaustive, is_fault_case;
    uint8_t traces;  /* the operands of instrumented code's comparisons */
    uint8_t forgets; /* which of its edges and orderings have been sent */
} cc_case_flags;

typedef struct {
    cc_status status;
    cc_tally tally;
    cc_measured measured;
} cc_done;

void cc_send_version(const cc_connection *connection);

/* Takes the first message from what has been read, or clears `has_come` if that is not enough yet. Fails
 * unless the other end, which `peer` names, has our version. */
cc_status cc_take_version(cc_connection *connection, const char *peer, bool *has_come, cc_error *err);

/* All that a new worker gets: the version, and then `setup`, an object, into which this puts the settings. */
void cc_send_setup(const cc_connection *connection, const cc_settings *settings, json_t *setup);
cc_status cc_read_settings(const json_t *setup, cc_settings *settings, cc_error *err);

/* A new object, with a key for each member; and back. */
json_t *cc_write_capabilities(const cc_capabilities *capabilities);
cc_status cc_read_capabilities(const json_t *object, cc_capabilities *capabilities, cc_error *err);

/* Of two such objects, the first key that the ranks of a job must agree on and these do not; or NULL. Only
 * the device count may differ. */
const char *cc_differing_capability(json_t *a, const json_t *b);

#endif
