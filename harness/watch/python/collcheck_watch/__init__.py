"""What `collcheck watch` adds to a Python that imports PyTorch or mpi4py. interceptor.c loads it."""

import importlib
import importlib.machinery
import importlib.util
import sys
from types import ModuleType
from typing import Any, Callable, Optional

native: Any = globals()["native"]  # the functions of interceptor.c, which has put them there

_started: set[str] = set()


def load(name: str) -> Any:
    """One of this package's modules. It leaves no bytecode in the installation."""
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return importlib.import_module(f"{__name__}.{name}")
    finally:
        sys.dont_write_bytecode = before


def _patch(module: ModuleType, patcher: str) -> None:
    try:
        load(patcher).install(module)
    except Exception as error:  # noqa: BLE001 - the program must not get it
        native.unwatched(f"collcheck cannot follow its {module.__name__}: {error!r}")


def _after_executing(loader: Any, name: str, patcher: str) -> None:
    """`loader` is one, or its class."""
    execute: Callable[..., None] = loader.exec_module

    def exec_module(*arguments: Any) -> None:
        module = arguments[-1]
        execute(*arguments)
        if module.__name__ == name:
            loader.exec_module = execute
            _patch(module, patcher)

    loader.exec_module = exec_module


class _C10dFinder:
    """Patches the module before any other has imported names from it."""

    NAME = "torch.distributed.distributed_c10d"

    def find_spec(self, fullname: str, path: Any, target: Any = None) -> Optional[importlib.machinery.ModuleSpec]:
        if fullname != self.NAME:
            return None
        sys.meta_path.remove(self)
        spec = importlib.util.find_spec(fullname)
        if spec:
            _after_executing(spec.loader, fullname, "lifetime")
        return spec


def start(package: str) -> None:
    """The package's extension module has been found, and is about to run."""
    if package in _started:
        return
    _started.add(package)
    if package == "torch":
        sys.meta_path.insert(0, _C10dFinder())
    else:
        _after_executing(importlib.machinery.ExtensionFileLoader, "mpi4py.MPI", "mpi_objects")
