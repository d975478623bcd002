"""Suite files, parts of a run, cutting down, and other builds."""

import os
import shutil
import subprocess
import unittest
from pathlib import Path

from system import BUILD, COLLCHECK, PLANTED, Results, SystemTest, plant

SMALL = [
    "--np",
    "3",
    "--collective",
    "allreduce",
    "--type",
    "f32",
    "--op",
    "sum",
    "--form",
    "blocking",
    "--inputs",
    "witness",
]
TWO_JOBS = """
np: 3
collective: allreduce
type: f32
op: sum
form: blocking
inputs: witness
jobs:
  - name: good
    count: [7, 1000]
  - name: bad
    count: 7,1000
    preload: lib/bugs.so
    env: {PLANTED_BUG: allreduce_loses_last_rank}
"""


class SuiteTest(SystemTest):
    def suite(self, text=TWO_JOBS):
        path = self.write("my suites/é.yaml", text)
        self.write("my suites/lib/bugs.so", Path(PLANTED).read_bytes())
        return path

    def ids(self, *words):
        return self.execute(COLLCHECK, "run", *words, "--dry-run", status=0).split()


class Files(SuiteTest):
    def test_mistakes_name_their_line(self):
        for text, advice in (
            ("np: 2\ncolective: bcast\n", ":2: unknown option 'colective'; did you mean '--collective'"),
            ("np: 2\n\ntype: [f32,\n  bf61]\n", ":4: --type"),
            ("np: 2\nNP: 3\n", ":2: 'np' is given twice"),
            ("mode: [exact, bitwise]\n", ":1: 'mode' takes one value"),
            ("np:\n", ":1: a value is missing"),
            ("strict: perhaps\n", ":1: unknown truth value"),
            ("- np: 2\n", ":1: expected 'key: value'"),
            ("inject: [kill:rank=2,call=7]\n", ":1: --inject: call=7: 'call=7' lacks a kind"),
            ("jobs:\n  - np: 2\n", ":2: an entry needs a 'name'"),
            ("jobs: []\n", ":1: 'jobs' is a list"),
            ("jobs:\n  - name: a\n  - name: A\n", ":3: another entry"),
            ("format: 2\n", ":1: this format is from a later"),
            ("jobs:\n  - name: a\n    shard: 1/2\n", ":3: 'shard' is for the whole run"),
            ("jobs:\n  - name: a\n  - name: b\n    rounds: true\n", ":3: entry b: --rounds needs --schedule"),
            ("synth:\n  topology: ring:4\n  colective: x\n", ":3: unknown option"),
        ):
            with self.subTest(text):
                results = self.collcheck(self.write("s.yaml", text), status=2)
                self.assertIn("s.yaml" + advice, results.output)
                self.assertFalse(results.folder.exists())
        self.assertIn("did you mean 'smoke'", self.collcheck("smok", status=2).output)
        self.assertIn("it has good, bad", self.collcheck(self.suite(), "--job", "ugly", status=2).output)

    def test_jobs_keep_their_options_apart(self):
        results = self.collcheck(self.suite(), status=1)
        self.assertEqual({(case["job"], case["count"]) for case in results.having(verdict="fail")}, {("bad", 1000)})
        self.assertEqual(
            [record["record"] for record in results.records], ["run"] + ["case"] * len(results.cases) + ["summary"]
        )
        self.assertEqual(
            [job["planned"] for job in results.records[0]["jobs"]],
            [len(results.having(job=job)) for job in ("good", "bad")],
        )
        failure = results.having(verdict="fail")[0]
        self.assertEqual(self.rerun(failure["rerun"], status=1).cases[0]["message"], failure["message"])
        self.assertEqual(
            [case["id"] for case in self.collcheck(self.suite(), "--case", failure["id"], status=1).cases],
            [failure["id"]],
        )

    def test_a_file_is_its_options_however_it_is_saved(self):
        text = "\ufeff# mine\r\nNP: 3\r\n\r\ncollective:\tAllReduce\r\ntype: [float32]\r\n"
        text += "op: SUM  \r\nform: blocking\r\ninputs: witness\r\ncount: 9\r\n"
        self.assertEqual(self.ids(self.suite(text), "--count", "7"), self.ids(*SMALL, "--count", "7"))


