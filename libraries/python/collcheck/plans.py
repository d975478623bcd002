"""Runs the plans of `collcheck synth` over c10d's send and receive, on tensors in host memory.

plan = Plan("allreduce.json")
plan.run(tensor)
model.register_comm_hook(plan, allreduce_hook)
"""

import functools
import json
import os
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Optional, Union

import torch
import torch.distributed as dist

from ._command import environment, program
from ._results import UsageError

# The plan's messages have the tags from here on, which keeps them apart from the program's.
FIRST_TAG = 1 << 30
OPS = (
    (dist.ReduceOp.SUM, torch.add),
    (dist.ReduceOp.AVG, torch.add),
    (dist.ReduceOp.PRODUCT, torch.mul),
    (dist.ReduceOp.MIN, torch.minimum),
    (dist.ReduceOp.MAX, torch.maximum),
    (dist.ReduceOp.BAND, torch.bitwise_and),
    (dist.ReduceOp.BOR, torch.bitwise_or),
    (dist.ReduceOp.BXOR, torch.bitwise_xor),
)
SENDS_TO_EACH = ("reduce_scatter", "alltoall", "scatter")
RECEIVES_FROM_EACH = ("allgather", "alltoall", "gather")


class Plan:
    """One collective of a plan, as `PLAN` or `PLAN#NAME`. Its members are the group's ranks, in order.

    Raises UsageError if the plan does not prove, or is for another number of ranks."""

    def __init__(self, path: Union[str, "os.PathLike[str]"], group: Any = None) -> None:
        self.path = os.path.abspath(path)
        self.group = dist.group.WORLD if group is None else group
        self.rank, self.size = dist.get_rank(self.group), dist.get_world_size(self.group)
        self._schedule = functools.lru_cache(64)(self._ask_for_schedule)
        self._thread = ThreadPoolExecutor(1)  # so that calls keep their order
        about = self._ask_for_schedule(1, 1, rank=0)
        self.collective: str = about["collective"]
        self.root: int = about["root"]
        if about["np"] != self.size:
            raise UsageError(f"{self.path} is for {about['np']} ranks, and the group has {self.size}")
        if "nccl" in dist.get_backend(self.group) and "gloo" not in dist.get_backend(self.group):
            raise UsageError("a plan needs a backend whose messages have tags, such as Gloo")

    def run(self, tensor: torch.Tensor, op: Any = dist.ReduceOp.SUM) -> Optional[torch.Tensor]:
        """Returns the result as a new tensor, or None on a rank that gets none. The input stays as it is.

        Blocks follow each other along the first dimension. In a bcast or a scatter, the other ranks' tensors
        only give the shape and the type."""
        return self._thread.submit(self._run, tensor, op).result()

    def _ask_for_schedule(self, elements: int, element_bytes: int, rank: Optional[int] = None) -> Any:
        steps = f"{self.rank if rank is None else rank},{elements},{element_bytes}"
        words = (program(), "apply", self.path, "--steps", steps)
        done = subprocess.run(words, capture_output=True, text=True, env=environment(), check=False)
        if done.returncode:
            raise UsageError(done.stderr.strip())
        return json.loads(done.stdout)

    def _run(self, tensor: torch.Tensor, op: Any) -> Optional[torch.Tensor]:
        inputs, outputs = (self.size if self.collective in kinds else 1 for kinds in (SENDS_TO_EACH, RECEIVES_FROM_EACH))
        shape = list(tensor.shape) or ([1] if inputs * outputs > 1 else [])
        combine = next((function for known, function in OPS if known == op), None)
        if tensor.device.type != "cpu" or not combine or (inputs > 1 and shape[0] % inputs):
            raise UsageError(f"a plan needs a predefined op, and a tensor in host memory with {inputs} equal block(s)")
        if shape:
            shape[0] = shape[0] // inputs * outputs
        blocks = tensor.detach().resolve_conj().reshape(inputs, tensor.numel() // inputs)
        result = self._execute(blocks, outputs, combine) if tensor.numel() else blocks.clone()
        if self.collective in ("reduce", "gather") and self.rank != self.root:
            return None
        if op == dist.ReduceOp.AVG and "reduce" in self.collective:
            result.div_(self.size, rounding_mode=None if result.is_floating_point() or result.is_complex() else "trunc")
        return result.reshape(shape)

    def _execute(self, blocks: torch.Tensor, outputs: int, combine: Any) -> torch.Tensor:
        elements = blocks.shape[1]
        schedule = self._schedule(elements, blocks.element_size())
        chunks = schedule["chunks"]
        length = -(-elements // chunks)  # of a chunk
        stores = {
            "i": blocks.new_zeros(len(blocks) * chunks, length),
            "o": blocks.new_zeros(outputs * chunks, length),
            "s": blocks.new_empty(schedule["scratch_chunks"], length),
        }
        stores["i"].view(len(blocks), -1)[:, :elements] = blocks
        receives, sends = self._post_receives(schedule["steps"], blocks, length), []
        sent: Counter[int] = Counter()
        for kind, peer, source_store, source_at, store, at, count in schedule["steps"]:
            source, destination = stores[source_store][source_at : source_at + count], stores[store][at : at + count]
            if kind == "s":
                # A later step may overwrite the source while the message is under way.
                message = source.clone().view(torch.uint8)
                sends.append((message, self.group.send([message], peer, FIRST_TAG + sent[peer])))
                sent[peer] += 1
            elif kind in ("r", "rrc"):
                message, work = receives.pop()
                work.wait()
                destination.copy_(message if kind == "r" else combine(source, message))
            else:
                destination.copy_(source if kind == "cpy" else combine(destination, source))
        for _, work in sends:
            work.wait()
        return stores["o"].view(outputs, -1)[:, :elements].contiguous()

    def _post_receives(self, steps: Any, like: torch.Tensor, length: int) -> list[tuple[torch.Tensor, Any]]:
        """All at once, as Gloo sends a message only when its receive is there. The first comes last."""
        posted: Counter[int] = Counter()
        receives = []
        for kind, peer, *_, count in steps:
            if kind in ("r", "rrc"):
                message = like.new_empty(count, length)
                receives.append((message, self.group.recv([message.view(torch.uint8)], peer, FIRST_TAG + posted[peer])))
                posted[peer] += 1
        return receives[::-1]


def allreduce_hook(plan: Plan, bucket: dist.GradBucket) -> torch.futures.Future[torch.Tensor]:
    """For `register_comm_hook`. It averages the gradients while the backward pass goes on."""
    if plan.collective != "allreduce":
        raise UsageError(f"the hook needs a plan for allreduce, and {plan.path} is for {plan.collective}")
    gradients, finished = bucket.buffer(), torch.futures.Future()
    work = plan._thread.submit(lambda: gradients.copy_(plan._run(gradients.div_(plan.size), dist.ReduceOp.SUM)))
    work.add_done_callback(finished.set_result)
    # Only an exception in a callback reaches DDP as one.
    return finished.then(lambda done: done.value().result())
