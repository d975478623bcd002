"""A failure becomes a minimal case and a measured trigger, and one bug one group."""

import random
import re
import unittest
from pathlib import Path

from system import BUILD, COLLCHECK, SANITIZED, THOROUGH, SystemTest, plant

BLOCKING_REDUCE = "reduce nonblocking=0 least_bytes=2052"


def conditional(*bugs):
    return ["--preload", BUILD / "tests/libconditional.so", "--env", "CONDITIONS=" + ";".join(bugs)]


def fragile(how):
    return ["--preload", BUILD / "tests/libfragile.so", "--env", f"FRAGILE={how}"]


def cases(*ids):
    return [f"--case=matched/{case}" for case in ids]


def needs(record):
    return set(record["trigger"]["text"].removeprefix("needs ").partition(";")[0].split(", "))


def generate(seed):
    """Returns a bug for the preload, and the conditions that its trigger must have."""
    draw = random.Random(seed)
    collective = ("reduce", "bcast", "allreduce", "allgather")[seed % 4]
    ranks, size = draw.randint(3, 4), int(2 ** draw.uniform(6, 17))
    choices = [
        draw.choice([("nonblocking=0", "form blocking"), ("nonblocking=1", "form nonblocking")]),
        (f"least_ranks={ranks}", f"{ranks} ranks or more (tried up to 8)"),
        draw.choice(
            [(f"least_bytes={size}", f"{size:,} bytes or more"), (f"most_bytes={size}", f"{size:,} bytes or less")]
        ),
    ]
    if collective != "bcast":
        choices.append(draw.choice([("in_place=1", "in place"), ("in_place=0", "not in place")]))
    if collective in ("bcast", "reduce"):
        choices.append(draw.choice([("root_is_0=1", "root 0"), ("root_is_0=0", "root not 0")]))
    if "reduce" in collective:
        choices.append(("op_is_max=1", "op max"))
    chosen = dict(draw.sample(choices, 1 + seed % 3))
    conditions = {collective, *chosen.values()}
    # What the preload itself leaves alone.
    if not any(name.startswith("nonblocking") for name in chosen):
        conditions.add("form blocking or nonblocking")
    if "in_place=1" not in chosen:
        conditions.add("communicator not inter or inter_split")
    if "op_is_max=1" in chosen:
        conditions.add("type not e5m2 or e4m3 or bf16 or f16")
    if collective == "bcast" and not any(name.startswith("least_ranks") for name in chosen):
        conditions |= set() if "root_is_0=0" in chosen else {"2 ranks or more (tried up to 8)"}
    return " ".join([collective, *chosen]), conditions


class BugTest(SystemTest):
    cuts_down = True

    def explain(self, *words, seconds=120):
        results = self.collcheck(*words, "--cut-down", str(seconds), status=1)
        return results, [case for case in results.cases if "trigger" in case]

    def sweep(self, collective, *bugs):
        return self.explain(
            "--collective", collective, "--np", "2,4", "--strength", "2", "--largest", "1M", *conditional(*bugs)
        )

    def headings(self, results):
        return re.findall(r"^FAIL  (.*): \d+ cases?$", results.output, re.MULTILINE)


class Triggers(BugTest):
    @unittest.skipUnless(THOROUGH, "unit/test_triggers has generated bugs too, and needs no ranks")
    def test_a_generated_bug_has_its_own_trigger_and_one_group(self):
        for seed in range(4 if SANITIZED else 30):
            bug, conditions = generate(seed)
            with self.subTest(bug):
                results, found = self.sweep(bug.split()[0], bug)
                self.assertEqual(len(self.headings(results)), 1, results.output)
                self.assertEqual({re.sub(r" \(\d+ of \d+ tried\)", "", need) for need in needs(found[0])}, conditions)

    @unittest.skipUnless(THOROUGH, "unit/test_triggers tells two bugs apart too, and needs no ranks")
    def test_two_bugs_at_once_give_two(self):
        results, found = self.sweep("reduce", "reduce nonblocking=1", BLOCKING_REDUCE)
        self.assertEqual(len(self.headings(results)), 2, results.output)
        self.assertEqual({case["bug"] for case in results.having(verdict="fail")}, {case["bug"] for case in found})
        self.assertEqual(
            {case["minimal_case"] for case in found},
            {
                "matched/reduce/np1/f32/sum/n1/witness/root0/nonblocking",
                "matched/reduce/np1/f32/sum/n513/witness/root0",
            },
        )
        # Stored results give the same groups.
        report = self.execute(COLLCHECK, "report", results.folder, status=1)
        self.assertEqual(report.count("\n  trigger "), 2)

    def test_the_entry_excuses_a_small_call_beside_another_but_not_that_other(self):
        _, (case,) = self.explain(*cases("allreduce/np1/f32/sum/n9/witness"), *conditional("allreduce"), seconds=14)
        entry = self.write("entry.yaml", re.sub(r".*environment:.*\n", "", Path(case["defect_entry"]).read_text()))
        mixed = (*cases("bcast/np2/f32/n4/root0/idiom=mixed_forms"), "--known-defects", entry)
        self.assertEqual(self.collcheck(*mixed, *conditional("allreduce"), status=0).cases[0]["verdict"], "known")
        self.collcheck(*mixed, *conditional("bcast"), status=1)

    def test_every_parameter_is_shrunk(self):
        odd = "allreduce/np7/u16/max/n50000/random/inplace/comm=rotated/misaligned/once"
        results, (case,) = self.explain(*cases(odd), *plant("allreduce_loses_last_rank"))
        self.assertEqual(case["minimal_case"], "matched/allreduce/np3/f32/sum/n513/witness")
        self.assertLessEqual({"2,049 bytes or more", "3 or 5 or 6 or 7 ranks (tried up to 8)"}, needs(case))
        self.assertEqual(self.headings(results), ["wrong-result (missing-rank) in allreduce"])
        self.assertEqual(self.rerun(case["minimal_rerun"], status=1).cases[0]["cause"], "missing-rank")


