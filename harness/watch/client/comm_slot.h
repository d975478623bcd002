/* harness/watch/client/comm_slot.h - a watched process's place in a channel. Local, and safe for threads. */
#ifndef CC_HARNESS_WATCH_CLIENT_COMM_SLOT_H
#define CC_HARNESS_WATCH_CLIENT_COMM_SLOT_H

#include "harness/watch/client/event_buffer.h"

typedef struct {
    cc_event_join is; /* the caller fills it in, but for the number `comm_slot` */
    _Atomic uint64_t calls;
    cc_definition_id latest; /* of the last call that was described */
    bool left;
} cc_comm_slot;

/* For one that has not left. */
void cc_comm_slot_join(cc_comm_slot *comm_slot);

/* Does nothing the second time. */
void cc_comm_slot_leave(cc_comm_slot *comm_slot, const char *by, uint64_t site, bool abandoned);

/* Keeps the end of a name that is too long. */
void cc_comm_slot_name(cc_comm_slot *comm_slot, const char *format, ...) CC_PRINTF(2, 3);

/* Copies a text of cc_call_details. One that is too long ends with a hash of itself. */
void cc_abridge(char *kept, size_t capacity, const char *text);

/* A present, blocking call with no data. */
void cc_definition_start(cc_event_definition *definition, const char *name, uint64_t site);

cc_call_place cc_comm_slot_place(const cc_comm_slot *comm_slot, uint64_t number);

/* Reports the comm slot's next call. */
cc_call_place cc_comm_slot_call(cc_comm_slot *comm_slot, const cc_event_definition *definition,
                                const cc_payload *payloads, const cc_event_after *after);

/* The same for one like an earlier call. The number is 0, and nothing is reported, if its definition is gone.
 */
cc_call_place cc_comm_slot_repeat(cc_comm_slot *comm_slot, cc_definition_id definition);

/* Enough to name a call, also once its communicator is gone. `comm_slot` may be NULL. */
cc_event_fault cc_fault_origin(const cc_comm_slot *comm_slot, uint64_t number, const char *name,
                               uint64_t site);
void cc_report_fault(cc_event_fault origin, cc_kind kind, const char *field, const char *sentence);

/* Of what a call's output depends on, beside its input. */
uint64_t cc_digest_arguments(const cc_event_definition *definition, const cc_payload *payloads);

/* The start of a call's digests. */
cc_event_contents cc_contents_of(const cc_event_fault *origin, uint64_t arguments);
bool cc_is_captured(const cc_event_fault *origin);

#endif
