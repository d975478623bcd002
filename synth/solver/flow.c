/* The flow formulation of OptCCL (Shapley, Agarwal and Shmoys).
 *
 * A commodity sends a unit flow to each member. Flows share an arc where a copy or a reduction merges them,
 * and what they share is conserved at devices that only forward. That is a relaxation: its usage of the edges
 * need not be a mix of real trees. Packing trees into that usage either decomposes it, or yields prices under
 * which it is cheaper than any tree. Those make a valid inequality, and the program is solved again. */
#include "synth/solver/master.h"

#include "support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_VARIABLES 4e6
#define MANY_VARIABLES 5e4 /* worth a line of progress */
#define DECOMPOSED 1e-9

typedef struct {
    cc_master *m;
    cc_lp *lp;
    cc_network networks[CC_DIRECTIONS];
    /* A column for each orbit of commodities and each edge, and the row that defines it. */
    int first_usage, first_usage_row;
} program;

static int usage_of(const program *f, int orbit, int edge)
{
    return orbit * f->m->p->t->edge_count + edge;
}

static int add_rows(cc_lp *lp, int count, double least, double most)
{
    const int first = cc_lp_row(lp, least, most);

    for (int i = 1; i < count; i++)
        cc_lp_row(lp, least, most);
    return first;
}

/* The column `share` says how much of the commodity goes by this root. A row is in minus out. */
static void add_commodity(const program *f, const cc_network *network, const cc_demand *demand, int root,
                          int member, int share, int first_shared)
{
    const int first = add_rows(f->lp, network->g.vertices, 0, 0);

    cc_lp_set(f->lp, first + cc_first_vertex(network, root), share, 1);
    cc_lp_set(f->lp, first + cc_last_vertex(network, demand->members[member]), share, -1);
    for (int i = 0; i < network->g.arc_count; i++) {
        const int flow = cc_lp_column(f->lp, 0), within = cc_lp_row(f->lp, -CC_UNBOUNDED, 0);

        cc_lp_set(f->lp, first + network->g.arcs[i].to, flow, 1);
        cc_lp_set(f->lp, first + network->g.arcs[i].from, flow, -1);
        cc_lp_set(f->lp, within, flow, 1);
        cc_lp_set(f->lp, within, first_shared + i, -1);
    }
}

/* Where nothing is shared, the members' flows add up to one, and that alone is needed. */
static void add_tree(const program *f, int orbit, int root, cc_direction direction, int share)
{
    const cc_problem *p = f->m->p;
    const cc_demand *demand = cc_demand_of(p, f->m->s->commodities.first[orbit]);
    const cc_network *network = &f->networks[direction];
    const bool personal = cc_is_personal(demand);
    int *rows = cc_alloc((size_t)network->g.vertices, sizeof *rows), first_shared = 0;

    for (int v = 0; v < network->g.vertices; v++)
        rows[v] = personal || !cc_can_branch(&p->t->devices[v / network->copies], direction)
                      ? cc_lp_row(f->lp, 0, 0)
                      : -1;
    for (int i = 0; i < network->g.arc_count; i++) {
        const cc_arc *arc = &network->g.arcs[i];
        const int shared = cc_lp_column(f->lp, 0);

        first_shared = i ? first_shared : shared;
        if (arc->label >= 0)
            cc_lp_set(f->lp, f->first_usage_row + usage_of(f, orbit, arc->label), shared, 1);
        if (rows[arc->to] >= 0)
            cc_lp_set(f->lp, rows[arc->to], shared, 1);
        if (rows[arc->from] >= 0)
            cc_lp_set(f->lp, rows[arc->from], shared, -1);
    }
    if (personal)
        cc_lp_set(f->lp, rows[cc_first_vertex(network, root)], share, demand->count - 1);
    for (int member = 0; member < demand->count; member++) {
        if (demand->members[member] != root && personal)
            cc_lp_set(f->lp, rows[cc_last_vertex(network, demand->members[member])], share, -1);
        else if (demand->members[member] != root)
            add_commodity(f, network, demand, root, member, share, first_shared);
    }
    free(rows);
}

