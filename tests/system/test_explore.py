"""--explore, and the lines that a run of instrumented code reaches."""

import json
import os
import re
import signal
import subprocess
import time
import unittest

from system import BUILD, COLLCHECK, PROGRAM_ASAN_OPTIONS, SANITIZED, SOURCE, THOROUGH, Results, SystemTest, wait_until

FAST_PATHS = SOURCE / "tests/preloads/fast_paths.c"
TRACE = "-fsanitize-coverage=trace-pc,trace-cmp"
SHORT_SWEEP = ("--strength", "1", "--largest", "4M", "--form", "blocking", "--idiom", "none", "--comm", "world")
ONE_CALL = ("--case", "matched/allreduce/np2/f32/sum/n77777/random")

# The conditions of each bug in fast_paths.c.
BUGS = [
    ("allreduce", lambda c: c["count"] == 77777),
    ("allreduce", lambda c: 700000 <= c["bytes"] < 700300),
    ("allreduce", lambda c: c["count"] % 384 == 383 and c["count"] > 100000),
    ("allreduce", lambda c: c["count"] % 997 == 13 and c["count"] % 101 == 7),
    ("allreduce", lambda c: (c["type"], c["op"], c["count"], c["in_place"]) == ("f64", "max", 4099, True)),
    ("allreduce", lambda c: c["np"] == 11 and c["count"] >= 100),
    ("allreduce", lambda c: divmod(c["count"], c["np"]) == (2500, 4)),
    ("allreduce", lambda c: 213000 <= c["bytes"] < 213256),
    ("allreduce", lambda c: c["count"] == 31337 and c["np"] > 4),
    ("bcast", lambda c: c["bytes"] == 123457),
    ("bcast", lambda c: 3000000 <= c["bytes"] * c["np"] < 3000400),
    ("bcast", lambda c: (c["np"], c["root"]) == (7, 5) and 50000 < c["bytes"] <= 50200),
]


def bugs_in(case):
    return {bug for bug, (collective, meets) in enumerate(BUGS) if case["collective"] == collective and meets(case)}


def line_of(text, path=FAST_PATHS):
    (number,) = [number for number, line in enumerate(path.read_text().splitlines(), 1) if text in line]
    return number


def lcov_lines(text):
    return {int(line): count != "0" for line, count in re.findall(r"(?m)^DA:(\d+),(\d+)$", text)}


class Instrumented(SystemTest):
    def build(self, name, *flags, source=FAST_PATHS, compiler="gcc"):
        mpicc = re.sub(r"mpi(exec|run)(?=[^/]*$)", "mpicc", os.environ["COLLCHECK_MPIEXEC"])
        environment = {**os.environ, "OMPI_CC": compiler, "MPICH_CC": compiler}
        path = self.folder / name
        subprocess.run([mpicc, "-shared", "-fPIC", source, *flags, "-o", path], env=environment, check=True)
        return str(path)


@unittest.skipUnless(THOROUGH, "each search takes a minute")
@unittest.skipIf(SANITIZED, "the search has a time limit; Search runs its code under the sanitizers")
class PlantedBugs(Instrumented):
    def search_until_all_are_found(self, preload):
        folder = self.folder / "search"
        options = ("--collective", "allreduce,bcast", *SHORT_SWEEP, "--cut-down", "0", "--out", folder)
        found, text = set(), ""

        def has_all(lines):
            nonlocal text
            *whole, text = (text + lines.read()).split("\n")
            found.update(*(bugs_in(json.loads(line)) for line in whole if '"verdict":"fail"' in line))
            return len(found) == len(BUGS) or process.poll() is not None

        with self.start(COLLCHECK, "run", "--preload", preload, "--explore", "4m", *options) as process:
            self.assertTrue(wait_until((folder / "results.jsonl").exists))
            with (folder / "results.jsonl").open() as lines:
                wait_until(lambda: has_all(lines), 300)
            process.send_signal(signal.SIGINT)
            output = process.communicate()[0]
        self.assertEqual(found, set(range(len(BUGS))), output)
        self.assertEqual(process.returncode, 128 + signal.SIGINT, output)
        return Results(folder)

    def assert_finds_all(self, compiler, level):
        search = self.search_until_all_are_found(self.build("bad.so", TRACE, level, "-DBUGS=-1", compiler=compiler))
        failures = search.having(verdict="fail")
        self.assertTrue(all(case.get("explored") and bugs_in(case) for case in failures), failures)
        self.assertEqual(len({case["id"] for case in search.cases}), len(search.cases))

        right = self.build("right.so", TRACE, "-O0", "-g", compiler=compiler)
        again = self.collcheck("--cases-of", str(search.folder), "--preload", right, status=0)
        self.assertEqual(
            {case["id"]: case.get("explored") for case in again.cases},
            {case["id"]: case.get("explored") for case in search.cases},
        )
        self.assertRegex(again.output, r"REACH Judged cases reached (\d\d) of \1 lines and 7 of 7 functions of right")
        self.assertEqual(set(lcov_lines((again.folder / "lcov.info").read_text()).values()), {True})

    def test_twelve_are_found_and_the_right_code_is_reached_whole(self):
        self.assert_finds_all("clang", "-O2")

    def test_with_gcc(self):
        self.assert_finds_all("gcc", "-O0")


