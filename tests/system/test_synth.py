"""`collcheck synth`: known optima, two methods that must agree, and plans that are proved and run."""

import json
import random
import unittest
from collections import Counter
from fractions import Fraction
from itertools import combinations, pairwise

from system import COLLCHECK, SOURCE, THOROUGH, SystemTest, table

# Larger references, which are not in the repository. They are read in addition, where they are present.
DATA = SOURCE.parent / "shared/data"
COLLECTIVES = ["allgather", "reduce_scatter", "allreduce", "alltoall", "bcast", "reduce", "gather", "scatter"]


def link(source, target, bandwidth=1, duplex=False):
    return {"from": source, "to": target, "bandwidth": bandwidth, "duplex": duplex}


def random_topology(seed):
    draw = random.Random(seed)
    ranks = [f"g{i}" for i in range(draw.randint(3, 5))]
    nodes = [
        {"name": f"s{i}", "copy": draw.random() < 0.4, "reduce": draw.random() < 0.4} for i in range(draw.randint(0, 3))
    ]
    names = ranks + [node["name"] for node in nodes]
    draw.shuffle(names)
    pairs = sorted(
        set(zip(names, names[1:] + names[:1], strict=True))
        | {tuple(draw.sample(names, 2)) for _ in range(2 * len(names))}
    )
    limits = [{"links": draw.sample(pairs, 2), "bandwidth": draw.randint(5, 30)} for _ in range(draw.randint(0, 2))]
    return {
        "ranks": ranks,
        "nodes": nodes,
        "links": [link(*pair, draw.randint(1, 40)) for pair in pairs],
        "limits": limits,
    }


def graph(n, links, nodes=()):
    """Ranks g0, g1 and so on, for which the links give just the numbers."""

    def name(end):
        return end if isinstance(end, str) else f"g{end}"

    return {
        "ranks": [name(rank) for rank in range(n)],
        "nodes": [{"name": node} for node in nodes],
        "links": [link(name(a), name(b), *rest) for a, b, *rest in links],
    }


