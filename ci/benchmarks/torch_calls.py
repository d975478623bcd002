"""Prints the seconds of processor time that each kind of small call takes on the calling thread."""

import json
import os
import time
from collections.abc import Callable
from importlib import import_module

torch, dist, functional = map(
    import_module, ("torch", "torch.distributed", "torch.distributed._functional_collectives")
)
BATCHES, CALLS = 15, 200


def batch_of(call: Callable[[], object]) -> float:
    started = time.thread_time()
    for _ in range(CALLS):
        call()
    return (time.thread_time() - started) / CALLS


def main() -> None:
    dist.init_process_group("gloo")
    tensor, parts, peer = torch.zeros(2), torch.zeros(4), 1 - dist.get_rank()
    calls: dict[str, Callable[[], object]] = {
        "all_reduce": lambda: dist.all_reduce(tensor),
        "async all_reduce and wait": lambda: dist.all_reduce(tensor, async_op=True).wait(),
        "functional all_reduce and wait": lambda: functional.all_reduce(tensor, "sum", dist.group.WORLD).wait(),
        "all_to_all_single": lambda: dist.all_to_all_single(tensor, parts[:2]),
        "send or recv": lambda: (dist.send if peer else dist.recv)(tensor, peer),
    }
    seconds = {name: min(batch_of(call) for _ in range(BATCHES)) for name, call in calls.items()}
    if peer:
        print(json.dumps(seconds), flush=True)
    dist.barrier()
    os._exit(0)


main()
