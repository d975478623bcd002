"""Where calls are seen: in a kernel of PyTorch's dispatcher, which those of C++ pass too.

The methods of ProcessGroup are wrapped only to learn which work the program gets for a call. A subclass in Python
never comes to the dispatcher, so there the methods report the call themselves."""

import threading
from typing import Any, Optional

import torch

from . import calls, groups, native, unwaited, waits
from .calls import Call
from .operations import OPERATIONS, SPLITS, Operation
from .patching import Function, guarded, replace

ProcessGroup, Work = torch._C._distributed_c10d.ProcessGroup, torch._C._distributed_c10d.Work

# Every operator has this key, and it comes just before the backend's own kernel.
KEY = "BackendSelect"
BELOW = torch._C._dispatch_keyset_full_after(torch._C.DispatchKey.BackendSelect)

# The futures of these are complete only when their outputs are. DDP waits for them where we cannot see.
WITH_FUTURES = ("allreduce_", "broadcast_", "allgather_")


class _Thread(threading.local):
    method: Optional[list[Any]] = None  # in a method: its group and arguments, then the call and whether it is async
    is_in_subclass = False


_waits_by_tensor = getattr(torch._C._distributed_c10d, "_allow_inflight_collective_as_graph_input", bool)
_thread = _Thread()
_libraries: list[Any] = []  # a kernel lasts as long as its library
_subclasses: set[type] = set()


def _op_in(arguments: Any) -> Optional[int]:
    """From the options among a method's arguments."""
    op = getattr(arguments[-1], "reduceOp", None) if arguments else None
    return None if op is None else int(getattr(op, "op", op))


def _adopt_from_cpp(call: Call, result: Any) -> None:
    waits.attach_results(call.outputs, call)
    call.made(is_awaited_unseen=True, is_async=False)
    if call.contents and call.operation.operator in WITH_FUTURES:
        work = Work.unbox(result[1])
        waits.complete_after_cpp(Work.get_future.__wrapped__(work), call)


def _kernel_for(operation: Operation, overload: Any) -> Function:
    names = [argument.name for argument in overload._schema.arguments]
    group_at, redispatch, unbox = names.index("process_group"), overload._handle.redispatch_boxed, ProcessGroup.unbox
    async_at = next((i for i, name in enumerate(names) if name in ("async_op", "asyncOp")), len(names))
    rest_at = group_at + 1 + operation.reduces

    def op_of(boxed: Any, method: Optional[list[Any]]) -> Optional[int]:
        """A method's options are much quicker to read."""
        op = _op_in(method[1]) if method else None
        return boxed.op() if op is None and boxed._has_method("op") else op

    def kernel(keys: Any, *arguments: Any) -> Any:
        call, method = None, _thread.method
        if method:  # a backend in Python may make calls of its own
            _thread.method = None
        with guarded:
            if groups.channels and not _thread.is_in_subclass:
                op = op_of(arguments[group_at + 1], method) if operation.reduces else None
                group = method[0] if method else unbox(arguments[group_at])
                call = calls.begin(operation, group, arguments[:group_at], op, arguments[rest_at:])
        if not call:
            return redispatch(keys & BELOW, *arguments)
        try:
            result = redispatch(keys & BELOW, *arguments)
        except BaseException:
            with guarded:
                call.refused()
            raise
        if method:
            method[2:] = call, async_at >= len(arguments) or arguments[async_at]
        else:
            with guarded:
                _adopt_from_cpp(call, result)
        return result

    return kernel


def _adopt(call: Call, work: Any, is_async: bool) -> None:
    if is_async and _waits_by_tensor():
        waits.attach_results(call.outputs, call)
    call.made(is_awaited_unseen=False, is_async=is_async and work is not None)
    if work is None:  # the call is complete, or has been put on the current stream
        call.will_be_waited_for()
        call.completed()
        return
    if type(work) is not Work:
        waits.follow_subclass(type(work))
    elif is_async and call.contents and call.channel.backend == "gloo" and call.operation.operator in WITH_FUTURES:
        waits.complete_with(Work.get_future.__wrapped__(work), call)  # since it may never be waited for
    waits.attach(work, call)


