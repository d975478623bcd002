"""Loads the C worker, and answers it. harness/backends/torch/python.h is the other end."""

import concurrent.futures
import ctypes
import dis
import importlib
import itertools
import json
import os
import sys
import time
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

import torch
import torch.distributed as dist

from .calls import Arguments, Call
from .groups import Group, Groups, keep_to_interface
from .library import Library, probe
from .start import describe
from .subjects import Function, Hook, InputError
from .tensors import Memory, bytes_at

# The values of cc_status, and the room in a cc_error.
OK, ERR_INPUT, ERR_UNSUPPORTED, ERR_LIBRARY = 0, 1, 3, 4
LONGEST_MESSAGE = 1800

# A rank that polls would otherwise keep the library's threads from the cores.
POLLING_SECONDS = 2e-5


@dataclass
class Request:
    call: Call
    function: str
    arguments: Optional[Arguments] = None  # while it is pending
    started: Any = None


def choose_device(backend: str, setup: dict[str, Any], on_host: int) -> tuple[torch.device, dict[str, Any], int]:
    """Also returns what identifies it, and how many there are. The CPU has neither."""
    kinds = dist.Backend.backend_capability.get(backend, ["cpu"])
    accelerators = [kind for kind in kinds if kind != "cpu"]
    if not accelerators or ("cpu" in kinds and not setup["devices"] and not setup["share_device"]):
        return torch.device("cpu"), {}, 0

    module = getattr(torch, accelerators[0])
    count = module.device_count()
    if not count:
        raise InputError(f"PyTorch finds no {accelerators[0]} device for the backend {backend}")
    indices = setup["devices"] or range(count)
    index = indices[on_host % len(indices)]
    module.set_device(index)
    about = module.get_device_properties(index)
    identity = {"index": index, "name": about.name, "uuid": str(getattr(about, "uuid", index))}
    return torch.device(accelerators[0], index), {"device": identity}, count


class Handler:
    """The C worker calls its public methods by name."""

    def __init__(self) -> None:
        self.held: dict[int, Any] = {}
        self.numbers = itertools.count(1)
        self.waiters = concurrent.futures.ThreadPoolExecutor(1024)

    def hold(self, thing: Any) -> int:
        number = next(self.numbers)
        self.held[number] = thing
        return number

    def open(self, setup: dict[str, Any], process: int, processes: int, on_host: int) -> dict[str, Any]:
        options = setup["python"]
        backend = options["backend"]
        os.environ.update(RANK=str(process), WORLD_SIZE=str(processes), LOCAL_RANK=str(on_host))
        sys.path[:1] = options["python-path"]
        for module in options["import"]:
            try:
                importlib.import_module(module)
            except Exception as error:
                raise InputError(f"--import {module} cannot be loaded") from error
        if not dist.is_available() or not dist.is_backend_available(backend):
            known = [name for name in dist.Backend.backend_list[1:] if dist.is_backend_available(name)]
            raise InputError(f"this PyTorch has no backend {backend}, only {', '.join(known) or 'none'}")

        device, identity, device_count = choose_device(backend, setup, on_host)
        kind = Function if "function" in options else Hook if "hook" in options else None
        self.library = kind(options) if kind else Library()
        self.memory, self.groups = Memory(device), Groups(backend, process)
        self.groups.start_alone()
        layer = {"layer": self.library.about} if self.library.about else {}
        return {
            "library": describe() | {"name": f"PyTorch {backend}"} | identity | layer,
            "capabilities": self.library.capabilities(probe(device))
            | {
                "device_count": device_count,
                "connects_lazily": backend == "nccl",
                "recoveries": [] if backend == "mpi" else ["survivors"],
            },
            "messages": device.type == "cpu",
        }

    def close(self) -> None:
        self.groups.end()

    # Groups

    def use_address(self, address: Optional[str], interface: Optional[str]) -> None:
        self.groups.address = address
        keep_to_interface(interface or "lo")

    def make_store(self) -> str:
        return self.groups.make_store()

    def join_world(self, place: str, members: list[int]) -> None:
        self.groups.join_world(place, members)

    def adopt(self, group: Group) -> int:
        self.library.set_up(group)
        return self.hold(group)

    def open_world(self) -> int:
        return self.adopt(Group(dist.group.WORLD, list(range(dist.get_world_size()))))

    def open_group(self, place: str, members: list[int]) -> int:
        return self.adopt(self.groups.open(place, members))

    def close_group(self, group: int) -> None:
        self.groups.close(self.held.pop(group))

    def abort_group(self, group: int) -> None:
        self.groups.abort(self.held.pop(group))

    # Memory

    def allocate(self, host: int, length: int) -> int:
        return self.memory.allocate(host, length)

    def free(self, address: int) -> None:
        del self.memory.buffers[address]

    def upload(self, address: int, length: int) -> None:
        self.memory.copy(address, length, to_device=True)

    def download(self, address: int, length: int) -> None:
        self.memory.copy(address, length, to_device=False)

    # Calls

    def prepare(self, group: int, *description: Any) -> tuple[int, str]:
        call = Call(self.held[group], *description)
        function = self.library.function_for(call)
        return self.hold(Request(call, function)), self.library.name_of(function)

    def post(self, number: int) -> None:
        request = self.held[number]
        request.call.views.made.clear()
        request.arguments = request.call.arguments(request.function, self.memory)
        request.started = self.library.start(request.call, request.function, request.arguments)

    def is_complete(self, number: int) -> bool:
        started = self.held[number].started
        ask = getattr(started, "is_completed", None) or getattr(started, "done", None)
        if ask is None or ask():
            return True
        time.sleep(POLLING_SECONDS)
        return False

    def wait(self, number: int) -> int:
        request = self.held[number]
        if request.arguments is not None:
            self.library.finish(request.started, request.arguments)
        request.arguments = request.started = None
        return int(request.call.views.give_back())

    def release(self, number: int) -> None:
        del self.held[number]

    # Messages

    def start_traffic(self, number: int, transfers: list[tuple[bool, int, int, int, int]]) -> int:
        """Gloo never says that a message is complete until it is waited for, so a thread does that."""
        group = self.held[number]
        works = [
            (dist.isend if sends else dist.irecv)(bytes_at(address, length), group.members[peer], group.pg, tag)
            for sends, peer, tag, address, length in transfers
        ]
        return self.hold(self.waiters.submit(lambda: [work.wait() for work in works if work]))

    def test_traffic(self, number: int) -> bool:
        if not concurrent.futures.wait([self.held[number]], POLLING_SECONDS).done:
            return False
        self.held.pop(number).result()
        return True


