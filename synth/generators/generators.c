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
    {{"binomial_tree", "allreduce, bcast, reduce, gather, scatter", "binomial"}, &cc_binomial_programs},
    {{"double_binary_tree", "allreduce", "double_tree"}, &cc_double_tree_programs},
    {{"bruck", "allgather, alltoall", NULL}, &cc_bruck_programs},
    {{"pairwise", "alltoall, allgather, reduce_scatter", "pairwise_exchange"}, &cc_pairwise_programs},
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

void cc_generate(const cc_generator *generator, cc_collective collective, int ranks, int root,
                 cc_schedule *schedule)
{
    CC_ASSERT(cc_generates(generator, collective) && ranks > 0);

    const cc_programs *programs = generator->programs;
    const int chunks = cc_has_shares(collective) || !programs->chunks ? ranks : programs->chunks;
    const program p = {cc_builder_new(generator->label.name, collective, ranks, root, chunks), collective,
                       ranks, root};

    if (collective == CC_ALLTOALL && !programs->alltoall_in_place)
        cc_builder_keep_apart(p.b);
    if (ranks == 1)
        cc_build_move(p.b, 0, in(0), 0, out(0), chunks);
    else
        programs->write[collective](&p);
    cc_builder_finish(p.b, schedule);
}
