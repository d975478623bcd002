"""A stored run stays of use when the plan changes, and values can be left out of a plan."""

import json
import os
import unittest

from system import BUILD, COLLCHECK, SystemTest, plant

SMALL = ("--np", "3", "--collective", "allreduce", "--type", "f32", "--op", "sum", "--count", "100")
GONE = "matched/allreduce/np3/f32/sum/n77/random"


def ids(results):
    return [case["id"] for case in results.cases]


class Baselines(SystemTest):
    def stored(self, results, name, version=1, options=None, gone=GONE):
        """Those results with one more case, as the release with that plan would have written them."""
        run, *cases, summary = results.records
        run = {**run, "options": options or run["options"], "planned": len(cases) + 1, "plan_version": version}
        if version == 1:
            del run["plan_version"]
        records = [run, *cases, {**cases[0], "id": gone}, {**summary, "cases": len(cases) + 1}]
        return self.write(f"{name}/results.jsonl", "".join(json.dumps(record) + "\n" for record in records))

    def changes(self, old, new, status):
        comparison = json.loads(self.execute(COLLCHECK, "compare", old, new.folder, "--json", status=status))
        return [(change["change"], change["id"]) for change in comparison["changes"]]

    def test_only_what_a_newer_plan_drops_is_no_regression(self):
        new = self.collcheck(*SMALL, status=0)
        options, version = new.records[0]["options"], new.records[0]["plan_version"]
        self.assertEqual(self.changes(self.stored(new, "older"), new, 0), [("dropped", GONE)])
        for old in (
            self.stored(new, "same", version),
            self.stored(new, "newer", version + 1),
            self.stored(new, "wider", options={key: options[key] for key in options if key != "type"}),
            self.stored(new, "named", options={**options, "case": [GONE]}),
        ):
            self.assertEqual(self.changes(old, new, 1), [("vanished", GONE)], old)

    def test_an_older_search_for_switches_is_dropped_too(self):
        new = self.collcheck("--np", "3", "--count", "100", "--only", "switches", command="audit", status=0)
        shorter = new.cases[0]["id"].replace("n100", "n50")
        self.assertEqual(self.changes(self.stored(new, "older", gone=shorter), new, 0), [("dropped", shorter)])

    def test_the_cases_of_an_older_run_are_run_again(self):
        first = self.collcheck(*SMALL, "--seed", "7", "--mode", "bitwise", status=0)
        old = self.stored(first, "old")
        again = self.collcheck("--cases-of", old, status=0)
        self.assertEqual(ids(again), [*ids(first), GONE])
        self.assertEqual([case["digest"] for case in again.cases[:-1]], [case["digest"] for case in first.cases])
        self.assertEqual((again.records[0]["plan_version"], again.records[0]["mode"]), (1, "bitwise"))
        self.assertIn("chooses the cases", self.collcheck("--cases-of", old, "--np", "2", status=2).output)
        self.collcheck("--cases-of", old, "--rerun-failed", old, status=2)

    def test_they_need_no_file_that_listed_them(self):
        listed = self.write("ids", "matched/barrier/np1\n")
        first = self.collcheck("--case", f"@{listed}", status=0)
        os.remove(listed)
        self.assertEqual(self.collcheck("--cases-of", first.folder, status=0).cases[0]["id"], "matched/barrier/np1")

    def test_they_are_run_on_the_library_that_is_named_now(self):
        suite = self.write(
            "two.yaml",
            "np: 3\ncollective: allreduce\ntype: f32\nop: sum\ncount: 1000\n"
            "jobs:\n  - name: a\n  - name: b\n    env: ONLY_IN_B=1\n",
        )
        bad = self.collcheck(suite, "--preload", plant()[1], status=0)
        again = self.collcheck("--cases-of", bad.folder, status=0)
        self.assertEqual(ids(again), ids(bad))
        self.assertEqual([job["options"].get("preload") for job in again.records[0]["jobs"]], [None, None])
        self.assertEqual([job["options"].get("env") for job in again.records[0]["jobs"]], [None, ["ONLY_IN_B=1"]])
        self.collcheck("--cases-of", again.folder, *plant("allreduce_loses_last_rank"), status=1)
        other = self.write("one.yaml", "jobs:\n  - name: a\n")
        self.assertIn("no entry of this suite", self.collcheck(other, "--cases-of", bad.folder, status=2).output)

    def test_an_entry_keeps_only_the_settings_that_set_it_apart(self):
        suite = self.write(
            "two.yaml", "case: matched/barrier/np1\njobs:\n  - name: a\n  - name: b\n    env: ONLY_IN_B=1\n"
        )
        old = self.collcheck(suite, "--env", "IN_BOTH=1", status=0)
        jobs = self.collcheck("--cases-of", old.folder, status=0).records[0]["jobs"]
        self.assertEqual([job["options"].get("env") for job in jobs], [None, ["ONLY_IN_B=1"]])

    def test_a_plugin_or_schedule_stays_unless_another_subject_is_named(self):
        def subject(folder, *words):
            results = self.collcheck("--cases-of", folder, *words, status=0)
            return results.folder, results.output.split(":")[0]

        plugin = self.collcheck(*SMALL, "--backend", f"plugin:{BUILD}/tests/libdoubling_plugin.so", status=0).folder
        self.assertIn("recursive doubling", subject(plugin)[1])
        ring, heading = subject(plugin, "--schedule", "ring")
        self.assertIn("ring", heading)
        for stored in (plugin, ring):
            self.assertNotIn(" over ", subject(stored, "--backend", "mpi")[1])


