"""Puts functions in the place of PyTorch's, and keeps their failures from the program."""

import functools
import traceback
from types import CodeType
from typing import Any, Callable, Optional

import torch

from . import native

Function = Callable[..., Any]

# Whatever these hold is forgotten when the process stops being watched.
registries: list[Any] = []


def hide_from_dynamo(code: CodeType) -> None:
    """torch.compile would trace any frame that runs beneath a compiled function."""
    frames = torch._C._dynamo.eval_frame
    if hasattr(frames, "set_code_exec_strategy"):
        actions = frames._FrameAction
        frames.set_code_exec_strategy(code, frames._FrameExecStrategy(actions.SKIP, actions.DEFAULT))
    else:
        frames.skip_code(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            hide_from_dynamo(constant)


def replace(owner: Any, name: str, make: Callable[[Function], Function]) -> None:
    """`make` gets the original. Does nothing in a release that lacks it."""
    original = getattr(owner, name, None)
    if original is None:
        return
    wrapper: Any = functools.wraps(original)(make(original))
    # By this name pybind11 knows that a subclass's method is calling its base.
    wrapper.__code__ = wrapper.__code__.replace(co_name=name)
    wrapper._torchdynamo_disable = True
    hide_from_dynamo(wrapper.__code__)
    setattr(owner, name, wrapper)


def stop(error: Exception) -> None:
    """After an error of our own. One from the program's signal handler is passed on."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__", "").split(".")[0] not in (__package__, "torch", "weakref"):
            raise error
    for registry in registries:
        registry.clear()
    native.unwatched(f"collcheck met an error in its PyTorch {torch.__version__}: {error!r}")


class _Guard:
    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: Optional[BaseException], trace: object) -> bool:
        if isinstance(error, Exception):
            stop(error)
        return isinstance(error, Exception)


# What goes wrong in a block under it does not reach the program.
guarded = _Guard()
