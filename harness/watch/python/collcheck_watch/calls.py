"""One call of c10d, from its start to the wait for it."""

import sys
import threading
from typing import Any, Optional

import torch

from . import native, objects, unwaited
from .contents import Contents, Side
from .definitions import definition_of
from .groups import Channel, channels
from .operations import SPLITS, Operation

_reading_outputs = threading.RLock()


def _flat(tensors: Any) -> list[Any]:
    if not isinstance(tensors, (list, tuple)):
        return [tensors]
    if tensors and isinstance(tensors[0], (list, tuple)):
        return [tensor for part in tensors for tensor in part]
    return list(tensors)


def _site() -> int:
    """Autograd's threads, and those that run a hook's callbacks, work for the one that called backward()."""
    site: int = native.site()
    if not site:
        for frame in sys._current_frames().values():
            if frame.f_code.co_name == "_engine_run_backward":
                site = native.site(frame)
    return site


_ENTRIES = ("torch.distributed.distributed_c10d", "torch.distributed.c10d_logger")


def _is_made_by_torch() -> bool:
    """DDP's join, for one, never waits for a call whose result it does not need."""
    frame: Any = sys._getframe(3)
    while frame and ((module := frame.f_globals.get("__name__", "")) in _ENTRIES or module.startswith(__package__)):
        frame = frame.f_back
    return bool(frame) and module.startswith("torch.")


class Call:
    __slots__ = ("any_source_tag", "channel", "contents", "definition", "inputs", "is_async", "operation", "outputs",
                 "stored")  # fmt: skip

    def __init__(
        self, operation: Operation, channel: Channel, inputs: list[Any], outputs: list[Any], op: Any, rest: Any
    ) -> None:
        """Reports it. `rest` are the arguments that follow the op."""
        self.operation, self.channel, self.inputs, self.outputs = operation, channel, inputs, outputs
        self.any_source_tag: Optional[int] = None
        self.contents: Optional[Contents] = None
        self.is_async = False
        root = rest[0] if operation.is_rooted else 0
        splits = (tuple(rest[0]), tuple(rest[1])) if operation.inputs is SPLITS else ((), ())
        self.definition = definition = definition_of(operation, channel, inputs, outputs, (op, root, *splits))
        message = self._message(rest) if operation.collective == "message" else ()
        self.stored: bytes = native.call_begins(channel.slot, definition.stored, _site(), channel.refusals, *message)
        if definition.fault:
            native.fault(channel.slot, self.stored, "invalid-argument", "layout", definition.fault)
        if objects.pickles:
            objects.clear_padding(inputs)
        if (channel.digests or channel.captures or channel.verifies) and operation.inputs and not message:
            read = Side(inputs * definition.reads, operation.inputs, splits[1])
            written = Side(outputs * definition.writes, operation.outputs, splits[0])
            self.contents = Contents(operation, definition, channel, self.stored, (read, written))
        elif channel.verifies and operation.collective.endswith("barrier"):
            # After it, the program may use the outputs of calls that it waits for only later.
            for contents in list(channel.incomplete):
                contents.can_be_judged = False

    def _message(self, rest: Any) -> tuple[int, int, bool]:
        has_peer = self.operation.operator != "recv_any_source_"
        tag = rest[has_peer] if self.channel.backend in ("gloo", "mpi", "ucc") else 0  # NCCL ignores it
        self.any_source_tag = None if has_peer else tag
        return rest[0] if has_peer else -1, tag, bool(self.operation.inputs)

    def refused(self) -> None:
        native.call_ends(self.stored, False)
        self.channel.refusals += 1
        if self.operation.collective in ("message", "monitored_barrier"):
            self.channel.give_up(self.operation.name)

    def made(self, is_awaited_unseen: bool, is_async: bool) -> None:
        """`is_async` says that the program has the work, and waits for it when it likes."""
        native.call_ends(self.stored, is_awaited_unseen)
        self.is_async = is_async
        is_pending = is_async and not _is_made_by_torch()
        if self.channel.size > 1 and (is_pending or unwaited.has_any()):
            reads, writes = self.definition.reads, self.definition.writes
            is_written = writes or (self.operation.collective == "reduce")  # Gloo's uses it for partial results
            inputs = self.inputs if reads and not (self.operation.in_place and is_written) else []
            unwaited.note(self, inputs, self.outputs if is_written else [], self.definition.keeps_versions, is_pending)
        self.inputs = self.outputs = []

    def will_be_waited_for(self) -> None:
        """A stream runs its calls in order. Gloo does so only for a barrier."""
        if not unwaited.has_any():
            return
        unwaited.check(self)
        is_gloo = self.channel.backend == "gloo"
        if self.operation.collective.endswith("barrier") or not is_gloo:
            for other in unwaited.calls():
                if other.channel is self.channel:
                    (unwaited.check if is_gloo else unwaited.forget)(other)

    def hands_over_future(self) -> None:
        """Anything may wait for that unseen."""
        unwaited.check(self)

    def completed(self, work: Any = None) -> None:
        if self.any_source_tag is not None and work is not None:
            native.receipt(self.stored, work._source_rank(), self.any_source_tag)
            self.any_source_tag = None
        if self.contents:
            # A callback may be reading them, and the program must not change them meanwhile.
            with _reading_outputs:
                if self.contents:
                    self.contents.complete()
                self.contents = None


def begin(operation: Operation, group: Any, tensors: Any, op: Optional[int], rest: Any) -> Optional[Call]:
    """`tensors` are the arguments before the group. None if the call is not watched."""
    outputs = _flat(tensors[0]) if tensors else []
    inputs = _flat(tensors[1]) if len(tensors) > 1 else outputs
    first = inputs[0] if inputs else outputs[0] if outputs else None
    if first is not None and first.is_meta:  # tracing, which communicates nothing
        return None
    by_device = channels.get(group)
    channel = by_device and (by_device.get(None) or by_device.get("cpu" if first is None else first.device.type))
    if not channel or not channel.is_open:
        if not channel:
            native.unchecked("calls on process groups that were not made by the functions of torch.distributed")
        if operation.inputs and operation.outputs:
            native.unmatched()
        return None
    if operation.collective == "message" and len(rest) > 1 and not 0 <= rest[0] < channel.size:
        return None  # PyTorch refuses it
    if not operation.inputs and not operation.outputs:
        inputs = outputs = []
    if torch._C._has_torch_function_unary(first):
        with torch._C.DisableTorchFunction():
            return Call(operation, channel, inputs, outputs, op, rest)
    return Call(operation, channel, inputs, outputs, op, rest)
