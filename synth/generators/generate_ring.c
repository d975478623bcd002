/* Ring. The chunk of the rank in place c starts in place c + 1, and is complete at its rank. */
#include "synth/generators/program.h"

static int rank_at(const program *p, int place)
{
    return p->order ? p->order[wrap(p, place)] : wrap(p, place);
}

static int place_of_root(const program *p)
{
    int place = 0;

    while (rank_at(p, place) != p->root)
        place++;
    return place;
}

/* This ring's part of what would be one chunk of a single ring. */
static cc_spot part(const program *p, cc_spot spot)
{
    return (cc_spot){spot.store, spot.offset * p->rings + p->ring};
}

static cc_spot ring_sum(const program *p, int chunk, int hop)
{
    return part(p, p->collective == CC_ALLREDUCE ? out(chunk) : hop == p->n - 1 ? out(0) : scratch(hop % 2));
}

static void ring_reduce_scatter(const program *p)
{
    for (int hop = 1; hop < p->n; hop++) {
        for (int place = 0; place < p->n; place++) {
            const int chunk = rank_at(p, place);

            cc_build_add(p->b, rank_at(p, place + hop),
                         hop == 1 ? part(p, in(chunk)) : ring_sum(p, chunk, hop - 1),
                         rank_at(p, place + hop + 1), part(p, in(chunk)), ring_sum(p, chunk, hop), 1);
        }
    }
}

static void pass_on(const program *p, int place, int chunk)
{
    cc_build_move(p->b, rank_at(p, place), part(p, out(chunk)), rank_at(p, place + 1), part(p, out(chunk)),
                  1);
}

static void ring_allgather(const program *p)
{
    for (int rank = 0; p->collective == CC_ALLGATHER && rank < p->n; rank++)
        cc_build_move(p->b, rank, part(p, in(0)), rank, part(p, out(rank)), 1);
    for (int hop = 0; hop < p->n - 1; hop++)
        for (int place = 0; place < p->n; place++)
            pass_on(p, place + hop, rank_at(p, place));
}

static void ring_allreduce(const program *p)
{
    ring_reduce_scatter(p);
    ring_allgather(p);
}

/* A rooted ring has neighbouring chunks. */
static void ring_bcast(const program *p)
{
    const int root = place_of_root(p), first = p->ring * p->n;

    cc_build_move(p->b, p->root, in(first), p->root, out(first), p->n);
    for (int chunk = first; chunk < first + p->n; chunk++)
        for (int hop = 0; hop < p->n - 1; hop++)
            cc_build_move(p->b, rank_at(p, root + hop), out(chunk), rank_at(p, root + hop + 1), out(chunk),
                          1);
}

/* In rank order the data goes downwards, so that any op is safe for root 0. */
static void ring_reduce(const program *p)
{
    const int root = place_of_root(p), first = p->ring * p->n, way = p->order ? -1 : 1;

    for (int chunk = first; chunk < first + p->n; chunk++)
        for (int place = p->n - 1; place > 0; place--)
            cc_build_add(p->b, rank_at(p, root + way * place), place == p->n - 1 ? in(chunk) : scratch(chunk),
                         rank_at(p, root + way * (place - 1)), in(chunk),
                         place == 1 ? out(chunk) : scratch(chunk), 1);
}

const cc_programs cc_ring_programs = {
    .write = {[CC_ALLREDUCE] = ring_allreduce,
              [CC_ALLGATHER] = ring_allgather,
              [CC_REDUCE_SCATTER] = ring_reduce_scatter,
              [CC_BCAST] = ring_bcast,
              [CC_REDUCE] = ring_reduce},
};
