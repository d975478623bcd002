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
    return [{**RECORDS[0], "command": NASTY, "suite": NASTY, "planned": 1},
            {**failure, **dict.fromkeys(("id", "message", "rerun", "kind", "collective", "type"), NASTY)}, {**RECORDS[-1], "notes": [NASTY]}]


class Formats(SystemTest):
    def render(self, form, place=STORED, status=1):
        return self.execute(COLLCHECK, "report", place, "--format", form, status=status)

    def test_the_first_format_still_opens(self):
        summary = RECORDS[-1]
        for form in ("terminal", "markdown", "html"):
            self.assertIn(f"{summary['pass']} passed, {summary['fail']} failed, {summary['known']} known", self.render(form))
        comparison = json.loads(self.execute(COLLCHECK, "compare", STORED, STORED, "--mode", "bitwise", "--json", status=0))
        self.assertEqual(comparison["common"], summary["cases"] - summary["skip"])

    def test_junit_has_each_case(self):
        suite = ElementTree.fromstring(self.render("junit"))[0]
        self.assertEqual([(case.get("name"), [child.tag for child in case]) for case in suite.iter("testcase")],
                         [(case["id"], {"pass": [], "fail": ["failure"]}.get(case["verdict"], ["skipped"])) for case in RECORDS[1:-1]])
        self.assertEqual((int(suite.get("tests")), int(suite.get("failures"))), (RECORDS[-1]["cases"], RECORDS[-1]["fail"]))

    def test_no_format_shows_half_a_run_as_a_pass(self):
        half = self.write("half.jsonl", lines([RECORDS[0], *(record for record in RECORDS if record.get("verdict") == "pass")]))
        self.assertEqual(len(list(ElementTree.fromstring(self.render("junit", half, 3)).iter("error"))), 1)
        self.assertRegex(self.render("github", half, 3), "^::error title=INCOMPLETE")
        self.assertIn("<h1>INCOMPLETE", self.render("html", half, 3))

    def test_a_line_that_is_no_record_is_refused(self):
        place = self.write("odd.jsonl", lines([RECORDS[0], {**RECORDS[1], "record": "Case"}]))
        self.assertIn("odd.jsonl:2: the line needs", self.render("terminal", place, 2))

    def test_text_stays_text(self):
        place = self.write("nasty.jsonl", lines(nasty_records()))
        self.assertEqual(ElementTree.fromstring(self.render("junit", place)).find(".//failure").get("message"),
                         NASTY.replace("\n", " ").replace("\x1b\uffff", "??"))
        self.assertNotIn("<img", self.render("html", place))
        self.assertEqual([line[:14] for line in self.render("github", place).splitlines()], ["::error title="] * 2)
        prose = re.sub(r"`` .*? ``", "", self.render("markdown", place))
        self.assertNotRegex(prose, r"(?<!\\)(<img|</script|\[a|`\|)")


@unittest.skipUnless(shutil.which("chromium"), "needs Chromium")
class Page(SystemTest):
    def look(self, records, script):
        """Opens the page, and returns what the script's last expression gives."""
        self.execute(COLLCHECK, "report", self.write("in.jsonl", lines(records)), "--out", "page.html", status=1)
        page = self.folder / "page.html"
        page.write_text(page.read_text() + "<script>const all = (selector) => [...document.querySelectorAll(selector)];"
                        f"document.body.textContent = JSON.stringify(eval({json.dumps(script)}))</script>")
        page.write_text(page.read_text().replace("script-src 'unsafe-inline'", "script-src 'unsafe-inline' 'unsafe-eval'"))
        done = subprocess.run(["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
                               "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={self.folder}/profile", "--dump-dom", page.as_uri()],
                              capture_output=True, text=True, timeout=120, check=True)
        return json.loads(html.unescape(re.search("<body>(.*)</body>", done.stdout, re.S)[1]))

    def test_figures_and_filters(self):
        figures, broken, everything, failing, images, listed = self.look(RECORDS[:-1] + nasty_records()[1:], """
            const before = all('#shown')[0].textContent, verdict = all('select[name=verdict]')[0];
            verdict.value = 'fail';
            verdict.dispatchEvent(new Event('input', {bubbles: true}));
            const failing = all('#shown')[0].textContent;
            all('.map button')[0].click();
            all('.list details').forEach((entry) => entry.dispatchEvent(new Event('toggle')));
            [all('svg').map((picture) => picture.getAttribute('aria-label')), document.body.innerText.includes('cannot be drawn'),
             before, failing, all('img').length, all('.list summary code').map((id) => id.textContent)]""")
        self.assertLessEqual({"The ranks", "Where the output is wrong", "The error against the bound", "Shares of the bound",
                              "The topology", "The events of each process", "(0+1)+2"}, set(figures))
        self.assertEqual((broken, everything, failing), (False, f"{RECORDS[-1]['cases'] + 1} cases", f"{RECORDS[-1]['fail'] + 1} cases"))
        self.assertEqual((images, listed), (0, [NASTY]))


if __name__ == "__main__":
    unittest.main()
