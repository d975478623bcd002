"""One installation serves several MPIs: --mpi chooses one, and `watch` follows the program.

COLLCHECK_PREFIXES names further installations to try, with ':' between them."""

import json
import os
import re
import shutil
import unittest
from pathlib import Path

from system import BUILD, COLLCHECK, SOURCE, SystemTest
from test_watch import PYTHON, WatchTest

CASE = ("--case", "matched/allreduce/np3/f32/sum/n100/witness")
PERSISTENT = ("--case", CASE[1] + "/persistent")
DEBIANS = {"openmpi": "Open MPI", "mpich": "MPICH"}
PREFIXES = [Path(prefix) for prefix in os.environ.get("COLLCHECK_PREFIXES", "").split(":") if prefix]
WORKERS = BUILD / "libexec/collcheck"
HAS_ABI = (WORKERS / "collcheck-worker-mpi-abi").exists()

needs_both = unittest.skipUnless(
    all(shutil.which(f"mpicc.{name}") for name in DEBIANS)
    and all((WORKERS / f"collcheck-worker-{family}").exists() for family in ("open-mpi", "mpich")),
    "needs Debian's Open MPI and MPICH, and a build for both",
)


@needs_both
class Names(SystemTest):
    def test_each_name_runs_its_library_with_its_launcher(self):
        listed = self.execute(COLLCHECK, "list", "mpi", status=0)
        self.assertIn(self.library()["path"] + "); the default", listed.splitlines()[0])
        for name, library in (*DEBIANS.items(), ("open-mpi", "Open MPI")):
            with self.subTest(name):
                results = self.collcheck("--mpi", name, *CASE, *PERSISTENT, status=0)
                self.assertEqual([case["verdict"] for case in results.cases], ["pass", "pass"])
                self.assertIn("{name} {version} ({path})".format(**results.library), listed)
                self.assertEqual(results.library["name"], library)
                self.assertIn("mpiexec." + name.replace("-", ""), results.records[0]["launcher"])

    def test_audit_and_list_take_it_too(self):
        audit = self.collcheck("--mpi", "mpich", "--np", "2", "--only", "ranks", command="audit", status=0)
        self.assertEqual(audit.library["name"], "MPICH")
        for name, own, other in (("mpich", "sched_naive", "segmented_ring"), ("openmpi", "segmented_ring", "sched_")):
            algorithms = self.execute(COLLCHECK, "list", "algorithms", "--mpi", name, status=0)
            self.assertIn(own, algorithms)
            self.assertNotIn(other, algorithms)

    def test_a_suite_names_one_for_each_entry(self):
        entries = [{"name": name, "mpi": name, "case": CASE[1]} for name in DEBIANS]
        results = self.collcheck(self.write("both.json", json.dumps({"jobs": entries})), status=0)
        self.assertEqual([job["library"]["name"] for job in results.records[0]["jobs"]], list(DEBIANS.values()))

    def test_a_folder_wins_over_a_name_and_a_file_does_not(self):
        self.write("mpich", "")
        self.assertEqual(self.collcheck("--mpi", "mpich", *CASE, status=0).library["name"], "MPICH")
        (self.folder / "mpich").unlink()

        library = self.collcheck("--mpi", "openmpi", *CASE, status=0).library
        (self.folder / "mpich/lib").mkdir(parents=True)
        self.assertIn("A folder wins over a name", self.collcheck("--mpi", "mpich", *CASE, status=2).output)
        self.assertEqual(self.collcheck("--mpi", "MPICH", *CASE, status=0).library["name"], "MPICH")
        (self.folder / "mpich/lib/libmpi.so.40").symlink_to(library["path"])
        self.assertEqual(self.collcheck("--mpi", "mpich", *CASE, status=0).library["name"], "Open MPI")

    def test_a_failure_is_rerun_on_the_same_library(self):
        self.execute("mpicc.mpich", "-shared", "-fPIC", SOURCE / "tests/preloads/hasty.c", "-o", "hasty.so", status=0)
        words = ("--mpi", "mpich", *CASE, "--preload", "hasty.so", "--cut-down", "0")
        # The folder of results then has the library's name.
        output = self.execute(COLLCHECK, "run", *words, "--out", "mpich", status=1)
        self.assertEqual(self.rerun(re.search(r"rerun +(.*)", output)[1], status=1).library["name"], "MPICH")
        self.assertEqual(self.collcheck("--rerun-failed", "mpich", status=1).library["name"], "MPICH")

        refusal = self.collcheck("--mpi", "openmpi", *words[2:], status=2).output
        self.assertRegex(refusal, r"libmpich.*interface of mpich; a preload must be built with the MPI under test")

    def test_what_is_not_there_is_refused(self):
        self.assertRegex(self.collcheck("--mpi", "mpitch", status=2).output, r"'mpitch' is no folder.*\(.*mpich")
        self.assertIn("No such file", self.collcheck("--mpi", "./absent", status=2).output)
        self.assertIn("give the prefix", self.collcheck("--mpi", self.write("notes", ""), status=2).output)

    def test_a_library_under_the_wrong_name_is_refused(self):
        (self.folder / "odd/lib").mkdir(parents=True)
        library = self.collcheck("--mpi", "openmpi", *CASE, status=0).library
        (self.folder / "odd/lib/libmpi.so.12").symlink_to(library["path"])
        self.assertIn("cannot run with " + library["path"], self.collcheck("--mpi", "odd", *CASE, status=2).output)

    @unittest.skipUnless(shutil.which("patchelf"), "needs patchelf")
    def test_another_soname_does_not_load_the_workers_own_library(self):
        stock = self.collcheck("--mpi", "mpich", *CASE, status=0).library["path"]
        copy = self.write("renamed/lib/libmpi.so.0", Path(stock).read_bytes())
        self.execute("patchelf", "--set-soname", "libmpi.so.0", copy, status=0)
        loaded = self.collcheck("--mpi", "renamed", *CASE, status=0).records[0]["libraries"]
        self.assertEqual([each["path"] for each in loaded if "/libmpi" in each["path"]], [copy])


