"""Gives mpi4py's lower-case calls a Python frame, by which the MPI calls beneath them are known as theirs."""

import functools
import gc
from types import ModuleType
from typing import Any, Callable

from . import native

NAMES = (
    "bcast", "gather", "scatter", "allgather", "alltoall", "reduce", "allreduce", "scan", "exscan",
    "neighbor_allgather", "neighbor_alltoall", "send", "ssend", "bsend", "recv", "sendrecv",
)  # fmt: skip


def _with_frame(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def call(*arguments: Any, **keywords: Any) -> Any:
        return method(*arguments, **keywords)

    call.__code__ = call.__code__.replace(co_name=f"comm.{name}")
    return call


def install(mpi: ModuleType) -> None:
    for kind in (mpi.Comm, mpi.Intracomm, mpi.Topocomm):
        # An extension's type takes no assignment, and shows its dictionary only through a proxy.
        methods = gc.get_referents(vars(kind))[0]
        methods.update({name: _with_frame(name, methods[name]) for name in NAMES if name in methods})
        native.type_modified(kind)
