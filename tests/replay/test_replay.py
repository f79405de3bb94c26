"""clwhy run --capture and clwhy replay."""

import json
import re
import shutil

import pytest

from support.harness import example
from support.reproducers import Reproducer, checksums, record_case, record_il

PORTABLE_READS = 22  # with the readable maps


def test_a_capture_replays_on_its_own_and_on_another_runtime(clwhy_on):
    trace = record_case(clwhy_on("pocl"), "portable")
    for runtime in ("pocl", "intel"):
        replayed = clwhy_on(runtime)("replay", trace, expect=None)
        assert checksums(replayed) == (PORTABLE_READS, PORTABLE_READS), replayed.stdout
        assert replayed.returncode == 0, replayed.stdout


def test_layered_images_odd_arguments_and_links(clwhy_on):
    intel = clwhy_on("intel")
    trace = record_case(clwhy_on("pocl"), "objects")  # Oclgrind ignores an image's pitches
    assert checksums(intel("replay", trace)) == (14, 14)
    Reproducer(intel, trace).build().run()


def test_stand_ins_take_odd_arguments(clwhy_on):
    clwhy = clwhy_on("oclgrind")
    private = Reproducer(clwhy, record_case(clwhy, "objects"), "--no-source", "--no-data")
    assert "Verified" in private.said
    assert b"__constant uint* a1, char a2, short3 a3" in private.files["kernels/program_1.cl"]


def test_a_failed_build_and_a_kernel_made_in_the_next_ones_callback(clwhy_on):
    clwhy = clwhy_on("oclgrind")
    trace = record_case(clwhy, "build-callback")
    assert checksums(clwhy("replay", trace)) == (1, 1)
    reproducer = Reproducer(clwhy, trace).build()
    assert "start_thread" not in reproducer.source
    assert "undeclared identifier 'KEY'" in reproducer.run()
    assert "Verified" in Reproducer(clwhy, trace, "--no-source", "--no-data").said


def test_il_with_a_specialization_constant_and_usm(clwhy_on):
    clwhy = clwhy_on("intel")
    for trace, reads in ((record_il(clwhy), 1), (record_case(clwhy, "usm"), 2)):
        assert checksums(clwhy("replay", trace)) == (reads, reads)
        reproducer = Reproducer(clwhy, trace).build()
        assert reproducer.source.count("CHECK_DATA") == reads
        reproducer.run()
    assert "this driver lacks the function" in clwhy_on("pocl")("replay", trace, expect=1).stdout


def test_other_data_is_told_from_rounding(clwhy_on):
    clwhy = clwhy_on("oclgrind")

    def said_with(key):
        env = {"OCLGRIND_BUILD_OPTIONS": f"-DKEY={key}f"}
        return " ".join(clwhy("replay", trace, env=env, expect=1).stdout.split())

    (clwhy.folder / "key.h").write_text("#ifndef KEY\n#define KEY 1.0f\n#endif\n")
    trace = record_case(clwhy, "scaled")
    rounded = said_with("0.9999999")
    assert "(2 times). Of 2,048 sampled floats, 2,048 differ" in rounded
    assert "Of 4,096 sampled 8-bit values, 4,096 differ" in rounded
    assert "is 127 here and 128 in the recording" in rounded
    assert rounded.count("Rounding can explain") == 2 and "race" not in rounded
    wrong = said_with("1.5")
    assert wrong.count("more than rounding") == 2 and "a race" in wrong
    byte, here, recorded = re.search(r"byte ([\d,]+), is (\S+) here and (\S+)", wrong).groups()
    assert int(byte.replace(",", "")) / 4 + 1 == float(recorded) == float(here) / 1.5


def test_non_blocking_reads_are_checked_without_timing(clwhy):
    trace = record_case(clwhy, "arrivals", flags=("--capture", "--timing=off"))
    assert checksums(clwhy("replay", trace)) == (3, 3)


def test_other_data_another_status_and_a_hang_are_mismatches(clwhy_on):
    clwhy = clwhy_on("oclgrind")
    (clwhy.folder / "key.h").write_text(
        "#if FAULT == 1\n#define KEY 2\n#elif FAULT == 2\n#error gone\n#elif FAULT == 3\n"
        "#define KEY 1; for (;;) *(volatile global uint*)x = 1\n#else\n#define KEY 1\n#endif\n")
    trace = record_case(clwhy, "environment")

    def replay(fault, *flags):
        env = {"OCLGRIND_BUILD_OPTIONS": f"-DFAULT={fault}"}
        return clwhy("replay", trace, *flags, env=env, expect=1)

    replayed = replay(1)
    assert checksums(replayed) == (0, 1)
    assert "data_cases.cpp" in replayed.stdout

    replayed = replay(2)
    assert "CL_BUILD_PROGRAM_FAILURE" in replayed.stdout
    assert "gone" in replayed.stderr
    assert "It hung" in replay(3, "--timeout", "300 ms").stdout


