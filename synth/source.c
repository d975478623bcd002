#include "synth/source.h"

#include "oracles/hash.h"
#include "support/memory.h"
#include "synth/msccl.h"

#include <string.h>
#include <unistd.h>

cc_status cc_schedule_source(const char *word, const cc_generator **generator, cc_error *err)
{
    int index;

    *generator = NULL;
    if (access(word, F_OK) == 0 || strpbrk(word, "/."))
        return CC_OK;
    *generator = cc_generator_named(word);
    if (*generator)
        return CC_OK;
    return cc_fail_at(err, cc_table_find(&cc_generators, word, &index, err), "no such file");
}

cc_status cc_schedule_load(const char *path, cc_schedule *schedule, cc_error *err)
{
    return cc_msccl_read(path, schedule, err);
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
            const cc_step_meaning *meaning = cc_meaning(step);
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