class Watch(WatchTest):
    @needs_both
    def test_each_job_is_watched_on_its_own_library(self):
        for name in DEBIANS:
            self.build("starts", compiler=f"mpicc.{name}", output=name)

        def script(*ends):
            return "; ".join(
                f"mpiexec.{name} -n 2 ./{name} plain {end}" for name, end in zip(DEBIANS, ends, strict=True)
            )

        alone = self.script("mpiexec.mpich -n 2 ./mpich plain", status=0).case["matched_calls"]
        self.assertEqual(self.script(script("", ""), status=0).case["matched_calls"], 2 * alone)
        for ends in (("wrong", ""), ("", "wrong")):
            self.script(script(*ends), status=1)

    @needs_both
    def test_a_program_finds_only_the_functions_of_its_library(self):
        answers = set()
        for name in DEBIANS:
            self.build("probes", compiler=f"mpicc.{name}")
            self.build("probes", "-DMODULE", "-shared", "-fPIC", compiler=f"mpicc.{name}", output="probes.so")
            module = "import ctypes; ctypes.CDLL('./probes.so', ctypes.RTLD_GLOBAL).main()"
            for program in (["./probes"], [PYTHON, "-c", module]):
                with self.subTest(f"{name} {program[0]}"):
                    job = (f"mpiexec.{name}", "-n", "1", *program)
                    printed = self.plainly(*job).stdout
                    self.assertRegex(printed, "weak .*1.*; dlsym .*0")
                    self.assertEqual(self.watch(*job, status=0).printed, printed)
                    answers.add(printed.splitlines()[-1])
        self.assertEqual(len(answers), len(DEBIANS))

    def test_only_open_mpis_launcher_is_told_to_forward_variables(self):
        for companion, flags in (("ompi_info", True), ("hydra_pmi_proxy", False)):
            self.write(f"{companion}/{companion}", "")
            os.chmod(self.write(f"{companion}/mpiexec", '#!/bin/sh\necho "$@"\n'), 0o755)
            self.environment["PATH"] = f"{self.folder / companion}:{os.environ['PATH']}"
            printed = self.watch("mpiexec", "app", options=("--control-address", "lo"), status=3).printed
            self.assertRegex(printed, r"-x LD_PRELOAD .*app" if flags else r"^app\n$")


