"""Threads, child processes, callbacks and destructors."""

import pytest

from support.harness import BUILD, findings
from support.recording import SCENES, SCRIPTED, Recording, record

ONE_CALL = {"clGetPlatformIDs": 1}


def test_calls_from_callbacks_are_the_programs(clwhy_each):
    done = clwhy_each.run(SCENES, "callbacks")
    assert done.stdout == "without a function: -30\n"
    it = Recording(done.trace)
    for name in ("queued", "inline", "buffer", "build"):
        assert it.counts(name) == ONE_CALL
    assert len(it.all("callback_begin")) == 4
    # The program may exit while a driver's thread is still on its way out of a callback.
    for stream in {record.stream for record in it.all("callback_begin")}:
        kinds = [record.kind for record in it.records if record.stream == stream]
        unended = kinds.count("callback_begin") - kinds.count("callback_end")
        assert unended == 0 or (unended == 1 and "process_end" not in kinds)


def test_calls_from_destructors(clwhy_each):
    assert record(clwhy_each, "destructors").counts("destructor") == {"clGetPlatformIDs": 2}


def test_a_program_whose_main_thread_leaves_first_ends_with_its_last(clwhy):
    done = clwhy.run(SCRIPTED, "leave_main", timeout=60)
    assert done.stdout == "goodbye 0\n"
    it = Recording(done.trace)
    assert it.counts() == {"clCreateCommandQueue": 1, "clFinish": 1, "clFlush": 1}
    assert "after main" in it.source_lines(it.all("clFinish")[0])[0]
    alone = {"LD_PRELOAD": str(BUILD / "lib/libclwhy-recorder.so"), "CLWHY_OUTPUT": "t.clwhy"}
    assert clwhy.bare(SCRIPTED, "leave_main", env=alone, timeout=60).stdout == done.stdout
    assert Recording(clwhy.folder / "t.clwhy").counts() == it.counts()


def test_forked_children_have_their_own_sites_and_may_exec(clwhy):
    done = clwhy.run(SCENES, "forks")
    assert done.stdout == "0\n" * 8
    it = Recording(done.trace)
    calls = it.all("clGetPlatformIDs", "child")
    assert len({call.process for call in calls}) == len(calls) == 8
    assert all("ask_for_platforms();" in it.source_lines(call)[1] for call in calls)
    assert it.counts("scene") == {"clFlush": 9}


def test_a_child_never_inherits_a_lock_that_the_recorder_took(clwhy):
    assert clwhy.run(SCENES, "forks_among_new_stacks").stdout == "20\n"


def test_a_stack_that_ends_in_a_wild_address(clwhy):
    it = record(clwhy, "wild_return_address")
    call, = it.all("clGetPlatformIDs", "scene")
    assert "ask_for_platforms();" in it.source_lines(call)[1]


def test_64_threads_on_shared_and_own_queues(clwhy_each):
    it = record(clwhy_each, "many_threads", flags=["--timing=all"])
    launches = it.all("clEnqueueNDRangeKernel", "scene")
    assert len({launch.result["ticket"] for launch in launches}) == 64 * 50
    assert all(it.stamps_of(launches))
    assert len({stamps["ticket"] for stamps in it.all("stamps")}) == len(it.all("stamps"))


def test_objects_that_change_hands(clwhy_each):
    it = record(clwhy_each, "objects_change_hands")
    assert it.counts()["clReleaseEvent"] == 2 * 8 * 40
    assert all(it.stamps_of([launch for launch in it.all("clEnqueueNDRangeKernel", "scene")
                             if not launch["event"]]))


def test_10000_short_threads(clwhy):
    flushes = record(clwhy, "short_threads").all("clFlush")
    assert len({flush.stream for flush in flushes}) == 10_000
    assert len({flush["site"] for flush in flushes}) == 1


@pytest.mark.parametrize("scene, left", [
    ("jump_from_call", ["clGetDeviceInfo"]), ("jump_from_callback", ["clBuildProgram"]),
    ("throw_from_callback", ["clBuildProgram"]), ("jump_within_callback", [])])
def test_a_call_that_is_left_hides_no_later_one_and_is_no_hang(clwhy, scene, left):
    watch = ["--hang-after", "1s"] if scene == "jump_from_call" else []
    done = clwhy.run(SCENES, scene, flags=watch)
    assert done.stdout == "went on 0\n"
    it = Recording(done.trace)
    assert it.counts("after") == {"clFlush": 1}
    assert [call.kind for call in it.records if call.is_call and not call.result] == left
    assert len(it.all("call_abandoned")) == len(left)
    assert len(it.all("callback_begin")) == len(it.all("callback_end"))
    assert "clGetDeviceInfo has" not in done.stderr
    assert findings(clwhy.report(done.trace), "hang") == []


def test_a_thread_that_is_cancelled_in_a_wait(clwhy):
    done = clwhy.run(SCRIPTED, "cancel_wait")
    it = Recording(done.trace)
    assert it.counts() == {"clWaitForEvents": 1, "clFlush": 1}
    assert len(it.all("call_abandoned")) == 1
    assert findings(clwhy.report(done.trace), "hang") == []
