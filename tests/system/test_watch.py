"""`collcheck watch` on wrong programs, on legal ones, and on other people's."""

import json
import os
import re
import subprocess
import unittest
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from system import BUILD, COLLCHECK, LAUNCH, SANITIZED, SOURCE, THOROUGH, Results, SystemTest

MPIEXEC = os.environ["COLLCHECK_MPIEXEC"]
MPICC = MPIEXEC.replace("mpiexec", "mpicc")
WRONG, LEGAL, STEPS = (str(BUILD / "tests" / name) for name in ("wrong", "legal", "steps"))
PYTHON = "/usr/bin/python3"
DEBIANS_MPI = MPIEXEC.endswith(".openmpi") and not SANITIZED


class WatchTest(SystemTest):
    def setUp(self):
        super().setUp()
        self.environment.update(LAUNCH, ASAN_OPTIONS="detect_leaks=0")

    def plainly(self, *words, text=""):
        return subprocess.run(
            words,
            cwd=self.folder,
            env=self.environment,
            text=True,
            input=text,
            capture_output=True,
            timeout=120,
            check=False,
        )

    def watch(self, *command, status, options=(), text=""):
        folder = self.folder / uuid.uuid4().hex
        done = self.plainly(COLLCHECK, "watch", "--out", folder, *options, "--", *command, text=text)
        self.assertEqual(done.returncode, status, done.stderr)
        results = Results(folder, status, done.stderr)
        results.printed, results.case = done.stdout, results.cases[0]
        return results

    def mpi(self, *program, ranks=4, **rest):
        return self.watch(MPIEXEC, "-n", str(ranks), *program, **rest)

    def build(self, name, *options, compiler=MPICC, output=None):
        sanitize = ["-fsanitize=address,undefined"] if SANITIZED and compiler == MPICC else []
        self.execute(
            compiler,
            "-g",
            "-D_GNU_SOURCE",
            "-pthread",
            *sanitize,
            *options,
            SOURCE / f"tests/programs/{name}.c",
            "-o",
            output or name,
            status=0,
        )

    def script(self, text, **rest):
        return self.watch("sh", "-ec", text, **rest)

    def listed_by(self, program):
        return [line.split() for line in self.execute(program, status=0).splitlines()]

    def catch_each(self, program):
        """Runs the wrong cases that the program lists, each with the kind, field and ranks of its finding."""
        cases = self.listed_by(program)
        cases = cases[::5] if SANITIZED else cases if THOROUGH else cases[::2]
        with ThreadPoolExecutor(3) as pool:
            runs = [pool.submit(self.mpi, program, name, status=1, options=("--timeout", "1")) for name, *_ in cases]
        for (name, kind, field, *ranks), run in zip(cases, runs, strict=True):
            with self.subTest(name):
                case = run.result().case
                self.assertEqual((case["kind"], case["field"]), (kind, field), run.result().output)
                # A library that aborts can end ranks before they come to the call, and then there may be no majority.
                if case["ranks"] or not any("has not come" in party["call"] for party in case["calls"]):
                    self.assertEqual(case["ranks"], [int(rank) for rank in ranks], run.result().output)

    def divergence(self, old, new, status=1):
        comparison = json.loads(
            self.execute(COLLCHECK, "compare", old.folder, new.folder, "--mode", "bitwise", "--json", status=status)
        )
        return [(change["call"], change["cause"], change["ranks"]) for change in comparison["changes"]]


