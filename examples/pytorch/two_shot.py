"""An all-reduce as serving engines have them: one shot for small tensors, and two for large ones."""

import torch
import torch.distributed as dist

ONE_SHOT_BYTES = 64 * 1024


def one_shot(tensor: torch.Tensor, group: dist.ProcessGroup) -> torch.Tensor:
    """Each rank gets every tensor, and adds them from the last rank to the first."""
    parts = [torch.empty_like(tensor) for _ in range(group.size())]
    dist.all_gather(parts, tensor, group)
    total = parts.pop()
    while parts:
        total += parts.pop()
    return total


def two_shot(tensor: torch.Tensor, group: dist.ProcessGroup) -> torch.Tensor:
    """Each rank adds up one shard, from the first rank to the last. Then the ranks exchange the sums."""
    padded = torch.nn.functional.pad(tensor.reshape(-1), (0, -tensor.numel() % group.size()))
    shards = torch.empty_like(padded)
    dist.all_to_all_single(shards, padded, group=group)
    total, *others = shards.tensor_split(group.size())
    for shard in others:
        total += shard
    dist.all_gather(list(padded.tensor_split(group.size())), total, group)
    return padded[: tensor.numel()].view_as(tensor)


def all_reduce(tensor: torch.Tensor, group: dist.ProcessGroup) -> torch.Tensor:
    return (one_shot if tensor.nbytes <= ONE_SHOT_BYTES else two_shot)(tensor, group)
