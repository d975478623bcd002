"""Options, modes, algorithms and users' lists of defects."""

import unittest

from system import BUILD, COLLCHECK, SystemTest, plant

SUM = ["--np", "3", "--collective", "allreduce", "--type", "f32", "--op", "sum"]
LOSES = "matched/allreduce/np3/f32/sum/n1000/witness"


class Usage(SystemTest):
    def test_bad_input_is_refused_before_anything_starts(self):
        for words, advice in (
            (["--colective", "bcast"], "'--collective'"),
            (["--type", "bf61"], "'bf16'"),
            (["--np", "0"], "--np"),
            (["--np", "2,"], "empty"),
            (["--count", "1000G"], "memory"),
            (["--type", "f32", "--op", "band"], "no case"),
            (["--env", "A"], "NAME=VALUE"),
            (["--case", LOSES, "--np", "2"], "cannot go with it"),
            (["--case", "x/y"], "scenario"),
            (["--known-defects", "none.yaml"], "none.yaml"),
            (["--count", "10,000"], "'000' starts with 0"),
            (["--np", "4-2"], "from 4 to"),
            (["--type", "fp8"], "'e5m2' or 'e4m3'"),
            (["--collective", "MPI_Iallreduce"], "choose allreduce and add --form nonblocking"),
            (["--inject", "kill:rank=1", "--algorithm", "ring"], "add --scenario matched,faults"),
        ):
            with self.subTest(words):
                results = self.collcheck(*words, "--launcher", "touch started", status=2)
                self.assertIn(advice, results.output)
                self.assertFalse(results.folder.exists() or (self.folder / "started").exists())

    def test_rank_counts_take_ranges(self):
        ids = self.execute(COLLCHECK, "list", "cases", "--collective", "barrier", "--ranks", "2-4,7", status=0).split()
        self.assertEqual({case.split("/")[2] for case in ids}, {"np2", "np3", "np4", "np7"})

    def test_every_list_has_its_entries(self):
        def rows(*words):
            return [line.split() for line in self.execute(COLLCHECK, "list", *words, status=0).splitlines()]

        samples = {
            "backends": "mpi",
            "mpi": "mpich",
            "scenarios": "matched",
            "collectives": "exscan",
            "types": "bf16",
            "ops": "maxloc",
            "forms": "persistent",
            "inputs": "witness",
            "modes": "bitwise",
            "suites": "smoke",
            "factors": "arrival",
            "generators": "bruck",
            "topologies": "dgx1",
            "runtimes": "rccl",
            "idioms": "bottom",
            "placements": "lone_root",
            "faults": "kill",
            "recoveries": "relaunch",
            "comms": "split",
            "neighbours": "torus",
            "shapes": "vector",
            "layouts": "gapped",
            "traits": "in_place",
            "kinds": "hang",
            "causes": "missing-rank",
            "situations": "mismatch",
        }
        self.assertEqual({row[0] for row in rows()}, {*samples, "algorithms", "support", "cases", "defects"})
        for topic, sample in samples.items():
            with self.subTest(topic):
                listed = rows(topic)
                self.assertIn(sample, [row[0] for row in listed])
                self.assertEqual(
                    [row for row in listed if len(row) < 2 or "(null)" in row], [], "these lack their help"
                )
        self.assertIn(["ops", "sum"], rows("support", "--backend", "reproducible"))
        self.assertEqual({row[0] for row in rows("algorithms", "--collective", "reduce")}, {"reduce"})
        self.assertEqual({row[0].split("/")[1] for row in rows("cases", "--collective", "reduce")}, {"reduce"})
        self.assertIn(["mpich-in-place-reduce-crashes"], rows("defects"))

    def test_nothing_checked_is_no_pass(self):
        results = self.collcheck(*SUM[:-1], "avg", "--count", "8", status=3)
        self.assertEqual({case["reason"] for case in results.cases}, {"the library has no op avg"})

    def test_an_installation_can_be_moved(self):
        self.execute("cmake", "--install", BUILD, "--prefix", self.folder / "here", status=0)
        (self.folder / "here").rename(self.folder / "over there")
        self.execute(self.folder / "over there/bin/collcheck", "run", "--case", LOSES, status=0)


class Preloads(SystemTest):
    HASTY = BUILD / "tests/libhasty.so"  # a wrong MPI_Allreduce
    CAPRICIOUS = BUILD / "tests/libcapricious.so"  # a right MPI_Allreduce

    def test_the_command_line_goes_before_a_suite_and_an_earlier_run(self):
        suite = self.write("suite.yaml", f"case: {LOSES}\npreload: {self.CAPRICIOUS}\n")
        broken = self.collcheck(suite, "--preload", self.HASTY, status=1)
        self.assertEqual(
            broken.library["replaced"]["MPI_Allreduce"],
            {"by": str(self.HASTY), "collective": "allreduce", "form": "blocking"},
        )
        rerun = self.collcheck("--rerun-failed", broken.folder, "--preload", self.CAPRICIOUS, status=3)
        self.assertEqual((rerun.cases[0]["verdict"], rerun.cases[0]["entered"]), ("pass", {"libcapricious.so": 6}))


