"""`collcheck watch` on topologies, intercommunicators, sessions, and the rarer counts and types."""

import unittest

from system import BUILD
from test_watch import WatchTest

NEIGHBOURS, INTERCOMMS, SESSIONS, DATATYPES = (
    str(BUILD / "tests" / name) for name in ("neighbours", "intercomms", "sessions", "datatypes")
)


class Subjects(WatchTest):
    def check(self, program, least_calls):
        """With digests, every call's buffers are read too."""
        results = self.mpi(program, "legal", status=0, options=["--digests"])
        self.assertGreaterEqual(results.case["matched_calls"], least_calls)
        self.assertEqual(results.case["digests"], results.case["digests_due"])
        self.assertNotIn("Not checked", results.output)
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


if __name__ == "__main__":
    unittest.main()
