"""A program sees the same of OpenCL with and without the recorder."""

import shutil
import sys

import pytest

from support.harness import SANITIZED, check_program
from support.recording import SCENES, SCRIPTED, Recording, installed


@pytest.mark.parametrize("scene", ["queue_properties", "reference_counts", "context_ends",
                                   "buffer_ends", "build_options", "errno_and_exceptions"])
def test_the_program_sees_no_difference(clwhy_each, scene):
    bare = clwhy_each.bare(SCENES, scene, check=True)
    assert clwhy_each.run(SCENES, scene, flags=["--timing=all"]).stdout == bare.stdout != ""


@pytest.mark.parametrize("runtime", ["rusticl", "oclgrind"])
def test_drivers_that_give_stamps_unasked_still_do(clwhy, runtime):
    library = {"rusticl": "libRusticlOpenCL.so.1",
               "oclgrind": installed("oclgrind/liboclgrind-rt-icd.so")}[runtime]
    env = {"OCL_ICD_VENDORS": str(library)}
    bare = clwhy.bare(SCENES, "unasked_stamps", env=env, check=True)
    done = clwhy.run(SCENES, "unasked_stamps", env=env)
    assert done.stdout == bare.stdout != ""
    it = Recording(done.trace)
    assert all(it.stamps_of(it.all("clEnqueueReadBuffer")))


def test_held_events_let_a_buffer_end_where_they_refer_to_it(clwhy_on):
    assert clwhy_on("rusticl").run(SCENES, "buffer_ends").stdout == "buffer ended: 1\n"


def test_odd_builds_end_alike_and_call_back_once(clwhy):
    assert clwhy.run(SCENES, "odd_builds").stdout == clwhy.bare(SCENES, "odd_builds").stdout != ""


def test_a_plain_source_keeps_its_place_in_the_drivers_cache_and_its_names(clwhy, tmp_path):
    env = {"POCL_CACHE_DIR": str(tmp_path / "cache")}
    clwhy.bare(SCENES, "plain_build", env=env, check=True)
    compiled = set(tmp_path.glob("cache/**/*.bc"))
    failure, = clwhy.diagnose(SCENES, "plain_build", env=env)["findings"][:1]
    assert set(tmp_path.glob("cache/**/*.bc")) == compiled
    assert "`to`" in failure["message"]


def test_a_missing_flush_stays_missing_and_a_drivers_own_calls_are_left_out(clwhy):
    done = clwhy.run(SCRIPTED, "never_flush")
    assert done.stdout == clwhy.bare(SCRIPTED, "never_flush").stdout == "has SVM: 0 0\nflushed: 0\n"
    it = Recording(done.trace)
    assert it.counts() == {"clCreateCommandQueue": 1, "clEnqueueTask": 1, "clFinish": 1}
    assert it.stamps_of(it.all("clEnqueueTask"))[0]["to_end"] == 1


def test_a_printf_callback_gets_the_contexts_own_user_data(clwhy):
    assert clwhy.run(SCRIPTED, "print_from_kernel").stdout == "the program's own\n"


def test_a_compiler_complains_once(clwhy):
    assert clwhy.run(SCENES, "broken_build").stderr.count("1 error generated") == \
        clwhy.bare(SCENES, "broken_build").stderr.count("1 error generated") == 1


def test_a_program_without_opencl_finds_none(clwhy):
    program = check_program("loading_host")
    assert clwhy.run(program).stdout == clwhy.bare(program).stdout == \
        "default 0 with an error 1\nnext 0\nself 0\nweak 0\n"


def test_added_events_leave_room_in_a_queue_of_1020_slots(clwhy):
    def slots_used(platform):
        return int(clwhy.run(SCRIPTED, "deep_queue", env={"PLATFORM_NAME": platform}).stdout)

    assert 900 < slots_used("NVIDIA CUDA") <= 900 + 2 * 48
    assert slots_used("Another") == 3 * 900


def test_the_added_flag_is_off_between_samples_where_one_thread_has_the_queue(clwhy):
    def flagged(platform, scene="take_events", flags=()):
        done = clwhy.run(SCRIPTED, scene, flags=flags, env={"PLATFORM_NAME": platform})
        counts = [int(word) for word in done.stdout.split()]
        assert len(Recording(done.trace).all("stamps")) == sum(counts)
        return counts

    alone, shared = flagged("NVIDIA CUDA")
    assert 200 <= alone < 1000 and shared == 5000
    assert flagged("NVIDIA CUDA", "take_profiled_events") == [5000, 5000]
    assert flagged("NVIDIA CUDA", flags=["--timing=all"]) == [5000, 5000]
    assert flagged("Another") == [5000, 5000]


@pytest.mark.skipif(not shutil.which("valgrind") or SANITIZED,
                    reason="needs Valgrind, and a build without sanitizers")
def test_valgrind_finds_nothing(clwhy):
    done = clwhy.run("valgrind", "-q", "--leak-check=full", "--error-exitcode=9", SCRIPTED,
                     "padded_argument")
    assert not [line for line in done.stderr.splitlines() if line.startswith(("==", "--"))]
    assert Recording(done.trace).counts()["clSetKernelArg"] == 3


def test_no_more_of_a_depth_images_fill_colour_is_read_than_the_driver_reads(clwhy_on):
    it = Recording(clwhy_on("intel").run(SCENES, "fill_colours").trace)
    assert [len(fill.data("color")) for fill in it.all("clEnqueueFillImage")] == [4, 16]


def test_newer_ways_of_setting_arguments_and_opencl_3_1(clwhy):
    done = clwhy.run(SCRIPTED, "newer_functions")
    assert done.stdout == "0 0 0 32\n"
    it = Recording(done.trace)
    assert [(call.kind, call["index"], call["pointer"]) for call in it.records
            if call.kind.startswith("clSetKernelArg")] == [
        ("clSetKernelArgSVMPointer", 0, 4096), ("clSetKernelArgDevicePointerEXT", 1, 4096),
        ("clSetKernelArgMemPointerINTEL", 2, 4096)]
    assert it.all("clGetKernelSuggestedLocalWorkSize")[0].list("global") == [64]


@pytest.mark.parametrize("name", ["<string>", "made_up.py"])
def test_python_code_made_by_exec_gets_its_callers_line(clwhy, name):
    text = ("import ctypes\n"
            f"cl = ctypes.CDLL('{check_program('libOpenCL-lazy.so')}')\n"
            f"exec(compile('def flush():\\n  cl.clFlush(None)', '{name}', 'exec'))\n"
            "flush()\n")
    (clwhy.folder / "app.py").write_text(text)
    for arguments, expected in (["app.py"], ("app.py", 4)), (["-c", text], (name, 2)):
        it = Recording(clwhy.run(sys.executable, *arguments).trace)
        site = it.site_of(it.all("clFlush")[0])
        assert (site.text(1).split("/")[-1], site["script_line"]) == expected