def traceback_of(error: BaseException) -> str:
    """Without the frames of collcheck and of importing. If it is too long, the outermost frames go too."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).parent != Path(__file__).parent and "importlib" not in frame.filename
    ]
    last = "".join(traceback.format_exception_only(type(error), error)).strip()[: LONGEST_MESSAGE // 2]
    lines = traceback.format_list(frames)
    while lines and len(last) + sum(map(len, lines)) > LONGEST_MESSAGE:
        del lines[0]
    return f"{last}\nTraceback (most recent call last):\n{''.join(lines)}".rstrip() if lines else last


def is_declining(error: NotImplementedError) -> bool:
    """PyTorch raises it too, where it has no kernel for a type. That is a fault of the code that called."""
    entry = error.__traceback__
    while entry and entry.tb_next:
        entry = entry.tb_next
    if not entry or Path(entry.tb_frame.f_code.co_filename).is_relative_to(Path(torch.__file__).parent):
        return False
    return entry.tb_frame.f_code.co_code[entry.tb_lasti] == dis.opmap["RAISE_VARARGS"]


def answer(handler: Handler, method: str, arguments: bytes) -> tuple[int, str]:
    try:
        return OK, json.dumps(getattr(handler, method)(*json.loads(arguments)))
    except InputError as error:
        return ERR_INPUT, f"{error}: {traceback_of(error.__cause__)}" if error.__cause__ else str(error)
    except NotImplementedError as error:
        if not is_declining(error):
            return ERR_LIBRARY, traceback_of(error)
        return ERR_UNSUPPORTED, str(error).partition("\n")[0] or "it raises NotImplementedError"
    except BaseException as error:  # noqa: BLE001 - none may cross into C
        return ERR_LIBRARY, traceback_of(error)


def serve(address: str) -> int:
    handler = Handler()

    def call(method: bytes, arguments: bytes, reply: int, room: int) -> int:
        status, text = answer(handler, method.decode(), arguments)
        data = text.encode(errors="replace")[: room - 1] + b"\0"
        ctypes.memmove(reply, data, len(data))
        return status

    # Globally, since instrumented code finds its callbacks there.
    worker = ctypes.CDLL(str(Path(__file__).parents[1] / "collcheck-worker-torch.so"), ctypes.RTLD_GLOBAL)
    signature = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_size_t)
    return int(worker.collcheck_serve(os.fsencode(address), signature(call)))