@unittest.skipUnless(PREFIXES, "COLLCHECK_PREFIXES names no installation")
class Prefixes(WatchTest):
    def assert_serves(self, prefix, library):
        """`library` is the file in PREFIX/lib that programs link with."""
        chosen = prefix if library == "libmpi.so" else prefix / "lib" / library
        results = self.collcheck("--mpi", chosen, *CASE, *PERSISTENT, status=0)
        self.assertEqual([case["verdict"] for case in results.cases], ["pass", "pass"])
        self.assertIn(results.library["name"], ("Open MPI", "MPICH", "MVAPICH", "Intel MPI"))
        self.assertRegex(results.library["version"], r"^\d+(\.\d+)+$")
        self.assertTrue(results.library["path"].startswith(str(prefix.resolve() / "lib" / library)))
        self.assertIn(str(prefix), results.records[0]["launcher"])

        flags = ["-DMPI_ABI"] * ("abi" in library) + [f"-I{prefix}/include", f"-Wl,-rpath,{prefix}/lib"]
        self.build("starts", *flags, "-Wl,--no-as-needed", prefix / "lib" / library, compiler="cc")
        job = (prefix / "bin/mpiexec", "-n", "2", "./starts", "plain")
        watched = self.watch(*job, status=0).library
        self.assertEqual(
            [watched[key] for key in ("name", "version")], [results.library[key] for key in ("name", "version")]
        )
        self.watch(*job, "wrong", status=1)

    def test_each_is_tested_and_watched(self):
        for prefix in PREFIXES:
            with self.subTest(prefix):
                self.assert_serves(prefix, "libmpi.so")

    @unittest.skipUnless(HAS_ABI, "this build has no worker for the standard ABI")
    def test_the_standard_abi(self):
        offering = [prefix for prefix in PREFIXES if (prefix / "lib/libmpi_abi.so.1").exists()]
        if not offering:
            self.skipTest("no installation has the standard ABI")
        for prefix in offering:
            with self.subTest(prefix):
                self.assert_serves(prefix, "libmpi_abi.so.1")

    def test_algorithms_are_forced_or_refused(self):
        for prefix in PREFIXES:
            words = ("--mpi", prefix, "--np", "3", "--count", "999", "--only", "order", "--algorithm")
            with self.subTest(prefix):
                if "Intel MPI" in self.execute(COLLCHECK, "list", "mpi", "--mpi", prefix, status=0):
                    self.assertIn("I_MPI_ADJUST", self.collcheck(*words, "ring", command="audit", status=2).output)
                    continue
                # A ring starts each third of the elements at another rank.
                for algorithm, orders in (("ring", 3), ("recursive_doubling", 1)):
                    output = self.collcheck(*words, algorithm, command="audit", status=0).output
                    self.assertEqual(len(re.findall(r" \d+-\d+ +[(\d][()+\d]+\n", output)), orders, output)


@needs_both
class Configuring(SystemTest):
    def configure(self, *options, status=0):
        self.output = self.execute(
            "cmake", "-S", SOURCE, "-B", "build", "-DCOLLCHECK_CUDA=OFF", *options, status=status
        )
        manifest = json.loads((self.folder / "build/libexec/collcheck/backends/mpi.json").read_text())
        self.names = [each["name"] for each in manifest["other_build"]["installations"] if "worker" in each]
        return manifest

    def test_a_build_folder_follows_its_options(self):
        for name, family in (("openmpi", "open-mpi"), ("mpich", "mpich")):
            manifest = self.configure(f"-DMPI_C_COMPILER=mpicc.{name}", "-DCOLLCHECK_FIND_MPIS=OFF")
            self.assertEqual(self.names, [family])
            self.assertEqual(manifest["worker"], f"../collcheck-worker-{family}")
            self.assertEqual(manifest["launcher"]["program"], shutil.which(f"mpiexec.{name}"))
        self.configure("-DCOLLCHECK_FIND_MPIS=ON")
        self.assertEqual(self.names[:2], ["mpich", "open-mpi"])

        self.configure("-DCOLLCHECK_OTHER_MPIS=/nowhere/mpicc", status=1)
        self.assertIn("there is no program /nowhere/mpicc", self.output)
        self.assertIn("absent", self.configure("-DCOLLCHECK_OTHER_MPIS=", "-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON"))
        self.assertEqual(self.names, [])


if __name__ == "__main__":
    unittest.main()
