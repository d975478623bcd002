"""`collcheck watch` on topologies, intercommunicators, sessions, messages, buffers, and the rarer counts and types."""

import re
import unittest

from system import BUILD
from test_watch import MPIEXEC, WatchTest

NEIGHBOURS, INTERCOMMS, SESSIONS, DATATYPES, MESSAGES, MISUSES = (
    str(BUILD / "tests" / name) for name in ("neighbours", "intercomms", "sessions", "datatypes", "messages", "misuses")
)


class Subjects(WatchTest):
    def check(self, program, least_calls):
        """With digests, every call's buffers are read too."""
        results = self.mpi(program, "legal", status=0, options=["--digests", "--verify"])
        self.assertGreaterEqual(results.case["matched_calls"], least_calls)
        self.assertEqual(results.case["digests"], results.case["digests_due"])
        self.assertNotRegex(results.output, "Not checked: (?!the results of (ops|reduce-scatters))")
        self.catch_each(program)

    def test_neighbourhood_collectives(self):
        self.check(NEIGHBOURS, 30)

    def test_a_finding_names_the_edge_and_what_each_rank_passed(self):
        case = self.mpi(NEIGHBOURS, "alltoallw_type", status=1).case
        self.assertIn(
            "rank 2: sends 2 x f32 to rank 3 from block 1; rank 3: expects 2 x int from rank 2 in block 0",
            case["message"],
        )
        self.assertIn(
            "MPI_Neighbor_alltoallw(sends 2 x int | nothing, expects 2 x int | nothing)",
            [party["call"] for party in case["calls"] if party["ranks"] == [3]],
        )

    def test_intercommunicators(self):
        self.check(INTERCOMMS, 35)

    def test_sessions(self):
        if not self.listed_by(SESSIONS):
            self.skipTest("needs sessions")
        self.check(SESSIONS, 14)

    def test_counts_and_types(self):
        self.check(DATATYPES, 11)


class Misuses(WatchTest):
    def test_messages(self):
        self.assertIn("messages were compared", self.mpi(MESSAGES, "legal", status=0).output)
        self.catch_each(MESSAGES)

    def test_a_deadlock_that_buffering_hid_lets_the_job_finish(self):
        results = self.script(f"{MPIEXEC} -n 4 {MESSAGES} both_send_first; sleep 0.6; echo finished", status=1)
        self.assertEqual(results.printed, "finished\n")
        self.assertIn("rank 2: would wait in MPI_Send(2 x int, to rank 3, tag 3) on world, for rank 3", results.output)

    def test_buffers_communicators_and_threads(self):
        self.catch_each(MISUSES)

    def test_handled_errors_and_leaks_are_notes(self):
        output = self.mpi(MISUSES, "legal", status=0).output
        self.assertEqual(len(re.findall(r"MPI_Bcast in errors_are_handled at \S+ returned an error", output)), 1)
        self.assertEqual(re.findall(r"never freed (.*) at", output), ["3 communicators from leaks"])

    def test_keep_going_collects_findings(self):
        jobs = [f"{MPIEXEC} -n 4 {MISUSES} {name}" for name in ("results_overlap", "displacements_overlap")]
        results = self.script(f"{jobs[0]}; sleep 0.6; {jobs[1]}; echo finished", status=1, options=["--keep-going"])
        self.assertEqual(results.printed, "finished\n")
        self.assertIn("overlaps the receive buffer of a pending", results.output)
        self.assertIn("make receive blocks 2 and 0 overlap", results.output)


if __name__ == "__main__":
    unittest.main()
