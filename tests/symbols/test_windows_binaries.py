"""Lines from Windows programs, which are built here and never run."""

import random
import re
import shutil
import statistics
import struct

import pytest
from support.harness import check_program

GCC = "x86_64-w64-mingw32-g++-posix"
CLANG = "clang --target=x86_64-w64-mingw32 -fuse-ld=lld"
PDB = f"{CLANG} -g -gcodeview -Wl,--pdb="
pytestmark = pytest.mark.skipif(not all(map(shutil.which, [GCC, "clang", "ld.lld"])),
                                reason="needs MinGW, clang and lld: scripts/setup test windows")

HEADER = """\
extern "C" int driver(int);
namespace app {
struct Filter {
  __attribute__((always_inline)) int run(int size) { return driver(size) + 1; }
};
}
"""
SOURCE = """\
#include "filter.hpp"
extern "C" { volatile int sum; __attribute__((noinline)) int driver(int n) { return sum += n; } }
namespace app {
__attribute__((always_inline)) inline int twice(int size) {
  return 2 * Filter().run(size);
}
namespace {
__attribute__((noinline)) int step(int size) {
  int sum = twice(size);
  sum += driver(sum);
  return sum + twice(sum);
}
}
}
extern "C" int start(int size) { return app::step(size) + 1; }
"""
INLINED = [("app::Filter::run", "filter.hpp", 4), ("app::twice", "my äpp.cpp", 5)]
CALLS = [[*INLINED, ("app::step", "my äpp.cpp", 9)], [("app::step", "my äpp.cpp", 10)],
         [*INLINED, ("app::step", "my äpp.cpp", 11)]]


def run(clwhy, *command, **options):
    done = clwhy.bare(*command, **options)
    assert done.returncode == 0, done.stderr
    return done


class Program:
    """app.exe, as the recorder would describe it, with its calls of `driver`."""

    def __init__(self, clwhy, compiler, source=SOURCE):
        self.clwhy, self.path = clwhy, clwhy.folder / "app.exe"
        (clwhy.folder / "filter.hpp").write_text(HEADER)
        (clwhy.folder / "my äpp.cpp").write_text(source)
        run(clwhy, *compiler.split(), "-O2", "-nostdlib", "-Wl,-e,start", "my äpp.cpp",
            "-o", "app.exe")
        code = run(clwhy, "x86_64-w64-mingw32-objdump", "-d", "app.exe").stdout
        calls = re.findall(r"(\w+):.*call +(\w+)", code)
        driver = statistics.mode(target for _, target in calls)
        self.returns = [int(at, 16) + 5 - 0x140000000 for at, target in calls if target == driver]
        self.identify()

    def identify(self):
        image = self.path.read_bytes()
        pe, = struct.unpack_from("<I", image, 60)
        record = re.search(rb"RSDS(.{20})", image, re.DOTALL)
        self.id = record[1] if record else b"".join(image[pe + at:][:4] for at in (8, 80, 88))

    def frames(self, *sysroots, recorded=None):
        done = run(self.clwhy, check_program("frames-at"), recorded or self.path, self.id.hex(),
                   *sysroots, input=" ".join(map(str, self.returns)), timeout=20)
        self.refused = done.stderr.strip()
        return [[tuple(frame.split("|")) for frame in line.split("\t")[:-1]]
                for line in done.stdout.split("\n")[:-1]]

    def calls(self, *sysroots, **options):
        return [[(name, re.split(r"[/\\]", file)[-1], int(line)) for name, file, line in call]
                for call in self.frames(*sysroots, **options)]


@pytest.mark.parametrize("compiler", [f"{GCC} -gdwarf-4", f"{GCC} -gdwarf-5 -Wl,--build-id",
                                      f"{CLANG} -gdwarf-4", f"{CLANG} -gdwarf-5", PDB])
def test_inlined_frames(clwhy, compiler):
    assert Program(clwhy, compiler).calls() == CALLS


