"""One rank of a DDP job in ci/lab: lab_training.py RANK SIZE STORE_FILE PLAN

Rank 0 prints the median seconds of a step, and the last loss, with Gloo's allreduce and with the plan's."""

import json
import os
import statistics
import sys
import time
from importlib import import_module
from itertools import pairwise
from typing import Any

torch, dist, plans = map(import_module, ("torch", "torch.distributed", "collcheck.plans"))
WIDTHS = (512, 768, 256, 10)
kept: list[Any] = []  # since the end of a DistributedDataParallel can hang on Gloo


def train(plan: Any) -> dict[str, float]:
    torch.manual_seed(0)
    layers = [part for pair in pairwise(WIDTHS) for part in (torch.nn.Linear(*pair), torch.nn.ReLU())]
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Sequential(*layers[:-1]))
    kept.append(model)
    if plan:
        model.register_comm_hook(plan, plans.allreduce_hook)
    optimiser = torch.optim.SGD(model.parameters(), lr=0.1)
    torch.manual_seed(dist.get_rank())
    inputs, labels, seconds = torch.randn(16, WIDTHS[0]), torch.randint(WIDTHS[-1], (16,)), []
    for _ in range(7):
        dist.barrier()
        started = time.perf_counter()
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(inputs), labels)
        loss.backward()
        optimiser.step()
        dist.barrier()
        seconds.append(time.perf_counter() - started)
    # DDP makes its buckets anew in the second step.
    return {"seconds": statistics.median(seconds[2:]), "loss": loss.item()}


torch.set_num_threads(1)
rank, size = map(int, sys.argv[1:3])
dist.init_process_group("gloo", store=dist.FileStore(sys.argv[3], size), rank=rank, world_size=size)
results = {"library": train(None), "plan": train(plans.Plan(sys.argv[4]))}
if rank == 0:
    print(json.dumps(results), flush=True)
dist.barrier()
os._exit(0)
