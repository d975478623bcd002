/* The arguments of new communicators, and questions about their topologies. */
#include "harness/watch/mpi/interceptor.h"

#include "harness/watch/client/program.h"
#include "support/memory.h"

#include <stdlib.h>

typedef struct {
    const cc_argument *arguments;
    const cc_watched_comm *parent;
    cc_text *why, *shared;
} construction;

static MPI_Comm parent_of(const construction *c)
{
    return (cc_handle){c->arguments[0]}.comm;
}

static void add_list(cc_text *text, const char *name, const int *numbers, int count, bool are_truths)
{
    cc_text_add_item(text, ", ", "%s [", name);
    for (int i = 0; i < count; i++)
        cc_text_add(text, "%s%d", i ? " " : "", are_truths ? numbers[i] != 0 : numbers[i]);
    cc_text_add(text, "]");
}

static void add_reorder(const construction *c, int place)
{
    cc_text_add_item(c->shared, ", ", "reorder %d", c->arguments[place].narrow != 0);
}

static bool has_list(const construction *c, const char *name, const int *numbers, int count)
{
    if (count < 0)
        cc_text_add(c->why, "the number of %s is %d", name, count);
    else if (count && !numbers)
        cc_text_add(c->why, "the array of %s is null", name);
    return !c->why->length;
}

static bool are_ranks(const construction *c, const char *name, const int *ranks, int count, int size)
{
    for (int i = 0; has_list(c, name, ranks, count) && i < count; i++)
        if ((ranks[i] < 0 || ranks[i] >= size) && ranks[i] != MPI_PROC_NULL)
            cc_text_add(c->why, "one of the %s is %d, and there are %d ranks", name, ranks[i], size);
    return !c->why->length;
}

static void check_split(const construction *c)
{
    const int colour = c->arguments[1].narrow;

    if (colour < 0 && colour != MPI_UNDEFINED)
        cc_text_add(c->why, "the colour is %d, and only MPI_UNDEFINED may be negative", colour);
}

static void check_split_type(const construction *c)
{
    if (c->arguments[1].narrow != MPI_UNDEFINED)
        cc_text_add(c->shared, "split type %d", c->arguments[1].narrow);
}

static void check_group(const construction *c)
{
    MPI_Group group, whole, outside;
    int count = 0;

    memcpy(&group, &c->arguments[1], sizeof(MPI_Group));
    if (!group || group == MPI_GROUP_NULL) {
        cc_text_add(c->why, "the group is MPI_GROUP_NULL");
        return;
    }
    PMPI_Comm_group(parent_of(c), &whole);
    if (PMPI_Group_difference(group, whole, &outside) == MPI_SUCCESS && outside != MPI_GROUP_EMPTY) {
        PMPI_Group_size(outside, &count);
        PMPI_Group_free(&outside);
    }
    PMPI_Group_free(&whole);
    if (count)
        cc_text_add(c->why, "the group has %d member%s that the communicator lacks", count,
                    cc_plural((unsigned)count));
}

static void check_grid(const construction *c)
{
    const int count = c->arguments[1].narrow, *extents = c->arguments[2].pointer,
              *periods = c->arguments[3].pointer;
    double places = 1;

    if (!has_list(c, "dimensions", extents, count) || !has_list(c, "periods", periods, count))
        return;
    for (int i = 0; !c->why->length && i < count; i++) {
        if (extents[i] < 1)
            cc_text_add(c->why, "dimension %d of the grid has the extent %d", i, extents[i]);
        places *= extents[i];
    }
    if (!c->why->length && places > c->parent->size)
        cc_text_add(c->why, "the grid has %.0f places, and there are %d ranks", places, c->parent->size);
    add_list(c->shared, "dims", extents, count, false);
    add_list(c->shared, "periods", periods, count, true);
    add_reorder(c, 4);
}

static bool has_topology(MPI_Comm comm, int wanted, cc_text *why)
{
    int kind = MPI_UNDEFINED;

    PMPI_Topo_test(comm, &kind);
    if (kind != wanted)
        cc_text_add(why, "the communicator has no %s",
                    wanted == MPI_CART    ? "Cartesian grid"
                    : wanted == MPI_GRAPH ? "graph"
                                          : "distributed graph");
    return kind == wanted;
}

