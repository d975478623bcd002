"""`collcheck synth` on measured speeds, uneven traffic and weighted workloads."""

import json
import random
import struct
import unittest
from fractions import Fraction
from itertools import pairwise, permutations

import test_files
from system import COLLCHECK, THOROUGH
from test_synth import DATA, SynthTest, graph


def rails(hosts, speed):
    ranks = range(8 * hosts)
    links = [(i, f"host{i // 8}", 450, True) for i in ranks] + [(i, f"rail{i % 8}", speed(i), True) for i in ranks]
    return graph(8 * hosts, links, sorted({link[1] for link in links}))


class MeasuredSpeeds(SynthTest):
    SPEEDS = tuple(random.Random(i).uniform(45, 50) for i in range(96))

    def test_the_gap_is_certified_on_the_true_speeds(self):
        slowest_host = min(sum(self.SPEEDS[first : first + 8]) for first in range(0, 96, 8))
        for collective, optimum in (("allgather", 88 / 96 / slowest_host), ("allreduce", 22 / sum(self.SPEEDS))):
            report = self.synth(rails(12, self.SPEEDS.__getitem__), collective, "--out", "plan.json")
            self.assertAlmostEqual(report["lower_bound_seconds"] / optimum, 1)
            self.assertLess(report["gap"], 0.01)
            if THOROUGH or collective == "allgather":
                self.assertAlmostEqual(self.prove("plan.json")["seconds_of_plan"] / report["seconds"], 1)

    def test_with_no_time_it_is_as_good_as_rounding_down(self):
        for hosts in (3, 12):
            floor = self.synth(rails(hosts, lambda _, hosts=hosts: min(self.SPEEDS[: 8 * hosts])), "allreduce")
            words = ("--time-limit", "1ms", "--out", "plan.json")
            report = self.synth(rails(hosts, self.SPEEDS.__getitem__), "allreduce", *words)
            self.assertTrue(report["out_of_time"])
            self.assertLessEqual(report["seconds"], floor["seconds"] * (1 + 1e-9))
            self.assertLess(report["gap"], 0.1)
            self.assertFalse(self.prove("plan.json")["optimal"])
        plan = json.loads((self.folder / "plan.json").read_text())
        plan["topology"]["links"][-1]["bandwidth"] = 40
        self.assertEqual(self.prove(self.file(plan, "slower.json"), status=1)["findings"][0]["kind"], "certificate")

    def test_with_latency_it_is_as_good_as_rounding_down(self):
        words = ("--size", "4MiB", "--latency", "1us")
        for hosts in (4, 12)[: 1 + THOROUGH]:
            floor = self.synth(rails(hosts, lambda _, hosts=hosts: min(self.SPEEDS[: 8 * hosts])), "allreduce", *words)
            report = self.synth(rails(hosts, self.SPEEDS.__getitem__), "allreduce", *words)
            self.assertLessEqual(report["modelled_seconds"], floor["modelled_seconds"] * (1 + 1e-9))

    def test_heuristics_bracket_the_exact_answer(self):
        topology = rails(6, self.SPEEDS.__getitem__)
        for collective in ("reduce_scatter", "alltoall"):
            exact, quick = self.synth(topology, collective), self.synth(topology, collective, "--gap", "1%")
            self.assertTrue(exact["optimal"])
            self.assertLessEqual(quick["lower_bound_seconds"], exact["seconds"] * (1 + 1e-9))
            self.assertLess(exact["seconds"], quick["seconds"])
            self.assertLess(quick["gap"], 0.01)


def npy(rows, kind="<i8", letter="q", fortran=False):
    values = [value for row in (zip(*rows, strict=True) if fortran else rows) for value in row]
    data = struct.pack(f"{kind[0]}{len(values)}{letter}", *values)
    return test_files.npy(data, kind, (len(rows), len(rows[0])), fortran=fortran)


