"""Several hosts, which are network namespaces here; and launchers that are not the library's own."""

import json
import os
import socket
import subprocess
import unittest
import uuid

from system import BUILD, COLLCHECK, LAUNCH, SOURCE, THOROUGH, Results, SystemTest, wait_until

THREE_HOSTS = str(SOURCE / "tests/system/three-hosts")
MPIEXEC = os.environ["COLLCHECK_MPIEXEC"]
SUM = "matched/allreduce/np4/f32/sum/n100/witness"
SIX = SUM.replace("np4", "np6")


def sick(hosts, sickness):
    return ["--preload", str(BUILD / "tests/libsickly.so"), "--env", f"SICK={hosts}", "--env", f"SICKNESS={sickness}"]


class AcrossHosts(SystemTest):
    @classmethod
    def setUpClass(cls):
        if subprocess.run([THREE_HOSTS, "true"], capture_output=True, check=False).returncode:
            print("SKIPPED: network namespaces cannot be made here", flush=True)
            os._exit(77)  # which CTest shows as a skip

    def setUp(self):
        super().setUp()
        self.environment["HIDDEN_FOLDER"] = str(self.folder)

    def across(self, *words, status, command="run", after=()):
        folder = self.folder / uuid.uuid4().hex
        return Results(
            folder,
            status,
            self.execute(THREE_HOSTS, COLLCHECK, command, *words, "--out", folder, *after, status=status),
        )


class Hosts(AcrossHosts):
    def test_ranks_go_where_they_are_put(self):
        suite = self.write(
            "suite.yaml",
            """
            hostfile: hosts
            count: 100
            type: f32
            form: blocking
            jobs:
              - {name: late, scenario: completion, collective: allreduce}
              - {name: audit, scenario: audit, only: order}
              - {name: plan, synth: {topology: "ring:4", collective: allgather}}""",
        )
        self.write("hosts", "# uneven, and ours in the middle\r\nnode2 slots=2\r\nnode0\r\nnode1:1\r\n")
        results = self.across(suite, status=0)
        self.assertEqual(
            (results.records[0]["hosts"], {case["np"] for case in results.cases}), (["node2", "node0", "node1"], {4})
        )
        self.assertEqual({case["job"] for case in results.having(verdict="pass")}, {"late", "audit", "plan"})

    def test_a_fault_is_isolated_to_its_host(self):
        results = self.across("--hosts", "node[0-2]", "--case", SUM, "--isolate", *sick("node1", "spoils"), status=1)
        case = results.cases[0]
        self.assertEqual((case["hosts"], case["isolated"]), (["node1"], [["node1"]]))
        self.assertIn("on node1: 1 case", results.output)
        self.assertIn("--hosts node1", case["isolated_rerun"])

    def test_a_fault_is_isolated_to_a_pair(self):
        case = self.across(
            "--hosts", "node[0-2]", "--case", SUM, "--isolate", *sick("node0,node2", "spoils"), status=1
        ).cases[0]
        self.assertEqual(case["isolated"], [["node0", "node2"]])

    def test_a_cut_link_is_named_within_the_deadline(self):
        results = self.across(
            "--hosts",
            "node0,node1,node2:2",
            "--case",
            SUM,
            "--case",
            SUM + "/inplace",
            "--timeout",
            "1",
            *sick("node2", "unplugged"),
            status=1,
        )
        (case,) = results.cases
        self.assertEqual((case["kind"], case["hosts"]), ("unreachable", ["node2"]))
        self.assertIn("world ranks 2, 3", case["message"].replace("2-3", "2, 3"))
        self.assertLess(case["seconds"], 3)

    def test_a_host_is_killed(self):
        case = self.across(
            "--hosts", "node[0-2]", "--ranks-per-host", "1,2,1", "--inject", "kill:host=node1,call=2", status=0
        ).cases[0]
        self.assertEqual((case["recoveries"][-1]["members"], case["unfired"]), ([0, 3], []))

    def test_a_program_is_watched(self):
        self.environment.update(LAUNCH, ASAN_OPTIONS="detect_leaks=0")
        case = self.across(
            "--control-address",
            "cc-test",
            "--give-up",
            "20",
            command="watch",
            status=1,
            after=("--", MPIEXEC, "--host", "node0:2,node1,node2", "-n", "4", BUILD / "tests/wrong", "changed_buffer"),
        ).cases[0]
        self.assertEqual((case["kind"], case["calls"][0]["hosts"]), ("buffer-changed", ["node1"]))