def test_late_data_big_queries_and_stored_pointers(clwhy):
    trace = record_case(clwhy, "awkward")
    assert checksums(clwhy("replay", trace)) == (7, 7)
    reproducer = Reproducer(clwhy, trace).build()
    assert reproducer.source.count("CHECK_DATA") == 7
    reproducer.run()


def test_a_window_replays_without_the_data_from_before_it(clwhy_on):
    clwhy = clwhy_on("oclgrind")
    trace = record_case(clwhy, "service", flags=("--capture", "--delay", "1s"))
    matching, compared = checksums(clwhy("replay", trace))
    assert matching == compared > 0


def test_one_launch_keeps_what_its_pointers_lead_to(clwhy):
    trace = record_case(clwhy, "pointers")
    reproducer = Reproducer(clwhy, trace, "--kernel", "follow", "--no-check").build()
    assert "CHECK_DATA" in reproducer.source
    reproducer.run()
    tuning = json.loads(
        clwhy("tune", trace, "follow", "--json", "--no-roofline", "--time", "1ms").stdout)
    assert tuning["inputs"] == "recorded" and tuning["baseline_ns"] > 0


@pytest.mark.parametrize("options", ["-I.", "-I {folder}/é", "-I é/../é -DOTHER={folder}/é/in.h"])
def test_recorded_headers_are_used_and_not_todays(clwhy, options):
    """Each header is found another way: by -I, from its includer, and by its full path."""
    folder = clwhy.folder / ("" if options == "-I." else "é")
    folder.mkdir(exist_ok=True)
    inner = "STR(OTHER)" if "OTHER" in options else '"in.h"'
    headers = {
        folder / "key.h": f"#pragma once\n#define S(x) #x\n#define STR(x) S(x)\n#include {inner}\n",
        folder / "in.h": f'\ufeff#include "{clwhy.folder}/far.h"\r\n#define KEY (FAR + 1)\r\n',
        clwhy.folder / "far.h": "#define FAR 5\n"}
    for path, text in headers.items():
        path.write_text(text)
    trace = record_case(clwhy, "environment", env={"OPTIONS": options.format(folder=clwhy.folder)})
    for path in headers:
        path.write_text("#error this is the header of today\n")

    temporary = clwhy.folder / "tmp"
    temporary.mkdir()
    clwhy.env["TMPDIR"] = str(temporary)
    assert checksums(clwhy("replay", trace)) == (1, 1)
    tuning = json.loads(clwhy("tune", trace, "add", "--json", "--no-roofline", "--time", "1ms",
                              "--define", "FAR=5,6").stdout)
    assert tuning["inputs"] == "recorded"
    reproducer = Reproducer(clwhy, trace, "--check").build()
    assert "Verified" in reproducer.said and "far.h" in reproducer.said
    assert not list(temporary.glob("clwhy-*"))
    reproducer.run()


def emulated(clwhy, trace, expect, **options):
    return " ".join(clwhy("replay", trace, "--emulate", expect=expect, **options).stdout.split())


def test_emulation_runs_kernels_that_nothing_waited_for(clwhy_on):
    clwhy = clwhy_on("oclgrind")
    said = emulated(clwhy, record_case(clwhy, "unawaited"), 1)
    assert "Invalid write of size 4 in global memory: `faulty`, line 2" in said
    said = emulated(clwhy, record_case(clwhy, "unawaited-fixed"), 0)
    assert "checked 1 launch" in said and "found no error" in said


def test_emulation_gets_past_a_flush_behind_a_user_event(clwhy):
    replayed = clwhy("replay", record_case(clwhy, "big-query"), "--emulate", "--timeout", "1min")
    assert checksums(replayed) == (1, 1)


def test_emulation_finds_races_or_says_that_it_did_not_look(clwhy_on):
    clwhy = clwhy_on("oclgrind")
    trace = record_case(clwhy, "item-race")
    said = emulated(clwhy, trace, 1)
    assert "data race in global memory: `faulty`, line 2" in said and "no error" not in said
    assert "Not checked: races" in emulated(clwhy, trace, None, env={"OCLGRIND_DATA_RACES": "0"})
    assert "found no error" in emulated(clwhy, record_case(clwhy, "item-race-fixed"), 0)


def test_emulation_gives_no_all_clear_for_a_refused_binary(clwhy):
    said = emulated(clwhy, record_case(clwhy, "binary"), 1)
    assert "Not checked: `scramble`" in said and "no error" not in said


def test_a_read_of_memory_that_nothing_wrote_is_no_mismatch(clwhy):
    trace = record_case(clwhy, "half-written", env={"MALLOC_PERTURB_": "77"})
    replayed = clwhy("replay", trace)
    assert checksums(replayed) == (1, 1)
    assert "Not compared: 2 reads" in replayed.stdout
    assert "Behaved as recorded" in Reproducer(clwhy, trace, "--check").build().run()


