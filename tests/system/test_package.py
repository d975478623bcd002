"""What is installed: the Debian package, the files for other builds, and the recipes' script."""

import os
import re
import shutil
import unittest

from system import BUILD, Results, SystemTest


class Package(SystemTest):
    @unittest.skipUnless(shutil.which("dpkg-deb"), "needs Debian's tools")
    def test_it_stands_alone(self):
        self.execute("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "made", status=0)
        package = next((self.folder / "made").glob("*.deb"))
        depends = self.execute("dpkg-deb", "--field", package, "Depends", status=0)
        self.assertRegex(depends, "libmpfr")
        self.execute("dpkg-deb", "--extract", package, "root", status=0)
        prefix = self.folder / "root/usr"
        for path in prefix.rglob("*"):
            self.assertFalse(path.is_file() and str(BUILD).encode() in path.read_bytes(), path)
        for page in (prefix / "share/doc/collcheck").rglob("*.md"):
            for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name} links to {target}")
        self.assertIn("\\-\\-rerun\\-failed DIR", (prefix / "share/man/man1/collcheck.1").read_text())
        self.assertRegex(
            self.execute(prefix / "bin/collcheck", "--version", status=0),
            r"MPI: \w.* \d.*\nNCCL: .*\nPyTorch: .*\nMPFR: \d",
        )

        self.assertEqual(
            self.execute(prefix / "bin/collcheck", "list", "mpi", status=0),
            self.execute(BUILD / "bin/collcheck", "list", "mpi", status=0),
        )
        if os.environ["COLLCHECK_MPIEXEC"].endswith(".openmpi") and (BUILD / "with/mpich").exists():
            self.assertIn("openmpi-bin", depends)
            self.assertNotIn("mpich", depends)
            self.assertEqual(self.execute("dpkg-deb", "--field", package, "Suggests", status=0), "mpich\n")

        output = self.execute(prefix / "bin/collcheck", "run", "smoke", "--out", "out", status=0)
        results = Results(self.folder / "out")
        self.assertEqual(len({case["scenario"] for case in results.having(verdict="pass")}), 7)
        self.assertTrue(
            results.having(job="synthesized", verdict="pass") and results.records[0]["jobs"][-1]["plan"]["links"]
        )
        self.assertEqual(output.splitlines()[-1], "Report: out/report.html")

        self.write(
            "user/CMakeLists.txt",
            f"""cmake_minimum_required(VERSION 3.18)
            project(user C)
            find_package(collcheck 0.1 REQUIRED)
            add_library(plugin MODULE {prefix}/share/collcheck/examples/doubling_plugin.c)
            target_link_libraries(plugin collcheck::plugin)
            add_executable(sum {prefix}/share/collcheck/examples/reproducible_sum.c)
            target_link_libraries(sum collcheck::reproducible m)""",
        )
        compiler = os.environ["COLLCHECK_MPIEXEC"].replace("mpiexec", "mpicc")
        self.execute(
            "cmake",
            "-S",
            "user",
            "-B",
            "built",
            f"-DCMAKE_PREFIX_PATH={prefix}",
            f"-DMPI_C_COMPILER={compiler}",
            status=0,
        )
        self.execute("cmake", "--build", "built", status=0)
        self.environment["PKG_CONFIG_PATH"] = str(prefix / "lib/pkgconfig")
        self.execute(
            "sh",
            "-c",
            f"{compiler} {prefix}/share/collcheck/examples/reproducible_sum.c -lm "
            "$(pkg-config --cflags --libs collcheck collcheck-reproducible)",
            status=0,
        )


if __name__ == "__main__":
    unittest.main()