class Without(SystemTest):
    def listed(self, *words, status=0):
        return self.execute(COLLCHECK, "list", "cases", "--np", "3", "--collective", "reduce", *words, status=status)

    def test_the_values_are_left_out_of_every_scenario(self):
        parts = ("shape=vector", "shape=negative", "/inplace", "/root2", "/f32/", "comm=split")
        whole = self.listed("--scenario", "all")
        rest = self.listed(
            "--scenario",
            "all",
            "--without",
            "shape=vector, negative,in_place=true",
            "--without",
            "root=2,type=float,comm=split",
        )
        for part in parts:
            self.assertIn(part, whole)
            self.assertNotIn(part, rest)
        self.assertIn("shape=strided", rest)

    def test_another_type_and_op_take_the_place_of_the_usual(self):
        def scenarios(*words):
            return {line.split("/")[0] for line in self.listed("--scenario", "all", "--strength", "1", *words).split()}

        self.assertLessEqual({"mismatch", "completion", "membership"}, scenarios("--without", "type=f32,op=sum"))

    def test_a_scenario_that_is_left_no_case_is_named(self):
        words = ("--collective", "bcast", "--count", "8", "--strength", "1", "--scenario", "matched,mismatch")
        results = self.collcheck(*words, "--np", "2", "--without", "comm=world", status=0)
        self.assertIn("--without leaves the scenario mismatch no case", results.output)

    def test_an_algorithm_is_left_out(self):
        def algorithms(*words):
            listed = self.listed("--algorithm", "all", "--count", "8", *words)
            return {line.split("alg=")[1].split("/")[0] for line in listed.split()}

        first, *others = sorted(algorithms())
        self.assertEqual(algorithms("--without", f"algorithm={first}"), set(others))
        self.assertIn("did you mean", self.listed("--algorithm", "all", "--without", f"algorithm={first}x", status=2))

    def test_a_range_of_rank_counts_is_left_out(self):
        listed = self.listed("--np", "2-9", "--count", "8", "--strength", "1", "--without", "np=4-6,8-8,2")
        self.assertEqual({line.split("/")[2] for line in listed.split()}, {"np3", "np7", "np9"})

    def test_a_slip_is_named(self):
        for value, message in (
            ("vector", "has no trait"),
            ("shap=vector", "did you mean 'shape'"),
            ("shape=vectr", "did you mean 'vector'"),
            ("shape=", "empty value"),
            ("np=8-4", "from 8"),
            ("collective=reduce", "no case"),
        ):
            self.assertIn(message, self.listed("--without", value, status=2))


if __name__ == "__main__":
    unittest.main()
