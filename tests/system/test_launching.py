"""What reaches the ranks through Slurm and the launchers. ci/check-slurm tries the real Slurm."""

import json
import os
import shutil
import sys
import tempfile
import unittest
import uuid
from pathlib import Path

from system import BUILD, COLLCHECK, LAUNCH, SOURCE, Results, plant
from test_clusters import MPIEXEC, SUM, THREE_HOSTS, AcrossHosts
from test_libraries import PREFIXES

WRONG = (BUILD / "tests/wrong", "changed_buffer")


class Slurm(AcrossHosts):
    def allocate(self, nodes, tasks, **variables):
        srun = f'#!/bin/sh\nexec {sys.executable} {SOURCE}/tests/system/strict_srun.py "$@"'
        os.chmod(self.write("bin/srun", srun), 0o755)
        count = str(len(nodes.split(",")))
        self.environment.update(
            PATH=f"{self.folder}/bin:{os.environ['PATH']}",
            SLURM_JOB_ID="1",
            SLURM_JOB_NUM_NODES=count,
            SLURM_NNODES=count,
            SLURM_JOB_NODELIST=nodes,
            SLURM_TASKS_PER_NODE=tasks,
            ASAN_OPTIONS="detect_leaks=0",
            **variables,
        )

    def watched(self, *options):
        return self.across(command="watch", status=1, after=("--", "srun", *options, "-n", "4", *WRONG)).cases[0]

    def test_several_nodes_get_their_slots(self):
        self.allocate("node0,node1,node2", "2(x2),1", SLURM_NTASKS="5")
        self.assertIn(
            "5 tasks on node0 node0 node1 node1 node2", self.across("--scenario", "mismatch", status=3).output
        )

    def test_the_shell_of_one_node_may_be_on_the_login_node(self):
        self.allocate("node1", "4")
        self.assertEqual(self.across("--case", SUM, status=0).records[0]["hosts"], ["node1"])
        self.assertEqual(self.watched()["kind"], "buffer-changed")

    def test_a_job_that_exports_little(self):
        for exported in ("NONE", "PATH,HOME"):
            with self.subTest(exported):
                self.allocate("node1", "4", SLURM_EXPORT_ENV=exported)
                self.across("--case", SUM, status=0)
                self.assertEqual(self.watched()["kind"], "buffer-changed")
        self.assertEqual(self.watched("--export=NONE")["kind"], "buffer-changed")

    def test_the_programs_own_export_option_stays(self):
        self.allocate("node1", "4")
        check = ("sh", "-c", 'test "$2" = model.pt && shift 2 && exec "$@"', "sh", "--export", "model.pt")
        self.across(command="watch", status=1, after=("--", "srun", "-n", "4", "--overlap", *check, *WRONG))

    def test_a_step_on_one_node_does_not_ask_for_the_gpus_of_all(self):
        self.allocate("node1,node2", "2(x2)", SLURM_GPUS="4", MOCK_JOB_GPUS="4")
        self.across("--case", SUM, "--hosts", "node2:4", status=0)
        del self.environment["SLURM_GPUS"]
        self.environment.update(SLURM_TRES_PER_TASK="gres/gpu=2", SLURM_TRES_BIND="gres/gpu:per_task:2")
        self.across("--case", SUM, "--hosts", "node2:4", status=0)

    def test_the_memory_of_the_job_counts(self):
        large = "matched/allreduce/np2/f32/sum/n50000000/random"
        for limit in ({"SLURM_MEM_PER_NODE": "300"}, {"SLURM_MEM_PER_CPU": "150", "SLURM_CPUS_ON_NODE": "2"}):
            self.environment.pop("SLURM_MEM_PER_NODE", None)
            self.allocate("node1", "2", **limit)
            self.assertIn("too little memory", self.across("--case", large, status=3).cases[0]["reason"])


