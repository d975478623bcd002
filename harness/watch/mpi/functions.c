/* What each entry point's arguments are. The collectives are in harness/backends/mpi/signatures.h, and the
 * other functions have these letters besides the ones there:
 *
 *   N  the new or freed handle  p  peer        g  tag            P  source     G  its tag
 *   n  how many requests        q  requests    f  flag           i  index      Q  a request, by value
 *   k  how many indices         I  indices     U  status         u  statuses   m  the matched message
 *   S  session                  L  string tag  E  error handler  .  anything else
 *
 * constructors.c reads the arguments of new communicators by their places. */
#include "harness/watch/mpi/interceptor.h"

#include "harness/backends/mpi/signatures.h"
#include "support/memory.h"

#include <strings.h>

typedef struct {
    const char *stem, *letters;
    cc_handler *handle;
} function_row;

// clang-format off
static const function_row functions[] = {
    {"comm_dup", "MN", cc_watch_creation},
    {"comm_dup_with_info", "M.N", cc_watch_creation},
    {"comm_idup", "MNq", cc_watch_creation},
    {"comm_idup_with_info", "M.Nq", cc_watch_creation},
    {"comm_split", "M..N", cc_watch_creation},
    {"comm_split_type", "M...N", cc_watch_creation},
    {"comm_create", "M.N", cc_watch_creation},
    {"comm_create_group", "M.gN", cc_watch_creation},
    {"cart_create", "M....N", cc_watch_creation},
    {"cart_sub", "M.N", cc_watch_creation},
    {"graph_create", "M....N", cc_watch_creation},
    {"dist_graph_create", "M.......N", cc_watch_creation},
    {"dist_graph_create_adjacent", "M........N", cc_watch_creation},
    {"intercomm_create", "M..p.N", cc_watch_creation},
    {"intercomm_merge", "M.N", cc_watch_creation},
    {"comm_create_from_group", ".L.EN", cc_watch_creation_from_groups},
    {"intercomm_create_from_groups", "....L.EN", cc_watch_creation_from_groups},
    {"comm_free", "N", cc_watch_free},
    {"comm_disconnect", "N", cc_watch_free},
    {"comm_create_keyval", "", cc_watch_keyval},
    {"keyval_create", "", cc_watch_keyval},
    {"comm_set_errhandler", "", cc_watch_errhandler},

    {"init", "", cc_watch_init},
    {"init_thread", "", cc_watch_init},
    {"finalize", "", cc_watch_finalize},
    {"session_init", "..S", cc_watch_init},
    {"session_finalize", "S", cc_watch_session_finalize},

    {"start", "q", cc_watch_start},
    {"startall", "nq", cc_watch_start},
    {"cancel", "q", cc_watch_cancel},
    {"request_free", "q", cc_watch_request_free},
    {"request_get_status", "QfU", cc_watch_completion},
    {"wait", "qU", cc_watch_completion},
    {"waitall", "nqu", cc_watch_completion},
    {"waitany", "nqiU", cc_watch_completion},
    {"waitsome", "nqkIu", cc_watch_completion},
    {"test", "qfU", cc_watch_completion},
    {"testall", "nqfu", cc_watch_completion},
    {"testany", "nqifU", cc_watch_completion},
    {"testsome", "nqkIu", cc_watch_completion},

    {"send", "sctpgM", cc_watch_message},
    {"ssend", "sctpgM", cc_watch_message},
    {"rsend", "sctpgM", cc_watch_message},
    {"bsend", "sctpgM", cc_watch_message},
    {"recv", "rCTPGMU", cc_watch_message},
    {"mrecv", "...mU", cc_watch_matched_receive},
    {"probe", "PGMU", cc_watch_message},
    {"mprobe", "PGMmU", cc_watch_message},
    {"iprobe", "PGMfU", cc_watch_iprobe},
    {"improbe", "PGMfmU", cc_watch_iprobe},
    {"sendrecv", "sctpgrCTPGMU", cc_watch_message},
    {"sendrecv_replace", "sctpgPGMU", cc_watch_message},

    {"cart_coords", "M", cc_watch_topology_query},
    {"cart_rank", "M", cc_watch_topology_query},
    {"cart_shift", "M", cc_watch_topology_query},
    {"cart_get", "M", cc_watch_topology_query},
    {"cartdim_get", "M", cc_watch_topology_query},
    {"graph_get", "M", cc_watch_topology_query},
    {"graphdims_get", "M", cc_watch_topology_query},
    {"graph_neighbors", "M", cc_watch_topology_query},
    {"graph_neighbors_count", "M", cc_watch_topology_query},
    {"dist_graph_neighbors", "M", cc_watch_topology_query},
    {"dist_graph_neighbors_count", "M", cc_watch_topology_query},

    {"type_dup", ".N", cc_watch_new_handle},
    {"type_contiguous", "..N", cc_watch_new_handle},
    {"type_vector", "....N", cc_watch_new_handle},
    {"type_create_hvector", "....N", cc_watch_new_handle},
    {"type_indexed", "....N", cc_watch_new_handle},
    {"type_create_hindexed", "....N", cc_watch_new_handle},
    {"type_create_indexed_block", "....N", cc_watch_new_handle},
    {"type_create_hindexed_block", "....N", cc_watch_new_handle},
    {"type_create_struct", "....N", cc_watch_new_handle},
    {"type_create_subarray", "......N", cc_watch_new_handle},
    {"type_create_darray", ".........N", cc_watch_new_handle},
    {"type_create_resized", "...N", cc_watch_new_handle},
    {"op_create", "..N", cc_watch_new_handle},
    {"comm_group", ".N", cc_watch_new_handle},
    {"comm_remote_group", ".N", cc_watch_new_handle},
    {"group_incl", "...N", cc_watch_new_handle},
    {"group_excl", "...N", cc_watch_new_handle},
    {"group_range_incl", "...N", cc_watch_new_handle},
    {"group_range_excl", "...N", cc_watch_new_handle},
    {"group_union", "..N", cc_watch_new_handle},
    {"group_intersection", "..N", cc_watch_new_handle},
    {"group_difference", "..N", cc_watch_new_handle},
    {"type_free", "N", cc_watch_freed_handle},
    {"op_free", "N", cc_watch_freed_handle},
    {"group_free", "N", cc_watch_freed_handle},

    {"file_iread", "", cc_watch_opaque},
    {"file_iread_at", "", cc_watch_opaque},
    {"file_iread_all", "", cc_watch_opaque},
    {"file_iread_at_all", "", cc_watch_opaque},
    {"file_iread_shared", "", cc_watch_opaque},
    {"file_iwrite", "", cc_watch_opaque},
    {"file_iwrite_at", "", cc_watch_opaque},
    {"file_iwrite_all", "", cc_watch_opaque},
    {"file_iwrite_at_all", "", cc_watch_opaque},
    {"file_iwrite_shared", "", cc_watch_opaque},
    {"comm_spawn", "......N", cc_watch_spawn},
    {"comm_spawn_multiple", ".......N", cc_watch_spawn},
    {"comm_connect", "", cc_watch_opaque},
    {"comm_accept", "", cc_watch_opaque},
    {"comm_join", "", cc_watch_opaque},
};
// clang-format on

