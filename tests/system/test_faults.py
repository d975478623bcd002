"""Membership changes and faults, on real processes."""

import re
import unittest

from system import BUILD, COLLCHECK, SystemTest

KILL = ["--np", "4", "--inject", "kill:rank=0,call=2"]


def events(case, name):
    return [event for event in case["history"] if event["event"] == name]


def findings(case):
    return {(finding["kind"], finding.get("invariant")) for finding in (case, *case.get("other_findings", []))}


class AllSituations(SystemTest):
    def test_each_is_a_case_and_holds(self):
        results = self.collcheck("--np", "5", "--scenario", "membership,faults", status=0)
        lines = self.execute(COLLCHECK, "list", "situations", status=0).splitlines()
        listed = {tuple(line.split()[:2]) for line in lines if "GPUs:" not in line}
        passed = {(case["scenario"], case["situation"]) for case in results.having(verdict="pass")}
        self.assertEqual(
            {pair for pair in listed - passed if pair[0] in ("membership", "faults")},
            {("faults", "injected"), ("faults", "campaign")},
        )

        library = results.library
        route = "relaunch" if library["name"] != "Open MPI" else "survivors" if library["version"] < "5" else "ulfm"
        faults = {case["situation"]: case for case in results.having(scenario="faults")}
        final = {name: events(case, "view")[-1]["members"] for name, case in faults.items()}
        self.assertEqual([recovery["route"] for recovery in faults["replacement_dies"]["recoveries"]], [route, route])
        self.assertEqual([name for name, case in faults.items() if case["unfired"]], [])
        self.assertEqual(
            [final[name] for name in ("kill_root", "replacement_dies", "second_failure", "stop_briefly")],
            [[0, 1, 3, 4], [0, 6, 2, 3, 4], [1, 2, 3], [0, 1, 2, 3, 4]],
        )
        self.assertEqual(faults["kill_rank_zero"]["recoveries"][0]["root"], 1)
        self.assertTrue(faults["stop_for_ever"]["recoveries"][0]["detect_seconds"] > 0.9)
        self.assertEqual(len(events(faults["stop_and_wake_late"], "refused")), route == "survivors")
        self.assertEqual(
            [
                faults[name]["detected_cause"]
                for name in ("flipped_output", "dropped_contribution", "doubled_contribution", "stale_contribution")
            ],
            ["bit-flip", "missing-rank", "doubled-rank", "stale"],
        )
        self.assertRegex(results.output, r"omission +allreduce +blocking +4 +3 +5 +still waiting")
        self.assertRegex(results.output, r"omission +allreduce +blocking +5 +3 +5 +completed")
        self.assertRegex(results.output, r"shrink +3 +3 +2 +5 +4")


class WrongRecoveries(SystemTest):
    def test_after_a_fault(self):
        for mutant, options, finding in (
            ("keeps_old_divisor", KILL, ("wrong-recovery", "exactly-once")),
            ("keeps_old_root", [*KILL, "--collective", "bcast"], ("wrong-result", "right-result")),
            (
                "rolls_back_without_state",
                ["--np", "4", "--inject", "kill:rank=0,call=4"],
                ("wrong-recovery", "exactly-once"),
            ),
            ("drops_a_survivor", [*KILL, "--recovery", "relaunch"], ("wrong-recovery", "members")),
            ("accepts_bad_data", ["--np", "3", "--inject", "drop:rank=1"], ("wrong-result", "right-result")),
            ("impatient", ["--np", "3", "--inject", "stop:rank=1,for=0.5"], ("false-alarm", "patience")),
        ):
            with self.subTest(mutant):
                case = self.collcheck(*options, status=1, mutant=mutant).cases[0]
                self.assertIn(finding, findings(case))

    def test_an_expelled_rank_rejoins(self):
        options = ["--np", "3", "--recovery", "survivors", "--patience", "0.3", "--inject", "stop:rank=1,for=0.8"]
        library = self.library()
        if library["name"] != "Open MPI" or library["version"] >= "5":
            self.skipTest("on the other routes an expelled rank is killed")
        self.assertIn(
            ("wrong-recovery", "no-rejoin"),
            findings(self.collcheck(*options, status=1, mutant="readmits_the_expelled").cases[0]),
        )

    def test_after_a_planned_change(self):
        for mutant, case in (
            ("keeps_old_divisor", "shrink/rank1/allreduce/np4/f32/sum/n8/witness"),
            ("keeps_old_root", "shrink/rank0/bcast/np4/f32/n8/root2"),
            ("drops_a_survivor", "grow/rank1/allgather/np4/f32/n8"),
            ("hears_one_proposal", "other_order/rank1/allgather/np4/f32/n8"),
            ("admits_any_generation", "one_is_stale/rank1/allgather/np4/f32/n8"),
        ):
            with self.subTest(mutant):
                kind = self.collcheck("--case", f"membership/{case}", status=1, mutant=mutant).cases[0]["kind"]
                self.assertEqual(
                    kind,
                    "undetected" if mutant in ("hears_one_proposal", "admits_any_generation") else "wrong-recovery",
                )


