#include "synth/schedule/builder.h"

#include "support/assert.h"
#include "support/map.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    cc_lane lane;
    cc_step *steps;
    size_t capacity;
} draft_lane;

/* A step, in a list of those that touched a chunk since it was last written. The writer is the last. */
typedef struct {
    uint32_t lane, step, next;
    bool wrote;
} touch;

typedef struct {
    uint32_t *latest; /* for each chunk, a touch or 0 */
    size_t capacity;
} store_record;

struct cc_builder {
    cc_schedule s;
    int channel;
    uint32_t block;
    draft_lane *lanes;
    size_t lane_capacity;
    cc_map lane_numbers;
    cc_map awaited; /* for two lanes, the latest step of one that the other has waited for */
    store_record *stores;
    touch *touches;
    size_t touch_count, touch_capacity;
};

cc_builder *cc_builder_new(const char *name, cc_collective collective, int ranks, int root, int chunks)
{
    cc_builder *b = cc_alloc(1, sizeof *b);

    b->s = (cc_schedule){.name = cc_copy_string(name),
                         .collective = collective,
                         .ranks = ranks,
                         .root = root,
                         .channels = 1,
                         .chunks = chunks,
                         .in_place = true,
                         .out_of_place = true,
                         .most_bytes = UINT64_C(1) << 40,
                         .parts = cc_alloc((size_t)ranks, sizeof(cc_rank_part)),
                         .msccl_spelling = collective != CC_GATHER && collective != CC_SCATTER,
                         .rccl_spelling = true,
                         .has_rccl_attributes = true};
    b->stores = cc_alloc((size_t)ranks * CC_STORE_COUNT, sizeof *b->stores);
    b->touch_count = 1;
    return b;
}

void cc_builder_keep_apart(cc_builder *b)
{
    b->s.in_place = false;
}

void cc_builder_use_channel(cc_builder *b, int channel)
{
    b->channel = channel;
    b->s.channels = channel < b->s.channels ? b->s.channels : channel + 1;
}

void cc_builder_use_block(cc_builder *b, int sender, int receiver)
{
    b->block = (uint32_t)(sender * b->s.ranks + receiver);
}

static uint32_t lane_for(cc_builder *b, int rank, int sends_to, int receives_from)
{
    uint32_t *number =
        cc_map_at(&b->lane_numbers, (uint64_t)rank << 48 | (uint64_t)(sends_to + 1) << 32 |
                                        (uint64_t)(receives_from + 1) << 16 | (uint64_t)b->channel);

    if (!*number) {
        b->lanes = cc_reserve(b->lanes, &b->lane_capacity, b->s.lane_count + 1, sizeof *b->lanes);
        b->lanes[b->s.lane_count] = (draft_lane){
            .lane = {rank, (int)b->s.parts[rank].lanes++, sends_to, receives_from, .channel = b->channel}};
        *number = ++b->s.lane_count;
    }
    return *number - 1;
}

static uint32_t *record_of(cc_builder *b, int rank, cc_spot spot, int count)
{
    const cc_spot shared = b->s.in_place ? cc_spot_in_place(&b->s, rank, spot) : spot;
    store_record *record = &b->stores[(size_t)rank * CC_STORE_COUNT + shared.store];
    const size_t known = record->capacity;

    record->latest = cc_reserve(record->latest, &record->capacity, (size_t)shared.offset + (size_t)count,
                                sizeof(uint32_t));
    memset(record->latest + known, 0, (record->capacity - known) * sizeof(uint32_t));
    if (spot.store == CC_SCRATCH && spot.offset + count > b->s.parts[rank].scratch_chunks)
        b->s.parts[rank].scratch_chunks = spot.offset + count;
    return record->latest + shared.offset;
}

static void append(cc_builder *b, uint32_t lane, cc_step step)
{
    draft_lane *draft = &b->lanes[lane];

    draft->steps = cc_reserve(draft->steps, &draft->capacity, draft->lane.steps + 1, sizeof step);
    draft->steps[draft->lane.steps++] = step;
    b->s.step_count++;
}

/* A step has room for one wait, so any before the last go into nops. */
static void await(cc_builder *b, uint32_t lane, cc_step *step, const touch *earlier)
{
    if (earlier->lane == lane)
        return;

    uint32_t *awaited = cc_map_at(&b->awaited, (uint64_t)lane << 32 | earlier->lane);
    const int id = b->lanes[earlier->lane].lane.id;
    if (*awaited > earlier->step)
        return;
    *awaited = earlier->step + 1;
    b->lanes[earlier->lane].steps[earlier->step].publishes = true;
    if (step->awaited_lane >= 0 && step->awaited_lane != id)
        append(b, lane,
               (cc_step){
                   .type = CC_NOP, .awaited_lane = step->awaited_lane, .awaited_step = step->awaited_step});
    step->awaited_lane = id;
    step->awaited_step = (int)earlier->step;
}

