"""The NCCL backend against the stand-in: all of its code runs, but no GPU does."""

import json
import os
import unittest

from system import BUILD, COLLCHECK, LAUNCH, SANITIZED, THOROUGH, SystemTest

STAND_IN = BUILD / "tests/libstand_in.so"
ONE_CASE = ("--case", "matched/allreduce/np3/f32/sum/n1001/random")


@unittest.skipUnless(STAND_IN.exists(), "this build has no nccl backend")
class NcclTest(SystemTest):
    def nccl(self, *words, status=0, command="run", mutant=None, **settings):
        variables = [word for name, value in settings.items() for word in ("--env", f"STAND_IN_{name.upper()}={value}")]
        return self.collcheck(
            "--backend",
            "nccl",
            "--preload",
            str(STAND_IN),
            *variables,
            *words,
            status=status,
            command=command,
            mutant=mutant,
        )


class Scenarios(NcclTest):
    def test_every_scenario_passes(self):
        whole = THOROUGH and not SANITIZED
        results = self.nccl(
            "--np",
            "1,2,5" if whole else "3",
            "--scenario",
            "all",
            "--patience",
            "0.5",
            *() if whole else ("--count", "9,70000", "--type", "f32", "--strength", "2"),
        )
        passed = results.having(verdict="pass")
        self.assertEqual(len({case["scenario"] for case in passed}), 6)
        self.assertEqual(len({case["collective"] for case in passed if case["scenario"] == "matched"}), 8)
        self.assertLessEqual({"avg", "premul_sum"}, {case.get("op") for case in passed})
        self.assertEqual(
            {case["made_by"] for case in passed if "made_by" in case},
            {"ncclCommInitRankConfig", "ncclCommSplit", "ncclCommShrink", "ncclCommGrow"},
        )
        self.assertTrue(results.having(situation="consumer_without_event", detected=True))
        self.assertTrue(results.having(judged_on_device=True))
        self.assertEqual((results.library["name"], results.library["path"]), ("stand-in for NCCL", str(STAND_IN)))
        self.assertIn("not on a GPU", results.output)

    def test_layers_and_the_audit(self):
        for words in (("--schedule", "ring", "--mode", "bitwise"), ("--backend", "reproducible")):
            self.assertGreater(
                len(
                    self.nccl(
                        *words, "--np", "3", "--count", "7,3000", *() if THOROUGH else ("--type", "f32,bf16")
                    ).having(verdict="pass")
                ),
                100,
            )
        self.nccl(
            "--schedule", "halving_doubling", "--np", "3", "--scenario", "completion", "--collective", "allreduce"
        )
        audit = self.nccl(
            "--np", "4", "--count", "500", "--collective", "allreduce,reduce_scatter", "--trials", "4", command="audit"
        )
        self.assertEqual(audit.having(situation="algorithm", collective="allreduce")[0]["outcome"], "changed")
        self.assertEqual(audit.having(situation="order")[0]["trees"][0]["tree"], "((0+1)+2)+3")

    def test_algorithms_are_forced_or_skipped(self):
        results = self.nccl(
            "--algorithm", "tree_ll,nvls", "--np", "3", "--collective", "allreduce", "--count", "9", "--type", "f32"
        )
        self.assertEqual(
            {(case["algorithm"], case["verdict"]) for case in results.cases}, {("tree_ll", "pass"), ("nvls", "skip")}
        )
        refused, taken = (f"matched/allreduce/np2/f32/sum/n{count}/random/alg=nvls" for count in (9, 100))
        for version, bug in ((22902, "internal_error"), (22902, "invalid_usage"), (22105, "internal_error")):
            cases = self.nccl("--case", refused, "--case", taken, version=version).cases
            self.assertEqual([case["verdict"] for case in cases], ["skip", "pass"])
            failed = self.nccl("--case", taken, version=version, bug=bug, status=1).cases[0]
            self.assertIn("a planted bug", failed["message"])

    def test_the_users_own_algorithm_may_decline_too(self):
        results = self.nccl("--env", "NCCL_ALGO=tree", "--case", "matched/allgather/np3/f32/n9", *ONE_CASE)
        self.assertEqual([case["verdict"] for case in results.cases], ["skip", "pass"])

    def test_ranks_are_kept_apart_only_once_they_are_connected(self):
        self.nccl("--case", "completion/early_read/rank1/allreduce/np2/f32/sum/n8/witness/nonblocking")
        self.nccl("--np", "3", "--inject", "stop:rank=1,call=1", "--patience", "0.3")

    def test_an_older_release_and_card(self):
        results = self.nccl(
            "--np",
            "3",
            "--scenario",
            "matched,membership",
            "--collective",
            "allreduce,gather",
            "--count",
            "9",
            "--type",
            "e4m3,f32",
            version=22403,
            capability=8,
        )
        reasons = {case["reason"] for case in results.having(verdict="skip")}
        self.assertLessEqual(
            {"the library has no collective gather", "reducing fp8 needs compute capability 9.0"}, reasons
        )
        self.assertIn("ncclCommShrink", results.output)
        self.assertEqual(results.having(situation="shrink", verdict="pass")[0]["made_by"], "ncclCommInitRankConfig")

    def test_the_device_and_the_host_give_one_digest(self):
        case = ("--case", "matched/allreduce/np2/bf16/sum/n300000/gradient")
        device, host = self.nccl(*case, doubts=1).cases[0], self.nccl(*case, "--mode", "bitwise").cases[0]
        self.assertTrue(device["judged_on_device"] and "judged_on_device" not in host)
        self.assertEqual(device["digest"], host["digest"])


