"""A pass needs evidence that the preload, plugin, schedule or algorithm ran. Known defects are the library's."""

import os
import re
import shutil
import unittest

from system import BUILD, COLLCHECK, THOROUGH, SystemTest, plant

CASE = "matched/allreduce/np2/f32/sum/n100/witness"
FEW = ["--np", "2", "--collective", "allreduce", "--type", "f32", "--op", "sum", "--count", "8", "--inputs", "witness"]
PRELOADED_CALLS = ["--form", "blocking", "--without", "large_count=true"]
FORWARDING = BUILD / "tests/libforwarding.so"
HASTY = BUILD / "tests/libhasty.so"  # answers a float MPI_Allreduce itself, wrongly
NO_COLLECTIVE = BUILD / "tests/libtruncating.so"

SEND_FIRST = """<algo name="both send first" proto="Simple" coll="allreduce" inplace="0" outofplace="1" nchannels="1"
ngpus="2" nchunksperloop="8">{}</algo>""".format(
    "".join(
        f"""
<gpu id="{rank}" i_chunks="8" o_chunks="8" s_chunks="0"><tb id="0" send="{1 - rank}" recv="{1 - rank}" chan="0">
<step s="0" type="s" srcbuf="i" srcoff="0" dstbuf="o" dstoff="0" cnt="8" depid="-1" deps="-1" hasdep="0"/>
<step s="1" type="rrc" srcbuf="i" srcoff="0" dstbuf="o" dstoff="0" cnt="8" depid="-1" deps="-1" hasdep="0"/>
</tb></gpu>"""
        for rank in (0, 1)
    )
)


def forwarding(way):
    return ["--preload", FORWARDING, "--env", "FORWARDING=" + way]


class Entries(SystemTest):
    def test_calls_are_counted_recorded_and_printed(self):
        results = self.collcheck(
            "--case", CASE, "--case", CASE + "/nonblocking", "--repeat", "3", *forwarding(""), status=0
        )
        self.assertEqual([case.get("entered") for case in results.cases], [{"libforwarding.so": 6}, None])
        self.assertIn("6 calls entered the preload libforwarding.so", results.output)
        self.assertEqual(
            results.records[0]["subjects"],
            [{"kind": "preload", "name": "libforwarding.so", "path": str(FORWARDING), "exports": ["MPI_Allreduce"]}],
        )

    def test_a_preload_that_was_never_entered_gives_no_verdict(self):
        baseline = self.collcheck("--case", CASE, status=0)
        for words, why in (
            (["--case", CASE, "--preload", NO_COLLECTIVE], "replaces no collective"),
            (["--case", CASE, "--env", f"LD_PRELOAD={NO_COLLECTIVE}"], "--preload-tool"),
            (["--case", CASE + "/nonblocking", "--preload", HASTY], "It replaces MPI_Allreduce"),
            (
                ["--np", "2", "--scenario", "completion", "--collective", "bcast", "--count", "8", "--preload", HASTY],
                "It replaces",
            ),
            (["--case", CASE, "--schedule", "ring", "--preload", HASTY], "The schedule makes its collectives"),
            (["--case", CASE, *forwarding(""), "--preload", HASTY], "libforwarding.so comes first"),
        ):
            with self.subTest(why):
                results = self.collcheck(*words, status=3)
                self.assertIn(why, results.output)
                self.assertNotRegex(results.output, r"\d passed")
        self.assertIn(
            "new run is incomplete", self.execute(COLLCHECK, "compare", baseline.folder, results.folder, status=3)
        )
        self.execute(COLLCHECK, "report", results.folder, status=3)

    def test_an_audit_needs_the_same_evidence(self):
        study = ["--np", "2", "--count", "8", "--only", "ranks", "--preload", FORWARDING]
        self.assertGreater(self.collcheck(*study, command="audit", status=0).cases[0]["entered"]["libforwarding.so"], 0)
        self.collcheck(*study, "--form", "nonblocking", command="audit", status=3)

    def test_a_tool_need_not_be_entered(self):
        self.collcheck("--case", CASE, "--preload-tool", NO_COLLECTIVE, status=0)
        self.environment.update(LD_PRELOAD=str(FORWARDING), ASAN_OPTIONS="verify_asan_link_order=0")
        self.collcheck("--case", CASE + "/nonblocking", status=3)
        self.collcheck("--case", CASE + "/nonblocking", "--preload-tool", FORWARDING, status=0)

    def test_a_preload_is_entered_through_another_of_its_name(self):
        (self.folder / "copy").mkdir()
        copy = shutil.copy(FORWARDING, self.folder / "copy")
        case = self.collcheck("--case", CASE, *forwarding("next"), "--preload", copy, status=0).cases[0]
        self.assertEqual(case["entered"], {"libforwarding.so": 4, str(copy): 4})
        self.collcheck("--case", CASE, *forwarding("handle"), "--preload", copy, status=3)

    def test_a_crash_inside_a_preload_is_an_entry(self):
        results = self.collcheck("--case", CASE, *forwarding("aborting"), status=1)
        self.assertEqual((results.cases[0]["kind"], results.records[-1].get("doubts", [])), ("crash", []))

    def test_one_job_or_shard_is_enough(self):
        suite = self.write("suite.yaml", f"jobs: [{{name: a, case: {CASE}}}, {{name: b, case: {CASE}/nonblocking}}]")
        self.collcheck(suite, "--preload", FORWARDING, status=0)
        cases = ["--case", CASE, *(f"--case={CASE.replace('n100', f'n{count}')}/nonblocking" for count in range(8))]
        shards = [self.collcheck(*cases, "--preload", FORWARDING, "--shard", f"{k}/2", status=0) for k in (1, 2)]
        self.assertEqual(sorted("RAN   0 calls" in shard.output for shard in shards), [False, True])
        self.execute(COLLCHECK, "report", ",".join(str(shard.folder) for shard in shards), status=0)
        self.collcheck(*cases[2:], "--preload", FORWARDING, "--shard", "1/2", status=3)

    def test_a_plugin_is_counted_too(self):
        plugin = ["--backend", f"plugin:{BUILD}/tests/libdoubling_plugin.so"]
        self.assertRegex(self.collcheck("--case", CASE, *plugin, status=0).output, "4 calls entered the plugin")


