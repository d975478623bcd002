"""The plain programs that show the listed defects, as tests/defects/reproducers.tsv describes them."""

import atexit
import collections
import contextlib
import functools
import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

from system import BUILD, OTHER_MPI, SOURCE, table

Reproducer = collections.namedtuple("Reproducer", "defect program ranks environment arguments end output")
REPRODUCERS = [
    Reproducer(*("" if field == "-" else field for field in row))
    for row in table(SOURCE / "tests/defects/reproducers.tsv")
]
# After ranks die, Open MPI 4's mpiexec can deadlock in PMIx_server_finalize, where SIGTERM does not end it.
TIME_LIMIT = ("timeout", "--kill-after=5", "60")
# Hydra ORs a rank's signal with that of the ranks that it then kills, so each rank's own status is logged.
LOG_STATUS = '"$@" 2>>"$0"; status=$?; echo "a rank ended with $status" >>"$0"; exit $status'
COMPILED = tempfile.TemporaryDirectory()
atexit.register(COMPILED.cleanup)


@functools.cache
def compiled(name):
    """The build has no generated programs, and none for a prefix: their library may offer more than the default."""
    prefix = OTHER_MPI if "/" in (OTHER_MPI or "") else ""
    if not prefix and not name.startswith("generated/"):
        return BUILD / "tests" / name
    program = Path(COMPILED.name) / Path(name).name
    compiler = re.sub(r"mpi(exec|run)(?=[^/]*$)", "mpicc", os.environ["COLLCHECK_MPIEXEC"])
    command = [compiler, SOURCE / f"tests/defects/{name}.c", "-o", program, "-pthread", "-lm"]
    environment = {**os.environ, "OMPI_CC": "cc", "MPICH_CC": "cc", "I_MPI_CC": "cc", "I_MPI_ROOT": prefix}
    subprocess.run(command + [f"-Wl,-rpath,{prefix}/lib"] * bool(prefix), env=environment, check=True)
    return program


def command_of(reproducer, *launcher):
    program = compiled(reproducer.program)
    return ["env", *reproducer.environment.split(), *launcher, program, *reproducer.arguments.split()]


def end_orphans(test, reproducer):
    """When one rank aborts, MVAPICH's launcher can exit and leave the others spinning."""
    for pid, words in test.processes():
        if words[0] == str(compiled(reproducer.program)):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


def assert_hangs(test, process, pattern):
    """It must get as far as its output first, which a launch that is stuck would not."""
    try:
        test.assertTrue(any(re.search(pattern, line) for line in process.stdout), f"no line matches {pattern}")
        with test.assertRaises(subprocess.TimeoutExpired):
            process.wait(1)
    finally:
        process.terminate()
        process.communicate()


def assert_reproduces(test, reproducer, *launcher):
    if reproducer.end == "hang":
        with test.start(*TIME_LIMIT, *command_of(reproducer, *launcher)) as process:
            assert_hangs(test, process, reproducer.output)
        end_orphans(test, reproducer)
        return
    # Hydra can drop the last words of a rank that aborts, so standard error goes straight to a file.
    # Standard output does not: a file would buffer it, and Open MPI kills the other ranks when one fails.
    with tempfile.NamedTemporaryFile("r", errors="replace") as log:
        to_log = ["sh", "-c", LOG_STATUS if reproducer.end.startswith("SIG") else 'exec "$@" 2>>"$0"', log.name]
        with test.start(*TIME_LIMIT, *command_of(reproducer, *launcher, *to_log)) as process:
            output = process.communicate()[0] + log.read()
    end_orphans(test, reproducer)
    if reproducer.end.startswith("SIG"):
        test.assertNotEqual(process.returncode, 0, output)
        test.assertRegex(output, rf"a rank ended with {128 + signal.Signals[reproducer.end]}\n")
    elif reproducer.end == "abort":
        test.assertNotEqual(process.returncode, 0, output)
        test.assertTrue(reproducer.output, "only its output tells an abort from a failed launch")
    else:
        test.assertEqual(process.returncode, int(reproducer.end), output)
    if reproducer.output:
        test.assertRegex(output, reproducer.output)
