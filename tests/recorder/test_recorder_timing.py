"""Device stamps, sampling, and the evidence after slow calls."""

import signal
from itertools import accumulate

from support.recording import SCENES, Recording, record

KILLED = 128 + signal.SIGKILL
LAUNCH = "clEnqueueNDRangeKernel"


def test_stamps_equal_the_programs_own_readings(clwhy_each):
    done = clwhy_each.run(SCENES, "own_readings", flags=["--timing=all"])
    it = Recording(done.trace)
    recorded = [list(accumulate(stamps.words[3:7]))
                for stamps in it.stamps_of(it.all(LAUNCH, "scene"))]
    assert recorded == [list(map(int, line.split())) for line in done.stdout.splitlines()]
    assert len(recorded) == 20


def test_every_kind_of_command_is_stamped_before_a_kill(clwhy_each):
    it = record(clwhy_each, "every_kind", expect=KILLED)
    commands = [call for call in it.records if call.range == "scene"]
    assert [stamps["status"] for stamps in it.stamps_of(commands)] == [0] * 7


def test_a_flood_is_sampled_and_a_long_launch_after_it_is_not(clwhy):
    it = record(clwhy, "flood_then_long")
    flood = it.stamps_of(it.all(LAUNCH, "flood"))
    assert len(flood) == 10_000 and all(flood[:200])
    assert 10 < sum(map(bool, flood[200:])) < 9800
    assert all(it.stamps_of(it.all(LAUNCH, "long")))


def test_a_slow_call_is_followed_by_its_counters(clwhy):
    wait, = record(clwhy, "slow_wait").all("clWaitForEvents")
    assert wait.evidence["known"] & 1 and wait.evidence["voluntary"] > 0
    assert wait.evidence["span_ns"] > 0.9 * (wait.result.time - wait.time) > wait.evidence["cpu_ns"]


def test_all_times_everything_and_off_nothing(clwhy):
    it = record(clwhy, "flood_then_long", flags=["--timing=all"])
    assert all(it.stamps_of(it.all(LAUNCH)))
    it = record(clwhy, "flood_then_long", flags=["--timing=off"])
    assert not it.all("stamps")
    assert {call.result["ticket"] for call in it.all(LAUNCH)} == {0}


def test_stamps_are_read_at_exit(clwhy_each):
    it = record(clwhy_each, "never_waits")
    assert all(it.stamps_of(it.all(LAUNCH, "scene")))


def test_a_stuck_call_brings_the_state_of_its_commands(clwhy_each):
    it = record(clwhy_each, "stuck", expect=KILLED)
    ended, blocked = it.all(LAUNCH, "scene")
    assert [bool(stamps) for stamps in it.stamps_of([ended, blocked])] == [True, False]
    assert [status["status"] > 1 for status in it.all("command_status")
            if status["ticket"] == blocked.result["ticket"]] == [True]


def test_before_its_window_a_recording_keeps_only_objects(clwhy):
    counts = record(clwhy, "own_readings", flags=["--delay", "1000s"]).counts()
    assert counts["clCreateCommandQueue"] and counts["clBuildProgram"]
    assert not counts["clReleaseEvent"] and not counts[LAUNCH]
