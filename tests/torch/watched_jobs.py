"""Jobs for `collcheck watch`, by the name in the first argument."""

import ctypes
import os
import signal
import sys

import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as functional
from torch import ones

SUMS = dist.AllreduceCoalescedOptions()  # without them, PyTorch 2.5 hides the op


def restarts():
    """Two generations fail, each in its own way."""
    dist.init_process_group("gloo")
    place = int(os.environ["TORCHELASTIC_RESTART_COUNT"]), dist.get_rank()
    # Old PyTorch may deadlock in destroying a group while a thread of Gloo has the last reference to a tensor.
    kept = ones(2)
    for _ in range(3):
        dist.all_reduce(kept)
    if place == (0, 1):
        os.kill(os.getpid(), signal.SIGKILL)
    if place == (1, 0):
        try:
            raise ValueError
        finally:
            dist.destroy_process_group()
    dist.barrier()
    os._exit(0)  # since a thread of Gloo can abort the interpreter's teardown, watched or not


def spoil(work, change):
    """As a faulty backend would: before collcheck learns that the call is complete."""
    while not torch._C._distributed_c10d.Work.is_completed.__wrapped__(work):
        pass
    change()


def train(flaw=None):
    """With `input`, rank 2 gets another batch in the third step. With `result`, a sum comes out otherwise there."""
    dist.init_process_group("gloo")
    torch.manual_seed(0)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(8, 8))
    optimiser = torch.optim.SGD(model.parameters(), lr=0.1)
    torch.manual_seed(dist.get_rank())
    for step in range(4):
        batch = torch.randn(4, 8)
        batch[0, 0] += (flaw, step, dist.get_rank()) == ("input", 2, 2)
        optimiser.zero_grad()
        loss = model(batch).square().sum()
        loss.backward()  # gradients
        optimiser.step()
        work = dist.group.WORLD.allreduce_coalesced([batch], SUMS)  # batches
        if (flaw, step) == ("result", 2):
            spoil(work, lambda batch=batch: batch.data[1, 1].add_(dist.get_rank() == 1))
        work.wait()
        functional.all_reduce(loss.detach(), "sum", dist.group.WORLD).item()
    dist.all_gather_object([None] * 3, "x" * (1 + 999 * dist.get_rank()))
    if dist.get_rank() == 0:
        print(loss.item().hex(), flush=True)
    dist.barrier()
    os._exit(0)


def wrong_results():
    """One element is wrong in each of four calls."""
    dist.init_process_group("gloo")
    world, is_odd = dist.group.WORLD, dist.get_rank() == 1
    torch.manual_seed(dist.get_rank())
    floats, more, moved, integers = torch.randn(3000), torch.randn(3000), torch.empty(3000), torch.arange(3000)
    work = world.allreduce_coalesced([floats], SUMS)  # low bit
    spoil(work, lambda: floats.data.view(torch.int32)[1234].bitwise_xor_(is_odd))
    work.wait()
    work = world.allreduce_coalesced([more], SUMS)  # halved
    spoil(work, lambda: more.data[1234].div_(2))
    work.wait()
    work = world.allreduce_coalesced([integers], SUMS)  # off by one
    spoil(work, lambda: integers.data[1234].add_(1))
    work.wait()
    work = dist.all_to_all_single(moved, more, async_op=True)  # moved bit
    spoil(work, lambda: moved.data.view(torch.int32)[2234].bitwise_xor_(is_odd))
    work.wait()
    dist.barrier()
    os._exit(0)


def over_mpi(odd_op):
    """A backend in Python that calls Open MPI."""
    mpi = ctypes.CDLL("libmpi.so.40", ctypes.RTLD_GLOBAL)

    def handle(name):
        return ctypes.byref(ctypes.c_char.in_dll(mpi, f"ompi_mpi_{name}"))

    class Done(torch._C._distributed_c10d.Work):
        def wait(self, timeout=None):
            return True

    class Group(dist.ProcessGroup):
        def getBackendName(self):
            return "own"

        def allreduce(self, tensors, options):
            op = handle("op_max" if options.reduceOp == dist.ReduceOp.MAX else "op_sum")
            in_place, data = ctypes.c_void_p(1), ctypes.c_void_p(tensors[0].data_ptr())
            mpi.MPI_Allreduce(in_place, data, len(tensors[0]), handle("float"), op, handle("comm_world"))
            return Done()

    mpi.MPI_Init(None, None)
    rank, size = (int(os.environ[f"OMPI_COMM_WORLD_{name}"]) for name in ("RANK", "SIZE"))
    dist.Backend.register_backend("own", lambda _, rank, size, __: Group(rank, size), devices=["cpu"])
    dist.init_process_group("own", store=dist.FileStore(f"store{odd_op}", size), rank=rank, world_size=size)
    dist.all_reduce(ones(2), getattr(dist.ReduceOp, odd_op if rank else "SUM"))
    dist.destroy_process_group()
    mpi.MPI_Finalize()


globals()[sys.argv[1]](*sys.argv[2:])
