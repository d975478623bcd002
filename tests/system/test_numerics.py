"""A pass needs a bound that could have failed, and legal arithmetic raises no alarm."""

import platform
import random
import struct
import unittest

from system import BUILD, SystemTest, plant


def preload(name, **variables):
    settings = [word for key, value in variables.items() for word in ("--env", f"{key}={value}")]
    return ("--preload", str(BUILD / f"tests/lib{name}.so"), *settings)


def e5m2(value):
    """The upper half of an f16."""
    return struct.pack("<e", value)[1:]


class WideBounds(SystemTest):
    def data(self, ranks, type_name, element):
        for rank in range(ranks):
            self.write(f"e{rank}.bin", b"".join(element(rank, index) for index in range(100)))
        return ("--collective", "allreduce", "--op", "sum", "--type", type_name, "--data", "e{rank}.bin")

    def test_the_orders_of_twelve_fp8_terms_tell_a_sum_from_a_constant(self):
        draw = random.Random(1)
        words = self.data(12, "e5m2", lambda rank, index: e5m2(draw.gauss(0, 1)))
        for case in self.collcheck(*words, status=0).cases:
            self.assertTrue(case["judged"] and case["unjudged"], case)
        results = self.collcheck(*words, *preload("unrelated", OUTPUT_BYTE=1), status=1)
        self.assertIn("rounding can only", results.output)
        self.assertFalse(results.having(verdict="pass") or results.having(cause="missing-rank"))

    def test_nothing_judged_is_no_pass(self):
        terms = (2.0**60, 1, -(2.0**60))
        words = self.data(3, "f64", lambda rank, index: struct.pack("<d", terms[rank] * (index + 1)))
        for case in self.collcheck(*words, *preload("unrelated", OUTPUT_BYTE=0), status=3).cases:
            self.assertEqual((case["verdict"], case["judged"]), ("skip", 0))

    def test_a_case_with_a_finding_makes_no_further_calls(self):
        results = self.collcheck(
            "--case", "matched/allreduce/np5/f32/prod/n3/special", *preload("spoiling", SPOILED=1), status=1
        )
        self.assertEqual(results.cases[0]["entered"], {"libspoiling.so": 2 * 5})

    def test_a_few_judged_elements_that_agree_with_a_constant_are_no_pass(self):
        terms = (2.0**60, 1, -(2.0**60))
        words = self.data(3, "f32", lambda rank, index: struct.pack("<f", terms[rank] * max(index - 40, 0)))
        zeros = preload("unrelated", OUTPUT_BYTE=0)
        for case in self.collcheck(*words, *zeros, status=3).cases:
            self.assertTrue(case["judged"] and "all the same" in case["reason"], case)

    def test_an_audit_of_such_data_adds_a_witness(self):
        terms = (2.0**60, 1, -(2.0**60))
        data = self.data(3, "f32", lambda rank, index: struct.pack("<f", terms[rank] * index))
        for extra, status, verdict in (((), 0, "pass"), (preload("unrelated", OUTPUT_BYTE=0), 1, "fail")):
            results = self.collcheck(*data, "--only", "position,accuracy", *extra, status=status, command="audit")
            self.assertEqual(
                {case["situation"]: case["verdict"] for case in results.cases},
                {"position": verdict, "accuracy": "skip"},
            )

    def test_one_input_is_no_pass_even_where_it_outweighs_the_others(self):
        words = self.data(3, "f32", lambda rank, index: struct.pack("<f", 2.0 ** (index - 24 * bool(rank))))
        for case in self.collcheck(*words, *preload("unrelated"), status=3).cases:
            self.assertIn("one rank's input", case["reason"])


class FloatingPointModes(SystemTest):
    ALL = "upward,flush,single,traps"

    def audit(self, *words, status=0):
        return self.collcheck("--np", "3", "--count", "256", *words, status=status, command="audit")

    def test_an_audit_finds_the_same_whatever_modes_are_left(self):
        def findings(results):
            fields = ("verdict", "digest", "trees", "subnormals", "outcome", "worst_ulps", "changed_share")
            return {case["id"]: [case.get(field) for field in fields] for case in results.cases}

        words = ("--only", "order,accuracy,rank_count,position")
        plain = findings(self.audit(*words))
        for modes in ("upward", self.ALL):
            self.assertEqual(findings(self.audit(*words, *preload("untidy", MODES=modes))), plain)

    def test_other_scenarios_do_not_inherit_them(self):
        self.collcheck(
            "--np",
            "3",
            "--scenario",
            "matched,training,membership,completion",
            "--collective",
            "allreduce",
            "--form",
            "blocking",
            "--op",
            "sum",
            "--type",
            "f32,long_double",
            "--count",
            "100",
            *preload("untidy", MODES=self.ALL),
            status=0,
        )

    def test_collchecks_own_arithmetic_does_not_either(self):
        untidy = preload("untidy", MODES=self.ALL + ",always")
        beside = ("--preload-tool", *untidy[1:])
        for words in (
            ("--type", "bf16,e4m3", "--op", "sum", *untidy),
            ("--type", "f32", "--op", "user_sum", *untidy),
            ("--type", "f32,f64", "--backend", "reproducible", *beside),
        ):
            self.collcheck(
                "--np",
                "2",
                "--collective",
                "allreduce",
                "--form",
                "blocking",
                *words,
                "--count",
                "100",
                "--mode",
                "exact",
                status=0,
            )
        self.collcheck(
            "--schedule",
            "ring",
            "--case",
            "matched/allreduce/np3/f32/sum/n100/wide",
            "--mode",
            "bitwise",
            *beside,
            status=0,
        )

    def test_a_library_that_computes_in_them_is_caught(self):
        for modes in ("upward", "flush") if platform.machine() == "x86_64" else ("upward",):
            self.collcheck(
                "--case",
                "matched/allreduce/np2/f32/sum/n999/wide",
                *preload("untidy", MODES=modes + ",always"),
                status=1,
            )

    def test_so_is_a_plugin(self):
        words = (
            "--backend",
            f"plugin:{BUILD}/tests/librounding_plugin.so",
            "--mode",
            "exact",
            "--case",
            "matched/allreduce/np2/f32/sum/n99/random",
        )
        self.collcheck(*words, status=0)
        self.collcheck(*words, "--env", "PLUGIN_ADDS=1", status=1)


class SignOfZero(SystemTest):
    def test_an_accumulator_may_start_at_plus_zero(self):
        words = (
            "--np",
            "1,3",
            "--collective",
            "allreduce,scan",
            "--form",
            "blocking",
            "--op",
            "sum",
            "--type",
            "f32,complex_f32",
            "--inputs",
            "special",
            "--count",
            "100",
            *preload("plus_zero"),
        )
        for mode in ("tolerance", "bitwise"):
            self.collcheck(*words, "--mode", mode, status=0)

    def test_and_it_has_a_tree(self):
        results = self.collcheck(
            "--np",
            "3",
            "--count",
            "100",
            "--inputs",
            "special",
            "--only",
            "order,accuracy",
            *preload("plus_zero"),
            status=0,
            command="audit",
        )
        self.assertEqual({case["order"] for case in results.having(situation="order")}, {"trees"})

    def test_but_its_result_is_not_correctly_rounded(self):
        results = self.collcheck(
            "--case",
            "matched/scan/np2/f32/sum/n100/special",
            "--mode",
            "exact",
            *plant("scan_starts_from_plus_zero"),
            status=1,
        )
        self.assertIn("signed-zero", results.cases[0]["causes"])


if __name__ == "__main__":
    unittest.main()
