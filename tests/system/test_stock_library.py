"""The installed library passes but for its listed defects, and each of those is real."""

import os
import subprocess
import unittest

from system import BUILD, COLLCHECK, LAUNCH, SOURCE, THOROUGH, SystemTest, table

EXPECTED = {
    ("Open MPI", "4.1.4"): {"open-mpi-unsigned-long-compared-as-signed", "open-mpi-offset-compared-as-unsigned"},
    ("MPICH", "4.0.2"): {"mpich-unsigned-compared-as-signed", "mpich-in-place-reduce-crashes",
                         "mpich-max-differs-between-ranks"},
}


class StockLibrary(SystemTest):
    def assert_plain_program_fails(self, program, ranks, settings, arguments):
        environment = {**self.environment, **LAUNCH, **dict(s.split("=", 1) for s in settings.split() if s != "-")}
        words = [os.environ["COLLCHECK_MPIEXEC"], "-n", ranks, BUILD / "tests" / program]
        done = subprocess.run(words + [word for word in arguments.split() if word != "-"], env=environment,
                              capture_output=True, timeout=60, check=False)
        self.assertNotEqual(done.returncode, 0, program)

    def test_bare_run(self):
        whole = THOROUGH or self.library()["name"] != "MPICH"
        results = self.collcheck(*() if whole else ("--np", "3"), status=0)
        library = results.library
        shown = {case["defect"]: case for case in results.having(verdict="known")}

        self.assertGreaterEqual(len(results.having(verdict="pass")), 20000 if whole else 5000)
        self.assertLessEqual(EXPECTED.get((library["name"], library["version"]), set()), set(shown))
        self.assertEqual(results.records[-1]["known"], len(results.having(verdict="known")))
        self.assertTrue(library["build_id"] and os.path.exists(library["path"]))
        self.assertTrue(results.having(type="bf16", op="sum")[0]["emulated_by_user_op"])
        for defect, *reproducer in table(SOURCE / "tests/defects/reproducers.tsv"):
            if defect in shown:
                with self.subTest(defect):
                    self.assert_plain_program_fails(*reproducer)
        for case in list(shown.values())[:2]:
            self.assertEqual(self.rerun(case["rerun"] + " --strict", status=1).cases[0]["defect"], case["defect"])

    def test_forced_algorithms_pass_or_decline(self):
        results = self.collcheck("--algorithm", "all", "--np", "3", "--collective", "barrier,allgatherv", "--count", "9",
                                 status=0)
        for collective in ("barrier", "allgatherv"):
            self.assertTrue(results.having(collective=collective, algorithm_use="confirmed", verdict="pass"), collective)
        reasons = " ".join({case["reason"] for case in results.having(verdict="skip")})
        for defect, *reproducer in table(SOURCE / "tests/defects/reproducers.tsv"):
            if "-forced-" in defect and f" {defect} " in reasons:
                with self.subTest(defect):
                    self.assert_plain_program_fails(*reproducer)

    def test_the_audit_tries_only_algorithms_that_can_be_forced(self):
        results = self.collcheck("--np", "4", "--count", "1000", "--only", "algorithm", command="audit", status=0)
        self.assertEqual([case["verdict"] for case in results.cases], ["pass"])

    def test_every_listed_defect_has_a_reproducer(self):
        listed = {line for line in self.execute(COLLCHECK, "list", "defects", status=0).splitlines() if line[0] != " "}
        self.assertEqual(listed, {row[0] for row in table(SOURCE / "tests/defects/reproducers.tsv")})


if __name__ == "__main__":
    unittest.main()
