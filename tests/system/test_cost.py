"""The cost model, and exports that a runtime would choose."""

import re
import unittest
from xml.etree import ElementTree

from schedules import algo, step
from system import COLLCHECK
from test_synth import SynthTest


def mesh(ranks, bandwidth=1):
    names = [f"g{i}" for i in range(ranks)]
    links = [{"from": a, "to": b, "bandwidth": bandwidth} for i, a in enumerate(names) for b in names[i + 1 :]]
    return {"ranks": names, "links": links}


def star(ranks, **abilities):
    names = [f"g{i}" for i in range(ranks)]
    links = [{"from": name, "to": "sw", "bandwidth": 1} for name in names]
    return {"ranks": names, "nodes": [{"name": "sw", **abilities}], "links": links}


class Times(SynthTest):
    def seconds(self, *words, topology):
        return self.prove(*words, "--topology", self.file(topology), "--size", "1GB")["modelled_seconds"]

    def generated(self, name, collective, ranks, topology, *words):
        return self.seconds(name, "--collective", collective, "--np", str(ranks), *words, topology=topology)

    def test_the_textbook_formulas(self):
        costs = ("--latency", "10ms", "--message-cost", "1ms")
        for name, collective, topology, expected in (
            ("ring", "allgather", mesh(8), 7 * (1 / 8 + 0.011)),
            ("ring", "allreduce", star(8), 14 * (1 / 8 + 0.021)),
            ("recursive_doubling", "allreduce", mesh(8), 3 * (1 + 0.011)),
            # A rank pays for its seven messages in turn, and they then have a link each.
            ("pairwise", "allgather", mesh(8), 7 * 0.001 + 1 / 8 + 0.01),
        ):
            with self.subTest(name):
                self.assertAlmostEqual(self.generated(name, collective, 8, topology, *costs), expected)
        self.assertAlmostEqual(self.generated("pairwise", "alltoall", 8, star(8)), 7 / 8)

    def test_limits_and_equal_paths(self):
        limited = {**mesh(2), "limits": [{"links": [["g0", "g1"], ["g1", "g0"]], "bandwidth": 0.5}]}
        links = [{"from": rank, "to": spine, "bandwidth": 1} for rank in ("g0", "g1") for spine in ("s0", "s1")]
        spines = {"ranks": ["g0", "g1"], "nodes": ["s0", "s1"], "links": links}
        self.assertAlmostEqual(self.generated("ring", "allgather", 2, limited), 2)
        self.assertAlmostEqual(self.generated("ring", "allgather", 2, spines), 0.25)

    def test_a_needless_wait_costs_its_time(self):
        def exchange(waits):
            def blocks(rank):
                receive = step("r", destination=f"o{1 - rank}", publishes=1)
                send = step("s", waits=(0, 0) if waits and rank else (-1, -1))
                return [(-1, 1 - rank, [receive]), (1 - rank, -1, [send]), (-1, -1, [step("cpy", "i0", f"o{rank}")])]

            return self.file(algo(2, blocks, chunks=2, coll="allgather"), "exchange.xml")

        self.assertEqual([self.seconds(exchange(waits), topology=mesh(2)) for waits in (False, True)], [0.5, 1])

    def test_alltoall_has_no_false_waits(self):
        report = self.synth(mesh(4), "alltoall", "--msccl", "plan.xml", "--size", "1GB")
        self.assertAlmostEqual(report["modelled_seconds"], 0.25)
        self.assertAlmostEqual(self.seconds("plan.xml", topology=mesh(4)), 0.25)
        self.assertNotRegex((self.folder / "plan.xml").read_text(), r'depid="\d')

    def test_no_time_is_claimed_for_what_a_schedule_lacks(self):
        for topology, words, ideal, written in (
            (mesh(4), ("allgather", "--ranks", "0,1"), 1 / 6, 1 / 2),
            (star(4, copy=True, reduce=True), ("allreduce",), 1, 1.5),
        ):
            report = self.synth(topology, *words)
            self.assertAlmostEqual(report["seconds"], ideal, delta=1e-6)
            self.assertAlmostEqual(report["modelled_seconds"], written, delta=0.02)
            self.assertTrue(report["uses_other_nodes"])

    def test_synth_prints_what_prove_finds(self):
        model = ("--size", "64MiB", "--latency", "1us", "--message-cost", "0.5us")
        report = self.synth("dgx1", "allreduce", *model, "--out", "plan.json", "--msccl", "plan.xml")
        ring = ("ring", "--collective", "allreduce", "--np", "8")
        for words, seconds in (
            (["plan.json"], report["modelled_seconds"]),
            (["plan.xml"], report["msccl"]["modelled_seconds"]),
            (ring, report["ring_seconds"]),
        ):
            self.assertAlmostEqual(self.prove(*words, "--topology", "dgx1", *model)["modelled_seconds"] / seconds, 1)
            self.assertGreater(seconds, report["lower_bound_seconds"])

    def test_the_yardstick(self):
        best = self.synth("dgx1", "allgather")["classics"][0]
        self.assertEqual((best["name"], best["rings"]), ("rings", 6))
        self.assertAlmostEqual(best["seconds"], 7 / 8 / 150)
        small = self.synth("switch:8", "allreduce", "--size", "1KiB", "--message-cost", "5us")
        self.assertEqual(small["classics"][0]["name"], "recursive_doubling")

    def test_what_cannot_be_timed(self):
        ring = (COLLCHECK, "prove", "ring", "--collective", "allgather", "--np", "3")
        apart = self.file({**mesh(2), "ranks": ["g0", "g1", "g2"]})
        for words, message in (
            (("--size", "1MB"), "give --topology"),
            (("--topology", "ring:2"), "it needs 3 ranks"),
            (("--topology", apart), "has no path"),
        ):
            self.assertIn(message, self.execute(*ring, *words, status=2))