def _method(original: Function) -> Function:
    def method(self: Any, *arguments: Any, **keywords: Any) -> Any:
        outer = _thread.method
        _thread.method = made = [self, (*arguments, *keywords.values()) if keywords else arguments, None, False]
        try:
            work = original(self, *arguments, **keywords)
        finally:
            _thread.method = outer
        if made[2]:
            with guarded:
                _adopt(made[2], work, made[3])
        return work

    return method


def _begin_in_subclass(operation: Operation, group: Any, arguments: tuple[Any, ...]) -> Optional[Call]:
    count = operation.tensor_arguments if operation.inputs or operation.outputs else 0
    rest = arguments[count:]
    if operation.is_rooted:
        rest = (next((getattr(argument, "rootRank", argument) for argument in rest), 0),)
    elif operation.inputs is SPLITS:
        rest = (rest[0] or (), rest[1] or ())
    elif operation.collective == "message":
        rest = (*rest, 0)[: 1 + (operation.operator != "recv_any_source_")]
    return calls.begin(operation, group, arguments[:count], _op_in(arguments) if operation.reduces else None, rest)


def _subclass_method(operation: Operation, original: Function) -> Function:
    def method(self: Any, *arguments: Any, **keywords: Any) -> Any:
        call = None
        if not _thread.is_in_subclass:
            with guarded:
                call = _begin_in_subclass(operation, self, (*arguments, *keywords.values()))
        if not call:
            return original(self, *arguments, **keywords)
        _thread.is_in_subclass = True
        try:
            work = original(self, *arguments, **keywords)
        except BaseException:
            with guarded:
                call.refused()
            raise
        finally:
            _thread.is_in_subclass = False
        with guarded:
            _adopt(call, work, is_async=False)
        return work

    return method


def follow_subclass(kind: type) -> None:
    if kind is ProcessGroup or kind in _subclasses:
        return
    _subclasses.add(kind)
    for operation in OPERATIONS:
        for name in operation.methods.split():
            if getattr(kind, name, None) is not getattr(ProcessGroup, name, None):
                replace(kind, name, lambda original, row=operation: _subclass_method(row, original))  # type: ignore[misc]


def _aborting(original: Function) -> Function:
    def abort(self: Any, *arguments: Any, **keywords: Any) -> Any:
        with guarded:
            for channel in groups.channels.get(self, {}).values():
                channel.give_up(original.__name__)
        return original(self, *arguments, **keywords)

    return abort


def _add_kernel(namespace: str, name: str, kernel: Function) -> None:
    _libraries.append(torch.library.Library(namespace, "IMPL"))
    _libraries[-1].impl(name, kernel, KEY, with_keyset=True)


def install() -> None:
    wait_tensor = torch.ops._c10d_functional.wait_tensor.default._handle.redispatch_boxed
    _add_kernel(
        "_c10d_functional", "wait_tensor", lambda keys, one: waits.wait_for_tensor(one, wait_tensor, keys & BELOW, one)
    )
    known = {operation.operator for operation in OPERATIONS}
    for name in torch._C._dispatch_get_all_op_names():
        operator = name.removeprefix("c10d::")
        if (
            operator != name
            and operator not in known
            and "ProcessGroup" in str(getattr(torch.ops.c10d, operator).default._schema)
        ):
            native.unchecked(f"calls of {name}, which collcheck does not know")
    for operation in OPERATIONS:
        if hasattr(torch.ops.c10d, operation.operator):
            overload = getattr(torch.ops.c10d, operation.operator).default
            _add_kernel("c10d", operation.operator, _kernel_for(operation, overload))
        for name in operation.methods.split():
            replace(ProcessGroup, name, _method)
    replace(ProcessGroup, "abort", _aborting)
    replace(ProcessGroup, "reconfigure", _aborting)
    waits.install()


def finish(abandoned: bool) -> None:
    """Before the groups end. Only Gloo's works need a wait of their own."""
    for call in unwaited.calls():
        (unwaited.check if call.channel.backend == "gloo" and not abandoned else unwaited.forget)(call)