class Findings(WatchTest):
    def test_each_wrong_program(self):
        self.assertGreaterEqual(len(self.listed_by(WRONG)), 30)
        self.catch_each(WRONG)

    def test_the_report(self):
        results = self.mpi(WRONG, "reversed_comm", status=1)
        line = 1 + [
            " : MPI_SUM, comm);" in text for text in (SOURCE / "tests/programs/wrong.c").read_text().splitlines()
        ].index(True)
        (odd,) = [party for party in results.case["calls"] if party["ranks"] == [1]]

        self.assertEqual((results.case["communicator"], results.case["call"]), ("world/split#2", 1))
        self.assertEqual((odd["world_ranks"], odd["call"]), ([2], "MPI_Allreduce(8 x int, max)"))
        self.assertRegex(odd["site"], rf"^reversed_comm at .*wrong\.c:{line}$")
        self.assertEqual(
            [entry.split("(")[0] for entry in odd["before"]],
            ["call 1 on world, MPI_Barrier", "call 2 on world, MPI_Comm_split"],
        )
        self.assertIn("rank 1 (the job's rank 2): MPI_Allreduce(8 x int, max)", results.output)
        self.assertIn(odd["site"], self.execute(COLLCHECK, "report", results.folder, status=1))

    def test_findings_beyond_the_limit_are_owned_up_to(self):
        calls = "MPI_Allreduce(MPI_IN_PLACE, &rank, 0, MPI_INT, rank ? MPI_MAX : MPI_SUM, MPI_COMM_WORLD);\n" * 65
        start = "int rank; MPI_Init(0, 0); MPI_Comm_rank(MPI_COMM_WORLD, &rank);"
        source = self.write("many.c", f"#include <mpi.h>\nint main(void) {{ {start}\n{calls} return MPI_Finalize(); }}")
        self.execute(MPICC, "-g", *["-fsanitize=address,undefined"] * SANITIZED, source, "-o", "many", status=0)
        results = self.mpi("./many", ranks=2, status=1, options=["--keep-going"])
        self.assertEqual(1 + len(results.case["other_findings"]), 64)
        self.assertIn("Only the first 64 findings are listed.", results.output)

    def test_without_debug_information(self):
        self.execute("strip", "--strip-debug", "-o", "bare", WRONG, status=0)
        self.assertRegex(self.mpi("./bare", "op", status=1).case["calls"][0]["site"], r"^op\+0x[0-9a-f]+ of /.*/bare$")

    @unittest.skipIf(SANITIZED, "needs a plain build")
    def test_fortran(self):
        compiler = MPIEXEC.replace("mpiexec", "mpifort")
        self.execute(compiler, "-g", SOURCE / "tests/programs/roots.f90", "-o", "roots", status=0)
        self.assertEqual(self.mpi("./roots", status=0).case["matched_calls"], 2)
        case = self.mpi("./roots", "wrong", status=1).case
        self.assertEqual((case["field"], case["ranks"]), ("root", [2]))
        self.assertIn("roots.f90:12", case["calls"][0]["site"])


class NoFalseAlarms(WatchTest):
    def test_legal_programs_keep_their_input_and_output(self):
        for options in ((), ("--digests",)):
            results = self.mpi(LEGAL, status=0, text="a line", options=options)
            self.assertEqual(results.printed, "ran 39 programs, and read 'a line'\n")
            self.assertGreater(results.case["matched_calls"], 100)
            self.assertEqual(re.findall(r"(\w+) in .* returned an error", results.output), ["MPI_Cart_create"])

    @unittest.skipUnless(THOROUGH or MPIEXEC.endswith(".openmpi"), "one library is enough")
    def test_slow_ranks_are_warned_of(self):
        results = self.mpi(LEGAL, "slow", status=0, options=("--timeout", "0.7"))
        words = " ".join(results.output.split())
        self.assertIn("ranks 0, 1, 3: waits in call 2 on world, MPI_Barrier(), for rank 2", words)
        self.assertIn("rank 2: waits in no call that is watched; was last seen in MPI_Comm_dup in be_slow at", words)
        self.assertIn("rank 2: waits in call 3 on world", words)
        self.assertIn("given up", self.mpi(LEGAL, "slow", status=3, options=("--give-up", "0.7")).output)

    @unittest.skipUnless(DEBIANS_MPI, "its MPI-IO reads from a pipe")
    def test_long_waits_that_end(self):
        results = self.mpi(LEGAL, "long_waits", status=0, options=("--timeout", "0.4"))
        self.assertIn("rank 2: waits in MPI_Wait", results.output)

    def test_jobs_one_after_another_and_side_by_side(self):
        job = f"{MPIEXEC} -n 2 {STEPS}"
        results = self.watch("sh", "-c", f"{job}; mkdir a; TMPDIR=$PWD/a {job} & {job}; wait", status=0)
        self.assertEqual((results.case["processes"], results.case["matched_calls"]), (6, 24))

    def test_no_verdict(self):
        self.assertIn("no rank was watched", self.watch("true", status=3).case["reason"])
        self.assertIn("status 127", self.watch("./absent", status=3).output)
        self.assertIn("status 7", self.watch("sh", "-c", f"{MPIEXEC} -n 2 {STEPS}; exit 7", status=3).output)
        self.assertIn(
            "only 1 of a job's 2",
            self.mpi(STEPS, ":", "-n", "1", "env", "-u", "LD_PRELOAD", STEPS, ranks=1, status=3).output,
        )