static void await_chunks(cc_builder *b, uint32_t lane, cc_step *step, cc_spot spot, bool writes)
{
    const uint32_t *latest = record_of(b, b->lanes[lane].lane.rank, spot, step->count);

    for (int i = 0; i < step->count; i++)
        for (uint32_t at = latest[i]; at; at = b->touches[at].next)
            /* Readers have waited for the writer, so one who waits for them need not. */
            if (b->touches[at].wrote ? !writes || at == latest[i] : writes)
                await(b, lane, step, &b->touches[at]);
}

static void note_chunks(cc_builder *b, uint32_t lane, cc_spot spot, int count, bool wrote)
{
    uint32_t *latest = record_of(b, b->lanes[lane].lane.rank, spot, count);

    b->touches =
        cc_reserve(b->touches, &b->touch_capacity, b->touch_count + (size_t)count, sizeof *b->touches);
    for (int i = 0; i < count; i++) {
        b->touches[b->touch_count] =
            (touch){lane, b->lanes[lane].lane.steps - 1, wrote ? 0 : latest[i], wrote};
        latest[i] = (uint32_t)b->touch_count++;
    }
}

static void add_step(cc_builder *b, uint32_t lane, cc_step_type type, cc_spot source, cc_spot destination,
                     int count)
{
    cc_step step = {
        type, source, destination, count, .awaited_lane = -1, .awaited_step = -1, .block = b->block};
    const cc_step_meaning *meaning = cc_step_does(&step);

    if (meaning->reads)
        await_chunks(b, lane, &step, source, false);
    if (meaning->writes)
        await_chunks(b, lane, &step, destination, true);
    append(b, lane, step);
    if (meaning->reads)
        note_chunks(b, lane, source, count, false);
    if (meaning->writes)
        note_chunks(b, lane, destination, count, true);
}

void cc_build_move(cc_builder *b, int from, cc_spot source, int to, cc_spot destination, int count)
{
    if (from == to) {
        add_step(b, lane_for(b, to, -1, -1), CC_CPY, source, destination, count);
        return;
    }
    add_step(b, lane_for(b, from, to, -1), CC_S, source, source, count);
    add_step(b, lane_for(b, to, -1, from), CC_R, destination, destination, count);
}

void cc_build_add(cc_builder *b, int from, cc_spot source, int to, cc_spot own, cc_spot destination,
                  int count)
{
    CC_ASSERT(from != to);
    add_step(b, lane_for(b, from, to, -1), CC_S, source, source, count);
    add_step(b, lane_for(b, to, -1, from), CC_RRC, own, destination, count);
}

void cc_build_fold(cc_builder *b, int rank, cc_spot source, cc_spot destination, int count)
{
    add_step(b, lane_for(b, rank, -1, -1), CC_RE, source, destination, count);
}

void cc_builder_finish(cc_builder *b, cc_schedule *schedule)
{
    uint32_t lanes = 0, steps = 0;

    *schedule = b->s;
    schedule->lanes = cc_alloc(schedule->lane_count, sizeof(cc_lane));
    schedule->steps = cc_alloc(schedule->step_count, sizeof(cc_step));
    for (int rank = 0; rank < schedule->ranks; rank++) {
        schedule->parts[rank].first_lane = lanes;
        lanes += schedule->parts[rank].lanes;
    }
    for (uint32_t i = 0; i < schedule->lane_count; i++) {
        draft_lane *draft = &b->lanes[i];

        draft->lane.first_step = steps;
        schedule->lanes[schedule->parts[draft->lane.rank].first_lane + (uint32_t)draft->lane.id] =
            draft->lane;
        memcpy(schedule->steps + steps, draft->steps, draft->lane.steps * sizeof(cc_step));
        steps += draft->lane.steps;
        free(draft->steps);
    }
    for (size_t i = 0; i < (size_t)schedule->ranks * CC_STORE_COUNT; i++)
        free(b->stores[i].latest);
    cc_map_free(&b->lane_numbers);
    cc_map_free(&b->awaited);
    free(b->stores);
    free(b->touches);
    free(b->lanes);
    free(b);
}
