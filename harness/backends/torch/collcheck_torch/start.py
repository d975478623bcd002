"""Checks for PyTorch, and starts the ranks. It runs on any Python 3, so that it can say what is missing."""

import importlib.util
import json
import os
import re
import runpy
import sys
import traceback
from typing import Callable, Dict, NoReturn

OLDEST_TORCH = (2, 5)


def describe() -> Dict[str, str]:
    """Importing torch would take seconds."""
    advice = "name an interpreter that has PyTorch {}.{} or later with --python".format(*OLDEST_TORCH)
    spec = importlib.util.find_spec("torch")
    folder = os.path.dirname(spec.origin) if spec and spec.origin else ""
    if not folder or not os.path.exists(f"{folder}/version.py"):
        return {"refusal": f"{sys.executable} has no PyTorch; install it, or {advice}"}

    version = str(runpy.run_path(f"{folder}/version.py")["__version__"])
    about = {"name": "PyTorch", "version": version, "path": folder}
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_TORCH:
        about["refusal"] = f"{sys.executable} has PyTorch {version}, which is too old; {advice}"
    return about


def leave(work: Callable[[], int]) -> NoReturn:
    """Without the interpreter's teardown, in which a group with a lost member would hang."""
    try:
        status = work()
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
        status = int(bool(stop.code))
    except BaseException:  # noqa: BLE001 - it is printed
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def fork_ranks(size: int, work: Callable[[], int]) -> int:
    """So that they share one import of torch. Returns the status of the first that failed."""
    for rank in range(size):
        if os.fork() == 0:
            os.environ.update(COLLCHECK_RANK=str(rank), COLLCHECK_SIZE=str(size))
            leave(work)
    statuses = [os.waitstatus_to_exitcode(os.wait()[1]) for _ in range(size)]
    return next((128 - status if status < 0 else status for status in statuses if status), 0)


def main(argument: str) -> NoReturn:
    if argument == "--version":
        print(json.dumps(describe()))
        sys.exit(0)

    # As torchrun does: the ranks share the cores.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ["COLLCHECK_WORKER"] = "1"
    from . import bridge, script

    def work() -> int:
        return script.run(argument) if argument.endswith(".py") else bridge.serve(argument)

    size = int(os.environ.pop("COLLCHECK_FORK", "0"))
    leave(lambda: fork_ranks(size, work) if size else work())
