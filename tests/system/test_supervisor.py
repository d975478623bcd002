"""Hangs, crashes, signals and launches that go wrong."""

import os
import shutil
import signal
import unittest
from pathlib import Path

from system import BUILD, COLLCHECK, PLANTED, Results, SystemTest, plant, wait_until

HANGS = "matched/scatterv/np3/f32/n4/root1/layout=empty"
CRASHES = "matched/alltoallv/np3/f32/n4/inplace/layout=empty"
HOLDS = "matched/allreduce/np3/f32/sum/n100/witness"
BUGS = plant("scatterv_waits_for_empty_block", "alltoallv_divides_by_zero_count")


class Supervisor(SystemTest):
    def test_the_run_goes_on_after_a_hang_and_a_crash(self):
        results = self.collcheck(
            "--case",
            "matched/barrier/np3",
            "--case",
            HANGS,
            "--case",
            CRASHES,
            "--case",
            HOLDS,
            "--timeout",
            "2",
            *BUGS,
            status=1,
        )
        _, hang, crash, after = results.cases

        self.assertEqual((hang["kind"], hang["inside"], hang["returned"]), ("hang", [0, 2], [1]))
        self.assertEqual((crash["kind"], crash["signal"]), ("crash", signal.SIGFPE))
        self.assertEqual(after["verdict"], "pass")
        self.assertEqual(self.rerun(crash["rerun"], status=1).cases[0]["kind"], "crash")
        self.assertEqual(
            [case["verdict"] for case in self.rerun(hang["rerun_with_history"], status=1).cases], ["pass", "fail"]
        )

    def workers(self):
        return [(pid, words) for pid, words in self.processes() if "collcheck-worker" in words[0]]

    def start_hanging(self):
        out = self.folder / "out"
        process = self.start(COLLCHECK, "run", "--case", HOLDS, "--case", HANGS, "--timeout", "60", *BUGS, "--out", out)
        self.addCleanup(process.stdout.close)
        self.assertTrue(wait_until(lambda: Results(out).cases))
        return process, out

    def test_a_signal_leaves_nothing_behind(self):
        for number, status in ((signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)):
            with self.subTest(number):
                process, out = self.start_hanging()
                mapped = {
                    line.split()[-1]
                    for pid, _ in self.workers()
                    for line in Path(f"/proc/{pid}/maps").read_text().splitlines()
                    if "/dev/shm/" in line
                }
                private = Path(self.workers()[0][1][1]).parent

                process.send_signal(number)
                self.assertEqual(process.wait(10), status)
                self.assertTrue(wait_until(lambda: not self.processes(), 5))
                self.assertFalse([path for path in (private, *mapped) if os.path.exists(path)])
                self.assertEqual([record["record"] for record in Results(out).records], ["run", "case"])
                self.assertIn("INCOMPLETE: 1 passed", self.execute(COLLCHECK, "report", out, status=3))
                shutil.rmtree(out)

    def test_a_killed_rank_fails_its_case(self):
        process, out = self.start_hanging()
        os.kill(self.workers()[0][0], signal.SIGKILL)
        self.assertEqual(process.wait(10), 1)
        self.assertEqual(Results(out).cases[1]["kind"], "crash")

    def test_a_launcher_that_proves_nothing_gives_no_verdict(self):
        mpiexec = os.environ["COLLCHECK_MPIEXEC"]
        for launcher, words in (
            ("true", "ended with status 0"),
            ("no-such-launcher -n {np}", "not found"),
            (f"{mpiexec} -n 2", "job of 2"),
        ):
            with self.subTest(launcher):
                results = self.collcheck("--case", HOLDS, "--launcher", launcher, status=3)
                self.assertIn(words, results.output)
                self.assertNotIn("summary", [record["record"] for record in results.records])

    def test_a_preload_must_load(self):
        (self.folder / "text.so").write_text("not a library")
        for name in ("text.so", "./missing.so", "./my lib/missing.so"):
            self.assertIn(
                f"did not load {self.folder / name}",
                self.collcheck("--case", HOLDS, "--preload", name, status=3).output,
            )

    def test_odd_paths_and_values_reach_the_ranks_and_the_rerun(self):
        odd = self.folder / "it's $(a) b:c.so"
        shutil.copy(PLANTED, odd)
        results = self.collcheck("--case", CRASHES, "--preload", odd.name, "--env", "A=x 'y' $z;", *BUGS[2:], status=1)

        self.assertEqual(self.rerun(results.cases[0]["rerun"], status=1).records[0]["environment"]["A"], "x 'y' $z;")

    def test_results_are_kept_or_the_run_has_no_verdict(self):
        for _ in range(2):
            self.execute(COLLCHECK, "run", "--case", "matched/barrier/np1", "--out", "out", status=0)
        self.assertEqual(
            sorted(os.listdir(self.folder / "out")),
            ["junit.xml", "report.html", "results.1.jsonl", "results.jsonl", "summary.md"],
        )
        (self.folder / "full").mkdir()
        (self.folder / "full/results.jsonl").symlink_to("/dev/full")
        self.assertIn("cannot write", self.execute(COLLCHECK, "run", "--case", HOLDS, "--out", "full", status=3))


class OutsideThePlainCall(SystemTest):
    def fragile(self, how, *cases):
        return self.collcheck(
            *(f"--case=matched/{case}" for case in cases),
            "--preload",
            BUILD / "tests/libfragile.so",
            "--env",
            f"FRAGILE={how}",
            status=1,
        ).having(verdict="fail")[0]

    def test_a_crash_at_shutdown_fails_the_run(self):
        failure = self.fragile("finalize", "barrier/np2")
        self.assertEqual((failure["scenario"], failure["kind"]), ("shutdown", "crash"))
        self.rerun(failure["rerun"], status=1)

    def test_a_crash_in_a_creation_is_placed_there(self):
        self.assertIn("while it created", self.fragile("", "barrier/np2/persistent")["message"])

    def test_thousands_of_calls_in_search_of_a_result_are_no_hang(self):
        case = "matched/allreduce/np8/complex32/user_sum/n3/cancelling"
        slow = ("--preload", BUILD / "tests/libfragile.so", "--env", "FRAGILE=slow")
        (record,) = self.collcheck("--case", case, "--timeout", "1", *slow, status=3).cases
        self.assertEqual(record["verdict"], "skip")
        self.assertGreater(record["seconds"], 1)

    def test_a_wrong_result_can_need_the_history(self):
        failure = self.fragile("third_call", "bcast/np2/f32/n3/root0", "bcast/np2/f32/n4/root0")
        self.rerun(failure["rerun"], status=0)
        self.rerun(failure["rerun_with_history"], status=1)


if __name__ == "__main__":
    unittest.main()
