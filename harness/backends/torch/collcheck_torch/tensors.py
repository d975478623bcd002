"""The buffers of the C worker as tensors, and the views that an idiom makes of them."""

import ctypes
import math
from dataclasses import dataclass, field
from typing import Optional

import torch

_NAMES = {
    "i8": "int8", "u8": "uint8", "i16": "int16", "u16": "uint16", "i32": "int32", "u32": "uint32", "i64": "int64",
    "u64": "uint64", "e5m2": "float8_e5m2", "e4m3": "float8_e4m3fn", "bf16": "bfloat16", "f16": "float16",
    "f32": "float32", "f64": "float64", "complex_f32": "complex64", "complex_f64": "complex128", "bool": "bool",
}  # fmt: skip
TYPES: dict[str, torch.dtype] = {name: getattr(torch, own) for name, own in _NAMES.items()}

# What a tensor holds outside its view.
FILLER = 0x5A


def bytes_at(address: int, length: int) -> torch.Tensor:
    if not length:
        return torch.empty(0, dtype=torch.uint8)
    return torch.frombuffer((ctypes.c_char * length).from_address(address), dtype=torch.uint8)


class Memory:
    """A tensor on the device for each buffer on the host, by the tensor's address."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.buffers: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}

    def allocate(self, host: int, length: int) -> int:
        tensor = torch.empty(length, dtype=torch.uint8, device=self.device)
        self.buffers[tensor.data_ptr()] = tensor, bytes_at(host, length)
        return int(tensor.data_ptr())

    def copy(self, address: int, length: int, to_device: bool) -> None:
        tensor, host = self.buffers[address]
        if self.device.type == "cpu":
            ends = address, host.data_ptr()
            ctypes.memmove(*(ends if to_device else ends[::-1]), length)
        elif to_device:
            tensor[:length].copy_(host[:length])
        else:
            host[:length].copy_(tensor[:length])

    def bytes_at(self, address: int, length: int) -> torch.Tensor:
        for start, (tensor, _) in self.buffers.items():
            if start <= address < start + len(tensor):
                return tensor[address - start : address - start + length]
        raise LookupError(f"no buffer has the address {address:#x}")


def rows_of(count: int) -> int:
    """The fewest rows that a block can be cut into, so that a transposed one differs."""
    return next((rows for rows in range(2, math.isqrt(count) + 1) if count % rows == 0), 1)


@dataclass
class Views:
    """Those of one call. Each is of a tensor of its own, which gets the buffer's elements and gives them back."""

    idiom: str
    rank: int
    dtype: torch.dtype
    made: list[tuple[torch.Tensor, torch.Tensor, Optional[torch.Tensor]]] = field(default_factory=list)

    def filled(self, like: torch.Tensor, *shape: int) -> torch.Tensor:
        length = math.prod(shape) * self.dtype.itemsize
        return like.new_full((length,), FILLER).view(self.dtype).view(shape)

    def of(self, raw: torch.Tensor, block: int, is_input: bool) -> torch.Tensor:
        """`raw` has bytes. `block` is the count of each of its blocks."""
        count, left_out = len(raw) // self.dtype.itemsize, None
        if not count:
            return torch.empty(0, dtype=self.dtype, device=raw.device)
        if self.idiom == "strided_view":
            view, left_out = self.filled(raw, count, 2).unbind(1)
        elif self.idiom == "transposed_view":
            columns = block // rows_of(block)
            shape = count // columns, columns
            view = self.filled(raw, *shape) if self.rank % 2 else self.filled(raw, *shape[::-1]).t()
        elif self.idiom == "expanded_view" and is_input:
            first, left_out = self.filled(raw, count).split([1, count - 1])
            view = first.copy_(raw[: self.dtype.itemsize].clone().view(self.dtype)).expand(count)
            self.made.insert(0, (raw, view, left_out))
            return view
        elif raw.storage_offset() % self.dtype.itemsize:
            # C aligns a complex number as its halves, and PyTorch as the whole.
            view = self.filled(raw, count)
        else:
            return raw.view(self.dtype)
        view.copy_(raw.clone().view(self.dtype).view(view.shape))
        # In place, an output lies within an input, so it is given back later.
        self.made.insert(0 if is_input else len(self.made), (raw, view, left_out))
        return view

    def give_back(self) -> int:
        """Returns how many elements outside the views have changed."""
        spoiled = 0
        for raw, view, left_out in self.made:
            raw.copy_(bytes_of(view))
            if left_out is not None and len(left_out):
                spoiled += int((bytes_of(left_out).view(len(left_out), -1) != FILLER).any(1).sum())
        self.made.clear()
        return spoiled


def bytes_of(tensor: torch.Tensor) -> torch.Tensor:
    if tensor.dtype is torch.bool:  # whose copy would be 0 or 1
        tensor = tensor.view(torch.uint8)
    dense = torch.empty(tensor.shape, dtype=tensor.dtype, device=tensor.device)
    return dense.copy_(tensor).view(-1).view(torch.uint8)
