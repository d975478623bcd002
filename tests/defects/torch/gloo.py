"""The listed defects of Gloo: torchrun --standalone --nproc-per-node 2 gloo.py [NAME]...

It prints those that show, of the named ones or of all, and then exits with 1."""

import os
import sys
import time

import torch
import torch.distributed as dist


def reduce_overwrites_other_ranks():
    tensor = torch.ones(64)
    dist.reduce(tensor, 0)
    return dist.get_rank() != 0 and not torch.equal(tensor, torch.ones(64))


def ignores_strides():
    matrix = torch.ones(4, 2)
    dist.all_reduce(matrix[:, 0])
    return matrix.tolist() != [[2, 1]] * 4


def ignores_memory_order():
    values = torch.arange(6.0).view(2, 3)
    matrix = values.clone() if dist.get_rank() else values.t().contiguous().t()
    dist.all_reduce(matrix)
    return not torch.equal(matrix, 2 * values)


def reduce_scatter_is_never_completed():
    work = dist.reduce_scatter_tensor(torch.zeros(1), torch.ones(2), async_op=True)
    work.wait()
    time.sleep(0.1)
    return not work.is_completed()


def reduce_scatter_ignores_op():
    result = torch.zeros(1)
    dist.reduce_scatter_tensor(result, torch.ones(2), dist.ReduceOp.MAX)
    return result.item() != 1


def gather_ignores_strides():
    parts = [torch.zeros(2), torch.zeros(2)] if dist.get_rank() == 0 else None
    dist.gather(torch.arange(4.0)[::2], parts, 0)
    return parts and parts[1].tolist() != [0, 2]


dist.init_process_group("gloo")
DEFECTS = [reduce_overwrites_other_ranks, ignores_strides, ignores_memory_order, reduce_scatter_is_never_completed]
DEFECTS += [reduce_scatter_ignores_op, gather_ignores_strides]
shown = [one.__name__ for one in DEFECTS if one.__name__ in (sys.argv[1:] or [one.__name__]) and one()]
print("".join(f"WRONG: {name}\n" for name in shown), end="", flush=True)
dist.barrier()
os._exit(bool(shown))  # since tearing a group down can hang by itself
