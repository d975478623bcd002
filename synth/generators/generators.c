#include "synth/generators/generators.h"

#include "support/assert.h"
#include "synth/generators/program.h"

struct cc_generator {
    cc_label label;
    const cc_programs *programs;
};

static const cc_generator generators[] = {
    {{"ring", "allreduce, allgather, reduce_scatter, bcast, reduce", NULL}, &cc_ring_programs},
    {{"recursive_doubling", "allreduce, allgather", NULL}, &cc_doubling_programs},
    {{"halving_doubling", "allreduce, reduce_scatter", "rabenseifner recursive_halving"},
     &cc_halving_programs},
    {{"near_halving", "allreduce", NULL}, &cc_near_halving_programs},
    {{"one_shot", "allreduce, reduce", NULL}, &cc_one_shot_programs},
    {{"two_shot", "allreduce, reduce_scatter, reduce", "all_pairs"}, &cc_two_shot_programs},
    {{"binomial_tree", "allreduce, bcast, reduce, gather, scatter", "binomial"}, &cc_binomial_programs},
    {{"double_binary_tree", "allreduce", "double_tree"}, &cc_double_tree_programs},
    {{"bruck", "allgather, alltoall", NULL}, &cc_bruck_programs},
    {{"pairwise", "alltoall, alltoallv, allgather, reduce_scatter", "pairwise_exchange"},
     &cc_pairwise_programs},
};

const cc_table cc_generators = CC_TABLE("generator", generators);

const cc_generator *cc_generator_named(const char *name)
{
    const int index = cc_table_index(&cc_generators, name);

    return index < 0 ? NULL : &generators[index];
}

const cc_label *cc_generator_label(const cc_generator *generator)
{
    return &generator->label;
}

bool cc_generates(const cc_generator *generator, cc_collective collective)
{
    return generator->programs->write[collective];
}

bool cc_adds_by_teams(const cc_generator *generator)
{
    return generator->programs->adds_by_teams;
}

bool cc_has_few_steps(const cc_generator *generator)
{
    return generator->programs->has_few_steps;
}

void cc_generate_rings(const int *orders, int rings, cc_collective collective, int ranks, int root,
                       cc_schedule *schedule)
{
    program p = {cc_builder_new("rings", collective, ranks, root, ranks * rings), collective, ranks, root,
                 .rings = rings};

    for (p.ring = 0; p.ring < rings; p.ring++) {
        p.order = orders + (size_t)p.ring * (size_t)ranks;
        cc_builder_use_channel(p.b, p.ring);
        cc_ring_programs.write[collective](&p);
    }
    cc_builder_finish(p.b, schedule);
}

void cc_generate(const cc_generator *generator, cc_collective collective, int ranks, int root,
                 cc_schedule *schedule)
{
    CC_ASSERT(cc_generates(generator, collective) && ranks > 0);

    const cc_programs *programs = generator->programs;
    const int chunks = cc_has_shares(collective) || !programs->chunks ? ranks : programs->chunks;
    const program p = {cc_builder_new(generator->label.name, collective, ranks, root, chunks), collective,
                       ranks, root, .rings = 1};

    if ((collective == CC_ALLTOALL || collective == CC_ALLTOALLV) && !programs->alltoall_in_place)
        cc_builder_keep_apart(p.b);
    if (ranks == 1)
        cc_build_move(p.b, 0, in(0), 0, out(0), chunks);
    else
        programs->write[collective](&p);
    cc_builder_finish(p.b, schedule);
}
