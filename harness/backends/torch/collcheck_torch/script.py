"""Tries a reproducer, in torchrun's place. That would import torch in each rank, and listen on every interface."""

import functools
import os
import runpy

import torch.distributed as dist

from .groups import keep_to_interface, store_folder


def run(path: str) -> int:
    if "COLLCHECK_RANK" in os.environ:  # otherwise MPI has launched it
        stand_in_for_torchrun(os.environ["COLLCHECK_RANK"], os.environ["COLLCHECK_SIZE"])
    runpy.run_path(path, run_name="__main__")
    return 0


def stand_in_for_torchrun(rank: str, size: str) -> None:
    os.environ.update(RANK=rank, LOCAL_RANK=rank, WORLD_SIZE=size)
    keep_to_interface("lo")
    store = dist.FileStore(f"{store_folder()}/script-{os.getppid()}", int(size))
    start = functools.partial(dist.init_process_group, store=store, rank=int(rank), world_size=int(size))
    vars(dist)["init_process_group"] = start
