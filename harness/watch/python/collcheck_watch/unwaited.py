"""Finds tensors that are changed, or passed to another call, before the work that uses them has been waited for.

A change shows in the tensor's version. All views of a storage share that, so it counts only for a tensor that is the
whole of its storage. Reading leaves no trace. Nothing here keeps a tensor alive."""

import weakref
from typing import TYPE_CHECKING, Any, NamedTuple, Optional

from . import native
from .patching import registries
from .views import is_dense

if TYPE_CHECKING:
    from .calls import Call

MOST_CALLS, MOST_OF_A_STORAGE = 1024, 32


class _Use(NamedTuple):
    call: "Call"
    base: "weakref.ref[Any]"
    storage: int
    start: int
    end: int
    writes: bool
    version: Optional[int]


_uses_by_call: dict["Call", list[_Use]] = {}
_uses_by_storage: dict[int, list[_Use]] = {}
registries.extend((_uses_by_call, _uses_by_storage))


def _check_against_earlier(use: _Use, earlier: list[_Use]) -> None:
    for other in earlier:
        if other.start >= use.end or use.start >= other.end or not (use.writes or other.writes):
            continue
        base, channel = other.base(), other.call.channel
        is_ordered = channel is use.call.channel and channel.backend != "gloo"
        if other.call is use.call or is_ordered or base is None or _storage_of(base) != use.storage:
            continue
        sentence = (
            f"its tensor is still in use by the {native.describe(other.call.stored)}, which has not been waited for"
        )
        native.fault(use.call.channel.slot, use.call.stored, "buffer-changed", "buffer", sentence)


def _note_tensor(call: "Call", tensor: Any, writes: bool, counts_changes: bool) -> Optional[_Use]:
    if not is_dense(tensor):
        return None
    storage, start, length = tensor.untyped_storage(), tensor.data_ptr(), tensor.nbytes
    has_version = counts_changes and length == storage.nbytes() and not tensor.is_inference()
    base = weakref.ref(tensor if tensor._base is None else tensor._base)
    use = _Use(call, base, storage.data_ptr(), start, start + length, writes, tensor._version if has_version else None)
    _check_against_earlier(use, _uses_by_storage.get(use.storage, [])[-MOST_OF_A_STORAGE:])
    return use


def _storage_of(tensor: Any) -> int:
    return int(tensor.untyped_storage().data_ptr())


def note(call: "Call", inputs: list[Any], outputs: list[Any], keeps_versions: bool, is_pending: bool) -> None:
    """For a call that has just been made. `inputs` are those that it only reads."""
    written = {_storage_of(tensor) for tensor in outputs if not keeps_versions and is_dense(tensor)}
    found = [
        _note_tensor(call, tensor, False, not written or not is_dense(tensor) or _storage_of(tensor) not in written)
        for tensor in inputs
    ]
    found += [_note_tensor(call, tensor, True, keeps_versions) for tensor in outputs]
    if is_pending:
        _uses_by_call[call] = uses = [use for use in found if use]
        for use in uses:
            _uses_by_storage.setdefault(use.storage, []).append(use)
        if len(_uses_by_call) > MOST_CALLS:
            forget(next(iter(_uses_by_call)))


def forget(call: "Call") -> list[_Use]:
    uses = _uses_by_call.pop(call, [])
    for use in uses:
        others = _uses_by_storage.get(use.storage, [])
        if use in others:
            others.remove(use)
        if not others:
            _uses_by_storage.pop(use.storage, None)
    return uses


def check(call: "Call") -> None:
    """As the program begins to wait for the call. It is forgotten then."""
    for use in forget(call):
        base = use.base()
        if use.version is not None and base is not None and base._version != use.version:
            sentence = "its tensor was changed before the work was waited for"
            native.fault(call.channel.slot, call.stored, "buffer-changed", "buffer", sentence)


def has_any() -> bool:
    return bool(_uses_by_call)


def calls() -> list["Call"]:
    return list(_uses_by_call)
