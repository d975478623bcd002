"""The backend's own collectives: which it takes, and how they are called."""

import contextlib
import re
import warnings
from collections.abc import Iterator
from typing import Any, Callable

import torch
import torch.distributed as dist

from .calls import FUNCTIONS, OPS, Arguments, Call
from .groups import Group
from .tensors import TYPES

PLAIN_IDIOMS = ["changing_counts", "new_comms", "same_inputs", "long_run"]
VIEWS = ["strided_view", "transposed_view", "expanded_view"]

# How PyTorch words a call that a backend does not take. One rank cannot find all of those by probing.
REFUSAL = re.compile(
    r"(does not|doesn't) support|not supported|[Uu]nsupported|Cannot use ReduceOp|invalid tensor size|"
    r"Invalid scalar type|must be contiguous|has to be contiguous|non-overlapping and dense|is_contiguous"
)


@contextlib.contextmanager
def refusals() -> Iterator[None]:
    """The sizes are left out of the words, so that skips of one sort have one reason."""
    try:
        yield
    except (RuntimeError, ValueError) as error:
        if isinstance(error, NotImplementedError) or REFUSAL.search(str(error)):
            raise NotImplementedError(f"the backend refuses it: {str(error).partition(' at index')[0]}") from error
        raise


def works(call: Callable[..., Any], *arguments: Any, **keywords: Any) -> bool:
    try:
        call(*arguments, **keywords)
    except (RuntimeError, ValueError, TypeError):
        return False
    return True


def functions_that_take(one: torch.Tensor) -> set[str]:
    size, is_root = dist.get_world_size(), dist.get_rank() == 0
    each, joined = [one.clone() for _ in range(size)], torch.cat([one] * size)
    if not one.is_contiguous():
        joined = joined.t().contiguous().t()
    samples: dict[str, list[Any]] = {
        "barrier": [],
        "broadcast": [one, 0],
        "reduce": [one, 0],
        "all_reduce": [one],
        "gather": [one, each if is_root else None, 0],
        "scatter": [one, each if is_root else None, 0],
        "all_gather": [each, one],
        "all_gather_into_tensor": [joined, one],
        "all_to_all_single": [joined, joined.clone()],
        "reduce_scatter": [one, each],
        "reduce_scatter_tensor": [one, joined],
    }
    return {name for name, arguments in samples.items() if works(getattr(dist, name), *arguments)}


def probe(device: torch.device) -> dict[str, Any]:
    """The capabilities, by the names of harness/worker/protocol.c; and the functions that need contiguous tensors."""

    def zeros(dtype: torch.dtype) -> torch.Tensor:
        return torch.zeros(16, dtype=torch.uint8, device=device).view(dtype)

    matrix = torch.zeros(2, 2, device=device)
    functions = functions_that_take(matrix)
    collectives = [name for name, (own, *_) in FUNCTIONS.items() if own in functions]
    if dist.get_backend() == "gloo":  # its all_gather refuses blocks of different lengths, which one rank cannot try
        collectives.remove("allgatherv")
    reduced = {op: [name for name in TYPES if works(dist.all_reduce, zeros(TYPES[name]), OPS[op])] for op in OPS}
    types = [name for name in TYPES if name in reduced["sum"] or works(dist.broadcast, zeros(TYPES[name]), 0)]
    return {
        "collectives": collectives,
        "need_contiguous": sorted(functions - functions_that_take(matrix.t())),
        "forms": ["blocking", "nonblocking"],
        "types": types,
        "ops": [op for op in OPS if reduced[op]],
        "refused_types": {op: [name for name in types if name not in reduced[op]] for op in OPS},
        "layouts": ["even", "uneven", "empty", "single"],
        "idioms": [*PLAIN_IDIOMS, *VIEWS, "mixed_forms", "tensor_lists", "coalesced"],
        "never_in_place": ["alltoall", "alltoallv"],
    }


class Library:
    """What makes the calls. subjects.py has the user's code in this place."""

    about: dict[str, Any]

    def __init__(self) -> None:
        self.about = {}
        self.need_contiguous: list[str] = []
        # The older names are tested too.
        warnings.filterwarnings("ignore", category=FutureWarning, module="collcheck_torch")

    def capabilities(self, probed: dict[str, Any]) -> dict[str, Any]:
        self.need_contiguous = probed.pop("need_contiguous")
        return probed

    def set_up(self, group: Group) -> None:
        """Collective over a new group."""

    def function_for(self, call: Call) -> str:
        """Only the even ranks would be refused a transposed tensor, and the others would wait for them."""
        if call.idiom == "transposed_view" and call.function() in self.need_contiguous:
            raise NotImplementedError("the backend refuses it: Tensors must be contiguous")
        return call.function()

    def name_of(self, function: str) -> str:
        return function

    def start(self, call: Call, function: str, arguments: Arguments) -> Any:
        """Returns None, or something to wait for."""
        with refusals():
            return getattr(dist, function)(*arguments.positional, **call.keywords())

    def finish(self, started: Any, arguments: Arguments) -> None:
        if started is not None:
            with refusals():
                started.wait()
