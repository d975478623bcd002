"""Starts a script as torchrun would, but with nothing listening beyond loopback. It imports PyTorch once, and forks.

launch.py [--restarts N] RANKS SCRIPT [ARGUMENT]..."""

import argparse
import functools
import os
import runpy
import shutil
import signal
import sys
import tempfile

import torch.distributed as dist


def become_rank(options, rank, restarts, folder):
    os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank), WORLD_SIZE=str(options.ranks), GLOO_SOCKET_IFNAME="lo")
    os.environ.update(TORCHELASTIC_RESTART_COUNT=str(restarts), TORCHELASTIC_RUN_ID=folder)
    store = dist.FileStore(f"{folder}/{restarts}", options.ranks)
    dist.init_process_group = functools.partial(
        dist.init_process_group, store=store, rank=rank, world_size=options.ranks
    )
    sys.argv = options.command
    sys.path[0] = os.path.dirname(sys.argv[0])
    runpy.run_path(sys.argv[0], run_name="__main__")
    sys.exit()


def succeeds(ranks):
    """The first failure ends the others."""
    failed = False
    while ranks:
        pid, status = os.wait()
        ranks.remove(pid)
        for other in ranks if status and not failed else ():
            os.kill(other, signal.SIGTERM)
        failed |= bool(status)
    return not failed


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--restarts", type=int, default=0)
    parser.add_argument("ranks", type=int)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    folder = tempfile.mkdtemp(dir=".")
    for restarts in range(options.restarts + 1):
        ranks = []
        for rank in range(options.ranks):
            ranks.append(os.fork() or become_rank(options, rank, restarts, folder))
        if passed := succeeds(ranks):
            break
    shutil.rmtree(folder)
    os._exit(not passed)


main()
