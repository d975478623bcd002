"""`collcheck watch --verify` on MPI: planted errors, known defects, and data that is hard to judge."""

import socket
import unittest
from concurrent.futures import ThreadPoolExecutor

from system import BUILD, COLLCHECK, SANITIZED, SOURCE, THOROUGH
from test_watch import DEBIANS_MPI, MPIEXEC, WatchTest

RESULTS = str(BUILD / "tests/results")
DEFECTS = """format: 1
defects:
  - id: counts-too-far
    library: %s
    versions: {from: 1}
    when: {collective: allreduce, type: int}
    predicts: {kind: wrong-result, cause: any}
    reason: It adds one.
"""


class Verdicts(WatchTest):
    def corrupted(self, plan, *options, status=1, count=5000, program=RESULTS):
        library = f'LD_PRELOAD="$LD_PRELOAD:{BUILD}/tests/libcorrupting.so"'
        command = f'CORRUPT="{plan}" {library} exec {program} steady 60 {count}'
        return self.mpi("sh", "-c", command, status=status, options=options)

    def test_one_wrong_element_in_one_call(self):
        everyone = [0, 1, 2, 3]
        # The third block of an alltoall has the elements from 2500 on.
        plans = (
            ("low_bit 41 3210", "ranks-differ", 121, [1], 3210),
            ("halved 41 3210", "wrong-result", 121, everyone, 3210),
            ("off_by_one 41 3210", "wrong-result", 122, everyone, 3210),
            ("moved_bit 41 3210", "wrong-result", 123, [1, 2], 3210 - 2500),
        )
        with ThreadPoolExecutor(2) as pool:
            runs = list(pool.map(lambda plan: self.corrupted(plan[0], "--verify"), plans))
        for (plan, kind, call, ranks, element), results in zip(plans, runs, strict=True):
            with self.subTest(plan):
                case = results.case
                self.assertEqual((case["kind"], case["call"], case["ranks"]), (kind, call, ranks))
                self.assertTrue(case["index"] <= element <= case["last_index"] < case["index"] + 1024, case)
                self.assertIn(socket.gethostname(), case["message"])
                self.assertRegex(case["calls"][0]["site"], r"^steady_step at .*results\.c:\d+$")

    @unittest.skipUnless(DEBIANS_MPI, "one library is enough")
    def test_a_program_that_flushes_subnormals(self):
        self.build("results", f"-I{SOURCE}", "-Wl,--no-as-needed", "-lm", "-ffast-math", "-fno-finite-math-only")
        self.mpi("./results", "mixed", "10000", "6000", ranks=3, status=0, options=["--verify"])
        self.assertEqual(self.corrupted("halved 41 3210", "--verify", program="./results").case["kind"], "wrong-result")
        self.assertEqual(self.corrupted("low_bit 41 3210", "--verify", program="./results").case["ranks"], [1])

    def test_the_last_element_goes_to_the_exact_judge(self):
        case = self.corrupted("halved 2 4999", "--verify").case
        self.assertEqual((case["index"], case["last_index"]), (4999, 4999))

    def test_results_are_judged_only_when_asked(self):
        self.assertNotIn("verified_calls", self.corrupted("halved 2 7", status=0).case)
        self.assertIn("need --verify", self.execute(COLLCHECK, "watch", "--strict", "--", "true", status=2))

    def test_known_defects_apply(self):
        library = "Open MPI" if MPIEXEC.endswith(".openmpi") else "MPICH"
        self.write("defects.yaml", DEFECTS % library)
        options = ("--verify", "--known-defects", "defects.yaml")
        results = self.corrupted("off_by_one 3 77", *options, status=0)
        self.assertEqual((results.case["verdict"], results.case["defect"]), ("known", "counts-too-far"))
        self.assertIn("counts-too-far", self.execute(COLLCHECK, "report", results.folder, status=0))
        self.corrupted("halved 3 77", *options)
        self.corrupted("off_by_one 3 77", *options, "--strict")

    def test_no_false_alarm_on_hard_data(self):
        calls = 200 if not MPIEXEC.endswith(".openmpi") else 1000 if SANITIZED else 50000 if THOROUGH else 10000
        mode = "mixed" if MPIEXEC.endswith(".openmpi") else "plain"
        results = self.mpi(RESULTS, mode, str(calls), "6000", ranks=3, status=0, options=["--verify"])
        self.assertEqual(results.case["verified_calls"], calls)


@unittest.skipUnless((BUILD / "tests/nccl_results").exists() and not SANITIZED, "needs a plain build with NCCL")
class Nccl(WatchTest):
    def job(self, bug, status):
        self.environment["LD_PRELOAD"] = str(BUILD / "tests/libstand_in.so")
        rank = f"STAND_IN_BUG={bug} RANK=$r {BUILD}/tests/nccl_results"
        job = f"export TMPDIR=$(mktemp -d -p .); for r in 0 1 2; do {rank} & done; wait"
        return self.script(job, status=status, options=["--verify"]).case

    def test_no_false_alarm_on_any_type(self):
        case = self.job("none", 0)
        self.assertGreater(case["verified_calls"], 300)

    def test_one_wrong_element(self):
        for bug, kind, ranks in (
            ("low_bit", "ranks-differ", [1]),
            ("halved", "wrong-result", [0, 1, 2]),
            ("off_by_one", "wrong-result", [0, 1, 2]),
            ("moved_bit", "wrong-result", [1, 2]),
        ):
            with self.subTest(bug):
                case = self.job(bug, 1)
                self.assertEqual((case["kind"], case["ranks"]), (kind, ranks))
                self.assertTrue(case["index"] <= 1000 <= case["last_index"], case)
                self.assertIn("nccl_results.c:", case["calls"][0]["site"])


if __name__ == "__main__":
    unittest.main()
