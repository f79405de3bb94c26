"""`clwhy info`, and the hints of a run that found no device."""

import json
import shutil

import pytest
from support.harness import RUNTIMES, check_program


def vendors(clwhy, **files):
    folder = clwhy.folder / "vendors"
    folder.mkdir()
    for name, content in files.items():
        (folder / f"{name}.icd").write_bytes(str(content).encode())
    return {"OCL_ICD_VENDORS": str(folder)}


def test_it_names_the_machine_and_its_device(clwhy):
    info = json.loads(clwhy("info", "--json").stdout)
    (platform,) = info["platforms"]
    (device,) = platform["devices"]
    assert platform["name"] == "Portable Computing Language"
    assert device["type"] == "CPU" and device["compute_units"] >= 1
    assert info["hint"] is None
    text = clwhy("info").stdout
    for value in (info["clwhy"], info["os"], info["loader"], device["name"],
                  device["driver_version"]):
        assert value in text


@pytest.mark.parametrize("files, cause", [
    ({}, "no .icd file"),
    ({"gone": "libgone.so\n"}, "libgone.so: cannot open shared object file"),
    ({"blank": ""}, "is empty"),
    ({"windows": "libpocl.so.2\r\n"}, "carriage return"),
    ({"other": "libm.so.6\n"}, "no OpenCL library"),
    ({"idle": check_program("libdriver_that_offers_nothing.so")}, "offers no platform"),
])
def test_no_platform_is_explained(clwhy, files, cause):
    assert cause in clwhy("info", env=vendors(clwhy, **files)).stdout


def test_a_crashing_driver_is_named_and_the_others_are_listed(clwhy):
    env = vendors(clwhy, bad=check_program("libdriver_that_crashes.so"),
                  good=RUNTIMES["pocl"].read_text())
    info = json.loads(clwhy("info", "--json", env=env).stdout)
    assert [it["problem"] for it in info["drivers"]] == ["crashed (Segmentation fault)", None]
    assert [len(it["devices"]) for it in info["platforms"]] == [1]
    assert "bad.icd" in info["hint"]


def test_a_run_that_finds_no_platform_says_why(clwhy):
    script = "from ctypes import *; CDLL('libOpenCL.so.1').clGetPlatformIDs(0, 0, byref(c_int()))"
    done = clwhy.run(shutil.which("python3"), "-c", script, env=vendors(clwhy, gone="libgone.so"))
    assert "libgone.so: cannot open" in " ".join(done.stderr.split())


def test_a_run_without_calls_says_that_opencl_works(clwhy):
    assert "OpenCL works on this machine" in clwhy.run("true").stderr