class Parts(SuiteTest):
    def test_a_long_list_loses_its_repeats_and_keeps_its_order(self):
        ids = [f"matched/allreduce/np2/f32/sum/n{count}/random" for count in range(10000, 0, -1)]
        self.assertTrue(self.ids("--case", "@" + self.write("list", "\n".join(ids + ids[::-1]))) == ids)

    def test_a_file_of_a_suites_ids_chooses_within_its_entries(self):
        suite = self.suite()
        ids = self.ids(suite)
        chosen = [ids[0], ids[-1]]
        self.assertEqual(self.ids(suite, "--case", "@" + self.write("list", "\n".join(chosen))), chosen)

    def test_shards_are_the_whole_and_merge(self):
        options = [*SMALL, "--count", "1,2,3,4,5,6,7,8"]
        whole = self.collcheck(*options, status=0)
        for shard in "123":
            self.execute(COLLCHECK, "run", *options, "--shard", f"{shard}/3", "--out", f"shards/{shard}", status=0)
        parts = [[case["id"] for case in Results(self.folder / "shards" / shard).cases] for shard in "123"]
        self.assertEqual(sorted(name for part in parts for name in part), sorted(case["id"] for case in whole.cases))
        self.assertEqual(
            self.ids("--case", "@" + self.write("some", "\n".join(parts[1] + parts[2])), "--shard", "2/3"), parts[1]
        )
        self.execute(COLLCHECK, "compare", whole.folder, "shards", "--mode", "bitwise", status=0)
        self.assertIn(f"PASSED: {len(whole.cases)} passed", self.execute(COLLCHECK, "report", "shards", status=0))
        self.assertIn("shard 2/3 is missing", self.execute(COLLCHECK, "report", "shards/1,shards/3", status=3))
        self.execute(COLLCHECK, "run", *options, "--mode", "bitwise", "--shard", "2/3", "--out", "other/2", status=0)
        self.assertIn("shard 1/3 is missing", self.execute(COLLCHECK, "report", "other", status=3))
        self.assertIn("another run", self.execute(COLLCHECK, "report", "shards/1,other/2,shards/3", status=2))

    def test_a_job_that_judges_nothing_is_not_hidden(self):
        suite = self.suite(TWO_JOBS.replace("preload: lib/bugs.so", "op: avg"))
        self.assertIn("entry bad was skipped", self.collcheck(suite, "--np", "3", status=3).output)
        for shard in "12":
            self.execute(COLLCHECK, "run", suite, "--shard", f"{shard}/2", "--out", f"shards/{shard}", status=0)
        self.assertIn("entry bad was skipped", self.execute(COLLCHECK, "report", "shards", status=3))

    def test_a_run_is_resumed_where_it_stopped(self):
        whole = self.collcheck(self.suite(), status=1)
        path = whole.folder / "results.jsonl"
        lines = path.read_text().splitlines(keepends=True)
        path.write_text("".join(lines[:3]) + lines[3][:40])
        self.assertIn(
            "other options",
            self.execute(COLLCHECK, "run", self.suite(), "--seed", "2", "--resume", whole.folder, status=2),
        )
        self.assertIn(
            "OMPI_MCA_x", self.execute("env", "OMPI_MCA_x=1", COLLCHECK, "run", "--resume", whole.folder, status=2)
        )
        self.execute(COLLCHECK, "run", "--resume", whole.folder, status=1)
        self.assertEqual([case["id"] for case in Results(whole.folder).cases], [case["id"] for case in whole.cases])
        self.assertEqual(path.read_text().splitlines(keepends=True)[:3], lines[:3])

        shutil.copy(BUILD / "tests/libhasty.so", self.folder / "my suites/lib/bugs.so")
        before = path.read_text()
        self.assertIn("build of bugs.so", self.execute(COLLCHECK, "run", "--resume", whole.folder, status=2))
        self.assertEqual(path.read_text(), before)

    def test_failures_are_rerun_with_their_options(self):
        first = self.collcheck(self.suite(), status=1)
        again = self.collcheck("--rerun-failed", first.folder, status=1)
        self.assertEqual([case["id"] for case in again.cases], [case["id"] for case in first.having(verdict="fail")])
        self.assertIn(
            "no entry of this suite",
            self.collcheck(self.suite(TWO_JOBS.replace("bad", "new")), "--rerun-failed", first.folder, status=2).output,
        )
        fixed = self.collcheck("--rerun-failed", first.folder, "--env", "PLANTED_BUG=", status=0)
        self.assertIn("nothing was checked", self.collcheck("--rerun-failed", fixed.folder, status=3).output)

    def test_later_rounds_record_their_seeds(self):
        # A witness has too few values to differ with each seed.
        results = self.collcheck(
            *SMALL[:-1], "random", "--count", "1000", "--duration", "2s", *plant("allreduce_loses_last_rank"), status=1
        )
        late = results.having(round=2, verdict="fail")[0]
        self.assertNotEqual(late["message"], results.having(id=late["id"].split(":")[1])[0]["message"])
        self.assertIn(f"--seed {late['seed']}", late["rerun"])
        other = self.collcheck("--case", late["id"].split(":")[1], "--duration", "2s", status=0)
        self.assertEqual(other.having(round=2)[0]["seed"], late["seed"])
        self.assertEqual(self.rerun(late["rerun"], status=1).cases[0]["message"], late["message"])


