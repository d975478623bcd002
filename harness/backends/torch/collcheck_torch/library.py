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
        if REFUSAL.search(str(error)):
            raise NotImplementedError(f"the backend refuses it: {str(error).partition(' at index')[0]}") from error
        raise


def works(call: Callable[..., Any], *arguments: Any, **keywords: Any) -> bool:
    try:
        call(*arguments, **keywords)
    except (RuntimeError, ValueError, TypeError):
        return False
    return True


def probe(device: torch.device) -> dict[str, Any]:
    """The capabilities, by the names of harness/worker/protocol.c."""

    def zeros(dtype: torch.dtype = torch.float32) -> torch.Tensor:
        return torch.zeros(16, dtype=torch.uint8, device=device).view(dtype)

    size, is_root = dist.get_world_size(), dist.get_rank() == 0
    one, each, joined = zeros(), [zeros() for _ in range(size)], zeros().repeat(size)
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
    collectives = [name for name, (own, *_) in FUNCTIONS.items() if works(getattr(dist, own), *samples[own])]
    reduced = {op: [name for name in TYPES if works(dist.all_reduce, zeros(TYPES[name]), OPS[op])] for op in OPS}
    types = [name for name in TYPES if name in reduced["sum"] or works(dist.broadcast, zeros(TYPES[name]), 0)]
    return {
        "collectives": collectives,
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
        # The older names are tested too.
        warnings.filterwarnings("ignore", category=FutureWarning, module="collcheck_torch")

    def capabilities(self, probed: dict[str, Any]) -> dict[str, Any]:
        return probed

    def set_up(self, group: Group) -> None:
        """Collective over a new group."""

    def function_for(self, call: Call) -> str:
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
