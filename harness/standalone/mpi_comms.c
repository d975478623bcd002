/* In the statements here, '@' stands for the communicator that they make, and '$' for its parent. */
#include "harness/standalone/mpi_comms.h"

#include "harness/standalone/cells.h"
#include "support/memory.h"

static const char *define_comm(cc_source *source, const char *stem, const char *making)
{
    return cc_define(source,
                     (cc_definition){CC_SECTION_START, stem, cc_code(source, "MPI_Comm @;\n%s", making),
                                     "MPI_Comm_free(&@);"});
}

static const cc_call *call_of(const cc_rank_part *parts, int rank)
{
    return &parts[rank].placement.call;
}

static cc_peers group_of(const cc_call *own)
{
    return cc_local_group(own->size, own->first_group, own->rank);
}

/* The program's `rank` serves as the key wherever the members ascend by it. */
static const char *key_of(cc_source *source, const cc_rank_part *parts)
{
    const cc_cells keys = cc_cells_new(source, 1);
    bool ascend = true;

    for (int rank = 0; rank < source->ranks; rank++) {
        const cc_call *own = call_of(parts, rank);

        ascend &= own->rank == group_of(own).first || parts[rank].members[own->rank - 1] < rank;
    }
    for (int rank = 0; rank < source->ranks; rank++)
        cc_set_number(keys, rank, 0, ascend ? rank : call_of(parts, rank)->rank);
    return cc_expression_of(keys, "int", "keys");
}

static const char *splitting(const cc_program_call *call, const cc_rank_part *parts)
{
    cc_source *source = call->source;
    const cc_cells colours = cc_cells_new(source, 1);

    for (int rank = 0; rank < source->ranks; rank++) {
        const cc_call *own = call_of(parts, rank);

        cc_set_number(colours, rank, 0,
                      call->c->comm == CC_SPLIT ? cc_process_of_rank(call->outline, rank) % 2
                                                : group_of(own).first > 0);
    }
    return cc_code(source, "MPI_Comm_split(MPI_COMM_WORLD, %s, %s, &@);",
                   cc_expression_of(colours, "int", "colours"), key_of(source, parts));
}

static const char *intercomm(const cc_program_call *call, const cc_rank_part *parts)
{
    cc_source *source = call->source;
    const char *group = define_comm(source, "group", splitting(call, parts));
    const cc_cells leaders = cc_cells_new(source, 1);

    for (int rank = 0; rank < source->ranks; rank++) {
        const cc_call *own = call_of(parts, rank);
        const int leader = parts[rank].members[group_of(own).first ? 0 : own->first_group];

        cc_set_number(leaders, rank, 0, cc_process_of_rank(call->outline, leader));
    }
    return define_comm(source, "comm",
                       cc_code(source, "MPI_Intercomm_create(%s, 0, MPI_COMM_WORLD, %s, 1, &@);", group,
                               cc_expression_of(leaders, "int", "leaders")));
}

static const char *from_session(const cc_program_call *call)
{
    cc_source *source = call->source;
    const char *group =
        cc_define(source, (cc_definition){CC_SECTION_START, "everyone",
                                          "MPI_Session session;\nMPI_Group @;\n"
                                          "MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);\n"
                                          "MPI_Group_from_session_pset(session, \"mpi://WORLD\", &@);",
                                          "MPI_Group_free(&@);\nMPI_Session_finalize(&session);"});
    const bool returns = call->outline->kind == CC_KIND_ERROR || call->outline->kind == CC_KIND_CRASH;

    return define_comm(
        source, "comm",
        cc_code(source, "MPI_Comm_create_from_group(%s, \"reproducer\", MPI_INFO_NULL, MPI_ERRORS_%s, &@);",
                group, returns ? "RETURN" : "ARE_FATAL"));
}

static bool is_world(const cc_program_call *call, const cc_rank_part *parts)
{
    bool in_order = call_of(parts, 0)->size == call->source->ranks;

    for (int rank = 0; in_order && rank < call->source->ranks; rank++)
        in_order = call_of(parts, rank)->rank == cc_process_of_rank(call->outline, rank);
    return in_order;
}