class Contents(WatchTest):
    def test_the_first_call_that_diverges(self):
        first, again, off = (self.mpi(STEPS, *words, status=0, options=["--digests"]) for words in ((), (), ("5",)))
        other = self.mpi(
            "env",
            "CAPRICE=fifth",
            "sh",
            "-c",
            f'LD_PRELOAD="$LD_PRELOAD:{BUILD}/tests/libcapricious.so" exec {STEPS}',
            status=0,
            options=["--digests"],
        )
        same = self.mpi(
            "sh",
            "-c",
            f'LD_PRELOAD="$LD_PRELOAD:{BUILD}/tests/libcapricious.so" exec {STEPS}',
            status=0,
            options=["--digests"],
        )

        self.assertEqual(self.divergence(first, again, status=0), [])
        self.assertEqual(self.divergence(first, off), [(5, "inputs", [1])])
        self.assertEqual(self.divergence(same, other), [(5, "collective", [0, 1, 2, 3])])

    def test_a_capture_can_be_audited(self):
        results = self.mpi(STEPS, status=0, options=("--capture", "3"))
        audit = self.collcheck(
            "--data", f"{results.folder}/capture/input.rank{{rank}}.npy", "--only", "ranks", command="audit", status=0
        )
        self.assertEqual((audit.cases[0]["np"], audit.cases[0]["count"], audit.cases[0]["type"]), (4, 100, "f32"))
        self.assertIn("nothing was captured", self.mpi(STEPS, status=3, options=("--capture", "world:9")).output)


@unittest.skipUnless(DEBIANS_MPI, "they are built for Debian's Open MPI")
class RealPrograms(WatchTest):
    def test_hpcc(self):
        sample = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
        (self.folder / "hpccinf.txt").write_text(sample.replace("1000         Ns", "200          Ns"))
        self.plainly(MPIEXEC, "-n", "4", "hpcc")
        self.assertGreater(self.mpi("hpcc", status=0).case["matched_calls"], 500)
        results = re.findall(
            r"^(?:Success|HPL_RnormI|HPL_XnormI|MPIFFT_maxErr)=.*",
            (self.folder / "hpccoutf.txt").read_text(),
            re.MULTILINE,
        )
        self.assertEqual((results[0], results[:4]), ("Success=1", results[4:]))

    def test_lammps(self):
        (self.folder / "melt").write_text("""
            lattice fcc 0.8
            region box block 0 6 0 6 0 6
            create_box 1 box
            create_atoms 1 box
            mass 1 1
            velocity all create 2 7
            pair_style lj/cut 2.5
            pair_coeff 1 1 1 1
            fix 1 all nvt temp 2 1 0.5
            run 60
            print "energy $(etotal:%.17g)"
            """)
        words = (MPIEXEC, "-n", "4", "lmp", "-in", "melt")
        plain, watched = (
            [line for line in text.splitlines() if line.startswith("energy")]
            for text in (self.plainly(*words).stdout, self.watch(*words, status=0).printed)
        )
        self.assertEqual((watched, len(watched)), (plain, 1))

    def test_ranks_that_reach_one_helper_by_different_paths(self):
        script = """if True:
            from mpi4py import MPI
            def total(size):
                MPI.COMM_WORLD.Allreduce(MPI.IN_PLACE, [bytearray(4 * size), MPI.INT])
            def evaluate():
                total(2)
            def train(size):
                total(size)
            if MPI.COMM_WORLD.rank == 1:
                evaluate()
            else:
                train(3 if MPI.COMM_WORLD.rank else 2)"""
        results = self.mpi(PYTHON, "-c", script, status=1)
        self.assertEqual({party["site"] for party in results.case["calls"]}, {"total at <string>:4"})
        self.assertEqual(
            [party["callers"] for party in results.case["calls"] if party["ranks"] == [1]],
            [["evaluate at <string>:6", "<module> at <string>:10"]],
        )
        self.assertRegex(results.output, r"from +train at <string>:8\n +<module> at <string>:12")

    def test_mpi4py(self):
        script = """if True:
            import sys
            from mpi4py import MPI
            import numpy
            comm = MPI.COMM_WORLD
            values = numpy.full(5, 0.1 * comm.rank)
            comm.Iallreduce(MPI.IN_PLACE, values).Wait()
            texts = comm.Split(comm.rank % 2).allgather("x" * comm.rank)
            total, other = comm.allreduce(comm.rank), comm.Dup()
            (other if len(sys.argv) > 1 and comm.rank == 2 else comm).Barrier()
            if comm.rank == 0:
                print(values, texts, total)"""
        self.assertEqual(
            self.mpi(PYTHON, "-c", script, status=0).printed,
            self.plainly(MPIEXEC, "-n", "4", PYTHON, "-c", script).stdout,
        )
        self.assertEqual(
            self.mpi(PYTHON, "-c", script, "wrong", status=1, options=("--timeout", "1")).case["kind"], "deadlock"
        )


