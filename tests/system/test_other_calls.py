"""Intercommunicators, neighbourhoods, sessions, large counts and Fortran's types, each with a planted bug."""

import re
import unittest

from system import BUILD, COLLCHECK, OTHER_MPI, THOROUGH, SystemTest

PRELOAD = str(BUILD / "tests/libmisrouting.so")

# Each bug, a pattern for the ids of the default sweep that are tried, and the kind and cause that must be found.
BUGS = [
    ("inter_barrier_does_not_wait", "barrier/np3/comm=inter$", "left-early", None),
    ("inter_bcast_writes_beside_root", "bcast/np3/.*comm=inter(/|$)", "gap-written", None),
    ("inter_gather_counts_own_group", "gather/np3/.*comm=inter(/|$)", "wrong-result", "zeroed"),
    ("inter_allreduce_adds_own_input", "allreduce/np./i32/sum/.*comm=inter(/|$)", "wrong-result", "extra-rank"),
    ("neighbor_allgather_clears_borders", "neighbor_allgather/np3/.*=grid", "gap-written", None),
    ("neighbor_allgatherv_clears_self_edges", "neighbor_allgatherv/np3/.*=multigraph", "wrong-result", "zeroed"),
    ("neighbor_alltoall_matches_ring_in_order", "neighbor_alltoall/np2/", "wrong-result", "misplaced"),
    ("neighbor_alltoallv_swaps_duplicate_edges", "neighbor_alltoallv/np3/.*directed", "wrong-result", "misplaced"),
    ("neighbor_alltoallw_refuses_isolated_rank", "neighbor_alltoallw/np3/.*=multigraph(/|$)", "error", None),
    ("double_precision_is_summed_as_real", "allreduce/np./double_precision/sum/", "wrong-result", "precision-lost"),
    ("session_allreduce_is_zero", "allreduce/np[23]/.*comm=session", "wrong-result", "zeroed"),
    ("large_count_bcast_keeps_16_bits", "bcast/np./[iu]8/.*large_count", "wrong-result", "unwritten"),
]
ONLY_IN_MPI_4 = ("session", "large_count")


class OtherCalls(SystemTest):
    def run_with(self, bug, *words, status):
        return self.collcheck(*words, "--preload", PRELOAD, "--env", f"MISROUTING={bug}", status=status)

    def test_the_default_sweep_catches_each_planted_bug(self):
        sweep = self.execute(COLLCHECK, "list", "cases", status=0).split()
        blocking = [case for case in sweep if not re.search("nonblocking|persistent|idiom", case)]
        for bug, pattern, kind, cause in BUGS:
            cases = [case for case in blocking if re.match(f"matched/{pattern}", case)]
            if not cases and bug.startswith(ONLY_IN_MPI_4) and self.library()["name"] == "Open MPI":
                continue
            with self.subTest(bug):
                results = self.run_with(bug, "--case", "@" + self.write("cases", "\n".join(cases[:40])), status=1)
                self.assertIn(
                    (kind, cause), {(case["kind"], case.get("cause")) for case in results.having(verdict="fail")}
                )

    def test_the_preload_without_a_bug_passes(self):
        results = self.run_with(
            "none", "--np", "3", "--count", "5", "--type", "f32", "--form", "blocking", "--strength", "2",
            "--collective", "bcast,gather,allreduce,neighbor_allgather,neighbor_alltoallv", status=0
        )  # fmt: skip
        self.assertTrue(
            results.having(comm="inter", verdict="pass") and results.having(topology="star", verdict="pass")
        )

    @unittest.skipIf(OTHER_MPI and not THOROUGH, "one library is enough")
    def test_a_failure_is_shrunk_and_named(self):
        self.cuts_down = True
        words = ("--collective", "gather", "--comm", "inter", "--np", "7", "--type", "i32", "--count", "1000")
        results = self.run_with("inter_gather_counts_own_group", *words, "--form", "blocking", status=1)
        (finding,) = [case for case in results.cases if "minimal_case" in case]
        self.assertEqual(finding["minimal_case"], "matched/gather/np3/f32/n1/root2/comm=inter")
        self.assertIn("a root in the second group", finding["trigger"]["text"])

    def test_calls_that_mpi_forbids_are_refused(self):
        for case, why in {
            "matched/scan/np3/f32/sum/n1/random/comm=inter": "takes no intercommunicator",
            "matched/allgather/np3/f32/n1/inplace/comm=inter": "takes no call in place",
            "matched/neighbor_alltoall/np3/f32/n1/inplace": "no in-place form",
            "matched/bcast/np3/f32/n1/root0/topology=star": "only a neighbourhood collective",
            "matched/barrier/np3/large_count": "no count",
            "bandwidth/allgather/np3/f32/n1/comm=inter": "only the matched scenario",
        }.items():
            self.assertIn(why, self.collcheck("--case", case, status=2).output)

    def test_named_values_get_their_cases(self):
        for words, part in {
            "--collective bcast --idiom mixed_empties": "/idiom=mixed_empties",
            "--collective bcast --comm split,inter": "/comm=inter",
            "--topology star": "/topology=star",
        }.items():
            cases = self.execute(COLLCHECK, "list", "cases", "--np", "2", *words.split(), status=0).split()
            self.assertEqual({part in case for case in cases}, {True}, words)

    def test_a_count_past_int_max_takes_the_large_count_form(self):
        has_form = "large_count" in self.execute(COLLCHECK, "list", "cases", "--collective", "bcast", status=0)
        words = ("--np", "1", "--collective", "bcast", "--type", "u8", "--count", "2G", "--strength", "1")
        output = self.execute(COLLCHECK, "list", "cases", *words, status=0 if has_form else 2)
        if has_form:
            self.assertEqual([case for case in output.split() if "/large_count" not in case], [])
            for idiom in ("packed_data", "one_item"):
                case = f"matched/bcast/np1/u8/n2147483651/root0/large_count/idiom={idiom}"
                self.assertIn("the library takes at most", self.collcheck("--case", case, status=2).output)
        else:
            self.assertIn("the library takes at most 2147483647", output)


if __name__ == "__main__":
    unittest.main()
