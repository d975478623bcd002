"""The ways in which a program waits for a call: on its work, on its future, or on a functional collective's tensor."""

import weakref
from typing import Any, Optional

import torch

from . import native
from .calls import Call
from .patching import Function, guarded, registries, replace

MOST_RESULTS = 1024

# By the id of a work or a future. The reference's callback takes the entry out.
_calls: dict[int, tuple[Call, Any]] = {}

# The calls that C++ has made, by the storage of their outputs.
_results: dict[int, Call] = {}

# Those of them whose outputs are still to be read, with their futures.
_unread: dict[Call, Any] = {}

_callbacks: set[object] = set()
registries.extend((_calls, _results, _unread))


def attach(handle: Any, call: Call) -> None:
    key = id(handle)
    _calls[key] = call, weakref.ref(handle, lambda _, calls=_calls: calls.pop(key, None))  # type: ignore[misc]


def attach_results(tensors: list[Any], call: Call) -> None:
    for tensor in tensors:
        if tensor.layout is torch.strided:
            _results[tensor.untyped_storage().data_ptr()] = call
    while len(_results) > MOST_RESULTS:
        del _results[next(iter(_results))]


def _call_of(handle: Any) -> Optional[Call]:
    found = _calls.get(id(handle))
    return found[0] if found else None


def _wait(call: Call, work: Any, is_timed: bool, wait: Function, *arguments: Any, **keywords: Any) -> Any:
    with guarded:
        call.will_be_waited_for()
        native.wait_begins(call.stored, work is not None and not call.is_async, is_timed)
    try:
        result = wait(*arguments, **keywords)
    except Exception:
        with guarded:
            call.channel.give_up("a failed wait")
        raise
    finally:
        native.wait_ends()
    with guarded:
        call.completed(work)
    return result


def _waiting(original: Function) -> Function:
    def wait(self: Any, *arguments: Any, **keywords: Any) -> Any:
        found = _calls.get(id(self))
        if not found:
            return original(self, *arguments, **keywords)
        is_timed = any(arguments) or any(keywords.values())
        work = None if isinstance(self, torch._C.Future) else self
        return _wait(found[0], work, is_timed, original, self, *arguments, **keywords)

    return wait


def _polling(original: Function) -> Function:
    def poll(self: Any) -> Any:
        is_done, call = original(self), _call_of(self)
        if is_done and call:
            with guarded:
                call.will_be_waited_for()
                call.completed()
        return is_done

    return poll


def complete_with(future: Any, call: Call) -> None:
    """A future wakes those that wait before it runs its callbacks. So each way of waiting completes the call too."""

    def complete(_: Any) -> None:
        with guarded:
            call.completed()
            _unread.pop(call, None)

    torch._C.Future.add_done_callback.__wrapped__(future, complete)


def _is_done(future: Any) -> bool:
    return bool(torch._C.Future.done.__wrapped__(future))


def _read_outputs() -> None:
    with guarded:
        for call, future in list(_unread.items()):
            if _is_done(future):
                call.completed()


def complete_after_cpp(future: Any, call: Call) -> None:
    """C++ waits where we cannot see, so the outputs are read before it returns to the program, at the latest."""
    _unread[call] = future
    complete_with(future, call)
    if torch._C._current_graph_task_id() >= 0:
        # DDP waits in a final callback of the backward pass, which it has yet to queue.
        queue = torch.autograd.Variable._execution_engine.queue_callback
        queue(lambda: queue(_read_outputs))


def _waiting_in_cpp(original: Function) -> Function:
    def wait(*arguments: Any, **keywords: Any) -> Any:
        result = original(*arguments, **keywords)
        _read_outputs()
        return result

    return wait


def _getting_future(original: Function) -> Function:
    def get_future(self: Any) -> Any:
        future, call = original(self), _call_of(self)
        if call:
            with guarded:
                call.hands_over_future()
                attach(future, call)
                if call.contents:
                    complete_with(future, call)
        return future

    return get_future


def _calling_back(original: Function) -> Function:
    def then(self: Any, callback: Function) -> Any:
        call = _call_of(self)

        def run(future: Any) -> Any:
            with guarded:
                if call:
                    call.completed()
            try:
                return callback(future)
            finally:
                _callbacks.discard(token)
                native.set_callbacks(_callbacks)

        _callbacks.add(token := object())
        native.set_callbacks(_callbacks)
        return original(self, run)

    return then


def _collecting(original: Function) -> Function:
    def collect_all(futures: Any) -> Any:
        whole = original(futures)
        with guarded:
            for one in futures:
                call = _call_of(one)
                if call and _is_done(one):
                    call.completed()
                elif call:
                    attach(whole, call)
        return whole

    return collect_all


def wait_for_tensor(tensor: Any, redispatch: Function, *arguments: Any) -> Any:
    call = None
    with guarded:
        if _results and not tensor.is_meta and tensor.layout is torch.strided:
            call = _results.pop(tensor.untyped_storage().data_ptr(), None)
    return _wait(call, None, False, redispatch, *arguments) if call else redispatch(*arguments)


def follow_subclass(kind: Any) -> None:
    """Work, or a subclass in Python, whose own methods may not call those of its base."""
    for name, make in (("wait", _waiting), ("is_completed", _polling), ("get_future", _getting_future)):
        if not hasattr(getattr(kind, name, None), "_torchdynamo_disable"):
            replace(kind, name, make)


def install() -> None:
    future = torch._C.Future
    follow_subclass(torch._C._distributed_c10d.Work)
    replace(future, "wait", _waiting)
    replace(future, "done", _polling)
    replace(torch._C, "_collect_all", _collecting)
    replace(torch.distributed, "_broadcast_coalesced", _waiting_in_cpp)
    replace(future, "then", _calling_back)
    replace(future, "add_done_callback", _calling_back)