class Proofs(SystemTest):
    def test_a_run_fails_what_prove_fails(self):
        schedule = self.write("first.xml", SEND_FIRST)
        options = ["--schedule", schedule, "--type", "f32", "--op", "sum", "--count", "1000", "--timeout", "10"]
        results = self.collcheck(*options, status=1)
        (failure,) = results.having(verdict="fail")
        self.assertEqual((failure["id"], failure["kind"]), ("prove/allreduce/np2", "deadlock"))
        self.execute("sh", "-c", failure["rerun"], status=1)
        self.collcheck("--rerun-failed", results.folder, status=1)
        shards = [self.collcheck(*options, "--shard", f"{k}/2", status=1).folder for k in (1, 2)]
        self.execute(COLLCHECK, "compare", results.folder, f"{shards[0]},{shards[1]}", status=0)


class OfOpenMpi(SystemTest):
    def setUp(self):
        super().setUp()
        if "Open MPI" not in self.execute(COLLCHECK, "list", "mpi", status=0).splitlines()[0]:
            self.skipTest("the algorithms and defects are Open MPI's")

    def test_a_forced_algorithm_that_gave_way_is_skipped(self):
        forced = ["--np", "3", "--count", "100", "--algorithm", "segmented_ring"]
        results = self.collcheck(
            *forced, "--collective", "allreduce", "--type", "f32", "--op", "sum", "--form", "blocking", status=3
        )
        self.assertEqual({(case["verdict"], case["algorithm_seen"]) for case in results.cases}, {("skip", "ring")})
        self.assertIn("ran ring in place of segmented_ring", results.output)
        self.collcheck(*forced, "--only", "ranks", command="audit", status=3)

    def test_a_shard_whose_own_cases_missed_the_preload_gives_no_verdict(self):
        shard = self.collcheck(
            *FEW,
            "--form",
            "blocking,nonblocking",
            "--algorithm",
            "segmented_ring,binomial",
            *forwarding(""),
            "--shard",
            "1/2",
            status=3,
        )
        self.assertTrue(shard.having(verdict="pass"))

    def test_a_defect_excuses_only_calls_that_reach_the_library(self):
        case = ["--case", "matched/allreduce/np2/offset/min/n33/random"]
        for way in ("", "next", "handle", "in_two_steps"):
            with self.subTest(way):
                self.assertEqual(self.collcheck(*case, *forwarding(way), status=0).cases[0]["verdict"], "known")
        own = self.collcheck(*case, *forwarding("unsigned"), status=1).cases[0]
        self.assertEqual((own["cause"], own.get("defect")), ("signedness", None))
        after = self.collcheck(
            "--case", "matched/allreduce/np2/u64/min/n33/random", *case, *forwarding("unsigned"), status=1
        )
        self.assertEqual([each["verdict"] for each in after.cases], ["pass", "fail"])
        self.environment.update(FORWARDING="unsigned")
        self.collcheck(*case, "--env", f"LD_PRELOAD={FORWARDING}", status=1)

    def test_a_green_run_sums_its_known_defects_up(self):
        results = self.collcheck(
            "--np", "2", "--collective", "allreduce", "--type", "offset", "--op", "min,max", "--count", "33", status=0
        )
        self.assertRegex(
            results.output, r"\nKNOWN 1 listed defect of the library: \d+ cases excused, 0 skipped.*\n +open-mpi-offset"
        )
        self.assertNotIn("MPI_OFFSET", results.output)
        self.assertIn("as unsigned", (results.folder / "summary.md").read_text())
        self.assertIn("as unsigned", self.execute(COLLCHECK, "report", results.folder, status=0))


