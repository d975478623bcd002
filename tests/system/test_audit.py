"""`collcheck audit`: each factor has a library that depends on it, and the remedy depends on none."""

import json
import os
import shutil
import struct
import unittest

from system import BUILD, COLLCHECK, LAUNCH, THOROUGH, SystemTest, plant

QUICK = ("--np", "4", "--count", "500", "--trials", "12")


def caprice(name):
    return ["--preload", str(BUILD / "tests/libcapricious.so"), "--env", "CAPRICE=" + name]


def outcomes(results):
    return {case["situation"]: case["outcome"] for case in results.cases if "outcome" in case}


class AuditTest(SystemTest):
    def audit(self, *words, status=0):
        return self.collcheck(*words, status=status, command="audit")


class Factors(AuditTest):
    def test_arrival_order_fails_by_default(self):
        results = self.audit(*QUICK, *caprice("arrival"), "--only", "arrival,order", status=1)
        self.assertEqual(results.having(situation="arrival")[0]["kind"], "not-repeatable")
        self.assertIn("Running the same program again can give other bits", results.output)

    def test_a_write_outside_the_buffer_fails(self):
        results = self.audit(
            *QUICK, "--collective", "reduce", "--only", "position", *plant("reduce_writes_non_root_buffer"), status=1
        )
        self.assertEqual([case["kind"] for case in results.cases], ["overrun"])

    def test_the_fifth_call_is_named_and_blamed_on_nothing_else(self):
        results = self.audit(*QUICK, *caprice("fifth"), "--only", "repeat,position,in_place", status=1)
        (failure,) = results.having(verdict="fail")
        self.assertEqual(outcomes(results), {"repeat": "changed", "position": "same", "in_place": "same"})
        self.assertEqual(failure["witness"]["how"], "call 5 against call 1")
        self.assertTrue(0.1 < failure["changed_share"] < 0.9 and failure["largest_ulps"] >= 1)
        self.assertEqual(self.rerun(failure["rerun"], status=1).cases[0]["witness"], failure["witness"])

    def test_each_dependence_shows_in_its_own_row(self):
        for name, factor, status in (
            ("rank", "ranks", 1),
            ("alignment", "alignment", 0),
            ("in_place", "in_place", 0),
            ("communicator", "communicator", 0),
            ("launch", "relaunch", 1),
        ):
            with self.subTest(name):
                results = self.audit(
                    *QUICK,
                    *caprice(name),
                    "--env",
                    f"CAPRICE_FILE={self.folder}/launches",
                    "--only",
                    f"ranks,alignment,in_place,{factor}",
                    status=status,
                )
                self.assertEqual([key for key, outcome in outcomes(results).items() if outcome != "same"], [factor])
                self.assertGreater(results.having(situation=factor)[0]["changed_share"], 0.1)

    def test_a_required_factor_that_cannot_be_tried_gives_no_verdict(self):
        results = self.audit(*QUICK, "--collective", "scan", "--only", "alignment", "--require", "rank_order", status=3)
        self.assertIn("rank_order is required", results.output)
        self.execute(COLLCHECK, "report", results.folder, status=3)

    def test_a_study_that_the_options_rule_out_is_named(self):
        words = ("--np", "2", "--count", "8", "--op", "max", "--only", "position,accuracy")
        self.assertRegex(self.collcheck(*words, command="audit", status=0).output, "No case has the .* accuracy")

    def test_a_rank_count_without_the_root_is_no_trial(self):
        cases = (f"--case=audit/rank_count/reduce/np3/f32/sum/n100/random/root{root}" for root in (1, 2))
        results = self.collcheck(*cases, status=0)
        self.assertEqual(
            [(case["verdict"], case.get("trials")) for case in results.cases], [("pass", 1), ("skip", None)]
        )

    def test_a_wrong_result_fails_however_steady(self):
        results = self.audit(
            "--np", "3", "--count", "1000", *plant("allreduce_loses_last_rank"), "--only", "position", status=1
        )
        self.assertEqual(results.cases[0]["cause"], "missing-rank")