class Variables(AcrossHosts):
    def on_node1(self, setting):
        """As a host's own profile would set it, after the launcher's."""
        self.environment["HIDDEN_FOLDER"] = "/mnt"
        ssh = f"""#!/bin/sh
            while [ "${{1#-}}" != "$1" ]; do shift; done
            host=$1; shift; exec /run/ssh "$host" "export {setting};" "$@"
            """
        os.chmod(path := self.write("ssh", ssh), 0o755)
        return ("env", f"OMPI_MCA_plm_rsh_agent={path}", f"HYDRA_LAUNCHER_EXEC={path}")

    def run_with(self, setting, *words, status, hosts=("--hosts", "node[0-1]")):
        folder = self.folder / uuid.uuid4().hex
        words = (COLLCHECK, "run", *hosts, "--case", SUM, "--out", folder, *words)
        return Results(folder, status, self.execute(THREE_HOSTS, *self.on_node1(setting), *words, status=status))

    def test_ranks_on_other_hosts_get_what_the_record_lists(self):
        self.environment.update(UCX_TLS="tcp, self", FI_PROVIDER="tcp")
        run = self.run_with("UCX_TLS=sm", status=0).records[0]
        self.assertEqual([run["environment"][name] for name in ("UCX_TLS", "FI_PROVIDER")], ["tcp, self", "tcp"])
        self.assertNotIn("UCX_TLS", run.get("differing_variables", []))

    def test_the_users_own_launcher_wins(self):
        self.environment.update(UCX_TLS="all", FI_PROVIDER="tcp")
        hosts = "--hostfile {hostfile}" if self.library()["name"] == "Open MPI" else "-f {hostfile}"
        run = self.run_with("A=1", "--launcher", f"{MPIEXEC} -n {{np}} {hosts} env UCX_TLS=tcp,self", status=0)
        self.assertEqual(
            [run.records[0]["environment"][name] for name in ("UCX_TLS", "FI_PROVIDER")], ["tcp,self", "tcp"]
        )

    def test_a_host_keeps_its_own_devices_and_folders(self):
        if self.library()["name"] != "Open MPI":
            self.skipTest("Hydra itself replaces a host's variables")
        self.environment.update(UCX_NET_DEVICES="eth9", LD_LIBRARY_PATH="/ours")
        run = self.run_with("UCX_NET_DEVICES=all LD_LIBRARY_PATH=/theirs", "--hosts", "node[1-2]", status=0, hosts=())
        had = run.records[0]["environment"]
        self.assertEqual(had["UCX_NET_DEVICES"], "all")
        self.assertRegex(had["LD_LIBRARY_PATH"], "^/ours:(.*:)?/theirs$")

    def test_a_host_that_loads_other_libraries_gives_no_verdict(self):
        self.assertIn("LD_PRELOAD is", self.run_with("LD_PRELOAD=libm.so.6", status=3).output)
        self.assertIn(
            "LD_LIBRARY_PATH", self.run_with("LD_LIBRARY_PATH=/none", status=0).records[0]["differing_variables"]
        )
        library = Path(self.library()["path"])
        other = tempfile.TemporaryDirectory()
        self.addCleanup(other.cleanup)
        shutil.copy(library, Path(other.name) / ".".join(library.name.split(".")[:3]))
        self.assertIn("LD_LIBRARY_PATH is", self.run_with(f"LD_LIBRARY_PATH={other.name}", status=3).output)

    def test_no_secret_reaches_the_launchers_arguments(self):
        if self.library()["name"] != "Open MPI":
            self.skipTest("Hydra passes on every variable")
        self.environment.update(TORCH_INDEX_URL="https://me:hunter2hunter2@index.example", FI_USE_KEY="0")
        launcher = self.write("launcher", f'echo "$@" >arguments; exec {MPIEXEC} "$@"')
        self.run_with("A=1", "--launcher", f"sh {launcher} -n {{np}} --hostfile {{hostfile}}", status=0)
        self.assertNotIn("hunter2", (self.folder / "arguments").read_text())
        self.environment["FI_AUTH_KEY"] = "abcdefabcdef123456"
        self.assertIn("no secret on a command line", self.run_with("A=1", status=3).output)

    def test_the_reproducers_command_hands_them_on_too(self):
        self.environment["UCX_TLS"] = "tcp,self"
        case = "matched/allreduce/np3/f32/sum/n513/witness"
        bug = plant("allreduce_loses_last_rank")
        results = self.across("--hosts", "node[0-1]", "--case", case, *bug, "--cut-down", "0.1", status=1)
        self.assertRegex(
            next(results.folder.glob("findings/*.c")).read_text(), r"Run: .*mpiexec.* env .*UCX_TLS=tcp,self"
        )

    def test_a_preload_finds_its_libraries_on_other_hosts(self):
        self.environment["LD_LIBRARY_PATH"] = str(BUILD / "tests")
        self.across("--hosts", "node[1-2]", "--case", SUM, "--env", "LD_PRELOAD=libforwarding.so", status=0)

    def test_ranks_that_differ_give_no_verdict_unless_they_are_meant_to(self):
        refusal = self.run_with("UCX_RNDV_THRESH=1", status=3).output
        self.assertRegex(refusal, "UCX_RNDV_THRESH is not set on rank . on node0, and '1' on rank . on node1")
        run = self.run_with("UCX_RNDV_THRESH=1 UCX_NET_DEVICES=all", "--may-differ", "UCX_R*", status=0).records[0]
        self.assertLessEqual({"UCX_NET_DEVICES", "UCX_RNDV_THRESH"}, set(run["differing_variables"]))

    def test_watch_adds_to_open_mpis_list_wherever_that_is_set(self):
        if self.library()["name"] != "Open MPI":
            self.skipTest("the list is Open MPI's")
        self.environment.update(LAUNCH, ASAN_OPTIONS="detect_leaks=0", OWN="kept")
        file = self.write("mca.conf", "mca_base_env_list = OWN\n")
        for before, options in (
            (["OMPI_MCA_mca_base_env_list=OWN"], []),
            ([], ["--mca", "mca_base_env_list", "OWN"]),
            ([f"OMPI_MCA_mca_base_param_files={file}"], []),
            ([], ["--mca", "mca_base_param_files", file]),
            ([], ["--tune", self.write("tune.conf", "--mca mca_base_env_list OWN\n")]),
            (["OMPI_MCA_mca_base_env_list=", "OMPI_OWN=kept"], []),
        ):
            with self.subTest(before or options):
                job = (
                    MPIEXEC,
                    *options,
                    "--host",
                    "node0:2,node1:2",
                    "sh",
                    "-c",
                    'test "$OWN$OMPI_OWN" && test "${ASAN_OPTIONS#*:}" = detect_leaks=0 && exec "$@"',
                    "sh",
                )
                watch = (COLLCHECK, "watch", "--control-address", "cc-test", "--give-up", "20", "--", *job, *WRONG)
                self.assertIn("buffer-changed", self.execute(THREE_HOSTS, "env", *before, *watch, status=1))

    def test_intels_launcher_gets_uneven_slots(self):
        # It takes a host's number of ranks from a machine file alone, and otherwise spreads them evenly.
        given = "--hostfile $4 --map-by seq" if self.library()["name"] == "Open MPI" else "-f $4"
        intel = self.write(
            "intel",
            f'[ "$3" = -machinefile ] && hosts="{given}" || hosts="-host node0,node1"\n'
            f'np=$2; shift 4; exec {MPIEXEC} -n $np $hosts "$@"',
        )
        manifest = json.loads((BUILD / "libexec/collcheck/launchers/hydra.json").read_text())
        for command in (manifest["across_hosts"], manifest["with_logins"]):
            launcher = command.replace("{launcher}", f"sh {intel} -n {{np}}")
            self.across("--hosts", "node0:1,node1:3", "--launcher", launcher, "--case", SUM, status=0)


