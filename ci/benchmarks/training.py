"""Trains DistilGPT2 for some steps, and prints the losses and the best step's seconds: training.py ddp|fsdp|tp STEPS"""

import json
import os
import sys
import time
from importlib import import_module
from typing import Any

torch, dist, transformers = map(import_module, ("torch", "torch.distributed", "transformers"))
BATCH = (2, 32)


def as_linear(layer: Any) -> Any:
    """GPT-2's own layers hold their weights transposed."""
    linear = torch.nn.Linear(*layer.weight.shape)
    linear.weight.data, linear.bias.data = layer.weight.data.t().contiguous(), layer.bias.data
    return linear


def distribute(model: Any, how: str) -> Any:
    mesh = import_module("torch.distributed.device_mesh").init_device_mesh("cpu", (dist.get_world_size(),))
    if how == "ddp":
        return torch.nn.parallel.DistributedDataParallel(model)
    if how == "fsdp":
        for part in (*model.transformer.h, model):
            import_module("torch.distributed.fsdp").fully_shard(part, mesh=mesh)
        return model
    parallel = import_module("torch.distributed.tensor.parallel")
    for mlp in (block.mlp for block in model.transformer.h):
        mlp.c_fc, mlp.c_proj = as_linear(mlp.c_fc), as_linear(mlp.c_proj)
        plan = {"c_fc": parallel.ColwiseParallel(), "c_proj": parallel.RowwiseParallel()}
        parallel.parallelize_module(mlp, mesh, plan)
    return model


def main(how: str, steps: int) -> None:
    torch.set_num_threads(1)
    dist.init_process_group("gloo")
    model = distribute(transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").train(), how)
    optimiser = torch.optim.SGD(model.parameters(), lr=1e-3, foreach=False)
    torch.manual_seed(0 if how == "tp" else dist.get_rank())
    losses, seconds = [], []
    for _ in range(steps):
        tokens, started = torch.randint(50000, BATCH), time.perf_counter()
        optimiser.zero_grad()
        loss = model(tokens, labels=tokens).loss
        loss.backward()
        optimiser.step()
        seconds.append(time.perf_counter() - started)
        losses.append(loss.item().hex())
    if dist.get_rank() == 0:
        print(json.dumps({"losses": losses, "seconds": min(seconds)}), flush=True)
    dist.barrier()
    os._exit(0)  # since the end of a DistributedDataParallel can hang on Gloo


main(sys.argv[1], int(sys.argv[2]))
