#include "synth/schedule/schedule.h"

#include "oracles/model/hash.h"
#include "support/memory.h"

#include <stdlib.h>

// clang-format off
const cc_step_meaning cc_step_meanings[] = {
    [CC_S] =    {{"s", "send", NULL},                            .reads = true, .sends = true},
    [CC_R] =    {{"r", "receive", NULL},                         .receives = true, .writes = true},
    [CC_RCS] =  {{"rcs", "receive, copy and send", NULL},        .receives = true, .writes = true, .sends = true},
    [CC_RRC] =  {{"rrc", "receive, reduce and copy", NULL},      true, true, true, .writes = true},
    [CC_RRS] =  {{"rrs", "receive, reduce and send", NULL},      true, true, true, .sends = true},
    [CC_RRCS] = {{"rrcs", "receive, reduce, copy and send", NULL}, true, true, true, true, true},
    [CC_CPY] =  {{"cpy", "copy", NULL},                          .reads = true, .writes = true},
    [CC_RE] =   {{"re", "reduce into the destination", NULL},    .reads = true, .reduces = true, .writes = true},
    [CC_NOP] =  {{"nop", "only wait", NULL},                     .receives = false},
};
// clang-format on

/* With NCCL's default buffer sizes. */
static const cc_protocol_facts protocols[] = {
    [CC_SIMPLE] = {{"Simple", "", NULL}, 2, 2 << 20, false},
    [CC_LL] = {{"LL", "", NULL}, 8, 32 << 10, true},
    [CC_LL128] = {{"LL128", "", NULL}, 8, 576000, true},
};

const cc_table cc_protocols = CC_TABLE("protocol", protocols);

void cc_schedule_free(cc_schedule *schedule)
{
    free(schedule->name);
    free(schedule->ignored_attribute);
    free(schedule->parts);
    free(schedule->lanes);
    free(schedule->steps);
    *schedule = (cc_schedule){0};
}

const cc_protocol_facts *cc_protocol_of(const cc_schedule *schedule)
{
    return &protocols[schedule->protocol];
}

bool cc_can_be_scheduled(cc_collective collective)
{
    const cc_collective_contract *contract = cc_contract_of(collective);

    return collective != CC_BARRIER && (contract->reach == CC_MOVES || contract->reach == CC_REDUCES_ALL) &&
           (!contract->variable || collective == CC_REDUCE_SCATTER || collective == CC_ALLTOALLV);
}

bool cc_has_shares(cc_collective collective)
{
    const cc_collective_contract *contract = cc_contract_of(collective);

    return contract->sends.per_peer || contract->receives.per_peer;
}

bool cc_has_input(const cc_schedule *schedule, int rank)
{
    return cc_contract_of(schedule->collective)->sends.who != CC_ROOT || rank == schedule->root;
}

bool cc_has_output(const cc_schedule *schedule, int rank)
{
    return cc_contract_of(schedule->collective)->receives.who != CC_ROOT || rank == schedule->root;
}

int cc_block_chunks(const cc_schedule *schedule)
{
    return cc_has_shares(schedule->collective) ? schedule->chunks / schedule->ranks : schedule->chunks;
}

int cc_store_chunks(const cc_schedule *schedule, int rank, cc_store store)
{
    const cc_collective_contract *contract = cc_contract_of(schedule->collective);

    if (store == CC_SCRATCH)
        return schedule->parts[rank].scratch_chunks;
    return (store == CC_INPUT ? contract->sends : contract->receives).per_peer ? schedule->chunks
                                                                               : cc_block_chunks(schedule);
}

cc_spot cc_spot_in_place(const cc_schedule *schedule, int rank, cc_spot spot)
{
    const cc_collective_contract *contract = cc_contract_of(schedule->collective);
    const cc_store whole = contract->sends.per_peer && !contract->receives.per_peer ? CC_INPUT : CC_OUTPUT;

    if (spot.store == CC_SCRATCH || spot.store == whole)
        return spot;
    if (contract->sends.per_peer == contract->receives.per_peer)
        return (cc_spot){whole, spot.offset};
    return (cc_spot){whole, spot.offset + rank * cc_block_chunks(schedule)};
}

static uint64_t mix_all(uint64_t key, const int *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        key = cc_mix(key, (uint64_t)values[i]);
    return key;
}

uint64_t cc_schedule_digest(const cc_schedule *s)
{
    const int head[] = {(int)s->collective, s->ranks,    s->root,        s->chunks,
                        (int)s->protocol,   s->in_place, s->out_of_place};
    uint64_t key = mix_all(0, head, CC_COUNT_OF(head));

    for (const cc_lane *lane = s->lanes; lane < s->lanes + s->lane_count; lane++) {
        const int ends[] = {lane->rank, lane->sends_to, lane->receives_from, lane->channel};

        key = mix_all(key, ends, CC_COUNT_OF(ends));
        for (const cc_step *step = s->steps + lane->first_step;
             step < s->steps + lane->first_step + lane->steps; step++) {
            const cc_step_meaning *meaning = cc_step_does(step);
            const int fields[] = {
                (int)step->type,
                meaning->reads ? step->source.offset * CC_STORE_COUNT + (int)step->source.store : 0,
                meaning->writes ? step->destination.offset * CC_STORE_COUNT + (int)step->destination.store
                                : 0,
                step->count,
                step->awaited_lane,
                step->awaited_step,
                step->publishes};

            key = mix_all(key, fields, CC_COUNT_OF(fields));
        }
    }
    return key;
}
