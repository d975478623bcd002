"""How a tensor lies in memory, and which backends take it for that memory instead of for its elements."""

from typing import Any, Optional

import torch

from .operations import Operation

CONTIGUOUS = "contiguous"

_IS_OLD = torch.__version__ < (2, 6)

# As measured on Gloo in 2.5, 2.10 and 2.14, by operator: the sides that it pairs by their places in memory, those
# that must be dense, and those that must be contiguous. Its other operators copy, or refuse.
_GLOO = {
    "allreduce_": ("io", "io", ""),
    "broadcast_": ("io", "io", ""),
    "reduce_": ("io", "io", ""),
    "scatter_": ("io", "io", ""),
    "reduce_scatter_": ("io", "o", ""),
    "_reduce_scatter_base_": ("i", "", ""),
    "reduce_scatter_tensor_coalesced_": ("i", "", ""),
    "alltoall_base_": ("", "", "io" if _IS_OLD else "o"),
    "gather_": ("", "", "i" if _IS_OLD else ""),
}
_OTHERS = dict.fromkeys(("allreduce_", "broadcast_", "reduce_", "send", "recv_", "recv_any_source_"), ("io", "", ""))


def memory_order(tensor: Any) -> Optional[list[int]]:
    """Its dimensions of more than one element, from the outermost. None if it has gaps or repeats elements."""
    sizes, strides = tensor.shape, tensor.stride()
    order = sorted((i for i, size in enumerate(sizes) if size > 1), key=strides.__getitem__, reverse=True)
    expected = 1
    for i in reversed(order):
        if strides[i] != expected:
            return None
        expected *= sizes[i]
    return order


def is_dense(tensor: Any) -> bool:
    return tensor.layout is torch.strided and (tensor.is_contiguous() or memory_order(tensor) is not None)


def _layout_of(tensor: Any) -> str:
    """That of its copy, if it is not dense."""
    if tensor.layout is not torch.strided:
        return "sparse"
    if tensor.is_contiguous():
        return CONTIGUOUS
    strides = tensor.stride()
    kept = [stride for stride, size in zip(strides, tensor.shape) if size > 1]
    order = sorted(range(len(kept)), key=kept.__getitem__, reverse=True)
    return CONTIGUOUS if order == sorted(order) or 0 in kept else f"dimensions in the order {tuple(order)}"


def examine(operation: Operation, backend: str, inputs: list[Any], outputs: list[Any]) -> tuple[str, Optional[str]]:
    """The layout that all ranks must have, or ""; and what the backend will do wrong whatever theirs is."""
    is_gloo = backend == "gloo" and all(tensor.is_cpu for tensor in inputs + outputs)
    paired, dense, contiguous = (
        [tensor for tensor in inputs * ("i" in sides) + outputs * ("o" in sides) if tensor.numel()]
        for sides in (_GLOO if is_gloo else _OTHERS).get(operation.operator, ("", "", ""))
    )
    layouts = list(dict.fromkeys(map(_layout_of, paired)))
    wrong = [tensor for tensor in dense if tensor.layout is torch.strided and not is_dense(tensor)]
    wrong += [tensor for tensor in contiguous if not tensor.is_contiguous()]
    if wrong:
        view = f"shape {list(wrong[0].shape)} and strides {list(wrong[0].stride())}"
        return "", f"Gloo takes the view of {view} for contiguous memory, and so uses the wrong elements"
    if len(layouts) > 1 and "coalesced" not in operation.operator:
        return "", f"Gloo pairs elements by their places in memory, and its tensors differ: {'; '.join(layouts)}"
    return "; ".join(layouts), None
