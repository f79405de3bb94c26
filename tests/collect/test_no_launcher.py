"""Recording through environment variables alone."""

import signal

import pytest
from support.digest import EMITTER, EXITED, STILL_RUNNING, UNKNOWN, Digest


def emit(clwhy, steps, **variables):
    env = {"CLWHY_OUTPUT": "own.clwhy", "CLWHY_POOL_DIR": str(clwhy.folder), **variables}
    return clwhy.bare(EMITTER, *steps.split(), env=env, timeout=60)


@pytest.mark.parametrize("steps", ["emit 300000", "threads 3 100000",
                                   "emit 1 close-all emit 299999"])
def test_the_process_writes_a_whole_trace(clwhy, steps):
    assert emit(clwhy, steps + " exit 5", CLWHY_BUFFER="256k").returncode == 5
    digest = Digest(clwhy.folder / "own.clwhy")
    assert (digest.records, digest.ends, digest.losses) == (300_000, [[EXITED, 5]], [])
    assert digest.facts("argument")[1:] == [*steps.split(), "exit", "5"]
    assert not list(clwhy.folder.glob("clwhy-pool-*"))


def test_a_restart_keeps_the_earlier_trace(clwhy):
    emit(clwhy, "emit 1")
    emit(clwhy, "emit 2")
    assert [Digest(clwhy.folder / it).records for it in ("own.clwhy", "own.2.clwhy")] == [1, 2]


def test_each_process_has_its_own_trace_and_a_killed_ones_is_recovered(clwhy):
    (clwhy.folder / "traces").mkdir()
    emit(clwhy, "emit 1 fork-under-load 5 77", CLWHY_OUTPUT="traces")
    traces = list((clwhy.folder / "traces").glob("emitter.*.clwhy"))
    clwhy("recover", *traces, env={"CLWHY_POOL_DIR": str(clwhy.folder)})
    digests = [Digest(trace) for trace in traces]
    assert sorted(it.ends[0][0] for it in digests) == [UNKNOWN] * 5 + [EXITED]
    assert [it.records for it in digests].count(77) == 5


def test_our_thread_does_not_keep_the_process_alive(clwhy):
    assert emit(clwhy, "emit 4 exit-thread").returncode == 0
    assert Digest(clwhy.folder / "own.clwhy").records == 4


def test_a_window_of_a_service_is_whole_even_if_the_service_is_killed(clwhy):
    emit(clwhy, f"emit 3 sleep 1100 emit 4 sleep 2500 emit 5 raise {int(signal.SIGKILL)}",
         CLWHY_DELAY="1s", CLWHY_DURATION="1.5s")
    digest = Digest(clwhy.folder / "own.clwhy")
    assert (digest.records, digest.ends) == (4, [[STILL_RUNNING, 0]])


@pytest.mark.parametrize("variable, value, cause", [("CLWHY_OUTPUT", "no/such/t", "No such file"),
                                                    ("CLWHY_DELAY", "soon", "CLWHY_DELAY")])
def test_a_bad_setting_is_named_and_the_program_runs_on(clwhy, variable, value, cause):
    done = emit(clwhy, "emit 100000 exit 5", **{variable: value})
    assert done.returncode == 5
    assert cause in done.stderr and done.stderr.count("\n") == 1
    assert not list(clwhy.folder.glob("*clwhy*"))
