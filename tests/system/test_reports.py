"""Stored results in every format, and the page in a browser."""

import html
import json
import re
import shutil
import subprocess
import unittest
from xml.etree import ElementTree

from system import COLLCHECK, SOURCE, SystemTest

STORED = SOURCE / "tests/stored/format-1.jsonl"
RECORDS = [json.loads(line) for line in STORED.read_text().splitlines()]
NASTY = "</script><img src=x onerror=alert(1)> ]]> &amp; \"' `|` [a](b) %0A\n::error::x \x1b\uffff é"


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def nasty_records():
    failure = next(record for record in RECORDS if record.get("verdict") == "fail")
    return [
        {**RECORDS[0], "command": NASTY, "suite": NASTY, "planned": 1},
        {**failure, **dict.fromkeys(("id", "message", "rerun", "kind", "collective", "type"), NASTY)},
        {**RECORDS[-1], "notes": [NASTY]},
    ]


class Formats(SystemTest):
    def render(self, form, place=STORED, status=1):
        return self.execute(COLLCHECK, "report", place, "--format", form, status=status)

    def test_the_first_format_still_opens(self):
        summary = RECORDS[-1]
        for form in ("terminal", "markdown", "html"):
            self.assertIn(
                f"{summary['pass']} passed, {summary['fail']} failed, {summary['known']} known", self.render(form)
            )
        comparison = json.loads(
            self.execute(
                COLLCHECK, "compare", STORED, shutil.copy(STORED, self.folder), "--mode", "bitwise", "--json", status=0
            )
        )
        self.assertEqual(comparison["common"], summary["cases"] - summary["skip"])

    def test_junit_has_each_case(self):
        suite = ElementTree.fromstring(self.render("junit"))[0]
        self.assertEqual(
            [(case.get("name"), [child.tag for child in case]) for case in suite.iter("testcase")],
            [
                (case["id"], {"pass": [], "fail": ["failure"]}.get(case["verdict"], ["skipped"]))
                for case in RECORDS[1:-1]
            ],
        )
        self.assertEqual(
            (int(suite.get("tests")), int(suite.get("failures"))), (RECORDS[-1]["cases"], RECORDS[-1]["fail"])
        )

    def test_no_format_shows_half_a_run_as_a_pass(self):
        half = self.write(
            "half.jsonl", lines([RECORDS[0], *(record for record in RECORDS if record.get("verdict") == "pass")])
        )
        self.assertEqual(len(list(ElementTree.fromstring(self.render("junit", half, 3)).iter("error"))), 1)
        self.assertRegex(self.render("github", half, 3), "^::error title=INCOMPLETE")
        self.assertIn("<h1>INCOMPLETE", self.render("html", half, 3))

    def test_a_line_that_is_no_record_is_refused(self):
        place = self.write("odd.jsonl", lines([RECORDS[0], {**RECORDS[1], "record": "Case"}]))
        self.assertIn("odd.jsonl:2: the line needs", self.render("terminal", place, 2))

    def test_a_pipe_serves_the_formats_that_read_it_once(self):
        piped = f'cat "$0" | {COLLCHECK} report /dev/stdin "$@"'
        self.assertIn("FAILED", self.execute("sh", "-c", piped, STORED, status=1))
        self.assertIn("can be read only once", self.execute("sh", "-c", piped, STORED, "--out", "junit.xml", status=2))
        self.assertFalse((self.folder / "junit.xml").exists())

    def test_an_annotation_keeps_to_githubs_limit(self):
        long = [{**record, "message": "é" * 5000} if record.get("verdict") == "fail" else record for record in RECORDS]
        for line in self.render("github", self.write("long.jsonl", lines(long))).splitlines():
            self.assertLessEqual(len(line.split("::", 2)[2].replace("%0A", "\n").encode()), 4096)

    def test_text_stays_text(self):
        place = self.write("nasty.jsonl", lines(nasty_records()))
        self.assertEqual(
            ElementTree.fromstring(self.render("junit", place)).find(".//failure").get("message"),
            NASTY.replace("\n", " ").replace("\x1b\uffff", "??"),
        )
        self.assertNotIn("<img", self.render("html", place))
        self.assertEqual([line[:14] for line in self.render("github", place).splitlines()], ["::error title="] * 2)
        prose = re.sub(r"`` .*? ``", "", self.render("markdown", place))
        self.assertNotRegex(prose, r"(?<!\\)(<img|</script|\[a|`\|)")


