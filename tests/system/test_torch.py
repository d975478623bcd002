"""The torch backend, and collectives that are written in Python. COLLCHECK_TORCH names a Python that has PyTorch."""

import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from reproducers import REPRODUCERS
from system import BUILD, COLLCHECK, SANITIZED, SOURCE, THOROUGH, Results, SystemTest

PYTHON = os.environ.get("COLLCHECK_TORCH")
WORKER = BUILD / "libexec/collcheck/torch/worker.py"
PLANTED = SOURCE / "tests/torch/planted.py"
EXAMPLES = SOURCE / "examples/pytorch"
HOOKS = "torch.distributed.algorithms.ddp_comm_hooks.default_hooks"
IDIOMS = "none,tensor_lists,coalesced,strided_view,transposed_view,expanded_view"
SMALL = ("--np", "3", "--strength", "1", "--count", "5,1000")

# With the kind of failure.
BUGS = {
    "last_rank_is_lost": "wrong-result",
    "own_shard_is_by_global_rank": "wrong-result",
    "adds_in_bf16": "wrong-result",
    "adds_integers_as_floats": "wrong-result",
    "hides_nan": "wrong-result",
    "reuses_a_stale_sum": "wrong-result",
    "drops_the_tail": "wrong-result",
    "drops_the_last_piece": "wrong-result",
    "gathers_backwards": "wrong-result",
    "writes_the_padding": "overrun",
}


def has_old_torch(test):
    return '"version": "2.5.' in test.execute(PYTHON, WORKER, "--version", status=0)


def cases(*ids):
    return [word for one in ids for word in ("--case", f"matched/{one}")]


class TorchTest(SystemTest):
    @classmethod
    def setUpClass(cls):
        if not PYTHON or SANITIZED:
            print("SKIPPED: it needs COLLCHECK_TORCH, and a build without sanitizers", flush=True)
            os._exit(77)

    def setUp(self):
        super().setUp()
        self.environment.update(COLLCHECK_PYTHON=PYTHON, PYTHONDONTWRITEBYTECODE="1")

    def run_script(self, path, ranks, status):
        """As collcheck tries one, since torchrun would listen on every interface."""
        settings = (f"COLLCHECK_FORK={ranks}", f"TMPDIR={self.folder}")
        return self.execute("timeout", "120", "env", *settings, PYTHON, WORKER, path, status=status)


class Gloo(TorchTest):
    def listed_defects(self):
        is_old = has_old_torch(self)
        return [row for row in REPRODUCERS if row.defect.startswith(("gloo-", "old-gloo-") if is_old else "gloo-")]

    def test_it_passes_but_for_its_listed_defects(self):
        narrow = (
            ()
            if THOROUGH
            else ("--np", "2", "--strength", "2", "--count", "6", "--type", "f32,bool", "--idiom", IDIOMS)
        )
        results = self.collcheck("--backend", "torch:gloo", *narrow, status=0)
        passed = results.having(verdict="pass")

        self.assertEqual(
            {case["defect"] for case in results.having(verdict="known")}, {row.defect for row in self.listed_defects()}
        )
        self.assertGreater(len(passed), 5000 if THOROUGH else 80)
        self.assertLessEqual({"tensor_lists", "coalesced", "expanded_view"}, {case.get("idiom") for case in passed})

    def test_each_defect_shows_in_the_plain_script(self):
        script = self.write(
            "all.py",
            f"import runpy, sys\ndel sys.argv[1:]\nrunpy.run_path({str(SOURCE / 'tests/defects/torch/gloo.py')!r})",
        )
        output = self.run_script(script, 2, status=1)
        self.assertEqual(set(re.findall(r"WRONG: \w+", output)), {row.output for row in self.listed_defects()})

    def test_each_form_calls_its_own_function(self):
        ids = ["allgather/np2/f32/n9", "allreduce/np2/f32/sum/n9/witness"]
        ids += [f"{ids[0]}/idiom=tensor_lists", f"{ids[1]}/idiom=coalesced"]
        options = ("--import", "planted", "--python-path", str(PLANTED.parent), "--env", "PLANTED_BUG=spoils_lists")
        results = self.collcheck(*options, *cases(*ids), status=1)
        self.assertEqual([case["verdict"] for case in results.cases], ["pass", "pass", "fail", "fail"])

    def test_the_other_scenarios(self):
        scenarios = "mismatch,completion,membership,training,faults,audit" if THOROUGH else "membership,completion"
        options = ("--np", "3", "--collective", "allreduce", "--type", "f32", "--count", "100", "--form", "blocking")
        results = self.collcheck("--backend", "torch", "--scenario", scenarios, *options, status=0)
        self.assertEqual({case["scenario"] for case in results.having(verdict="pass")}, set(scenarios.split(",")))

    def test_a_schedule_runs_across_hosts(self):
        three_hosts = SOURCE / "tests/system/three-hosts"
        if subprocess.run([three_hosts, "true"], capture_output=True, check=False).returncode:
            self.skipTest("network namespaces cannot be made here")
        self.environment["HIDDEN_FOLDER"] = str(self.folder)
        ids = cases(*(f"allreduce/np2/f32/sum/n1000/random{comm}" for comm in ("", "/comm=reversed")))
        options = ("--backend", "torch", "--hosts", "node1,node2", "--schedule", "ring", "--mode", "bitwise")
        self.execute(three_hosts, COLLCHECK, "run", *options, *ids, "--out", "out", status=0)
        self.assertEqual(len(Results(self.folder / "out").having(verdict="pass")), 2)