class Search(Instrumented):
    narrow = ("--collective", "allreduce", "--np", "3", "--type", "f32", "--op", "sum", *SHORT_SWEEP)

    def test_it_shows_thresholds_keeps_to_the_options_and_stops_on_time(self):
        preload = ("--preload", self.build("right.so", TRACE, "-g", "-O2"))
        explored = self.collcheck(*preload, *self.narrow, "--explore", "5s", status=0)
        (account,) = explored.records[-1]["explored"]
        kept = explored.having(explored=True)

        self.assertTrue(account["guided"])
        self.assertAlmostEqual(account["seconds"], 7, delta=2.5)
        self.assertEqual((account["kept"], account["np"]), (len(kept), [3]))
        self.assertGreater(account["cases"], len(kept))
        self.assertEqual(
            {(case["np"], case["type"], case["op"], case["form"]) for case in kept}, {(3, "f32", "sum", "blocking")}
        )
        self.assertLessEqual({77776, 77777, 77778}, {case["count"] for case in kept})
        self.assertRegex(explored.output, rf"count 77777 \(311108 bytes\) +fast_paths.c:{line_of('77777')}\n")
        self.assertRegex(explored.output, rf"count 383 modulo 384 +fast_paths.c:{line_of('% 384')}\n")
        self.assertIn("count 383 modulo 384", (explored.folder / "report.html").read_text())

        plain = self.collcheck(*preload, *self.narrow, status=0)
        comparison = json.loads(self.execute(COLLCHECK, "compare", explored.folder, plain.folder, "--json", status=0))
        self.assertEqual(
            {(change["change"], change["id"]) for change in comparison["changes"]},
            {("not-explored", case["id"]) for case in kept},
        )

    def test_a_failure_is_shrunk_and_its_program_loads_the_preload(self):
        self.cuts_down = True
        preload = self.build("bad.so", TRACE, "-O1", "-DBUGS=4", "-Wl,-z,now")
        without = ("--without", "np=2,4,5,6,7,8", "--without", "shape=contiguous")
        self.environment["ASAN_OPTIONS"] = PROGRAM_ASAN_OPTIONS
        # The sanitizers slow the steps to the next failing count.
        times = ("--explore", "1m", *["--cut-down", "300"] * SANITIZED)
        results = self.collcheck("--preload", preload, *self.narrow, *without, *times, "--fail-fast", status=1)
        (failure,) = results.having(verdict="fail")

        self.assertIn("100,223 items or more, a count of 383 modulo 384", failure["trigger"]["text"])
        self.assertIs(failure["reproduced"], True, failure.get("reproducer_note"))
        self.assertIn("The lines of bad.so are not known: it has no debug information", results.output)
        self.assertIn("It ended early, because of its failures.", results.output)

    def test_a_stock_library_is_tested_on_both_sides_of_its_switches(self):
        results = self.collcheck(*self.narrow, "--without", "shape=negative", "--explore", "6s", status=0)
        (account,) = results.records[-1]["explored"]
        counts = {case["count"] for case in results.cases}
        signs = {"variable", "order", "algorithm"} if results.library["name"] == "Open MPI" else {"variable"}

        self.assertFalse(account["guided"])
        self.assertLessEqual(signs, {threshold["by"] for threshold in account["thresholds"]})
        for threshold in account["thresholds"]:
            if threshold["tried"] and threshold["by"] == "variable":
                self.assertLessEqual({threshold["value"] - 1, threshold["value"] + 1}, counts, threshold)
        self.assertGreater(account["strength"], 1)
        self.assertFalse((results.folder / "lcov.info").exists())

    def test_it_ends_when_the_options_leave_no_further_case(self):
        started = time.monotonic()
        results = self.collcheck("--collective", "barrier", "--np", "2", *SHORT_SWEEP, "--explore", "1h", status=0)
        self.assertIn("It ended early, because it found no further case to run.", results.output)
        self.assertLess(time.monotonic() - started, 600)

    def test_what_it_cannot_go_with(self):
        for options, why in (
            (ONE_CALL, "this run has none"),
            (("--scenario", "mismatch"), "this run has none"),
            (("--shard", "1/2"), "cannot go with --shard"),
            (("--resume", str(self.folder / "absent")), "cannot be resumed"),
        ):
            self.assertIn(why, self.execute(COLLCHECK, "run", "--explore", "1s", *options, status=2))


