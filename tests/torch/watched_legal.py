"""What a legal program may do, on three ranks. The arguments name the parts to run; without any, all run."""

import datetime
import os
import sys
import threading
import time

import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as functional
from torch import ones
from torch.nn.parallel import DistributedDataParallel

LONG = 1.5  # seconds, which is longer than the test's --timeout


def every_form():
    dist.broadcast(ones(2, 3), 1)
    dist.broadcast(ones(6) if rank else ones(2, 3), 0)
    dist.reduce(ones(4), 2, dist.ReduceOp.MAX)
    dist.all_reduce(ones(2, dtype=torch.complex64))
    dist.all_reduce(ones(0))
    dist.all_reduce(torch.tensor(1.0) if rank else ones(1))
    dist.all_reduce(torch.eye(3)[: rank + 1].sum(0).to_sparse())
    dist.all_reduce_coalesced([ones(2), ones(3)])
    dist.gather(ones(2), [ones(2) for _ in range(3)] if rank == 1 else None, 1)
    dist.scatter(ones(2), [ones(2) for _ in range(3)] if rank == 2 else None, 2)
    dist.all_gather([ones(2) for _ in range(3)], ones(2))
    dist.all_gather_into_tensor(ones(6), ones(2))
    dist.reduce_scatter_tensor(ones(2), ones(6))
    dist.all_to_all_single(ones(3), ones(3))
    dist.all_to_all_single(ones(3 * rank + 3, 2), ones(6, 2), [rank + 1] * 3, [1, 2, 3])
    dist.all_reduce(ones(3, 2).t())
    dist.monitored_barrier()
    with dist._coalescing_manager():
        dist.all_reduce(ones(2))
        dist.all_reduce(ones(3))
    with torch.inference_mode():
        dist.all_reduce(ones(1), async_op=True).wait()


def objects():
    dist.all_gather_object([None] * 3, "x" * 50 * rank)
    dist.broadcast_object_list([rank, "y" * rank], 2)
    dist.gather_object(rank, [None] * 3 if rank == 0 else None)
    dist.scatter_object_list([None], ["", "z" * 99, 3] if rank == 0 else None)


def messages():
    right, left = (rank + 1) % 3, (rank - 1) % 3
    ring = [dist.P2POp(dist.isend, ones(rank + 1), right), dist.P2POp(dist.irecv, ones(left + 1), left)]
    for work in dist.batch_isend_irecv(ring):
        work.wait()
    if rank:
        dist.send(ones(2), 0, tag=5)
    else:
        assert {dist.recv(ones(2), tag=5) for _ in range(2)} == {1, 2}
    sends = [dist.isend(ones(tag), right, tag=tag) for tag in (1, 2)]
    for work in [dist.irecv(ones(tag), left, tag=tag) for tag in (2, 1)] + sends:
        work.wait()


def overlap():
    whole = ones(8)
    first, second = (dist.all_reduce(part, async_op=True) for part in whole.chunk(2))
    second.wait()
    whole[4:] /= 3
    first.wait()
    polled = dist.all_reduce(whole, async_op=True)
    while not polled.is_completed():
        time.sleep(0.001)
    whole += 1
    dist.all_reduce(whole, async_op=True).get_future().wait()
    whole += 1
    dist.all_reduce(whole, async_op=True)
    dist.barrier()
    whole += 1
    dist.all_reduce(whole)


def other_lines():
    for _ in range(3):
        if rank:
            dist.all_reduce(ones(1))
        else:
            dist.all_reduce(ones(1))
        dist.all_reduce(ones(1))


def groups():
    pair = dist.new_group([0, 2])
    if rank != 1:
        kept.append(ones(1))
        dist.all_reduce(kept[-1], group=pair)
        dist.destroy_process_group(pair)
    dist.all_reduce(ones(rank + 1), group=dist.new_subgroups(1)[0])


def refused_everywhere():
    try:
        dist.all_gather([ones(2)], ones(2))
    except (RuntimeError, ValueError):
        dist.all_reduce(ones(1))


