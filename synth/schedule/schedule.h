/* synth/schedule/schedule.h - a collective algorithm as data: on each rank, concurrent lanes of steps over
 * chunks.
 *
 * The meaning is MSCCL's, where a lane is a thread block; docs/schedule-formats.md has it. All functions are
 * Local.
 */
#ifndef CC_SYNTH_SCHEDULE_SCHEDULE_H
#define CC_SYNTH_SCHEDULE_SCHEDULE_H

#include "oracles/model/collectives.h"

enum { CC_MOST_RANKS = 4096, CC_MOST_CHANNELS = 1024, CC_MOST_CHUNKS = 1 << 22 };

/* The runtimes put no more into a step, and so no more into a message. */
enum { CC_MOST_CHUNKS_AT_ONCE = 71 };

/* Over all ranks: the chunks of all buffers, and the chunks that all steps move. */
#define CC_MOST_CELLS (UINT64_C(1) << 25)
#define CC_MOST_WORK (UINT64_C(1) << 26)

typedef enum { CC_INPUT, CC_OUTPUT, CC_SCRATCH, CC_STORE_COUNT } cc_store;

typedef struct {
    cc_store store;
    int offset;
} cc_spot;

typedef enum {
    CC_S,
    CC_R,
    CC_RCS,
    CC_RRC,
    CC_RRS,
    CC_RRCS,
    CC_CPY,
    CC_RE,
    CC_NOP,
    CC_STEP_TYPES
} cc_step_type;

typedef struct {
    cc_label label;
    bool receives, reads, reduces, writes, sends; /* `reads` the source; `writes` the destination */
} cc_step_meaning;

extern const cc_step_meaning cc_step_meanings[CC_STEP_TYPES];

typedef struct {
    cc_step_type type;
    cc_spot source, destination;
    int count;
    int awaited_lane, awaited_step; /* on the same rank; the lane is -1 for none */
    uint32_t line;                  /* 0 unless it was read from a file */
    uint32_t block;                 /* in an alltoallv, whose chunks it moves: sender * ranks + receiver */
    bool publishes;
} cc_step;

static inline const cc_step_meaning *cc_step_does(const cc_step *step)
{
    return &cc_step_meanings[step->type];
}

/* Would the runtimes fuse the step, which is not its lane's first, with the one before? */
static inline bool cc_fuses_with_previous(const cc_step *step)
{
    const cc_step *before = step - 1;

    return step->type == CC_RE && before->type == CC_RE && !before->publishes && step->awaited_lane < 0 &&
           step->source.store == before->source.store &&
           step->destination.store == before->destination.store &&
           step->destination.offset == before->destination.offset;
}

typedef struct {
    int rank, id;
    int sends_to, receives_from; /* or -1 */
    int channel;
    uint32_t first_step, steps, line;
} cc_lane;

typedef struct {
    int scratch_chunks;
    bool declared_empty[CC_STORE_COUNT]; /* a file gave the input or output 0 chunks */
    uint32_t first_lane, lanes, line;
} cc_rank_part;

typedef enum { CC_SIMPLE, CC_LL, CC_LL128 } cc_protocol;

typedef struct {
    cc_label label;
    uint32_t slots;         /* messages that a connection holds */
    uint32_t message_bytes; /* at most */
    bool received_first;    /* it computes op(received, local) */
} cc_protocol_facts;

extern const cc_table cc_protocols;

/* Ends with cc_schedule_free. */
typedef struct {
    char *name;
    cc_collective collective; /* each block has as many chunks as any other */
    int ranks, root, channels;
    int chunks; /* in the larger of the input and the output */
    cc_protocol protocol;
    bool in_place, out_of_place;
    uint64_t least_bytes, most_bytes; /* of that buffer */

    cc_rank_part *parts;
    cc_lane *lanes; /* by rank, then by id */
    cc_step *steps;
    uint32_t lane_count, step_count;

    /* How a file said it, which matters to the runtimes. */
    uint32_t line;
    bool msccl_spelling, rccl_spelling, has_rccl_attributes;
    bool protocol_is_assumed;
    const char *missing_attribute;   /* one that every runtime needs; or NULL */
    const char *respelled_attribute; /* one whose value no runtime spells so; or NULL */
    char *ignored_attribute;         /* the first that is unknown, with its line; or NULL */
    size_t ignored_elements;
} cc_schedule;

void cc_schedule_free(cc_schedule *schedule);

const cc_protocol_facts *cc_protocol_of(const cc_schedule *schedule);

bool cc_can_be_scheduled(cc_collective collective);

/* Equal parts are what a schedule's reduce_scatter has, so it serves for both of MPI's. */
static inline cc_collective cc_scheduled_as(cc_collective collective)
{
    return collective == CC_REDUCE_SCATTER_BLOCK ? CC_REDUCE_SCATTER : collective;
}

/* Is the larger buffer cut into one block for each rank? */
bool cc_has_shares(cc_collective collective);

/* In some collectives only the root has one. */
bool cc_has_input(const cc_schedule *schedule, int rank);
bool cc_has_output(const cc_schedule *schedule, int rank);

int cc_store_chunks(const cc_schedule *schedule, int rank, cc_store store);

/* The chunks of one block: of the whole buffer, or of one rank's share where there are shares. */
int cc_block_chunks(const cc_schedule *schedule);

/* Where a chunk lies when the input and the output share their memory. */
cc_spot cc_spot_in_place(const cc_schedule *schedule, int rank, cc_spot spot);

/* Of the steps and what they mean, not of the file's spelling. */
uint64_t cc_schedule_digest(const cc_schedule *schedule);

static inline const cc_lane *cc_lane_of_rank(const cc_schedule *schedule, int rank, int id)
{
    return &schedule->lanes[schedule->parts[rank].first_lane + (uint32_t)id];
}

#endif
