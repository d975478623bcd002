"""Runs the built collcheck as a user would. CTest says where it is, in COLLCHECK_BUILD."""

import json
import os
import shutil
import subprocess
import tempfile
import time
import unittest
import uuid
from pathlib import Path

BUILD = Path(os.environ["COLLCHECK_BUILD"]).resolve()
SOURCE = Path(__file__).resolve().parents[2]
COLLCHECK = str(BUILD / "bin/collcheck")

# A value for --mpi. A name has test programs of its own, and a prefix shares those of the default MPI.
OTHER_MPI = os.environ.get("COLLCHECK_MPI")
CHOOSE_MPI = ["--mpi", OTHER_MPI] if OTHER_MPI else []
if OTHER_MPI:
    os.environ["COLLCHECK_PROGRAM"] = COLLCHECK
    COLLCHECK = str(SOURCE / "tests/system/with-other-mpi")
    if "/" in OTHER_MPI:
        os.environ["COLLCHECK_MPIEXEC"] = f"{OTHER_MPI}/bin/mpiexec"
    else:
        BUILD = BUILD / "with" / OTHER_MPI
        os.environ["COLLCHECK_MPIEXEC"] = (BUILD / "launcher").read_text()

PLANTED = str(BUILD / "tests/libplanted.so")
MUTANTS = BUILD / "tests/mutants"
SANITIZED = "COLLCHECK_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
# For a program that has the sanitizers: the library leaks by design, and a preload comes before their runtime.
PROGRAM_ASAN_OPTIONS = "detect_leaks=0:verify_asan_link_order=0"
THOROUGH = "COLLCHECK_THOROUGH" in os.environ

# Open MPI then starts sooner, and both it and Intel MPI keep their traffic on this host.
QUICK = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl_tcp_if_include": "lo", "I_MPI_FABRICS": "shm"}
# For plain MPI programs.
LAUNCH = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


def plant(*bugs):
    return ["--preload", PLANTED, "--env", "PLANTED_BUG=" + ",".join(bugs)]


def table(path):
    return [line.split("\t") for line in path.read_text().splitlines() if line and not line.startswith("#")]


def wait_until(condition, seconds=20):
    end = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > end:
            return False
        time.sleep(0.02)
    return True


class Results:
    def __init__(self, folder, status=None, output=""):
        path = folder / "results.jsonl"
        self.folder, self.status, self.output = folder, status, output
        self.records = [json.loads(line) for line in path.read_text().splitlines()] if path.is_file() else []
        self.cases = [record for record in self.records if record["record"] == "case"]

    def having(self, **fields):
        return [case for case in self.cases if all(case.get(key) == value for key, value in fields.items())]

    @property
    def library(self):
        return self.records[0]["library"]


class SystemTest(unittest.TestCase):
    cuts_down = False

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        # Every process that this test starts inherits the mark.
        self.mark = uuid.uuid4().hex
        self.environment = {**os.environ, **QUICK, "COLLCHECK_TEST_MARK": self.mark}

    def tearDown(self):
        self.assertTrue(wait_until(lambda: not self.processes(), 5), "processes were left behind")

    def processes(self):
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                if self.mark.encode() in (entry / "environ").read_bytes():
                    found.append((int(entry.name), (entry / "cmdline").read_text().split("\0")))
            except OSError:
                continue
        return found

    def start(self, *words):
        return subprocess.Popen(
            words,
            cwd=self.folder,
            env=self.environment,
            text=True,
            errors="replace",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def execute(self, *words, status):
        with self.start(*words) as process:
            output = process.communicate()[0]
        self.assertIn(process.returncode, (0, 1) if status is None else (status,), output)
        return output

    def installed_mutants(self):
        """An installation like the build's, with the programs of tests/mutants."""
        prefix = self.folder / "mutants"
        if not prefix.exists():
            for part in ("bin", "libexec", "share"):
                shutil.copytree(BUILD / part, prefix / part, copy_function=os.symlink)
            for program in MUTANTS.glob("collcheck*"):
                link = next(path for path in prefix.rglob(program.name) if path.is_symlink())
                link.unlink()
                shutil.copy(program, link)
        return prefix

    def collcheck(self, *words, status, command="run", mutant=None):
        program = [COLLCHECK]
        if mutant:
            program = ["env", f"COLLCHECK_MUTANT={mutant}", self.installed_mutants() / "bin/collcheck"]
            words = (*words, *CHOOSE_MPI)
        folder = self.folder / uuid.uuid4().hex
        if command == "run" and not self.cuts_down:
            words = ("--cut-down", "0", *words)
        return Results(folder, status, self.execute(*program, command, *words, "--out", str(folder), status=status))

    def rerun(self, command, status):
        folder = self.folder / uuid.uuid4().hex
        return Results(folder, status, self.execute("sh", "-c", f"cd / && {command} --out {folder}", status=status))

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return str(path)

    def library(self):
        return self.collcheck("--case", "matched/barrier/np1", status=0).library