class SizeRules(BugTest):
    def trigger_of(self, condition):
        """The sweep has two types, and a count that the analysis of its first failure does not try."""
        call = ("--collective", "allreduce", "--np", "1", "--type", "f32,i8", "--op", "sum", "--form", "blocking")
        bug = conditional(f"allreduce least_bytes=1024 {condition}")
        results, (case,) = self.explain(*call, "--count", "599,9600", "--without", "np=2-8", *bug)
        self.assertEqual({failure["bug"] for failure in results.having(verdict="fail")}, {case["bug"]})
        self.assertNotRegex(", ".join(needs(case)), "or less|multiple|type")
        return needs(case)

    def test_a_long_period_is_found(self):
        self.assertIn(
            "a count of 599 to 601 modulo 600 (with 4-byte items on 1 rank)", self.trigger_of("near_multiple_of=600")
        )

    def test_a_rule_that_fresh_counts_break_is_not_stated(self):
        self.assertIn(
            "certain counts (such as 599 or 1,199 or 2,399 or 4,799)", self.trigger_of("near_power_of_2_times=600")
        )


class Recurrence(BugTest):
    FILLERS = tuple(f"bcast/np2/f32/n{count}/root0" for count in range(1, 21))

    @unittest.skipUnless(THOROUGH, "each of its variants takes a launch")
    def test_the_shortest_history_is_found(self):
        ids = ["gather/np2/i16/n70/root1/misaligned", *self.FILLERS, "allreduce/np2/f32/max/n9/random/inplace"]
        _, (case,) = self.explain(*cases(*ids), *fragile("after_gather"), seconds=60)
        self.assertEqual(len(self.rerun(case["rerun"], status=1).cases), 2)
        self.rerun(case["minimal_rerun"], status=1)
        self.assertEqual(case["minimal_history"], ["matched/gather/np1/f32/n5/root0"])
        self.assertEqual(case["minimal_case"], "matched/allreduce/np1/f32/sum/n1/witness")

    def test_damage_that_lasts_is_not_taken_for_a_failure_without_history(self):
        ids = ("gather/np1/f32/n5/root0", "allreduce/np1/f32/sum/n1/witness")
        _, (case,) = self.explain(*cases(*ids), *fragile("after_gather"), seconds=8)
        self.assertEqual(case["minimal_history"], [f"matched/{ids[0]}"])
        self.assertIn("the earlier calls", Path(case["bug_report"]).read_text())

    def test_a_failure_of_a_jobs_first_calls_gets_no_false_conditions(self):
        _, (case,) = self.explain(*cases("allreduce/np1/f32/sum/n2/witness"), *fragile("first_calls"), seconds=10)
        self.assertEqual(case["minimal_case"], "matched/allreduce/np1/f32/sum/n1/witness")
        self.assertNotRegex(" ".join(needs(case)), "bytes|items|count|place|align|rank")
        self.assertNotIn("recurrence", case)

    def test_a_failure_that_shows_now_and_then_gets_its_rate(self):
        many = ("--collective", "allreduce", "--np", "1", "--type", "f32", "--op", "sum", "--form", "blocking")
        counts = ("--count", ",".join(map(str, range(1, 80))))
        results, (case,) = self.explain(*many, *counts, "--without", "np=3,4,5,6,7,8", *fragile("now_and_then"))
        # Each of a case's two calls fails 5 times in 256.
        self.assertTrue(0.005 < case["recurrence"]["failures"] / case["recurrence"]["runs"] < 0.1, case["recurrence"])
        self.assertRegex(results.output, r"rate +the example failed in \d+ of \d+ runs")
        self.assertRegex(case["minimal_rerun"], r"/n1/.* --repeat \d\d+$")


class Hangs(BugTest):
    def test_the_function_heads_the_group(self):
        self.cuts_down = False
        for words, function in (
            ([*cases("bcast/np2/f32/n1/root0/comm=reversed"), *fragile("create_group")], "MPI_Comm_create_group"),
            ([*cases("bcast/np2/f32/n9000/root1/comm=reversed"), *plant("bcast_hangs_when_reordered")], "MPI_Bcast"),
        ):
            results = self.collcheck(*words, "--timeout", "1", status=1)
            self.assertEqual(self.headings(results), [f"hang in {function}"])

    @unittest.skipUnless(THOROUGH, "each of its variants waits for a deadline")
    def test_a_hang_at_shutdown_is_put_down_to_a_case_within_the_time(self):
        ids = ["bcast/np1/f32/n1/root0", "gather/np1/f32/n6/root0", "bcast/np1/f32/n2/root0"]
        results, (case,) = self.explain(*cases(*ids), *fragile("finalize_after_gather"), seconds=20)
        self.assertEqual(self.headings(results), ["hang in MPI_Finalize"])
        self.assertEqual((case["minimal_case"], case.get("minimal_history")), ("matched/gather/np1/f32/n5/root0", None))


if __name__ == "__main__":
    unittest.main()
