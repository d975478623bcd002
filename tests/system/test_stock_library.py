"""The installed library passes but for its listed defects, and each of those is real."""

import os
import re
import unittest

from recount import MIB, gaps_in_ladders, missing_everyday_calls, missing_secondary_pairs, recount, unmet_bugs
from reproducers import REPRODUCERS, assert_reproduces
from system import COLLCHECK, LAUNCH, THOROUGH, SystemTest

EXPECTED = {
    ("Open MPI", "4.1.4"): {
        "open-mpi-unsigned-long-compared-as-signed",
        "open-mpi-offset-compared-as-unsigned",
        "open-mpi-ineighbor-alltoall-swaps-directions",
        "open-mpi-real16-is-taken-for-long-double",
    },
    ("Open MPI", "5.0.11"): {"open-mpi-offset-compared-as-unsigned", "open-mpi-ineighbor-alltoall-swaps-directions"},
    ("MPICH", "4.0.2"): {
        "mpich-unsigned-compared-as-signed",
        "mpich-in-place-reduce-crashes",
        "mpich-max-differs-between-ranks",
        "mpich-inter-ibcast-uses-wrong-root",
        "mpich-inter-allgather-init-copies-early",
        "mpich-real16-is-reduced-as-another-type",
        "mpich-neighbor-alltoall-reverses-edges",
        "mpich-neighbor-alltoallw-confuses-degrees",
    },
    ("MPICH", "5.0.2"): {"mpich-inter-ibcast-uses-wrong-root", "mpich-bfloat16-ops-keep-one-operand"},
    ("MVAPICH", "4.1"): {
        "mpich-inter-ibcast-uses-wrong-root",
        "mpich-restarted-scatter-sends-too-little",
        "mpich-restarted-inter-reduce-scatter-sends-too-little",
        "mvapich-empty-noncommutative-reduce-aborts",
        "mvapich-neighbor-alltoall-reverses-edges",
    },
    ("Intel MPI", "2021.18.1"): {
        "mpich-inter-allgather-init-copies-early",
        "mpich-restarted-scatter-sends-too-little",
        "intel-mpi-neighbor-alltoall-swaps-directions",
        "intel-mpi-allgather-places-by-send-count",
        "intel-mpi-reduce-adds-lower-bound-twice",
    },
}
NEED_AVX = {"open-mpi-small-integer-sum-saturates"}
TAKE_GIGABYTES = set() if THOROUGH else {"mpich-huge-ibcast-fails"}


def numbers(version):
    return [int(part) for part in version.split(".")]


class StockLibrary(SystemTest):
    def assert_plain_programs_show(self, defects):
        self.environment.update(LAUNCH, OMPI_MCA_odls_base_sigkill_timeout="0")
        # Some defects share a program and its arguments.
        for row in {row[1:]: row for row in REPRODUCERS if row.defect in defects}.values():
            with self.subTest(row.defect):
                assert_reproduces(self, row, os.environ["COLLCHECK_MPIEXEC"], "-n", row.ranks)

    def assert_is_covered(self, results):
        ranks, top = range(1, 9), 32 * MIB
        (said,) = results.records[-1]["coverage"]
        valid, missing, unexplained = recount(results.cases, ranks)

        self.assertEqual(unexplained, set())
        self.assertEqual((said["combinations"], said["covered"]), (valid, valid - len(missing)))
        self.assertEqual(sum(part["combinations"] for part in said["left_out"] if "defect" in part), len(missing))
        self.assertEqual((said["strength_reached"], said["np"]), (3, list(ranks)))
        self.assertEqual(missing_everyday_calls(results.cases, ranks[1:]), set())
        self.assertEqual(missing_secondary_pairs(results.cases, ranks), set())
        self.assertEqual(gaps_in_ladders(results.cases, top, ranks), {})
        self.assertEqual(unmet_bugs(results.cases, ranks, (1, 2, 3, 3, 3)), [])
        print(f"{300 - len(unmet_bugs(results.cases, ranks, [4]))} of 300 bugs with four conditions are met")

    def test_bare_run(self):
        narrow = ("--np", "2,3,5", "--strength", "2", "--largest", "1M")
        results = self.collcheck(*() if THOROUGH else narrow, status=0)
        library = results.library
        shown = {case["defect"]: case for case in results.having(verdict="known")}

        self.assertGreaterEqual(len(results.having(verdict="pass")), 20000)
        if THOROUGH:
            self.assert_is_covered(results)
        self.assertLessEqual(EXPECTED.get((library["name"], library["version"]), set()), set(shown))
        self.assertEqual(results.records[-1]["known"], len(results.having(verdict="known")))
        self.assertTrue(library["build_id"] and os.path.exists(library["path"]))
        self.assertTrue(results.having(type="e4m3", op="sum", verdict="pass")[0]["emulated_by_user_op"])
        # For these versions, another test runs all the others.
        self.assert_plain_programs_show(
            set(shown) & NEED_AVX if (library["name"], library["version"]) in EXPECTED else shown
        )
        for case in list(shown.values())[:2]:
            self.assertEqual(self.rerun(case["rerun"] + " --strict", status=1).cases[0]["defect"], case["defect"])

    def test_forced_algorithms_pass_or_decline(self):
        results = self.collcheck(
            "--algorithm", "all", "--np", "3", "--collective", "barrier,allgatherv", "--count", "9", status=0
        )
        for collective in ("barrier", "allgatherv"):
            self.assertTrue(
                results.having(collective=collective, algorithm_use="confirmed", verdict="pass"), collective
            )
        reasons = " ".join({case["reason"] for case in results.having(verdict="skip")})
        self.assert_plain_programs_show(re.findall(r" (\S+-forced-\S+) ", reasons))

    def test_the_audit_tries_only_algorithms_that_can_be_forced(self):
        results = self.collcheck("--np", "4", "--count", "1000", "--only", "algorithm", command="audit", status=0)
        self.assertEqual([case["verdict"] for case in results.cases], ["pass"])

    def test_every_listed_defect_has_a_reproducer(self):
        listed = {line for line in self.execute(COLLCHECK, "list", "defects", status=0).splitlines() if line[0] != " "}
        self.assertEqual(listed, {row.defect for row in REPRODUCERS})

    def test_each_defect_of_this_version_shows_in_its_plain_program(self):
        library = self.library()
        if (library["name"], library["version"]) not in EXPECTED:
            self.skipTest(f"what {library['name']} {library['version']} shows is not known in full")
        listing = self.execute(COLLCHECK, "list", "defects", status=0)
        ranges = re.findall(rf"^(\S+)\n(?:  .*\n)*?  {library['name']}, ([\d.]+) to ([\d.]+)$", listing, re.MULTILINE)
        defects = {
            name for name, first, last in ranges if numbers(first) <= numbers(library["version"]) <= numbers(last)
        }
        self.assertGreater(len(defects), 10)
        self.assert_plain_programs_show(defects - NEED_AVX - TAKE_GIGABYTES)

    def test_a_failed_launch_is_no_reproduction(self):
        for row in {row.end: row._replace(program=REPRODUCERS[0].program) for row in REPRODUCERS}.values():
            with self.subTest(row.end), self.assertRaises(AssertionError):
                assert_reproduces(self, row, "false")


if __name__ == "__main__":
    unittest.main()