def families(n, b):
    """Topologies of n ranks, a power of two, with the best algbw of allgather, bcast, alltoall and allreduce.

    A rank must take in (n - 1) / n of an allgather, and all of a bcast; the ranks together send 2 (n - 1) times an
    allreduce. An alltoall's blocks use as many links as their ends are apart, or else fill the links between hosts."""

    def by_ports(ports, alltoall):
        return ports * n / (n - 1), ports, alltoall, ports * n / (2 * (n - 1))

    ring, bits = list(pairwise([*range(n), 0])), [1 << i for i in range(n.bit_length() - 1)]
    yield "one-way ring", graph(n, [(*pair, b) for pair in ring]), by_ports(b, 2 * b / (n - 1))
    yield "ring", graph(n, [(*pair, b, True) for pair in ring]), by_ports(2 * b, 8 * b / n)
    yield "mesh", graph(n, [(*pair, b, True) for pair in combinations(range(n), 2)]), by_ports((n - 1) * b, n * b)
    yield "hypercube", graph(n, [(i, i ^ bit, b) for i in range(n) for bit in bits]), by_ports(len(bits) * b, 2 * b)
    yield "switch", graph(n, [(i, "s", b, True) for i in range(n)], ["s"]), by_ports(b, b * n / (n - 1))

    # Hosts of two, whose switches are so fast that only the rails count.
    links = [
        (i, node, speed, True) for i in range(n) for node, speed in ((f"host{i // 2}", 20 * b), (f"rail{i % 2}", b))
    ]
    nodes = [f"host{i}" for i in range(n // 2)] + ["rail0", "rail1"]
    yield "rails", graph(n, links, nodes), (2 * b * n / (n - 2), 2 * b, b * n / (n - 2), b * n / (n - 2))


def tightest_cut(n, bandwidths, share):
    """The least algbw that the links out of any set of ranks allow, if `share(set)` of the data must leave it."""
    sets = [set(ranks) for size in range(1, n) for ranks in combinations(range(n), size)]
    return min(
        sum(speed for (a, b), speed in bandwidths.items() if a in inside and b not in inside) / share(inside)
        for inside in sets
        if share(inside)
    )


class SynthTest(SystemTest):
    def file(self, content, name="topology.yaml"):
        (self.folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return name

    def solve(self, *words):
        return json.loads(self.execute(COLLCHECK, "synth", *map(str, words), "--json", status=0).splitlines()[-1])

    def synth(self, topology, collective, *words):
        return self.solve(
            "--topology",
            self.file(topology) if isinstance(topology, dict) else topology,
            "--collective",
            collective,
            *words,
        )

    def assert_optimum(self, report, expected, field="algbw"):
        self.assertAlmostEqual(report[field] / expected, 1, delta=1e-6)
        self.assertTrue(report["optimal"])

    def prove(self, *words, status=0):
        return json.loads(self.execute(COLLCHECK, "prove", *words, "--json", status=status))

    def assert_runs(self, schedule):
        about = self.prove(schedule) if "#" not in schedule else {"collective": ""}
        results = self.collcheck(
            "--schedule",
            schedule,
            "--type",
            "f32",
            "--count",
            "1000",
            "--form",
            "blocking",
            "--mode",
            "bitwise",
            *["--op", "sum", "--inputs", "random"] * ("reduce" in about["collective"]),
            status=0,
        )
        self.assertTrue(results.having(verdict="pass"))


class Optima(SynthTest):
    def test_closed_forms(self):
        for topology, collective, algbw in (
            ("ring:8", "allgather", 50 * 8 / 7),
            ("full:5", "alltoall", 125),
            ("switch:6", "allreduce", 300 * 6 / 10),
            ("switch:6", "gather", 300 * 6 / 5),
            ("torus:3x4", "bcast", 100),
            ("dgx1", "reduce_scatter", 150 * 8 / 7),
            ("dgx-a100:4", "allgather", 200 * 32 / 24),
            ("dgx-a100:2", "allgather", 325 * 16 / 15),
            ("dgx-h100:3", "alltoall", 50 * 24 / 16),
            ("doe:3", "scatter", 100 * 12 / 8),
        ):
            with self.subTest(topology=topology, collective=collective):
                self.assert_optimum(self.synth(topology, collective), algbw)

    def test_closed_forms_of_topologies_from_files(self):
        for n, bandwidth in ((4, 7), (8, 25)):
            for name, topology, (allgather, bcast, alltoall, allreduce) in families(n, bandwidth):
                for collective, algbw in (
                    ("allgather", allgather),
                    ("reduce_scatter", allgather),
                    ("bcast", bcast),
                    ("reduce", bcast),
                    ("alltoall", alltoall),
                    ("allreduce", allreduce),
                ):
                    with self.subTest(name, n=n, collective=collective):
                        report = self.synth(topology, collective)
                        self.assert_optimum(report, algbw)
                        self.assertLess(report["modelled_gap"], 0.02)

    def test_one_slow_uplink(self):
        links = [(0, "s", 100), ("s", 0, 300), *((rank, "s", 300, True) for rank in range(1, 8))]
        # In an allgather the others forward for rank 0, so that all uplinks together are the limit.
        for collective, algbw in (
            ("allgather", (100 + 7 * 300) / 7),
            ("reduce_scatter", 100 * 8 / 7),
            ("bcast", 100),
            ("alltoall", 100 * 8 / 7),
            ("allreduce", 100),
        ):
            with self.subTest(collective):
                self.assert_optimum(self.synth(graph(8, links, ["s"]), collective), algbw)

    def test_without_switches_the_tightest_cut_is_reached(self):
        """By Edmonds's theorem on packing arborescences, and for scatter and gather by max-flow min-cut."""
        for seed in range(100 if THOROUGH else 8):
            draw = random.Random(seed)
            n = draw.randint(3, 7)
            pairs = {*pairwise([*range(n), 0]), *(tuple(draw.sample(range(n), 2)) for _ in range(2 * n))}
            forward = {pair: draw.randint(1, 40) for pair in sorted(pairs)}
            backward = {(b, a): speed for (a, b), speed in forward.items()}
            topology = graph(n, [(*pair, speed) for pair, speed in forward.items()])
            for outward, inward, share in (
                ("allgather", "reduce_scatter", lambda inside, n=n: len(inside) / n),
                ("bcast", "reduce", lambda inside: 0 in inside),
                ("scatter", "gather", lambda inside, n=n: (0 in inside) * (n - len(inside)) / n),
            ):
                with self.subTest(outward, seed=seed):
                    self.assert_optimum(self.synth(topology, outward), tightest_cut(n, forward, share))
                    self.assert_optimum(self.synth(topology, inward), tightest_cut(n, backward, share))

    def test_collectives_that_share_a_link_add_up_on_it(self):
        for second, joint in (([2, 3], 2), ([1, 2], 3)):
            entries = [
                {"collective": "allgather", "ranks": ranks, "size": size, "name": size}
                for ranks, size in (([0, 1], "600GB"), (second, "1200GB"))
            ]
            report = self.solve("--workload", self.file({"topology": "switch:4", "collectives": entries}))
            self.assert_optimum(report, joint, "seconds")
            self.assertEqual([round(group["seconds"], 6) for group in report["groups"]], [1, 2])

    def test_only_a_node_that_may_copy_does(self):
        for method in ("trees", "flow"):
            for copy, algbw in ((False, 0.5), (True, 1)):
                star = {
                    "ranks": ["a", "b", "c"],
                    "nodes": [{"name": "s", "copy": copy}],
                    "links": [link("a", "s"), link("s", "b"), link("s", "c")],
                }
                self.assert_optimum(self.synth(star, "bcast", "--method", method), algbw)

    def test_the_flow_relaxation_is_strengthened(self):
        relays = list(combinations("bcd", 2))
        topology = {
            "ranks": list("abcd"),
            "nodes": [{"name": "".join(pair), "copy": True} for pair in relays],
            "links": [
                link(*ends)
                for pair in relays
                for name in ["".join(pair)]
                for ends in (("a", name), (name, pair[0]), (name, pair[1]))
            ],
        }
        report = self.synth(topology, "bcast", "--method", "flow", "--no-symmetry")
        self.assert_optimum(report, 1.5)
        self.assertGreater(report["cuts"], 0)

    def test_methods_agree_on_random_graphs(self):
        for seed in range(400 if THOROUGH else 24):
            collective = COLLECTIVES[seed % len(COLLECTIVES)]
            options = ["--ranks", "0-2"] * (seed % 3 == 0) + ["--layers", "4"] * (seed % 5 == 0)
            with self.subTest(seed=seed):
                trees = self.synth(random_topology(seed), collective, *options, "--out", "plan.json")
                self.assertTrue(trees["optimal"])
                self.assert_optimum(
                    self.synth(random_topology(seed), collective, *options, "--method", "flow"), trees["algbw"]
                )
                self.prove("plan.json", "--mode", "bitwise")

    def test_symmetry_keeps_the_optimum_and_the_bytes(self):
        for topology, collective, *options in (
            ("ring:6", "allgather"),
            ("doe:2", "allreduce"),
            ("torus:3x3", "reduce"),
            ("doe:2", "alltoall", "--degrade", "g0:g1=50%"),
        ):
            reduced, whole = (self.synth(topology, collective, *options, *more) for more in ([], ["--no-symmetry"]))
            self.assertGreater(reduced["symmetries"], whole["symmetries"])
            self.assert_optimum(reduced, whole["algbw"])
            self.assert_optimum(reduced, whole["link_gigabytes"], "link_gigabytes")

    def test_changes_to_the_problem(self):
        for topology, collective, options, algbw in (
            ("ring:4", "p2p", ["--ranks", "0,2"], 50),
            ("ring:4", "p2p", ["--ranks", "0,2", "--degrade", "g0>g1=40%"], 35),
            ("ring:4", "p2p", ["--ranks", "2,0", "--degrade", "g0>g1=40%"], 50),
            ("ring:4", "bcast", ["--degrade", "g0:g1=0"], 25),
            ("full:5", "alltoall", ["--remove-rank", "g3"], 100),
            ("ring:5", "p2p", ["--remove-rank", "1", "--degrade", "3:4=1", "--ranks", "3,4"], 1),
            ("full:4", "bcast", ["--layers", "1"], 25),
            ("full:4", "bcast", ["--layers", "2", "--root", "g2"], 75),
        ):
            with self.subTest(options):
                self.assert_optimum(self.synth(topology, collective, *options), algbw)

    def test_no_detour_is_taken_for_nothing(self):
        topology = {
            "ranks": list("abcd"),
            "links": [link("a", "b"), *(link(*pair, 100) for pair in ("bc", "cd", "bd"))],
        }
        self.assert_optimum(self.synth(topology, "p2p", "--ranks", "a,d"), 2, "link_gigabytes")

    def test_a_workload_gains_by_running_together(self):
        report = self.solve(
            "--workload",
            self.file(
                "topology: ring:4\ncollectives:\n"
                "  - {collective: p2p, ranks: [0, 2], size: 2GB, name: there}\n"
                "  - {collective: p2p, ranks: [2, 0], size: 2GB, name: back}\n"
            ),
            "--out",
            "plan.json",
        )
        self.assert_optimum(report, 0.04, "seconds")
        self.assert_optimum(report, 2, "gain")
        self.assertEqual(len(self.prove("plan.json")["schedules"]), 2)
        self.assert_runs("plan.json#back")

    def test_a_search_cut_short_claims_no_optimum(self):
        words = ["synth", "--topology", "dgx1", "--collective", "allreduce", "--time-limit", "1e-6"]
        report = self.solve(*words[1:], "--out", "plan.json")
        self.assertTrue(report["out_of_time"] and not report["optimal"])
        self.assertLess(report["lower_bound_seconds"], report["seconds"])
        self.assertNotIn("optimal", self.execute(COLLCHECK, *words, status=0))
        self.prove("plan.json")

    def test_latency_coarsens_the_pipeline(self):
        quick, slow = (
            self.synth("dgx1", "allgather", "--size", "1MB", "--latency", latency) for latency in ("0", "5us")
        )
        self.assertEqual(quick["seconds"], slow["seconds"])
        self.assertLess(slow["slices"], quick["slices"])
        self.assertGreater(slow["modelled_seconds"], 5e-6 * slow["depth"])


class Plans(SynthTest):
    def plan(self, *words):
        self.synth(*words, "--out", "plan.json")
        return json.loads((self.folder / "plan.json").read_text())

    def test_the_routes_take_the_time_claimed(self):
        plan = self.plan(random_topology(1) | {"limits": []}, "allreduce", "--no-symmetry")
        names = plan["topology"]["ranks"] + [node["name"] for node in plan["topology"]["nodes"]]
        total, loads = sum(route["weight"] for route in plan["routes"]), Counter()
        for route in plan["routes"]:
            for tree, way in ((route["inward"], -1), (route["outward"], 1)):
                for parent, device, _ in tree[1:]:
                    loads[(names[tree[parent][1]], names[device])[::way]] += Fraction(route["weight"], total)
        slowest = max(
            loads[edge["from"], edge["to"]] / Fraction(edge["bandwidth"]) for edge in plan["topology"]["links"]
        )
        self.assertAlmostEqual(float(slowest) / plan["seconds"], 1, delta=1e-12)

    def test_a_proof_states_its_scope(self):
        self.plan("ring:4", "bcast", "--layers", "2")
        self.assertEqual(self.prove("plan.json")["scope"], "trees of at most 2 hops")

    def test_tampering_is_found(self):
        honest = json.dumps(self.plan("dgx1", "allgather", "--degrade", "g0:g1=50%"))
        for name, tamper in {
            "time": lambda p: p.update(seconds=p["seconds"] * 0.999),
            "bound": lambda p: p.update(lower_bound_seconds=p["seconds"] * 1.001),
            "no prices": lambda p: p["certificate"].update(prices=[0] * len(p["certificate"]["prices"])),
            "flat prices": lambda p: p["certificate"].update(prices=[1] * len(p["certificate"]["prices"])),
            "negative prices": lambda p: p["certificate"].update(prices=[-x for x in p["certificate"]["prices"]]),
            "weight": lambda p: p["routes"][0].update(weight=p["routes"][0]["weight"] * 9),
            "lost leaf": lambda p: p["routes"][0]["outward"].pop(),
            "lost commodity": lambda p: p.update(routes=[route for route in p["routes"] if route["job"]]),
            "faster links": lambda p: [edge.update(bandwidth=99) for edge in p["topology"]["links"]],
            "lost link": lambda p: p["topology"]["links"].pop(),
            "false symmetry": lambda p: p.update(symmetry=[[1, 2, 3, 4, 5, 6, 7, 0]]),
            "layers": lambda p: p.update(layers=1),
        }.items():
            with self.subTest(name):
                plan = json.loads(honest)
                tamper(plan)
                findings = self.prove(self.file(plan, "plan.json"), status=1)["findings"]
                self.assertEqual([finding["kind"] for finding in findings], ["certificate"])

    def test_one_collective_of_a_plan_is_held_to_the_certificate(self):
        workload = {
            "topology": "ring:3",
            "collectives": [{"collective": "allgather", "name": "a#1"}, {"collective": "bcast", "name": "b"}],
        }
        self.solve("--workload", self.file(workload), "--out", "#plan.json")
        proof = self.prove("#plan.json#a#1", "--msccl", "a.xml")
        self.assertEqual((proof["collective"], proof["optimal"]), ("allgather", True))
        self.assertEqual(self.prove("a.xml")["digest"], proof["digest"])
        self.assertIn("choose from a#1, b", self.execute(COLLCHECK, "prove", "#plan.json#c", status=2))
        boastful = json.loads((self.folder / "#plan.json").read_text()) | {"seconds": 1e-9}
        self.assertEqual(
            self.prove(self.file(boastful, "plan.json") + "#b", status=1)["finding_counts"], {"certificate": 1}
        )

    def test_nothing_in_a_plan_is_ignored(self):
        honest = json.dumps(self.plan("ring:3", "allreduce"))
        for old, new, words in (
            ('"slices"', '"slice": 1, "slices"', ": unknown key 'slice'"),
            ('"slices"', '"slices": 1, "slices"', ":1: duplicate object key"),
            ('"outward"', '"outwards"', ", in 'routes': unknown key 'outwards'"),
            ('"prices"', '"cuts": [], "prices"', ", in 'certificate': unknown key 'cuts'"),
            ("[-1, 0, 1]", "[-1, 0, 1, 1]", ", in 'routes': each entry of a tree"),
            ('"symmetry": [[', '"symmetry": [[0, ', ", in 'symmetry': each generator must list all 3"),
            ('"layers": 0', '"layers": null', ": 'layers' must be a whole number"),
            ('{"format"', '// mine\n{"format"', ":1: '[' or '{' expected"),
        ):
            with self.subTest(new):
                self.assertIn(
                    "plan.json" + words,
                    self.execute(COLLCHECK, "prove", self.file(honest.replace(old, new), "plan.json"), status=2),
                )

    def test_each_collective_is_proved_and_runs(self):
        topology = random_topology(11)
        for i, collective in enumerate(COLLECTIVES):
            runtime = ("rccl", "azure", "msccl", "rccl", "msccl", "msccl", None, None)[i]
            with self.subTest(collective):
                export = ["--msccl", "plan.xml", "--runtime", runtime] if runtime else []
                report = self.synth(topology, collective, "--out", "plan.json", *export)
                self.assertGreaterEqual(report["modelled_gap"], -1e-9)
                self.prove("plan.json", "--mode", "bitwise")
                if runtime:
                    self.assertGreaterEqual(report["msccl"]["modelled_gap"], -1e-9)
                    self.prove("plan.xml", "--mode", "bitwise", "--runtime", runtime)
                self.assert_runs("plan.xml" if runtime and i % 2 else "plan.json")


class Files(SynthTest):
    GOOD = (
        "ranks: [a, b]\nnodes: [s]\nlinks:\n"
        "  - {from: a, to: s, bandwidth: 200 Gb/s}\n  - {from: s, to: b, bandwidth: 30}\n"
    )
    NCCL = """<system version="1"><cpu numaid="0">
        <pci busid="0:1" class="0x030200" link_speed="16 GT/s" link_width="16"><gpu rank="0">
          <nvlink target="0:2" count="4" tclass="0x030200"/></gpu></pci>
        <pci busid="0:2" class="0x030200" link_speed="16 GT/s" link_width="16"><gpu rank="1">
          <nvlink target="0:1" count="4" tclass="0x030200"/></gpu></pci>
        <pci busid="0:3" class="0x020700" link_speed="16 GT/s" link_width="16"><nic><net speed="100000"/></nic></pci>
        </cpu></system>"""

    OPTCCL = json.dumps(
        {
            "components": [{"id": ["g", 1], "type": "gpu"}, {"id": ["g", 2], "capabilities": ["gpu"]}],
            "edges": [{"src": ["g", 1], "dst": ["g", 2], "cost": 1}],
            "bandwidth_constraints": [{"name": "nv", "edges": [[["g", 1], ["g", 2]]], "bound": 50}],
            "expansion": {"type": "multirail", "params": {"connection_bw": 25}},
        }
    )

    def refusal(self, text, *words):
        return self.execute(
            COLLCHECK, "synth", "--topology", self.file(text), "--collective", "bcast", *words, status=2
        )

    def test_units(self):
        self.assert_optimum(self.synth(self.file(self.GOOD), "bcast"), 25)

    def test_bad_input_names_its_line(self):
        for old, new, words in (
            ("to: b", "to: c", ":5: unknown node 'c'"),
            ("30", "-3", ":5: "),
            ("30", "fast", ":5: 'fast'"),
            ("30", "0", ":5: a bandwidth must"),
            ("[a, b]", "[a, b, c]", ":1: no path leads from 'a' to 'c'"),
            ("[s]", "[s, a]", ":2: a second node"),
            ("to: b", "too: b", ":5: unknown key 'too'"),
        ):
            with self.subTest(new):
                self.assertIn("topology.yaml" + words, self.refusal(self.GOOD.replace(old, new)))

    def test_nccl_xml_asks_for_what_it_lacks(self):
        self.assertIn("give --nvlink-bandwidth", self.refusal(self.NCCL))
        given = [self.file(self.NCCL), "bcast", "--nvlink-bandwidth", "25"]
        self.assert_optimum(self.synth(*given), 100 + 32 * 128 / 130)
        self.assert_optimum(self.synth(*given, "--hosts", "2"), 12.5)

    def test_nccl_xml_loses_no_link(self):
        self.assertIn(
            ":3: <nvlink> needs a count", self.refusal(self.NCCL.replace("count", "cont"), "--nvlink-bandwidth", "25")
        )
        self.assertIn("does not know it in this place", self.refusal(self.NCCL.replace("cpu", "socket")))
        self.assert_optimum(
            self.synth(self.file(self.NCCL.upper()), "bcast", "--nvlink-bandwidth", "25"), 100 + 32 * 128 / 130
        )
        placeholders = self.NCCL.replace('target="0:', 'target="9:')
        self.assert_optimum(
            self.synth(self.file(placeholders), "bcast", "--nvlink-bandwidth", "25", "--nvlink-peers", "1,0"),
            100 + 32 * 128 / 130,
        )
        for peers in ("1", "1,0,3", "1x,0", "0,1"):
            self.assertIn(
                "for each of the 2 GPUs",
                self.refusal(placeholders, "--nvlink-bandwidth", "25", "--nvlink-peers", peers),
            )

    def test_nccl_xml_from_one_host_of_a_large_job(self):
        late = self.NCCL.replace('rank="0"', 'rank="100008"').replace('rank="1"', 'rank="100000"')
        self.assert_optimum(self.synth(self.file(late), "bcast", "--nvlink-bandwidth", "25"), 100 + 32 * 128 / 130)

    def test_optccl_expansion_may_be_null(self):
        self.assert_optimum(
            self.synth(self.file(json.dumps(json.loads(self.OPTCCL) | {"expansion": None})), "bcast"), 50
        )

    def test_nothing_in_optccl_files_is_ignored(self):
        self.assert_optimum(self.synth(self.file(self.OPTCCL), "bcast"), 50)
        edge = '[["g", 1], ["g", 2]]'
        for old, new, words in (
            ('"cost"', '"bandwidth"', "unknown key 'bandwidth'"),
            ('"expansion"', '"expand"', "unknown key 'expand'"),
            ('"name"', '"duplex"', "unknown key 'duplex'"),
            ("connection_bw", "bw", "unknown key 'bw'"),
            ('"type": "gpu"', '"type": "gpu", "capabilities": []', "not both"),
            (edge, f"{edge}, {edge}", "edge twice"),
        ):
            with self.subTest(new):
                self.assertIn(words, self.refusal(self.OPTCCL.replace(old, new)))
        entry = {"type": "all_gather", "participants": ["g0", "g1"], "demand": 1}
        for workload, words in (
            ({"collectives": [entry | {"source": "g0"}]}, "unknown key 'source'"),
            ({"collectives": [entry | {"demand": "8 Gb/s"}]}, "a demand is a number of GB"),
            ({"collectives": [entry], "hosts": 2, "num_nodes": 4}, "give one"),
        ):
            self.assertIn(
                words,
                self.execute(COLLCHECK, "synth", "--topology", "doe", "--workload", self.file(workload), status=2),
            )


@unittest.skipUnless(DATA.is_dir(), "no reference data")
class Reference(SynthTest):
    def test_expected_optima(self):
        for name, collective, algbw in table(DATA / "optima/expected.tsv"):
            with self.subTest(topology=name, collective=collective):
                report = self.synth(
                    DATA / "optima" / name, collective, *["--out", "plan.json", "--msccl", "plan.xml"] * THOROUGH
                )
                self.assert_optimum(report, float(algbw))
                self.assertLess(report["modelled_gap"], 0.02)
                for words in (["plan.json"], ["plan.xml", "--runtime", "msccl"]) * THOROUGH:
                    self.prove(*words, "--mode", "bitwise")
                    self.assert_runs(words[0])

    def test_workloads_of_the_paper(self):
        for name, joint, alone, allgather, alltoall in (
            ("nv", 2.56, 0.64, 1040 / 3, 50),
            ("pcie", 3.75, 3, 512 / 15, 64 / 3),
            ("both", 2.56, 0.64, 5312 / 15, 50),
        ):
            report = self.solve("--workload", DATA / f"optccl/a100_{name}_joint.json")
            self.assert_optimum(report, joint, "seconds")
            self.assertEqual(
                {group["group"]: round(group["seconds"], 6) for group in report["groups"]}, {"aa": alone, "ag": 1.92}
            )
            for collective, algbw in (("allgather", allgather), ("alltoall", alltoall)):
                self.assert_optimum(
                    self.synth(DATA / f"optccl/topologies/a100_multi_{name}.json", collective, "--hosts", 2), algbw
                )


if __name__ == "__main__":
    unittest.main()
