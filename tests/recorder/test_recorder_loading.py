"""Each call is seen exactly once, however the program reaches OpenCL."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

from support.harness import check_program
from support.recording import Recording, installed

HOST, LINKED = check_program("loading_host"), check_program("loading_linked")
PLUGIN = check_program("libloading_plugin.so")
NEIGHBOUR = check_program("libloading_neighbour.so")
THE_CALLS = ["clGetPlatformIDs", "clGetPlatformInfo", "clGetDeviceIDs", "clCreateContext",
             "clCreateBuffer", "clReleaseMemObject"]


def assert_seen_once(clwhy, *command, times=1, **options):
    done = clwhy.run(*command, **options)
    assert done.stdout == clwhy.bare(*command, check=True, **options).stdout
    it = Recording(done.trace)
    assert it.counts() == Counter(THE_CALLS * times)
    for release in it.all("clReleaseMemObject"):
        assert "MAKE_THE_CALLS" in it.source_lines(release)[0]
    return done


def require_layers(clwhy):
    if "saw a release" not in clwhy.bare(LINKED, env={"OPENCL_LAYERS": str(NEIGHBOUR)}).stderr:
        pytest.skip("this loader has no layers, like the CUDA toolkit's")


@pytest.mark.parametrize("command", [
    [LINKED],
    [HOST, "dlopen", "libOpenCL.so.1"],
    [HOST, "dlopen-global", "libOpenCL.so.1"],
    [HOST, "dlopen-deep", "libOpenCL.so.1"],
    [HOST, "plugin", PLUGIN],
    [HOST, "plugin-deep", PLUGIN],
], ids=lambda command: "".join(map(str, command[1:2])) or "linked")
def test_ways_of_loading(clwhy_each, command):
    if "plugin-deep" in command:
        require_layers(clwhy_each)
    assert_seen_once(clwhy_each, *command)


@pytest.mark.parametrize("command", [[LINKED], [HOST, "plugin", PLUGIN]], ids=["linked", "plugin"])
def test_a_program_that_oclgrind_starts(clwhy, command):
    installed("oclgrind/liboclgrind-rt.so")
    assert assert_seen_once(clwhy, "oclgrind", *command).stdout == "Oclgrind 0\n"


def test_a_loader_that_ignores_layers(clwhy):
    assert_seen_once(clwhy, "env", "-u", "OPENCL_LAYERS", HOST, "plugin", PLUGIN, "dlopen",
                     "libOpenCL.so.1", times=2)


def test_a_loader_in_a_namespace_of_its_own(clwhy):
    require_layers(clwhy)
    done = clwhy.run(HOST, "dlopen-apart", "libOpenCL.so.1")
    assert Recording(done.trace).counts() == Counter(THE_CALLS)


def test_the_layer_alone(clwhy):
    require_layers(clwhy)
    assert_seen_once(clwhy, "env", "-u", "LD_PRELOAD", LINKED)


def test_two_loaders_and_a_driver_without_one_each_get_their_own_calls(clwhy, tmp_path):
    bundled = shutil.copy(installed("*/libOpenCL.so.1"), tmp_path / "libOpenCL-bundled.so")
    done = assert_seen_once(clwhy, HOST, "dlopen", installed("oclgrind/liboclgrind-rt.so"),
                            "dlopen", bundled, "plugin", PLUGIN, times=3)
    assert [line.split()[0] for line in done.stdout.splitlines()] == \
        ["Oclgrind", "Portable", "Portable"]


def test_a_plugin_that_takes_the_place_of_an_unloaded_one(clwhy, tmp_path):
    other = shutil.copy(PLUGIN, tmp_path / "other.so")
    it = Recording(assert_seen_once(clwhy, HOST, "plugin-close", PLUGIN, "plugin-close", other,
                                    times=2).trace)
    paths = {module["id"]: Path(module.text(0)).name for module in it.all("module")}
    assert [paths[it.site_of(call).list(0)[0]] for call in it.all("clCreateBuffer")] == \
        [PLUGIN.name, "other.so"]


def test_a_plugin_whose_destructor_waits_for_a_thread_that_calls(clwhy):
    """dlclose holds the dynamic linker's lock meanwhile."""
    done = clwhy.run(HOST, "plugin-close", check_program("libloading_joiner.so"), timeout=60)
    assert Recording(done.trace).counts()["clFlush"] == 1


@pytest.mark.parametrize("variable", ["LD_PRELOAD", "OPENCL_LAYERS"])
@pytest.mark.parametrize("order", ["{new}:${old}", "${old}:{new}"])
def test_another_tool_beside_ours(clwhy, variable, order):
    if variable == "OPENCL_LAYERS":
        require_layers(clwhy)
    value = order.format(new=NEIGHBOUR, old=variable)
    done = clwhy.run("sh", "-c", f'{variable}="{value}" exec "$0"', LINKED)
    assert done.stderr.count("saw a release") == 1
    assert Recording(done.trace).counts() == Counter(THE_CALLS)


def test_a_program_built_with_address_sanitizer(clwhy):
    assert_seen_once(clwhy, check_program("loading_asan"), env={"ASAN_OPTIONS": "detect_leaks=0"})
