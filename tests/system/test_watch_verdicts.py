"""`collcheck watch` passes only what it saw whole, ends a job only on proof, and leaves nothing behind."""

import json
import os
import re
import shutil
import signal
import subprocess
import unittest
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from system import BUILD, COLLCHECK, SANITIZED, THOROUGH, wait_until
from test_watch import DEBIANS_MPI, MPIEXEC, PYTHON, STEPS, WatchTest

OTHER = "openmpi" if MPIEXEC.endswith(".mpich") else "mpich"
JOB = f"{MPIEXEC} -n 2"


class Unwatched(WatchTest):
    def assert_unwatched(self, script, program, reason):
        """Beside a job that is watched and right."""
        results = self.script(f"{MPIEXEC} -n 1 {STEPS}; {script}", status=3)
        self.assertEqual((results.case["verdict"], results.case["matched_calls"] >= 8), ("skip", True))
        self.assertEqual({entry["program"] for entry in results.case["unwatched"]}, {program})
        self.assertRegex(" ".join(results.output.split()), rf"{program} \(process \d+ on .*not watched: .*{reason}")

    def test_a_program_without_collectives(self):
        self.build("starts")
        self.assertIn("nothing was checked", self.mpi("./starts", "none", ranks=2, status=3).case["reason"])

    @unittest.skipUnless(shutil.which("mpicc.mpich") and shutil.which("mpicc.openmpi"), "needs both libraries")
    def test_another_library(self):
        self.build("starts", compiler=f"mpicc.{OTHER}")
        other = f"mpiexec.{OTHER} -n 2 ./starts"
        # Away from its interceptors.
        alone = "env LD_PRELOAD=" + shutil.copy(BUILD / "libexec/collcheck/libcollcheck-watch.so", self.folder)
        self.assert_unwatched(f"{alone} {other} plain wrong", "starts", "not built for its library")
        self.assert_unwatched(f"env -u LD_PRELOAD {other} plain", "starts", "LD_PRELOAD")
        found = self.script(f"{alone} {other} plain; {MPIEXEC} -n 4 {BUILD}/tests/wrong op", status=1)
        self.assertIn("was not watched", " ".join(found.output.split()))

    def test_a_changed_environment(self):
        self.assert_unwatched(f"LD_PRELOAD=libm.so.6 {JOB} {STEPS}", "steps", "LD_PRELOAD")
        self.assert_unwatched(f"env -u OMPI_COLLCHECK_WATCH {JOB} {STEPS}", "steps", "lacks OMPI_COLLCHECK_WATCH")
        self.assert_unwatched(f"OMPI_COLLCHECK_WATCH=$PWD/absent {JOB} {STEPS}", "steps", "cannot reach the monitor")

    def test_an_interceptor_that_does_not_load(self):
        shim = shutil.copy(BUILD / "libexec/collcheck/libcollcheck-watch.so", self.folder)
        for flavour in ("open-mpi", "mpich"):
            self.write(f"watch-{flavour}.so", "")
        self.assert_unwatched(f"export LD_PRELOAD={shim}; {JOB} {STEPS}", "steps", "does not load")

    def test_a_library_that_is_linked_in(self):
        self.build("built_in", compiler="cc")
        self.build("built_in", "-s", "-static", compiler="cc", output="stripped")
        self.assert_unwatched("./built_in start", "built_in", "statically")
        self.assert_unwatched("./stripped start", "stripped", "statically")

    @unittest.skipIf(SANITIZED, "needs a plain build")
    def test_calls_past_the_preload(self):
        self.build("steps", "-shared", "-fPIC", output="steps.so")
        self.build("deep_bind", compiler="cc")
        self.assert_unwatched(f"{JOB} ./deep_bind ./steps.so", "deep_bind", "RTLD_DEEPBIND")

    @unittest.skipUnless(DEBIANS_MPI, "MPICH cannot spawn over UCX")
    def test_spawned_children(self):
        self.build("starts")
        self.assertEqual(self.mpi("./starts", "spawn", "./starts", "plain", ranks=1, status=0).case["processes"], 2)
        lost = self.mpi("./starts", "spawn", "env", "-u", "LD_PRELOAD", "./starts", "plain", ranks=1, status=3)
        self.assertIn("1 of the processes that the job spawned", " ".join(lost.output.split()))

    def test_a_job_that_is_all_on_other_hosts(self):
        self.write("launcher", "sh ssh node1 orted -mca orte_hnp_uri 1; true")
        self.write("ssh", "sleep 0.3; true")
        self.assert_unwatched("sh launcher", "sh", "on other hosts")
        self.write("ssh", f"{JOB} {STEPS}; true")
        self.script("sh launcher", status=0)

    def test_other_ways_in_are_watched(self):
        self.build("starts")
        for way in ("pmpi", "dlsym", "next"):
            with self.subTest(way):
                self.assertEqual(self.mpi("./starts", way, "wrong", ranks=2, status=1).case["field"], "op")
        self.assertEqual(self.mpi("./starts", "atexit", ranks=2, status=0).case["matched_calls"], 2)

    def test_what_the_command_leaves_running(self):
        self.build("starts")
        first = f"{MPIEXEC} -n 1 {STEPS}; "
        late = self.plainly(
            COLLCHECK, "watch", "--out", "late", "--", "sh", "-c", first + f"{JOB} ./starts plain wrong &"
        )
        self.assertIn(late.returncode, (1, 3), "it is caught if it starts in time, and never passes")
        self.assertIn("cut short", " ".join(self.script(first + f"{JOB} sleep 30 &", status=3).output.split()))
        self.assertIn("sleep, which the command left running", self.script(first + "sleep 30 &", status=0).output)

    def test_helpers_do_not_count(self):
        self.build("starts")
        self.build("built_in", compiler="cc")
        helpers = [
            "./starts never",
            "./built_in",
            f"{JOB} true",
            f"{COLLCHECK} --help",
            *filter(shutil.which, ("ompi_info", "mpichversion")),
        ]
        if DEBIANS_MPI:
            helpers.append(f"{PYTHON} -c 'import mpi4py; mpi4py.rc.initialize = False; import mpi4py.MPI'")
        self.script(f"{JOB} {STEPS}; " + "".join(f"{line}; env -u LD_PRELOAD {line}; " for line in helpers), status=0)

    @unittest.skipUnless((BUILD / "tests/libnccl_calls.so").exists() and not SANITIZED, "needs a plain build with NCCL")
    def test_nccl(self):
        code = f"import ctypes, time; ctypes.CDLL('{BUILD}/tests/libnccl_calls.so').run(b'none'); time.sleep(0.2)"
        ranks = f'for r in 0 1 2; do TMPDIR=$PWD RANK=$r env -u LD_PRELOAD {PYTHON} -c "{code}" & done; wait'
        self.assert_unwatched(ranks, "python3", "NCCL without the preload")
        code = f"import ctypes; ctypes.CDLL('{BUILD}/tests/libstand_in.so').ncclAllReduce(*[None] * 7)"
        self.assertEqual(self.watch(PYTHON, "-c", code, status=1).case["field"], "communicator")


