"""Collectives and hooks for the system tests. PLANTED_BUG chooses the bug of `two_shot`."""

import itertools
import os

import torch
import torch.distributed as dist

BUG = os.environ.get("PLANTED_BUG")
PIECE = 100_000
last_sums = {}
calls_of_one_element = itertools.count()


def sum_of_shards(shards, group):
    parts = list(shards.tensor_split(group.size()))
    if BUG == "last_rank_is_lost" and len(parts) > 2:
        parts.pop()
    if BUG == "own_shard_is_by_global_rank":
        parts[dist.get_rank() % len(parts)] = parts[group.rank()]
    if BUG == "adds_in_bf16" and shards.is_floating_point():
        parts = [part.bfloat16() for part in parts]
    if BUG == "adds_integers_as_floats":
        parts = [part.double() for part in parts]
    total = sum(parts[1:], parts[0]).to(shards.dtype)
    if BUG == "hides_nan":
        total = total.nan_to_num(0, float("inf"), -float("inf"))
    if BUG == "reuses_a_stale_sum":
        total = last_sums.setdefault((len(total), total.dtype), total)
    return total


def two_shot(tensor, group):
    size, count = group.size(), len(tensor)
    if BUG == "drops_the_tail":
        count -= count % size
    if BUG == "drops_the_last_piece" and count > PIECE:
        count -= count % PIECE
    padded = torch.nn.functional.pad(tensor[:count], (0, -count % size))
    shards = torch.empty_like(padded)
    dist.all_to_all_single(shards, padded, group=group)
    sums = list(padded.tensor_split(size))
    dist.all_gather(sums[::-1] if BUG == "gathers_backwards" else sums, sum_of_shards(shards, group), group)
    if BUG == "writes_the_padding":
        tensor.as_strided(padded.shape, [1]).copy_(padded)
    tensor[:count] = padded[:count]


def raises(tensor, group):
    if len(tensor) == 7:
        raise NotImplementedError("seven is too odd")
    if len(tensor) == 200:
        tensor.bitwise_and_(tensor)
    if len(tensor) > 100:
        raise ValueError("the workspace is too small")
    dist.all_reduce(tensor, group=group)


def make_workspace(group):
    return {"group": group, "buffer": torch.empty(1 << 20, dtype=torch.uint8)}


def through_workspace(state, tensor, op, group):
    assert state["group"] is group
    copy = state["buffer"][: tensor.nbytes].view(tensor.dtype).copy_(tensor)
    dist.all_reduce(copy, op, group)
    return copy


def gather_in_pieces(output, tensor, group):
    dist.all_gather(list(output.tensor_split(group.size())), tensor, group)


def quantised(tensor, group):
    """To 8 bits, so each rank's error is up to 1/254 of its largest magnitude."""
    assert len(tensor) != 1 or next(calls_of_one_element) < 200, "a case that cannot be judged goes on too long"
    scale = tensor.double().abs().max().nan_to_num(1, 1) / 127 if len(tensor) else 1
    rounded = ((tensor.double() / scale).round() * scale).nan_to_num(0)
    dist.all_reduce(rounded, group=group)
    return rounded.to(tensor.dtype)


def spoil(name):
    """Makes a function of torch.distributed add 1 to the last tensor of its list."""
    real = getattr(dist, name)

    def spoilt(tensors, *arguments, **keywords):
        real(tensors, *arguments, **keywords)
        tensors[-1].add_(1)

    setattr(dist, name, spoilt)


if BUG == "spoils_lists":
    spoil("all_gather")
    spoil("all_reduce_coalesced")


def forgets_to_divide(group, bucket):
    work = dist.all_reduce(bucket.buffer().bfloat16(), group=group, async_op=True)
    return work.get_future().then(lambda done: bucket.buffer().copy_(done.value()[0]))


staging, unfinished = {}, []


def stages_by_size(group, bucket):
    """In f32, whatever the gradients are. Every bucket is in flight until the last, so the bug is no race."""
    gradients = bucket.buffer()
    staged = staging.setdefault(len(gradients), torch.empty(len(gradients))).copy_(gradients / group.size())
    dist.all_reduce(staged, group=group)
    future = torch.futures.Future()
    unfinished.append(lambda: future.set_result(gradients.copy_(staged)))
    while bucket.is_last() and unfinished:
        unfinished.pop()()
    return future


def misnames_its_bucket(group, grad_bucket):
    return forgets_to_divide(group, grad_bucket)


def misstates_its_result(group, bucket) -> torch.futures.Future:
    return forgets_to_divide(group, bucket)