class Functions(TorchTest):
    def test_planted_bugs_are_caught(self):
        for bug in BUGS if THOROUGH else ["own_shard_is_by_global_rank", "writes_the_padding"]:
            with self.subTest(bug):
                options = ("--function", f"{PLANTED}:two_shot", "--env", f"PLANTED_BUG={bug}", "--fail-fast")
                results = self.collcheck(*options, *(() if THOROUGH else ("--np", "3")), status=1)
                self.assertEqual(results.having(verdict="fail")[0]["kind"], BUGS[bug])
        self.collcheck("--function", f"{PLANTED}:two_shot", *(() if THOROUGH else SMALL), status=0)

    def test_an_exception_fails_with_its_traceback_or_skips(self):
        ids = cases(*(f"allreduce/np2/f32/sum/n{count}/random" for count in (6, 7, 101, 200)))
        passed, skipped, failed, no_kernel = self.collcheck("--function", f"{PLANTED}:raises", *ids, status=1).cases

        self.assertEqual((passed["verdict"], skipped["reason"]), ("pass", "seven is too odd"))
        self.assertRegex(
            failed["message"], r'(?s)ValueError: the workspace is too small.*planted.py", line \d+, in raises'
        )
        self.assertRegex(no_kernel["message"], "not implemented for 'Float'")
        self.assertIn("the call returned ValueError", self.run_script(failed["reproducer"], 2, status=1))

    def test_each_group_has_its_own_state(self):
        options = ("--function", f"{PLANTED}:through_workspace", "--setup", f"{PLANTED}:make_workspace")
        passed = self.collcheck(*options, *SMALL, "--type", "f32", status=0).having(verdict="pass")
        self.assertLessEqual({"world", "split", "sum", "max"}, {case[key] for case in passed for key in ("comm", "op")})

    def test_a_declared_error_is_allowed_and_a_smaller_one_is_not(self):
        options = ("--function", f"{PLANTED}:quantised", *cases("allreduce/np2/f32/sum/n1000/random"))
        never_judged = cases("allreduce/np2/f32/sum/n1/cancelling")
        results = self.collcheck(*options, *never_judged, "--wire-error", "0.4%", status=0)
        self.assertEqual([case["verdict"] for case in results.cases], ["pass", "skip"])
        self.assertNotIn("declare the loss", self.collcheck(*options, "--wire-error", "0.001", status=1).output)

    def test_wrong_options_are_named(self):
        for options, words in (
            (("--function", "planted"), "takes MODULE:NAME"),
            (("--function", f"{PLANTED}:absent"), "has no attribute 'absent'"),
            (("--backend", "torch", "--python", sys.executable, "--env", "A=b"), "has no PyTorch"),
            (("--backend", "mpi", "--function", "a:b"), "runs no Python"),
            (("--function", self.write("queue.py", "f = print") + ":f"), "has its name"),
            (("--wire-type", "i8"), "give --wire-error"),
        ):
            if (
                "--python" in options
                and not subprocess.run(
                    [sys.executable, "-c", "import torch"], capture_output=True, check=False
                ).returncode
            ):
                continue
            self.assertIn(words, self.execute(COLLCHECK, "run", *options, status=2))