class Order(AuditTest):
    def test_arithmetic(self):
        wide, flush = (self.audit(*QUICK, *caprice(name), "--only", "order").cases[0] for name in ("wide", "flush"))
        self.assertEqual((wide["accumulator"], wide["accumulator_bits"], wide["subnormals"]), ("wider", 53, "kept"))
        self.assertEqual((flush["accumulator"], flush["accumulator_bits"], flush["subnormals"]), ("own", 24, "flushed"))
        for case in (wide, flush):
            self.assertEqual(
                (case["trees"], case["replay_misses"]), ([{"first": 0, "last": 499, "tree": "((0+1)+2)+3"}], 0)
            )

    def test_narrow_windows_of_sizes_are_found(self):
        for count in (5000, 8192):
            (case,) = self.audit("--np", "4", "--count", str(count), *caprice("windows"), "--only", "switches").cases
            self.assertEqual([order["from_count"] for order in case["switches"]], [1, 17, 27, 2100, 3201])
            self.assertEqual(case["searched_to_count"], count)

    def test_recovered_trees_are_the_proved_ones(self):
        for generator, collective in (
            ("ring", "reduce_scatter"),
            ("double_binary_tree", "allreduce"),
            ("binomial_tree", "reduce"),
        ):
            words = [generator, "--collective", collective, "--np", "5"]
            proof = json.loads(self.execute(COLLCHECK, "prove", *words, "--json", status=0))
            (case,) = self.audit("--schedule", *words, "--type", "bf16", "--count", "100", "--only", "order").cases
            self.assertEqual(
                [region["tree"] for region in case["trees"]], [region["tree"] for region in proof["trees"]]
            )

    def test_open_mpis_algorithms(self):
        if self.library()["name"] != "Open MPI":
            self.skipTest("the algorithms are Open MPI's")
        every = self.audit("--np", "5", "--count", "3,9000", "--algorithm", "all", "--only", "order")
        self.assertGreaterEqual(len(every.cases), 12)
        self.assertEqual({(case["order"], case["replay_misses"]) for case in every.cases}, {("trees", 0)})
        self.assertEqual(every.having(algorithm="basic_linear")[0]["trees"][0]["tree"], "0+(1+(2+(3+4)))")

        ring = self.audit(
            "--np",
            "5",
            "--count",
            "1000",
            "--algorithm",
            "ring",
            "--only",
            "switches,alignment",
            "--require",
            "position,size",
            status=1,
        )
        self.assertEqual(outcomes(ring), {"position": "changed", "size": "changed", "alignment": "same"})
        self.assertEqual(
            [(r["from_count"], r["distinct_trees"]) for r in ring.having(situation="switches")[0]["switches"]],
            [(1, 1), (5, 5)],
        )
        self.assertIn("gave way to", " ".join(ring.output.split()))

        others = self.audit("--np", "3", "--count", "999", "--only", "algorithm,rank_order,rank_count,buckets")
        self.assertEqual(outcomes(others)["algorithm"], "changed")
        self.assertEqual(outcomes(others)["rank_order"], "changed")


class Remedy(AuditTest):
    def test_no_factor_changes_it(self):
        ranks = "1,2,3,4,5,6,7,8" if THOROUGH else "5"
        results = self.audit(
            "--backend",
            "reproducible",
            "--np",
            ranks,
            "--collective",
            "allreduce,reduce_scatter",
            "--count",
            "700",
            "--trials",
            "8",
            "--require",
            "all",
        )
        self.assertEqual(set(outcomes(results).values()), {"same"})
        self.assertEqual(len(outcomes(results)), 14)
        self.assertLessEqual(max(case["worst_ulps"] for case in results.having(situation="accuracy")), 0.5)

    def test_it_is_exact(self):
        results = self.collcheck(
            "--backend", "reproducible", "--mode", "exact", "--np", "1,3", "--count", "0,2,1000", status=0
        )
        of_c = {"e5m2", "e4m3", "bf16", "f16", "f32", "f64"}
        of_fortran = {"real", "real4", "real8", "double_precision"}
        self.assertEqual({case["type"] for case in results.having(verdict="pass")}, of_c | of_fortran)

    def test_the_library(self):
        self.environment.update(LAUNCH, ASAN_OPTIONS="detect_leaks=0")
        launch = [os.environ["COLLCHECK_MPIEXEC"], "-n"]
        printed = {self.execute(*launch, ranks, BUILD / "tests/reproducible_sum", status=0) for ranks in ("1", "5")}
        self.assertEqual([len(lines.split()) for lines in printed], [4])
        self.execute(*launch, "3", BUILD / "tests/reproducible_edges", status=0)


