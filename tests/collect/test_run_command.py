"""`clwhy run` as a go-between: files, streams, signals, and bad input."""

import os
import shutil
import signal
import subprocess

import pytest
from support.digest import EMITTER, Digest
from support.harness import BUILD, TOOL, check_program

ONE = [EMITTER, "emit", "1"]


def traces(clwhy):
    return sorted(path.name for path in clwhy.folder.glob("*.clwhy"))


def test_stdin_stdout_and_status_are_the_programs(clwhy):
    done = clwhy.run("sh", "-c", "cat; exit 7", input="é\n", expect=7)
    assert done.stdout == "é\n"
    assert "exited 7" in done.stderr


def test_the_program_inherits_no_descriptor_or_signal_state_of_ours(clwhy):
    def ignore_and_block():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    for probe in (["ls", "/proc/self/fd"], ["grep", "^Sig[BI]", "/proc/self/status"]):
        bare = clwhy.bare(*probe, preexec_fn=ignore_and_block)
        assert clwhy.run(*probe, preexec_fn=ignore_and_block).stdout == bare.stdout


def test_closed_standard_streams_do_not_damage_the_trace(clwhy):
    done = clwhy.bare("sh", "-c", '"$@" <&- >&- 2>&-', "sh", TOOL, "run", "-o", "t", "--", *ONE,
                      "say-pid", "exit", 9)
    assert done.returncode == 9
    assert Digest(clwhy.folder / "t").records == 1


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reaches_the_program_once(clwhy, send, number):
    run = subprocess.Popen([TOOL, "run", "--", *ONE, "count-signal", str(int(number))],
                           cwd=clwhy.folder, stdout=subprocess.PIPE, start_new_session=True)
    run.stdout.readline()
    send(run.pid, number)
    assert run.communicate(timeout=60)[0] == b"1\n"
    assert run.returncode == 0


def test_default_names_never_overwrite_and_traces_are_private(clwhy):
    for _ in range(3):
        clwhy("run", "--", *ONE, umask=0)
    assert traces(clwhy) == ["emitter.2.clwhy", "emitter.3.clwhy", "emitter.clwhy"]
    assert (clwhy.folder / "emitter.clwhy").stat().st_mode & 0o777 == 0o600


def test_a_named_trace_is_replaced_and_made_private(clwhy):
    trace = clwhy.folder / "mes résultats.clwhy"
    trace.write_text("old" * 100_000)
    clwhy("run", "-o", trace, "--", *ONE)
    assert Digest(trace).records == 1
    assert trace.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("env, output, name", [
    ({"OMPI_COMM_WORLD_RANK": "2", "OMPI_COMM_WORLD_SIZE": "4"}, [], "emitter.rank2.clwhy"),
    ({"PMI_RANK": "0"}, ["-o", "job.clwhy"], "job.rank0.clwhy"),
    ({"SLURM_PROCID": "11", "SLURM_NTASKS": "12"}, ["-o", "%r-job.clwhy"], "11-job.clwhy"),
    ({"SLURM_PROCID": "3"}, ["-o", "."], "emitter.rank3.clwhy"),
    ({"SLURM_PROCID": "0", "SLURM_NTASKS": "1"}, ["-o", "job.clwhy"], "job.clwhy"),
    ({"SLURM_PROCID": "0", "SLURM_NTASKS": "8", "SLURM_JOB_NODELIST": "a"}, [], "emitter.clwhy"),
])
def test_each_rank_has_its_own_trace(clwhy, env, output, name):
    clwhy("run", *output, "--", *ONE, env=env)
    assert traces(clwhy) == [name]


def test_open_mpi_ranks_do_not_collide(clwhy):
    if not shutil.which("mpirun"):
        pytest.skip("Open MPI is not installed")
    done = clwhy.bare("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 4,
                      TOOL, "run", "--", *ONE)
    assert done.returncode == 0, done.stderr
    assert [Digest(clwhy.folder / it).facts("rank") for it in traces(clwhy)] == [*map(list, "0123")]


def test_the_trace_describes_the_run_and_keeps_no_other_variables(clwhy):
    done = clwhy.run("sh", "-c", "true", "", "a b", flags=["--timing", "ALL"],
                     env={"POCL_AFFINITY": "1", "MY_PASSWORD": "hush", "GPU_API_TOKEN": "hush"})
    digest = Digest(done.trace)
    assert digest.facts("argument") == ["sh", "-c", "true", "", "a b"]
    assert digest.facts("directory") == [str(clwhy.folder.resolve())]
    assert digest.facts("timing") == ["all"]
    assert "POCL_AFFINITY=1" in digest.facts("environment")
    assert "hush" not in str(digest.rows)
    for key in "clwhy started host cores memory os kernel libc loader icd".split():
        assert digest.facts(key), key