class Alltoallv(SynthTest):
    ROWS = ((0, 9000, 0), (2000, 500, 70000), (1000, 0, 0))

    def matrix(self, content, *words, status=0):
        problem = ("--topology", "ring:3", "--collective", "alltoallv", "--matrix", self.write("m", content))
        return self.execute(COLLCHECK, "synth", *problem, *words, status=status)

    def test_it_is_as_fast_as_the_same_messages(self):
        for seed in range(20 if THOROUGH else 3):
            draw = random.Random(seed)
            rows = [[draw.choice((0, draw.randrange(10**6))) for _ in range(8)] for _ in range(8)]
            pairs = [(a, b) for a, b in permutations(range(8), 2) if rows[a][b]]
            messages = [{"collective": "p2p", "ranks": [a, b], "size": rows[a][b], "group": "all"} for a, b in pairs]
            apart = self.solve("--topology", "dgx1", "--workload", self.file({"collectives": messages}))
            report = self.synth("dgx1", "alltoallv", "--matrix", self.write("m.npy", npy(rows)), "--out", "plan.json")
            self.assert_optimum(report, apart["seconds"], "seconds")
            self.assertLess(report["modelled_gap"], 0.25)
            self.assertEqual(self.prove("plan.json")["collective"], "alltoallv")

    def test_any_counts_run_over_its_relays(self):
        self.matrix(npy(self.ROWS), "--out", "plan.json")
        for words in ([], ["--rounds"]):
            narrow = [] if THOROUGH else ["--type", "f32,u8", "--count", "0,5,1000"]
            cases = self.collcheck("--schedule", "plan.json", *narrow, *words, status=0).cases
            self.assertGreater(
                len({case["id"] for case in cases if "layout=" in case["id"] and case["verdict"] == "pass"}), 3
            )
        plan = json.loads((self.folder / "plan.json").read_text())
        plan["collectives"][0]["matrix"][1][2] *= 2
        self.assertEqual(self.prove(self.file(plan, "more.json"), status=1)["findings"][0]["kind"], "certificate")

    def test_files_as_people_save_them(self):
        expected = self.matrix(npy(self.ROWS), "--json")
        self.assertAlmostEqual(json.loads(expected)["seconds"], 72000 / 50e9)
        for content in (
            npy(self.ROWS, ">f4", "f", fortran=True),
            "0,9000,0\n2000,500,70000\n1000,0,0",
            "\ufeff,g0,g1,g2\r\ng0,,9000,0\r\ng1,2000,500,70000\r\ng2,1000,0,\r\n,,,\r\n",
            "sep=;\n0;9000;0;\n2000;500;70000;\n1000;0;0;\n",
            ",0,1,2\n0,0,9000,0\n1,2000,500,70000\n2,1000,0,0\n",
            '0;1;2\r0;"9000";0\r2 kB;500;70 kB\r1000;0 B;0\r',
            "# bytes\n0.000e+00 9.000e+03  0\n2e3 5e2 7e4\n1e3 0 0 \n",
            "from\\to\ta\tb\tc\na\t\t9000\t0\nb\t2000\t500\t70000\nc\t1000\t0\t\n",
        ):
            with self.subTest(content):
                self.assertEqual(self.matrix(content, "--json"), expected)
        self.write("sub/m.csv", "0,9000,0\n2000,500,70000\n1000,0,0")
        for matrix in ("m.csv", self.ROWS):
            workload = {"topology": "ring:3", "collectives": [{"collective": "alltoallv", "matrix": matrix}]}
            self.assert_optimum(self.solve("--workload", self.file(workload, "sub/w.yaml")), 72000 / 50e9, "seconds")

    def test_bad_files(self):
        for content, words in (
            ("0,1\n1,0\n", "m has 2 rows, and needs one for each of the 3 ranks"),
            ("0,1,1\n\n1,0\n1,1,0", "m:3: the row has 2 cells"),
            ("0,1,1\n1,0,-4\n1,1,0", "m:2: column 3: '-4' is not a size"),
            ("0,,1\n1,0,1\n1,1,0", "m:1: column 2"),
            ('0,"1,024",1\n1,0,1\n1,1,0', "m:1: column 2: '1,024'"),
            ("0;1.024;1\n1;0;1\n1;1;0", "may separate thousands"),
            ("0,0.2,0.8\n1,0,1\n1,1,0", "at least 1 byte"),
            ("g1,g0,g2\n0,1,1\n1,0,1\n1,1,0", "is 'g1' and not 'g0'"),
            ("g1,1,0,1\ng0,0,1,1\ng2,1,1,0", "m:1: the row of 'g1' stands where that of 'g0' belongs"),
            (",g0,g1,g2\ng0,0,1,1\ng1,1,0,1", "m has 2 rows after its heading, for 3 ranks"),
            ("0,9,000,1500\n2,000,0,700\n100,125,0", "m:3: the row has 3 cells, and the first has 4"),
            ("7,0,0\n0,7,0\n0,0,7", "no rank sends anything"),
            ("0,1,1\n1,0,1\n1,1,0".encode("utf-16"), "save the file as UTF-8"),
            (npy([[1, 2], [3, 4]]), "its shape is (2, 2)"),
            (npy([[0, 1, 1], [1, 0, -1], [1, 1, 0]]), "element [1, 2]"),
            (npy(self.ROWS)[:-1], "m: "),
        ):
            with self.subTest(content):
                self.assertIn(words, self.matrix(content, status=2))
        self.assertIn("no alltoallv", self.matrix(npy(self.ROWS), "--msccl", "a.xml", status=2))