static void check_subgrid(const construction *c)
{
    int count = 0;

    if (!has_topology(parent_of(c), MPI_CART, c->why))
        return;
    PMPI_Cartdim_get(parent_of(c), &count);
    if (has_list(c, "remaining dimensions", c->arguments[1].pointer, count))
        add_list(c->shared, "remain_dims", c->arguments[1].pointer, count, true);
}

static void check_graph(const construction *c)
{
    const int nodes = c->arguments[1].narrow, *index = c->arguments[2].pointer,
              *edges = c->arguments[3].pointer;

    if (nodes > c->parent->size)
        cc_text_add(c->why, "the graph has %d nodes, and there are %d ranks", nodes, c->parent->size);
    if (c->why->length || !has_list(c, "nodes", index, nodes) ||
        !are_ranks(c, "edges", edges, nodes ? index[nodes - 1] : 0, nodes))
        return;
    add_reorder(c, 4);
    add_list(c->shared, "index", index, nodes, false);
    add_list(c->shared, "edges", edges, nodes ? index[nodes - 1] : 0, false);
}

static void check_adjacent(const construction *c)
{
    if (are_ranks(c, "sources", c->arguments[2].pointer, c->arguments[1].narrow, c->parent->size))
        are_ranks(c, "destinations", c->arguments[5].pointer, c->arguments[4].narrow, c->parent->size);
    add_reorder(c, 8);
}

static void check_distributed_graph(const construction *c)
{
    const int count = c->arguments[1].narrow, *degrees = c->arguments[3].pointer;
    int edges = 0;

    if (!are_ranks(c, "sources", c->arguments[2].pointer, count, c->parent->size) ||
        !has_list(c, "degrees", degrees, count))
        return;
    for (int i = 0; edges >= 0 && i < count; i++)
        edges = degrees[i] < 0 || __builtin_add_overflow(edges, degrees[i], &edges) ? -1 : edges;
    are_ranks(c, "destinations", c->arguments[4].pointer, edges, c->parent->size);
    add_reorder(c, 7);
}

static void check_leader(const construction *c)
{
    const int leader = c->arguments[1].narrow;

    if (leader < 0 || leader >= c->parent->size)
        cc_text_add(c->why, "the local leader is %d, and there are %d ranks", leader, c->parent->size);
    cc_text_add(c->shared, "local leader %d", leader);
}

const char *cc_check_constructor(const cc_invocation *invocation, const cc_mpi_function *function,
                                 const cc_watched_comm *parent, cc_text *why, cc_text *shared)
{
    static const struct {
        const char *stem;
        void (*check)(const construction *);
    } checks[] = {
        {"comm_split", check_split},
        {"comm_split_type", check_split_type},
        {"comm_create", check_group},
        {"comm_create_group", check_group},
        {"cart_create", check_grid},
        {"cart_sub", check_subgrid},
        {"graph_create", check_graph},
        {"dist_graph_create_adjacent", check_adjacent},
        {"dist_graph_create", check_distributed_graph},
        {"intercomm_create", check_leader},
    };

    for (size_t i = 0; i < CC_COUNT_OF(checks); i++)
        if (strcmp(function->stem, checks[i].stem) == 0)
            checks[i].check(&(construction){invocation->arguments, parent, why, shared});
    return why->length ? "arguments" : NULL;
}

int cc_watch_topology_query(const cc_invocation *invocation, const cc_mpi_function *function)
{
    MPI_Comm handle = cc_handle_of(invocation, function, 'M').comm;
    const cc_watched_comm *comm = cc_watched(handle);
    const int wanted = cc_starts_with(function->stem, "cart")    ? MPI_CART
                       : cc_starts_with(function->stem, "graph") ? MPI_GRAPH
                                                                 : MPI_DIST_GRAPH;
    cc_text why = {0};

    if (!comm || has_topology(handle, wanted, &why))
        return cc_proceed(invocation);
    return cc_proceed_invalid(
        invocation,
        cc_fault_origin(&comm->comm_slot, 0, invocation->entry->name, cc_site_of(invocation->caller)),
        "communicator", &why);
}
