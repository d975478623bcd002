"""NCCL's listed defects and its saturating fp8, against the stand-in, which has each by release."""

import re
import unittest

from reproducers import REPRODUCERS, assert_reproduces, command_of
from system import COLLCHECK, PROGRAM_ASAN_OPTIONS, THOROUGH
from test_nccl import STAND_IN, NcclTest

AVERAGE, PREMUL_SUM, FP8 = (
    "nccl-lone-average-drops-tail",
    "nccl-lone-premul-sum-drops-tail",
    "nccl-lone-fp8-scaling-is-refused",
)
AFFECTED, TAIL_FIXED, ALL_FIXED = 22809, 22907, 23300


def cases(*ids):
    return [word for name in ids for word in ("--case", name if name.startswith("membership") else "matched/" + name)]


def defects(results):
    return [case.get("defect", case["verdict"]) for case in results.cases]


class Listed(NcclTest):
    def test_a_healthy_run_on_one_rank_shows_them(self):
        narrowed = () if THOROUGH else ("--collective", "allreduce", "--op", "avg,premul_sum")
        results = self.nccl("--np", "1", *narrowed, version=AFFECTED)
        self.assertEqual({case["defect"] for case in results.having(verdict="known")}, {AVERAGE, PREMUL_SUM, FP8})
        self.assertFalse(results.records[-1]["stale_defects"])
        self.assertIn("KNOWN 3 listed defects", results.output)

    def test_each_release_has_its_own(self):
        shown = cases(
            "allreduce/np1/f32/avg/n4097/random",
            "reduce/np1/i8/premul_sum/n16385/random/root0/persistent/inplace",
            "reduce_scatter/np1/e5m2/premul_sum/n9/random",
        )
        for version, expected in (
            (21803, ["pass", "pass", "skip"]),
            (21903, [AVERAGE, PREMUL_SUM, "skip"]),
            (22903, [AVERAGE, PREMUL_SUM, FP8]),
            (TAIL_FIXED, ["pass", "pass", FP8]),
            (ALL_FIXED, ["pass"] * 3),
        ):
            with self.subTest(version):
                self.assertEqual(defects(self.nccl(*shown, version=version)), expected)
        self.nccl(*shown, "--strict", version=AFFECTED, status=1)
        self.assertEqual(defects(self.nccl(*shown, "--mode", "bitwise", version=AFFECTED)), [AVERAGE, PREMUL_SUM, FP8])

    def test_calls_that_do_not_show_them_leave_no_entry_stale(self):
        results = self.nccl(
            *cases(
                "allreduce/np1/f32/avg/n5000/random",
                "allreduce/np1/f32/avg/n4097/random/inplace",
                "allreduce/np1/i32/avg/n4097/random",
                "allreduce/np1/i32/premul_sum/n4099/random",
                "allreduce/np1/e4m3/avg/n0/random",
            ),
            version=AFFECTED,
        )
        self.assertEqual((set(defects(results)), results.records[-1]["stale_defects"]), ({"pass"}, []))

    def test_a_rank_that_is_left_alone_meets_them(self):
        results = self.nccl(
            *cases(
                "allreduce/np3/e5m2/avg/n1000/random/comm=split",
                "allreduce/np3/e5m2/sum/n1000/random/comm=split",
                "allreduce/np3/f32/avg/n4097/random/comm=split",
                "membership/shrink/rank0/allreduce/np2/f32/avg/n4097/witness",
                "membership/merge/rank0/allreduce/np3/i32/premul_sum/n4097/witness",
                "membership/shrink/rank0/allreduce/np3/f32/avg/n4097/witness",
            ),
            version=AFFECTED,
        )
        self.assertEqual(defects(results), [FP8, "pass", AVERAGE, AVERAGE, PREMUL_SUM, "pass"])
        killed = self.nccl("--np", "2", "--inject", "kill:rank=1,call=2", "--count", "9")
        self.assertEqual([case["smallest_comm"] for case in killed.cases], [1])

    def test_they_excuse_no_other_bug(self):
        average = "allreduce/np1/f32/avg/n4097/random"
        for bug, version, ids in (
            ("lone_average_loses_tail", AFFECTED, (average, "allreduce/np1/f32/avg/n5000/random")),
            ("lone_average_loses_tail", TAIL_FIXED, (average,)),
            ("lone_rank_flips_a_bit", AFFECTED, (average, "allreduce/np1/i32/premul_sum/n4097/random")),
            ("lone_fp8_fails_otherwise", AFFECTED, ("allreduce/np1/e4m3/avg/n9/random",)),
        ):
            with self.subTest(bug):
                self.assertEqual(set(defects(self.nccl(*cases(*ids), bug=bug, version=version, status=1))), {"fail"})

    def test_plain_programs_show_them(self):
        def on_release(version):
            return [f"LD_PRELOAD={STAND_IN}", f"STAND_IN_VERSION={version}", f"ASAN_OPTIONS={PROGRAM_ASAN_OPTIONS}"]

        rows = [row for row in REPRODUCERS if row.defect.startswith("nccl-")]
        self.assertEqual({row.defect for row in rows}, {AVERAGE, PREMUL_SUM, FP8})
        for row in rows:
            with self.subTest(row.defect):
                assert_reproduces(self, row, *on_release(AFFECTED))
                fixed = self.execute(
                    *command_of(row, *on_release(ALL_FIXED if row.defect == FP8 else TAIL_FIXED)), status=0
                )
                self.assertNotRegex(fixed, row.output)


