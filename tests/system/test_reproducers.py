"""The files that are written for a finding. Its program fails with the bug, and passes without.

Unless the test is thorough, each class takes a sample."""

import json
import random
import re
import shlex
import unittest
from pathlib import Path

import test_idioms
import test_other_calls
import test_planted_bugs
from system import BUILD, COLLCHECK, PROGRAM_ASAN_OPTIONS, SANITIZED, SOURCE, THOROUGH, SystemTest, plant
from test_nccl import STAND_IN

ALLREDUCE = "matched/allreduce/np3/f32/sum/n513/random"
LOSES_RANK = plant("allreduce_loses_last_rank")
SECONDS = "10" if THOROUGH else "6"
REAL_INPUTS = 1  # a bit of the closeness


def preload(name, setting=None):
    return ["--preload", str(BUILD / f"tests/lib{name}.so"), *(["--env", setting] if setting else [])]


def command_in(program, label):
    return re.search(rf"^ \* {label}: +(.*)", program, re.MULTILINE)[1]


class ReproducerTest(SystemTest):
    cuts_down = True

    def setUp(self):
        super().setUp()
        # Open MPI would wait a second, twice, after a rank has failed.
        self.environment.update(OMPI_MCA_odls_base_sigkill_timeout="0")
        if SANITIZED:
            self.environment["ASAN_OPTIONS"] = PROGRAM_ASAN_OPTIONS
        self.lengths, self.tried = [], 0

    def shell(self, command):
        with self.start("sh", "-c", command) as process:
            output = process.communicate()[0]
        return process.returncode, output

    def finding(self, *words, seconds=SECONDS):
        results = self.collcheck(*words, "--cut-down", seconds, status=1)
        return next(case for case in results.cases if "bug_report" in case)

    def build(self, finding):
        """By the program's own command. Returns the command that runs it."""
        path = Path(finding["reproducer"])
        program = path.read_text()
        self.write(path.name, program)
        self.assertEqual(self.shell(command_in(program, "Build") + " -Wall -Wextra -O2"), (0, ""), program)
        self.lengths.append(len(program.splitlines()))
        return command_in(program, "Run")

    def assert_shows(self, finding, cure):
        """`cure` matches what the run command needs to have the bug."""
        program = Path(finding["reproducer"]).read_text()
        # On a busy machine the search for the trigger can leave collcheck no time to run it.
        self.assertIsNot(finding.get("reproduced"), False, f"{finding.get('reproducer_note')}\n{program}")
        self.tried += "reproduced" in finding
        run = self.build(finding)
        status, output = self.shell(run)
        self.assertNotEqual(status, 0, program)
        self.assertRegex(output, "about to call" if finding["kind"] in ("crash", "hang") else "WRONG on rank", program)
        status, output = self.shell(re.sub(cure, "", run))
        self.assertEqual(status, 0, output + program)

    def assert_mostly_short(self):
        short = sum(length < 60 for length in self.lengths)
        print(f"collcheck ran {self.tried} of {len(self.lengths)} programs; their lengths are {sorted(self.lengths)}")
        self.assertGreaterEqual(short, 0.9 * len(self.lengths))


class PlantedBugs(ReproducerTest):
    def test_each_program_fails_with_its_bug_alone(self):
        sample = ("gatherv_fills_gaps", "scan_product_drops_sign_of_zero")
        for bug in test_planted_bugs.BUGS[:: 4 if THOROUGH and SANITIZED else 1]:
            if THOROUGH or bug.name in sample:
                with self.subTest(bug.name):
                    timeout = ("--timeout", "1") * (bug.kind == "hang")
                    self.assert_shows(self.finding("--case", bug.case, *timeout, *plant(bug.name)), r"PLANTED_BUG=\w+")
        self.assert_mostly_short()


@unittest.skipUnless(THOROUGH, "only a thorough test has time for these")
class OtherBugs(ReproducerTest):
    def test_calls_on_other_communicators(self):
        sweep = self.execute(COLLCHECK, "list", "cases", status=0).split()
        blocking = [case for case in sweep if not re.search("nonblocking|persistent|idiom", case)]
        for bug, pattern, _, _ in test_other_calls.BUGS:
            if cases := [case for case in blocking if re.match(f"matched/{pattern}", case)]:
                with self.subTest(bug):
                    listed = "@" + self.write("cases", "\n".join(cases[:40]))
                    finding = self.finding("--case", listed, "--fail-fast", *preload("misrouting", f"MISROUTING={bug}"))
                    self.assert_shows(finding, r"MISROUTING=\w+")
        self.assert_mostly_short()

    def test_idioms(self):
        """The preload has a fault for each, so shrinking could go from one to another."""
        for idiom, case in test_idioms.IDS.items():
            bug = [*preload("unshielded"), "--timeout", "1"] if idiom == "pending_receive" else preload("picky")
            with self.subTest(idiom):
                self.assert_shows(self.finding("--case", case, *bug, seconds="0"), r"LD_PRELOAD=\S+")

    def test_failures_beyond_one_call(self):
        bcast = "matched/bcast/np2/f32/n5/root0"
        for words in (
            ("--case", bcast, *preload("fragile", "FRAGILE=finalize")),
            ("--case", f"{bcast}/comm=reversed", "--timeout", "1", *preload("fragile", "FRAGILE=create_group")),
            ("--case", ALLREDUCE, "--repeat", "1000", *preload("fragile", "FRAGILE=now_and_then")),
            ("--case", bcast, "--case", "matched/bcast/np2/i8/n7/root1", *preload("fragile", "FRAGILE=third_call")),
            (
                "--case",
                "matched/reduce/np3/f32/sum/n99/random/root0",
                "--mode",
                "bitwise",
                "--repeat",
                "6",
                *preload("drifting"),
            ),
        ):
            with self.subTest(words):
                self.assert_shows(self.finding(*words), r"LD_PRELOAD=\S+")