class Stored(SystemTest):
    """Merging and comparing, on runs that are made up."""

    def store(self, name, verdicts, facts=None, **run):
        cases = [{"record": "case", "id": case, "verdict": verdict, **(facts or {})} for case, verdict in verdicts]
        self.write(
            f"{name}/results.jsonl",
            lines([{"record": "run", "format": 1, "planned": len(cases), **run}, *cases, {"record": "summary"}]),
        )
        return name

    def merge(self, first, second, status):
        self.store("[shärds] {1}/1", [("a", "pass")], shard="1/2", **first)
        self.store("[shärds] {1}/2", [("b", "pass")], shard="2/2", **second)
        return self.execute(COLLCHECK, "report", "[shärds] {1}", status=status)

    def test_shards_may_differ_in_where_they_ran(self):
        def on(host):
            return {
                "hosts": [host],
                "launcher": f"/{host}/mpirun",
                "library": {"path": f"/{host}/libmpi.so", "layer": {"path": f"/{host}/plugin.so", "build_id": "1"}},
                "data": {"pattern": f"/{host}/{{rank}}.npy", "digest": "1"},
                "environment": {"UCX_NET_DEVICES": host},
            }

        self.assertIn("PASSED: 2 passed", self.merge(on("a"), on("b"), 0))

    def test_shards_of_two_builds_do_not_merge_whatever_their_names(self):
        def library(build):
            return {"libraries": [{"path": "/lib/libfastpath.so", "build_id": build}]}

        def job(version):
            return {"jobs": [{"name": "first"}, {"name": "two-hosts", "library": {"version": version}}]}

        self.assertIn("differs in the build of libfastpath.so", self.merge(library("1"), library("2"), 2))
        self.assertIn(
            "differs in the layer build_id",
            self.merge(*({"library": {"layer": {"build_id": build}}} for build in "12"), 2),
        )
        self.assertIn("differs in the job two-hosts: library version", self.merge(job("1"), job("2"), 2))

    def test_runs_that_are_no_shards_are_not_gathered(self):
        for name in ("monday", "tuesday"):
            self.store(f"runs/{name}", [("a", "pass")])
        self.assertIn("2 runs that are not shards", self.execute(COLLCHECK, "report", "runs", status=2))

    def test_every_host_is_compared(self):
        hosts = [f"node{number}" for number in range(20)]
        old, new = (
            self.store("old", [("a", "pass")], hosts=hosts),
            self.store("new", [("a", "pass")], hosts=[*hosts[:-1], "spare"]),
        )
        comparison = json.loads(self.execute(COLLCHECK, "compare", old, new, "--json", status=0))
        self.assertEqual([difference["what"] for difference in comparison["differences"]], ["hosts"])

    def test_results_are_not_compared_with_themselves(self):
        self.store("shards/1", [("a", "fail")], shard="1/1")
        self.assertIn(
            "both the old and the new",
            self.execute(COLLCHECK, "compare", "shards", "./shards/1/results.jsonl", status=2),
        )

    def test_one_shard_against_a_whole_run_has_no_verdict(self):
        old = self.store("old", [("a", "pass"), ("b", "pass")])
        self.assertIn(
            "only shard 1/2",
            self.execute(COLLCHECK, "compare", old, self.store("one", [("a", "pass")], shard="1/2"), status=3),
        )
        self.execute(COLLCHECK, "compare", old, self.store("bad", [("a", "fail")], shard="1/2"), status=1)
        self.assertIn(
            "gone",
            self.execute(COLLCHECK, "compare", "one", self.store("lossy", [("c", "pass")], shard="1/2"), status=1),
        )

    def test_a_larger_error_is_a_regression(self):
        old, new = (
            self.store(name, [("a", "pass")], {"bound_share": 0.3, "median_ulps": ulps})
            for name, ulps in (("old", 0.5), ("new", 1.5))
        )
        self.assertIn("Worse accuracy", self.execute(COLLCHECK, "compare", old, new, status=1))
        self.execute(COLLCHECK, "compare", old, new, "--max-error-growth", "4", status=0)
        old, new = (
            self.store(name, [("a", "pass")], {"situation": "accuracy", "inputs": "cancelling"})
            for name in ("old", "new")
        )
        self.assertIn("audit other inputs too", self.execute(COLLCHECK, "compare", old, new, status=3))

    def test_failures_that_skip_a_rank_count_are_not_given_as_a_range(self):
        cases = [
            {
                "record": "case",
                "id": f"{np}/{n}",
                "np": np,
                "verdict": "pass" if np in (2, 4) else "fail",
                "kind": "hang",
            }
            for np in range(2, 7)
            for n in range(3)
        ]
        place = self.write("some.jsonl", lines([{"record": "run", "format": 1}, *cases]))
        self.assertIn("all have   np 3, 5, 6\n", self.execute(COLLCHECK, "report", place, status=1))

    def test_a_second_record_does_not_hide_a_failure(self):
        old, new = self.store("old", [("a", "pass")]), self.store("new", [("a", "fail"), ("a", "pass")])
        self.assertIn("New failures: 1 case", self.execute(COLLCHECK, "compare", old, new, status=1))


