"""A job with a mistake that Gloo lets through: one rank logs its loss in another 16-bit type.

collcheck watch -- torchrun --nproc-per-node 3 mixed_types.py
"""

import torch
import torch.distributed as dist


def log_loss(loss: torch.Tensor) -> None:
    dist.all_reduce(loss)
    print("mean loss", loss.item() / dist.get_world_size())


dist.init_process_group("gloo")
log_loss(torch.tensor([2.5], dtype=torch.bfloat16 if dist.get_rank() == 1 else torch.float16))
dist.destroy_process_group()
