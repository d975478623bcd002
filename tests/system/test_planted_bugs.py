"""The default sweep catches each planted bug, and names its cause.

A sweep of one collective is a subset of the default sweep, so one run can try a bug in each."""

import collections
import itertools
import unittest

from system import COLLCHECK, SOURCE, THOROUGH, SystemTest, plant, table

Bug = collections.namedtuple("Bug", "name collective kind cause description")
BUGS = [Bug(*row) for row in table(SOURCE / "tests/planted/bugs.tsv")]
END_THE_JOB = ("hang", "crash", "error")


class PlantedBugs(SystemTest):
    def assert_caught(self, bug, results):
        failures = results.having(collective=bug.collective, verdict="fail")
        findings = [finding for case in failures for finding in (case, *case.get("other_findings", []))]
        findings = [finding for finding in findings if finding["kind"] == bug.kind]
        self.assertTrue(findings, f"no {bug.kind} among {len(failures)} failures")
        if bug.cause != "-":
            # A case can fit several causes: in place, an output that is never written is also unreduced.
            fits = collections.Counter(cause for finding in findings for cause in finding["causes"])
            self.assertEqual(fits[bug.cause], max(fits.values()), fits)
            self.assertIn(bug.cause, [finding.get("cause") for finding in findings])
            self.assertIn(f"{bug.kind} ({bug.cause})", results.output)

    def missed_by_part(self, bugs, sweep):
        """What a part of the sweep catches, the whole catches too. Most bugs show in its cases on five ranks."""
        starts = tuple(f"matched/{bug.collective}/np5" for bug in bugs)
        (self.folder / "part").write_text("\n".join(case for case in sweep if case.startswith(starts) and "shape=" not in case))
        results = self.collcheck("--case", "@part", *plant(*(bug.name for bug in bugs)), status=None)
        missed = []
        for bug in bugs:
            try:
                self.assert_caught(bug, results)
            except AssertionError:
                missed.append(bug)
        return missed

    def test_bugs_that_spoil_data(self):
        by_collective = collections.defaultdict(list)
        for bug in BUGS:
            if bug.kind not in END_THE_JOB:
                by_collective[bug.collective].append(bug)
        sweep = self.execute(COLLCHECK, "list", "cases", status=0).split()
        # A row has one bug of each collective. The usual run takes a sample of the rows.
        rows = list(itertools.zip_longest(*by_collective.values()))
        for row in rows if THOROUGH else rows[2::2]:
            bugs = [bug for bug in row if bug]
            missed = bugs if THOROUGH else self.missed_by_part(bugs, sweep)
            if missed:
                results = self.collcheck("--collective", ",".join(bug.collective for bug in missed),
                                         *plant(*(bug.name for bug in missed)), status=1)
            for bug in missed:
                with self.subTest(bug.name):
                    self.assert_caught(bug, results)

    def test_bugs_that_end_the_job(self):
        for bug in (bug for bug in BUGS if bug.kind in END_THE_JOB):
            with self.subTest(bug.name):
                results = self.collcheck("--collective", bug.collective, "--fail-fast", "--timeout", "3",
                                         *plant(bug.name), status=1)
                self.assert_caught(bug, results)

    def test_no_alarm_without_a_bug(self):
        results = self.collcheck("--np", "3", "--count", "5,3000", "--type", "f32,u32",
                                 *() if THOROUGH else ("--collective", "allreduce,bcast"), *plant(), status=0)
        self.assertTrue(any(library.get("preloaded") for library in results.records[0]["libraries"]))


if __name__ == "__main__":
    unittest.main()