class FullDisk(SuiteTest):
    def test_earlier_results_survive(self):
        self.execute(COLLCHECK, "run", "--case", "matched/barrier/np1", "--out", "out", status=0)
        before = {path.name: path.read_bytes() for path in (self.folder / "out").iterdir()}
        for script in (
            "mount -t tmpfs -o size=256k none disk && cp out/* disk && ! cat /dev/zero >disk/filler 2>/dev/null",
            "mount -t tmpfs none disk && cp out/* disk && mount -o remount,ro disk",
        ):
            (self.folder / "disk").mkdir(exist_ok=True)
            if subprocess.run(
                ["unshare", "-rm", "sh", "-c", script], cwd=self.folder, capture_output=True, check=False
            ).returncode:
                self.skipTest("cannot mount a small file system")
            output = self.execute(
                "unshare",
                "-rm",
                "sh",
                "-c",
                f'{script}; "$0" run --case matched/barrier/np1 --out disk; status=$?; '
                "rm -rf after; mkdir after; cp disk/*.* after; exit $status",
                COLLCHECK,
                status=3,
            )
            self.assertIn("cannot", output)
            self.assertEqual({path.name: path.read_bytes() for path in (self.folder / "after").iterdir()}, before)


class OtherBuilds(SuiteTest):
    def test_another_mpi_is_loaded_with_its_launcher(self):
        stock = self.library()
        soname = ".".join(Path(stock["path"]).name.split(".")[:3])
        copy = self.write(f"my mpi/lib/{soname}", Path(stock["path"]).read_bytes())
        launcher = self.write(
            "my mpi/bin/mpiexec", f'#!/bin/sh\ntouch launched\nexec {os.environ["COLLCHECK_MPIEXEC"]} "$@"\n'
        )
        os.chmod(launcher, 0o755)
        self.assertEqual(
            self.collcheck("--mpi", "my mpi", "--case", "matched/barrier/np2", status=0).library["path"], copy
        )
        self.assertTrue((self.folder / "launched").exists())

        shutil.copy(BUILD / "tests/libtruncating.so", copy)
        self.assertIn("--mpi: ", self.collcheck("--mpi", "my mpi", status=2).output)
        os.rename(copy, self.folder / "my mpi/lib/libmpi.so.99")
        self.assertIn("another binary interface", self.collcheck("--mpi", "my mpi", status=2).output)
        self.assertIn("no installation", self.collcheck("--mpi", ".", status=2).output)

    @unittest.skipUnless((BUILD / "tests/libstand_in.so").exists(), "this build has no nccl backend")
    def test_another_nccl(self):
        stand_in = str(BUILD / "tests/libstand_in.so")
        self.assertEqual(
            self.collcheck("--nccl", stand_in, "--case", "matched/bcast/np2/f32/n9/root0", status=0).library["path"],
            stand_in,
        )
        self.assertIn(
            "does not have the functions of NCCL",
            self.collcheck("--nccl", BUILD / "tests/libhasty.so", status=2).output,
        )
        self.environment["STAND_IN_VERSION"] = "21000"
        self.assertIn("older than", self.collcheck("--nccl", stand_in, status=2).output)


if __name__ == "__main__":
    unittest.main()