class OwnDefects(SystemTest):
    def entry(self, behaviour, when="collective: allreduce, form: blocking"):
        library = self.library()
        return [
            "--known-defects",
            self.write(
                "ours.yaml",
                f"""defects: [{{id: ours, library: {library["name"]}, reason: A test.,
            versions: {library["version"]}, when: {{{when}}}, {behaviour}}}]""",
            ),
        ]

    def test_the_entry_of_a_preloads_failure_excuses_it_there_alone(self):
        case = ("--case", "matched/allreduce/np3/f32/sum/n513/witness")
        bug = plant("allreduce_loses_last_rank")
        first = self.collcheck(*case, *bug, status=1)
        entry = ("--known-defects", next(first.folder.glob("findings/*.yaml")))
        excused = self.collcheck(*case, *bug, *entry, status=0)
        self.assertEqual(excused.cases[0]["verdict"], "known")
        self.collcheck(*case, "--preload", shutil.copy(bug[1], self.folder / "other.so"), *bug[2:], *entry, status=1)

        stock = self.collcheck(*case, status=0)
        doubt = self.execute(COLLCHECK, "compare", excused.folder, stock.folder, status=3)
        self.assertRegex(doubt, r"old\s+run\s+tested\s+a\s+preload")

    def test_a_corrupting_defect_skips_only_what_reaches_the_library(self):
        options = [*FEW, *PRELOADED_CALLS, *self.entry("corrupts_memory: true", "collective: allreduce, comm: world")]
        skipped = {case["id"] for case in self.collcheck(*options, status=None).having(verdict="skip", defect="ours")}
        handed = self.collcheck(*options, *forwarding("next"), status=None)
        self.assertTrue(skipped)
        self.assertEqual({case["id"] for case in handed.having(verdict="skip", defect="ours")}, skipped)
        # Each try costs a job, so those that are like an earlier one are skipped in advance.
        launches = self.folder / "launches"
        launcher = f"echo >>{launches}; {os.environ['COLLCHECK_MPIEXEC']} -n {{np}}"
        self.collcheck(*options, *forwarding("next"), "--launcher", launcher, status=None)
        self.assertLess(len(launches.read_text()), len(skipped))
        own = self.collcheck(*options, "--preload", HASTY, status=1)
        self.assertEqual(own.having(verdict="skip") + own.having(defect="ours"), [])
        self.assertTrue(skipped & {case["id"] for case in own.having(verdict="fail")})

    def test_the_call_that_is_handed_on_decides(self):
        entry = self.entry("corrupts_memory: true", "collective: reduce")
        # Each case that may meet the entry takes a launch.
        narrow = () if THOROUGH else ("--strength", "1")
        for way, verdict in (("", "pass"), ("in_two_steps", "skip")):
            results = self.collcheck(*FEW, *narrow, *PRELOADED_CALLS, *entry, *forwarding(way), status=0)
            self.assertEqual({case["verdict"] for case in results.having(in_place=False)}, {verdict})

    def test_a_crash_of_the_preload_is_not_the_librarys(self):
        options = ["--case", CASE, *self.entry("predicts: {kind: crash}")]
        self.assertNotIn("defect", self.collcheck(*options, *forwarding("aborting"), status=1).cases[0])


class Listing(SystemTest):
    def test_it_starts_nothing_on_other_hosts(self):
        mock = self.write("bin/srun", f"#!/bin/sh\ntouch {self.folder}/started\n")
        (self.folder / "bin/srun").chmod(0o755)
        self.environment.update(
            OMPI_MCA_plm_rsh_agent=mock, HYDRA_LAUNCHER_EXEC=mock, PATH=f"{self.folder}/bin:{self.environment['PATH']}"
        )
        hosts = ["--hostfile", self.write("hosts", "127.0.0.2 slots=2\n127.0.0.3 slots=3\n")]
        for words in (["list", "cases", *hosts], ["run", "--dry-run", *hosts, "--launcher", mock + " {hosts}"]):
            ids = self.execute(COLLCHECK, *words, "--collective", "barrier", status=0)
            self.assertEqual(set(re.findall(r"np\d+", ids)), {"np5"})
        self.assertIn("bcast", self.execute(COLLCHECK, "list", "algorithms", *hosts, status=0))
        self.environment.update(SLURM_JOB_ID="1", SLURM_JOB_NUM_NODES="2", SLURM_JOB_NODELIST="127.0.0.[2-3]")
        self.assertIn("/np4", self.execute(COLLCHECK, "list", "cases", "--collective", "barrier", status=0))
        self.assertFalse((self.folder / "started").exists())


if __name__ == "__main__":
    unittest.main()
