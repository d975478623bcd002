"""The NCCL backend against the stand-in: all of its code runs, but no GPU does."""

import json
import os
import unittest

from system import BUILD, COLLCHECK, LAUNCH, THOROUGH, SystemTest

STAND_IN = BUILD / "tests/libstand_in.so"
ONE_CASE = ("--case", "matched/allreduce/np3/f32/sum/n1001/random")


@unittest.skipUnless(STAND_IN.exists(), "this build has no nccl backend")
class NcclTest(SystemTest):
    def nccl(self, *words, status=0, command="run", **settings):
        variables = [word for name, value in settings.items() for word in ("--env", f"STAND_IN_{name.upper()}={value}")]
        return self.collcheck("--backend", "nccl", "--preload", str(STAND_IN), *variables, *words, status=status, command=command)


class Scenarios(NcclTest):
    def test_every_scenario_passes(self):
        results = self.nccl("--np", "1,2,5" if THOROUGH else "3", "--scenario", "all", "--patience", "0.5",
                            *() if THOROUGH else ("--count", "9,70000", "--type", "f32"))
        passed = results.having(verdict="pass")
        self.assertEqual(len({case["scenario"] for case in passed}), 6)
        self.assertEqual(len({case["collective"] for case in passed if case["scenario"] == "matched"}), 8)
        self.assertLessEqual({"avg", "premul_sum"}, {case.get("op") for case in passed})
        self.assertEqual({case["made_by"] for case in passed if "made_by" in case},
                         {"ncclCommInitRankConfig", "ncclCommSplit", "ncclCommShrink", "ncclCommGrow"})
        self.assertTrue(results.having(situation="consumer_without_event", detected=True))
        self.assertTrue(results.having(judged_on_device=True))
        self.assertEqual((results.library["name"], results.library["path"]), ("stand-in for NCCL", str(STAND_IN)))
        self.assertIn("not on a GPU", results.output)

    def test_layers_and_the_audit(self):
        for words in (("--schedule", "ring", "--mode", "bitwise"), ("--backend", "reproducible")):
            self.assertGreater(len(self.nccl(*words, "--np", "3", "--count", "7,3000",
                                              *() if THOROUGH else ("--type", "f32,bf16")).having(verdict="pass")), 100)
        self.nccl("--schedule", "halving_doubling", "--np", "3", "--scenario", "completion", "--collective", "allreduce")
        audit = self.nccl("--np", "4", "--count", "500", "--collective", "allreduce,reduce_scatter", "--trials", "4", command="audit")
        self.assertEqual(audit.having(situation="algorithm", collective="allreduce")[0]["outcome"], "changed")
        self.assertEqual(audit.having(situation="order")[0]["trees"][0]["tree"], "((0+1)+2)+3")

    def test_algorithms_are_forced_or_skipped(self):
        results = self.nccl("--algorithm", "tree_ll,nvls", "--np", "3", "--collective", "allreduce", "--count", "9", "--type", "f32")
        self.assertEqual({(case["algorithm"], case["verdict"]) for case in results.cases}, {("tree_ll", "pass"), ("nvls", "skip")})
        refused, taken = (f"matched/allreduce/np2/f32/sum/n{count}/random/alg=nvls" for count in (9, 100))
        self.assertEqual([case["verdict"] for case in self.nccl("--case", refused, "--case", taken).cases], ["skip", "pass"])

    def test_ranks_are_kept_apart_only_once_they_are_connected(self):
        self.nccl("--case", "completion/early_read/rank1/allreduce/np2/f32/sum/n8/witness/nonblocking")
        self.nccl("--np", "3", "--inject", "stop:rank=1,call=1", "--patience", "0.3")

    def test_an_older_release_and_card(self):
        results = self.nccl("--np", "3", "--scenario", "matched,membership", "--collective", "allreduce,gather", "--count", "9",
                            "--type", "e4m3,f32", version=22403, capability=8)
        reasons = {case["reason"] for case in results.having(verdict="skip")}
        self.assertLessEqual({"the library has no collective gather", "reducing fp8 needs compute capability 9.0"}, reasons)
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
                ("drops_last_rank", large, "wrong-result"), ("one_wrong_element", large, "wrong-result"),
                ("writes_past_the_end", large, "overrun"), ("changes_input", large, "input-changed"),
                ("ranks_differ", ("--case", "matched/allreduce/np5/f32/sum/n100001/random"), "ranks-differ"),
                ("lone_average_loses_tail", ("--np", "1", "--op", "avg", "--type", "f32", "--count", "4097"), "wrong-result"),
                ("in_place_as_mpi", ("--np", "2", "--collective", "reduce_scatter", "--fail-fast"), "wrong-result"),
                ("async_error", ONE_CASE, "error"), ("ignores_the_stream", completion, "wrong-result"),
                ("graph_runs_once", completion, "wrong-result"), ("group_loses_a_call", completion, "wrong-result"),
                ("shrink_reverses", membership, "wrong-result"), ("split_ignores_key", membership, "wrong-result")):
            with self.subTest(bug):
                self.assertEqual(self.nccl(*words, bug=bug, status=1).having(verdict="fail")[0]["kind"], kind)

    def test_a_missing_stream_dependency_fails(self):
        self.nccl(*ONE_CASE, "--env", "COLLCHECK_DISABLE_CHECK=stream_dependency", status=1)
        self.nccl("--case", "completion/consumer_with_event/rank0/allreduce/np2/f32/sum/n8/witness/nonblocking",
                  "--env", "COLLCHECK_DISABLE_CHECK=event", status=1)

    def test_a_hang_is_aborted_at_the_deadline(self):
        results = self.nccl("--case", ONE_CASE[1] + "/persistent", "--timeout", "0.5", bug="hangs", aborts=self.folder / "aborts", status=1)
        self.assertEqual(results.cases[0]["kind"], "hang")
        self.assertEqual(sorted((self.folder / "aborts").read_text().split()), ["0", "1", "2"])


class Devices(NcclTest):
    def test_the_mapping_is_recorded(self):
        devices = self.nccl(*ONE_CASE, "--devices", "5,0,2").records[0]["devices"]
        self.assertEqual([(device["process"], device["index"], device["uuid"][-2:]) for device in devices],
                         [(0, 5, "05"), (1, 0, "00"), (2, 2, "02")])
        self.assertEqual({case["np"] for case in self.nccl("--count", "1", "--type", "f32", devices=3).cases}, {2, 3})

    def test_sharing_is_refused_unless_allowed(self):
        for words in (("--np", "3"), ONE_CASE, ("--np", "2", "--devices", "0,0")):
            self.assertIn("--share-device", self.nccl(*words, devices=2, status=2).output)
        shared = self.nccl(*ONE_CASE, "--share-device", devices=1)
        self.assertTrue(shared.records[0]["share_device"])
        del shared.records[0]["library"]["stand_in"]
        (self.folder / "real.jsonl").write_text("".join(json.dumps(record) + "\n" for record in shared.records))
        self.assertIn("functional test", self.execute(COLLCHECK, "report", "real.jsonl", status=0))

    def test_no_device_gives_no_verdict(self):
        self.assertIn("needs an NVIDIA GPU", self.nccl(devices=0, status=3).output)

    def test_mpirun_can_start_the_ranks(self):
        self.environment.update(LAUNCH)
        self.nccl(*ONE_CASE, "--launcher", os.environ["COLLCHECK_MPIEXEC"] + " -n {np}")


if __name__ == "__main__":
    unittest.main()