def slow_rank():
    time.sleep(LONG * (rank == 1))
    dist.all_reduce(ones(1), async_op=True).wait(datetime.timedelta(seconds=60))


def late_thread():
    first, second = dist.new_group(), dist.new_group()
    if rank == 1:
        helper = threading.Timer(LONG, dist.barrier, [first])
        helper.start()
        dist.barrier(second)
        helper.join()
    else:
        dist.barrier(first)
        dist.barrier(second)


def late_callback():
    first, second = dist.new_group(), dist.new_group()
    future = dist.all_reduce(ones(1), async_op=True).get_future()
    if rank == 1:
        time.sleep(0.2)
    future = future.then(lambda _: (time.sleep(LONG * (rank == 0)), dist.barrier(first)))
    if rank:
        future.wait()
    dist.barrier(second)
    future.wait()


def data_parallel():
    def hook(_, bucket):
        future = dist.all_reduce(bucket.buffer(), async_op=True).get_future()
        return future.then(lambda done: (dist.all_reduce(done.value()[0]), done.value()[0])[1])

    models = [DistributedDataParallel(torch.nn.Linear(8, 8), find_unused_parameters=not i) for i in range(2)]
    with models[0].join():
        for _ in range(2 + rank):
            models[0](ones(8)).sum().backward()
    models[1].register_comm_hook(None, hook)
    for _ in range(3):
        models[1](ones(8)).sum().backward()
    kept.append(models)


def reuses_outputs_at_once():
    model = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.BatchNorm1d(8))
    model = DistributedDataParallel(model, gradient_as_bucket_view=True)
    for step in range(3):
        model(torch.arange(16.0).view(2, 8) + rank + step).square().sum().backward()
        for parameter in model.parameters():
            parameter.grad.add_(rank + 1)
    kept.append(model)
    for use in (lambda one, change: one.then(change), lambda one, change: change(torch.futures.wait_all([one]))):
        tensor = ones(2)
        future = dist.all_reduce(tensor, async_op=True).get_future()
        time.sleep(0.05)
        use(future, lambda _, tensor=tensor: tensor.add_(rank))
        future.wait()


def gathers_into_its_own_input():
    whole = torch.zeros(3, 2)
    whole[rank] = rank + 1
    dist.all_gather(list(whole), whole[rank], async_op=True).wait()
    assert whole.sum() == 12


def waits_through_futures():
    tensors = [ones(2) for _ in range(3)]
    torch.futures.wait_all([dist.all_reduce(one, async_op=True).get_future() for one in tensors])
    assert sum(tensors).sum() == 18


def distributed_tensors():
    from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor, init_device_mesh

    mesh = init_device_mesh("cpu", (3,))
    sharded = distribute_tensor(ones(7, 5), mesh, [Shard(0)])
    assert sharded.redistribute(mesh, [Shard(1)]).redistribute(mesh, [Replicate()]).to_local().sum() == 35
    assert DTensor.from_local(ones(6), mesh, [Partial()]).redistribute(mesh, [Shard(0)]).full_tensor().sum() == 18


def compiled():
    def step(x):
        dist.all_reduce(x)
        return functional.all_gather_tensor(functional.all_reduce(x + 1, "sum", dist.group.WORLD), 0, dist.group.WORLD)

    whole = torch.compile(step, backend=os.environ.get("COMPILER", "aot_eager"), fullgraph=True)
    assert [whole(ones(2)).sum() for _ in range(2)] == [72, 72]
    model = DistributedDataParallel(torch.nn.Linear(8, 8))
    torch.compile(model, backend="aot_eager")(ones(8)).sum().backward()
    kept.append(model)


PARTS = {name: part for name, part in globals().items() if getattr(part, "__module__", None) == "__main__"}
kept = []  # since Gloo can hang in freeing a DistributedDataParallel, or a tensor as its group ends

dist.init_process_group("gloo")
rank = dist.get_rank()
for name in sys.argv[1:] or PARTS:
    PARTS[name]()
dist.barrier()
os._exit(0)