class Files(ReproducerTest):
    def test_the_entry_excuses_the_case_and_the_report_has_the_program(self):
        words = ("--case", "matched/bcast/np2/f32/n14/root0", *plant("bcast_drops_sign_of_zero"))
        finding = self.finding(*words, seconds="0")
        self.assertNotIn("reproduced", finding)
        self.assertIn("was not run", finding["reproducer_note"])
        self.assertIn(Path(finding["reproducer"]).read_text(), Path(finding["bug_report"]).read_text())
        self.assertEqual(self.shell(self.build(finding))[0], 1)
        excused = self.collcheck(*words, "--known-defects", finding["defect_entry"], status=None)
        self.assertEqual(excused.cases[0]["verdict"], "known")

    def test_no_file_is_replaced_and_no_text_is_misread(self):
        odd, secret = "ODD=a*/b /* ``` <b> ??/", "hunter2-hunter2"
        command = (COLLCHECK, "run", "--case", ALLREDUCE, *LOSES_RANK, "--env", odd, "--env", f"MY_TOKEN={secret}")
        self.execute(*command, "--cut-down", "0", "--out", "out", status=1)
        folder = self.folder / "out/findings"
        (first,) = folder.glob("*.c")
        program = first.read_text()
        self.assertIn(odd, shlex.split(command_in(program, "Run")))
        self.assertIn('MY_TOKEN="$MY_TOKEN"', program)
        self.assertIn("\n````c\n", first.with_suffix(".md").read_text())
        self.build({"reproducer": first})

        first.write_text("mine")
        self.execute(*command, "--cut-down", "0", "--out", "out", status=1)
        self.assertEqual(first.read_text(), "mine")
        self.assertEqual(len(list(folder.iterdir())), 6)
        self.assertFalse([path for path in folder.iterdir() if secret in path.read_text()])

    def test_a_missing_compiler_is_no_reproduction(self):
        manifest = json.loads((BUILD / "libexec/collcheck/backends/mpi.json").read_text())
        self.write("failing", "#!/bin/sh\necho 'error: no such header'; exit 1")
        manifest["reproducer"]["compiler"] = f"sh {self.folder}/failing"
        for installation in manifest["other_build"]["installations"]:
            installation.update(compiler=manifest["reproducer"]["compiler"], prefix_compilers=["false"])
        self.write("backends/mpi.json", json.dumps(manifest).replace('"../', f'"{BUILD}/libexec/collcheck/'))
        self.environment["COLLCHECK_BACKENDS"] = str(self.folder / "backends")
        finding = self.finding("--case", "matched/bcast/np2/f32/n14/root0", *plant("bcast_drops_sign_of_zero"))
        self.assertNotIn("reproduced", finding)
        self.assertRegex(finding["reproducer_note"], "could not be built|no time was left")

    def test_a_schedule_gets_no_program(self):
        schedule = SOURCE / "examples/gate/dropped.xml"
        results = self.collcheck("--schedule", str(schedule), "--fail-fast", "--cut-down", "0", status=1)
        self.assertFalse(list(results.folder.glob("findings/*.c")))


