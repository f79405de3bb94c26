"""Recording destroys no file, leaks no secret, and leaves the shell and terminal as they were."""

import os
import signal
import subprocess

import pytest
from support.digest import EMITTER, Digest
from support.harness import BUILD, TOOL, check_program

LAUNCHERS = [TOOL, BUILD / "bin" / "clwhy-board"]
each_launcher = pytest.mark.parametrize("launcher", LAUNCHERS, ids=["desktop", "board"])


@each_launcher
@pytest.mark.parametrize("program, output", [
    ("echo started; exec sleep 100", b"started\n"),
    ("trap 'exit 130' INT; echo started; while :; do sleep 0.1; done", b"started\nwent on\n")])
def test_ctrl_c_stops_a_script_just_if_it_would_without_clwhy(clwhy, launcher, program, output):
    shell = subprocess.Popen(
        ["bash", "-c", '"$0" run -o t -- sh -c "$1"; echo went on', launcher, program],
        cwd=clwhy.folder, env=clwhy.env, stdout=subprocess.PIPE, start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    first = shell.stdout.readline()
    os.killpg(shell.pid, signal.SIGINT)
    assert first + shell.communicate(timeout=100)[0] == output
    assert len(Digest(clwhy.folder / "t").ends) == 1


@pytest.fixture
def old(clwhy):
    """Checks that t.clwhy, an earlier trace, is unchanged in the end."""
    trace = clwhy.folder / "t.clwhy"
    clwhy("run", "-o", trace, "--", EMITTER, "emit", 7)
    before = trace.read_bytes()
    yield trace
    assert trace.read_bytes() == before


@pytest.mark.parametrize("content", [b"#!/no/python\n", b"\x7fELF\0\0\0", b"#!/bin/sh\n./typo\n"])
def test_a_program_that_never_starts_leaves_the_old_trace(clwhy, old, content):
    (clwhy.folder / "app").write_bytes(content)
    (clwhy.folder / "app").chmod(0o755)
    assert clwhy("run", "-o", old, "--", "./app", expect=None).returncode in (126, 127)
    assert sorted(os.listdir(clwhy.folder)) == ["app", "t.clwhy"]


@pytest.mark.parametrize("command", [["cat", "./t.clwhy"], ["dd", "if=t.clwhy"], ["cat", "link"],
                                     ["sh", "-c", "wc <t.clwhy"]])
def test_a_file_that_the_command_names_is_not_replaced(clwhy, old, command):
    os.link(old, clwhy.folder / "link")
    assert "would be lost" in clwhy("run", "-o", old, "--", *command, expect=2).stderr


def test_standard_input_is_not_replaced(clwhy, old):
    with open(old, "rb") as stdin:
        assert "would be lost" in clwhy("run", "-o", old, "--", "wc", stdin=stdin, expect=2).stderr


def test_a_trace_that_the_program_reads_unannounced_is_kept(clwhy, old):
    done = clwhy("run", "-o", old, "--", "sh", "-c", f"cat t.cl* >copy; '{EMITTER}' emit 2")
    assert (clwhy.folder / "copy").read_bytes() == old.read_bytes()
    assert "t.new.clwhy" in done.stderr
    assert Digest(clwhy.folder / "t.new.clwhy").records == 2


def test_other_input_is_kept_however_late_it_is_read(clwhy):
    (clwhy.folder / "data").write_text("precious")
    done = clwhy("run", "-o", "data", "--", "sh", "-c", f"'{EMITTER}' emit 2 sleep 300; cat d??a")
    assert done.stdout == (clwhy.folder / "data").read_text() == "precious"


def test_an_old_trace_is_replaced_through_a_link(clwhy):
    (clwhy.folder / "link").symlink_to("t.clwhy")
    for count in (1, 2):
        clwhy("run", "-o", "link", "--", EMITTER, "emit", count)
        assert Digest(clwhy.folder / "t.clwhy").records == count
    assert sorted(os.listdir(clwhy.folder)) == ["link", "t.clwhy"]


SECRET_VARIABLES = {"GPU_password": "hunter2", "CL_AUTH": "hunter2", "POCL_OTHER": "hunter2",
                    "OPENCL_VENDOR_PATH": "https://ann:hunter2@example.org/x"}
SECRET_WORDS = ["--token", "hunter2", "--password=hunter2", "Authorization: Bearer hunter2", "kept"]


def test_no_secret_is_written_to_a_trace(clwhy):
    """These traces are not compressed, so their bytes tell."""
    family = check_program("family")
    script = f"API_KEY=hunter2 '{family}' call \"$@\" --secret 'hunter2'"
    clwhy.bare(LAUNCHERS[1], "run", "-o", "launched.clwhy", "--", "sh", "-c", script, "sh",
               *SECRET_WORDS, env=SECRET_VARIABLES)
    clwhy.bare(family, "call", *SECRET_WORDS, env={
        **SECRET_VARIABLES, "CLWHY_OUTPUT": "own.clwhy",
        "LD_PRELOAD": str(BUILD / "lib" / "libclwhy-recorder.so")})
    for name in ("launched.clwhy", "own.clwhy"):
        content = (clwhy.folder / name).read_bytes()
        assert b"hunter2" not in content
        assert b"call\0--token\0***\0--password=***\0Authorization: ***\0kept" in content
        assert b"https://***@example.org/x" in content


@each_launcher
def test_info_shows_no_secret_and_no_control_character(clwhy, launcher):
    text = clwhy.bare(launcher, "info", env={**SECRET_VARIABLES, "POCL_DEBUG": "\x1b[2J"}).stdout
    assert "hunter2" not in text
    assert "POCL_DEBUG=\\x1b[2J" in text


@each_launcher
@pytest.mark.parametrize("words", [
    ["run", "--", "\x1b[2J"], ["run", "-o", "\x1b[2J\a", "--", check_program("family"), "call"],
    ["run", "--delay", "\x1b[2J", "--", "true"], ["recover", "\x1b[2J"], ["\x1b[2J"]])
def test_no_control_character_is_printed(clwhy, launcher, words):
    done = clwhy.bare(launcher, *words)
    assert "\\x1b[2J" in done.stderr
    assert not set(done.stdout + done.stderr) & set("\x1b\a")
