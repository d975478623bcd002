"""The scripts that pipelines call."""

import io
import os
import shutil
import threading
import unittest
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

from system import BUILD, SOURCE, SystemTest, plant

EXAMPLE = SOURCE / "examples/gate"


class Gate(SystemTest):
    def gate(self, out, *words, status, accept=""):
        self.environment.update(
            PATH=f"{BUILD}/bin:{os.environ['PATH']}",
            GITHUB_STEP_SUMMARY="summary",
            GATE_MODE="bitwise",
            GATE_ACCEPT=accept,
        )
        return self.execute(SOURCE / "ci/recipes/gate", "baseline", out, *words, status=status)

    def test_only_the_run_that_makes_a_baseline_passes_without_one(self):
        order = (EXAMPLE / "suite.yaml", "--job", "order", "--schedule")
        self.assertIn("::error::There is no baseline", self.gate("first", *order, EXAMPLE / "star.xml", status=3))
        self.gate("first", *order, EXAMPLE / "star.xml", status=3, accept="0")
        self.gate("first", *order, EXAMPLE / "star.xml", status=0, accept="1")
        os.renames(self.folder / "first", self.folder / "baseline/1")
        self.gate("new", *order, EXAMPLE / "reordered.xml", status=1)
        self.assertIn("`elements 0-6: (0+2)+1`", (self.folder / "summary").read_text())
        self.gate("new", *order, "none.xml", status=2)
        self.assertIn("would replace the baseline", self.gate("baseline/", *order, EXAMPLE / "star.xml", status=2))

    def test_the_regression_is_the_first_annotation(self):
        words = (
            "--collective",
            "allreduce",
            "--np",
            "3",
            "--form",
            "blocking",
            "--type",
            "f32,i32",
            "--count",
            "513",
            "--cut-down",
            "0",
        )
        self.gate("baseline-to-be", *words, status=0, accept="1")
        os.rename(self.folder / "baseline-to-be", self.folder / "baseline")
        output = self.gate("new", *words, *plant("allreduce_loses_last_rank"), status=1)
        errors = [line for line in output.splitlines() if line.startswith("::error")]
        self.assertGreater(len(errors), 1)
        self.assertRegex(errors[0], "^::error title=collcheck compare")


class GitLab(BaseHTTPRequestHandler):
    """The last successful pipeline lacks the job, and an earlier one has it."""

    def do_GET(self):
        address = urlsplit(self.path)
        query = {name: values[0] for name, values in parse_qs(address.query).items()}
        is_found = address.path == "/projects/7/jobs/artifacts/release%2F1/download" and (
            query.get("job"),
            query.get("search_recent_successful_pipelines"),
        ) == ("gate: [mpi]", "true")
        self.send_response(401 if query.get("job_token") != "t&k" else 200 if is_found else 404)
        self.end_headers()
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as files:
            files.writestr("results/results.jsonl", "kept")
        self.wfile.write(archive.getvalue() if is_found else b"{}")

    def log_message(self, *_):
        pass


@unittest.skipUnless(shutil.which("curl") and shutil.which("unzip"), "needs curl and unzip")
class Baseline(SystemTest):
    def test_only_fetched_results_pass(self):
        server = HTTPServer(("127.0.0.1", 0), GitLab)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.environment.update(
            CI_API_V4_URL=f"http://127.0.0.1:{server.server_port}",
            CI_PROJECT_ID="7",
            CI_DEFAULT_BRANCH="release/1",
            CI_JOB_NAME="gate: [mpi]",
            CI_JOB_TOKEN="t&k",
            no_proxy="127.0.0.1",
        )
        fetch = (SOURCE / "ci/recipes/gitlab-baseline", "baseline")
        self.assertIn("answered 404", self.execute("env", "CI_JOB_NAME=other", *fetch, status=3))
        self.assertIn("answered 401", self.execute("env", "CI_JOB_TOKEN=old", *fetch, status=3))
        self.assertFalse((self.folder / "baseline").exists())
        self.execute(*fetch, status=0)
        self.assertEqual((self.folder / "baseline/results.jsonl").read_text(), "kept")


class Packages(SystemTest):
    def test_a_renamed_package_is_found_under_either_name(self):
        for name, script in (
            (
                "dpkg-query",
                'case "$*" in *nauty*) case "$* " in *" $HAS "*) ;; *) exit 1 ;; esac ;; esac; echo installed',
            ),
            ("apt-get", 'echo "$@" >>asked'),
            ("sudo", 'exec "$@"'),
        ):
            os.chmod(self.write(f"bin/{name}", f"#!/bin/sh\n{script}"), 0o755)
        self.environment["PATH"] = f"{self.folder}/bin:{os.environ['PATH']}"
        for name in ("libnauty-dev", "libnauty2-dev"):
            self.assertEqual(self.execute("env", f"HAS={name}", SOURCE / "ci/packages", status=0), "")
        self.execute("env", "HAS=neither", SOURCE / "ci/packages", status=0)
        self.assertRegex((self.folder / "asked").read_text(), r"satisfy .* libnauty-dev\|libnauty2-dev\n")


if __name__ == "__main__":
    unittest.main()
