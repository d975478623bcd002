"""Every command in the docs. A long run is only planned, unless the test is thorough or a later command needs its results."""

import os
import re
import shutil
import subprocess
import unittest

from system import BUILD, LAUNCH, PLANTED, SOURCE, THOROUGH, SystemTest

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]
THREE_HOSTS = str(SOURCE / "tests/system/three-hosts")
STAND_IN = BUILD / "tests/libstand_in.so"
# These build collcheck. ci/test is running now, and with --thorough it runs the others.
BUILDING = ("ci/", "cmake ")


class Docs(SystemTest):
    def furnish(self):
        shutil.copytree(SOURCE / "examples/gate", self.folder, dirs_exist_ok=True)
        shutil.copytree(SOURCE / "examples", self.folder / "PREFIX/share/collcheck/examples")
        shutil.copytree(SOURCE / "include", self.folder / "PREFIX/include")
        for name in ("allreduce.xml", "schedules/star.xml"):
            self.write(name, (self.folder / "star.xml").read_text())
        self.write("hosts", "node0\nnode1\nnode2\n")
        for name, target in (("app", BUILD / "tests/steps"), ("my-collectives.so", PLANTED), ("mpirun", os.environ["COLLCHECK_MPIEXEC"])):
            os.symlink(target, self.folder / name)
        self.environment.update(LAUNCH, PATH=f"{self.folder}:{BUILD}/bin:{os.environ['PATH']}")

    def words_for(self, command, is_needed):
        on_hosts = "--host" in command
        if on_hosts and subprocess.run([THREE_HOSTS, "true"], capture_output=True, check=False).returncode or \
                "nccl" in command and not STAND_IN.exists():
            self.skipTest("this machine cannot run it")
        if "nccl" in command:
            command += f" --preload {STAND_IN}"
        if re.search(r"collcheck (run|audit)[^&]*$", command) and (on_hosts or not (THOROUGH or is_needed)):
            command += " --dry-run"
        return [THREE_HOSTS] * on_hosts + ["sh", "-c", command]

    def test_every_command_does_as_it_says(self):
        self.furnish()
        count = 0
        for page in PAGES:
            for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.S):
                for line in block.splitlines():
                    command, _, remark = line.partition("   #")
                    if command and not command.startswith(BUILDING):
                        count += 1
                        with self.subTest(f"{page.name}: {command}"):
                            is_needed = "--out" in command and page.name == "gating.md"
                            if command.startswith(("collcheck compare", "collcheck report")) and page.name == "README.md" and not THOROUGH:
                                continue
                            self.execute(*self.words_for(command.strip(), is_needed), status=int("exit 1" in remark))
        self.assertGreater(count, 50)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                with self.subTest(f"{page.name}: {target}#{anchor}"):
                    path = page.parent / target if target else page
                    self.assertTrue(path.exists())
                    if anchor:
                        headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
                        self.assertIn(anchor, [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings])


if __name__ == "__main__":
    unittest.main()
