"""From keywords to a command line, and from its exit status to a result or an exception."""

import functools
import inspect
import os
import site
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Callable, Union

from ._command import environment, program
from ._results import CheckFailed, NoVerdict, Result, UsageError, read_result

Code = Union[Callable[..., Any], str, None]
Folder = Union[str, os.PathLike[str], None]

# Where results go unless `out` is given. The pytest plugin sets it for each test.
new_folder: Callable[[], Folder] = functools.partial(tempfile.mkdtemp, prefix="collcheck-")


def import_folders() -> list[Path]:
    """Those that this process has gained, as from pytest. The ranks have the interpreter's own."""
    libraries = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
    own = [Path(folder).resolve() for folder in libraries]
    folders = [Path(entry).resolve() for entry in sys.path]
    return [one for one in folders if one.is_dir() and not any(one.is_relative_to(other) for other in own)]


def places_of(code: object) -> Iterator[tuple[str, str]]:
    """The modules and names by which it can be imported. What a call has made, such as a partial, is looked for."""
    module, name = getattr(code, "__module__", None) or "", getattr(code, "__qualname__", "")
    found: object = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, part, None)
    if found == code:
        yield module, name
    if inspect.ismethod(code):
        yield from ((module, f"{name}.{code.__name__}") for module, name in places_of(code.__self__))
    for module, loaded in reversed(list(sys.modules.items())):
        yield from ((module, name) for name, value in list(getattr(loaded, "__dict__", {}).items()) if value is code)


def reference_to(code: Callable[..., Any]) -> str:
    """MODULE:NAME. A script, or a test that pytest has imported under a name of its own, goes by its file."""
    for module, name in places_of(code):
        if file := getattr(sys.modules[module], "__file__", None):
            path = Path(file).resolve()
            is_by_name = any(Path(folder, *module.split(".")).resolve() == path.with_suffix("") for folder in sys.path)
            return f"{module if is_by_name or path.name == '__init__.py' or path.suffix != '.py' else path}:{name}"
    raise UsageError(f"the ranks cannot import {code!r}; define it at the top level of a file, or give MODULE:NAME")


def word_for(value: object) -> object:
    """A function stands for its collective, and a ReduceOp has a name."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return getattr(value, "__name__", None) or getattr(value, "name", value)


def words_for_option(name: str, value: object) -> Iterator[str]:
    option = "--" + name.rstrip("_").replace("_", "-")
    if isinstance(value, bool) or value is None:
        yield from [option] if value else []
    elif isinstance(value, Mapping):
        yield from (f"{option}={key}={item}" for key, item in value.items())
    elif isinstance(value, Iterable) and not isinstance(value, str):
        items = list(value)
        if not items:
            raise UsageError(f"{name} is empty, so nothing would be tested")
        for item in items:
            yield from words_for_option(name, item)
    else:
        yield f"{option}={word_for(value)}"


def is_hook(code: Code) -> bool:
    try:
        parameters = inspect.signature(code).parameters if callable(code) else None
    except ValueError:  # an extension's function may have no signature
        return False
    return bool(
        parameters and list(parameters)[1:] == ["bucket"] and parameters["bucket"].default is inspect.Parameter.empty
    )


def execute(command: str, code: dict[str, Code], out: Folder, options: dict[str, object]) -> Result:
    if "COLLCHECK_WORKER" in os.environ:
        raise UsageError("a rank imported a file that starts collcheck; put that under `if __name__ == '__main__':`")
    if options.get("dry_run") or options.get("help"):
        raise UsageError("that option gives no results, so it is for the command only")
    if is_hook(code["function"]):
        raise UsageError("the function takes (state, bucket), as a communication hook does; pass it as `hook=`")
    words = [f"--{option}={reference_to(one) if callable(one) else one}" for option, one in code.items() if one]
    words += [f"--python-path={folder}" for folder in (import_folders() if words else [])]
    words += [word for name, value in options.items() for word in words_for_option(name, value)]
    folder = Path(out or new_folder() or "").resolve()
    pipe = subprocess.PIPE
    line = [program(), command, *words, f"--out={folder}"]
    with subprocess.Popen(line, env=environment(), stdout=pipe, stderr=pipe, text=True, errors="replace") as process:
        try:
            report, complaint = process.communicate()
        except BaseException:
            # So that it ends its ranks, as after a test's timeout.
            process.terminate()
            process.communicate()
            raise
    if process.returncode not in (0, 1):
        raise (UsageError if process.returncode == 2 else NoVerdict)(f"{report}{complaint}".strip())
    return read_result(folder, report.strip())


def run(
    function: Code = None, *, hook: Code = None, setup: Code = None, out: Folder = None, **options: object
) -> Result:
    """As `collcheck run`. A failure is in the result; only an `Error` is raised."""
    return execute("run", {"function": function, "hook": hook, "setup": setup}, out, options)


def audit(
    function: Code = None, *, hook: Code = None, setup: Code = None, out: Folder = None, **options: object
) -> Result:
    """As `collcheck audit`. The result's `depends_on` names what changes the bits."""
    return execute("audit", {"function": function, "hook": hook, "setup": setup}, out, options)


def check(
    function: Code = None, *, hook: Code = None, setup: Code = None, out: Folder = None, **options: object
) -> Result:
    """As `run`, but raises `CheckFailed` unless the run passes."""
    __tracebackhide__ = True
    result = run(function, hook=hook, setup=setup, out=out, **options)
    if not result.passed:
        raise CheckFailed(result)
    return result
