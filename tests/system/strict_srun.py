"""srun's refusals and its --export, as in Slurm 23.11 and later. Under three-hosts, it starts a step of one node."""

import argparse
import os
import re
import shlex
import sys

parser = argparse.ArgumentParser(allow_abbrev=False)
for flag in ("--overlap", "--overcommit", "--no-kill"):
    parser.add_argument(flag, action="store_true")
for option in ("--mpi", "--cpu-bind", "--kill-on-bad-exit", "--wait", "--gpus-per-node", "--gpu-bind", "-n", "-m"):
    parser.add_argument(option)
parser.add_argument("-N", default=os.environ.get("SLURM_JOB_NUM_NODES", os.environ.get("SLURM_NNODES")))
parser.add_argument("--export", default=os.environ.get("SLURM_EXPORT_ENV", "ALL"))
parser.add_argument("command", nargs=argparse.REMAINDER)
step = parser.parse_args()

if step.m == "arbitrary" and step.N:
    sys.exit("srun: error: --nodes is incompatible with --distribution=arbitrary")
# A step that names no GPUs inherits the job's request, whatever its own environment has.
if "MOCK_JOB_GPUS" in os.environ and ("SLURM_GPUS" in os.environ or not step.gpus_per_node):
    sys.exit("srun: error: Unable to create step: Invalid generic resource (gres) specification")
if "per_task" in os.environ.get("SLURM_TRES_BIND", "") and step.gpu_bind != "none":
    sys.exit("slurmstepd: error: Not enough gres to bind 2 per task")
if step.m == "arbitrary":
    with open(os.environ["SLURM_HOSTFILE"]) as file:
        hosts = file.read().split()
else:
    hosts = [os.environ["SLURM_JOB_NODELIST"]]
if len(set(hosts)) > 1:
    sys.exit(f"{step.n} tasks on {' '.join(hosts)}")

names = [name for name in os.environ if step.export == "ALL" or name in step.export.split(",")]
settings = [f"{name}={os.environ[name]}" for name in names if not re.match("SLURM_(?!MEM|CPUS_ON)", name)]
launcher = [
    "env",
    "OMPI_ALLOW_RUN_AS_ROOT=1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
    "OMPI_MCA_rmaps_base_oversubscribe=1",
]
launcher += [os.environ["COLLCHECK_MPIEXEC"], "-n", step.n]
os.execv("/run/ssh", ["ssh", hosts[0], shlex.join([*launcher, "env", *settings, *step.command])])