/* A case makes its communicator so, which takes more lines than a split. */
static const char *from_group(const cc_program_call *call, const cc_rank_part *parts)
{
    cc_source *source = call->source;
    const cc_cells sizes = cc_cells_new(source, 1), members = cc_cells_new(source, source->ranks);

    for (int rank = 0; rank < source->ranks; rank++) {
        cc_set_number(sizes, rank, 0, call_of(parts, rank)->size);
        for (int i = 0; i < call_of(parts, rank)->size; i++)
            cc_set_number(members, rank, i, cc_process_of_rank(call->outline, parts[rank].members[i]));
    }
    return define_comm(source, "comm",
                       cc_code(source,
                               "MPI_Group @_group;\nMPI_Comm_group(MPI_COMM_WORLD, &@_group);\n"
                               "MPI_Group_incl(@_group, %s, %s, &@_group);\n"
                               "MPI_Comm_create_group(MPI_COMM_WORLD, @_group, 0, &@);",
                               cc_expression_of(sizes, "int", "sizes"),
                               cc_number_array_of(members, "int", "members")));
}

static const char *without_topology(const cc_program_call *call, const cc_rank_part *parts)
{
    const char *failing = call->outline->other_function;
    const char *created =
        failing && strcmp(failing, "MPI_Comm_create_group") == 0 ? from_group(call, parts) : NULL;

    if (call_of(parts, 0)->first_group)
        return intercomm(call, parts);
    if (call->c->comm == CC_SESSION)
        return from_session(call);
    if (created)
        return created;
    if (call->c->comm == CC_WORLD && is_world(call, parts))
        return "MPI_COMM_WORLD";
    return define_comm(call->source, "comm", splitting(call, parts));
}

typedef struct {
    cc_source *source;
    const cc_rank_part *parts;
    cc_process_topology topology;
    const char *parent;
} shaping;

static const char *as_cartesian(const shaping *s)
{
    const cc_cells extents = cc_cells_new(s->source, 2);
    cc_grid grid = {0};

    for (int rank = 0; rank < s->source->ranks; rank++) {
        grid = cc_grid_of(s->topology, call_of(s->parts, rank)->size);
        for (int i = 0; i < 2; i++)
            cc_set_number(extents, rank, i, grid.extents[i]);
    }
    return cc_code(s->source, "MPI_Cart_create(%s, %d, %s, (int[]){%d, %d}, 0, &@);", s->parent,
                   grid.dimensions, cc_number_array_of(extents, "int", "dims"), grid.is_periodic,
                   grid.is_periodic);
}

static int count_edges(cc_process_topology topology, int size)
{
    int edges = 0;

    for (int node = 0; node < size; node++)
        edges += cc_neighbours_of(topology, size, node, true).count;
    return edges;
}

static const char *as_graph(const shaping *s)
{
    int largest = 0, most_edges = 0;

    for (int rank = 0; rank < s->source->ranks; rank++) {
        const int size = call_of(s->parts, rank)->size;

        largest = (int)cc_max_size((size_t)largest, (size_t)size);
        most_edges = (int)cc_max_size((size_t)most_edges, (size_t)count_edges(s->topology, size));
    }

    const cc_cells sizes = cc_cells_new(s->source, 1), ends = cc_cells_new(s->source, largest),
                   edges = cc_cells_new(s->source, most_edges);
    for (int rank = 0; rank < s->source->ranks; rank++) {
        const int size = call_of(s->parts, rank)->size;

        cc_set_number(sizes, rank, 0, size);
        for (int node = 0, count = 0; node < size; node++) {
            const cc_neighbours neighbours = cc_neighbours_of(s->topology, size, node, true);

            for (int i = 0; i < neighbours.count; i++)
                cc_set_number(edges, rank, count++, cc_neighbour_at(&neighbours, i));
            cc_set_number(ends, rank, node, count);
        }
    }
    return cc_code(s->source, "MPI_Graph_create(%s, %s, %s, %s, 0, &@);", s->parent,
                   cc_expression_of(sizes, "int", "nodes"), cc_number_array_of(ends, "int", "ends"),
                   cc_number_array_of(edges, "int", "edges"));
}

/* A rank's degree, and its list. */
static const char *adjacent(const shaping *s, bool destinations)
{
    const cc_cells degrees = cc_cells_new(s->source, 1),
                   lists = cc_cells_new(s->source, cc_most_neighbours(s->topology, s->source->ranks));

    for (int rank = 0; rank < s->source->ranks; rank++) {
        const cc_call *own = call_of(s->parts, rank);
        const cc_neighbours neighbours = cc_neighbours_of(s->topology, own->size, own->rank, destinations);

        cc_set_number(degrees, rank, 0, neighbours.count);
        for (int i = 0; i < neighbours.count; i++)
            cc_set_number(lists, rank, i, cc_neighbour_at(&neighbours, i));
    }
    return cc_code(s->source, "%s, %s",
                   cc_expression_of(degrees, "int", destinations ? "outdegrees" : "indegrees"),
                   cc_number_array_of(lists, "int", destinations ? "destinations" : "sources"));
}