def hierarchy_fault(placement):
    return ["--preload", str(BUILD / "tests/libhierarchical.so"), "--env", f"HIERARCHY_FAULT={placement}"]


def cases(*ids):
    return [word for name in ids for word in ("--case", name)]


class Placements(AcrossHosts):
    def test_any_root_can_be_alone(self):
        bcast = "matched/bcast/np6/f32/n9/root"
        lone = [f"{bcast}0/placement=lone_root", f"{bcast}4/comm=reversed/placement=lone_root"]
        ids = cases(f"{bcast}0", f"{bcast}0/placement=interleaved", *lone)
        results = self.across("--hosts", "node[0-1]:3", *ids, *hierarchy_fault("lone_root"), status=1)
        self.assertEqual(
            [(case["verdict"], case.get("hosts")) for case in results.cases],
            2 * [("pass", None)] + 2 * [("fail", ["node0"])],
        )

    def test_interleaved_ranks_share_the_job_of_packed_ones(self):
        interleaved = SIX + "/placement=interleaved"
        results = self.across(
            "--hosts", "node[0-2]", *cases(interleaved, SIX), *hierarchy_fault("interleaved"), status=1
        )
        self.assertEqual([case["verdict"] for case in results.cases], ["pass", "fail"])
        self.assertIn("rerun_with_history", results.cases[1])

    @unittest.skipUnless(THOROUGH, "each of its variants takes a launch across hosts")
    def test_uneven_hosts_are_shrunk_and_rerun(self):
        words = ["--hosts", "node[0-1]", *hierarchy_fault("uneven"), "--cut-down", "60"]
        packed, uneven = self.across(*words, *cases(SUM, SUM + "/placement=uneven"), status=1).cases
        self.assertEqual((packed["verdict"], uneven["placement"], uneven["where"]), ("pass", "uneven", "node0"))
        # On two hosts, a lone root leaves them uneven too.
        self.assertEqual(uneven["minimal_case"], "matched/allreduce/np4/f32/sum/n1/witness/placement=lone_root")
        self.assertIn("placement lone_root or uneven", uneven["trigger"]["text"])
        self.assertIn("--hosts node0,node1", uneven["minimal_rerun"])

    def test_a_pair_is_isolated_with_its_placement(self):
        lone = SUM + "/placement=lone_root"
        results = self.across(
            "--hosts", "node0:4,node1:5", "--case", lone, "--isolate", *hierarchy_fault("lone_root"), status=1
        )
        (case,) = results.cases
        self.assertEqual((case["hosts"], case["isolated"]), (["node0"], [["node0", "node1"]]))
        self.assertIn(lone, case["isolated_rerun"])
        self.assertNotIn("got none", results.output)

    def test_an_allocations_slots_are_not_exceeded(self):
        hosts = "--hostfile {hostfile} --map-by seq" if self.library()["name"] == "Open MPI" else "-hosts {hosts}"
        self.environment.update(SLURM_JOB_ID="1", SLURM_JOB_NUM_NODES="2")
        launcher = f"env -u SLURM_JOB_ID {MPIEXEC} -n {{np}} {hosts}"
        ids = cases(*(name + "/placement=lone_root" for name in (SUM.replace("np4", "np3"), SUM)))
        fits, full = self.across("--hosts", "node[0-1]:2", "--launcher", launcher, *ids, status=0).cases
        self.assertEqual((fits["verdict"], full["verdict"]), ("pass", "skip"))
        self.assertIn("slots", full["reason"])


