"""Digests, captures and summaries of a call's tensors, in the order of their elements whatever their strides."""

import itertools
import math
import time
from typing import Any, NamedTuple, Optional

import torch

from . import native
from .definitions import TYPES, Definition
from .groups import Channel
from .operations import LISTED, WHOLE, Operation

Block = tuple[tuple[int, int], ...]  # the addresses and the bytes of its parts


class Side(NamedTuple):
    tensors: list[Any]
    how: Optional[str]
    splits: tuple[int, ...]


def _on_host(tensors: list[Any]) -> list[Any]:
    parts = []
    for tensor in tensors:
        plain = tensor.detach().cpu()
        sparse = plain.coalesce() if plain.is_sparse else None
        parts += [plain] if sparse is None else [sparse.indices(), sparse.values()]
    return [part.resolve_conj().contiguous() for part in parts]


def _blocks(side: Side, parts: list[Any], size: int) -> Optional[tuple[Block, ...]]:
    """None if the tensors do not make one for each rank."""
    spans = tuple((part.data_ptr(), part.nbytes) for part in parts)
    if side.how == WHOLE or not parts:
        return (spans,)
    if side.how == LISTED:
        each = len(spans) // size
        return None if len(spans) % size else tuple(spans[i * each : (i + 1) * each] for i in range(size))
    if side.splits:
        lengths = [rows * math.prod(parts[0].shape[1:]) * parts[0].itemsize for rows in side.splits]
        starts = itertools.accumulate(lengths, initial=spans[0][0])
        fits = min(lengths) >= 0 and sum(lengths) == spans[0][1] and len(lengths) == size
        return tuple((span,) for span in zip(starts, lengths)) if fits else None
    if any(part.numel() % size for part in parts):
        return None
    return tuple(tuple((start + i * (length // size), length // size) for start, length in spans) for i in range(size))


class Contents:
    """Those of one call. It reads the inputs as it is made."""

    def __init__(
        self, operation: Operation, definition: Definition, channel: Channel, call: bytes, sides: tuple[Side, Side]
    ) -> None:
        self.channel, self.call, self.outputs = channel, call, sides[1]
        self.is_captured = channel.captures and native.is_captured(channel.slot, call)
        self.entered = time.time()
        # Modes and subclasses are the program's, and must not see these operations.
        with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
            parts = self._parts(sides[0])
            self.input = self._read(parts, is_output=False)
            if channel.verifies:
                self._summarise_inputs(operation, definition, sides, parts)

    def _parts(self, side: Side) -> list[Any]:
        return _on_host(side.tensors) if self.channel.digests or self.channel.verifies or self.is_captured else []

    def _summarise_inputs(
        self, operation: Operation, definition: Definition, sides: tuple[Side, Side], parts: list[Any]
    ) -> None:
        tensors = sides[0].tensors + sides[1].tensors
        types = {TYPES.get(tensor.dtype) for tensor in tensors}
        is_plain = all(tensor.layout is torch.strided for tensor in tensors) and (
            "coalesced" in operation.operator or all(len(side.tensors) < 2 or side.how == LISTED for side in sides)
        )
        if not is_plain:
            native.unchecked("the results of calls on sparse tensors, or on several tensors of one rank")
        blocks = _blocks(sides[0], parts, self.channel.size) if is_plain and not definition.fault else None
        self.can_be_judged = blocks is not None
        self.summaries = native.summarise_inputs(
            self.channel.slot, self.call, definition.stored, types.pop() if len(types) == 1 else None, blocks or ()
        )
        self.channel.incomplete.add(self)

    def _read(self, parts: list[Any], is_output: bool) -> int:
        parts = [part for part in parts if part.numel()] if self.channel.digests or self.is_captured else []
        types = {TYPES.get(part.dtype, "byte") for part in parts}
        about = self.channel.rank, is_output, types.pop() if len(types) == 1 else "byte", sum(p.nbytes for p in parts)
        digest = done = 0
        for part in parts:
            digest = native.digest(digest, part.data_ptr(), part.nbytes)
            if self.is_captured:
                native.capture(*about, done, part.data_ptr(), part.nbytes)
            done += part.nbytes
        return digest

    def complete(self) -> None:
        completed = time.time()
        with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
            parts = self._parts(self.outputs)
            output = self._read(parts, is_output=True)
            if self.channel.verifies:
                blocks = _blocks(self.outputs, parts, self.channel.size) if self.can_be_judged else None
                native.summarise_outputs(self.summaries, blocks or (), blocks is not None)
        if self.channel.digests:
            native.contents(self.channel.slot, self.call, self.input, output, self.entered, completed)