class OpenMpi5(AcrossHosts):
    def test_its_component_han_misplaces_blocks_and_a_plain_program_agrees(self):
        prefix = next((prefix for prefix in PREFIXES if list(prefix.glob("conda-meta/openmpi-5.0.11-*"))), None)
        if not prefix:
            self.skipTest("there is no Open MPI 5.0.11")
        hosts = "node0:2,node1:2"
        case = ("--mpi", prefix, "--hosts", hosts, "--case", "matched/scatter/np4/f32/n1/root2/comm=rotated")
        self.assertEqual(self.across(*case, status=1).cases[0]["cause"], "misplaced")
        self.across(*case, "--env", "OMPI_MCA_coll=^han", status=0)

        self.environment.update(LAUNCH, HIDDEN_FOLDER="/mnt")
        self.execute("mpicc.openmpi", SOURCE / "tests/defects/han_misplaces_blocks.c", "-o", "plain", status=0)
        places = ("--hostfile", self.write("hosts", "node0\nnode0\nnode1\nnode1\n"), "--map-by", "seq")
        job = (prefix / "bin/mpiexec", *places, "-n", "4", "env", f"LD_LIBRARY_PATH={prefix}/lib")
        self.assertIn("WRONG on rank", self.execute(THREE_HOSTS, *job, self.folder / "plain", status=1))


if __name__ == "__main__":
    unittest.main()