static bool is_named(const char *stem, const char *name, size_t length)
{
    return strlen(stem) == length && strncasecmp(stem, name, length) == 0;
}

/* All NULL if there is none. */
static function_row function_named(const char *name, size_t length)
{
    for (cc_collective collective = 0; collective < CC_COLLECTIVE_COUNT; collective++) {
        const char *stem = cc_contract_of(collective)->label.name;

        if (is_named(stem, name, length))
            return (function_row){stem, cc_mpi_signature(collective), cc_watch_collective};
    }
    for (size_t i = 0; i < CC_COUNT_OF(functions); i++)
        if (is_named(functions[i].stem, name, length))
            return functions[i];
    return (function_row){0};
}

static bool drop_ending(const char *name, size_t *length, const char *ending)
{
    const bool ends =
        *length > strlen(ending) && strncmp(name + *length - strlen(ending), ending, strlen(ending)) == 0;

    *length -= ends ? strlen(ending) : 0;
    return ends;
}

const cc_mpi_function *cc_mpi_function_of(cc_entry_point *entry)
{
    if (entry->function)
        return entry->function;

    const char *name = entry->name + strcspn(entry->name, "_") + 1;
    size_t length = strlen(name);
    const bool large = drop_ending(name, &length, "_c"),
               persistent = !function_named(name, length).stem && drop_ending(name, &length, "_init");
    const function_row plain = function_named(name, length),
                       f = plain.stem ? plain : function_named(name + 1, length - 1);
    if (!f.stem)
        return NULL;

    const int collective = cc_table_index(&cc_collectives, f.stem);
    const size_t count = plain.stem && !persistent ? strlen(f.letters) : strcspn(f.letters, "U");
    cc_mpi_function *function = cc_alloc(1, sizeof *function);
    *function = (cc_mpi_function){.stem = f.stem,
                                  .handle = f.handle,
                                  .collective = f.handle != cc_watch_collective ? CC_BARRIER
                                                                                : (cc_collective)collective,
                                  .form = persistent   ? CC_PERSISTENT
                                          : plain.stem ? CC_BLOCKING
                                                       : CC_NONBLOCKING,
                                  .large = large};
    for (size_t i = 0; i < count; i++)
        function->places[(int)f.letters[i]] = (signed char)(i + 1);
    function->is_synchronous = strcmp(f.stem, "ssend") == 0;
    function->is_buffered = strcmp(f.stem, "bsend") == 0;
    if (function->form != CC_BLOCKING)
        function->places['q'] = (signed char)(count + 1 + (persistent && f.handle == cc_watch_collective));
    entry->function = function;
    return function;
}
