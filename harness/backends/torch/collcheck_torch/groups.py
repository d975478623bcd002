"""Process groups whose members come in any order, and which no other process takes part in making."""

import collections
import datetime
import os
import socket
import tempfile
import uuid
from dataclasses import dataclass
from typing import Any, Optional

import torch
import torch.distributed as dist
from torch.distributed import distributed_c10d as c10d

# collcheck's own deadlines come first.
TIMEOUT = datetime.timedelta(days=1)


@dataclass
class Group:
    pg: Any
    members: list[int]
    state: Any = None  # from --setup


def store_folder() -> str:
    """On one host, collcheck makes it the job's own."""
    return tempfile.gettempdir()


def keep_to_interface(interface: str) -> None:
    os.environ.setdefault("GLOO_SOCKET_IFNAME", interface)
    if interface == "lo":
        os.environ.setdefault("NCCL_SOCKET_IFNAME", interface)


class Groups:
    def __init__(self, backend: str, process: int) -> None:
        self.backend, self.process = backend, process
        self.address: Optional[str] = None
        self.own_store: Any = None
        self.has_aborted = False
        # Gloo's destructor waits for its threads while it holds the GIL, which one that has just finished a call
        # may still need. So a group goes only once some later ones have.
        self.retired: collections.deque[Group] = collections.deque(maxlen=4)
        self.abandoned: list[Group] = []

    def start_alone(self) -> None:
        """For probing. MPI can start only once, and finds its peers by itself."""
        if self.backend == "mpi":
            dist.init_process_group("mpi")
            return
        before = dict(os.environ)
        keep_to_interface("lo")
        dist.init_process_group(self.backend, store=dist.HashStore(), rank=0, world_size=1, timeout=TIMEOUT)
        for name in set(os.environ) - set(before):
            del os.environ[name]

    def make_store(self) -> str:
        """Returns where it is. PyTorch's own server would listen on every interface."""
        if not self.address:
            return f"{store_folder()}/store-{uuid.uuid4().hex}"
        family = socket.AF_INET6 if ":" in self.address else socket.AF_INET
        listener = socket.create_server((self.address, 0), family=family, backlog=socket.SOMAXCONN)
        port = listener.getsockname()[1]
        # In older releases, only the server without libuv takes a socket.
        server = {"master_listen_fd": listener.detach(), "use_libuv": torch.__version__ >= "2.10"}
        self.own_store = dist.TCPStore(self.address, port, None, True, TIMEOUT, wait_for_workers=False, **server)
        return f"{uuid.uuid4().hex} {self.address} {port}"

    def store_at(self, place: str, members: list[int]) -> Any:
        if place.startswith("/"):
            store = dist.FileStore(place, -1)
            store.set_timeout(TIMEOUT)
            return store
        _, address, port = place.split()
        own, self.own_store = self.own_store, None
        client = own if members[0] == self.process else dist.TCPStore(address, int(port), None, False, TIMEOUT)
        # PyTorch 2.5 logs a store's repr, and that of a TCPStore raises where the host has no name.
        return dist.PrefixStore("collcheck", client)

    def join_world(self, place: str, members: list[int]) -> None:
        if self.backend == "mpi":
            return
        self.retired.append(Group(dist.group.WORLD, []))
        dist.destroy_process_group()
        store = self.store_at(place, members)
        dist.init_process_group(self.backend, store=store, rank=self.process, world_size=len(members), timeout=TIMEOUT)

    def open(self, place: str, members: list[int]) -> Group:
        """new_group sorts the ranks, and names a group by how many this process has made."""
        name: Any = uuid.uuid5(uuid.NAMESPACE_URL, place).hex
        rank, store = members.index(self.process), self.store_at(place, members)
        helper: Any = c10d._new_process_group_helper
        pg, _ = helper(len(members), rank, members, dist.Backend(self.backend), store, name, timeout=TIMEOUT)
        c10d._world.pg_group_ranks[pg] = {member: rank for rank, member in enumerate(members)}
        return Group(pg, members)

    def close(self, group: Group) -> None:
        if group.pg is not dist.group.WORLD:
            dist.destroy_process_group(group.pg)
            self.retired.append(group)

    def abort(self, group: Group) -> None:
        self.has_aborted = True
        self.abandoned.append(group)
        if hasattr(group.pg, "abort"):
            group.pg.abort()

    def end(self) -> None:
        self.abandoned.append(Group(dist.group.WORLD, []))
        if not self.has_aborted:
            dist.destroy_process_group()
