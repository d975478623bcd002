"""An object collective pads each pickle to the longest with whatever the memory held. Nobody reads that, but digests
of equal runs would differ in it, also those of the library beneath. So it is zeroed."""

import weakref
from typing import Any

import torch

from .patching import Function, guarded, replace

# By the id of a tensor that holds a pickle: its length, and a reference whose callback takes the entry out.
pickles: dict[int, tuple[int, Any]] = {}


def clear_padding(tensors: list[Any]) -> None:
    with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
        for tensor in tensors:
            if id(tensor) in pickles:
                tensor[pickles[id(tensor)][0] :].zero_()


def _pickling(original: Function) -> Function:
    def to_tensor(*arguments: Any, **keywords: Any) -> Any:
        result = original(*arguments, **keywords)
        with guarded:
            key, known = id(result[0]), pickles
            known[key] = result[0].numel(), weakref.ref(result[0], lambda _: known.pop(key, None))
        return result

    return to_tensor


def install(c10d: Any) -> None:
    replace(c10d, "_object_to_tensor", _pickling)
