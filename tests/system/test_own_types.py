"""The library's own types are used where it has them, and the user is told of those that are emulated."""

import struct
import unittest

from system import SystemTest

NARROW = ("--np", "2", "--collective", "allreduce", "--idiom", "none", "--strength", "2", "--count", "3,100")
FORTRAN = "integer,real,double_precision,complex,double_complex,logical,integer8,real8,2real,2double_precision,2integer"


def npy(dtype, elements):
    header = f"{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({len(elements)},), }}".ljust(117) + "\n"
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + b"".join(elements)


class OwnTypes(SystemTest):
    def test_fortrans_types_pass(self):
        results = self.collcheck(*NARROW, "--type", FORTRAN, status=0)
        self.assertEqual({case["type"] for case in results.having(verdict="pass")}, set(FORTRAN.split(",")))
        self.assertNotIn("emulates", results.output)

    def test_real16_is_right_with_a_user_op_and_not_with_a_narrower_sum(self):
        words = (*NARROW, "--type", "real16", "--inputs", "random")
        library = self.library()
        if (library["name"], library["version"]) not in (("Open MPI", "4.1.4"), ("MPICH", "4.0.2")):
            self.skipTest("it is not known how this library adds REAL*16")
        self.assertTrue(self.collcheck(*words, "--op", "user_sum", status=0).having(verdict="pass"))
        results = self.collcheck(*words, "--op", "sum", "--strict", status=1)
        self.assertFalse(results.having(comm="world", verdict="pass"))
        self.assertEqual(bool(results.having(cause="taken-for-x87")), library["name"] == "Open MPI")

    def test_the_summary_names_the_types_that_the_records_call_emulated(self):
        results = self.collcheck(*NARROW, "--type", "e4m3,bf16,f16,f32", "--op", "sum", status=0)
        emulated = {case["type"] for case in results.having(emulated_by_user_op=True)}
        (note,) = (note for note in results.records[-1]["notes"] if "emulates" in note)
        self.assertEqual(set(note.rstrip(".").split(": ")[1].split(", ")), emulated)
        self.assertTrue("e4m3" in emulated and "f32" not in emulated)
        self.assertNotIn("emulates", self.collcheck(*NARROW, "--type", "e4m3", "--op", "user_sum", status=0).output)

    def test_files_serve_fortrans_types_only_with_the_same_bits(self):
        words = ("--collective", "allreduce", "--op", "user_sum", "--data", "e{rank}.npy", "--type")
        for rank in range(2):
            self.write(f"e{rank}.npy", npy("<f8", [struct.pack("<d", rank + index) for index in range(9)]))
        self.assertTrue(self.collcheck(*words, "real8", status=0).having(type="real8", verdict="pass"))
        self.collcheck(*words, "complex8", status=2)
        for rank in range(2):
            self.write(f"e{rank}.npy", npy("|V16", [struct.pack("<14sH", b"\1" * 14, 0x3FFF + n) for n in range(9)]))
        self.assertTrue(self.collcheck(*words, "real16", status=0).having(type="real16", verdict="pass"))


if __name__ == "__main__":
    unittest.main()