class Hooks(TorchTest):
    def test_pytorchs_own_pass_with_their_wire_type(self):
        for hook, wire in [("bf16_compress_hook", "bf16"), ("fp16_compress_hook", "torch.float16")][: 1 + THOROUGH]:
            # Long f16 sums meet a defect of the old Gloo, which another test shows.
            whole = THOROUGH and (wire == "bf16" or not has_old_torch(self))
            results = self.collcheck(
                "--hook", f"{HOOKS}:{hook}", "--wire-type", wire, *() if whole else SMALL, status=0
            )
            self.assertGreater(len(results.having(verdict="pass", type="f32")), 2)

    @unittest.skipUnless(THOROUGH, "only a thorough test has the old PyTorch")
    def test_the_old_gloo_drops_an_f16_sum_and_a_plain_script_agrees(self):
        status = int(has_old_torch(self))
        hook = ("--hook", f"{HOOKS}:fp16_compress_hook", "--wire-type", "f16")
        self.collcheck(*hook, *cases("allreduce/np2/bf16/avg/n131289/wide/once"), status=status)
        output = self.run_script(SOURCE / "tests/defects/torch/gloo_f16_sum.py", 2, status=status)
        self.assertEqual("WRONG: 1184 + 24576 is 1184" in output, bool(status))

    def test_an_audit_says_why_a_named_study_does_not_run(self):
        options = ("--hook", f"{HOOKS}:bf16_compress_hook", "--wire-type", "bf16", "--np", "2", "--type", "f32")
        results = self.collcheck(*options, "--count", "100", "--only", "position,accuracy", command="audit", status=0)
        self.assertEqual({case["situation"] for case in results.having(verdict="skip")}, {"accuracy"})
        self.assertIn("accuracy is studied only for a sum", results.output)

    def test_one_that_forgets_to_divide_fails_and_so_does_its_script(self):
        options = ("--hook", f"{PLANTED}:forgets_to_divide", "--wire-type", "bf16")
        (failure,) = self.collcheck(*options, *cases("allreduce/np2/f32/avg/n10/random"), status=1).cases
        self.assertIn("the result is that of sum", failure["message"])
        self.assertRegex(self.run_script(failure["reproducer"], 2, status=1), r"result is 5.0, but should be 2.5")

        right = (
            Path(failure["reproducer"]).read_text().replace("planted:forgets_to_divide", f"{HOOKS}:bf16_compress_hook")
        )
        self.run_script(self.write("right.py", right), 2, status=0)

    def test_a_script_that_exits_with_a_reason_shows_it(self):
        script = self.write("quits.py", 'raise SystemExit("no such hook")')
        self.assertIn("no such hook", self.run_script(script, 1, status=1))

    def test_a_shared_buffer_fails_and_so_does_an_undeclared_loss(self):
        ids = cases("allreduce/np2/f32/avg/n1000/random", "allreduce/np2/f64/avg/n1000/random")
        shared, lossy = self.collcheck("--hook", f"{PLANTED}:stages_by_size", *ids, "--cut-down", "0", status=1).cases
        self.assertEqual((shared["verdict"], lossy["verdict"]), ("fail", "fail"))
        self.assertNotIn("--wire-type", shared["message"])
        self.assertIn("--wire-type or --wire-error", lossy["message"])

    def test_one_that_ddp_refuses_is_refused(self):
        refusals = [("misnames_its_bucket", "no parameter named 'bucket'"), ("misstates_its_result", "annotation")]
        for hook, words in refusals[: 1 + THOROUGH]:
            output = self.execute(COLLCHECK, "run", "--hook", f"{PLANTED}:{hook}", *SMALL, status=2)
            self.assertRegex(" ".join(output.split()), f"refuses to register .*{words}")


class Package(TorchTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(EXAMPLES, self.folder, dirs_exist_ok=True)
        self.environment.update(PYTHONPATH=str(SOURCE / "libraries/python"), PATH=f"{BUILD}/bin:{os.environ['PATH']}")

    def test_a_failed_test_has_the_diagnosis_for_its_text(self):
        self.write(
            "test_mine.py",
            """
import collcheck, pytest, torch, torch.distributed as dist
from two_shot import all_reduce

def doubles(tensor):
    dist.all_reduce(tensor)
    tensor[70:] *= 2

def test_wrong():
    collcheck.check(doubles, collective=dist.all_reduce, np=2, type=torch.float32, count=100, strength=1, cut_down=0)

def test_batch():
    audit = collcheck.audit(all_reduce, np=3, type="bf16", count=16, only=["batch", "position"], require="batch")
    assert (audit.passed, audit.depends_on, audit.findings[0].kind) == (False, ["batch"], "not-repeatable")

def test_usage():
    for function, options in ((lambda tensor: 0, {}), (doubles, {"np": []}), (doubles, {"tpye": "f32"})):
        with pytest.raises(collcheck.UsageError):
            collcheck.check(function, **options)
    with pytest.raises(collcheck.UsageError, match="hook="):
        collcheck.check(lambda state, bucket: 0)
""",
        )
        plugin = ("-p", "collcheck._pytest_plugin", "--basetemp", "temporary")
        output = self.execute(PYTHON, "-m", "pytest", *plugin, "test_mine.py", status=1)

        self.assertIn("1 failed, 2 passed", output)
        self.assertRegex(output, r"(?s)_ test_wrong _+\nChecking the function 'test_mine:doubles'.*output element 70")
        if THOROUGH:
            self.rerun(re.search(r"rerun +(.*)", output)[1], status=1)
            self.execute(PYTHON, "-m", "pytest", *plugin, "test_two_shot.py", status=0)


if __name__ == "__main__":
    unittest.main()
