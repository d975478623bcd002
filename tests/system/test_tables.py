"""`collcheck synth` with latency: the choice of a schedule, its bound, and tables for a range of sizes."""

import json
import re
import unittest
from itertools import pairwise

from system import COLLCHECK, SOURCE, THOROUGH
from test_synth import COLLECTIVES, SynthTest, random_topology

US = 1e-6
DELAYS = ("--latency", "1us", "--message-cost", "0.2us")


class Latency(SynthTest):
    def test_small_messages_take_few_hops(self):
        for collective, size, most in (
            ("allgather", "1KiB", 2.1),
            ("allgather", "1MiB", 9.5),
            ("allreduce", "1KiB", 4.2),
        ):
            words = ("--size", size, "--latency", "1us")
            report = self.synth("dgx1", collective, *words, "--out", "plan.json")
            self.assertLess(report["modelled_seconds"], most * US)
            proof = self.prove("plan.json", "--mode", "bitwise", *words)
            self.assertAlmostEqual(proof["modelled_seconds"] / report["modelled_seconds"], 1)
            plain = self.synth("dgx1", collective, "--size", size)
            for field in ("seconds", "lower_bound_seconds", "optimal"):
                self.assertEqual(report[field], plain[field])
            for layers in (2, 3, 9):
                other = self.synth("dgx1", collective, *words, "--layers", layers)
                self.assertEqual(other["algorithm"], "trees")
                self.assertLessEqual(report["modelled_seconds"], other["modelled_seconds"] * (1 + 1e-9))

    def test_a_costly_message_makes_recursive_doubling_win(self):
        report = self.synth("switch:16", "allreduce", "--size", "64", "--message-cost", "5us", "--out", "plan.json")
        self.assertEqual(report["algorithm"], "recursive_doubling")
        self.assertAlmostEqual(report["schedule_bound_seconds"], 4 * 5 * US)
        self.assert_runs("plan.json")

    def test_only_the_bound_with_latency_makes_a_schedule_optimal(self):
        words = (COLLCHECK, "synth", "--topology", "dgx1", "--size", "1MiB", "--latency", "1us", "--collective")
        self.assertNotIn("optimal", self.execute(*words, "allgather", status=0))
        pair = {"ranks": ["a", "b"], "links": [{"from": "a", "to": "b", "bandwidth": 1}]}
        text = self.execute(*words, "allgather", "--topology", self.file(pair), status=0)
        self.assertIn("525.288 us, which is optimal", text)

    def test_links_have_their_own_latency(self):
        links = [{"from": a, "to": b, "bandwidth": 10} for a, b in pairwise("abcd")]
        links.append({"from": "a", "to": "d", "bandwidth": 100, "latency": "1ms"})
        line = {"ranks": list("abcd"), "links": links}
        small = self.synth(line, "bcast", "--size", "100", "--latency", "1us", "--out", "plan.json")
        self.assertAlmostEqual(small["schedule_bound_seconds"] / US, 3)
        self.assertLess(small["modelled_seconds"], 3.1 * US)
        self.assertEqual(self.prove("plan.json", "--latency", "1us")["modelled_seconds"], small["modelled_seconds"])
        self.assertLess(self.synth(line, "bcast", "--size", "1GB", "--latency", "1us")["modelled_seconds"], 1.05 / 20)
        self.assertRegex(self.execute(COLLCHECK, "prove", "plan.json", status=0), r"none\s+of\s+its\s+own")
        links[0]["latency"] = 2
        words = ("synth", "--collective", "bcast", "--topology", self.file(line))
        self.assertIn(":1: '2' needs a unit", self.execute(COLLCHECK, *words, status=2))

    def test_no_schedule_beats_the_bound_and_no_classic_beats_the_choice(self):
        for seed in range(200 if THOROUGH else 24):
            topology, collective = random_topology(seed), COLLECTIVES[seed % 8]
            for link in topology["links"][:: 1 + seed % 3]:
                link["latency"] = f"{seed % 5 + len(link['to'] + link['from']) * (link['bandwidth'] % 3)}us"
            with self.subTest(seed):
                words = ("--size", 60 << seed % 7 * 3, *DELAYS[: 2 + seed % 3 // 2 * 2], "--out", "plan.json")
                report = self.synth(topology, collective, *words)
                self.assertGreaterEqual(report["modelled_seconds"] * (1 + 1e-9), report["schedule_bound_seconds"])
                self.assertLessEqual(report["modelled_seconds"], report["classics"][0]["seconds"] * (1 + 1e-8))
                self.prove("plan.json", "--mode", "bitwise")


class Tables(SynthTest):
    def table(self, collective, *words, topology="dgx1"):
        return self.synth(topology, collective, "--sizes", "1KiB-64MiB", *DELAYS, "--out", "table.json", *words)

    def test_each_size_has_its_entry_and_its_file(self):
        report = self.table("allreduce", "--msccl", "all.xml")
        entries = report["table"]
        self.assertGreater(len({entry["algorithm"] for entry in entries}), 2)
        self.assertEqual((entries[0]["least_bytes"], entries[-1]["most_bytes"]), (1 << 10, 64 << 20))
        for one, other in pairwise(entries):
            self.assertEqual(one["most_bytes"] + 1, other["least_bytes"])
        for size in report["sizes"]:
            self.assertLessEqual(size["modelled_seconds"], size["classics"][0]["seconds"] * (1 + 1e-8))
        for entry, file in zip(entries, report["msccl_files"], strict=True):
            proof = self.prove(file["path"], "--runtime", "msccl", "--mode", "bitwise")
            self.assertEqual(
                (proof["least_bytes"], proof["most_bytes"] - 1), (entry["least_bytes"], entry["most_bytes"])
            )

        def seconds(entry, size):
            return self.prove(f"table.json#{entry['bytes']}", "--size", str(size), *DELAYS)["modelled_seconds"]

        switch = entries[1]["least_bytes"]
        self.assertAlmostEqual(seconds(entries[0], switch) / seconds(entries[1], switch), 1, delta=0.02)
        self.assertEqual(self.execute(COLLCHECK, "prove", "table.json", status=0).count("PASS  "), len(entries))

    def test_the_console_shows_the_top_of_the_range(self):
        words = ("synth", "--topology", "ring:3", "--collective", "allgather", "--sizes", "1KiB-48MiB", *DELAYS)
        self.assertRegex(self.execute(COLLCHECK, *words, status=0), r"\n  .{12}48 MiB ")

    def test_a_folder_is_proved_with_every_plan_in_it(self):
        self.write("plans/settings.json", "{}")
        self.synth("ring:3", "allgather", "--out", "plans/ours.json")
        self.assertEqual(self.execute(COLLCHECK, "prove", "plans", status=0).count("PASS  "), 1)
        plan = json.loads((self.folder / "plans/ours.json").read_text())
        self.write("plans/false.json", json.dumps({**plan, "seconds": plan["seconds"] / 2}, sort_keys=True))
        self.execute(COLLCHECK, "prove", "plans", status=1)

    def test_one_order_gives_one_tree_at_a_price(self):
        for collective, topology in (("allreduce", "dgx1"), ("allreduce", "ring:7"), ("reduce_scatter", "ring:5")):
            report = self.table(collective, "--same-order", topology=topology)
            proofs = [self.prove(f"table.json#{entry['bytes']}", "--trees") for entry in report["table"]]
            self.assertEqual(len({tree["tree"] for proof in proofs for tree in proof["trees"]}), 1)
            free = self.table(collective, topology=topology)
            for one, other in zip(report["sizes"], free["sizes"], strict=True):
                price = one["modelled_seconds"] / other["modelled_seconds"]
                self.assertAlmostEqual(one["same_order_price"] / price, 1, delta=0.03)

    def test_one_order_is_exported_where_its_chunks_fit_no_power_of_two(self):
        files = self.table("allreduce", "--same-order", "--msccl", "all.xml", topology="ring:6")["msccl_files"]
        trees = {tree["tree"] for file in files for tree in self.prove(file["path"], "--trees")["trees"]}
        self.assertEqual((len(files), len(trees)), (2, 1))

    def test_a_time_limit_gives_no_false_figure(self):
        report = self.table("allreduce", "--time-limit", "1us", topology="dgx-h100:4")
        self.assertEqual([size["bytes"] for size in report["sizes"]], [1 << 10, 64 << 20])
        for size in report["sizes"]:
            self.assertNotIn("same_order_price", size)
            self.assertGreaterEqual(size["modelled_seconds"], size["schedule_bound_seconds"])
        words = ("--topology", "ring:5", "--collective", "bcast", "--sizes", "1KiB-1MiB", "--time-limit", "1us")
        self.assertIn("time limit ended", self.execute(COLLCHECK, "synth", *words, *DELAYS, status=0))

    def test_the_generators_of_one_order_agree(self):
        words = ("--collective", "allreduce", "--trees", "--runtime", "msccl", "--np")
        for ranks in (2, 3, 6, 13):
            names = ("recursive_doubling", "near_halving", "one_shot", "two_shot")
            proofs = [self.prove(name, *words, str(ranks)) for name in names]
            self.assertEqual(len({tree["tree"] for proof in proofs for tree in proof["trees"]}), 1)
            self.assertNotIn("another order", json.dumps(proofs))

    def test_a_run_takes_the_entry_for_each_size(self):
        self.table("allreduce", topology="ring:4")
        narrow = ("--type", "f32", "--op", "sum", "--form", "blocking", "--count", "16,300000", "--mode", "bitwise")
        cases = self.collcheck("--schedule", "table.json", *narrow, status=0).cases
        messages = {re.search(r"/n(\d+)", case["id"])[1]: case["messages"] for case in cases if "messages" in case}
        self.assertGreater(messages["300000"], messages["16"])

    def test_a_wrong_table_is_refused(self):
        self.synth("dgx1", "allgather", "--sizes", "1KiB-1GiB", *DELAYS, "--out", "table.json")
        for change, status, words in (
            (lambda plan: plan["table"][-1]["rings"][0].__setitem__(0, 1), 2, "each rank once"),
            (lambda plan: plan["table"][1].update(least_bytes=1), 2, "must not overlap"),
            (lambda plan: plan["table"][0].update(routes=9), 2, "'routes' must be"),
            (lambda plan: plan["other_routes"][0]["routes"][0]["outward"].pop(), 1, "leaves a member out"),
        ):
            plan = json.loads((self.folder / "table.json").read_text())
            change(plan)
            self.assertIn(words, self.execute(COLLCHECK, "prove", self.file(plan, "wrong.json"), status=status))

    def test_released_plans_still_prove(self):
        proof = self.prove(str(SOURCE / "tests/stored/plan-1.json"), "--mode", "bitwise")
        self.assertEqual((proof["digest"], proof["optimal"]), ("e818b1307c059539", True))
        for name in "ab":
            self.assertTrue(self.prove(f"{SOURCE}/tests/stored/workload-plan-1.json#{name}")["optimal"])
        self.synth("ring:4", "allreduce", "--out", "plan.json")
        self.assertEqual(json.loads((self.folder / "plan.json").read_text())["version"], 1)


if __name__ == "__main__":
    unittest.main()
