/* Double binary tree (Sanders, Speck and Traeff): each tree carries half, and the leaves of one are the inner
 * nodes of the other. Places count from 1, in order; a place's height is the position of its lowest bit. */
#include "synth/generators/program.h"

#include "support/memory.h"

#include <stdlib.h>

static int tree_parent(const program *p, int place)
{
    do {
        const int bit = place & -place;

        place = (place ^ bit) | 2 * bit;
    } while (place > p->n);
    return place;
}

static int tree_rank(const program *p, int tree, int place)
{
    return !tree ? place - 1 : p->n % 2 ? wrap(p, place) : p->n - place;
}

static void double_tree_allreduce(const program *p)
{
    const int top = power_of_two(p);

    for (int tree = 0; tree < 2; tree++) {
        bool *has_sum = cc_alloc((size_t)p->n + 1, sizeof *has_sum);

        cc_builder_use_channel(p->b, tree);
        for (int bit = 1; bit < top; bit *= 2) {
            for (int place = bit; place <= p->n; place += 2 * bit) {
                const int parent = tree_parent(p, place);

                cc_build_add(p->b, tree_rank(p, tree, place), has_sum[place] ? out(tree) : in(tree),
                             tree_rank(p, tree, parent), has_sum[parent] ? out(tree) : in(tree), out(tree),
                             1);
                has_sum[parent] = true;
            }
        }
        for (int bit = top / 2; bit; bit /= 2)
            for (int place = bit; place <= p->n; place += 2 * bit)
                cc_build_move(p->b, tree_rank(p, tree, tree_parent(p, place)), out(tree),
                              tree_rank(p, tree, place), out(tree), 1);
        free(has_sum);
    }
}

const cc_programs cc_double_tree_programs = {
    .write = {[CC_ALLREDUCE] = double_tree_allreduce},
    .chunks = 2,
    .has_few_steps = true,
};
