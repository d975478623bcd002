"""Digests and captures of a call's tensors, in the order of their elements whatever their strides."""

import time
from typing import Any

import torch

from . import native
from .definitions import TYPES
from .groups import Channel


def _on_host(tensors: list[Any]) -> list[Any]:
    parts = []
    # Modes and subclasses are the program's, and must not see these operations.
    with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
        for tensor in tensors:
            plain = tensor.detach().cpu()
            sparse = plain.coalesce() if plain.is_sparse else None
            parts += [plain] if sparse is None else [sparse.indices(), sparse.values()]
        return [part.resolve_conj().contiguous() for part in parts if part.numel()]


class Contents:
    """Those of one call. It reads the inputs as it is made."""

    def __init__(self, channel: Channel, call: bytes, inputs: list[Any], outputs: list[Any]) -> None:
        self.channel, self.call, self.outputs = channel, call, outputs
        self.is_captured = channel.captures and native.is_captured(channel.slot, call)
        self.entered = time.time()
        self.input = self._read(inputs, is_output=False)

    def _read(self, tensors: list[Any], is_output: bool) -> int:
        parts = _on_host(tensors) if self.channel.digests or self.is_captured else []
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
        completed, output = time.time(), self._read(self.outputs, is_output=True)
        if self.channel.digests:
            native.contents(self.channel.slot, self.call, self.input, output, self.entered, completed)
