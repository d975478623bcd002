/* harness/backends/adapters/schedule/frame.h - one call's buffers, as the chunks that a schedule's steps work
 * on.
 *
 * The caller's memory is used directly where it can be. A count that does not divide, a type with holes, or a
 * placement that the schedule does not declare goes through a padded copy. All functions are Local. */
#ifndef CC_HARNESS_BACKENDS_ADAPTERS_SCHEDULE_FRAME_H
#define CC_HARNESS_BACKENDS_ADAPTERS_SCHEDULE_FRAME_H

#include "harness/backends/adapters/adapter.h"
#include "oracles/judge/digest.h"
#include "synth/schedule/schedule.h"

typedef struct {
    const cc_schedule *s;
    const cc_task *task;
    bool together;                                /* the input and the output share their memory */
    size_t elements, chunk_elements, chunk_bytes; /* 0 in an alltoallv, which has instead: */
    size_t *offsets[CC_STORE_COUNT];              /* in bytes, for each chunk and the end */
    char *stores[CC_STORE_COUNT];
    char *inbox; /* room for messages */
    cc_buffer memory;
    cc_digest input_digest;
} cc_frame;

size_t cc_step_bytes(const cc_schedule *s, const cc_task *task, const cc_step *step);

/* Whatever the status, the caller ends with cc_frame_close. */
cc_status cc_frame_open(cc_frame *frame, const cc_schedule *s, const cc_task *task, size_t inbox_bytes,
                        cc_error *err);
void cc_frame_close(cc_frame *frame);

char *cc_frame_address(const cc_frame *frame, cc_spot spot);

/* Before the first step, and after the last. */
void cc_frame_load(cc_frame *frame);
void cc_frame_store(const cc_frame *frame);

/* The elements that this rank sends to each. */
void cc_count_sent(const cc_task *task, uint64_t *row);

/* Does a step's local work. `message` is what it received. Returns what it sends. */
char *cc_frame_work(const cc_frame *frame, const cc_step *step, char *message);

#endif
