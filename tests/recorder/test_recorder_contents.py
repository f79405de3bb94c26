"""What the recorder stores of a call: arguments, results, sites and the driver's answers."""

import signal
import struct

import pytest

from support.recording import SCENES, Recording, record

DEVICE_NAME, DEVICE_MAX_WORK_ITEM_SIZES, CONTEXT_DEVICES = 0x102B, 0x1005, 0x1081
IMAGE_ELEMENT_SIZE, BUILD_LOG = 0x1111, 0x1183
FUNCTION_NAME, NUM_ARGS, ARG_TYPE_QUALIFIER, ARG_NAME = 0x1190, 0x1191, 0x1199, 0x119A
KERNEL_WORK_GROUP_SIZE = 0x11B0


def test_arguments_results_and_properties(clwhy_each):
    it = record(clwhy_each, "arguments")

    source = it.all("clCreateProgramWithSource", "scene")[0]
    blob, = (blob for blob in it.all("blob") if blob["hash_low"] == source.list("code")[0])
    assert "global float* out, float4 by" in blob.text(0)
    good, broken = it.all("clBuildProgram", "scene")
    assert good.text("options") == "-DX=1 -cl-kernel-arg-info"
    assert broken.result["status"] == -11
    assert "undeclared_thing" in it.properties(broken["program"], BUILD_LOG)[0].text(0)

    first, _, empty = it.all("clCreateBuffer", "scene")
    assert (empty["err"], empty.result["status"]) == (0, -61)
    mem, _, vector, local, short = it.all("clSetKernelArg", "scene")
    assert mem.words[4:6] == [1, first.result["value"]]
    assert struct.unpack("4f", vector.data("value")) == (1, 2, 3, 4)
    assert (local["size"], local["value"]) == (64, 0)
    assert short.words[3:6] == [2, 1, 0xFFFE]
    assert it.all("clGetMemObjectInfo", "scene")[0].result["value"] == 4096

    marker, = it.all("clEnqueueMarkerWithWaitList", "scene")
    launch, = it.all("clEnqueueNDRangeKernel", "scene")
    assert [launch.list(name) for name in ("offset", "global", "local")] == [[0, 1], [8, 6], [4, 2]]
    assert launch.list("waits") == [marker.result["event"]] * 2

    kernel = launch["kernel"]
    assert it.all("clCreateKernelsInProgram", "scene")[0].result.list(2) == [kernel]
    assert it.properties(kernel, FUNCTION_NAME)[-1].text(0) == "scale"
    assert it.properties(kernel, NUM_ARGS)[-1]["number"] == 5
    assert [name.text(0) for name in it.properties(kernel, ARG_NAME)[-5:]] == \
        ["in", "out", "by", "spare", "n"]
    assert [const["number"] for const in it.properties(kernel, ARG_TYPE_QUALIFIER)[-5:-3]] == [1, 0]

    device, = it.properties(first["context"], CONTEXT_DEVICES)[0].list(1)
    assert it.properties(kernel, KERNEL_WORK_GROUP_SIZE)[-1]["qualifier"] == device
    assert len(it.properties(device, DEVICE_NAME)) == 1
    assert len(it.properties(device, DEVICE_MAX_WORK_ITEM_SIZES)[0].list(1)) == 3

    image, = it.all("clCreateImage", "scene")
    assert image.list("desc")[1:3] == [16, 8]
    assert it.properties(image.result["value"], IMAGE_ELEMENT_SIZE)[0]["number"] == 16
    assert any(process["call_cost_ps"] and b"libOpenCL" in process.data(2)
               for process in it.all("process"))


def test_arguments_are_named_whenever_the_driver_tells(clwhy_each):
    done = clwhy_each.run(SCENES, "build_options")
    names = [it.text(0) for it in Recording(done.trace).all("property") if it["name"] == ARG_NAME]
    assert names.count("from") == done.stdout.count("[from]") > 0


def test_a_kernel_made_for_each_launch_is_described_once(clwhy):
    it = record(clwhy, "kernel_per_launch")
    assert it.counts("scene")["clCreateKernel"] == 50
    assert [name.data(0) for name in it.all("property")].count(b"once") == 1


def test_unreadable_pointers_are_left_to_the_driver(clwhy):
    bare = clwhy.bare(SCENES, "unreadable")
    recorded = clwhy.run(SCENES, "unreadable", expect=128 + signal.SIGSEGV)
    assert bare.returncode == -signal.SIGSEGV
    assert recorded.stdout == bare.stdout and len(bare.stdout.split()) == 5
    it = Recording(recorded.trace)
    assert [call.data("waits") for call in it.all("clEnqueueMarkerWithWaitList", "scene")] == \
        [bytes(16), None, None]
    fatal = it.all("clEnqueueNDRangeKernel", "scene")[-1]
    assert (fatal["count"], fatal.data("waits"), fatal.result) == (1, None, None)


def test_a_helper_has_a_site_for_each_line_that_calls_it(clwhy):
    it = record(clwhy, "helpers")
    callers = [next(line.split("// ")[1] for line in it.source_lines(call) if "//" in line)
               for call in it.all("clFlush", "scene")]
    assert callers == ["first", "second", "third"] * 3


def test_more_stacks_than_the_cache_holds_stay_apart(clwhy):
    sites = [call["site"] for call in record(clwhy, "many_stacks").all("clFlush", "scene")]
    assert len(set(sites)) == 4096
    assert sites[:4096] == sites[4096:]


def test_unified_memory_calls_come_by_pointer(clwhy_on):
    done = clwhy_on("intel").run(SCENES, "unified_memory")
    assert done.stdout == "42\n"
    it = Recording(done.trace)
    allocation, = it.all("clSharedMemAllocINTEL")
    fill, = it.all("clEnqueueMemFillINTEL")
    assert (fill["dst"], fill.data("pattern")) == (allocation.result["value"], b"*\0\0\0")
    assert it.stamps_of([fill])[0]["error"] == 0


def test_command_buffers_are_forwarded_and_timed(clwhy):
    done = clwhy.run(SCENES, "command_buffer")
    if not done.stdout:
        pytest.skip("this runtime has no command buffers")
    assert done.stdout == "42\n"
    it = Recording(done.trace)
    assert it.counts("scene")["clCommandFillBufferKHR"] == 1
    assert it.stamps_of(it.all("clEnqueueCommandBufferKHR"))[0]["status"] == 0
