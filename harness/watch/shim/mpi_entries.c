/* MPI's entry points. Each has its profiling name too, since Fortran bindings call that one.
 * Only what the build's MPI has is here, because programs look for functions to learn what they can use. */
#include "harness/watch/shim/shim.h"

// clang-format off
#define ENTRY(function)                      \
    CC_ENTRY_POINT(CC_MPI_LIBRARY, function) \
    CC_EXPORT int P##function(CC_PARAMETERS) __attribute__((alias(#function)));

#if defined CC_HAVE_MPI_INIT_CALLS
#define PERSISTENT(stem) ENTRY(MPI_##stem##_init)
#elif defined CC_HAVE_MPIX_INIT_CALLS
#define PERSISTENT(stem) ENTRY(MPIX_##stem##_init)
#else
#define PERSISTENT(stem)
#endif

#ifdef CC_HAVE_MPI_LARGE_COUNTS
#define LARGE(stem) ENTRY(MPI_##stem##_c)
#else
#define LARGE(stem)
#endif

#define BOTH_WIDTHS(stem) ENTRY(MPI_##stem) LARGE(stem)
#define COLLECTIVE(stem, posted) BOTH_WIDTHS(stem) BOTH_WIDTHS(posted) PERSISTENT(stem) LARGE(stem##_init)

ENTRY(MPI_Barrier)
ENTRY(MPI_Ibarrier)
PERSISTENT(Barrier)
COLLECTIVE(Bcast, Ibcast)
COLLECTIVE(Reduce, Ireduce)
COLLECTIVE(Allreduce, Iallreduce)
COLLECTIVE(Gather, Igather)
COLLECTIVE(Gatherv, Igatherv)
COLLECTIVE(Scatter, Iscatter)
COLLECTIVE(Scatterv, Iscatterv)
COLLECTIVE(Allgather, Iallgather)
COLLECTIVE(Allgatherv, Iallgatherv)
COLLECTIVE(Alltoall, Ialltoall)
COLLECTIVE(Alltoallv, Ialltoallv)
COLLECTIVE(Alltoallw, Ialltoallw)
COLLECTIVE(Reduce_scatter, Ireduce_scatter)
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block)
COLLECTIVE(Scan, Iscan)
COLLECTIVE(Exscan, Iexscan)
COLLECTIVE(Neighbor_allgather, Ineighbor_allgather)
COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv)
COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall)
COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv)
COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw)

ENTRY(MPI_Init)
ENTRY(MPI_Init_thread)
ENTRY(MPI_Finalize)

ENTRY(MPI_Comm_dup)
ENTRY(MPI_Comm_dup_with_info)
ENTRY(MPI_Comm_idup)
ENTRY(MPI_Comm_split)
ENTRY(MPI_Comm_split_type)
ENTRY(MPI_Comm_create)
ENTRY(MPI_Comm_create_group)
ENTRY(MPI_Cart_create)
ENTRY(MPI_Cart_sub)
ENTRY(MPI_Graph_create)
ENTRY(MPI_Dist_graph_create)
ENTRY(MPI_Dist_graph_create_adjacent)
ENTRY(MPI_Intercomm_create)
ENTRY(MPI_Intercomm_merge)
ENTRY(MPI_Comm_free)
ENTRY(MPI_Comm_disconnect)
ENTRY(MPI_Comm_create_keyval)
ENTRY(MPI_Keyval_create)
ENTRY(MPI_Comm_set_errhandler)

ENTRY(MPI_Start)
ENTRY(MPI_Startall)
ENTRY(MPI_Request_free)
ENTRY(MPI_Request_get_status)
ENTRY(MPI_Wait)
ENTRY(MPI_Waitall)
ENTRY(MPI_Waitany)
ENTRY(MPI_Waitsome)
ENTRY(MPI_Test)
ENTRY(MPI_Testall)
ENTRY(MPI_Testany)
ENTRY(MPI_Testsome)

BOTH_WIDTHS(Send)
BOTH_WIDTHS(Ssend)
BOTH_WIDTHS(Recv)
ENTRY(MPI_Probe)
ENTRY(MPI_Mprobe)
BOTH_WIDTHS(Sendrecv)
BOTH_WIDTHS(Sendrecv_replace)

BOTH_WIDTHS(Isend)
BOTH_WIDTHS(Issend)
BOTH_WIDTHS(Irsend)
BOTH_WIDTHS(Bsend)
BOTH_WIDTHS(Ibsend)
BOTH_WIDTHS(Irecv)
BOTH_WIDTHS(Imrecv)
BOTH_WIDTHS(Send_init)
BOTH_WIDTHS(Ssend_init)
BOTH_WIDTHS(Rsend_init)
BOTH_WIDTHS(Bsend_init)
BOTH_WIDTHS(Recv_init)

BOTH_WIDTHS(File_iread)
BOTH_WIDTHS(File_iread_at)
BOTH_WIDTHS(File_iread_all)
BOTH_WIDTHS(File_iread_at_all)
BOTH_WIDTHS(File_iread_shared)
BOTH_WIDTHS(File_iwrite)
BOTH_WIDTHS(File_iwrite_at)
BOTH_WIDTHS(File_iwrite_all)
BOTH_WIDTHS(File_iwrite_at_all)
BOTH_WIDTHS(File_iwrite_shared)
ENTRY(MPI_Comm_spawn)
ENTRY(MPI_Comm_spawn_multiple)
ENTRY(MPI_Comm_connect)
ENTRY(MPI_Comm_accept)
ENTRY(MPI_Comm_join)

#ifdef CC_HAVE_MPI_INIT_CALLS
ENTRY(MPI_Comm_idup_with_info)
ENTRY(MPI_Session_init)
ENTRY(MPI_Session_finalize)
ENTRY(MPI_Comm_create_from_group)
ENTRY(MPI_Intercomm_create_from_groups)
BOTH_WIDTHS(Isendrecv)
BOTH_WIDTHS(Isendrecv_replace)
#endif
