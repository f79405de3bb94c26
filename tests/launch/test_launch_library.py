"""The launch library: its own tests on each runtime, its examples, and the ways to link it."""

import shlex
import shutil
from pathlib import Path

import pytest

from support.harness import BUILD, ROOT, SANITIZED, check_program, example

CONSUMER = Path(__file__).parent / "consumer"
CONSUMER_OUTPUT = "7 7 1\n"


def succeed(clwhy, *command, **options):
    done = clwhy.bare(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


# After a command has failed in an out-of-order queue, Intel's runtime reads freed memory.
ON_INTEL = "-*.AFailureReachesDependents*" if SANITIZED else "*"
# PoCL compiles slowly, so it is spared the tests in which the driver plays the least part.
ON_POCL = "-" + ":".join("""
    Board*.* Bodies.A* *.Tun* *.Measuring* *.Threads* *.PadsOnly* *.CpuAdjustGives*
    Results.Nor* Results.BlockLen* Results.Automatic* *.AChangedHeader* *.AReleasedCache*
    *.AllTypes *.AHuge* *.LongLoops* *.AnElementThatMay* *.AStruct* Views.Blocks* Views.Without*
    *.AKernelMayHave*
    """.split())
# rusticl makes callbacks under a lock, and never for a failure; and it cuts long loops short.
ON_RUSTICL = "*Callbacks*:*.LongLoops*:Reductions.EveryLength*"


@pytest.mark.parametrize("runtime, tests", [
    ("intel", ON_INTEL), ("pocl", ON_POCL), ("rusticl", ON_RUSTICL)],
    ids=["intel", "pocl", "rusticl"])
def test_library(clwhy_on, runtime, tests):
    # Without the variable, PoCL compiles each kernel again for every local size.
    output = succeed(clwhy_on(runtime), check_program("launch_test"), "--gtest_brief=1",
                     f"--gtest_filter={tests}", env={"POCL_WORK_GROUP_SPECIALIZATION": "0"},
                     timeout=900)
    assert "[  PASSED  ]" in output


def test_the_drivers_own_flags_are_part_of_a_build(clwhy_on):
    clwhy = clwhy_on("pocl")
    for value in ["1", "get_global_size(0)"]:
        output = succeed(clwhy, check_program("launch_test"), "--gtest_filter=*OwnFlagsCount",
                         env={"POCL_EXTRA_BUILD_FLAGS": f"-DVALUE={value}",
                              "POCL_WORK_GROUP_SPECIALIZATION": "0",
                              "FLAGS_TEST_CACHE": str(clwhy.folder / "cache")})
        assert "[  PASSED  ] 1 test" in output


@pytest.mark.parametrize("runtime, seed, count", [("intel", 1, 100), ("pocl", 2, 20)])
def test_generated_kernels_give_the_results_of_the_c_api(clwhy_on, runtime, seed, count):
    output = succeed(clwhy_on(runtime), check_program("launch_differential"), seed, count,
                     env={"POCL_WORK_GROUP_SPECIALIZATION": "0"})
    for line in ["differences: 0", f"kernels: {count}", "main launch and tails", "vectorized"]:
        assert line in output


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is not installed")
def test_elementwise_on_a_simulator(clwhy):
    output = succeed(clwhy, "oclgrind", check_program("launch_test"), "--gtest_filter=*.TruthIsOne")
    assert "[  PASSED  ] 1 test" in output


def test_bogus_timestamps_are_refused(clwhy_on):
    done = clwhy_on("rusticl").bare(example("example-vector-add"))
    if done.returncode == 0:
        pytest.skip("this rusticl has real timestamps")
    assert "the driver's timestamps are not real" in done.stderr


@pytest.mark.parametrize("name, runtime", [
    ("vector-add", "pocl"), ("pipeline", "intel"), ("conjugate-gradient", "intel")])
def test_example_is_right_and_raises_nothing(clwhy_on, name, runtime):
    clwhy = clwhy_on(runtime)
    done = clwhy.run(example(f"example-{name}"))
    assert "are right" in done.stdout
    assert library_faults(clwhy.report(done.trace)) == []
    if name == "conjugate-gradient":
        # It prints every digit, and now runs from the cache, with other timings to tune by.
        assert succeed(clwhy, example(f"example-{name}")) in done.stdout


def test_chunked_sort_of_a_file(clwhy):
    text = "Zwölf Boxkämpfer\r\n".encode() * 100
    (clwhy.folder / "in put.txt").write_bytes(text)
    done = clwhy.run(example("example-chunked-sort"), "in put.txt", "out.txt")
    chunks = (bytes(sorted(text[at:at + 250])) for at in range(0, len(text), 250))
    assert (clwhy.folder / "out.txt").read_bytes() == b"".join(chunks)
    assert library_faults(clwhy.report(done.trace)) == []


def library_faults(report):
    """Warnings and errors, less those that a loaded machine or a cold cache causes."""
    circumstances = {"descheduled", "unexplained-stall", "slow-build"}
    return [finding["message"] for finding in report["findings"]
            if finding["severity"] != "note" and finding["rule"] not in circumstances]


@pytest.fixture
def prefix(clwhy):
    """An installation, moved after it was made."""
    if SANITIZED:
        pytest.skip("a sanitized library does not link into a plain program")
    succeed(clwhy, "cmake", "--install", BUILD, "--component", "launch", "--prefix", "first")
    return (clwhy.folder / "first").rename(clwhy.folder / "moved")


def test_find_package(clwhy, prefix):
    succeed(clwhy, "cmake", "-S", CONSUMER, "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    succeed(clwhy, "cmake", "--build", "build")
    assert succeed(clwhy, "build/consumer") == CONSUMER_OUTPUT


@pytest.mark.parametrize("compiler", ["c++", "clang++"])
def test_pkg_config(clwhy, prefix, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    folder = next(prefix.glob("**/pkgconfig"))
    flags = succeed(clwhy, "pkg-config", "--cflags", "--libs", "clwhy",
                    env={"PKG_CONFIG_PATH": str(folder)})
    succeed(clwhy, compiler, "-std=c++17", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion",
            "-Wshadow", "-Werror", CONSUMER / "main.cpp", *shlex.split(flags))
    assert succeed(clwhy, "./a.out") == CONSUMER_OUTPUT


def test_fetch_content(clwhy):
    succeed(clwhy, "cmake", "-S", CONSUMER, "-B", "build", f"-DCLWHY_SOURCE={ROOT}",
            "-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0")
    succeed(clwhy, "cmake", "--build", "build", "--parallel", "2", timeout=900)
    assert succeed(clwhy, "build/consumer") == CONSUMER_OUTPUT
    libraries = {path.name for path in clwhy.folder.glob("build/**/*.a")}
    assert libraries == {"libclwhy_launch.a", "libclwhy_opencl.a"}
    succeed(clwhy, "cmake", "--install", "build", "--prefix", "installed")
    assert [path.name for path in clwhy.folder.glob("installed/**/*")] == ["bin", "consumer"]
