"""Every command in the docs. CONTRIBUTING.md says how a page marks its commands, their output and its files.

COLLCHECK_PAGE=NAME.md tries only that page."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from system import BUILD, COLLCHECK, LAUNCH, PLANTED, SOURCE, THOROUGH, SystemTest

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]
THREE_HOSTS = str(SOURCE / "tests/system/three-hosts")
TORCH = os.environ.get("COLLCHECK_TORCH")
STAND_IN = BUILD / "tests/libstand_in.so"
# These build or measure collcheck. CONTRIBUTING.md says what runs them.
BUILDING = ("ci/", "sudo ci/", "cmake ", "pip ", "export PATH")
# Each launch takes seconds, and test_torch.py has the like of these.
ONLY_THOROUGH = ("pytorch.md",)
VERDICTS = {0: "PASSED", 1: "FAILED", 3: "NO VERDICT"}
# What differs from run to run, or between machines.
VARYING = r"\b(?:in|after|for) [\d.]+ m?s\b|collcheck-results/[\w:.-]+|(?:Open MPI|MPICH|PyTorch|Gloo) \d+\.[\d.]*\d"
# What these show depends on all their cases.
WHOLE = "suite.yaml"
CASES_A_SHARD = 7  # on average, so with fewer a shard may well be empty
TRAINING = """import os, torch
torch.distributed.init_process_group("gloo")
torch.distributed.all_reduce(torch.ones(4))
torch.distributed.barrier()
os._exit(0)"""


def steps_of(page):
    """("file", name, text), or ("command", command, exit status, the lines of output that are shown)."""
    for name, kind, block in re.findall(r"(?:<!-- file: (\S+) -->\s*)?```(\w+)\n(.*?)```", page.read_text(), re.DOTALL):
        if name:
            yield "file", name, block
        elif kind in ("sh", "console"):
            for entry in block.splitlines() if kind == "sh" else re.split(r"(?m)^\$ ", block):
                line, *shown = entry.splitlines() or [""]
                command, _, remark = line.partition("   #")
                status = re.search(r"exit (\d)", remark)
                if command and not command.startswith(BUILDING):
                    yield "command", command.strip(), int(status[1]) if status else 0, list(filter(str.strip, shown))


def plain(text):
    return " ".join(re.sub(VARYING, "#", text).split())


class DocsTest(SystemTest):
    def start_page(self, parent):
        """Each page starts in a folder of its own, with the files that the docs take for granted."""
        self.folder = Path(tempfile.mkdtemp(dir=parent))
        shutil.copytree(SOURCE / "examples/gate", self.folder, dirs_exist_ok=True)
        shutil.copytree(SOURCE / "examples", self.folder / "PREFIX/share/collcheck/examples")
        shutil.copytree(SOURCE / "include", self.folder / "PREFIX/include")
        self.write("schedules/star.xml", (self.folder / "star.xml").read_text())
        shutil.copy(SOURCE / "examples/pytorch/two_shot.py", self.folder)
        self.environment["COLLCHECK_PYTHON"] = TORCH or "python3"
        self.environment.update(PYTHONPATH=str(SOURCE / "libraries/python"), PYTHONDONTWRITEBYTECODE="1")
        # The real torchrun listens on every interface.
        launch = f'#!/bin/sh\nshift; exec "$COLLCHECK_PYTHON" {SOURCE}/tests/torch/launch.py "$@"'
        os.chmod(self.write("torchrun", launch), 0o755)
        self.write("train.py", TRAINING)
        for name, target in (
            ("app", BUILD / "tests/steps"),
            ("examples", SOURCE / "examples"),
            ("PREFIX/lib", BUILD / "lib"),
            ("PREFIX/libexec", BUILD / "libexec"),
            ("my-collectives.so", PLANTED),
            ("mpirun", os.environ["COLLCHECK_MPIEXEC"]),
        ):
            os.symlink(target, self.folder / name)
        self.environment.update(LAUNCH, PATH=f"{self.folder}:{BUILD}/bin:{os.environ['PATH']}")

    def shell(self, command, status):
        return self.execute(*[THREE_HOSTS] * ("--host" in command), "sh", "-c", command, status=status)

    def shortened(self, command):
        if THOROUGH or WHOLE in command or not re.search(r"collcheck (run|audit)[^&]*$", command):
            return command
        cases = len(re.findall(r"^\S+/\S+$", self.shell(command + " --dry-run", 0), re.MULTILINE))
        return command + f" --shard 1/{min(cases // CASES_A_SHARD, 10000)}" * (cases >= 2 * CASES_A_SHARD)

    def skip_what_cannot_run(self, page, command):
        if "--host" in command and subprocess.run([THREE_HOSTS, "true"], capture_output=True, check=False).returncode:
            self.skipTest("network namespaces cannot be made here")
        if "nccl" in command and not STAND_IN.exists():
            self.skipTest("this build has no nccl backend")
        if page.name in ONLY_THOROUGH and not (THOROUGH and TORCH):
            self.skipTest("only a thorough test runs this page")
        if re.search("torch|--cases-of|--function|--hook", command) and not TORCH:
            self.skipTest("there is no PyTorch")
        if "mpich" in command and not (BUILD / "libexec/collcheck/collcheck-worker-mpich").exists():
            self.skipTest("this build has no worker for MPICH")

    def assert_shows(self, output, shown):
        rest = plain(output.replace(str(self.folder), "/demo"))
        for piece in (plain(piece) for line in shown for piece in line.split("...")):
            self.assertTrue(piece in rest, f"the page shows\n{piece}\nbut the command printed\n{output}")
            rest = rest[rest.index(piece) + len(piece) :]

    def try_command(self, command, status, shown):
        command += f" --preload {STAND_IN}" * bool(re.search(r"--backend nccl|--nccl", command))
        output = self.shell(command if shown else self.shortened(command), status)
        judges = re.search(r"collcheck (run|audit|watch|compare) (?!.*(--dry-run|--json|--format|[>|]))[^&]*$", command)
        self.assert_shows(output, shown or ([VERDICTS[status]] if judges and status in VERDICTS else []))

    def try_pages(self, pages):
        parent = self.folder
        for page in pages:
            if os.environ.get("COLLCHECK_PAGE", page.name) != page.name:
                continue
            self.start_page(parent)
            for kind, subject, *rest in steps_of(page):
                if kind == "file":
                    self.write(subject, *rest)
                    continue
                with self.subTest(f"{page.name}: {subject}"):
                    self.skip_what_cannot_run(page, subject)
                    self.try_command(subject, *rest)


class Readme(DocsTest):
    def start_page(self, parent):
        super().start_page(parent)
        self.environment["PLANTED_BUG"] = "allreduce_loses_last_rank"

    def test_every_command_does_as_it_says(self):
        self.try_pages(PAGES[:1])

    def test_output_that_differs_from_the_page_is_noticed(self):
        self.assert_shows("PASSED: 3 cases\n  in 0.4 s", ["PASSED: ... cases in 12 s"])
        for shown in (["PASSED: 4 cases"], ["cases", "PASSED"]):
            self.assertRaises(AssertionError, self.assert_shows, "PASSED: 3 cases", shown)


class FirstHalf(DocsTest):
    def test_every_command_does_as_it_says(self):
        self.try_pages(PAGES[1::2])


class SecondHalf(DocsTest):
    def test_every_command_does_as_it_says(self):
        self.try_pages(PAGES[2::2])


class Structure(DocsTest):
    def assert_current(self, name):
        generated = self.execute(SOURCE / "ci/write-reference", BUILD, "--print", name, status=0)
        self.assertEqual((SOURCE / "docs" / name).read_text(), generated, "run ci/write-reference")

    def test_the_command_reference_is_current(self):
        self.assert_current("commands.md")

    def test_the_support_matrix_is_current(self):
        libraries = self.execute(COLLCHECK, "list", "mpi", status=0)
        if not all(("Open MPI 4.1" in libraries, "MPICH 4.0" in libraries, STAND_IN.exists(), TORCH)):
            self.skipTest("this build lacks a library of the matrix")
        self.assert_current("support.md")

    def test_the_contents_list_every_page(self):
        listed = re.findall(r"\]\(([\w-]+\.md)\)", (SOURCE / "docs/README.md").read_text())
        self.assertEqual({*listed, "README.md"}, {page.name for page in PAGES})

    def test_the_everyday_options_come_first(self):
        groups = self.execute(COLLCHECK, "run", "--help", status=0).split("\n\n")[2:-2]
        self.assertRegex(groups[0], r"(?s)^Everyday options:\n  --np .*--preload .*--out ")
        self.assertLessEqual(max(group.count("\n") for group in groups), 15)

    def test_links_lead_somewhere(self):
        for page in (*PAGES, SOURCE / "CONTRIBUTING.md", SOURCE / "CHANGELOG.md"):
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