class CorrectLibrary(ReproducerTest):
    """Programs for failures that did not happen, from all over the sweep."""

    interface, words = "mpi", ()
    bug, cure = LOSES_RANK, r"(PLANTED_BUG|LD_PRELOAD)=\S+"

    def passing_cases(self, chance, count):
        """From a shard, since a sweep leaves out the cases that may corrupt memory. A third have an idiom."""
        words = ("--np", "1,2,3,4", "--largest", "64K", *self.words)
        shards = len(self.execute(COLLCHECK, "list", "cases", *words, status=0).split()) // (4 * count)
        results = self.collcheck(*words, "--shard", f"{chance.randrange(shards) + 1}/{shards}", status=0)
        passed = results.having(verdict="pass")
        chance.shuffle(passed)
        idioms = [case for case in passed if "idiom" in case][: count // 3]
        return idioms + [case for case in passed if "idiom" not in case][: count - len(idioms)]

    def emulated_types(self):
        cases = [
            word for name in ("f16", "bf16", "e4m3", "e5m2") for word in ("--case", ALLREDUCE.replace("f32", name))
        ]
        results = self.collcheck(*cases, *self.words, status=0)
        return [case["type"] for case in results.having(emulated_by_user_op=True)]

    def failure_of(self, case, chance):
        kinds = ["wrong-result"] * 8 + ["overrun", "gap-written", "input-changed", "error", "crash"]
        if case["collective"] == "barrier":
            kinds = ["left-early", "error"]
        elif case["collective"] == "allreduce" and not case.get("emulated_by_user_op"):
            kinds += ["ranks-differ"] * 3
        failure = {"kind": chance.choice(kinds), "process": chance.randrange(case["np"]), "index": chance.randrange(3)}
        failure["rank"] = chance.randrange(case["smallest_comm"])
        failure["message"] = chance.choice(("send buffer", "receive buffer"))
        return failure | chance.choice(({}, {"call": 1}, {"call": 2}))

    def program_for(self, case, others, emulated, chance):
        history = [chance.choice(others)["id"]] * (chance.random() < 0.1)
        request = {"interface": self.interface, "cases": [*history, case["id"]], "emulated": emulated}
        request |= {"failure": self.failure_of(case, chance), "tries": chance.choice((1, 1, 1, 2))}
        closeness = chance.randrange(8)
        for attempt in (closeness, closeness ^ REAL_INPUTS):
            text = json.dumps(request | {"closeness": attempt})
            if program := self.execute(str(BUILD / "tests/write_reproducer"), text, status=0):
                return f"// {text}\n{program}"
        return None

    def commands(self):
        """Those of a real finding, for a program of that name."""
        finding = self.finding("--case", ALLREDUCE, *self.words, *self.bug, seconds="0")
        program = Path(finding["reproducer"]).read_text()
        name = Path(finding["reproducer"]).stem
        run = re.sub(self.cure, "", command_in(program, "Run"))
        return name, command_in(program, "Build") + " -pthread -lm -Wall -Wextra -O2", run

    def try_sample(self, count):
        chance = random.Random(int(self.environment.get("COLLCHECK_SEED", "1")))
        name, build, run = self.commands()
        cases, emulated = self.passing_cases(chance, count), self.emulated_types()
        for case in cases:
            alike = [other for other in cases if other["np"] == case["np"] and other.get("idiom") != "threads"]
            program = self.program_for(case, alike or [case], emulated, chance)
            if not program:
                continue
            with self.subTest(case["id"]):
                self.write(f"{name}.c", program)
                self.lengths.append(len(program.splitlines()))
                self.assertLessEqual(max(map(len, program.splitlines()[1:])), 120, program)
                self.assertEqual(self.shell(build), (0, ""), program)
                status, output = self.shell(run.replace("-n 3", f"-n {case['np']}"))
                self.assertEqual(status, 0, output + program)
        print(f"{len(self.lengths)} programs for {len(cases)} cases")
        self.assertGreater(len(self.lengths), count // 2)

    def test_programs_are_legal(self):
        self.try_sample(300 if THOROUGH else 9)


@unittest.skipUnless(STAND_IN.exists(), "this build has no nccl backend")
class Nccl(CorrectLibrary):
    interface, words = "nccl", ("--backend", "nccl", "--preload", str(STAND_IN))
    bug, cure = ("--env", "STAND_IN_BUG=drops_last_rank"), r"STAND_IN_BUG=\w+"

    def test_programs_are_legal(self):
        self.try_sample(100 if THOROUGH else 4)

    @unittest.skipUnless(THOROUGH, "only a thorough test has time for these")
    def test_each_program_fails_with_its_bug_alone(self):
        large = "allreduce/np3/f32/sum/n100001/random"
        for bug, case in (
            ("drops_last_rank", large),
            ("one_wrong_element", large),
            ("writes_past_the_end", large),
            ("changes_input", large),
            ("ranks_differ", large.replace("np3", "np5")),
            ("async_error", large),
            ("hangs", large),
            ("in_place_as_mpi", "reduce_scatter/np2/f32/sum/n9/random/inplace"),
            ("graph_runs_once", f"{large}/persistent"),
            ("lone_average_loses_tail", "allreduce/np1/f32/avg/n4097/random"),
            ("registered_loses_tail", "allreduce/np2/f32/sum/n37/random/buffers=registered"),
            ("symmetric_loses_tail", "allreduce/np2/f32/sum/n37/random/buffers=window"),
        ):
            with self.subTest(bug):
                words = ("--case", f"matched/{case}", "--env", f"STAND_IN_BUG={bug}")
                words += ("--timeout", "1") * (bug == "hangs")
                self.assert_shows(self.finding(*self.words, *words), self.cure)


if __name__ == "__main__":
    unittest.main()
