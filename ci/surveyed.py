"""The MPI libraries that are surveyed, and how each is installed."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

OVER_UCC = ("OMPI_MCA_coll_ucc_enable=1", "OMPI_MCA_coll_ucc_priority=100", "UCC_TLS=ucp,self", "UCX_TLS=sm,self")
SLEEPING = ("I_MPI_SPIN_COUNT=1", "I_MPI_THREAD_YIELD=3")  # quicker where other programs use the cores too


@dataclass(frozen=True)
class Library:
    name: str
    source: str
    package: str  # for Debian, a name that --mpi takes
    environment: tuple[str, ...] = ()
    remark: str = ""
    can_force: bool = True


LIBRARIES = (
    Library("open-mpi-4", "Debian", "open-mpi"),
    Library("open-mpi-5", "conda-forge", "openmpi=5.0"),
    Library("open-mpi-5-ucc", "conda-forge", "openmpi=5.0", OVER_UCC, " with UCC", can_force=False),
    Library("mpich-4", "Debian", "mpich"),
    Library("mpich-5", "conda-forge", "mpich=5.0"),
    Library("mvapich", "conda-forge", "mvapich=4.1"),
    Library("intel-mpi", "PyPI", "impi-devel", ("I_MPI_FABRICS=shm", *SLEEPING), can_force=False),
)


def run(*words: str | Path) -> None:
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)


def install(library: Library, folder: Path) -> str:
    """Returns the value for --mpi."""
    prefix = folder / library.package.partition("=")[0]
    if library.source == "Debian":
        return library.package
    if not (prefix / "bin/mpicc").exists() and library.source == "PyPI":
        run(sys.executable, "-m", "venv", prefix)
        run(prefix / "bin/pip", "install", library.package)
    elif not (prefix / "bin/mpicc").exists():
        run("micromamba", "create", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", library.package)
    return str(prefix)
