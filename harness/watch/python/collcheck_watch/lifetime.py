"""Follows the making and the end of process groups, and of the process."""

import array
import atexit
import os
import sys
import threading
from pathlib import Path
from types import ModuleType
from typing import Any, Optional

import torch

from . import groups, load, native
from .patching import Function, guarded, hide_from_dynamo, registries, replace

MAKERS = ("init_process_group", "_new_group_with_tag", "split_group", "shrink_group")


def _thread_ids() -> set[int]:
    return set(map(int, os.listdir("/proc/self/task")))


def _is_store_thread(thread: int) -> bool:
    """A program may have made its store itself."""
    try:
        return Path(f"/proc/self/task/{thread}/comm").read_bytes().startswith(b"pt_tcpstore")
    except OSError:  # it has just ended
        return False


def _failure(error: Optional[BaseException]) -> Optional[str]:
    return None if error is None or (isinstance(error, SystemExit) and not error.code) else type(error).__name__


class _Process:
    def __init__(self, c10d: Any) -> None:
        self.c10d = c10d
        self.world: Optional[int] = None  # the id of the default group
        self.wants: Any = None  # digests, a capture, and --verify; None unless that group is watched
        self.own_threads: set[int] = set()
        self.hooks: Any = None

    def job(self) -> bytes:
        store = self.c10d._get_default_store()
        while hasattr(store, "underlying_store"):
            store = store.underlying_store
        path = getattr(store, "path", None)
        return os.fsencode(os.path.realpath(path) if path else str(getattr(store, "port", "")))

    def start(self, world: Any) -> None:
        self.world, self.wants = id(world), None
        if self.c10d._world.pg_map[world][0] == "fake":  # one process plays a rank of a job that does not exist
            return
        restarts = os.environ.get("TORCHELASTIC_RESTART_COUNT")
        run = os.environ.get("TORCHELASTIC_RUN_ID", "") if restarts else None
        about = self.job(), world.rank(), world.size(), torch.__version__, os.fsencode(sys.executable)
        self.wants = native.start(*about, run, int(restarts or 0))
        if self.wants and not self.hooks:
            self.install_hooks()

    def install_hooks(self) -> None:
        self.hooks = load("hooks")
        for name, module in list(sys.modules.items()):
            if name.startswith(f"{__package__}."):
                _hide_module(module)
        self.hooks.install()
        if self.wants[0]:
            load("objects").install(self.c10d)
        atexit.register(self.at_exit)
        os.register_at_fork(after_in_child=self.forget)
        replace(os, "_exit", _ending_abruptly)

    def forget(self) -> None:
        self.wants = None
        for registry in registries:
            registry.clear()

    def update(self, threads_before: set[int]) -> None:
        world, threads = self.c10d._world, _thread_ids()
        if world.default_pg is not None and id(world.default_pg) != self.world:
            self.end("init_process_group", None)
            self.start(world.default_pg)
        if not self.wants:
            return
        for group in [group for group in groups.channels if group not in world.pg_group_ranks]:
            groups.leave(group, "shrink_group", abandoned=True)
        own = [group for group in world.pg_group_ranks if isinstance(group, self.c10d.ProcessGroup)]
        for group in [group for group in own if group not in groups.channels]:
            groups.join(self.c10d, group, *self.wants)
            self.hooks.follow_subclass(type(group))
        new = {
            thread for thread in threads - self.own_threads if thread not in threads_before or _is_store_thread(thread)
        }
        pythons = {thread.native_id for thread in threading.enumerate()}
        self.own_threads = (self.own_threads & threads | new) - pythons
        native.set_threads(array.array("i", self.own_threads).tobytes())

    def end(self, by: str, failure: Optional[str]) -> None:
        if self.wants:
            self.hooks.finish(abandoned=bool(failure))
            native.end(failure or by, failure)
        self.world = None
        self.forget()

    def at_exit(self) -> None:
        with guarded:
            failure = _failure(getattr(sys, "last_value", None))
            if failure:
                self.end("exit", failure)
            elif self.wants:
                self.hooks.finish(abandoned=False)

    def making(self, original: Function) -> Function:
        def make(*arguments: Any, **keywords: Any) -> Any:
            threads: set[int] = set()
            with guarded:
                threads = _thread_ids()
                if self.wants:
                    native.function_begins(original.__name__.strip("_").removesuffix("_with_tag"))
            try:
                result = original(*arguments, **keywords)
            finally:
                native.wait_ends()
            with guarded:
                self.update(threads)
            return result

        return make

    def destroying(self, original: Function) -> Function:
        def destroy(group: Any = None) -> Any:
            with guarded:
                by = original.__name__
                failure = by if "abort" in by else _failure(sys.exc_info()[1] or getattr(sys, "last_value", None))
                if group is None or id(group) == self.world:
                    self.end(by, failure)
                elif isinstance(group, self.c10d.ProcessGroup):
                    groups.leave(group, by, bool(failure))
            return original(group)

        return destroy


def _ending_abruptly(original: Function) -> Function:
    def end(status: int) -> Any:
        native.exit(status)
        return original(status)

    return end


def _hide_module(module: ModuleType) -> None:
    classes = [value for value in vars(module).values() if isinstance(value, type)]
    for value in [value for owner in (module, *classes) for value in vars(owner).values()]:
        if hasattr(value, "__code__") and value.__module__ == module.__name__:
            hide_from_dynamo(value.__code__)


def install(c10d: ModuleType) -> None:
    process = _Process(c10d)
    for name in MAKERS:
        replace(c10d, name, process.making)
    for name in ("destroy_process_group", "_abort_process_group"):
        replace(c10d, name, process.destroying)
