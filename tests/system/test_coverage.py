"""The sweep covers what it promises whatever the options, and says what it did not cover."""

import itertools
import json
import unittest

from recount import recount
from system import BUILD, COLLCHECK, THOROUGH, SystemTest

BCAST = ("--collective", "bcast", "--np", "2,3", "--largest", "1M", "--idiom", "none")
SMALL = (*BCAST, "--type", "f32,i8", "--count", "5,100")
TRAITS = ("np", "form", "comm", "root", "misaligned", "shape", "type", "count")


def coverage(results):
    return results.records[-1]["coverage"][0]


class Coverage(SystemTest):
    def defects(self, when):
        library = self.library()
        entry = {"id": "ours", "library": library["name"], "versions": library["version"], "when": when}
        entry |= {"corrupts_memory": True, "reason": "It is planted."}
        return "--known-defects", self.write("defects.yaml", json.dumps({"format": 1, "defects": [entry]}))

    def test_each_strength_is_what_a_recount_finds(self):
        for strength in (2, 4) if THOROUGH else (2,):
            with self.subTest(strength):
                results = self.collcheck(*BCAST, "--strength", str(strength), status=0)
                valid, missing, _ = recount(results.cases, (2, 3), ["bcast"], strength)
                above, missing_above, _ = recount(results.cases, (2, 3), ["bcast"], strength + 1)
                said = coverage(results)
                self.assertEqual((missing, said["covered"], said["strength_reached"]), (set(), valid, strength))
                self.assertEqual((said["next_combinations"], said["next_covered"]), (above, above - len(missing_above)))
                self.assertTrue(missing_above)
                self.assertIn(f"COVER Strength {strength}: 100% of the {valid} combinations", results.output)

    def test_a_defect_costs_only_the_combinations_that_it_rules_out(self):
        clean = self.collcheck(*BCAST, status=0)
        results = self.collcheck(*BCAST, *self.defects({"form": "persistent", "misaligned": True}), status=0)
        _, missing, _ = recount(results.cases, (2, 3), ["bcast"])

        self.assertEqual(
            {tuple(part for part in values[1:] if part[0] in ("form", "misaligned")) for values in missing},
            {(("form", "persistent"), ("misaligned", True))},
        )
        self.assertEqual(coverage(results)["left_out"], [{"defect": "ours", "combinations": len(missing)}])
        self.assertIn(f"{len(missing)} that known defects rule out", " ".join(results.output.split()))
        self.assertIn("the known defect ours", (results.folder / "report.html").read_text())
        # The cases that make up for it go when it is fixed, and that is no regression.
        own = {case["id"] for case in results.cases} - {case["id"] for case in clean.cases}
        self.assertTrue(own)
        self.assertEqual(own, {case["id"] for case in results.having(avoids_defect=True)})
        self.assertIn("PASSED", self.execute(COLLCHECK, "compare", results.folder, clean.folder, status=0))

    def test_an_idiom_that_a_defect_rules_out_is_named(self):
        words = ("--collective", "bcast,scatter", "--np", "2", "--type", "f32", "--strength", "1", "--largest", "1K")
        results = self.collcheck(*words, *self.defects({"idiom": "remapped", "collective": "scatter"}), status=0)
        self.assertIn(
            {"idiom": "remapped", "defect": "ours", "collectives": ["scatter"]}, coverage(results)["idioms_left_out"]
        )
        self.assertRegex(" ".join(results.output.split()), "Left out: .*the idioms? .*remapped")
        self.assertIn("the idiom remapped in scatter", (results.folder / "report.html").read_text())

    def test_an_option_without_effect_is_named(self):
        self.assertIn("--largest has no effect", self.collcheck(*SMALL, status=0).output)
        words = ("--scenario", "completion", "--collective", "bcast", "--np", "2", "--strength", "2")
        self.assertIn("--strength has no effect", self.collcheck(*words, status=0).output)

    def test_narrowing_keeps_the_guarantee(self):
        results = self.collcheck(
            *SMALL, "--without", "comm=world,split,inter,inter_split,session,shape=plain,root=2,np=2", status=0
        )
        values = {trait: {case[trait] for case in results.cases} for trait in TRAITS}
        self.assertEqual([len(values[trait]) for trait in TRAITS], [1, 3, 2, 2, 2, 8, 2, 2])
        for traits in itertools.combinations(TRAITS, 3):
            made = {tuple(case[trait] for trait in traits) for case in results.cases}
            self.assertEqual(made, set(itertools.product(*(values[trait] for trait in traits))), traits)
        self.assertLessEqual({"comm", "shape", "root", "np", "type", "count"}, set(coverage(results)["narrowed"]))

    def test_the_ladder_takes_the_values_that_are_left(self):
        ids = self.execute(COLLCHECK, "list", "cases", *BCAST, "--without", "comm=world,shape=plain", status=0).split()
        counts = [int(case.split("/")[4][1:]) for case in ids if "/np3/f32/" in case and "shape=contiguous" in case]
        self.assertGreaterEqual(12 * max(counts), 1 << 20)

    def test_the_users_large_blocks_are_crossed_in_pairs(self):
        results = self.collcheck(*BCAST, "--type", "f32,f64", "--count", "70000", status=0)
        said = coverage(results)
        self.assertEqual((said["strength"], said["strength_reached"]), (3, 2))
        self.assertIn("over 256 KiB", said["left_out"][0]["reason"])

    def test_a_resumed_run_counts_its_earlier_cases(self):
        whole = self.collcheck(*SMALL, status=0)
        path = whole.folder / "results.jsonl"
        path.write_text("".join(path.read_text().splitlines(keepends=True)[:30]))
        self.execute(COLLCHECK, "run", "--resume", whole.folder, status=0)
        self.assertEqual(json.loads(path.read_text().splitlines()[-1])["coverage"], [coverage(whole)])

    def test_a_part_of_a_run_claims_no_more_than_it_covered(self):
        shard = self.collcheck(*SMALL, "--shard", "1/2", status=0)
        self.assertNotIn("covered", coverage(shard))
        window = ("--preload", BUILD / "tests/libwindowed.so", "--env", "WINDOW_TO=9999")
        stopped = self.collcheck("--collective", "allreduce", "--np", "3", "--fail-fast", *window, status=1)
        self.assertEqual(coverage(stopped)["strength_reached"], 0)
        self.assertEqual(coverage(stopped)["left_out"][-1]["reason"], "the run ended before their cases")
        self.assertNotIn("COVER", self.collcheck("--case", "matched/barrier/np1", status=0).output)

    def test_too_many_cases_are_refused(self):
        self.assertIn("lower --strength", self.execute(COLLCHECK, "list", "cases", "--strength", "6", status=2))