class DefaultPlan(NcclTest):
    def planned(self, devices, *words):
        return self.execute(
            COLLCHECK,
            "list",
            "cases",
            "--backend",
            "nccl",
            "--preload",
            STAND_IN,
            "--env",
            f"STAND_IN_DEVICES={devices}",
            "--collective",
            "allreduce",
            *words,
            status=0,
        )

    def test_it_has_one_rank_long_averages_and_sums_that_saturate(self):
        for devices in (1, 2, 8):
            plan = self.planned(devices)
            for ranks in {1, devices}:
                for call in (
                    "f32/avg/n126977/",
                    "i32/avg/n126977/",
                    "bf16/avg/n24577/",
                    "i8/premul_sum/n49153/",
                    r"e4m3/sum/n\d{5,}/overflow",
                    r"e5m2/sum/n\d{5,}/overflow",
                ):
                    self.assertRegex(plan, f"matched/allreduce/np{ranks}/{call}")
        self.assertIn("matched/allreduce/np1/", self.planned(8, "--scenario", "all"))

    def test_its_long_averages_on_one_rank_all_show_the_tail(self):
        ids = re.findall(r"matched/(allreduce/np1/b?f\d+/avg/n(?:6145|12289|24577|126977)/.*)", self.planned(8))
        self.assertEqual(
            set(defects(self.nccl(*cases(*[name for name in ids if "inplace" not in name]), version=AFFECTED))),
            {AVERAGE},
        )


class Saturation(NcclTest):
    def test_fp8_is_judged_where_it_saturates(self):
        results = self.nccl(
            "--np",
            "2,5" if THOROUGH else "3",
            "--collective",
            "allreduce",
            "--type",
            "e4m3,e5m2",
            "--count",
            "300",
            "--op",
            "sum,prod,min,max,avg,premul_sum",
            "--inputs",
            "overflow,special",
            version=ALL_FIXED,
        )
        self.assertEqual(set(defects(results)), {"pass"})
        self.assertEqual(
            {(case["inputs"], case["unjudged"]) for case in results.having(op="sum", inputs="overflow")},
            {("overflow", 0)},
        )
        self.assertEqual(len({(case["type"], case["op"]) for case in results.having(inputs="special")}), 12)

    def test_a_library_that_does_otherwise_fails(self):
        sums = cases("allreduce/np3/e4m3/sum/n300/overflow", "reduce_scatter/np3/e5m2/sum/n300/overflow")
        for bug in ("fp8_wraps", "fp8_saturates_early"):
            with self.subTest(bug):
                self.assertEqual(set(defects(self.nccl(*sums, bug=bug, status=1))), {"fail"})
        for mode in ("tolerance", "exact"):
            results = self.nccl(
                *cases(
                    "allreduce/np2/e4m3/sum/n300/overflow",
                    "allreduce/np2/e5m2/sum/n300/overflow",
                    "allreduce/np2/e5m2/prod/n300/special",
                ),
                "--mode",
                mode,
                bug="fp8_overflows",
                status=1,
            )
            self.assertEqual([case.get("cause") for case in results.cases], ["not-saturated"] * 3)

    def test_a_buffer_that_a_device_would_filter_is_judged_too(self):
        large = cases("reduce/np2/e4m3/sum/n262144/overflow/root0")
        self.assertEqual(self.nccl(*large, bug="fp8_overflows", status=1).cases[0]["cause"], "not-saturated")

    def test_a_schedule_does_not_saturate(self):
        results = self.nccl(*cases("allreduce/np2/e4m3/sum/n9/overflow"), "--schedule", "ring", status=3)
        self.assertIn("does not saturate", results.cases[0]["reason"])


if __name__ == "__main__":
    unittest.main()
