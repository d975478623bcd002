/* oracles/model/placement.h - who contributes what, and where it lands.
 *
 * From a description of a whole collective, works out one rank's call and what each part of its buffers
 * must hold before and after. All functions are Local. */
#ifndef CC_ORACLES_MODEL_PLACEMENT_H
#define CC_ORACLES_MODEL_PLACEMENT_H

#include "oracles/model/collectives.h"
#include "oracles/model/peers.h"
#include "oracles/model/topology.h"

/* The lengths and places of the blocks of a variable collective. */
typedef enum { CC_EVEN, CC_UNEVEN, CC_EMPTY, CC_SINGLE, CC_GAPPED, CC_DESCENDING } cc_layout;

extern const cc_table cc_layouts;

bool cc_layout_applies(cc_layout layout, cc_collective collective);

/* The same on every rank. */
typedef struct {
    cc_collective collective;
    cc_form form;
    const cc_type *type;
    const cc_op *op;
    const cc_datatype_pair *datatypes;
    cc_layout layout;
    size_t count; /* items in a block; a variable layout has at most 2 more */
    int size, root;
    bool in_place;
    bool scatters_to_own_block;   /* see cc_capabilities */
    bool large_count;             /* see cc_call */
    int first_group;              /* the same */
    cc_process_topology topology; /* of a neighbourhood collective */
} cc_pattern;

static inline bool cc_has_derived_types(const cc_pattern *pattern)
{
    return pattern->datatypes != cc_datatype_pair_at(0);
}

typedef enum { CC_SEND_BUFFER, CC_RECEIVE_BUFFER, CC_BUFFER_COUNT } cc_buffer_id;

/* Elements first_index .. of the inputs of some contributors, reduced if they are several. */
typedef struct {
    cc_buffer_id buffer;
    ptrdiff_t offset;
    const cc_datatype *datatype;
    size_t elements;
    cc_peers contributors; /* none: the contents are unspecified */
    uint64_t first_index;
    size_t position;     /* how many elements of this rank's output, or input, come before */
    int64_t overwritten; /* an output in place: the index of the own input that lay here; else -1 */
} cc_region;

typedef struct {
    cc_region *at;
    int count;
} cc_regions;

typedef struct {
    cc_call call;
    cc_regions inputs, outputs;
    size_t buffer_bytes[CC_BUFFER_COUNT];
    uint64_t longest_input; /* no contributor has more elements */
} cc_placement;

/* Of the larger of the two sides' items, which is what `count` counts. */
size_t cc_elements_per_item(const cc_pattern *pattern);

/* How many elements go from one rank to another. */
size_t cc_elements_between(const cc_pattern *pattern, int from, int to);

/* The most blocks that a rank's buffer has. */
size_t cc_most_blocks(const cc_pattern *pattern);

/* The ranks of its own group, which are all of them but on an intercommunicator. */
cc_peers cc_local_group(int size, int first_group, int rank);

/* 0 <= rank < size. A call on an intercommunicator is no scan, and not in place. The caller ends with
 * cc_placement_free. */
void cc_place(cc_placement *placement, const cc_pattern *pattern, int rank);
void cc_placement_free(cc_placement *placement);

/* Upper bounds over the ranks, which cannot overflow: on the elements that the larger buffer spans, holes
 * included, and on the bytes of both buffers. */
double cc_pattern_span(const cc_pattern *pattern);
double cc_pattern_bytes(const cc_pattern *pattern);

#endif
