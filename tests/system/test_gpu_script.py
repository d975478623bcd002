"""ci/bundle and ci/gpu, against the stand-in and tests/gpu_mocks."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import time
import unittest
from pathlib import Path

from system import BUILD, COLLCHECK, SANITIZED, SOURCE, THOROUGH, wait_until
from test_nccl import STAND_IN, NcclTest

MOCKS = SOURCE / "tests/gpu_mocks"
FROM_THE_SYSTEM = r"(ld-linux.*|lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s|cuda|cudart|nccl))\.so"
# All that `run` and ci/gpu may call.
UTILITIES = "cut date dirname env grep gzip head mkdir mktemp paste readlink rm sed sort tail tar timeout uname uniq wc"
FOR_SEVERAL = {"all-devices", "every-scenario", "algorithms", "schedule", "audit"}


def outcomes(output):
    return dict(re.findall(r"^(\S+) +(held|FAILED|CUT SHORT|NOT REACHED|not covered) +\d+ s", output, re.MULTILINE))


@unittest.skipIf(SANITIZED, "a sanitized stand-in cannot be preloaded into a shell")
class GpuTest(NcclTest):
    def setUp(self):
        super().setUp()
        self.tools = self.folder / "tools"
        self.tools.mkdir()
        for name in UTILITIES.split():
            (self.tools / name).symlink_to(shutil.which(name))
        self.environment.update(PATH=str(self.tools), CUDA_HOME=str(self.folder), PYTHONDONTWRITEBYTECODE="1")
        for name in ("LD_LIBRARY_PATH", "NCCL_HOME", "PYTHON"):
            self.environment.pop(name, None)

    def use_mocks(self, devices=1):
        self.environment.update(
            PATH=f"{self.tools}:{MOCKS}",
            PYTHON=sys.executable,
            PYTHONPATH=str(MOCKS),
            LD_PRELOAD=f"{BUILD}/tests/libfaulty_kernels.so:{STAND_IN}",
            STAND_IN_DEVICES=str(devices),
            STAND_IN_VERSION="22809",
        )

    def gpu(self, *words, status, **variables):
        settings = [f"{name}={value}" for name, value in variables.items()]
        return self.execute("env", f"COLLCHECK={COLLCHECK}", *settings, SOURCE / "ci/gpu", *words, status=status)

    def archived(self, output):
        with tarfile.open(self.folder / re.search(r"^Archive: (.*)", output, re.MULTILINE)[1]) as archive:
            return {
                member.name.partition("/")[2]: archive.extractfile(member).read().decode()
                for member in archive
                if member.isfile()
            }


@unittest.skipUnless(shutil.which("patchelf") and shutil.which("dpkg-query"), "needs patchelf and Debian's tools")
class Bundle(GpuTest):
    def make(self, folder, status=0):
        return self.execute("env", f"PATH={os.environ['PATH']}", SOURCE / "ci/bundle", folder, BUILD, status=status)

    def test_moved(self):
        self.make("made")
        self.bundle = (self.folder / "made").rename(self.folder / "moved elsewhere")
        for check in (
            self.check_contents,
            self.check_what_is_loaded,
            self.check_without_a_gpu,
            self.check_wheels,
            self.check_replacing,
            self.check_a_whole_run,
        ):
            with self.subTest(check.__name__):
                check()

    def check_contents(self):
        self.assertLess(sum(path.stat().st_size for path in self.bundle.rglob("*")), 50 << 20)
        licences = self.bundle / "share/doc/libraries"
        packages = dict(re.findall(r"^(\S+): (\S+),", (licences / "packages").read_text(), re.MULTILINE))
        for library in set((self.bundle / "lib").iterdir()) - set(self.bundle.glob("lib/libcollcheck*")):
            self.assertRegex((licences / f"{packages[library.name]}.copyright").read_text(), "(?i)copyright")

    def strangers(self, *words):
        """The files that the loader starts from outside the bundle, and should not."""
        said = subprocess.run(
            words,
            env={**self.environment, "LD_DEBUG": "files", "LD_BIND_NOW": "1"},
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        ).stderr
        loaded = [Path(path) for path in re.findall(r"calling init: (.*)", said)]
        self.assertTrue(loaded and "cannot be preloaded" not in said, said)
        return {
            path.name
            for path in loaded
            if not path.is_relative_to(self.bundle) and not re.match(FROM_THE_SYSTEM, path.name)
        }

    def check_what_is_loaded(self):
        binaries = [path for path in self.bundle.rglob("*") if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"]
        loader = re.search(r"/\S*ld-linux\S*", Path("/proc/self/maps").read_text())[0]
        self.assertGreater(len(binaries), 20)
        for path in binaries:
            with self.subTest(path.name):
                if ".so" not in path.name:
                    self.assertEqual(self.strangers(path, "--version"), set())
                    continue
                listed = re.findall(
                    r"(\S+) => (.*?)(?: \(0x|$)", self.execute(loader, "--list", path, status=0), re.MULTILINE
                )
                self.assertEqual(
                    [
                        name
                        for name, found in listed
                        if not found.startswith(str(self.bundle)) and not re.match(FROM_THE_SYSTEM, name)
                    ],
                    [],
                )
        self.assertIn("libmpfr.so.6", self.strangers(BUILD / "bin/collcheck", "--version"))

    def check_without_a_gpu(self):
        run = self.bundle / "run"
        self.environment["CUDA_VISIBLE_DEVICES"] = ""
        self.assertIn("needs an NVIDIA GPU", self.execute(run, "ci/gpu", "none", status=3))
        self.assertIn("needs an NVIDIA GPU", self.execute(self.bundle / "ci/gpu", "none", status=3))
        self.assertNotIn("\nLD_", "\n" + self.execute(run, "env", status=0))
        # The solver has all its libraries, and the XML reader needs none of ICU's tables.
        self.execute(run, "collcheck", "synth", "--topology", "ring:4", "--collective", "allreduce", status=0)
        for encoding, status in (("Shift_JIS", 0), ("unheard-of", 2)):
            text = (
                f'<?xml version="1.0" encoding="{encoding}"?><!-- 環 -->'
                + (SOURCE / "examples/gate/star.xml").read_text()
            )
            self.execute(run, "collcheck", "prove", self.write("star.xml", text.encode("shift_jis")), status=status)

    def check_wheels(self):
        traced = self.execute(
            "env", "LD_TRACE_LOADED_OBJECTS=1", self.bundle / "libexec/collcheck/collcheck-worker-nccl", status=0
        )
        runtime, major, real_runtime = re.search(r"(libcudart\.so\.(\d+)) => (\S+)", traced).groups()
        real_nccl, other = re.search(r"libnccl\S* => (\S+)", traced)[1], int(major) - 1
        nccl, mount = self.write("nccl", ""), shutil.which("mount")
        # In a mount namespace of its own, the loader has no cache and /usr/local is empty.
        script = f"{mount} --bind {real_nccl} {nccl} && {mount} --bind /dev/null /etc/ld.so.cache"
        script += f" && {mount} -t tmpfs none /usr/local"
        hiding = (shutil.which("unshare"), "-rm", "/bin/sh", "-c", script + ' && exec "$@"', "sh")
        if (
            re.search(r"lib(nccl|cudart)\S* => (/usr)?/lib", traced)
            or subprocess.run([*hiding, sys.executable, "-c", ""], check=False).returncode
        ):
            self.skipTest("the system's NCCL and CUDA cannot be hidden here")

        def run(site, *words, status):
            return self.execute(
                *hiding,
                "env",
                f"PYTHON={sys.executable}",
                f"PYTHONPATH={self.folder / site}",
                self.bundle / "run",
                *words,
                status=status,
            )

        self.assertIn(f"Install the wheel nvidia-nccl-cu{major}", run("nowhere", "ci/gpu", "none", status=3))
        for layout in ("cuda_runtime", "cu13"):
            self.write(f"site {layout}/nvidia/{layout}/lib/{runtime}", Path(real_runtime).read_bytes())
            (self.folder / f"site {layout}/nvidia/nccl/lib").mkdir(parents=True)
            (self.folder / f"site {layout}/nvidia/nccl/lib/libnccl.so.2").symlink_to(nccl)
            self.assertRegex(
                run(f"site {layout}", "ci/gpu", "none", status=3), "^collcheck: the nccl backend needs an NVIDIA GPU"
            )

        # Neither a watched program nor PyTorch gets the wheels' folders.
        output = run("site cu13", "collcheck", "watch", "--", "env", status=3)
        self.assertTrue("LD_PRELOAD=" in output and "nvidia/nccl" not in output, output)
        self.write(
            "site cu13/torch.py", "import os; print(os.environ['LD_LIBRARY_PATH'] or 'no folders'); raise SystemExit(3)"
        )
        output = run("site cu13", "env", f"LD_PRELOAD={STAND_IN}", self.bundle / "ci/gpu", "none", "pytorch", status=3)
        self.assertRegex(output, "not covered .* no folders")

        self.write(f"older/nvidia/cuda_runtime/lib/libcudart.so.{other}", Path(real_runtime).read_bytes())
        self.write(
            "older/nvidia/nccl/lib/libnccl.so.2", STAND_IN.read_bytes() + f"NCCL version 2.28.9+cuda{other}.9".encode()
        )
        output = run("older", "ci/gpu", "none", status=3)
        self.assertRegex(output, f"built for CUDA {major}, so it cannot use .*libcudart.so.{other}")
        self.assertIn(f"libnccl.so.2 was built for CUDA {other}", output)

    def check_replacing(self):
        for name in ("mine/notes", "moved elsewhere/lib/notes"):
            mine = Path(self.write(name, "mine"))
            self.assertIn("left alone", self.make(name.partition("/")[0], status=2))
            self.assertEqual(mine.read_text(), "mine")
            mine.unlink()
        if THOROUGH:
            self.make(self.bundle)

    def check_a_whole_run(self):
        self.use_mocks()
        self.write("out/notes", "mine")
        output = self.execute(self.bundle / "run", "ci/gpu", "out", status=0)
        parts = re.findall(r"^  (\S+)", self.execute(self.bundle / "run", "ci/gpu", "--help", status=0), re.MULTILINE)
        self.assertEqual(
            list(outcomes(output).items()),
            [(part, "not covered" if part in (*FOR_SEVERAL, "torch-nccl") else "held") for part in parts],
        )
        self.assertIn("1 GPU(s), with stand-in for NCCL 2.28.9", output)
        self.assertLess(len(output.splitlines()), 35)
        self.assertRegex(" ".join(sorted(os.listdir(self.folder / "out"))), r"^gpu-\S+\.tar\.gz notes$")
        files = self.archived(output)
        self.assertIn(files["summary.txt"], output)
        self.assertEqual(re.findall(r"--tool (\w+)", files["sanitizer.log"]), ["memcheck", "initcheck", "synccheck"])
        self.assertIn("NCCL_HOSTID=collcheck-1", files["pytorch.log"])
        self.assertIn('"digests":4', files["pytorch/legal/results.jsonl"])
        self.assertIn('"judged_on_device":true', files["large/results.jsonl"])
        cases = [json.loads(line) for line in files["one-rank/results.jsonl"].splitlines()]
        self.assertRegex(output, f"one-rank .* {cases[-1]['pass']} pass, {cases[-1]['known']} known")
        for defect in ("nccl-lone-average-drops-tail", "nccl-lone-fp8-scaling-is-refused"):
            self.assertIn(f"known defect: {defect}, in", output)


class Parts(GpuTest):
    def setUp(self):
        super().setUp()
        self.use_mocks()

    def test_usage(self):
        self.assertIn("no part 'sanitiser'; the parts are: kernels", self.gpu("out", "sanitiser", status=2))
        self.gpu("--seconds", "soon", status=2)
        self.assertFalse((self.folder / "out").exists())
        output = self.gpu("shared-faults", "shared-streams", status=0)
        self.assertEqual(list(outcomes(output)), ["shared-streams", "shared-faults"])
        self.assertIn("Archive: collcheck-results/gpu/", output)

    def test_what_is_absent_is_not_covered(self):
        self.write("tools/nvidia-smi", "#!/bin/sh\necho 'A GPU, 580.1, Exclusive_Process'")
        (self.tools / "nvidia-smi").chmod(0o755)
        output = self.gpu(
            "out", "sanitizer", "pytorch", "shared-faults", "audit", status=3, PATH=self.tools, PYTHON="absent"
        )
        self.assertEqual(list(outcomes(output).values()), ["not covered"] * 4)
        self.assertIn("does not support", self.gpu("out", "sanitizer", status=3, MOCK_SANITIZER="unsupported"))

    def test_a_bug_of_the_library_fails(self):
        output = self.gpu("out", "shared-algorithms", "shared-schedule", status=1, STAND_IN_BUG="one_wrong_element")
        self.assertEqual(outcomes(output), {"shared-algorithms": "FAILED", "shared-schedule": "held"})
        self.assertRegex(output, "shared-algorithms .* 1 skip")
        self.assertIn("failed: matched/allreduce/np2/", output)

    def test_each_kernel_is_checked(self):
        for kernel in ("draw", "filter", "combine", "digest", "summarise", "delay"):
            self.assertRegex(self.gpu("out", "kernels", status=1, FAULTY_KERNEL=kernel), f"FAILED .* {kernel} ")

    def test_the_sanitizer_must_run_and_find_nothing(self):
        for fault, said in (
            ({"FAULTY_KERNEL": "overrun"}, "memcheck: ERROR SUMMARY: 1"),
            ({"MOCK_SANITIZER": "idle"}, "memcheck"),
            ({"MOCK_SANITIZER": "initcheck"}, "initcheck: ERROR SUMMARY: 1"),
        ):
            self.assertRegex(self.gpu("out", "sanitizer", status=1, **fault), f"FAILED .* {said}")

    def test_watch_must_pass_one_job_and_catch_the_other(self):
        self.assertIn("legal job did not pass", self.gpu("out", "pytorch", status=1, MOCK_TORCH="own_roots"))
        self.assertIn("was not caught", self.gpu("out", "pytorch", status=1, MOCK_TORCH="one_type"))

    @unittest.skipUnless(THOROUGH, "takes minutes")
    def test_several_devices(self):
        self.use_mocks(devices=2)
        others = {part: outcome for part, outcome in outcomes(self.gpu("out", status=0)).items() if outcome != "held"}
        self.assertEqual(others, {"torch-nccl": "not covered"}, "only that part needs a real PyTorch")


class Deadline(GpuTest):
    def setUp(self):
        super().setUp()
        self.use_mocks()

    def test_a_hang_is_ended_and_nothing_else(self):
        # The first fault ignores SIGTERM.
        for part, fault in (("kernels", {"FAULTY_KERNEL": "hang"}), ("shared-matched", {"STAND_IN_BUG": "hangs"}))[
            not THOROUGH :
        ]:
            with self.subTest(part), subprocess.Popen([shutil.which("cat")], stdin=subprocess.PIPE) as bystander:
                start = time.monotonic()
                output = self.gpu("--seconds", "3", "out", part, "shared-faults", status=1, **fault)
                self.assertLess(time.monotonic() - start, 15)
                self.assertEqual(outcomes(output), {part: "CUT SHORT", "shared-faults": "NOT REACHED"})
                self.assertIn("0 held, 0 failed, 2 unfinished", self.archived(output)["summary.txt"])
                self.assertIsNone(bystander.poll())

    @unittest.skipUnless(THOROUGH, "waits for the part's whole time")
    def test_a_hang_leaves_later_parts_their_time(self):
        output = self.gpu("--seconds", "30", "out", "kernels", "shared-faults", status=1, FAULTY_KERNEL="hang")
        self.assertEqual(outcomes(output), {"kernels": "CUT SHORT", "shared-faults": "held"})

    def test_an_interrupt_leaves_the_archive(self):
        self.environment.update(COLLCHECK=COLLCHECK, STAND_IN_BUG="hangs")
        with self.start(SOURCE / "ci/gpu", "out", "shared-matched", "one-rank") as script:
            self.assertTrue(wait_until(lambda: list(self.folder.glob("out/*/shared-matched/results.jsonl"))))
            script.terminate()
            output = script.communicate()[0]
        self.assertEqual(script.returncode, 128 + signal.SIGTERM)
        self.assertEqual(
            outcomes(self.archived(output)["summary.txt"]), {"shared-matched": "CUT SHORT", "one-rank": "NOT REACHED"}
        )


if __name__ == "__main__":
    unittest.main()
