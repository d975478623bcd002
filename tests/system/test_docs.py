"""Every command in the docs. Unless the test is thorough, a long run takes only a shard of its cases."""

import json
import os
import re
import shutil
import subprocess
import unittest

from system import BUILD, LAUNCH, PLANTED, SOURCE, THOROUGH, SystemTest
from test_synth import graph

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]
THREE_HOSTS = str(SOURCE / "tests/system/three-hosts")
STAND_IN = BUILD / "tests/libstand_in.so"
# These build collcheck. ci/test is running now, and with --thorough it runs the others.
BUILDING = ("ci/", "sudo ci/", "cmake ")
# What these show depends on all their cases.
WHOLE = "suite.yaml"
CASES_A_SHARD = 7  # on average, so with fewer a shard may well be empty
TRAINING = """import os, torch
torch.distributed.init_process_group("gloo")
torch.distributed.all_reduce(torch.ones(4))
torch.distributed.barrier()
os._exit(0)"""


def commands_of(page):
    """Each with its exit status, which is 0 unless a remark says otherwise."""
    for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL):
        for line in block.splitlines():
            command, _, remark = line.partition("   #")
            if command and not command.startswith(BUILDING):
                yield command.strip(), int("exit 1" in remark)


class DocsTest(SystemTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(SOURCE / "examples/gate", self.folder, dirs_exist_ok=True)
        shutil.copytree(SOURCE / "examples", self.folder / "PREFIX/share/collcheck/examples")
        shutil.copytree(SOURCE / "include", self.folder / "PREFIX/include")
        for name in ("allreduce.xml", "schedules/star.xml"):
            self.write(name, (self.folder / "star.xml").read_text())
        shutil.copy(SOURCE / "examples/pytorch/two_shot.py", self.folder)
        self.environment["COLLCHECK_PYTHON"] = os.environ.get("COLLCHECK_TORCH", "python3")
        self.write("experts.csv", "0,1,2,3\n4,0,5,6\n7,8,0,9\n1,2,3,0\n")
        self.write("cluster.yaml", json.dumps(graph(6, [(i, (i + 1) % 6, 1, True) for i in range(6)])))
        # The real torchrun listens on every interface.
        launch = f'#!/bin/sh\nshift; exec "$COLLCHECK_PYTHON" {SOURCE}/tests/torch/launch.py "$@"'
        os.chmod(self.write("torchrun", launch), 0o755)
        self.write("train.py", TRAINING)
        self.write("hosts", "node0\nnode1\nnode2\n")
        for name, target in (
            ("app", BUILD / "tests/steps"),
            ("PREFIX/libexec", BUILD / "libexec"),
            ("my-collectives.so", PLANTED),
            ("mpirun", os.environ["COLLCHECK_MPIEXEC"]),
        ):
            os.symlink(target, self.folder / name)
        self.environment.update(LAUNCH, PATH=f"{self.folder}:{BUILD}/bin:{os.environ['PATH']}")

    def shell(self, command, status):
        return self.execute(*[THREE_HOSTS] * ("--host" in command), "sh", "-c", command, status=status)

    def shortened(self, command):
        if "--duration" in command:
            command += " --duration 1s"
        if THOROUGH or WHOLE in command or not re.search(r"collcheck (run|audit)[^&]*$", command):
            return command
        cases = len(re.findall(r"^\S+/\S+$", self.shell(command + " --dry-run", 0), re.MULTILINE))
        return command + f" --shard 1/{min(cases // CASES_A_SHARD, 10000)}" * (cases >= 2 * CASES_A_SHARD)

    def try_pages(self, pages):
        commands = [(page, *command) for page in pages for command in commands_of(page)]
        self.assertTrue(commands)
        for page, command, status in commands:
            with self.subTest(f"{page.name}: {command}"):
                if (
                    "--host" in command
                    and subprocess.run([THREE_HOSTS, "true"], capture_output=True, check=False).returncode
                ):
                    self.skipTest("network namespaces cannot be made here")
                if "nccl" in command and not STAND_IN.exists():
                    self.skipTest("this build has no nccl backend")
                # Each launch takes seconds, and test_torch.py has the like of these.
                if page.name == "pytorch.md" and not (THOROUGH and "COLLCHECK_TORCH" in os.environ):
                    self.skipTest("only a thorough test runs PyTorch's commands")
                if re.search("torchrun|--cases-of", command) and "COLLCHECK_TORCH" not in os.environ:
                    self.skipTest("there is no PyTorch")
                if "--mpi mpich" in command and not (BUILD / "libexec/collcheck/collcheck-worker-mpich").exists():
                    self.skipTest("this build has no worker for MPICH")
                self.shell(self.shortened(command + f" --preload {STAND_IN}" * ("nccl" in command)), status)


class Readme(DocsTest):
    def test_every_command_does_as_it_says(self):
        self.try_pages(PAGES[:1])

    def test_the_excerpt_is_what_its_minimal_command_finds(self):
        excerpt = re.search(r"```text\n(.*?)```", PAGES[0].read_text(), re.DOTALL)[1].replace("/opt/new.so", PLANTED)
        self.environment["PLANTED_BUG"] = "allreduce_loses_last_rank"
        output = self.shell(re.search(r"minimal +(.*)", excerpt)[1], 1)
        self.assertIn(re.search(r"(?s) +rank 0, .*is missing", excerpt)[0], output)


class Manual(DocsTest):
    def test_every_command_does_as_it_says(self):
        self.try_pages(PAGES[1:])

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                with self.subTest(f"{page.name}: {target}#{anchor}"):
                    path = page.parent / target if target else page
                    self.assertTrue(path.exists())
                    if anchor:
                        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                        self.assertIn(
                            anchor, [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
                        )


if __name__ == "__main__":
    unittest.main()