class Faults(NcclTest):
    def test_planted_bugs_are_caught(self):
        large = ("--case", "matched/allreduce/np3/f32/sum/n100001/random")
        completion = ("--scenario", "completion", "--np", "2", "--collective", "allreduce", "--fail-fast")
        membership = ("--scenario", "membership", "--np", "3", "--collective", "allgather", "--fail-fast")
        for bug, words, kind in (
            ("drops_last_rank", large, "wrong-result"),
            ("one_wrong_element", large, "wrong-result"),
            ("writes_past_the_end", large, "overrun"),
            ("changes_input", large, "input-changed"),
            ("ranks_differ", ("--case", "matched/allreduce/np5/f32/sum/n100001/random"), "ranks-differ"),
            (
                "lone_average_loses_tail",
                ("--np", "1", "--op", "avg", "--type", "f32", "--count", "4097"),
                "wrong-result",
            ),
            ("in_place_as_mpi", ("--np", "2", "--collective", "reduce_scatter", "--fail-fast"), "wrong-result"),
            ("async_error", ONE_CASE, "error"),
            ("ignores_the_stream", completion, "wrong-result"),
            ("graph_runs_once", completion, "wrong-result"),
            ("group_loses_a_call", completion, "wrong-result"),
            ("shrink_reverses", membership, "wrong-result"),
            ("split_ignores_key", membership, "wrong-result"),
        ):
            with self.subTest(bug):
                self.assertEqual(self.nccl(*words, bug=bug, status=1).having(verdict="fail")[0]["kind"], kind)

    def test_a_missing_stream_dependency_fails(self):
        consumer = "completion/consumer_with_event/rank0/allreduce/np2/f32/sum/n8/witness/nonblocking"
        for mutant, case in (("forgets_uploads", ONE_CASE[1]), ("consumer_skips_event", consumer)):
            with self.subTest(mutant):
                failure = self.nccl("--case", case, status=1, mutant=mutant).cases[0]
                self.assertIn(
                    "wrong-result", [finding["kind"] for finding in (failure, *failure.get("other_findings", []))]
                )

    def test_a_hang_is_aborted_at_the_deadline(self):
        results = self.nccl(
            "--case",
            ONE_CASE[1] + "/persistent",
            "--timeout",
            "0.5",
            bug="hangs",
            aborts=self.folder / "aborts",
            status=1,
        )
        self.assertEqual(results.cases[0]["kind"], "hang")
        self.assertEqual(sorted((self.folder / "aborts").read_text().split()), ["0", "1", "2"])


class Usage(NcclTest):
    def test_each_way_of_calling_is_planned_and_has_its_own_bug(self):
        words = ("--np", "2", "--collective", "allreduce", "--type", "f32", "--op", "sum,premul_sum", "--count", "37")
        for bug, trait, value in (
            ("blocking_call_returns_early", "blocking_comm", True),
            ("registered_loses_tail", "buffers", "registered"),
            ("symmetric_loses_tail", "buffers", "window"),
            ("device_scalar_read_early", "device_scalar", True),
        ):
            with self.subTest(bug):
                results = self.nccl(*words, "--form", "blocking", bug=bug, status=1)
                self.assertEqual(results.having(verdict="fail"), results.having(**{trait: value}))

    def test_every_collective_takes_registered_buffers(self):
        results = self.nccl("--np", "3", "--type", "f32", "--count", "37")
        for buffers in ("registered", "window"):
            passed = results.having(buffers=buffers, verdict="pass")
            self.assertEqual(len({case["collective"] for case in passed}), 8)
            self.assertLessEqual({"blocking", "persistent"}, {case["form"] for case in passed})

    def test_a_communicator_that_keeps_many_captured_buffers_is_replaced(self):
        cases = [
            f"--case=matched/allreduce/np2/f32/sum/n{count}/random/persistent/buffers=window" for count in range(1, 600)
        ]
        self.assertEqual(len(self.nccl(*cases, "--repeat", "1").having(verdict="pass")), len(cases))

    def test_what_the_library_lacks_is_skipped(self):
        window = ("--case", ONE_CASE[1] + "/buffers=window")
        self.assertIn(
            "makes no windows",
            self.nccl(*window, *ONE_CASE, "--env", "NCCL_WIN_ENABLE=0").having(verdict="skip")[0]["reason"],
        )
        revoke = ("--case", "membership/revoke_then_abort/rank1/allreduce/np3/f32/sum/n8/witness")
        self.assertEqual(
            {case.get("reason") for case in self.nccl(*window, *revoke, *ONE_CASE, version=22602).cases},
            {None, "the library has no symmetric windows", "the library has no ncclCommRevoke"},
        )
        self.assertIn("only premul_sum", self.nccl("--case", ONE_CASE[1] + "/device_scalar", status=2).output)

    def test_communicators_launch_in_one_order(self):
        case = ("--case", "completion/several_comms/rank1/allreduce/np3/f32/sum/n65536/witness/nonblocking")
        self.nccl(*case)
        self.nccl(*case, "--env", "NCCL_LAUNCH_ORDER_IMPLICIT=1")
        unordered = self.nccl(*case, status=1, mutant="launches_in_any_order")
        self.assertIn("no order between them", next((unordered.folder / "logs").iterdir()).read_text())