class Launchers(SystemTest):
    def test_strangers_are_dropped(self):
        launcher = self.write(
            "launcher",
            'for last; do :; done; echo "$last" >address.part; mv address.part address; '
            f'until [ -e go ]; do sleep 0.02; done; exec {MPIEXEC} -n 2 "$@"',
        )
        with self.start(
            COLLCHECK, "run", "--case", "matched/barrier/np2", "--control-address", "lo", "--launcher", f"sh {launcher}"
        ) as run:
            self.assertTrue(wait_until((self.folder / "address").exists))
            place = ("127.0.0.1", int((self.folder / "address").read_text().split(":")[1]))
            with socket.create_connection(place), socket.create_connection(place, 10) as wrong:
                wrong.sendall(b"0" * 32)
                self.assertEqual(wrong.recv(1), b"")
                self.write("go", "")
                self.assertIn("PASSED", run.communicate()[0])

    def test_a_launcher_that_leaves_no_survivors(self):
        options = [
            "--np",
            "3",
            "--inject",
            "kill:rank=1,call=2",
            "--launcher",
            f"env -u OMPI_MCA_orte_enable_recovery {MPIEXEC} -n {{np}}",
        ]
        results = self.collcheck(*options, status=0)
        self.assertEqual(results.cases[0]["recovery"], "relaunch")
        self.assertIn("--enable-recovery", results.output)
        self.assertIn("--enable-recovery", self.collcheck(*options, "--recovery", "survivors", status=3).output)

    def test_hosts_are_not_taken_on_trust(self):
        options = [
            "--case",
            "matched/barrier/np2",
            "--control-address",
            "lo",
            "--launcher",
            f"X={{hosts}} {MPIEXEC} -n {{np}}",
            "--hosts",
        ]
        self.assertIn("for both a and b", self.collcheck(*options, "a,b", status=3).output)
        output = self.collcheck(*options, "a:2,b", status=0).output
        self.assertTrue("got none: b" in output and "calls itself" in output, output)

    def test_a_placement_needs_hosts_with_room(self):
        lone = ["--case", SUM + "/placement=lone_root"]
        self.assertIn("several hosts", self.collcheck(*lone, status=3).cases[0]["reason"])
        self.assertIn("all the ranks", self.collcheck("--case", SUM + "/comm=split/placement=uneven", status=2).output)

    def test_mistakes_about_hosts(self):
        for words, advice in (
            (["--hosts", "a;b"], "no host name"),
            (["--hosts", "a[3-1]"], "no range"),
            (["--isolate"], "needs --hosts"),
            (["--hosts", "a,b", "--ranks-per-host", "1,2,3"], "each of the 2 hosts"),
            (["--hosts", "a,b", "--launcher", "srun -n {np}"], "{hosts}"),
            (["--hosts", "a,b", "--inject", "kill:host=c"], "c is not among"),
            (["--hostfile", self.write("hosts", "a\nb c\n")], "hosts:2"),
        ):
            with self.subTest(words):
                self.assertIn(advice, self.collcheck(*words, status=2).output)


class Bandwidth(SystemTest):
    def test_each_algorithm_can_be_measured(self):
        words = ("--scenario", "bandwidth", "--np", "2", "--count", "1000", "--collective", "alltoall")
        measured = {
            case["algorithm"]
            for case in self.collcheck(*words, "--algorithm", "all", status=0).cases
            if "algbw" in case
        }
        self.assertIn("pairwise", measured)
        self.assertGreater(len(measured), 2)

    def test_it_is_defined_as_in_nccl_tests_and_gates(self):
        options = [
            "--scenario",
            "bandwidth",
            "--np",
            "3",
            "--count",
            "1000",
            "--collective",
            "allreduce,allgather,bcast",
        ]
        fast, slow = (
            self.collcheck(*options, status=0),
            self.collcheck(*options, *sick(socket.gethostname(), "slow"), status=0),
        )
        self.assertEqual(
            {case["collective"]: (case["size"], round(case["busbw"] / case["algbw"], 4)) for case in fast.cases},
            {"allreduce": (4000, 1.3333), "allgather": (12000, 0.6667), "bcast": (4000, 1)},
        )
        self.assertLess(slow.having(collective="allreduce")[0]["algbw"], 4000 / 0.02 / 1e9)
        self.execute(COLLCHECK, "compare", fast.folder, slow.folder, status=0)
        self.assertIn(
            "allreduce", self.execute(COLLCHECK, "compare", fast.folder, slow.folder, "--max-slowdown", "3", status=1)
        )

        def with_speed(name, **fields):
            return self.write(name, "".join(json.dumps({**record, **fields}) + "\n" for record in fast.records))

        old = with_speed("old", busbw=10, spread=0)
        for speed, spread, status in ((8, 0.02, 1), (8, 0.4, 0), (4, 3, 3)):
            self.execute(
                COLLCHECK,
                "compare",
                old,
                with_speed("new", busbw=speed, spread=spread),
                "--max-slowdown",
                "10%",
                status=status,
            )

    def test_what_does_not_fit_is_skipped(self):
        results = self.collcheck(
            "--scenario",
            "bandwidth",
            "--np",
            "64",
            "--launcher",
            f"{BUILD}/ci/benchmarks/bench_workers {{np}}",
            "--collective",
            "bcast",
            "--count",
            "1G",
            status=3,
        )
        self.assertEqual(results.cases[0]["reason"], "the hosts have too little memory for it")


if __name__ == "__main__":
    unittest.main()
