"""The operators of c10d, which every call of torch.distributed comes to."""

from dataclasses import dataclass
from typing import Optional

# How the tensors of a side make its blocks.
WHOLE = "whole"  # they are one block
EQUAL_PARTS = "equal parts"  # each has a part for every rank
SPLITS = "splits"  # the same, with sizes of the caller's
LISTED = "listed"  # there is one, or as many, for every rank


@dataclass(frozen=True, eq=False)
class Operation:
    """Its arguments are tensors, the group, and then as it has them: the op, the root, splits, a peer and a tag.

    With two arguments of tensors, the first is the output. One is both the input and the output."""

    operator: str
    name: str  # in torch.distributed
    collective: str  # collcheck's name; any other matches only itself
    methods: str  # of ProcessGroup, which has the same tensors first
    inputs: Optional[str] = None
    outputs: Optional[str] = None
    in_place: bool = False
    reduces: bool = False
    is_rooted: bool = False

    @property
    def tensor_arguments(self) -> int:
        return 2 if self.inputs and self.outputs and not self.in_place else 1


# fmt: off
OPERATIONS = (
    Operation("barrier", "barrier", "barrier", "barrier"),
    Operation("monitored_barrier_", "monitored_barrier", "monitored_barrier", "monitored_barrier"),
    Operation("broadcast_", "broadcast", "bcast", "broadcast", WHOLE, WHOLE, in_place=True, is_rooted=True),
    Operation("reduce_", "reduce", "reduce", "reduce", WHOLE, WHOLE, in_place=True, reduces=True, is_rooted=True),
    Operation("allreduce_", "all_reduce", "allreduce", "allreduce", WHOLE, WHOLE, in_place=True, reduces=True),
    Operation("allreduce_coalesced_", "all_reduce_coalesced", "allreduce", "allreduce_coalesced", WHOLE, WHOLE,
              in_place=True, reduces=True),
    Operation("gather_", "gather", "gather", "gather", WHOLE, LISTED, is_rooted=True),
    Operation("gather_into_tensor_", "gather_into_tensor", "gather", "gather_into_tensor gather_single", WHOLE,
              EQUAL_PARTS, is_rooted=True),
    Operation("scatter_", "scatter", "scatter", "scatter", LISTED, WHOLE, is_rooted=True),
    Operation("allgather_", "all_gather", "allgather", "allgather", WHOLE, LISTED),
    Operation("allgather_coalesced_", "all_gather_coalesced", "allgather", "allgather_coalesced", WHOLE, LISTED),
    Operation("_allgather_base_", "all_gather_into_tensor", "allgather", "_allgather_base all_gather_single", WHOLE,
              EQUAL_PARTS),
    Operation("allgather_into_tensor_coalesced_", "all_gather_into_tensor", "allgather",
              "allgather_into_tensor_coalesced all_gather_single_coalesced", WHOLE, EQUAL_PARTS),
    Operation("reduce_scatter_", "reduce_scatter", "reduce_scatter_block", "reduce_scatter", LISTED, WHOLE,
              reduces=True),
    Operation("_reduce_scatter_base_", "reduce_scatter_tensor", "reduce_scatter_block",
              "_reduce_scatter_base reduce_scatter_single", EQUAL_PARTS, WHOLE, reduces=True),
    Operation("reduce_scatter_tensor_coalesced_", "reduce_scatter_tensor", "reduce_scatter_block",
              "reduce_scatter_tensor_coalesced reduce_scatter_single_coalesced", EQUAL_PARTS, WHOLE, reduces=True),
    Operation("alltoall_", "all_to_all", "alltoall", "alltoall", LISTED, LISTED),
    Operation("alltoall_base_", "all_to_all_single", "alltoall", "alltoall_base all_to_all_single", SPLITS, SPLITS),
    Operation("send", "send", "message", "send", inputs=WHOLE),
    Operation("recv_", "recv", "message", "recv", outputs=WHOLE),
    Operation("recv_any_source_", "recv", "message", "recv_anysource", outputs=WHOLE),
)
# fmt: on

# Those whose blocks may differ in length then have these names.
VARIABLE = {"allgather": "allgatherv", "alltoall": "alltoallv", "reduce_scatter_block": "reduce_scatter"}

# By the number of a ReduceOp.
OPS = ("sum", "avg", "prod", "min", "max", "band", "bor", "bxor", "premul_sum")