class Recovery(NcclTest):
    WAYS = (
        "abort_shrink_then_abort",
        "abort_shrink_then_destroy",
        "abort_shrink_then_finalize",
        "revoke_then_abort",
        "revoke_then_destroy",
    )

    def failing_ways(self, bug):
        words = [
            word for way in self.WAYS for word in ("--case", f"membership/{way}/rank1/allreduce/np3/f32/sum/n8/witness")
        ]
        results = self.nccl(*words, "--patience", "0.3", bug=bug, version=23102, status=None)
        self.assertEqual(len(results.cases), len(self.WAYS))
        return {case["situation"]: case["kind"] for case in results.cases if case["verdict"] != "pass"}

    def test_each_way_to_end_a_call_and_the_parent(self):
        for bug, ways in (
            ("none", ()),
            ("shrink_aborts_nothing", (0, 1, 2)),
            ("revoke_stops_nothing", (3, 4)),
            ("abort_fails", (0, 3)),
            ("destroy_fails", (1, 2, 4)),
            ("finalize_fails", (2,)),
        ):
            with self.subTest(bug):
                self.assertEqual(self.failing_ways(bug), {self.WAYS[way]: "error" for way in ways})

    def test_only_the_closing_of_peers_is_forgiven_the_parent(self):
        cases = [
            word
            for way in ("shrink", "reorder", *self.WAYS[2:])
            for word in ("--case", f"membership/{way}/rank1/allreduce/np3/f32/sum/n8/witness")
        ]
        self.assertIn("over sockets", self.nccl(*cases, "--share-device", status=0).output)
        for case in self.nccl(*cases, bug="child_fails", status=1).cases:
            self.assertRegex(case["message"], "ncclComm(Shrink|Split) returned")

    def test_a_dead_peer_gives_an_error_only_over_a_network(self):
        death = (
            "--case",
            "membership/omission_by_death/absent1/allreduce/np3/f32/sum/n1000/witness",
            "--patience",
            "0.5",
        )
        self.assertEqual(self.nccl(*death).cases[0]["call_outcome"], "still waiting")
        self.assertEqual(self.nccl(*death, "--share-device").cases[0]["call_outcome"], "error")
        for form in ("blocking", "nonblocking"):
            self.nccl("--np", "3", "--inject", "kill:rank=1,call=2", "--form", form)


class Devices(NcclTest):
    def test_the_mapping_is_recorded(self):
        devices = self.nccl(*ONE_CASE, "--devices", "5,0,2").records[0]["devices"]
        self.assertEqual(
            [(device["process"], device["index"], device["uuid"][-2:]) for device in devices],
            [(0, 5, "05"), (1, 0, "00"), (2, 2, "02")],
        )
        self.assertEqual(
            {case["np"] for case in self.nccl("--count", "1", "--type", "f32", devices=3).cases}, {1, 2, 3}
        )

    def test_sharing_is_refused_unless_allowed(self):
        for words in (("--np", "3"), ONE_CASE, ("--np", "2", "--devices", "0,0")):
            self.assertIn("--share-device", self.nccl(*words, devices=2, status=2).output)
        shared = self.nccl(*ONE_CASE, "--share-device", devices=1)
        self.assertTrue(shared.records[0]["share_device"])
        for way, results in (
            ("NCCL_HOSTID", shared),
            ("NCCL_MULTI_RANK_GPU_ENABLE", self.nccl(*ONE_CASE, "--share-device", devices=1, version=23003)),
        ):
            self.assertEqual({device["shared_by"] for device in results.records[0]["devices"]}, {way})
        del shared.records[0]["library"]["stand_in"]
        (self.folder / "real.jsonl").write_text("".join(json.dumps(record) + "\n" for record in shared.records))
        self.assertIn("functional test", self.execute(COLLCHECK, "report", "real.jsonl", status=0))

    def test_a_plugin_is_refused_before_any_launch(self):
        results = self.nccl("--backend", f"plugin:{BUILD}/tests/libdoubling_plugin.so", devices=0, status=2)
        self.assertIn("messages with tags", results.output)
        self.assertFalse(results.folder.exists())

    def test_no_device_gives_no_verdict(self):
        self.assertIn("needs an NVIDIA GPU", self.nccl(devices=0, status=3).output)

    def test_mpirun_can_start_the_ranks(self):
        self.environment.update(LAUNCH)
        self.nccl(*ONE_CASE, "--launcher", os.environ["COLLCHECK_MPIEXEC"] + " -n {np}")


if __name__ == "__main__":
    unittest.main()
