"""From a call as the C worker describes it, to the arguments of a torch.distributed function."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Optional, Union

import torch
import torch.distributed as dist

from .groups import Group
from .tensors import TYPES, Memory, Views

OPS = {
    name: getattr(dist.ReduceOp, "PRODUCT" if name == "prod" else name.upper())
    for name in ("sum", "prod", "min", "max", "avg", "band", "bor", "bxor")
}

# The function for each collective: as it is usually called, and then with the idiom tensor_lists.
FUNCTIONS = {
    "barrier": ["barrier"],
    "bcast": ["broadcast"],
    "reduce": ["reduce"],
    "allreduce": ["all_reduce"],
    "gather": ["gather"],
    "scatter": ["scatter"],
    "allgather": ["all_gather_into_tensor", "all_gather"],
    "allgatherv": ["all_gather"],
    "alltoall": ["all_to_all_single", "all_to_all"],
    "alltoallv": ["all_to_all_single", "all_to_all"],
    "reduce_scatter_block": ["reduce_scatter_tensor", "reduce_scatter"],
    "reduce_scatter": ["reduce_scatter"],
}

Tensors = Union[torch.Tensor, list[torch.Tensor]]


class Arguments(NamedTuple):
    positional: list[Any]
    output: Optional[Tensors]  # which of them gets this rank's result


def pieces_of(tensor: torch.Tensor) -> list[torch.Tensor]:
    return list(tensor.tensor_split([len(tensor) // 7, len(tensor) // 2]))


@dataclass
class Call:
    group: Group
    collective: str
    type: str
    op: Optional[str]
    idiom: str
    root: int
    in_place: bool
    is_async: bool
    row_length: int
    send: tuple[int, list[int]]  # the address, and the count of each block
    receive: tuple[int, list[int]]

    def __post_init__(self) -> None:
        self.rank = dist.get_rank(self.group.pg)
        self.views = Views(self.idiom, self.rank, TYPES[self.type])

    def function(self) -> str:
        if self.idiom == "coalesced":
            return "all_reduce_coalesced" if self.op else "all_gather_coalesced"
        return FUNCTIONS[self.collective][self.idiom == "tensor_lists"]

    def keywords(self) -> dict[str, Any]:
        return {"group": self.group.pg, "async_op": self.is_async} | ({"op": OPS[self.op]} if self.op else {})

    def arguments(self, function: str, memory: Memory) -> Arguments:
        """Anew for each post, since a view takes its elements as it is made."""
        if function == "barrier":
            return Arguments([], None)

        size, root, is_root = self.views.dtype.itemsize, self.group.members[self.root], self.rank == self.root
        send, receive = (memory.bytes_at(at, size * sum(counts)) for at, counts in (self.send, self.receive))
        sent, received = self.send[1], self.receive[1]
        if self.in_place and "gather" in function:
            send = receive.split([size * count for count in received])[self.rank]
        if self.in_place and function == "scatter":
            receive = send.split([size * count for count in sent])[self.rank]

        def whole(raw: torch.Tensor) -> torch.Tensor:
            return self.views.of(raw, (sent if raw is send else received)[0], raw is send)

        def parts(raw: torch.Tensor) -> list[torch.Tensor]:
            counts = sent if raw is send else received
            blocks = raw.split([size * count for count in counts])
            return [self.views.of(block, count, raw is send) for block, count in zip(blocks, counts)]

        if function in ("broadcast", "reduce") or function.startswith("all_reduce"):
            # These have one tensor, which holds the input and then the result.
            has_result = bool(received)
            if has_result and sent and not self.in_place:
                receive.copy_(send)
            tensor = whole(receive if has_result else send)
            if self.row_length:
                tensor = tensor.view(-1, self.row_length)
            others = [root] if function in ("broadcast", "reduce") else []
            first = pieces_of(tensor) if self.idiom == "coalesced" else tensor
            return Arguments([first, *others], tensor if has_result else None)
        if function == "gather":
            gathered = parts(receive) if is_root else None
            return Arguments([whole(send), gathered, root], gathered)
        if function == "scatter":
            tensor = whole(receive)
            return Arguments([tensor, parts(send) if is_root else None, root], tensor)
        if function == "all_gather_coalesced":
            return Arguments([[pieces_of(block) for block in parts(receive)], pieces_of(whole(send))], None)

        output = (parts if function in ("all_gather", "all_to_all") else whole)(receive)
        given = (parts if function in ("reduce_scatter", "all_to_all") else whole)(send)
        has_splits = function == "all_to_all_single" and self.collective == "alltoallv"
        return Arguments([output, given, *([received, sent] if has_splits else [])], output)
