"""`collcheck apply`, and plans in Python."""

import json
import os
import re
import unittest

import schedules
import test_watch_torch
from system import BUILD, COLLCHECK, SANITIZED, SOURCE, THOROUGH
from test_synth import COLLECTIVES
from test_watch import DEBIANS_MPI, MPIEXEC, PYTHON, STEPS, WatchTest

RESULTS = str(BUILD / "tests/results")


def synthesize(test, collective, *words, ranks=3, name=None):
    path = str(test.folder / f"{name or collective}.json")
    problem = ("--topology", f"ring:{ranks}", "--degrade", "g0:g1=30%", "--collective", collective, "--size", "1MiB")
    test.execute(COLLCHECK, "synth", *problem, *words, "--out", path, status=0)
    return path


def counts(text):
    return [tuple(map(int, line)) for line in re.findall(r"apply: on rank (\d+), (\d+) .* and (\d+) to the", text)]


class Programs(WatchTest):
    def applied(self, plans, *program, ranks=3, status=0):
        done = self.plainly(MPIEXEC, "-n", str(ranks), COLLCHECK, "apply", *plans, "--", *program)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def test_every_result_is_right(self):
        plans = [synthesize(self, collective) for collective in COLLECTIVES]
        calls, mode = (4000, "mixed") if MPIEXEC.endswith(".openmpi") else (60, "plain")
        command = (COLLCHECK, "apply", *plans, "--", RESULTS, mode, str(calls), "40000")
        results = self.mpi(*command, ranks=3, status=0, options=["--verify"])
        ((_, by_plans, by_library),) = counts(results.output)
        self.assertEqual((by_plans + by_library, results.case["verified_calls"]), (calls, calls))
        self.assertGreater(by_plans, calls / 3)

    def test_an_allreduce_has_the_same_bits_in_every_run(self):
        command = (COLLCHECK, "apply", synthesize(self, "allreduce"), "--", RESULTS, "steady", "3", "50000")
        first, second = (self.mpi(*command, ranks=3, status=0, options=["--digests", "--verify"]) for _ in range(2))
        self.assertEqual(counts(first.output), [(0, 6, 3)])
        self.assertEqual(self.divergence(first, second, status=0), [])

    def test_uneven_counts_holes_and_many_communicators(self):
        matrix = self.write("m.csv", "0,90000,0\n100,0,100\n70000,0,0")
        problem = ("synth", "--topology", "ring:3", "--degrade", "g0:g1=30%", "--collective")
        self.execute(COLLCHECK, *problem, "alltoallv", "--matrix", matrix, "--out", "v.json", status=0)
        delays = ("--latency", "1us", "--message-cost", "1us")
        self.execute(COLLCHECK, *problem, "allreduce", "--sizes", "8-4MiB", *delays, "--out", "t.json", status=0)
        done = self.applied(["v.json", "t.json"], BUILD / "tests/applied")
        # One alltoallv moves nothing, and 64 communicators have plans at once.
        self.assertEqual(counts(done.stderr), [(0, 11 + 3 + 63, 1 + 7)])

    def test_a_table_of_one_order_has_the_same_bits_at_every_size(self):
        problem = ("--topology", "ring:3", "--collective", "allreduce", "--sizes", "8-4MiB", "--latency", "1us")
        for words, status in ((["--same-order"], 0), ([], 1)):
            self.execute(COLLCHECK, "synth", *problem, *words, "--out", "t.json", status=0)
            self.applied(["t.json"], BUILD / "tests/applied", "bits", status=status)

    def test_a_plan_for_other_ranks_is_not_used(self):
        self.assertEqual(counts(self.applied([synthesize(self, "allreduce", ranks=4)], STEPS).stderr)[0][1], 0)

    @unittest.skipUnless(DEBIANS_MPI, "mpi4py and Fortran are built for it")
    def test_subgroups_python_and_fortran(self):
        script = """if True:
            from mpi4py import MPI
            import numpy
            world = MPI.COMM_WORLD
            for comm in (world, world.Split(world.rank > 0), world.Split(world.rank > 0, -world.rank)):
                values = numpy.full(9, world.rank)
                comm.Allreduce(MPI.IN_PLACE, values)
                assert set(values) == {3 if comm.size > 1 else 0}"""
        plans = [synthesize(self, "allreduce", "--ranks", "1,2")]
        self.assertEqual(sorted(counts(self.applied(plans, PYTHON, "-c", script).stderr)), [(0, 0, 3), (1, 1, 2)])
        self.execute("mpifort.openmpi", SOURCE / "tests/programs/roots.f90", "-o", "roots", status=0)
        plans = [synthesize(self, collective) for collective in ("allreduce", "bcast")]
        self.assertEqual(counts(self.applied(plans, "./roots").stderr), [(0, 2, 0)])

    def test_what_does_not_prove_is_refused(self):
        path = synthesize(self, "allgather")
        plan = json.loads((self.folder / path).read_text())
        self.write("boast.json", json.dumps({**plan, "seconds": plan["seconds"] / 2}))
        self.write("differs.xml", schedules.own_order())
        for word, why in (("boast.json", "does not prove"), ("differs.xml", "ranks-differ"), ("absent.json", "absent")):
            self.assertIn(why, self.execute(COLLCHECK, "apply", word, "--", "touch", "ran", status=2))
        self.assertFalse((self.folder / "ran").exists())
        self.assertIn("cannot start", self.execute(COLLCHECK, "apply", path, "--", "./absent", status=2))

    @unittest.skipUnless(MPIEXEC.endswith(".openmpi"), "one library is enough")
    def test_ranks_with_different_plans_are_stopped(self):
        first, second = ([COLLCHECK, "apply", synthesize(self, name), "--", STEPS] for name in ("allreduce", "bcast"))
        done = self.plainly(MPIEXEC, "-n", "2", *first, ":", "-n", "1", *second)
        self.assertEqual(done.returncode, 2)
        self.assertIn("the ranks were given different plans", done.stderr)

    @unittest.skipIf(SANITIZED or not MPIEXEC.endswith(".openmpi"), "one plain build is enough")
    def test_it_passes_as_a_preload(self):
        plans = "\n".join(synthesize(self, collective) for collective in COLLECTIVES)
        subject = ("--preload", BUILD / "libexec/collcheck/libcollcheck-apply.so", "--env", f"COLLCHECK_PLANS={plans}")
        narrow = ("--form", "blocking", "--collective", ",".join(COLLECTIVES), "--strength", "2", "--count", "0,7,9000")
        self.collcheck(*subject, "--np", "3", *([] if THOROUGH else [*narrow, "--type", "f32,i8,f16"]), status=0)
        if DEBIANS_MPI:
            packed_wrongly = self.collcheck(
                *subject, "--case", "matched/allgather/np3/e4m3/n127/idiom=backwards", status=1
            )
            self.assertEqual(packed_wrongly.cases[0]["defect"], "open-mpi-stride-of-minus-one-byte-is-ignored")


class Python(test_watch_torch.TorchWatchTest):
    def test_the_function_and_the_hook(self):
        for collective in COLLECTIVES:
            synthesize(self, collective, *["--root", "1"] * (collective in COLLECTIVES[4:]))
        synthesize(self, "allreduce", ranks=4, name="four")
        problem = ("synth", "--topology", "ring:3", "--collective")
        matrix = self.write("m.csv", "0,90000,0\n100,0,100\n70000,0,0")
        self.execute(COLLCHECK, *problem, "alltoallv", "--matrix", matrix, "--out", "alltoallv.json", status=0)
        sizes = ("--sizes", "8-4MiB", "--message-cost", "1us")
        self.execute(COLLCHECK, *problem, "allreduce", *sizes, "--out", "table.json", status=0)
        self.environment["PYTHONPATH"] = str(SOURCE / "libraries/python")
        self.environment["PATH"] = f"{BUILD}/bin:{os.environ['PATH']}"
        job = (test_watch_torch.LAUNCH, "3", SOURCE / "tests/torch/applied_plans.py")
        self.assertEqual(self.execute(test_watch_torch.PYTHON, *job, status=0).count("all is right"), 3)


if __name__ == "__main__":
    unittest.main()
