"""Makes a reproducer, and builds and runs it as its README says."""

import re
import zipfile

from support.harness import ROOT, check_program


def record_case(clwhy, case, *arguments, flags=("--capture",), env=None):
    return clwhy.run(check_program("replay_cases"), case, *arguments, flags=flags, env=env).trace


def record_il(clwhy):
    done = clwhy.bare("spirv-as", "--target-env", "spv1.2", "-o", "add_key.spv",
                      ROOT / "tests" / "replay" / "add_key.spvasm")
    assert done.returncode == 0, done.stderr
    return record_case(clwhy, "il")


class Reproducer:
    def __init__(self, clwhy, trace, *flags, **options):
        self.clwhy = clwhy
        self.folder = clwhy.folder / f"{trace.stem} répro {len(list(clwhy.folder.iterdir()))}"
        self.zip = self.folder.with_suffix(".zip")
        done = clwhy("repro", trace, "-o", self.zip, *flags, **options)
        self.said = " ".join(done.stdout.split())
        with zipfile.ZipFile(self.zip) as archive:
            self.files = {name: archive.read(name) for name in archive.namelist()}
            archive.extractall(self.folder)
        self.source = self.files["repro.c"].decode()
        self.readme = self.files["README.md"].decode()
        self.program = self.folder / "build" / "repro"

    def build_with_cmake(self):
        for step in (["-S", self.folder, "-B"], ["--build"]):
            done = self.clwhy.bare("cmake", *step, self.program.parent)
            assert done.returncode == 0, done.stdout + done.stderr
        return self

    def build(self):
        """Quicker than CMake, and stricter."""
        self.program.parent.mkdir()
        done = self.clwhy.bare(
            "cc", "-std=c11", "-Wall", "-Wextra", "-Werror", f'-DFOLDER="{self.folder}"',
            self.folder / "repro.c", "-o", self.program, "-lOpenCL", "-pthread")
        assert done.returncode == 0, done.stderr + self.source
        return self

    def run(self, expect=0, **options):
        done = self.clwhy.bare(self.program, **options)
        assert done.returncode == expect, done.stdout + done.stderr + self.source
        return done.stdout


def checksums(replayed):
    """How many of a replay's checksums match, and how many it compared."""
    found = re.search(r"Checksums +([\d,]+) of ([\d,]+) match", replayed.stdout)
    return tuple(int(number.replace(",", "")) for number in found.groups())
