/* synth/schedule/builder.h - turns a sequential program over all ranks into a concurrent schedule.
 *
 * Each peer, direction and channel gets a lane, and a step waits for just the earlier ones that touch its
 * chunks. Every wait points backwards in the program, so the result cannot deadlock, however small the FIFOs
 * are. The waits also hold in place. All functions are Local. */
#ifndef CC_SYNTH_SCHEDULE_BUILDER_H
#define CC_SYNTH_SCHEDULE_BUILDER_H

#include "synth/schedule/schedule.h"

typedef struct cc_builder cc_builder;

/* Scratch grows as it is used. The caller ends with cc_builder_finish. */
cc_builder *cc_builder_new(const char *name, cc_collective collective, int ranks, int root, int chunks);

/* Before the first step, for a schedule that is only for out of place. It then has no waits for in place. */
void cc_builder_keep_apart(cc_builder *b);

/* For the steps that follow; 0 at first. */
void cc_builder_use_channel(cc_builder *b, int channel);

/* The same, for the block of an alltoallv that they move. */
void cc_builder_use_block(cc_builder *b, int sender, int receiver);

/* destination = source. If the ranks differ, by a message. */
void cc_build_move(cc_builder *b, int from, cc_spot source, int to, cc_spot destination, int count);

/* On `to`, another rank: destination = own op source. */
void cc_build_add(cc_builder *b, int from, cc_spot source, int to, cc_spot own, cc_spot destination,
                  int count);

/* destination = destination op source. */
void cc_build_fold(cc_builder *b, int rank, cc_spot source, cc_spot destination, int count);

/* Frees the builder. The schedule is for sizes up to 1 TiB. */
void cc_builder_finish(cc_builder *b, cc_schedule *schedule);

#endif
