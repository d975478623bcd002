"""The collcheck program, which does all the work."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def program() -> str:
    """A package that pip did not build has none of its own."""
    own = Path(__file__).parent / "_prefix/bin/collcheck"
    return str(own) if own.exists() else "collcheck"


def environment() -> dict[str, str]:
    return {"COLLCHECK_PYTHON": sys.executable, **os.environ}


def main() -> NoReturn:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execvpe(program(), [program(), *sys.argv[1:]], environment())