class OwnFailures(WatchTest):
    def fail_allocations(self, job, printed, step=1, options=()):
        """Rank 1 fails at ever later allocations, until it makes no more."""
        self.build("no_memory", "-shared", "-fPIC", compiler="cc", output="no_memory.so")
        self.environment["LD_PRELOAD"] = f"{self.folder}/no_memory.so {self.environment.get('LD_PRELOAD', '')}"
        for first in range(1, 200, step):
            out = self.folder / uuid.uuid4().hex
            done = self.plainly(COLLCHECK, "watch", "--out", out, *options, "--", "sh", "-ec", job.format(first))
            self.assertEqual(done.stdout, printed, done.stderr)
            if done.returncode == 0:
                break
            self.assertEqual(done.returncode, 3, done.stderr)
            self.assertIn("was not watched: collcheck ran out of memory in it", " ".join(done.stderr.split()))
            self.assertNotIn("failed with status", " ".join(done.stderr.split()))
        self.assertEqual((done.returncode, first > 5), (0, True))
        del self.environment["LD_PRELOAD"]

    @unittest.skipIf(SANITIZED, "needs the C library's allocator")
    def test_mpi_goes_on_without_memory(self):
        self.build("allocating")
        self.fail_allocations(
            f"{MPIEXEC} -n 1 ./allocating : -n 1 env FAIL_FROM={{}} ./allocating",
            "3 6 1\n" * 2,
            step=1 if THOROUGH else 3,
        )

    @unittest.skipUnless((BUILD / "tests/libnccl_calls.so").exists() and not SANITIZED, "needs a plain build with NCCL")
    def test_nccl_goes_on_without_memory(self):
        def job(program):
            return (
                f"export TMPDIR=$(mktemp -d -p .); RANK=0 {program} & a=$!; RANK=2 {program} & b=$!; "
                f"RANK=1 FAIL_FROM={{}} {program}; wait $a; wait $b"
            )

        step = 1 if THOROUGH else 4
        self.fail_allocations(job(f"{BUILD}/tests/nccl_linked_in blocking"), "sum 3\n" * 3, step)
        self.environment["LD_PRELOAD"] = str(BUILD / "tests/libstand_in.so")
        code = f"import ctypes; ctypes.CDLL('{BUILD}/tests/libnccl_calls.so').run(b'blocking')"
        self.fail_allocations(job(f'{PYTHON} -c "{code}"'), "sum 3\n" * 3, step, ["--digests"])

    def test_nothing_that_programs_load_can_end_them(self):
        # The kernels' library is left out: the code that nvcc adds to it imports exit.
        # So is apply, which does the program's collectives, and cannot leave one undone.
        modules = [
            path
            for pattern in ("libexec/collcheck/*.so", "lib/*.so")
            for path in BUILD.glob(pattern)
            if path.name != "libcollcheck-kernels.so" and "apply" not in path.name
        ]
        self.assertGreaterEqual(len(modules), 3)
        enders = {
            "exit",
            "_exit",
            "_Exit",
            "quick_exit",
            "abort",
            "__assert_fail",
            "cc_out_of_memory",
            "cc_assertion_failed",
        }

        def imported_by(path):
            return set(re.findall(r" U (\w+)", self.execute("nm", "-D", path, status=0))) & enders

        self.assertIn("exit", imported_by(BUILD / "bin/collcheck"))
        self.assertEqual({path.name: imported_by(path) for path in modules if imported_by(path)}, {})

    def test_another_version_of_the_protocol(self):
        for preamble, message in (
            (r"b'CCWP\x63\0\0\0'", "speaks version 99 of watch's protocol, and the monitor version"),
            ("bytes(8)", "does not speak watch's protocol"),
        ):
            self.write(
                "other.py",
                "import os, socket\ns = socket.socket(socket.AF_UNIX)\n"
                f"s.connect(os.environ['OMPI_COLLCHECK_WATCH'])\ns.send({preamble})\n"
                "assert s.makefile('rb').read().startswith(b'CCWP')\n",
            )
            results = self.script(f"{MPIEXEC} -n 1 {STEPS}; {PYTHON} other.py", status=3)
            self.assertIn(message, " ".join(results.output.split()))
            self.assertNotIn("failed with status", results.output)