class Exports(SynthTest):
    def test_a_file_suits_its_size(self):
        for topology, collective, size, protocol in (
            ("dgx1", "allgather", 1 << 26, "Simple"),
            ("dgx1", "allreduce", 1 << 14, "LL"),
            ("doe:4", "reduce_scatter", 1 << 34, "Simple"),
            ("ring:6", "alltoall", 2400000, "Simple"),
            ("ring:7", "allreduce", None, "Simple"),
        ):
            with self.subTest(collective):
                report = self.synth(topology, collective, "--msccl", "plan.xml", *["--size", size] * bool(size))
                root, size = ElementTree.parse(self.folder / "plan.xml").getroot(), size or 1 << 30
                chunks, least, most = (int(root.get(name)) for name in ("nchunksperloop", "minBytes", "maxBytes"))
                scratch = max(int(gpu.get("s_chunks")) for gpu in root) * most / chunks
                self.assertEqual((size // 4 % chunks, root.get("proto")), (0, protocol))
                self.assertTrue(size / 4 < least <= size < most < 4 * size)
                self.assertLessEqual(scratch, max(1 << 32, 2 * size))
                self.assertLess(report["msccl"]["modelled_gap"], 0.15)
                self.prove("plan.xml", "--runtime", "msccl", "--mode", "bitwise")

    def test_what_a_runtime_would_run_wrongly_is_refused(self):
        for collective, runtime, root in (
            ("bcast", "rccl", "0"),
            ("reduce", "azure", "0"),
            ("bcast", "msccl", "1"),
            ("gather", "rccl", "0"),
            ("scatter", "azure", "0"),
        ):
            words = ("--collective", collective, "--root", root, "--runtime", runtime)
            refusal = self.execute(COLLCHECK, "synth", "--topology", "ring:4", "--msccl", "a.xml", *words, status=2)
            self.assertIn("does not read a file's root", refusal)
            self.assertFalse((self.folder / "a.xml").exists())
            self.assertEqual(self.prove("binomial_tree", "--np", "4", *words, status=1)["findings"][0]["kind"], "limit")

    def test_too_many_elements_and_too_much_scratch(self):
        wide = algo(1, lambda _: [(-1, -1, [step("cpy", "s0", "s1")] * 64) for _ in range(64)])
        findings = self.prove(self.file(wide, "wide.xml"), "--runtime", "rccl", status=1)["findings"]
        self.assertIn("XML elements", " ".join(finding["message"] for finding in findings))
        self.prove("bruck", "--collective", "alltoall", "--np", "4", "--runtime", "msccl", "--msccl", "bruck.xml")
        self.file(re.sub(r'maxBytes="\d+"', f'maxBytes="{1 << 40}"', (self.folder / "bruck.xml").read_text()), "a.xml")
        self.assertIn("scratch memory", self.prove("a.xml", "--runtime", "msccl", status=1)["findings"][0]["message"])


class NcclTopologies(SynthTest):
    GPU = '<pci busid="0:{0}" class="0x030200" link_speed="16 GT/s" link_width="1"><gpu rank="{0}">{1}</gpu></pci>'
    NO_NVLINK = ("--nvswitch-bandwidth", "0")

    def system(self, *cpus):
        return self.file("<system>\n" + "\n".join(cpus) + "</system>", "host.xml")

    def speed(self, path, *words):
        return self.synth(path, "bcast", *self.NO_NVLINK, *words)["algbw"]

    def test_c2c_and_pcilink_carry_data(self):
        lane = 16 * 128 / 130 / 8
        gpus = "".join(self.GPU.format(i, '<c2c bw="44712" count="10"/>') for i in range(2))
        self.assertAlmostEqual(self.speed(self.system(f"<cpu>{gpus}</cpu>")), 447.12 + lane, delta=1e-4)
        bridge = '<pci busid="1:{}" class="0x060400" link_speed="2.5" link_width="1"><pcilink target="1:{}"/>{}</pci>'
        bridges = "".join(bridge.format(i, 1 - i, self.GPU.format(i, "")) for i in range(2))
        self.assertAlmostEqual(self.speed(self.system(f"<cpu>{bridges}</cpu>")), lane, delta=1e-4)

    def test_a_device_that_is_not_for_the_network_carries_none(self):
        nic = (
            '<pci busid="2:{}" class="0x020000" link_speed="16" link_width="16"><nic><net speed="4000" {}/></nic></pci>'
        )
        host = self.system(f"<cpu>{self.GPU.format(0, '')}{nic.format(0, '')}{nic.format(1, 'net=' + repr('0'))}</cpu>")
        self.assertAlmostEqual(self.speed(host, "--hosts", "2"), 0.5, delta=1e-4)

    def test_other_hosts_and_unknown_links_are_refused(self):
        for cpus, message in (
            ([f'<cpu host_hash="0x{i}">{self.GPU.format(i, "")}</cpu>' for i in range(2)], "host.xml:3: this <cpu>"),
            ([f"<cpu>{self.GPU.format(0, '<ualink bw=' + repr('9') + '/>')}</cpu>"], "host.xml:2: <ualink> has a bw"),
        ):
            words = ("synth", "--topology", self.system(*cpus), "--collective", "bcast")
            self.assertIn(message, self.execute(COLLCHECK, *words, status=2))


if __name__ == "__main__":
    unittest.main()
