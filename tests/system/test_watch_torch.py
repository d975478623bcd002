"""`collcheck watch` on PyTorch jobs. COLLCHECK_TORCH names a Python that has PyTorch."""

import json
import os
import re
import shutil
import sys
import textwrap
import unittest
from concurrent.futures import ThreadPoolExecutor

import test_watch
from system import COLLCHECK, SANITIZED, SOURCE, THOROUGH
from test_torch import has_old_torch

PYTHON = os.environ.get("COLLCHECK_TORCH")
LAUNCH, WRONG, LEGAL, JOBS = (
    SOURCE / f"tests/torch/{name}.py" for name in ("launch", "watched_wrong", "watched_legal", "watched_jobs")
)
USUAL = ("half_types", "layout", "changed_before_wait", "message_type", "backward_without_a_peer", "objects", "swapped")


def line_with(path, text):
    return 1 + [text in line for line in path.read_text().splitlines()].index(True)


def marked_lines(name):
    """Those of one function of WRONG."""
    lines = WRONG.read_text().splitlines()
    start = lines.index(f"def {name}():")
    end = next(i for i in range(start + 1, len(lines)) if re.match(r"\w", lines[i]))
    return {i + 1 for i in range(start, end) if lines[i].endswith("# here")}


class TorchWatchTest(test_watch.WatchTest):
    @classmethod
    def setUpClass(cls):
        if not PYTHON or SANITIZED:
            print("SKIPPED: it needs COLLCHECK_TORCH, and a build without sanitizers", flush=True)
            os._exit(77)

    def setUp(self):
        super().setUp()
        self.environment.update(PYTHONDONTWRITEBYTECODE="1", OMP_NUM_THREADS="1")

    def job(self, *words, options=(), **rest):
        return self.watch(PYTHON, LAUNCH, *words, options=("--timeout", "1", *options), **rest)


class Findings(TorchWatchTest):
    def test_each_wrong_program_at_its_lines(self):
        cases = [line.split() for line in self.execute(sys.executable, WRONG, status=0).splitlines()]
        cases = [case for case in cases if THOROUGH or case[0] in USUAL]
        self.assertGreaterEqual(len(cases), len(USUAL))
        with ThreadPoolExecutor(2) as pool:
            runs = [pool.submit(self.job, "3", WRONG, name, status=1) for name, *_ in cases]
        for (name, kind, field), run in zip(cases, runs, strict=True):
            with self.subTest(name):
                case, output = run.result().case, run.result().output
                places = [
                    re.fullmatch(r"\S+ at (.*):(\d+)", party["site"]) for party in case["calls"] if "site" in party
                ]
                self.assertEqual((case["kind"], case["field"]), (kind, field), output)
                self.assertEqual({place[1] for place in places}, {str(WRONG)}, output)
                self.assertLessEqual(marked_lines(name), {int(place[2]) for place in places}, output)
                self.assertFalse("swapped" in name and "collcheck ended the job" in output)

    def test_a_job_without_the_preload(self):
        output = self.watch("env", "-u", "LD_PRELOAD", PYTHON, LAUNCH, "3", LEGAL, "slow_rank", status=3).output
        # The old PyTorch gives its threads no names.
        reason = (
            "no rank was watched"
            if THOROUGH and has_old_torch(self)
            else "it uses torch.distributed without the preload"
        )
        self.assertIn(reason, " ".join(output.split()))

    @unittest.skipUnless(test_watch.DEBIANS_MPI, "the backend calls Open MPI")
    def test_one_layer_reports(self):
        case = self.mpi(PYTHON, JOBS, "over_mpi", "MAX", ranks=2, status=1).case
        self.assertEqual(
            [party["call"] for party in case["calls"]], [f"all_reduce(2 x f32, {op})" for op in ("sum", "max")]
        )
        self.assertNotIn("other_findings", case)
        if THOROUGH:
            case = self.mpi(PYTHON, JOBS, "over_mpi", "SUM", ranks=2, status=0).case
            self.assertEqual((case["processes"], case["matched_calls"]), (2, 1))