class Ladder(SystemTest):
    def test_no_window_of_sizes_is_missed(self):
        for window in (
            ("FROM=600000", "TO=900001"),
            ("FROM=8388608", "TO=12582913"),
            ("FROM=1000000", "TO=5100000", "MAX=1"),
        ):
            with self.subTest(window):
                settings = [word for setting in window for word in ("--env", "WINDOW_" + setting)]
                options = ("--collective", "allreduce", "--np", "3", "--type", "f32", "--strength", "1", "--fail-fast")
                self.collcheck(*options, "--preload", BUILD / "tests/libwindowed.so", *settings, status=1)


class Gate(SystemTest):
    def listed(self, *words):
        return self.execute(COLLCHECK, "run", "gate", "--dry-run", *words, status=0).split()

    def test_it_makes_a_hundred_large_allreduces(self):
        self.assertGreaterEqual(20 * len(self.listed("--job", "large")), 100)

    def test_each_algorithm_is_crossed_in_full(self):
        made = set()
        for case in self.listed("--job", "algorithms", "--collective", "allreduce"):
            _, _, ranks, element, op, count, *rest = case.split("/")
            count, ranks = int(count[1:]), int(ranks[2:])
            size = sum(
                (count > 0, count >= ranks, count * int(element[1:]) > 8 << 10, count * int(element[1:]) >= 8 << 16)
            )
            if op == "sum":
                algorithm = next(part for part in rest if part.startswith("alg="))
                made.add(
                    (
                        algorithm,
                        "blocking" if not {"nonblocking", "persistent"} & set(rest) else "other",
                        "inplace" in rest,
                        ranks,
                        element,
                        size,
                    )
                )
        algorithms = {parts[:2] for parts in made}
        self.assertGreaterEqual(len(algorithms), 6)
        for algorithm, rest in itertools.product(
            algorithms, itertools.product((False, True), range(2, 9), ("f32", "f64"), range(5))
        ):
            self.assertIn((*algorithm, *rest), made)

    def test_an_entry_that_the_backend_cannot_run_is_left_out(self):
        words = ("gate", "--job", "algorithms,large", "--schedule", "ring", "--count", "8", "--repeat", "1")
        results = self.collcheck(*words, status=0)
        self.assertEqual({case["job"] for case in results.cases}, {"large"})
        self.assertIn("The entry algorithms was left out: --algorithm forces", results.output)
        self.collcheck("--schedule", "ring", "--algorithm", "all", "--optional", status=2)

    def test_it_takes_a_schedule_with_its_own_ranks_and_collective(self):
        self.execute(
            COLLCHECK, "prove", "ring", "--collective", "allgather", "--np", "2", "--msccl", "ring.xml", status=0
        )
        results = self.collcheck(
            "gate", "--schedule", "ring.xml", "--type", "f32", "--largest", "1K", "--job", "sweep,large", status=0
        )
        self.assertEqual({case["job"] for case in results.cases}, {"sweep"})
        self.assertIn("entry large: --np", " ".join(results.output.split()))

    def test_optional_hides_no_slip(self):
        suite = "jobs:\n  - {name: a, case: matched/barrier/np1}\n  - {name: b, optional: true, np: 2, %s}\n"
        self.collcheck(self.write("op.yaml", suite % "op: band, type: f32"), status=2)
        results = self.collcheck(self.write("name.yaml", suite % "algorithm: binomal"), status=0)
        self.assertIn("did you mean 'binomial'", " ".join(results.output.split()))


if __name__ == "__main__":
    unittest.main()