def minimise(costs, rows):
    """The dual simplex method, for costs and variables that are not negative. A row is (factors, at most)."""
    table = [[*factors, *(i == k for k in range(len(rows))), most] for i, (factors, most) in enumerate(rows)]
    table = [[Fraction(value) for value in row] for row in (*table, [*costs, *[0] * len(rows), 0])]
    while row := next((row for row in table[:-1] if row[-1] < 0), None):
        column = min((k for k in range(len(row) - 1) if row[k] < 0), key=lambda k: table[-1][k] / -row[k])
        row[:] = [value / row[column] for value in row[:]]
        for other in table:
            if other is not row and (factor := other[column]):
                other[:] = [value - factor * own for value, own in zip(other, row, strict=True)]
    return -table[-1][-1]


def best_weighted_sum(bandwidths, messages):
    """Over every order of finishing, and every path in every phase."""

    def in_order(order):
        phases = range(len(order))
        flows = [
            (job, phase, set(pairwise(path)))
            for job, (source, sink, _, _) in enumerate(order)
            for middle in range(3)
            for between in permutations({0, 1, 2, 3} - {source, sink}, middle)
            if set(pairwise(path := (source, *between, sink))) <= set(bandwidths)
            for phase in range(job + 1)
        ]
        rows = [([0] * len(order) + [-(flow[0] == job) for flow in flows], -order[job][2]) for job in phases]
        for phase in phases:
            for link, speed in bandwidths.items():
                uses = [flow[1] == phase and link in flow[2] for flow in flows]
                rows.append(([-speed * (k == phase) for k in phases] + uses, 0))
        return minimise([sum(message[3] for message in order[phase:]) for phase in phases] + [0] * len(flows), rows)

    return min(map(in_order, permutations(messages)))


