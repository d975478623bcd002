"""Gloo of PyTorch 2.5 drops an f16 sum that equals the bits of one addend, read as an integer. Run it on 2 ranks."""

import sys

import torch
import torch.distributed as dist

dist.init_process_group("gloo")
# The bits of 1184 are 25760. Either rank may be the one that adds, so both get it.
values = torch.tensor([1184, 24576] if dist.get_rank() else [24576, 1184], dtype=torch.float16).repeat(8)
dist.all_reduce(values)
dist.destroy_process_group()
if set(values.tolist()) != {25760}:
    print(f"WRONG: 1184 + 24576 is {values.min().item()}", flush=True)
    sys.exit(1)