static const char *as_distributed_graph(const shaping *s)
{
    const char *unweighted = cc_define(
        s->source,
        (cc_definition){CC_SECTION_START, "unweighted",
                        "int *volatile @ = MPI_UNWEIGHTED; /* compilers warn of the bare constant */", NULL});
    const char *sources = adjacent(s, false), *destinations = adjacent(s, true);

    return cc_code(s->source, "MPI_Dist_graph_create_adjacent(%s, %s, %s, %s, %s, MPI_INFO_NULL, 0, &@);",
                   s->parent, sources, unweighted, destinations, unweighted);
}

static const char *adding_topology(const cc_program_call *call, const cc_rank_part *parts, const char *parent)
{
    const shaping s = {call->source, parts, call->c->pattern.topology, parent};
    const cc_topology_kind kind = cc_kind_of_topology(s.topology);

    return kind == CC_CARTESIAN ? as_cartesian(&s)
           : kind == CC_GRAPH   ? as_graph(&s)
                                : as_distributed_graph(&s);
}

const char *cc_mpi_comm_text(const cc_program_call *call)
{
    /* A companion is made on the communicator of the case's own call. */
    const cc_step *step = call->step;
    const bool takes_companions = step->has_companion && !cc_is_neighbourhood(step->c.pattern.collective);
    cc_program_call own = *call;

    own.c = takes_companions && cc_is_neighbourhood(step->companion.pattern.collective) ? &step->companion
                                                                                        : &step->c;

    cc_rank_part *parts = cc_rank_parts_of(call->outline, own.c, false);
    const char *comm = without_topology(&own, parts);
    if (cc_is_neighbourhood(own.c->pattern.collective))
        comm = define_comm(call->source, "topology", adding_topology(&own, parts, comm));
    cc_rank_parts_free(call->outline, parts);
    return comm;
}

/* The library's rank and size are asked for, since the parent may be one half of a split. */
static const char *deriving(const cc_program_call *call, const char *parent)
{
    static const char *const reordering[] = {"MPI_Comm_split($, 0, -@_rank, &@);",
                                             "MPI_Group @_group;\nMPI_Comm_group($, &@_group);\n"
                                             "MPI_Group_range_incl(@_group, 1, (int[][3]){{@_size - 1, 0, "
                                             "-1}}, &@_group);\nMPI_Comm_create($, @_group, &@);"};
    static const char *const copying[] = {
        "MPI_Comm_dup($, &@);",
        "MPI_Request @_request;\nMPI_Comm_idup($, &@, &@_request);\nMPI_Wait(&@_request, MPI_STATUS_IGNORE);",
        "int @_dims[] = {0, 0};\nMPI_Dims_create(@_size, 2, @_dims);\nMPI_Cart_create($, 2, @_dims, "
        "(int[]){1, 0}, 0, &@);",
        "MPI_Dist_graph_create_adjacent($, 1, (int[]){(@_rank + @_size - 1) % @_size}, (int[]){1}, 1, "
        "(int[]){(@_rank + 1) % @_size}, (int[]){1}, MPI_INFO_NULL, 0, &@);"};
    const uint32_t variant = call->step->variant;
    const char *text = cc_step_reverses(call->step) ? reordering[variant % CC_COUNT_OF(reordering)]
                                                    : copying[variant % CC_COUNT_OF(copying)];
    cc_text making = {0};

    if (strstr(text, "@_rank"))
        cc_text_add(&making, "int @_rank;\nMPI_Comm_rank(%s, &@_rank);\n", parent);
    if (strstr(text, "@_size"))
        cc_text_add(&making, "int @_size;\nMPI_Comm_size(%s, &@_size);\n", parent);
    cc_text_add(&making, "%s", cc_replaced(call->source, text, "$", parent));
    return cc_keep_text(call->source, &making);
}

static const char *make_for_call(cc_source *source, const char *making, cc_call_lines *lines)
{
    const char *name = cc_new_name(source, "fresh");

    cc_add_line(&lines->create, "MPI_Comm %s;\n%s", name, cc_named(source, making, name));
    cc_add_line(&lines->release, "MPI_Comm_free(&%s);", name);
    return name;
}

const char *cc_mpi_new_comm_text(const cc_program_call *call, cc_call_lines *lines)
{
    const char *comm = make_for_call(call->source, deriving(call, cc_mpi_comm_text(call)), lines);

    if (!cc_is_neighbourhood(call->c->pattern.collective))
        return comm;
    return make_for_call(call->source, adding_topology(call, call->parts, comm), lines);
}
