"""Runs the plans of the working folder on three ranks, and compares them with plain arithmetic."""

import os

import collcheck
import torch
import torch.distributed as dist
from collcheck.plans import Plan, allreduce_hook

dist.init_process_group("gloo")
rank = dist.get_rank()


def inputs(rows, dtype):
    seeds = [torch.Generator().manual_seed(seed) for seed in range(3)]
    return [torch.randint(-9, 9, (3 * rows, 5), generator=seed).to(dtype) for seed in seeds]


EXPECTED = {
    "allreduce": sum,
    "allgather": torch.cat,
    "reduce_scatter": lambda every: sum(every).chunk(3)[rank],
    "alltoall": lambda every: torch.cat([one.chunk(3)[rank] for one in every]),
    "bcast": lambda every: every[1],
    "reduce": lambda every: sum(every) if rank == 1 else None,
    "gather": lambda every: torch.cat(every) if rank == 1 else None,
    "scatter": lambda every: every[1].chunk(3)[rank],
}
for name, expect in EXPECTED.items():
    plan = Plan(f"{name}.json")
    for rows, dtype in ((1, torch.int64), (7001, torch.bfloat16)):
        every = inputs(rows, dtype)
        result, expected = plan.run(every[rank].t().contiguous().t()), expect(every)
        assert result is expected or torch.equal(result, expected), name

plan = Plan("allreduce.json")
assert plan.run(torch.tensor(rank + 1.0), dist.ReduceOp.AVG) == 2
assert plan.run(torch.tensor([rank]), dist.ReduceOp.MAX) == 2
assert plan.run(torch.ones(0)).shape == (0,)
try:
    Plan("four.json")
    raise AssertionError
except collcheck.UsageError as error:
    assert "is for 4 ranks" in str(error)

models = [torch.nn.Sequential(torch.nn.Linear(40, 300), torch.nn.Linear(300, 3)) for _ in range(2)]
models[1].load_state_dict(models[0].state_dict())
wrapped = [torch.nn.parallel.DistributedDataParallel(model, bucket_cap_mb=0.002) for model in models]
wrapped[1].register_comm_hook(plan, allreduce_hook)
torch.manual_seed(rank)
for batch in torch.randn(3, 8, 40):
    for model in wrapped:
        model(batch).square().mean().backward()
    torch.testing.assert_close(*([one.grad for one in model.parameters()] for model in models))
print("all is right", flush=True)
dist.barrier()
os._exit(0)
