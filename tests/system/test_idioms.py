"""Each idiom catches a fault that no other case does, and none is a false alarm."""

import unittest

from system import BUILD, COLLCHECK, SystemTest

PICKY = ("--preload", str(BUILD / "tests/libpicky.so"))
ALLGATHER = "matched/allgather/np2/i32/n5"

# In the order of the bits that tests/preloads/picky.c writes to the output.
MARKED = {
    "ignored_junk": f"{ALLGATHER}/inplace",
    "bottom": ALLGATHER,
    "one_item": ALLGATHER,
    "nested_types": ALLGATHER,
    "backwards": ALLGATHER,
    "packed_data": ALLGATHER,
    "freed_types": f"{ALLGATHER}/nonblocking",
    "freed_comm": f"{ALLGATHER}/nonblocking",
    "other_completion": f"{ALLGATHER}/nonblocking",
    "mixed_forms": ALLGATHER,
    "threads": ALLGATHER,
    "remapped": ALLGATHER,
    "changing_counts": ALLGATHER,
    "new_comms": ALLGATHER,
    "same_inputs": ALLGATHER,
    "long_run": ALLGATHER,
}
EMPTY = {
    "empty_types": "matched/allreduce/np2/i32/user_sum/n0/witness",
    "mixed_empties": "matched/alltoallw/np2/i32/n0",
    "null_buffers": "matched/allgather/np2/i32/n0",
}
CALLS = {**MARKED, **EMPTY, "pending_receive": ALLGATHER}
PLAIN = sorted(set(CALLS.values()))
IDS = {idiom: f"{call}/idiom={idiom}" for idiom, call in CALLS.items()}


class Idioms(SystemTest):
    def run_cases(self, ids, *words, status):
        return self.collcheck("--case", "@" + self.write("ids", "\n".join(ids)), *words, status=status)

    def test_every_idiom_has_a_fault(self):
        listed = self.execute(COLLCHECK, "list", "idioms", status=0)
        names = {line.split()[0] for line in listed.splitlines() if line.strip()}
        # test_torch.py has the faults of these.
        of_tensors = {"tensor_lists", "coalesced", "strided_view", "transposed_view", "expanded_view"}
        self.assertEqual(names, {"none", *CALLS, *of_tensors})

    def test_the_library_passes(self):
        results = self.run_cases(IDS.values(), status=0)
        self.assertEqual({case["idiom"] for case in results.having(verdict="pass")}, set(CALLS))
        self.assertGreater(results.having(idiom="long_run")[0]["judged"], 65536 * 2 * 10)

    def test_each_fault_is_caught_by_its_idiom_alone(self):
        results = self.run_cases([*PLAIN, *IDS.values()], *PICKY, status=1)
        self.assertEqual([case["id"] for case in results.having(verdict="pass")], [*PLAIN, IDS["pending_receive"]])
        failed = {case["idiom"]: case for case in results.having(verdict="fail")}
        self.assertEqual(
            {idiom: failed[idiom]["observed"] for idiom in MARKED},
            {idiom: str(1 << bit) for bit, idiom in enumerate(MARKED)},
        )
        self.assertEqual([failed[idiom]["kind"] for idiom in EMPTY], ["overrun", "overrun", "error"])
        self.assertIn("In this case the buffers are MPI_BOTTOM", failed["bottom"]["message"])
        self.assertIn("call 3 has a count of 2", failed["changing_counts"]["message"])

    def test_messages_on_the_programs_communicator_are_caught(self):
        words = ("--preload", BUILD / "tests/libunshielded.so", "--timeout", "1")
        results = self.run_cases([ALLGATHER, IDS["pending_receive"]], *words, status=1)
        self.assertEqual([case["verdict"] for case in results.cases], ["pass", "fail"])

    def test_only_threads_share_their_job(self):
        ids = [IDS["threads"], IDS["bottom"], f"{ALLGATHER}/inplace/idiom=threads", ALLGATHER]
        failed = self.run_cases(ids, *PICKY, status=1).having(idiom="threads")[-1]
        again = self.rerun(failed["rerun_with_history"], status=1)
        self.assertEqual([case["id"] for case in again.cases], ids[::2])

    def test_a_backend_skips_the_idioms_that_it_lacks(self):
        call = "matched/allreduce/np3/f32/sum/n100/random"
        idioms = ("mixed_forms", "remapped", "changing_counts", "new_comms", "same_inputs", "threads")
        results = self.run_cases([f"{call}/idiom={idiom}" for idiom in idioms], "--schedule", "ring", status=0)
        self.assertEqual([case["verdict"] for case in results.cases], ["pass"] * 5 + ["skip"])
        self.assertEqual(results.cases[-1]["reason"], "the backend has no idiom threads")

    def test_an_illegal_call_is_refused(self):
        for case, reason in (
            ("matched/allreduce/np2/f32/sum/n5/random/idiom=one_item", "needs a user op"),
            ("matched/allreduce/np2/f32/user_sum/n5/random/idiom=bottom", "does not apply to the collective"),
            (f"{ALLGATHER}/persistent/idiom=freed_types", "does not apply to this form"),
            (f"{ALLGATHER}/shape=vector_to_plain/idiom=backwards", "one shape on both sides"),
        ):
            self.assertIn(reason, self.run_cases([case], status=2).output)


if __name__ == "__main__":
    unittest.main()
