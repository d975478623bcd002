"""Runs the plans of `collcheck synth` over c10d's send and receive, on tensors in host memory.

plan = Plan("allreduce.json")
plan.run(tensor)
model.register_comm_hook(plan, allreduce_hook)
"""

import functools
import itertools
import json
import os
import subprocess
from collections import Counter
from collections.abc import Sequence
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


def _check_memory(tensor: torch.Tensor) -> None:
    if tensor.device.type != "cpu" or tensor.layout != torch.strided:
        raise UsageError("a plan needs a dense tensor in host memory")


class Plan:
    """One collective of a plan, as `PLAN` or `PLAN#NAME`. Its members are the group's ranks, in order.

    Every rank of the group must make it.
    Raises UsageError if the plan does not prove, or is for another number of ranks."""

    def __init__(self, path: Union[str, "os.PathLike[str]"], group: Any = None) -> None:
        self.path = os.path.abspath(path)
        self.group = dist.group.WORLD if group is None else group
        self.rank, self.size = dist.get_rank(self.group), dist.get_world_size(self.group)
        if self.rank < 0:
            raise UsageError("this rank is not in the plan's group")
        self._schedule = functools.lru_cache(64)(self._ask_for_schedule)
        self._thread = ThreadPoolExecutor(1)  # so that calls keep their order
        about = self._ask_for_schedule(1, 1, rank=0)
        self.collective: str = about["collective"]
        self.root: int = about["root"]
        if about["np"] != self.size:
            raise UsageError(f"{self.path} is for {about['np']} ranks, and the group has {self.size}")
        if "nccl" in dist.get_backend(self.group) and "gloo" not in dist.get_backend(self.group):
            raise UsageError("a plan needs a backend whose messages have tags, such as Gloo")
        if len({tuple(row) for row in self._gather(list(bytes.fromhex(about["digest"])))}) > 1:
            raise UsageError("the ranks were given different plans")

    def run(self, tensor: torch.Tensor, op: Any = dist.ReduceOp.SUM) -> Optional[torch.Tensor]:
        """Returns the result as a new tensor, or None on a rank that gets none. The input stays as it is.

        Blocks follow each other along the first dimension. In a bcast or a scatter, the other ranks' tensors
        only give the shape and the type."""
        return self._thread.submit(self._run, tensor, op).result()

    def run_alltoallv(self, tensor: torch.Tensor, splits: Sequence[int]) -> tuple[torch.Tensor, list[int]]:
        """Sends so many rows to each rank. Returns the rows that came, and how many came from each."""
        return self._thread.submit(self._run_alltoallv, tensor, [int(rows) for rows in splits]).result()

    def _gather(self, row: list[int]) -> list[list[int]]:
        rows = [torch.empty(len(row), dtype=torch.int64) for _ in range(self.size)]
        dist.all_gather(rows, torch.tensor(row), self.group)
        return [one.tolist() for one in rows]

    def _ask_for_schedule(self, elements: int, element_bytes: int, rank: Optional[int] = None) -> Any:
        steps = f"{self.rank if rank is None else rank},{elements},{element_bytes}"
        words = (program(), "apply", self.path, "--steps", steps)
        done = subprocess.run(words, capture_output=True, text=True, env=environment(), check=False)
        if done.returncode:
            raise UsageError(done.stderr.strip())
        return json.loads(done.stdout)

    def _run(self, tensor: torch.Tensor, op: Any) -> Optional[torch.Tensor]:
        inputs, outputs = (
            self.size if self.collective in kinds else 1 for kinds in (SENDS_TO_EACH, RECEIVES_FROM_EACH)
        )
        shape = list(tensor.shape) or ([1] if inputs * outputs > 1 else [])
        combine = next((function for known, function in OPS if op == known), None)
        averages = op == dist.ReduceOp.AVG and "reduce" in self.collective
        _check_memory(tensor)
        if self.collective == "alltoallv":
            raise UsageError(f"{self.path} is for alltoallv; call run_alltoallv")
        if not combine:
            raise UsageError(f"a plan needs a predefined op, and not {op}")
        if inputs > 1 and shape[0] % inputs:
            raise UsageError(f"the tensor's {shape[0]} rows are no {inputs} equal blocks")
        if shape:
            shape[0] = shape[0] // inputs * outputs
        blocks = tensor.detach().resolve_conj().reshape(inputs, tensor.numel() // inputs)
        whole = not (tensor.is_floating_point() or tensor.is_complex())
        if averages:  # the sum may not fit the type
            blocks = blocks.long() if whole else blocks / self.size
        result = self._run_blocks(blocks, outputs, combine) if tensor.numel() else blocks.clone()
        if self.collective in ("reduce", "gather") and self.rank != self.root:
            return None
        if averages and whole:
            result = result.div(self.size, rounding_mode="trunc").to(tensor.dtype)
        return result.reshape(shape)

    def _run_blocks(self, blocks: torch.Tensor, outputs: int, combine: Any) -> torch.Tensor:
        elements = blocks.shape[1]
        schedule = self._schedule(elements, blocks.element_size())
        return self._execute(schedule, list(blocks), [elements] * outputs, lambda *_: elements, combine)

    def _run_alltoallv(self, tensor: torch.Tensor, splits: list[int]) -> tuple[torch.Tensor, list[int]]:
        _check_memory(tensor)
        if self.collective != "alltoallv":
            raise UsageError(f"{self.path} is for {self.collective}; call run")
        if len(splits) != self.size or min(splits) < 0 or not tensor.shape or sum(splits) != len(tensor):
            raise UsageError(f"the splits must be {self.size} numbers of rows, which add up to the tensor's")
        matrix, width = self._gather(splits), tensor.shape[1:].numel()
        received = [row[self.rank] for row in matrix]
        largest = width * max(map(sum, (*matrix, *zip(*matrix))))
        # The splits may change in every call, and calls of about one size are to share a schedule.
        schedule = self._schedule(1 << (largest // self.size).bit_length(), tensor.element_size())
        blocks = [block.flatten() for block in tensor.detach().resolve_conj().split(splits)]
        sizes = [width * rows for row in matrix for rows in row]
        result = self._execute(schedule, blocks, [width * rows for rows in received], sizes.__getitem__, None)
        return result.reshape(sum(received), *tensor.shape[1:]), received

    def _execute(
        self, schedule: Any, blocks: list[torch.Tensor], outputs: list[int], elements_of: Any, combine: Any
    ) -> torch.Tensor:
        """`outputs` are the elements of each block that comes, and `elements_of` gives those of a step's block."""
        chunks, like = schedule["chunks"], blocks[0]
        steps = [(*step[:7], -(-elements_of(*step[7:]) // chunks)) for step in schedule["steps"]]
        steps = [step for step in steps if step[-1]]
        longest = max((step[-1] for step in steps), default=0)
        starts = {
            name: [0, *itertools.accumulate(elements + -elements % chunks for elements in sizes)]
            for name, sizes in (("i", map(len, blocks)), ("o", outputs))
        }
        stores = {name: like.new_zeros(ends[-1]) for name, ends in starts.items()}
        stores["s"] = like.new_empty(schedule["scratch_chunks"] * longest)
        for start, block in zip(starts["i"], blocks):
            stores["i"][start : start + len(block)] = block

        def part(store: str, at: int, count: int, length: int) -> torch.Tensor:
            start = at * longest if store == "s" else starts[store][at // chunks] + at % chunks * length
            return stores[store][start : start + count * length]

        receives, sends = self._post_receives(steps, like), []
        sent: Counter[int] = Counter()
        for kind, peer, source_store, source_at, store, at, count, length in steps:
            source, destination = part(source_store, source_at, count, length), part(store, at, count, length)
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
        return torch.cat([stores["o"][start : start + elements] for start, elements in zip(starts["o"], outputs)])

    def _post_receives(self, steps: Any, like: torch.Tensor) -> list[tuple[torch.Tensor, Any]]:
        """All at once, as Gloo sends a message only when its receive is there. The first comes last."""
        posted: Counter[int] = Counter()
        receives = []
        for kind, peer, *_, count, length in steps:
            if kind in ("r", "rrc"):
                message = like.new_empty(count * length)
                receives.append((message, self.group.recv([message.view(torch.uint8)], peer, FIRST_TAG + posted[peer])))
                posted[peer] += 1
        return receives[::-1]


def allreduce_hook(plan: Plan, bucket: dist.GradBucket) -> torch.futures.Future[torch.Tensor]:
    """For `register_comm_hook`. It averages the gradients while the backward pass goes on."""
    if plan.collective != "allreduce":
        raise UsageError(f"the hook needs a plan for allreduce, and {plan.path} is for {plan.collective}")
    gradients, finished = bucket.buffer(), torch.futures.Future()
    if gradients.is_sparse:
        summed = dist.all_reduce(gradients.div_(plan.size), group=plan.group, async_op=True).get_future()
        return summed.then(lambda done: done.value()[0])

    def average() -> torch.Tensor:
        return gradients.copy_(plan._run(gradients.div_(plan.size), dist.ReduceOp.SUM))

    work = plan._thread.submit(average)
    work.add_done_callback(finished.set_result)
    # Only an exception in a callback reaches DDP as one.
    return finished.then(lambda done: done.value().result())