@unittest.skipUnless(shutil.which("chromium"), "needs Chromium")
class Page(SystemTest):
    def look(self, records, script):
        """Opens the page, and returns what the script's last expression gives."""
        self.execute(COLLCHECK, "report", self.write("in.jsonl", lines(records)), "--out", "page.html", status=1)
        page = self.folder / "page.html"
        page.write_text(
            page.read_text() + "<script>const all = (selector) => [...document.querySelectorAll(selector)];"
            f"document.body.textContent = JSON.stringify(eval({json.dumps(script)}))</script>"
        )
        page.write_text(
            page.read_text().replace("script-src 'unsafe-inline'", "script-src 'unsafe-inline' 'unsafe-eval'")
        )
        done = subprocess.run(
            [
                "chromium",
                "--headless",
                "--no-sandbox",
                "--disable-gpu",
                "--disable-background-networking",
                "--host-resolver-rules=MAP * ~NOTFOUND",
                f"--user-data-dir={self.folder}/profile",
                "--dump-dom",
                page.as_uri(),
            ],
            capture_output=True,
            text=True,
            timeout=120,
            check=True,
        )
        return json.loads(html.unescape(re.search("<body>(.*)</body>", done.stdout, re.DOTALL)[1]))

    def test_figures_and_filters(self):
        untyped = {"record": "case", "id": "untyped", "verdict": "pass", "collective": "allreduce", "bytes": 1025}
        seen = self.look(
            [*RECORDS[:-1], untyped, *nasty_records()[1:]],
            """
            const seen = {}, shown = () => all('#shown')[0].textContent;
            const listed = () => all('.list code').map((id) => id.textContent);
            const square = (title) => all('.map button').find((button) => button.title.startsWith(title));
            seen.everything = shown();
            square('allreduce none:').click();
            seen.untyped = [listed(), all('.map button').map((button) => button.title)];
            all('.filters button')[0].click();

            const verdict = all('select[name=verdict]')[0];
            verdict.selectedIndex = [...verdict.options].findIndex((option) => option.text === 'fail');
            verdict.dispatchEvent(new Event('input', {bubbles: true}));
            seen.failing = shown();
            square('<').click();
            seen.nasty = listed();
            all('.list details').forEach((entry) => entry.dispatchEvent(new Event('toggle')));

            seen.figures = all('svg').map((picture) => picture.getAttribute('aria-label'));
            seen.broken = document.body.innerText.includes('cannot be drawn');
            seen.images = all('img').length;
            seen""",
        )
        self.assertLessEqual(
            {
                "The ranks",
                "Where the output is wrong",
                "The error against the bound",
                "Shares of the bound",
                "The topology",
                "The events of each process",
                "(0+1)+2",
            },
            set(seen.pop("figures")),
        )
        self.assertEqual(
            seen,
            {
                "everything": f"{RECORDS[-1]['cases'] + 2} cases",
                "failing": f"{RECORDS[-1]['fail'] + 1} cases",
                "untyped": [["untyped"], ["allreduce none: 1 pass", "allreduce to 16 KiB: 1 pass"]],
                "nasty": [NASTY],
                "broken": False,
                "images": 0,
            },
        )


if __name__ == "__main__":
    unittest.main()
