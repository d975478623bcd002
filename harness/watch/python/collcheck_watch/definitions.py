"""What a call's arguments say, in the terms in which the monitor matches calls."""

import math
from typing import Any, NamedTuple, Optional

import torch

from . import native, views
from .groups import Channel
from .operations import EQUAL_PARTS, LISTED, OPS, SPLITS, VARIABLE, Operation

MOST_DEFINITIONS = 4096  # of one channel

_NAMES = {
    "int8": "i8", "uint8": "u8", "int16": "i16", "uint16": "u16", "int32": "i32", "uint32": "u32", "int64": "i64",
    "uint64": "u64", "float8_e5m2": "e5m2", "float8_e4m3fn": "e4m3", "bfloat16": "bf16", "float16": "f16",
    "float32": "f32", "float64": "f64", "complex64": "complex_f32", "complex128": "complex_f64", "bool": "bool",
}  # fmt: skip
TYPES = {getattr(torch, own): name for own, name in _NAMES.items()}

Block = tuple[tuple[str, int], ...]  # types and their counts


class Definition(NamedTuple):
    stored: bytes
    reads: bool  # the call reads its inputs on this rank
    writes: bool
    keeps_versions: bool  # the backend does not count its own writes to the outputs
    fault: Optional[str]


def _part(tensor: Any, count: int) -> tuple[str, int]:
    return (TYPES[tensor.dtype], count) if tensor.dtype in TYPES else ("byte", count * tensor.itemsize)


def _blocks(how: Optional[str], tensors: list[Any], size: int, splits: tuple[int, ...]) -> list[Block]:
    """One stands for all, if they are equal."""
    blocks: list[Block]
    if how == SPLITS and splits:
        blocks = [(_part(tensors[0], rows * math.prod(tensors[0].shape[1:])),) for rows in splits]
    elif how == LISTED and len(tensors) >= size:
        each = len(tensors) // size
        blocks = [tuple(_part(one, one.numel()) for one in tensors[i * each : (i + 1) * each]) for i in range(size)]
    else:
        parts = size if how in (EQUAL_PARTS, SPLITS) else 1
        return [tuple(_part(tensor, tensor.numel() // parts) for tensor in tensors)] if tensors else []
    return blocks[:1] if len(set(blocks)) == 1 or len(blocks) != size else blocks


def _shape(operation: Operation, inputs: list[Any], outputs: list[Any]) -> str:
    """That of the tensors that must be alike on all ranks, without their dimensions of one element."""
    if operation.collective == "alltoall":
        rows = inputs[0].shape[1:] if operation.inputs == SPLITS and inputs[0].numel() else None
        return "" if rows is None else "rows of " + str([size for size in rows if size != 1] or [1])
    if operation.is_rooted or LISTED not in (operation.inputs, operation.outputs):
        tensors = outputs if operation.inputs in (None, LISTED, EQUAL_PARTS) else inputs
    else:
        tensors = inputs if operation.inputs == LISTED else outputs
    shapes = [[size for size in tensor.shape if size != 1] or [1] for tensor in tensors if tensor.numel()]
    # PyTorch promises that these need only the same number of elements, so a vector fits any shape.
    if operation.collective in ("bcast", "message") and all(len(shape) == 1 for shape in shapes):
        return ""
    unknown = "".join(sorted({f" of {tensor.dtype}" for tensor in tensors if tensor.dtype not in TYPES}))
    return (
        " ".join(map(str, shapes[:1] if shapes.count(shapes[0]) == len(shapes) else shapes)) + unknown if shapes else ""
    )


def _define(
    operation: Operation, channel: Channel, inputs: list[Any], outputs: list[Any], details: tuple[Any, ...]
) -> Definition:
    op, root, output_splits, input_splits = details
    collective, is_root = operation.collective, channel.rank == root
    reads = bool(operation.inputs) and (is_root or collective not in ("bcast", "scatter"))
    writes = bool(operation.outputs) and (
        is_root if collective in ("reduce", "gather") else not (is_root and collective == "bcast")
    )
    sent = _blocks(operation.inputs, inputs, channel.size, input_splits) if reads else []
    has_receive_side = writes and not operation.reduces
    received = _blocks(operation.outputs, outputs, channel.size, output_splits) if has_receive_side else []
    if collective == "message":
        sent, received = sent + received, []
    elif len(sent) > 1 or len(received) > 1:
        collective = VARIABLE.get(collective, collective)
    if operation.reduces and op is None:
        native.unchecked("the op of calls that PyTorch's own C++ makes, which this release hides")

    layout, fault = views.examine(operation, channel.backend, inputs * reads, outputs * writes)
    has_contents = channel.digests and collective != "message" and bool(operation.inputs)
    op_name = OPS[op] if op is not None and op < len(OPS) else None
    shape = _shape(operation, inputs, outputs) if operation.inputs or operation.outputs else ""
    stored = native.define(
        operation.name, collective, op_name, root, (*sent, *received), len(sent), shape, layout, has_contents
    )
    is_plain = operation.operator in ("allreduce_", "broadcast_", "reduce_", "scatter_", "recv_", "recv_any_source_")
    on_gloo = channel.backend == "gloo" and is_plain and op_name != "avg" and all(one.is_cpu for one in outputs)
    return Definition(stored, reads, writes, on_gloo or channel.backend == "nccl", fault if channel.size > 1 else None)


def definition_of(
    operation: Operation, channel: Channel, inputs: list[Any], outputs: list[Any], details: tuple[Any, ...]
) -> Definition:
    """`details` are the op's number or None, the root, and the splits of the output and of the input."""
    tensors = inputs if inputs is outputs else inputs + outputs
    key = [operation, details]
    for tensor in tensors:
        key += tensor.dtype, tensor.shape, tensor.is_cpu, tensor.layout is torch.strided and tensor.stride()
    found: Optional[Definition] = channel.definitions.get(whole := tuple(key))
    if not found:
        if len(channel.definitions) >= MOST_DEFINITIONS:
            channel.definitions.clear()
        found = channel.definitions[whole] = _define(operation, channel, inputs, outputs, details)
    return found
