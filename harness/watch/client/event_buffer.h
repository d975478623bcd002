/* harness/watch/client/event_buffer.h - a watched process's connection to the monitor. Local, and safe for
 * threads.
 */
#ifndef CC_HARNESS_WATCH_CLIENT_EVENT_BUFFER_H
#define CC_HARNESS_WATCH_CLIENT_EVENT_BUFFER_H

#include "harness/watch/client/failsafe.h"
#include "harness/watch/invocation.h"
#include "harness/watch/protocol.h"

/* Opens it, for the first time or after its end. Fills in the host and the process ids. False if there is no
 * monitor, and in a fork of a process that has opened it. */
bool cc_event_buffer_start(cc_event_hello *hello, const char *interpreter);

/* False before that, after the end, and in a forked child. */
bool cc_event_buffer_is_open(void);
bool cc_event_buffer_was_opened(void);

const cc_watch_settings *cc_event_buffer_settings(void);

/* Events go out within a few hundredths of a second. */
void cc_event_buffer_put(cc_event_type event, const void *head, size_t head_bytes, const void *tail,
                         size_t tail_bytes);

/* Stands for a definition until another takes its slot. */
typedef uint64_t cc_definition_id;

/* The same for a call. Its definition, which `payloads` belong to, is described first if need be. */
cc_definition_id cc_event_buffer_call(uint32_t comm_slot, const cc_event_definition *definition,
                                      const cc_payload *payloads, const cc_event_after *after);

/* The same for a call like an earlier one. False if that one's definition is gone. */
bool cc_event_buffer_repeat(uint32_t comm_slot, cc_definition_id definition);

/* The same for a send or a receive, whose `slot` it fills in. Returns its place. */
cc_call_place cc_event_buffer_post(cc_event_post post, const cc_event_definition *definition,
                                   const cc_payload *payloads);

/* The same for a summary, whose `slot` it fills in. */
void cc_event_buffer_summary(cc_event_summary summary, const cc_event_definition *definition,
                             const cc_payload *payloads, const void *blocks, size_t bytes);

/* Sends now what has been put. The event buffer must have been opened. */
void cc_event_buffer_flush(void);

/* Says once what goes unchecked. `phrase` lasts as long as the process. */
void cc_event_buffer_unchecked(const char *phrase);

/* The process will make no more calls on the communicators that it has. */
void cc_event_buffer_end(const char *by, uint64_t site, bool abandoned);

/* For a process that ends without its exit handlers. */
void cc_event_buffer_exit(int status);

/* For good. The monitor is told why. */
void cc_stop_watching(const char *why, const cc_shim_services *shim);

/* Does the work as in cc_failsafe_run. Once any has failed, the monitor is told why, and none is done again.
 * `shim` may be NULL if the event buffer has been opened. */
void cc_while_watching(cc_work *work, void *context, const cc_shim_services *shim);

#endif
