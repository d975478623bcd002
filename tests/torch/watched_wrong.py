"""Wrong programs for three ranks, of which rank 1 is the odd one. Without an argument, it lists them.

Each docstring has the kind and the field of the finding. A line that ends with "# here" must be named in it."""

import os
import sys


def op():
    "mismatch op"
    dist.all_reduce(ones(4), dist.ReduceOp.MAX if odd else dist.ReduceOp.SUM)  # here


def root():
    "mismatch root"
    dist.broadcast(ones(4), int(odd))  # here


def half_types():
    "mismatch type"
    dist.all_reduce(ones(4, dtype=torch.bfloat16 if odd else torch.float16))  # here


def shape():
    "mismatch shape"
    dist.all_reduce(ones(3, 2) if odd else ones(2, 3))  # here


def layout():
    "mismatch layout"
    dist.all_reduce(ones(3, 2).t() if odd else ones(2, 3))  # here


def column_of_a_matrix():
    "invalid-argument layout"
    dist.all_reduce(ones(4, 2)[:, 0])  # here


def splits():
    "mismatch count"
    sent = [2, 1, 0] if odd else [1, 1, 1]
    dist.all_to_all_single(ones(3), ones(3), [1, 1, 1], sent)  # here


def gathered_length():
    "mismatch count"
    dist.all_gather([ones(2 + odd) for _ in range(3)], ones(2 + odd))  # here


def coalesced():
    "mismatch count"
    dist.all_reduce_coalesced([ones(2), ones(3 + odd)])  # here


def subgroup():
    "mismatch op"
    group = dist.new_group([1, 2])
    if rank:
        dist.all_reduce(ones(1), dist.ReduceOp.MIN if odd else dist.ReduceOp.SUM, group)  # here


def changed_before_wait():
    "buffer-changed buffer"
    tensor = ones(4)
    work = dist.all_reduce(tensor, async_op=True)  # here
    if odd:
        tensor /= 3
    work.wait()


def passed_on_before_wait():
    "buffer-changed buffer"
    tensor = ones(4)
    work = dist.all_reduce(tensor, async_op=True)
    dist.broadcast(tensor[:2], 0)  # here
    work.wait()


def message_type():
    "mismatch type"
    if rank == 0:
        dist.send(ones(4), 1)  # here
    elif odd:
        dist.recv(ones(4, dtype=torch.int32))  # here


def receives_first():
    "deadlock order"
    dist.recv(ones(1), (rank + 1) % 3)  # here
    dist.send(ones(1), (rank - 1) % 3)


def crossed_groups():
    "deadlock order"
    groups = [dist.new_group(), dist.new_group()]
    for group in reversed(groups) if odd else groups:
        dist.all_reduce(ones(1), group=group)  # here


def waits_on_crossed_groups():
    "deadlock order"
    work = dist.all_reduce(ones(1), group=[dist.new_group(), dist.new_group()][odd], async_op=True)
    work.wait()  # here


def backward_without_a_peer():
    "deadlock order"
    model, other = DistributedDataParallel(torch.nn.Linear(4, 4)), dist.new_group()
    if odd:
        dist.barrier(other)  # here
    model(ones(4)).sum().backward()  # here


def functional_without_a_peer():
    "deadlock order"
    other = dist.new_group()
    functional.wait_tensor(functional.all_reduce(ones(4), "sum", other if odd else dist.group.WORLD))  # here


def one_more_batch():
    "mismatch collective"
    model = DistributedDataParallel(torch.nn.Linear(4, 4))
    for _ in range(3 + odd):
        model(ones(4)).sum().backward()  # here


def ends_early():
    "mismatch presence"
    if odd:
        dist.destroy_process_group()  # here
        sys.exit()
    dist.all_reduce(ones(1))  # here


def objects():
    "mismatch collective"
    if odd:
        dist.broadcast_object_list([1], 0)  # here
    dist.all_gather_object([None] * 3, rank)  # here


def functional_type():
    "mismatch type"
    tensor = ones(4, dtype=torch.int32 if odd else torch.float32)
    functional.all_reduce(tensor, "sum", dist.group.WORLD).sum()  # here


def compiled():
    "mismatch count"

    @torch.compile(backend=os.environ.get("COMPILER", "aot_eager"))
    def step(x):
        return functional.all_reduce(x + 1, "sum", dist.group.WORLD) * 2

    step(ones(4 + odd))


def placements():
    "mismatch collective"
    from torch.distributed.tensor import DTensor, Partial, Shard, init_device_mesh

    tensor = DTensor.from_local(ones(3), init_device_mesh("cpu", (3,)), [Shard(0) if odd else Partial()])
    tensor.full_tensor()  # here


def swapped():
    "mismatch order"
    if odd:
        log_tokens(), log_loss()
    else:
        log_loss(), log_tokens()


def swapped_through_a_helper():
    "mismatch order"
    for turn in (1, 0) if odd else (0, 1):
        if turn:
            log_loss()  # here
        else:
            log_loss()  # here


def log_loss():
    dist.all_reduce(ones(1))


def log_tokens():
    dist.all_reduce(ones(1))


CASES = {name: case for name, case in globals().items() if callable(case) and case.__doc__}

if len(sys.argv) == 1:
    for name, case in CASES.items():
        print(name, case.__doc__)
else:
    import torch
    import torch.distributed as dist
    import torch.distributed._functional_collectives as functional
    from torch import ones
    from torch.nn.parallel import DistributedDataParallel

    dist.init_process_group("gloo")
    rank = dist.get_rank()
    odd = rank == 1
    CASES[sys.argv[1]]()
    dist.barrier()
    os._exit(0)
