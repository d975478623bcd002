"""The lists of cases and a smoke run's records stay as they are, since users' baselines depend on them.

After a change that is meant, `COLLCHECK_RENEW=1 ctest -R golden` rewrites this build's rows of tests/stored/golden.tsv.
To see what has changed, run the command that the failure names with this build and with the one before."""

import collections
import hashlib
import json
import os
import unittest

from system import BUILD, COLLCHECK, SOURCE, SystemTest, table

GOLDEN = SOURCE / "tests/stored/golden.tsv"
STAND_IN = BUILD / "tests/libstand_in.so"
# These hold paths, or depend on timing. So does every field with "seconds" in its name.
VARYING = {
    "rerun",
    "minimal_rerun",
    "job_cases",
    "rerun_with_history",
    "log",
    "history",
    "events",
    "recoveries",
    "returned_early",
    "result_spoiled",
    "algorithm_seen",
    "algorithm_use",
}


def steady_part(case):
    # A known defect's diagnosis is that of whichever rank reports first.
    if case["verdict"] == "known":
        return json.dumps([case["id"], case["defect"]])
    varying = VARYING | ({"judged"} if case["scenario"] == "faults" else set())
    return json.dumps({key: case[key] for key in sorted(case) if key not in varying and "seconds" not in key})


class Golden(SystemTest):
    def assert_unchanged(self, library, command, lines):
        """`lines` are pairs of a scenario and a text. Each scenario has a row, so that a failure says where to look."""
        texts = collections.defaultdict(list)
        for scenario, text in lines:
            texts[scenario].append(text)
        key = [f"{library['name']} {library['version']}", command]
        now = [
            [*key, scenario, str(len(own)), hashlib.sha256("\n".join(own).encode()).hexdigest()[:16]]
            for scenario, own in texts.items()
        ]
        rows = table(GOLDEN)
        if "COLLCHECK_RENEW" in os.environ:
            rows = sorted([row for row in rows if row[:2] != key] + now, key=lambda row: row[:2])
            heading = GOLDEN.read_text().splitlines()[0]
            GOLDEN.write_text("\n".join([heading, *map("\t".join, rows), ""]))
        stored = [row for row in rows if row[:2] == key]
        if not stored:
            self.skipTest(f"nothing is stored for {key[0]}")
        self.maxDiff = None
        self.assertEqual(now, stored)

    def assert_same_cases(self, *backend):
        library = self.collcheck(*backend, "--case", "matched/bcast/np1/f32/n8/root0", status=0).library
        ids = self.execute(COLLCHECK, "list", "cases", "--scenario", "all", *backend, status=0).splitlines()
        self.assert_unchanged(library, "list cases --scenario all", ((case.split("/")[0], case) for case in ids))

    def test_the_cases_of_mpi(self):
        self.assert_same_cases()

    @unittest.skipUnless(STAND_IN.exists(), "this build has no nccl backend")
    def test_the_cases_of_nccl(self):
        self.assert_same_cases("--backend", "nccl", "--preload", STAND_IN)

    def test_the_records_of_a_smoke_run(self):
        results = self.collcheck("smoke", status=0)
        records = ((case["scenario"], steady_part(case)) for case in results.cases)
        self.assert_unchanged(results.library, "run smoke", records)


if __name__ == "__main__":
    unittest.main()