class Deadlocks(WatchTest):
    def test_only_a_proof_ends_a_job(self):
        self.build("waits")
        programs = [line.split() for line in self.execute("./waits", status=0).splitlines()]
        options = ("--timeout", "0.3", "--give-up", "20")
        with ThreadPoolExecutor(3) as pool:
            runs = [
                pool.submit(self.mpi, "./waits", name, ranks=2, status=int(outcome == "deadlock"), options=options)
                for name, outcome in programs
            ]
        for (name, outcome), run in zip(programs, runs, strict=True):
            with self.subTest(name):
                self.assertEqual(run.result().case.get("kind", "ends"), outcome)


@unittest.skipUnless(MPIEXEC.endswith(".openmpi"), "MPICH unlinks its segments as it starts")
class SharedMemory(WatchTest):
    def start_job(self, *options, own):
        # The script shields the launcher from SIGTERM, so that it cannot tidy up.
        script = f"trap '' TERM; {JOB} ./starts stay {own}; true"
        self.environment["TMPDIR"] = str(self.folder)
        job = subprocess.Popen(
            (COLLCHECK, "watch", *options, "--out", f"{own}.out", "--", "sh", "-c", script),
            cwd=self.folder,
            env=self.environment,
            start_new_session=True,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.addCleanup(job.stdout.close)
        self.assertEqual(job.stdout.readline(), "ready\n")
        maps = "".join(Path(f"/proc/{pid}/maps").read_text() for pid, words in self.processes() if own in words)
        files = {Path(path) for path in re.findall(r" r..s \S+ \S+ \S+ +(/\S+)$", maps, re.MULTILINE)}
        self.assertTrue(any("segment" in file.name for file in files), files)
        return job, files - {self.folder / own}

    def test_nothing_is_left_however_it_ends(self):
        self.build("starts")
        bystander, kept = self.start_job(own="bystander")
        endings = {
            "interrupt": lambda job: os.killpg(job.pid, signal.SIGINT),
            "hangup": lambda job: job.send_signal(signal.SIGHUP),
            "kill": lambda job: job.kill(),
            "kill_all": lambda job: os.killpg(job.pid, signal.SIGKILL),
            "give_up": lambda job: None,
        }
        jobs = {}
        for name, end in endings.items():
            jobs[name] = self.start_job(*(("--give-up", "2") if name == "give_up" else ()), own=name)
            end(jobs[name][0])
        for name, (job, files) in jobs.items():
            with self.subTest(name):
                job.wait()
                wait_until(lambda files=files: not any(map(Path.exists, files)), 10 if "kill" in name else 0)
                self.assertEqual([file for file in files if file.exists()], [])
                self.assertTrue((self.folder / name).exists())
        self.assertTrue(all(map(Path.exists, kept)))
        bystander.terminate()
        self.assertEqual((bystander.wait(), [file for file in kept if file.exists()]), (128 + signal.SIGTERM, []))


class Digests(WatchTest):
    def digested(self, script):
        return self.script(script, status=0, options=["--digests"])

    def doubts(self, old, new):
        words = (COLLCHECK, "compare", old.folder, new.folder, "--mode", "bitwise", "--json")
        comparison = json.loads(self.execute(*words, status=3))
        self.assertEqual(comparison["changes"], [])
        return " ".join(comparison["doubts"])

    def test_missing_digests_give_no_verdict(self):
        old, new = (self.digested(f"{JOB} {STEPS}") for _ in range(2))
        files = [run.folder / "digests.jsonl" for run in (old, new)]
        whole = [file.read_text() for file in files]
        damages = {
            "empty": lambda text: "",
            "half": lambda text: "".join(text.splitlines(True)[:8]),
            "torn": lambda text: text[:-20],
            "one rank": lambda text: "".join(line for line in text.splitlines(True) if '"rank":0' in line),
            "missing": None,
        }
        for name, damage in damages.items():
            for sides in ((0,), (1,), (0, 1)):
                with self.subTest(name, sides=sides):
                    for side, file in enumerate(files):
                        file.write_text(damage(whole[side]) if damage and side in sides else whole[side])
                        if side in sides and not damage:
                            file.unlink()
                    self.assertIn("digests", self.doubts(old, new))

    def test_a_run_that_lacks_digests(self):
        whole = self.digested(f"{JOB} {STEPS}")
        self.assertIn("--digests", self.doubts(whole, self.mpi(STEPS, ranks=2, status=0)))

    def test_a_collective_is_not_blamed_for_an_input_that_is_unknown(self):
        old, new = self.digested(f"{JOB} {STEPS}"), self.digested(f"{JOB} {STEPS} 8")
        file = new.folder / "digests.jsonl"
        file.write_text("".join(line for line in file.read_text().splitlines(True) if '"rank":1' not in line))
        self.doubts(old, new)

    def test_a_collective_is_not_blamed_for_other_arguments(self):
        self.build("contents")
        first, again, other_op = (self.digested(f"{JOB} ./contents {word}") for word in ("", "", "max"))
        self.assertEqual((first.case["digests"], first.case["digests_due"]), (12, 12))
        self.assertEqual(self.divergence(first, again, status=0), [])
        self.assertEqual(self.divergence(first, other_op), [(1, "calls", [0, 1])])
        self.assertEqual(self.divergence(first, self.digested(f"{MPIEXEC} -n 1 ./contents")), [(1, "calls", [1])])

    def test_jobs_may_start_in_any_order(self):
        first, swapped, other = (self.digested(f"{JOB} {STEPS} {a}; {JOB} {STEPS} {b}") for a, b in ("29", "92", "62"))
        self.assertEqual(self.divergence(first, swapped, status=0), [])
        self.assertEqual(self.divergence(first, other), [(6, "inputs", [1])])


if __name__ == "__main__":
    unittest.main()