def test_the_users_preloads_and_layers_stay_and_ours_is_added_once(clwhy):
    done = clwhy.run(TOOL, "run", "--", "printenv", "LD_PRELOAD", "OPENCL_LAYERS",
                     env={"LD_PRELOAD": "libm.so.6 libdl.so.2", "OPENCL_LAYERS": "theirs.so"})
    preloads, layers = (line.split(":") for line in done.stdout.splitlines())
    assert preloads[1:] == ["libm.so.6", "libdl.so.2"]
    assert layers == ["theirs.so", preloads[0]]


def test_it_works_from_a_path_with_spaces_and_through_a_link(clwhy):
    home = clwhy.folder / "my tools: é"
    home.mkdir()
    shutil.copy(TOOL, home)
    assert "libclwhy-recorder.so" in clwhy.bare(home / "clwhy", "run", "--", "true").stderr
    shutil.copy(BUILD / "lib" / "libclwhy-recorder.so", home)
    (clwhy.folder / "link").symlink_to(home / "clwhy")
    done = clwhy.bare("./link", "run", "--", "sh", "-c", 'cat /proc/self/maps; rm "$LD_PRELOAD"')
    assert str(home / "libclwhy-recorder.so") in done.stdout


@pytest.mark.parametrize("content, mode, name, status, cause", [
    (None, 0, "./app", 127, "No such file"),
    (None, 0, "no-such-app", 127, "on the PATH"),
    (None, 0, "./", 126, "folder"),
    (b"#!/bin/sh\n", 0o755, "app", 127, "did you mean ./app"),
    (b"#!/bin/sh\n", 0o644, "./app", 126, "not executable"),
    (b"#!/bin/sh\r\n", 0o755, "./app", 126, "carriage return"),
    (b"#!/no/python\n", 0o755, "./app", 126, "#!/no/python"),
    (b"\x7fELF\0\0\0", 0o755, "./app", 126, "another processor"),
])
def test_a_program_that_cannot_start(clwhy, content, mode, name, status, cause):
    if content:
        (clwhy.folder / "app").write_bytes(content)
        (clwhy.folder / "app").chmod(mode)
    done = clwhy("run", "--", name, expect=status, env={"CLWHY_POOL_DIR": str(clwhy.folder)})
    assert cause in done.stderr and done.stderr.count("\n") == 1
    assert not list(clwhy.folder.glob("*clwhy*"))


def test_a_mistyped_program_leaves_the_named_trace_alone(clwhy):
    (clwhy.folder / "t").write_text("earlier")
    clwhy("run", "-o", "t", "--", "./typo", expect=127)
    assert (clwhy.folder / "t").read_text() == "earlier"


@pytest.mark.parametrize("flags, cause", [
    (["-o", "no/such/t"], "No such file"), (["-o", "/dev/full"], "No space"),
    (["-o", "app"], "the program itself"), (["--buffer", "1"], "16KiB"),
    (["--buffer", "9999999999999999999999G"], "1GiB"), (["--timing", "some"], "auto,all,off"),
    (["--hang-after", "1,5s"], "like 10s"), (["--duration", "0"], "above zero"),
])
def test_bad_options_stop_the_run_before_it_starts(clwhy, flags, cause):
    (clwhy.folder / "app").write_text("echo ran")
    (clwhy.folder / "app").chmod(0o755)
    done = clwhy("run", *flags, "--", "./app", expect=2)
    assert cause in done.stderr and done.stderr.count("\n") == 1
    assert done.stdout == ""
    assert clwhy.run("./app").stdout == "ran\n"


@pytest.mark.parametrize("command", ["recover", "symbolize"])
def test_a_file_that_is_no_trace_is_left_alone(clwhy, command):
    (clwhy.folder / "notes").write_text("not a trace at all, but long enough")
    assert "not a clwhy trace" in clwhy(command, "notes", expect=2).stderr
    assert (clwhy.folder / "notes").read_text() == "not a trace at all, but long enough"


def test_a_static_program_is_explained(clwhy):
    assert "statically linked" in clwhy.run(check_program("static_program")).stderr


def test_a_setuid_program_is_explained(clwhy):
    if os.getuid() != 0:
        pytest.skip("only root can give a file to another user")
    program = shutil.copy("/bin/true", clwhy.folder)
    os.chown(program, 65534, 65534)
    os.chmod(program, 0o4755)
    assert "setuid" in clwhy.run(program).stderr