class Reach(Instrumented):
    def test_the_lines_are_those_that_gcov_counts(self):
        self.collcheck("--preload", self.build("counted.so", "--coverage"), *ONE_CALL, status=0)
        (data,) = self.folder.glob("*.gcda")
        (counted,) = json.loads(subprocess.check_output(["gcov", "--json-format", "--stdout", data]))["files"]
        expected = {line["line_number"]: line["count"] > 0 for line in counted["lines"]}
        # Compilers differ in the line that they give to the parts of a longer statement.
        source = ["", *FAST_PATHS.read_text().splitlines()]
        statements = {
            line for line in expected if source[line].endswith(";") and source[line - 1][-1:] not in ("&", "|")
        }

        for compiler, flags in (("gcc", "-O0"), ("clang", "-O0"), ("gcc", "-Og -fno-plt -fcf-protection")):
            with self.subTest(f"{compiler} {flags}"):
                preload = self.build("traced.so", TRACE, "-g", *flags.split(), compiler=compiler)
                results = self.collcheck("--preload", preload, *ONE_CALL, status=0)
                lines = lcov_lines((results.folder / "lcov.info").read_text())
                compared = statements if flags == "-O0" else statements & set(lines)

                self.assertEqual(
                    {line: lines.get(line) for line in compared}, {line: expected[line] for line in compared}
                )
                self.assertRegex(results.output, r"functions +row_of, tail_of_bcast, MPI_Bcast\n")
                self.assertIn("row_of, tail_of_bcast", (results.folder / "report.html").read_text())

    def test_a_skipped_case_reaches_nothing(self):
        source = self.folder / "plugin.c"
        text = (SOURCE / "examples/doubling_plugin.c").read_text()
        start = re.search(r"static int start\(collcheck_call \*call\)\n{\n", text)
        declines = "    if (call->count == 9)\n        return COLLCHECK_UNSUPPORTED; /* declined */\n"
        source.write_text(text[: start.end()] + declines + text[start.end() :])
        plugin = self.build("plugin.so", TRACE, "-g", f"-I{SOURCE}/include", source=source)
        cases = [word for count in (9, 10) for word in ("--case", f"matched/allreduce/np2/f32/sum/n{count}/random")]
        results = self.collcheck("--backend", f"plugin:{plugin}", *cases, status=0)
        lines = lcov_lines((results.folder / "lcov.info").read_text())

        self.assertEqual([case["verdict"] for case in results.cases], ["skip", "pass"])
        self.assertEqual((lines[line_of("== 9", source)], lines[line_of("declined */", source)]), (True, False))

    def test_shards_add_up_and_no_stale_file_stays(self):
        options = ("--preload", self.build("traced.so", TRACE, "-g"), "--np", "2", "--type", "f32", "--op", "sum")
        options += ("--collective", "allreduce", "--count", "77777,175000,53250", *SHORT_SWEEP)
        whole = self.collcheck(*options, status=0)
        for shard in (1, 2):
            self.execute(COLLCHECK, "run", *options, "--shard", f"{shard}/2", "--out", f"shards/{shard}", status=0)
        merged = self.execute(COLLCHECK, "report", "shards", "--format", "lcov", status=0)
        self.assertEqual(merged, (whole.folder / "lcov.info").read_text())

        self.execute(COLLCHECK, "run", *ONE_CALL, "--out", whole.folder, status=0)
        self.assertFalse((whole.folder / "lcov.info").exists())
        self.assertIn("have no lines", self.execute(COLLCHECK, "report", whole.folder, "--format", "lcov", status=2))

    def test_a_library_that_links_the_stub_runs_in_any_program(self):
        stub = (f"-L{BUILD}/bin/../lib", f"-Wl,-rpath,{BUILD}/bin/../lib", "-lcollcheck_coverage")
        library = self.build("linked.so", TRACE, "-g", *stub, "-Wl,-z,defs,-z,now,-Bsymbolic")

        self.execute("env", f"LD_PRELOAD={library}", "true", status=0)
        self.assertIn("functions of linked.so", self.collcheck("--preload", library, *ONE_CALL, status=0).output)


if __name__ == "__main__":
    unittest.main()
