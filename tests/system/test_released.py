"""What users stored or wrote with the first release, commit 3503714, still works. CHANGELOG.md lists the exceptions.

Never renew a file in tests/stored/release-1. That release installed it, wrote it in /tmp/demo, or accepted it, and only
the host's name was changed. The exception is the NCCL entry of libraries.yaml, which follows the release's manual.
The digests below are the release's too. No stored bits depend on the library: a reduction has two ranks, or a schedule
or plugin sets its order."""

import json
import os
import re
import shutil
import unittest
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from system import BUILD, CHOOSE_MPI, COLLCHECK, OTHER_MPI, PLANTED, SANITIZED, SOURCE, Results
from test_apply import RESULTS, counts
from test_watch import MPICC, MPIEXEC, WatchTest

STORED = SOURCE / "tests/stored/release-1"
STAND_IN = BUILD / "tests/libstand_in.so"
SANITIZE = ["-fsanitize=address,undefined"] * SANITIZED
SUM = "matched/allreduce/np3/f32/sum/n1000/random"


def fields(cases, *names):
    return {case["id"]: [case.get(name) for name in names] for case in cases}


class ReleasedTest(WatchTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(STORED, self.folder, dirs_exist_ok=True)
        for path in self.folder.glob("*/results.jsonl"):
            path.write_text(path.read_text().replace("/tmp/demo", str(self.folder)))

    def stored(self, name):
        return Results(self.folder / name)

    def compare(self, old, new, status=0):
        words = ("compare", old.folder, new.folder, "--mode", "bitwise", "--json")
        return json.loads(self.execute(COLLCHECK, *words, status=status))

    def assert_same_bits(self, old, new, compared):
        comparison = self.compare(old, new)
        self.assertEqual(
            [comparison[key] for key in ("common", "compared_bits", "changes")], [len(old.cases), compared, []]
        )


class StoredResults(ReleasedTest):
    def test_each_format_has_the_verdict_and_the_counts(self):
        for name in ("bitwise", "failing", "audit", "fault", "watched"):
            old = self.stored(name)
            summary = old.records[-1]
            status = summary["exit_status"]
            line = "{}: {pass} passed, {fail} failed, {known} known, {skip} skipped".format(
                "FAILED" if status else "PASSED", **summary
            )
            with self.subTest(name):
                for form in ("terminal", "markdown", "github", "html"):
                    text = self.execute(COLLCHECK, "report", name, "--format", form, status=status)
                    self.assertIn(line, unquote(text) if form == "github" else text)
                junit = self.execute(COLLCHECK, "report", name, "--format", "junit", status=status)
                self.assertEqual(
                    [[child.tag for child in case] for case in ElementTree.fromstring(junit).iter("testcase")],
                    [["failure"] if case["verdict"] == "fail" else [] for case in old.cases],
                )

    def test_a_bitwise_run_has_the_same_digests(self):
        old, new = self.stored("bitwise"), self.collcheck("--cases-of", "bitwise", status=0)
        self.assertEqual(fields(new.cases, "verdict", "digest"), fields(old.cases, "verdict", "digest"))
        self.assert_same_bits(old, new, compared=8)

    def test_an_audit_has_the_same_trees_and_errors(self):
        old, new = self.stored("audit"), self.collcheck("--cases-of", "audit", status=0)
        names = ("verdict", "digest", "outcome", "trees", "median_ulps", "worst_ulps")
        self.assertEqual(fields(new.cases, *names), fields(old.cases, *names))
        self.assert_same_bits(old, new, compared=7)

    def test_failures_run_again_and_fail_alike(self):
        old = self.stored("failing")
        names = ("verdict", "kind", "cause", "index", "expected_bits", "observed_bits")
        for option in ("--cases-of", "--rerun-failed"):
            with self.subTest(option):
                new = self.collcheck(option, "failing", status=1)
                # The release did not prove a schedule that it ran.
                self.assertEqual(fields(new.having(scenario="matched"), *names), fields(old.cases, *names))
                changes = self.compare(old, new, status=None)["changes"]
                self.assertEqual([c["change"] for c in changes if "prove/" not in c["id"]], ["still-failing"] * 7)

    def test_a_stored_rerun_command_fails_alike(self):
        old = self.stored("failing").cases[0]
        (new,) = self.rerun(old["minimal_rerun"].replace("collcheck", COLLCHECK, 1), status=1).having(
            scenario="matched"
        )
        self.assertEqual((new["id"], new["cause"]), (old["minimal_case"].removeprefix("sums:"), old["cause"]))

    def test_a_pass_has_nothing_to_rerun(self):
        for name in ("bitwise", "audit", "fault"):
            self.assertIn("nothing was checked", self.collcheck("--rerun-failed", name, status=3).output)

    def test_a_fault_leaves_the_same_members(self):
        (old,), (new,) = self.stored("fault").cases, self.collcheck("--cases-of", "fault", status=0).cases
        self.assertEqual(
            (new["id"], new["verdict"], new["recoveries"][-1]["members"]),
            (old["id"], "pass", old["recoveries"][-1]["members"]),
        )

    def test_a_watched_program_has_the_same_digests(self):
        def digests(results):
            lines = map(json.loads, (results.folder / "digests.jsonl").read_text().splitlines())
            return sorted([line[key] for key in ("communicator", "call", "rank", "input", "output")] for line in lines)

        self.execute(MPICC, "-g", *SANITIZE, "app.c", "-o", "app", status=0)
        old, new = self.stored("watched"), self.mpi("./app", ranks=2, status=0, options=["--digests"])
        self.assertEqual(digests(new), digests(old))
        self.assertEqual(self.compare(old, new)["verdict"], "pass")
        # An argument changes the program's data.
        other = self.mpi("./app", "more", ranks=2, status=0, options=["--digests"])
        self.assertEqual([change["change"] for change in self.compare(old, other, 1)["changes"]], ["changed-bits"])


class Plans(ReleasedTest):
    def test_they_prove_as_the_same_steps(self):
        for plan, digest in (
            ("plan.json", "96e7b3d0b09efb52"),
            ("exported.xml", "96e7b3d0b09efb52"),
            ("workload-plan.json#weights", "c106d8e9b3bb2da1"),
            ("workload-plan.json#news", "4a54a0f5c110598f"),
        ):
            proof = json.loads(self.execute(COLLCHECK, "prove", plan, "--mode", "bitwise", "--json", status=0))
            self.assertEqual((proof["verdict"], proof["digest"]), ("pass", digest), plan)

    def test_they_run_with_the_same_bits(self):
        for plan in ("plan.json", "exported.xml"):
            (case,) = self.collcheck("--schedule", plan, "--case", SUM, "--mode", "bitwise", status=0).cases
            self.assertEqual((case["digest"], case["replayed"]), ("a5eeec369dd76a6f", True), plan)
        gather = ("--schedule", "workload-plan.json#weights", "--case", "matched/allgather/np3/i32/n100")
        self.assertGreater(self.collcheck(*gather, status=0).cases[0]["messages"], 0)

    def test_they_apply(self):
        for plan in ("plan.json", "exported.xml", "workload-plan.json"):
            with self.subTest(plan):
                command = (COLLCHECK, "apply", plan, "--", RESULTS, "plain", "60", "400")
                results = self.mpi(*command, ranks=3, status=0, options=["--verify"])
                ((_, by_plans, _),) = counts(results.output)
                self.assertGreater(by_plans, 0)
                self.assertEqual(results.case["verified_calls"], 60)


class Suites(ReleasedTest):
    def listed(self, *words):
        return re.findall(r"(?m)^[\w-]+:\S+$", self.execute(COLLCHECK, "run", *words, "--dry-run", status=0))

    def test_each_entry_of_the_installed_ones_has_cases(self):
        # These have up to a million cases.
        large = {name: ["--np", "3", "--collective", "allreduce"] for name in ("gate", "nightly", "qualify")}
        for name in ("suite", "faults", "gate", "nightly", "qualify", "reproducibility", "smoke"):
            path = next(self.folder.rglob(f"{name}.yaml"))
            with self.subTest(name):
                self.assertEqual(
                    list(dict.fromkeys(case.split(":")[0] for case in self.listed(path, *large.get(name, [])))),
                    re.findall(r"- name: (\w+)", path.read_text()),
                )

    def test_every_key_is_read(self):
        self.write("hosts", "localhost slots=3\n")
        for rank in range(2):
            self.write(f"grad.rank{rank}.bin", "AAAABBBB")
        os.symlink(PLANTED, self.folder / "mine.so")
        library = self.library()
        # One of the release's cases for each entry.
        wanted = (STORED / "every-key.ids").read_text().split()
        if library["name"] != "Open MPI":
            wanted = [case for case in wanted if not case.startswith("forced:")]
        entries = ",".join(case.split(":")[0] for case in wanted)
        listed = self.listed("every-key.yaml", *["--job", entries] * (library["name"] != "Open MPI"))
        self.assertEqual([case for case in wanted if case not in listed], [])

    @unittest.skipIf(OTHER_MPI, "--mpi would replace the suite's")
    def test_the_keys_that_name_a_library(self):
        (self.folder / "patched").mkdir()
        os.symlink(Path(self.library()["path"]).parent, self.folder / "patched/lib")
        os.symlink(STAND_IN, self.folder / "libnccl.so.2")
        entries = ["patched", "gpus"] if STAND_IN.exists() else ["patched"]
        self.assertEqual(
            self.listed("libraries.yaml", "--job", ",".join(entries)),
            [f"{entry}:matched/allreduce/np2/f32/sum/n7/witness" for entry in entries],
        )


class Defects(ReleasedTest):
    def test_a_users_entries_excuse_and_skip(self):
        case = ("--case", "matched/allreduce/np3/f32/sum/n100/random", "--mode", "exact")
        without = self.collcheck(*case, status=1)
        if without.library["name"] != "Open MPI" or "fpu" not in Path("/proc/cpuinfo").read_text().split():
            self.skipTest("the entries are for Open MPI on x86")
        (known,) = self.collcheck(*case, "--known-defects", "ours.yaml", status=0).cases
        self.assertEqual(
            [known[key] for key in ("verdict", "defect", "reason", "reference")],
            ["known", "our-sums-are-rounded-twice", "Each partial sum is rounded.", "https://example.org/tickets/1"],
        )
        sweep = ("--np", "2", "--collective", "gatherv", "--type", "i8", "--count", "3", "--form", "blocking")
        results = self.collcheck(*sweep, "--known-defects", "ours.yaml", status=0)
        skipped = [case for case in results.having(verdict="skip") if "our-gather-overruns" in case["reason"]]
        self.assertTrue(skipped)
        self.assertEqual(skipped, results.having(root=1, layout="uneven"))

    def test_the_shipped_list_loads_and_excuses(self):
        # Its ids are taken by today's list, so it goes in that one's place.
        prefix = self.folder / "prefix"
        for part in ("libexec", "share"):
            shutil.copytree(BUILD / part, prefix / part, copy_function=os.symlink)
        shutil.copytree(BUILD / "bin", prefix / "bin")
        (self.folder / "known-defects.yaml").replace(prefix / "share/collcheck/known-defects.yaml")
        program = prefix / "bin/collcheck"
        self.assertEqual(
            re.findall(r"(?m)^\S+$", self.execute(program, "list", "defects", status=0)),
            re.findall(r"- id: (\S+)", (STORED / "known-defects.yaml").read_text()),
        )
        library = self.library()
        if (library["name"], library["version"]) != ("Open MPI", "4.1.4"):
            self.skipTest("the release excused this case under Open MPI 4.1.4")
        case = ("--case", "matched/allreduce/np2/offset/min/n100/random")
        self.execute(program, "run", *case, *CHOOSE_MPI, "--out", "out", status=0)
        self.assertEqual(self.stored("out").cases[0]["defect"], "open-mpi-offset-compared-as-unsigned")


class Headers(ReleasedTest):
    def test_the_plugin_passes_with_the_same_bits(self):
        self.execute("cc", "-shared", "-fPIC", "-Iinclude", "doubling_plugin.c", "-o", "old.so", status=0)
        plugin = ("--backend", "plugin:./old.so")
        results = self.collcheck(*plugin, "--case", SUM + "/nonblocking", "--mode", "bitwise", status=0)
        self.assertEqual(results.library["layer"]["name"], "recursive doubling")
        self.assertEqual(results.cases[0]["digest"], "9d4f3ea2e79290e1")
        sweep = self.collcheck(*plugin, "--np", "3", "--count", "7", "--type", "i32,f64", status=0)
        self.assertLessEqual({"sum", "max", "user_sum"}, {case["op"] for case in sweep.having(verdict="pass")})

    @unittest.skipIf(OTHER_MPI, "the library is built for the default MPI")
    def test_the_reproducible_sum_has_the_same_bits(self):
        library = (f"-Wl,-rpath,{BUILD}/lib", BUILD / "lib/libcollcheck_reproducible.so.1")
        self.execute(MPICC, *SANITIZE, "-Iinclude", "reproducible_sum.c", *library, "-o", "sum", status=0)
        done = self.plainly(MPIEXEC, "-n", "3", "./sum")
        self.assertEqual(
            (done.returncode, done.stdout.split()),
            (0, ["0x1.58725cp-1", "0x1.262584p-2", "0x1.64f00cp-3", "0x1.f3c11cp-4"]),
        )


if __name__ == "__main__":
    unittest.main()
