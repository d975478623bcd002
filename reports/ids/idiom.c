#include "reports/ids/idiom.h"

// clang-format off
static const struct {
    cc_label label;
    bool is_long;
} idioms[CC_IDIOM_COUNT] = {
    [CC_NO_IDIOM] = {{"none", "the usual way", NULL}, false},
    [CC_NULL_BUFFERS] = {{"null_buffers",
        "every buffer that is empty or ignored is NULL", NULL}, false},
    [CC_IGNORED_JUNK] = {{"ignored_junk",
        "the arguments that MPI ignores hold wild pointers, counts and types", NULL}, false},
    [CC_BOTTOM] = {{"bottom",
        "the buffers are MPI_BOTTOM, and the types have absolute addresses", NULL}, false},
    [CC_EMPTY_TYPES] = {{"empty_types",
        "each empty block is three items of a type of size 0", NULL}, false},
    [CC_MIXED_EMPTIES] = {{"mixed_empties",
        "items of size 0 on some sides meet a count of 0 on the others", NULL}, false},
    [CC_ONE_ITEM] = {{"one_item",
        "a block is one large item on some sides, and many small ones on the others", NULL}, false},
    [CC_NESTED_TYPES] = {{"nested_types",
        "the types are nested deeply, through every constructor and with empty members", NULL}, false},
    [CC_BACKWARDS] = {{"backwards",
        "blocks go from their last item to their first, by negative extents and strides", NULL}, false},
    [CC_PACKED_DATA] = {{"packed_data",
        "the data is sent as MPI_PACKED, and received with its type", NULL}, false},
    [CC_FREED_TYPES] = {{"freed_types",
        "the types and the op are freed while the call is pending", NULL}, false},
    [CC_FREED_COMM] = {{"freed_comm",
        "the communicator is freed while the call is pending", NULL}, false},
    [CC_OTHER_COMPLETION] = {{"other_completion",
        "the request goes through MPI_Startall, MPI_Waitall, MPI_Testany and the like", NULL}, false},
    [CC_PENDING_RECEIVE] = {{"pending_receive",
        "a receive for any source and tag is pending on the communicator, and must get none of the call's messages", NULL}, false},
    [CC_MIXED_FORMS] = {{"mixed_forms",
        "a blocking call is made while another is pending on the same communicator", NULL}, false},
    [CC_THREADS] = {{"threads",
        "two threads make the call at once, each on its own communicator", NULL}, false},
    [CC_REMAPPED] = {{"remapped",
        "between calls, the buffers are unmapped and mapped again at the same address", NULL}, false},
    [CC_CHANGING_COUNTS] = {{"changing_counts",
        "the count grows and shrinks from call to call, in the same buffers", NULL}, false},
    [CC_NEW_COMMS] = {{"new_comms",
        "each call has a new communicator, made when the last has been freed", NULL}, false},
    [CC_SAME_INPUTS] = {{"same_inputs",
        "calls have the same inputs as earlier ones", NULL}, false},
    [CC_LONG_RUN] = {{"long_run",
        "over 65,536 calls are made on one communicator", NULL}, true},
    [CC_TENSOR_LISTS] = {{"tensor_lists",
        "each rank's block is a tensor in a list", NULL}, false},
    [CC_COALESCED] = {{"coalesced",
        "a block is three tensors, which go in one coalesced call", NULL}, false},
    [CC_STRIDED_VIEW] = {{"strided_view",
        "each tensor is a column of a matrix", NULL}, false},
    [CC_TRANSPOSED_VIEW] = {{"transposed_view",
        "each tensor is a matrix, and on the even ranks a transposed one", NULL}, false},
    [CC_EXPANDED_VIEW] = {{"expanded_view",
        "each input is one element, expanded to the count", NULL}, false},
};
// clang-format on

const cc_table cc_idioms = CC_TABLE("idiom", idioms);

bool cc_idiom_is_long(cc_idiom idiom)
{
    return idioms[idiom].is_long;
}