static void add_usages(program *f)
{
    const cc_master *m = f->m;
    double *loads = cc_alloc((size_t)m->s->budgets.count, sizeof *loads);

    cc_lp_column(f->lp, 1);
    for (int row = 0; row < m->s->budgets.count; row++)
        cc_lp_set(f->lp, cc_lp_row(f->lp, -CC_UNBOUNDED, 0), 0, -1);
    f->first_usage = 1;
    f->first_usage_row = add_rows(f->lp, m->s->commodities.count * m->p->t->edge_count, 0, 0);
    for (int orbit = 0; orbit < m->s->commodities.count; orbit++) {
        for (int edge = 0; edge < m->p->t->edge_count; edge++) {
            const int column = cc_lp_column(f->lp, 0);

            cc_lp_set(f->lp, f->first_usage_row + usage_of(f, orbit, edge), column, -1);
            cc_add_orbit_load(m->s, m->s->commodities.first[orbit], (cc_crossing){edge, 1, 0, 1}, 1 / m->unit,
                              loads);
            for (int i = m->p->t->first_budget[edge]; i < m->p->t->first_budget[edge + 1]; i++) {
                const int row = m->s->budgets.orbit_of[m->p->t->budgets_of[i]];

                cc_lp_set(f->lp, row, column, loads[row]);
                loads[row] = 0;
            }
        }
    }
    free(loads);
}

static double count_variables(const program *f)
{
    double variables = 0;

    for (int orbit = 0; orbit < f->m->s->commodities.count; orbit++) {
        const cc_demand *demand = cc_demand_of(f->m->p, f->m->s->commodities.first[orbit]);

        for (int root = 0; root < f->m->p->t->device_count; root++)
            variables += cc_is_worth_trying(f->m, orbit, root) * (double)f->networks[CC_OUTWARD].g.arc_count *
                         (cc_is_personal(demand) ? 1 : demand->count) *
                         (demand->collective == CC_ALLREDUCE ? 2 : 1);
    }
    return variables;
}

static void add_commodities(const program *f)
{
    for (int orbit = 0; orbit < f->m->s->commodities.count; orbit++) {
        const int whole = cc_lp_row(f->lp, 1, 1);

        for (int root = 0; root < f->m->p->t->device_count; root++) {
            if (!cc_is_worth_trying(f->m, orbit, root))
                continue;

            const int share = cc_lp_column(f->lp, 0);
            cc_lp_set(f->lp, whole, share, 1);
            for (cc_direction direction = 0; direction < CC_DIRECTIONS; direction++)
                if (cc_goes(cc_demand_of(f->m->p, f->m->s->commodities.first[orbit]), direction))
                    add_tree(f, orbit, root, direction, share);
        }
    }
}

/* Packs one commodity's trees into a usage: minimise the excess over it on any edge. Row e is edge e's;
 * column 0 is the excess. */
typedef struct {
    cc_master *m;
    int orbit;
    cc_lp *lp;
    cc_routes routes;
    int64_t *lengths; /* CC_HIGHEST_PRICE times the duals */
    double cheapest;  /* no tree is cheaper under the duals */
} packing;

/* Adds each root's cheapest tree if it costs less than `worth`. Returns whether there was one. */
static bool add_trees(packing *k, double worth)
{
    const cc_problem *p = k->m->p;
    const size_t before = k->routes.count;
    double *blocks = cc_alloc((size_t)p->t->edge_count, sizeof *blocks);

    cc_pricer_set(k->m->pricer, k->lengths, 0);
    k->cheapest = INFINITY;
    for (int root = 0; root < p->t->device_count; root++) {
        cc_route route;
        double cost = 0;
        int count;

        if (!cc_is_worth_trying(k->m, k->orbit, root))
            continue;
        k->cheapest =
            fmin(k->cheapest,
                 (double)cc_cheapest_route(k->m->pricer, k->m->s->commodities.first[k->orbit], root, &route) /
                     CC_HIGHEST_PRICE);

        cc_crossing *crossings = cc_crossings(p, &route, &count);
        memset(blocks, 0, (size_t)p->t->edge_count * sizeof *blocks);
        for (int i = 0; i < count; i++) {
            blocks[crossings[i].edge] += crossings[i].blocks;
            cost += crossings[i].blocks * (double)k->lengths[crossings[i].edge] / CC_HIGHEST_PRICE;
        }
        free(crossings);
        if (cost >= worth) {
            cc_route_free(&route);
            continue;
        }

        const int column = cc_lp_column(k->lp, 0);
        for (int edge = 0; edge <= p->t->edge_count; edge++)
            cc_lp_set(k->lp, edge, column, edge < p->t->edge_count ? blocks[edge] : 1);
        cc_routes_add(&k->routes, route);
    }
    free(blocks);
    return k->routes.count > before;
}

/* Generates trees until they fit into the usage, or none would help. Returns whether the program was solved.
 */
