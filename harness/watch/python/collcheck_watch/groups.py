"""The process groups that are watched. Each has a channel for each of its backends, which work independently."""

import weakref
from dataclasses import dataclass, field
from typing import Any

from . import native
from .patching import registries


@dataclass(eq=False)
class Channel:
    slot: bytes
    backend: str
    rank: int
    size: int
    digests: bool
    captures: bool
    verifies: bool
    is_open: bool = True
    refusals: int = 0
    definitions: dict[Any, Any] = field(default_factory=dict)  # by all that they depend on
    incomplete: "weakref.WeakSet[Any]" = field(default_factory=weakref.WeakSet)  # the contents of its calls

    def leave(self, by: str, abandoned: bool) -> None:
        self.is_open = False
        native.leave(self.slot, by, abandoned)

    def give_up(self, by: str) -> None:
        if self.is_open:
            native.unchecked("calls on a process group after one has failed")
            self.leave(by, abandoned=True)


# By group, and then by the type of device. The key None stands for any.
channels: "weakref.WeakKeyDictionary[Any, dict[Any, Channel]]" = weakref.WeakKeyDictionary()
registries.append(channels)


def _name_of(c10d: Any, group: Any, ranks: list[int]) -> str:
    if group is c10d._world.default_pg:
        return "world"
    description = "" if group.group_desc == "undefined" else group.group_desc
    return f"{description or 'group'}#{c10d._world.pg_names[group][:8]}@{min(ranks)}"


def join(c10d: Any, group: Any, *wants: bool) -> None:
    """`wants` are the digests, captures and verifies of a channel."""
    world = c10d._world
    members = world.pg_group_ranks[group]
    ranks = sorted(members, key=members.get)
    backends = dict(pair.split(":") for pair in world.pg_backend_config[group].split(",") if pair)
    name, by_device = _name_of(c10d, group, ranks), dict[Any, Channel]()
    for backend in dict.fromkeys(backends.values()):
        devices = [device for device in backends if backends[device] == backend]
        is_second = devices == ["cpu"] and len(set(backends.values())) > 1
        identity, rank = f"{world.pg_names[group]} {ranks} {backend}", group.rank()
        slot = native.join(identity, name + "/cpu" * is_second, backend, rank, len(ranks))
        # The interceptors of these libraries see the buffers themselves, and can wait for a device.
        has_contents = backend not in ("nccl", "mpi")
        digests, captures, verifies = (wanted and has_contents for wanted in wants)
        channel = Channel(slot, backend, rank, len(ranks), digests, captures, verifies)
        by_device.update(dict.fromkeys(devices if len(set(backends.values())) > 1 else [None], channel))
    channels[group] = by_device


def leave(group: Any, by: str, abandoned: bool) -> None:
    for channel in channels.pop(group, {}).values():
        channel.leave(by, abandoned)
