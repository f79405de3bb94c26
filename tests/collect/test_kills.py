"""clwhy itself is killed, or runs out of room."""

import contextlib
import os
import random
import re
import resource
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest
from support.digest import EMITTER, EXITED, UNKNOWN, Digest
from support.harness import TOOL

# A longer shake-down sets this to 1000.
KILLS = int(os.environ.get("CLWHY_KILLS", 12))


@pytest.fixture
def pools(clwhy):
    folder = clwhy.folder / "pools"
    folder.mkdir()
    clwhy.env = {**clwhy.env, "CLWHY_POOL_DIR": str(folder)}
    return folder


def start(clwhy, steps, flags=(), trace="t.clwhy"):
    """Starts a run, and waits for the pid that its steps print."""
    run = subprocess.Popen([TOOL, "run", "-o", trace, *flags, "--", EMITTER, *steps.split()],
                           cwd=clwhy.folder, env=clwhy.env, stdin=subprocess.PIPE,
                           stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    run.program = int(run.stdout.readline())
    return run


def wait_for_program(run):
    """Its lock is gone only when all its threads are: a moment after its stdout has closed."""
    assert run.communicate(timeout=60)[0] == b""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        status = Path(f"/proc/{run.program}/status")
        while not re.search(r"State:\tZ.*Threads:\t1\n", status.read_text(), re.DOTALL):
            time.sleep(0.001)


def kill_both(run):
    run.kill()
    run.wait()
    os.kill(run.program, signal.SIGKILL)
    wait_for_program(run)


def test_kills_at_random_moments_lose_no_published_record(clwhy, pools):
    seeded = random.Random(1)
    progress = clwhy.folder / "progress"
    for number in range(KILLS):
        progress.write_bytes(bytes(4096))
        run = start(clwhy, "progress progress say-pid threads 3 100000000 sleep 60000",
                    ["--buffer", seeded.choice(["64KiB", "1MiB", "8MiB"])])
        time.sleep(seeded.random() * 0.03)
        # The program goes first, or is stopped, so that it never finds its collector gone.
        victims = [[run.program], [run.program, run.pid], [run.pid, run.program]][number % 3]
        if victims[0] == run.pid:
            os.kill(run.program, signal.SIGSTOP)
        for victim in victims:
            os.kill(victim, signal.SIGKILL)
            time.sleep(seeded.random() * 0.002)
        wait_for_program(run)
        clwhy("recover", "t.clwhy")
        digest = Digest(clwhy.folder / "t.clwhy")
        for stream, published in enumerate(struct.unpack("8Q", progress.read_bytes()[:64])):
            lost = published - digest.streams.get(stream, 0)
            assert lost in (0, -1) or 0 < lost <= sum(count for count, _ in digest.losses), number
        assert len(digest.ends) == 1 and not list(pools.iterdir()), number


def test_any_reader_recovers_a_trace_even_after_it_has_moved(clwhy, pools):
    kill_both(start(clwhy, "emit 5000 say-pid await-input"))
    moved = (clwhy.folder / "t.clwhy").rename(clwhy.folder / "moved.clwhy")
    assert clwhy.report(moved)["complete"] is False
    digest = Digest(moved)
    assert (digest.records, digest.ends) == (5000, [[UNKNOWN, 0]])
    assert not list(pools.iterdir())
    assert "nothing was left" in clwhy("recover", moved).stdout


def test_the_next_run_empties_abandoned_pools_into_their_traces(clwhy, pools):
    kill_both(start(clwhy, "emit 5000 say-pid await-input"))
    clwhy.run(EMITTER, "emit", 1)
    assert not list(pools.iterdir())
    assert Digest(clwhy.folder / "t.clwhy").records == 5000


def test_a_pool_whose_trace_is_gone_is_removed_after_an_hour(clwhy, pools):
    kill_both(start(clwhy, "emit 1 say-pid await-input"))
    (clwhy.folder / "t.clwhy").unlink()
    clwhy.run(EMITTER, "emit", 1)
    (pool,) = pools.iterdir()
    os.utime(pool, (time.time() - 4000,) * 2)
    clwhy.run(EMITTER, "emit", 1)
    assert not pool.exists()


def test_without_its_collector_the_program_drops_counts_and_ends(clwhy, pools):
    run = start(clwhy, "emit 1 say-pid await-input emit 499999", ["--buffer", "1MiB"])
    run.kill()
    run.wait()
    assert "still running" in clwhy("recover", "t.clwhy").stdout
    wait_for_program(run)
    clwhy("recover", "t.clwhy")
    digest = Digest(clwhy.folder / "t.clwhy")
    dropped = sum(count for count, _ in digest.losses)
    assert digest.records > 10_000
    assert digest.records + dropped == 500_000 + 1  # and the process's end


def test_a_stopped_collector_is_waited_for(clwhy, pools):
    run = start(clwhy, "say-pid await-input emit 100000", ["--buffer", "64KiB"])
    run.send_signal(signal.SIGSTOP)
    run.stdin.write(b"\n")
    run.stdin.flush()
    assert "still being recorded" in clwhy("recover", "t.clwhy").stdout
    time.sleep(0.3)
    run.send_signal(signal.SIGCONT)
    wait_for_program(run)
    digest = Digest(clwhy.folder / "t.clwhy")
    assert (digest.records, digest.losses) == (100_000, [])
    assert digest.count("own_work") > 0


def test_two_runs_cannot_share_a_file(clwhy, pools):
    run = start(clwhy, "emit 3 say-pid await-input")
    assert "another run" in clwhy("run", "-o", "t.clwhy", "--", "true", expect=2).stderr
    wait_for_program(run)
    assert Digest(clwhy.folder / "t.clwhy").records == 3


def check_cut_short(clwhy, trace, stderr, cause):
    digest = Digest(trace)
    ((lost, reason),) = digest.losses
    assert cause in reason and cause in stderr
    assert digest.records > 1000 and lost > 1000
    assert digest.records + lost >= 300_001
    assert digest.ends == [[EXITED, 3]]
    assert clwhy.report(trace)["complete"] is False


def test_a_file_size_limit_ends_the_trace_and_not_the_program(clwhy):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
    done = clwhy.run(EMITTER, "threads", 1, 3_000_000, "exit", 3, expect=3, preexec_fn=limit)
    check_cut_short(clwhy, done.trace, done.stderr, "File too large")


def in_own_mounts(clwhy, script, *words):
    unshare = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    if not shutil.which("unshare") or clwhy.bare(*unshare, "mount -t tmpfs none .").returncode:
        pytest.skip("this system does not let a test mount a small file system")
    return clwhy.bare(*unshare, script, "sh", *words)


def test_a_full_disk_ends_the_trace_and_not_the_program(clwhy):
    done = in_own_mounts(
        clwhy, 'mkdir small; mount -t tmpfs -o size=100k none small; "$@" || echo $?; cp small/t .',
        TOOL, "run", "-o", "small/t", "--", EMITTER, "emit", 3_000_000, "exit", 3)
    assert done.stdout == "3\n"
    check_cut_short(clwhy, clwhy.folder / "t", done.stderr, "No space left")


@pytest.mark.parametrize("size", ["4k", "200k"])
def test_full_shared_memory_costs_no_record(clwhy, size):
    done = in_own_mounts(clwhy, f'mount -t tmpfs -o size={size} none /dev/shm; "$@"',
                         TOOL, "run", "-o", "t", "--", EMITTER, "emit", 200_000)
    assert done.returncode == 0, done.stderr
    assert Digest(clwhy.folder / "t").records == 200_000