@pytest.mark.parametrize("compiler", [f"{GCC} -g", PDB])
def test_sources_keep_their_windows_paths(clwhy, compiler):
    program = Program(clwhy, f"{compiler} -fdebug-prefix-map={clwhy.folder}=C:\\Work\\old\\.."
                      if GCC in compiler else f"{compiler} -fdebug-compilation-dir=C:\\Work")
    assert program.frames()[1] == [("app::step", "C:\\Work\\my äpp.cpp", "10")]


def test_a_program_with_both_kinds(clwhy):
    """As when clang links a program to MinGW's libraries."""
    (clwhy.folder / "part.c").write_text("int driver(int);\nint part(int n) { return -driver(n); }")
    run(clwhy, GCC, "-x", "c", "-g", "-O2", "-c", "part.c")
    assert Program(clwhy, f"{PDB} part.o").calls() == [[("part", "part.c", 2)], *CALLS]


def test_without_lines_the_function_remains(clwhy):
    assert Program(clwhy, GCC).calls() == [[("app::step", "", 0)]] * 3


def test_an_export_names_only_its_own_function(clwhy):
    program = Program(clwhy, f"{GCC} -Wl,--export-all-symbols",
                      SOURCE.replace("app::step(size) + 1", "driver(app::step(size)) + 1"))
    run(clwhy, "x86_64-w64-mingw32-strip", "app.exe")
    program.identify()
    assert sorted(program.calls()) == [[("", "", 0)]] * 3 + [[("start", "", 0)]]


def test_a_separate_debug_file_is_known_by_its_checksum(clwhy):
    program = Program(clwhy, f"{GCC} -g")
    objcopy = "x86_64-w64-mingw32-objcopy"
    run(clwhy, objcopy, "--only-keep-debug", "app.exe", "lines.dbg")
    run(clwhy, objcopy, "--strip-debug", "--add-gnu-debuglink=lines.dbg", "app.exe")
    program.identify()
    assert program.calls() == CALLS
    with open(clwhy.folder / "lines.dbg", "ab") as file:
        file.write(b"changed")
    assert program.calls() == [[("app::step", "", 0)]] * 3


def test_files_from_another_machine(clwhy):
    program = Program(clwhy, PDB)
    assert program.calls(recorded="Z:" + str(program.path).replace("/", "\\")) == CALLS
    (clwhy.folder / "copy/symbols").mkdir(parents=True)
    program.path.rename(clwhy.folder / "copy/app.exe")
    (clwhy.folder / "app.pdb").rename(clwhy.folder / "copy/symbols/App.PDB")
    assert program.calls("copy", recorded="C:\\Program Files\\APP.EXE") == CALLS
    assert program.calls("copy/symbols", recorded="C:\\Program Files\\APP.EXE") == CALLS


@pytest.mark.parametrize("compiler, stale", [(f"{GCC} -g", "app.exe"), (PDB, "app.pdb")])
def test_another_build_gives_no_line(clwhy, compiler, stale):
    program = Program(clwhy, compiler)
    recorded = program.path.read_bytes()
    Program(clwhy, compiler, "\n" + SOURCE)
    if stale != "app.exe":
        program.path.write_bytes(recorded)
    assert {line for call in program.calls() for _, _, line in call} == {0}
    assert program.refused.endswith(stale)


@pytest.mark.parametrize("compiler, name", [(f"{GCC} -g -Wl,--build-id", "app.exe"),
                                            (PDB, "app.pdb")])
def test_damaged_files_end_without_a_crash(clwhy, compiler, name):
    program, chance = Program(clwhy, compiler), random.Random(1)
    whole = (clwhy.folder / name).read_bytes()
    used = [at for at, byte in enumerate(whole) if byte not in (0, 255)]
    outcomes = set()
    for attempt in range(60):
        damaged = bytearray(whole)
        for at in chance.sample(used, 8):
            damaged[at + chance.randrange(-1, 1)] = chance.choice([0, 1, 127, 255])
        end = chance.randrange(len(whole)) if attempt % 10 == 0 else None
        (clwhy.folder / name).write_bytes(damaged[:end])
        outcomes.add(str(program.frames()))
    assert len(outcomes) > 5  # the damage reached what is read