class Workloads(SynthTest):
    def weighted(self, topology, collectives, *words):
        topology = self.file(topology) if isinstance(topology, dict) else topology
        return self.solve(
            "--topology", topology, "--workload", self.file({"collectives": collectives}, "w.yaml"), *words
        )

    def test_weighted_plans_match_brute_force(self):
        for seed in range(60 if THOROUGH else 8):
            draw = random.Random(seed)
            pairs = {*pairwise([0, 1, 2, 3, 0]), *(tuple(draw.sample(range(4), 2)) for _ in range(2))}
            bandwidths = {pair: draw.randint(1, 5) for pair in sorted(pairs)}
            messages = [
                (*draw.sample(range(4), 2), draw.randint(1, 9), draw.randint(1, 9)) for _ in range(3 + seed % 8 // 7)
            ]
            collectives = [
                {"collective": "p2p", "ranks": [a, b], "size": f"{size}GB", "weight": weight}
                for a, b, size, weight in messages
            ]
            report = self.weighted(graph(4, [(*pair, speed) for pair, speed in bandwidths.items()]), collectives)
            with self.subTest(seed):
                self.assertAlmostEqual(report["weighted_seconds"], float(best_weighted_sum(bandwidths, messages)), 5)
                self.assertTrue(report["weighted_optimal"])

    def test_on_one_bottleneck_it_is_smiths_rule(self):
        for count in (4, 14):
            jobs = [(1 + i * 7 % 5, 1 + i * 3 % 4) for i in range(count)]
            collectives = [{"collective": "allgather", "size": f"{size}GB", "weight": weight} for size, weight in jobs]
            report = self.weighted("ring:4", collectives, "--out", "plan.json")
            jobs.sort(key=lambda job: job[0] / job[1])
            best = (
                sum(weight * sum(size for size, _ in jobs[: i + 1]) for i, (_, weight) in enumerate(jobs)) * 0.75 / 50
            )
            self.assertAlmostEqual(report["weighted_seconds"], best, 5)
            self.assertAlmostEqual(report["weighted_bound_seconds"], best, 5)
            self.assertAlmostEqual(sum(one["weight"] * one["finish_seconds"] for one in report["finishes"]), best, 5)
            self.assert_optimum(report, sum(size for size, _ in jobs) * 0.75 / 50, "seconds")
        self.assert_runs("plan.json#allgather2")
        plan = json.loads((self.folder / "plan.json").read_text())
        plan["weighted_seconds"] *= 0.99
        self.assertIn("weighted time", self.prove(self.file(plan, "boast.json"), status=1)["findings"][0]["message"])

    def test_repeats_and_turns_count_as_in_optccl(self):
        entry = {"type": "all_gather", "participants": ["g0", "g1"], "demand": 25}
        collectives = [
            entry | {"sequential_repeats": 3, "concat_group": "first"},
            entry | {"participants": ["g2", "g3"]},
        ]
        report = self.weighted(graph(4, [(0, 1, 25, True), (2, 3, 25, True)]), collectives)
        self.assertEqual(
            [report[key] for key in ("seconds", "in_turn_seconds", "overlay_seconds", "gain")], [1, 4, 1, 4]
        )
        del collectives[0]["concat_group"]
        words = ("synth", "--topology", "ring:4", "--workload", self.file({"collectives": collectives}))
        self.assertIn("sequential_repeats differ", self.execute(COLLCHECK, *words, status=2))

    def test_the_machines_of_optccl(self):
        # Without NVLink, a GPU takes in all that it lacks through 32 GB/s.
        for name, ranks in (("doe_pcie", 4), ("doe_pcie:2", 8), ("a100_pcie:2", 16)):
            self.assertLessEqual(self.synth(name, "allgather")["algbw"], 32 * ranks / (ranks - 1) * (1 + 1e-9))
        self.assertGreater(self.synth("doe_both", "allgather")["algbw"], self.synth("doe", "allgather")["algbw"])
        for name, allgather, alltoall in (
            ("a100_pcie", 512 / 15, 64 / 3),
            ("a100_both", 5312 / 15, 50),
            ("a100", 1040 / 3, 50),
        ):
            self.assert_optimum(self.synth(f"{name}:2", "allgather"), allgather)
            self.assert_optimum(self.synth(f"{name}:2", "alltoall"), alltoall)
        for name in ("pcie", "both") * DATA.is_dir():
            theirs = self.synth(DATA / f"optccl/topologies/a100_multi_{name}.json", "allreduce", "--hosts", 2)
            self.assert_optimum(self.synth(f"a100_{name}:2", "allreduce"), theirs["algbw"])


if __name__ == "__main__":
    unittest.main()