def npy(values, descr="<f4", shape=None, code="f"):
    header = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape or (len(values),)}, }}\n".encode()
    return (
        b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + struct.pack(f"<{len(values)}{code}", *values)
    )


class OwnData(AuditTest):
    def files(self, *contents, name="g{rank}.npy"):
        for rank, content in enumerate(contents):
            (self.folder / name.format(rank=rank)).write_bytes(content)
        return ["--data", name]

    def test_the_witness_is_from_the_files(self):
        data = self.files(npy([3, 1e8]), npy([3, 1]), npy([3, -1e8]), npy([3, 1]))
        case = self.audit(*data, *caprice("fifth"), "--only", "repeat", status=1).cases[0]
        self.assertEqual(case["id"], "audit/repeat/allreduce/np4/f32/sum/n2/data")
        self.assertEqual((case["witness"]["index"], case["witness"]["before"], case["witness"]["after"]), (1, "1", "0"))
        self.rerun(case["rerun"], status=1)

    def test_run_takes_raw_bf16(self):
        data = self.files(
            *(struct.pack("<7H", *range(0x3F80 + rank, 0x3F87 + rank)) for rank in range(3)), name="g {rank}.bin"
        )
        results = self.collcheck(*data, "--type", "bf16", status=0)
        self.assertEqual(len({case["collective"] for case in results.having(verdict="pass", inputs="data", np=3)}), 6)

    def test_bad_files_are_named(self):
        good = npy([1, 2, 3, 4])
        for bad, words in (
            (good[:-2], "truncated"),
            (npy([1, 2, 3]), "shape (3)"),
            (npy([1, 2, 3, 4], shape=(2, 2)), "shape (2, 2)"),
            (npy([1, 2, 3, 4], "<f8", code="d"), "holds f64"),
            (good[:20], "cut off"),
            (b"", "empty"),
            (b"PK\3\4 zip", "archive"),
            (npy([1], "|O"), "dtype"),
            (npy([1, 2, 3, 4], "<V2", code="H"), "--type"),
        ):
            with self.subTest(words):
                output = self.execute(COLLCHECK, "audit", *self.files(good, bad), status=2)
                self.assertIn("g1.npy: ", output)
                self.assertIn(words, output)
        self.assertIn(
            "g2.npy: No such file", self.execute(COLLCHECK, "run", *self.files(good, good), "--np", "3", status=2)
        )


class Baselines(AuditTest):
    def test_compare_shows_both_trees(self):
        old, new = (
            self.audit("--schedule", name, *QUICK, "--only", "order,position").folder
            for name in ("binomial_tree", "ring")
        )
        self.execute(
            COLLCHECK, "compare", old, shutil.copytree(old, self.folder / "copy"), "--mode", "bitwise", status=0
        )
        self.execute(COLLCHECK, "compare", old, new, status=0)
        output = self.execute(COLLCHECK, "compare", old, new, "--mode", "bitwise", status=1)
        for words in (
            "layer name: binomial_tree -> ring",
            "elements 0-499: (0+1)+(2+3)",
            "elements 0-124: ",
            "Changed bits",
            "Factors that now change the bits",
        ):
            self.assertIn(words, output)
        self.assertIn("share the case", self.execute(COLLCHECK, "compare", old, f"{new},{old}", status=2))

    def test_another_order_is_no_loss_of_accuracy(self):
        old, new = (
            self.audit("--schedule", name, "--np", "4", "--type", "f32", "--only", "accuracy")
            for name in ("binomial_tree", "ring")
        )
        self.assertEqual(
            [results.having(inputs="cancelling")[0]["median_ulps"] > 100 for results in (old, new)], [False, True]
        )
        self.execute(COLLCHECK, "compare", old.folder, new.folder, status=0)

    def test_compare_pairs_forced_algorithms_and_sees_arithmetic(self):
        plain, flush, ring = (
            self.audit("--np", "3", "--count", "999", "--only", "order", *more).folder
            for more in ([], caprice("flush"), ["--algorithm", "ring"])
        )
        self.assertIn("subnormals flushed", self.execute(COLLCHECK, "compare", plain, flush, status=1))
        self.execute(COLLCHECK, "compare", plain, ring, status=0)
        self.assertIn(
            "elements 333-665: 0+(1+2)", self.execute(COLLCHECK, "compare", plain, ring, "--mode", "bitwise", status=1)
        )


if __name__ == "__main__":
    unittest.main()