class NoFalseAlarms(TorchWatchTest):
    def test_legal_programs_and_a_sitecustomize(self):
        self.write("site/sitecustomize.py", "print('customized', flush=True)")
        self.environment["PYTHONPATH"] = str(self.folder / "site")
        results = self.job("3", LEGAL, status=0, options=["--verify"])
        self.assertEqual(results.printed, "customized\n" * (len(results.printed.split()) or 1))
        self.assertGreater(results.case["matched_calls"], 80)
        self.assertIn("11 messages were compared", results.output)

    def test_outputs_are_read_in_time_though_a_futures_thread_is_late(self):
        program = self.write(
            "late.py",
            textwrap.dedent(f"""
            import runpy, sys, threading, time, torch
            import torch.distributed as dist

            def start(*arguments, start=dist.init_process_group):
                start(*arguments)
                Call = next(one.Call for name, one in sys.modules.items() if "collcheck" in name and ".calls" in name)

                def completed(*arguments, original=Call.completed):
                    time.sleep(0.2 * (threading.current_thread() is not threading.main_thread()))
                    original(*arguments)

                Call.completed = completed

            dist.init_process_group = start
            runpy.run_path({str(LEGAL)!r}, run_name="__main__")"""),
        )
        self.job("3", program, "reuses_outputs_at_once", status=0, options=["--verify"])

    def test_restarts(self):
        results = self.job("--restarts", "2", "3", JOBS, "restarts", status=0)
        first, second, third = results.case["generations"]
        self.assertRegex(first["reason"], "^rank 1 was killed, after a call in restarts at")
        self.assertRegex(second["reason"], "^rank 0 ended with ValueError")
        self.assertEqual(third, {"processes": 3, "matched_calls": 4})

    @unittest.skipUnless(THOROUGH and os.getuid() == 0 and shutil.which("ip"), "torchrun needs a network of its own")
    def test_torchrun(self):
        script = 'ip link set lo up && exec "$@"'
        torchrun = (PYTHON, "-m", "torch.distributed.run", "--master-addr=127.0.0.1", "--nproc-per-node=3")
        self.environment["GLOO_SOCKET_IFNAME"] = "lo"
        case = self.watch("unshare", "--net", "sh", "-c", script, "sh", *torchrun, WRONG, "op", status=1).case
        self.assertEqual((case["field"], case["ranks"]), ("op", [1]))


class Contents(TorchWatchTest):
    def test_wrong_results(self):
        case = self.job("3", JOBS, "wrong_results", status=1, options=("--verify", "--keep-going")).case
        found = [(one["calls"][0]["site"].split(":")[-1], one["ranks"]) for one in (case, *case["other_findings"])]
        planted = {"# low bit": [1], "# halved": [0, 1, 2], "# off by one": [0, 1, 2], "# moved bit": [1, 2]}
        self.assertEqual(found, [(str(line_with(JOBS, mark)), ranks) for mark, ranks in planted.items()])

    def test_two_runs_are_traced_and_their_cases_run(self):
        with ThreadPoolExecutor(2) as pool:
            first, other_input, other_result = pool.map(
                lambda flaw: self.job("3", JOBS, "train", flaw, status=0, options=("--digests", "--capture", "4")),
                ("none", "input", "result"),
            )
        for other, cause, rank, mark in (
            (other_input, "inputs", 2, "# gradients"),
            (other_result, "collective", 1, "# batches"),
        ):
            words = (COLLCHECK, "compare", first.folder, other.folder, "--mode", "bitwise", "--json")
            (change,) = json.loads(self.execute(*words, status=1))["changes"]
            self.assertEqual((change["cause"], change["ranks"]), (cause, [rank]))
            self.assertIn(f"watched_jobs.py:{line_with(JOBS, mark)}", change["message"])
        self.assertEqual(first.case["digests"], first.case["digests_due"])
        self.assertEqual(len(list(first.folder.glob("capture/*.npy"))), 6)
        self.assertIn("collcheck audit --backend torch:gloo --type f32", " ".join(first.output.split()))

        ids = {case["id"] for case in self.collcheck("--cases-of", first.folder, status=0).cases}
        # The old PyTorch hides the op of the two calls that its C++ makes.
        counts = (32,) if THOROUGH and has_old_torch(self) else (1, 32, 72)
        self.assertLessEqual({f"matched/allreduce/np3/f32/sum/n{count}/random" for count in counts}, ids)


if __name__ == "__main__":
    unittest.main()
