/* oracles/model/collectives.h - each collective's contract as data, and one rank's call. Local. */
#ifndef CC_ORACLES_MODEL_COLLECTIVES_H
#define CC_ORACLES_MODEL_COLLECTIVES_H

#include "oracles/model/datatypes.h"
#include "oracles/model/ops.h"

typedef enum {
    CC_BARRIER,
    CC_BCAST,
    CC_REDUCE,
    CC_ALLREDUCE,
    CC_GATHER,
    CC_GATHERV,
    CC_SCATTER,
    CC_SCATTERV,
    CC_ALLGATHER,
    CC_ALLGATHERV,
    CC_ALLTOALL,
    CC_ALLTOALLV,
    CC_ALLTOALLW,
    CC_REDUCE_SCATTER,
    CC_REDUCE_SCATTER_BLOCK,
    CC_SCAN,
    CC_EXSCAN,
    CC_NEIGHBOR_ALLGATHER,
    CC_NEIGHBOR_ALLGATHERV,
    CC_NEIGHBOR_ALLTOALL,
    CC_NEIGHBOR_ALLTOALLV,
    CC_NEIGHBOR_ALLTOALLW,
    CC_COLLECTIVE_COUNT
} cc_collective;

#define CC_NEIGHBOURHOOD_COLLECTIVES                                        \
    (CC_MEMBER(CC_NEIGHBOR_ALLGATHER) | CC_MEMBER(CC_NEIGHBOR_ALLGATHERV) | \
     CC_MEMBER(CC_NEIGHBOR_ALLTOALL) | CC_MEMBER(CC_NEIGHBOR_ALLTOALLV) | CC_MEMBER(CC_NEIGHBOR_ALLTOALLW))

typedef enum { CC_NOBODY, CC_ROOT, CC_ALL_BUT_ROOT, CC_EVERYONE } cc_who;

/* Whose inputs a reduction combines on a rank. */
typedef enum { CC_MOVES, CC_REDUCES_ALL, CC_REDUCES_UP_TO_SELF, CC_REDUCES_BEFORE_SELF } cc_reach;

typedef struct {
    cc_who who;
    bool per_peer; /* one block for each rank, not a single one */
} cc_role;

typedef struct {
    cc_label label;
    cc_role sends, receives;
    cc_reach reach;
    bool variable;      /* the blocks may differ in length */
    bool typed_blocks;  /* and in type; their displacements are in bytes */
    bool neighbourhood; /* the peers are the neighbours in the communicator's topology */
} cc_collective_contract;

extern const cc_table cc_collectives;

const cc_collective_contract *cc_contract_of(cc_collective collective);

bool cc_takes_part(cc_who who, int rank, int root);

bool cc_is_rooted(cc_collective collective);
bool cc_reduces(cc_collective collective);
bool cc_scans(cc_collective collective);
bool cc_has_in_place(cc_collective collective);
bool cc_is_neighbourhood(cc_collective collective);
bool cc_takes_intercomm(cc_collective collective);

typedef enum { CC_BLOCKING, CC_NONBLOCKING, CC_PERSISTENT } cc_form;

extern const cc_table cc_forms;

typedef struct {
    size_t count;     /* of items */
    ptrdiff_t offset; /* bytes from the buffer's address to the first item's */
    const cc_datatype *datatype;
} cc_block;

/* What a rank sends, or what it receives. It has no blocks where the call ignores that side. */
typedef struct {
    cc_block *blocks;
    int block_count;
    cc_block no_neighbour; /* the count and type of a side that is empty for want of neighbours; else zero */
} cc_side;

typedef struct {
    cc_collective collective;
    cc_form form;
    const cc_type *type;
    const cc_op *op; /* NULL unless the collective reduces */
    int rank, size, root;
    int first_group; /* of an intercommunicator, whose ranks are numbered through both groups; else 0 */
    /* In place, the receive buffer also holds this rank's inputs; at the root of a scatter, the send buffer
     * also holds its output. The sides still give the counts. */
    bool in_place;
    cc_side send, receive;
    cc_side shares;   /* of a reduce_scatter on an intercommunicator: what each rank of this group gets */
    bool large_count; /* through the function that takes 64-bit counts */
    bool second_op_handle; /* the same user op, but registered with the library once more */
    bool wants_speed; /* an executor of ours adds no stall, and nothing else that only helps to find faults */
    bool device_scalar; /* a premul_sum's scalar is in device memory */
    uint64_t tag;       /* the logical step that the data belongs to */
    int addends; /* if not 0, the send buffer holds so many inputs in a row, for a backend that takes them */
    size_t row_length; /* if not 0, a backend of tensors passes a matrix with rows so long */
    int idiom;         /* a cc_idiom that the backend declares; or 0 */
    uint32_t variant;  /* the same on every rank; picks among the ways that the idiom has */
} cc_call;

#endif