@unittest.skipUnless((BUILD / "tests/libnccl_calls.so").exists() and not SANITIZED, "needs a plain build with NCCL")
class Nccl(WatchTest):
    """The stand-in is a dependency of a module that Python opens locally, as NCCL is of PyTorch. It refuses any
    wait for the device."""

    def nccl(self, *modes, **rest):
        script = f"import ctypes; ctypes.CDLL('{BUILD}/tests/libnccl_calls.so').run(b'$mode')"
        job = f'export TMPDIR=$(mktemp -d -p .); for r in 0 1 2; do RANK=$r {PYTHON} -c "{script}" & done; wait'
        return self.script(f"for mode in {' '.join(modes)}; do {job}; done", **rest)

    def test_right_calls(self):
        for style in ("nonblocking", "blocking", "grouped"):
            results = self.nccl(style, status=0)
            self.assertEqual((results.printed, results.case["matched_calls"]), ("sum 3\n" * 3, 8))

    def test_recoveries(self):
        for mode in ("refusal", "shrinks", "shrink_aborts"):
            with self.subTest(mode):
                self.assertEqual(self.nccl(mode, status=0).printed, "sum 3\n" * 3)

    def test_graphs_may_be_captured_in_any_order(self):
        self.assertEqual(self.nccl("graphs", status=0).printed, "sum 3\n" * 3)

    def test_wrong_calls(self):
        for fault, field, ranks in (
            ("count", "count", [2]),
            ("type", "type", [2]),
            ("op", "op", [2]),
            ("root", "root", [2]),
            ("skip", "presence", [2]),
            ("message", "type", []),
            ("order", "order", [0, 2]),
        ):
            with self.subTest(fault):
                case = self.nccl(fault, status=1).case
                self.assertEqual((case["field"], sorted(case["ranks"])), (field, ranks))
        self.assertEqual(self.nccl("receive_first", status=1).case["kind"], "deadlock")

    def test_jobs_that_share_names_and_calls_without_digests(self):
        self.environment["LD_PRELOAD"] = str(BUILD / "tests/libstand_in.so")
        first, again = (self.nccl("none", "input", status=0, options=["--digests"]) for _ in range(2))
        self.assertEqual(self.divergence(first, again, status=0), [])
        first, again = (self.nccl("graphs", status=0, options=["--digests"]) for _ in range(2))
        self.assertEqual(self.divergence(first, again, status=3), [])

    def test_digests_and_capture_follow_the_stream(self):
        # The module that launches kernels must get the stand-in's, too.
        self.environment["LD_PRELOAD"] = str(BUILD / "tests/libstand_in.so")
        first, blocking, off = (
            self.nccl(fault, status=0, options=("--digests", "--capture", "2"))
            for fault in ("none", "blocking", "input")
        )
        self.assertEqual(first.case["digests"], 12)
        self.assertIn("collcheck audit --backend nccl --type", " ".join(first.output.split()))
        self.assertEqual(self.divergence(first, blocking, status=0), [])
        self.assertEqual(self.divergence(first, off), [(2, "inputs", [2])])
        shown = self.execute(
            PYTHON,
            "-c",
            f"import numpy; print(*(numpy.load('{off.folder}/capture/' + name)[0] "
            "for name in ('input.rank2.npy', 'output.rank0.npy')))",
            status=0,
        )
        self.assertEqual(shown, "2.5 3.5\n")


if __name__ == "__main__":
    unittest.main()
