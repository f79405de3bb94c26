"""Every published record reaches the trace once and in order."""

import signal

import pytest
from support.digest import EMITTER, EXITED, SIGNALLED, STILL_RUNNING, Digest

SMALL = ["--buffer", "64KiB"]


def record(clwhy, steps, flags=(), **options):
    done = clwhy.run(EMITTER, *steps.split(), flags=flags, **options)
    digest = Digest(done.trace)
    digest.done = done
    return digest


@pytest.mark.parametrize("buffer", ["16KiB", "4 MiB", "64m"])
def test_a_flood_loses_nothing(clwhy, buffer):
    count = 20_000 if buffer == "16KiB" else 1_000_000
    digest = record(clwhy, f"emit {count}", ["--buffer", buffer])
    assert (digest.records, digest.losses, digest.ends) == (count, [], [[EXITED, 0]])
    assert digest.count("process_end") == 1


def test_the_monotonic_clock_serves_too(clwhy):
    assert record(clwhy, "threads 2 1000", env={"CLWHY_CLOCK": "monotonic"}).records == 2000


def test_64_threads(clwhy):
    digest = record(clwhy, "threads 64 10000", ["--buffer", "1MiB"])
    assert list(digest.streams.values()) == [10_000] * 64
    assert digest.count("thread_end") == 64


def test_10000_short_lived_threads(clwhy):
    digest = record(clwhy, "short-threads 10000")
    assert (len(digest.streams), digest.records) == (10_000, 20_000)


def test_more_sleeping_threads_than_chunks_starve_nobody(clwhy):
    digest = record(clwhy, "idle-threads 300 20000", SMALL)
    assert (digest.records, digest.losses) == (20_300, [])


def test_destructors_after_the_threads_end_are_recorded(clwhy):
    assert record(clwhy, "late-destructors 200", SMALL).records == 200 * 5


def test_payloads_around_and_far_beyond_a_chunk(clwhy):
    sizes = [*range(1, 40), *range(120, 135), *range(240, 280), 16384, 1_000_000]
    digest = record(clwhy, " ".join(f"payload {size}" for size in sizes), ["--buffer", "128KiB"])
    assert digest.records == len(sizes)


def test_a_blob_is_stored_once(clwhy):
    assert record(clwhy, "blob 3000000 blob 0 blob 5").blob_bytes == 3_000_005


def test_capture_stops_at_its_limit(clwhy):
    digest = record(clwhy, "capture 600 capture 700 capture 400", ["--capture-limit", "1k"])
    assert digest.done.stdout.split() == ["stored"] * 2 + ["refused"] * 2 + ["stored"] * 2
    assert digest.blob_bytes == 1000


@pytest.mark.parametrize("name", ["SIGSEGV", "SIGABRT", "SIGKILL", "SIGINT"])
def test_records_outlive_the_program(clwhy, name):
    number = int(getattr(signal, name))
    digest = record(clwhy, f"emit 12345 raise {number}", expect=128 + number,
                    preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert (digest.records, digest.ends) == (12345, [[SIGNALLED, number]])
    assert digest.count("process_end") == 0


def test_fork_under_load_and_chunks_of_dead_children_come_back(clwhy):
    digest = record(clwhy, "emit 1 fork-under-load 200 77", SMALL)
    assert list(digest.streams.values()).count(77) == 200
    assert (len(digest.processes), digest.losses) == (201, [])


def test_a_child_does_not_write_into_its_parents_stream(clwhy):
    digest = record(clwhy, "emit 5 fork-within-call emit 5")
    assert (digest.records, digest.count("range_end"), len(digest.processes)) == (10, 1, 1)


def test_exec_starts_a_new_process(clwhy):
    digest = record(clwhy, "emit 10 exec emit 20")
    assert (list(digest.streams.values()), len(digest.processes)) == ([10, 20], 2)
    assert digest.losses == []


def test_processes_that_record_nothing_do_not_appear(clwhy):
    done = clwhy.run("sh", "-c", f"true | cat; '{EMITTER}' sleep 0; '{EMITTER}' emit 3; true")
    assert len(Digest(done.trace).processes) == 1


@pytest.mark.parametrize("steps", ["emit 1 close-all emit 99999", "close-all emit 100000",
                                   "clear-environment emit 100000"])
def test_descriptors_and_environment_are_the_programs_to_wipe(clwhy, steps):
    digest = record(clwhy, steps, SMALL)
    assert (digest.records, digest.losses) == (100_000, [])


def test_duration_finishes_the_trace_and_keeps_the_exit_status(clwhy):
    digest = record(clwhy, "emit 7 sleep 2500 emit 500000 exit 4", ["--duration", "2s"], expect=4)
    assert (digest.records, digest.ends, digest.losses) == (7, [[STILL_RUNNING, 0]], [])


def test_delay_skips_the_start(clwhy):
    digest = record(clwhy, "emit 7 sleep 2100 emit 9", ["--delay", "2 s"])
    assert (digest.records, digest.processes) == (9, [[8, 1]])


def test_a_thread_that_stays_in_a_call_is_noticed_once(clwhy):
    digest = record(clwhy, "stay-in-call 1500", ["--hang-after", "100ms"])
    assert (len(digest.facts("checked")), digest.records) == (1, 2)


@pytest.mark.parametrize("steps, after", [("emit 1 sleep 500", "50ms"), ("stay-in-call 300", "off"),
                                          ("stay-in-call 300", "1min")])
def test_sleeping_or_a_shorter_call_is_no_hang(clwhy, steps, after):
    assert record(clwhy, steps, ["--hang-after", after]).facts("checked") == []
