"""Runs the plans of the working folder on three ranks, and compares them with plain arithmetic."""

import os

import torch
import torch.distributed as dist

import collcheck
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
assert plan.run(torch.tensor([rank]), dist.ReduceOp(dist.ReduceOp.MAX)) == 2
for large in (torch.tensor(30000, dtype=torch.float16), torch.tensor(100, dtype=torch.int8)):
    assert plan.run(large, dist.ReduceOp.AVG) == large
for path, words in (("four.json", "is for 4 ranks"), ("bcast.json" if rank else "reduce.json", "different plans")):
    try:
        Plan(path)
        raise AssertionError
    except collcheck.UsageError as error:
        assert words in str(error)

table, uneven = Plan("table.json"), Plan("alltoallv.json")
for rows in (1, 30000):
    every = inputs(rows, torch.int64)
    assert torch.equal(table.run(every[rank]), sum(every))
    splits = [(0, 3 * rows, 0), (rows, rows, rows), (3 * rows - 1, 0, 1)]
    result, received = uneven.run_alltoallv(every[rank], splits[rank])
    assert received == [row[rank] for row in splits]
    assert torch.equal(result, torch.cat([one.split(row)[rank] for one, row in zip(every, splits, strict=True)]))

sparse = torch.nn.parallel.DistributedDataParallel(torch.nn.Embedding(4, 2, sparse=True))
sparse.register_comm_hook(plan, allreduce_hook)
sparse(torch.tensor([rank, 3])).sum().backward()
torch.testing.assert_close(sparse.module.weight.grad.to_dense()[:, 0], torch.tensor([1, 1, 1, 3]) / 3)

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