class Modes(SystemTest):
    def test_exact_mode_tells_rounding_from_error(self):
        results = self.collcheck(*SUM, "--count", "1000", "--mode", "exact", "--comm", "world,split", status=1)
        self.assertEqual({case["verdict"] for case in results.having(inputs="witness")}, {"pass"})
        # A split leaves two addends at most, and their sum is rounded once.
        causes = {(case["comm"] == "split", case.get("cause")) for case in results.having(inputs="gradient")}
        self.assertEqual(causes, {(False, "not-correctly-rounded"), (True, None)})

    def test_only_bitwise_mode_minds_a_change_between_calls(self):
        case = [
            "--case",
            "matched/reduce/np3/f32/sum/n1000/random/root0",
            "--repeat",
            "6",
            "--preload",
            BUILD / "tests/libdrifting.so",
        ]
        self.collcheck(*case, status=0)
        failure = self.collcheck(*case, "--mode", "bitwise", status=1).cases[0]
        self.assertEqual((failure["kind"], failure["call"]), ("not-repeatable", 5))

    def test_a_rerun_gives_the_same_diagnosis_and_a_seed_other_data(self):
        first = self.collcheck("--case", LOSES, "--seed", "5", *plant("allreduce_loses_last_rank"), status=1).cases[0]
        self.assertIn("rank 2's contribution is missing", first["message"])
        self.assertEqual(self.rerun(first["rerun"], status=1).cases[0]["message"], first["message"])
        self.assertNotEqual(self.rerun(first["rerun"] + " --seed 6", status=1).cases[0]["message"], first["message"])


class Algorithms(SystemTest):
    def test_a_fallback_is_not_confirmed(self):
        if self.library()["name"] != "Open MPI":
            self.skipTest("the algorithms are Open MPI's")
        results = self.collcheck(*SUM, "--count", "2,50000", "--algorithm", "ring,segmented_ring", status=0)

        def uses(**fields):
            return {case["algorithm_use"] for case in results.having(form="blocking", comm="world", **fields)}

        self.assertIn("confirmed", uses(algorithm="ring", count=50000))
        self.assertIn("confirmed", uses(algorithm="segmented_ring", count=50000, segment=1024))
        self.assertEqual(uses(algorithm="ring", count=2) | uses(algorithm="segmented_ring", segment=0), {"requested"})
        self.assertTrue(results.having(form="nonblocking", verdict="pass"))
        for setting in (
            "coll_tuned_dynamic_rules_filename=/dev/null",
            "coll_tuned_use_dynamic_rules=0",
            "coll=^tuned",
            "coll_basic_priority=90",
        ):
            refusal = self.collcheck(*SUM, "--algorithm", "ring", "--env", "OMPI_MCA_" + setting, status=2)
            self.assertIn("--algorithm cannot work", refusal.output)

    def test_a_mistyped_algorithm_gets_a_suggestion(self):
        self.assertIn("'recursive_doubling'", self.collcheck(*SUM, "--algorithm", "recursive_dubling", status=2).output)


class KnownDefects(SystemTest):
    def test_a_users_entry(self):
        library = self.library()
        (self.folder / "ours.yaml").write_text(f"""
            defects:
              - {{id: ours, library: {library["name"]}, versions: {library["version"]},
                 reason: It leaves a remainder out.,
                 when: {{collective: allreduce}}, predicts: {{kind: wrong-result, cause: unreduced}}}}""")
        large = LOSES.replace("n1000", "n5000")
        case = ["--case", large, "--known-defects", "ours.yaml"]

        # These two hand the call to the library, and spoil its result.
        self.assertEqual(
            self.collcheck(*case, *plant("allreduce_skips_remainder"), status=0).cases[0]["verdict"], "known"
        )
        self.collcheck(*case, *plant("allreduce_skips_remainder"), "--strict", status=1)
        self.collcheck(
            "--case", large.replace("witness", "special"), *case[2:], *plant("allreduce_flushes_subnormals"), status=1
        )
        stale = self.collcheck(*case, status=0)
        self.assertEqual(stale.records[-1]["stale_defects"], ["ours"])
        self.assertIn("did not reproduce", stale.output)


if __name__ == "__main__":
    unittest.main()