def test_a_binary_replays_on_its_own_driver_alone(clwhy_on):
    trace = record_case(clwhy_on("pocl"), "binary")
    assert checksums(clwhy_on("pocl")("replay", trace)) == (1, 1)
    assert "its own driver" in " ".join(clwhy_on("intel")("replay", trace, expect=1).stdout.split())


def test_equal_data_is_stored_once_and_none_without_capture(clwhy):
    captured = record_case(clwhy, "repeats")
    assert 4 << 20 < captured.stat().st_size < 4.2 * (1 << 20)
    for flags in ((), ("--hash-transfers",)):
        trace = record_case(clwhy, "repeats", flags=flags)
        assert trace.stat().st_size < 100_000
    assert "ran on zeros" in clwhy("replay", trace).stdout


def test_the_limit_ends_capture_cleanly(clwhy):
    trace = record_case(clwhy, "repeats", flags=("--capture", "--capture-limit", "2.5MiB"))
    assert trace.stat().st_size < 2.5 * (1 << 20)
    replayed = clwhy("replay", trace)
    assert checksums(replayed) == (2, 2)
    assert "past the capture limit" in replayed.stdout


def test_what_cannot_be_replayed_is_named(clwhy):
    assert "native kernels" in clwhy("replay", record_case(clwhy, "native"), expect=1).stdout


def test_a_crash_is_reported_and_matches_its_recording(clwhy):
    trace = clwhy.run(example("example-mistakes"), "count-without-list", expect=139).trace
    assert "as the recorded run did" in " ".join(clwhy("replay", trace).stdout.split())


def test_devices_are_chosen_by_text(clwhy):
    trace = record_case(clwhy, "relay")
    for device in ("PoCL", " cpu ", "0.0"):
        clwhy("replay", trace, "--device", device)
    assert "no device matches" in clwhy("replay", trace, "--device", "abacus", expect=2).stderr
    assert "does not go" in clwhy("replay", trace, "--device", "cpu", "--emulate", expect=2).stderr
    nowhere = {"OCL_ICD_VENDORS": str(clwhy.folder)}
    assert "no OpenCL device" in clwhy("replay", trace, env=nowhere, expect=2).stderr


PYOPENCL = """
import numpy, pyopencl, pyopencl.array
queue = pyopencl.CommandQueue(pyopencl.create_some_context(False))
x = pyopencl.array.to_device(queue, numpy.arange(1000, dtype=numpy.int32))
source = "kernel void more(global int* x) { x[get_global_id(0)] *= 4; }"
pyopencl.Program(queue.context, source).build().more(queue, x.shape, None, x.data)
assert x.get()[10] == 40
"""
CLBLAST = """
import ctypes, numpy, pyopencl, pyopencl.array
queue = pyopencl.CommandQueue(pyopencl.create_some_context(False))
x, y = (pyopencl.array.to_device(queue, numpy.arange(1000, dtype=numpy.float32)) for _ in "xy")
size, handle = ctypes.c_size_t, lambda it: ctypes.c_void_p(it.int_ptr)
assert ctypes.CDLL("libclblast.so.1").CLBlastSaxpy(
    size(1000), ctypes.c_float(3), handle(x.data), size(0), size(1),
    handle(y.data), size(0), size(1), ctypes.byref(handle(queue)), None) == 0
assert y.get()[10] == 40
"""
OPENCV = """
import cv2, numpy
image = cv2.UMat(numpy.random.default_rng(1).integers(0, 255, (64, 64, 3), numpy.uint8))
cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).get()
"""
CLIENTS = {
    "ffmpeg": "ffmpeg -v error -init_hw_device opencl=o:0.0 -filter_hw_device o -f lavfi -i "
              "testsrc2=s=64x48:d=0.2 -vf format=yuv420p,hwupload,avgblur_opencl=3,hwdownload,"
              "format=yuv420p -f md5 -".split(),
    "clblast": ["/usr/bin/python3", "-c", CLBLAST],
    "pyopencl": ["/usr/bin/python3", "-c", PYOPENCL],
    "opencv": ["/usr/bin/python3", "-c", OPENCV],
}


@pytest.mark.parametrize("client", CLIENTS)
def test_real_programs_replay_with_matching_checksums(clwhy, client):
    if not shutil.which(CLIENTS[client][0]):
        pytest.skip(f"{client} is not installed: scripts/setup test adds it")
    env = {"OPENCV_OPENCL_DEVICE": ":CPU:0"}
    trace = clwhy.run(*CLIENTS[client], flags=("--capture",), env=env).trace
    matching, compared = checksums(clwhy("replay", trace))
    assert matching == compared > 0