class FaultyLibraries(SystemTest):
    def test_a_sum_of_the_survivors_fails(self):
        case = self.collcheck(
            "--case",
            "membership/omission/absent2/allreduce/np5/f32/sum/n8/witness",
            "--preload",
            BUILD / "tests/libmajority.so",
            status=1,
        ).cases[0]
        self.assertEqual((case["kind"], case["ranks"], case["available"]), ("left-early", [0, 1, 2], 3))

    def test_a_failing_plan_is_cut_down(self):
        self.cuts_down = True
        if self.library()["name"] != "Open MPI":
            self.skipTest("a relaunch starts the faulty library afresh")
        case = self.collcheck(
            "--np",
            "3",
            "--inject",
            "slow:rank=1,for=0.01",
            "--inject",
            "kill:rank=2,call=2,when=after",
            "--preload",
            BUILD / "tests/libforgetful.so",
            status=1,
        ).cases[0]
        self.assertRegex(case["minimal_rerun"], r"--count 1000 --inject kill:rank=2,call=1 --preload")
        self.assertEqual(self.rerun(case["minimal_rerun"], status=1).cases[0]["kind"], "wrong-result")


class Options(SystemTest):
    def test_a_campaign_follows_its_seed(self):
        plans = [
            self.execute(COLLCHECK, "list", "cases", "--campaign", "40", "--seed", seed, status=0) for seed in "112"
        ]
        self.assertEqual((len(plans[0].split()), plans[0] == plans[1], plans[0] == plans[2]), (40, True, False))
        results = self.collcheck("--campaign", "4", "--np", "3", status=0)
        self.assertIn("the campaign's 4 cases", results.output)
        kills = [
            event for case in results.cases for event in events(case, "fault") if event["fault"].startswith("kill:")
        ]
        self.assertRegex(results.output, rf"\n  kill +{len(kills)} ")
        self.assertEqual(
            sum(map(int, re.findall(r"\n  (?:ulfm|survivors|relaunch) +(\d+) ", results.output))),
            sum(len(case["recoveries"]) for case in results.cases),
        )

    def test_a_call_that_is_wrong_by_itself_is_not_put_down_to_a_fault(self):
        case = self.collcheck(
            "--np",
            "3",
            "--inject",
            "kill:rank=1,call=3",
            "--form",
            "blocking",
            "--recovery",
            "relaunch",
            "--preload",
            BUILD / "tests/libhasty.so",
            status=1,
        ).cases[0]
        self.assertIn("No fault had struck yet", case["message"])

    def test_a_relaunch_works_on_any_library(self):
        case = self.collcheck(*KILL, "--replace", "--recovery", "relaunch", status=0).cases[0]
        self.assertEqual(
            [(each["route"], each["members"]) for each in case["recoveries"]], [("relaunch", [4, 1, 2, 3])]
        )

    def test_a_fault_that_does_nothing_is_no_pass(self):
        self.assertIn(
            "never came", self.collcheck("--np", "2", "--inject", "kill:rank=1,when=recovery", status=3).output
        )

    def test_bad_faults_are_refused(self):
        for words, hint in (
            (["--inject", "kil:rank=1"], "did you mean 'kill'"),
            (["--inject", "kill"], "needs a victim"),
            (["--inject", "kill:rank=7"], "raise --np"),
            (["--inject", "drop:rank=1,when=after"], "before a call"),
            (["--inject", "kill:rank=1,rank=2"], "twice"),
            (["--absent", "5"], "lower --absent"),
            (["--np", "2", "--inject", "kill:rank=0+exit:rank=1"], "no rank would survive"),
        ):
            with self.subTest(words):
                self.assertIn(hint, self.collcheck(*words, status=2).output)


if __name__ == "__main__":
    unittest.main()