static bool pack(packing *k, const double *usage)
{
    const int edges = k->m->p->t->edge_count;
    double worth = INFINITY;
    bool solved = false;

    cc_lp_column(k->lp, 1);
    for (int edge = 0; edge < edges; edge++) {
        cc_lp_set(k->lp, cc_lp_row(k->lp, -CC_UNBOUNDED, fmax(0, usage[edge])), 0, -1);
        /* The first trees prefer the edges that are used most. */
        k->lengths[edge] = llround(1e3 / (1e-3 + fmax(0, usage[edge])));
    }
    cc_lp_row(k->lp, 1, 1);
    while (add_trees(k, worth)) {
        solved = cc_seconds_left(k->m) > 0 && cc_lp_solve(k->lp, cc_seconds_left(k->m));
        if (!solved || cc_lp_values(k->lp)[0] <= DECOMPOSED)
            break;
        for (int edge = 0; edge < edges; edge++)
            k->lengths[edge] = llround(fmax(0, -cc_lp_duals(k->lp)[edge]) * CC_HIGHEST_PRICE);
        worth = cc_lp_duals(k->lp)[edges] - DECOMPOSED / 2;
    }
    return solved;
}

/* Under the packing's prices, no usage can cost less than the cheapest tree. Adds that as a cut, if this one
 * does. */
static bool add_cut(const program *f, const packing *k, const double *usage)
{
    const int edges = f->m->p->t->edge_count;
    double paid = 0;

    for (int edge = 0; edge < edges; edge++)
        paid += usage[edge] * (double)k->lengths[edge] / CC_HIGHEST_PRICE;
    if (paid >= k->cheapest - DECOMPOSED)
        return false;

    const int row = cc_lp_row(f->lp, k->cheapest, CC_UNBOUNDED);
    for (int edge = 0; edge < edges; edge++)
        cc_lp_set(f->lp, row, f->first_usage + usage_of(f, k->orbit, edge),
                  (double)k->lengths[edge] / CC_HIGHEST_PRICE);
    return true;
}

/* Puts the trees that it uses in the pool. Returns whether it added a cut. */
static bool decompose(const program *f, int orbit, const double *usage)
{
    packing k = {.m = f->m,
                 .orbit = orbit,
                 .lp = cc_lp_new(),
                 .lengths = cc_alloc((size_t)f->m->p->t->edge_count, sizeof(int64_t))};
    const bool solved = pack(&k, usage);
    const bool cuts = solved && cc_lp_values(k.lp)[0] > DECOMPOSED && add_cut(f, &k, usage);

    for (size_t i = 0; solved && i < k.routes.count; i++) {
        if (cc_lp_values(k.lp)[i + 1] > 0) {
            cc_master_add(f->m, k.routes.at[i]);
            k.routes.at[i] = (cc_route){0};
        }
    }
    cc_routes_free(&k.routes);
    cc_lp_free(k.lp);
    free(k.lengths);
    return cuts;
}

/* Returns whether another round could help. */
static bool strengthen(const program *f)
{
    cc_master *m = f->m;
    int cuts = 0;

    if (cc_seconds_left(m) <= 0 || !cc_lp_solve(f->lp, cc_seconds_left(m)))
        return false;

    double *duals = cc_alloc((size_t)m->s->budgets.count, sizeof *duals);
    for (int row = 0; row < m->s->budgets.count; row++)
        duals[row] = fmax(0, -cc_lp_duals(f->lp)[row]);
    cc_master_raise_bound(m, duals);
    free(duals);
    /* Decomposing is the costly part, and needless if the trees in hand already meet the flows' bound. */
    if (cc_master_has_met(m))
        return false;
    for (int orbit = 0; orbit < m->s->commodities.count; orbit++)
        cuts += decompose(f, orbit, cc_lp_values(f->lp) + f->first_usage + usage_of(f, orbit, 0));
    m->effort->cuts += cuts;
    return cc_master_solve(m) && cuts && !cc_master_has_met(m);
}

cc_status cc_solve_by_flow(cc_master *m, cc_error *err)
{
    program f = {m, cc_lp_new(), {cc_network_of(m->p, CC_INWARD), cc_network_of(m->p, CC_OUTWARD)}, 0, 0};
    const double variables = count_variables(&f);

    if (variables <= MOST_VARIABLES) {
        add_usages(&f);
        add_commodities(&f);
        if (m->options->progress && variables > MANY_VARIABLES)
            fprintf(m->options->progress, "solving a flow program of %.0f variables\n", variables);
        while (strengthen(&f))
            continue;
        cc_seconds_left(m);
    }
    cc_lp_free(f.lp);
    cc_digraph_free(&f.networks[CC_INWARD].g);
    cc_digraph_free(&f.networks[CC_OUTWARD].g);
    if (variables > MOST_VARIABLES)
        return cc_fail(
            err, CC_ERR_INPUT,
            "the flow program would have %.0f variables, and 4 million are the most; use --method trees",
            variables);
    return CC_OK;
}
