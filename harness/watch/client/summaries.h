/* harness/watch/client/summaries.h - what a process tells the monitor of a call's buffers under --verify.
 * Local. */
#ifndef CC_HARNESS_WATCH_CLIENT_SUMMARIES_H
#define CC_HARNESS_WATCH_CLIENT_SUMMARIES_H

#include "harness/watch/client/comm_slot.h"
#include "oracles/checksum/summary.h"

typedef struct {
    cc_event_summary is;
    cc_summarised_call call;
    cc_summariser block; /* the latest */
    char *bytes;
    size_t length, capacity;
    cc_event_definition definition;
    cc_payload payloads[];
} cc_summaries;

/* Copies the definition. `type` is that of all elements, or NULL. Says so if the result cannot be judged. The
 * caller ends with cc_summaries_free, which also takes NULL. */
cc_summaries *cc_summaries_new(const cc_event_definition *definition, const cc_payload *payloads,
                               const cc_type *type);
void cc_summaries_free(cc_summaries *s);

/* A library computes in the program's floating-point modes, and its threads keep those that they began with.
 * Returns all that this thread or another has had at such a call, as in cc_event_summary. */
uint8_t cc_note_float_modes(void);

/* For the call, or each start of it. */
void cc_summaries_begin(cc_summaries *s, const cc_event_join *member, uint64_t number);

/* Inputs come first, and each side's blocks in order. It returns where the block's summary goes, until the
 * next. The caller writes that itself, or gives all the block's bytes to the second function. */
char *cc_summaries_add_block(cc_summaries *s, bool is_output, int block, uint64_t bytes);
void cc_summaries_add_bytes(void *summaries, const char *bytes, size_t length);

/* With `is_whole` false, it tells the monitor not to wait for this call. */
void cc_summaries_send(cc_summaries *s, bool is_whole);

#endif
