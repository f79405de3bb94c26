"""`run --adb` against scripted_adb.py. The board's launcher stands in for the Android build."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.harness import BUILD, TOOL, findings, source_line

HOME = "/data/local/tmp"
WAITER = ["./opener", "./libGLES_mali.so", "wait"]


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


class Phone:
    def __init__(self, clwhy, folder, programs):
        self.clwhy, self.folder, self.home = clwhy, folder, folder / "tmp"
        self.home.mkdir()
        adb = Path(__file__).with_name("scripted_adb.py")
        script(folder / "sdk/platform-tools/adb", f'exec {sys.executable} -IS {adb} "$@"')
        self.describe("arm64-v8a", 34)
        self.plug(serial1="device")
        for name in ("linked", "opener", "libGLES_mali.so"):
            shutil.copy(programs / name, self.home)
        for place, file in (("bin/clwhy", "bin/clwhy-board"),
                            ("lib/clwhy/libclwhy-recorder.so", "lib/libclwhy-recorder.so")):
            (link := folder / "builds/arm64-v8a" / place).parent.mkdir(parents=True)
            link.symlink_to(BUILD / file)
        clwhy.env = {**clwhy.env, "PHONE": str(folder), "CLWHY_ANDROID": str(folder / "builds"),
                     "PATH": f"{folder}/sdk/platform-tools:/usr/bin:/bin", "ANDROID_SERIAL": "",
                     "ANDROID_HOME": "", "ANDROID_SDK_ROOT": ""}

    def describe(self, abi, api):
        script(self.folder / "bin/getprop", f"case $1 in *.abi) echo {abi};; *) echo {api};; esac")

    def plug(self, **devices):
        (self.folder / "devices").write_text("".join(f"{a}\t{b}\n" for a, b in devices.items()))

    def log(self):
        return (self.folder / "log").read_text().splitlines()

    def runs(self):
        return list(self.home.glob(".clwhy/runs/*"))

    def run(self, *command, flags=("--adb",), **options):
        return self.clwhy("run", *flags, "--", *command, **{"input": "", "timeout": 60, **options})

    def start(self, *command):
        """Returns once the program has printed a line."""
        tool = subprocess.Popen(
            [TOOL, "run", "--adb", "--", *command], cwd=self.clwhy.folder, env=self.clwhy.env,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
            start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        assert tool.stdout.readline()
        return tool


@pytest.fixture
def phone(clwhy, tmp_path_factory, on_glibc):
    return Phone(clwhy, tmp_path_factory.mktemp("phone"), on_glibc)


def failing_line(clwhy, trace):
    site = findings(clwhy.report(trace), "invalid-work-size")[0]["site"]
    return source_line(site) if site["line"] else ""


def test_a_stripped_program_gets_its_lines_from_the_local_build(clwhy, phone, on_glibc):
    clwhy.bare("strip", phone.home / "linked", check=True)
    (clwhy.folder / "build").mkdir()
    shutil.copy(on_glibc / "linked", clwhy.folder / "build")
    done = phone.run(f"{HOME}/linked", 256)
    assert done.stdout == "-54\n0\n"
    assert "invalid-work-size" in done.stderr and "vector_app.c:29" in done.stderr
    assert "clwhy run --adb --capture -o TRACE -- " in done.stderr
    assert sorted(os.listdir(clwhy.folder)) == ["build", "linked.clwhy"] and not phone.runs()
    assert (clwhy.folder / "linked.clwhy").stat().st_mode & 0o777 == 0o600
    shutil.rmtree(clwhy.folder / "build")
    assert "&asked" in failing_line(clwhy, "linked.clwhy")

    phone.run("./linked", 256, flags=["--adb", "-o", "linked.clwhy", "--timing", "OFF",
                                      "--sysroot", on_glibc])
    assert clwhy.report("linked.clwhy")["kernels"][0]["timed_launches"] == 0
    assert "&asked" in failing_line(clwhy, "linked.clwhy")
    assert phone.log().count("serial1 push") == 2  # only the first time


def test_a_program_without_a_build_id_is_not_taken_for_its_namesake(clwhy, phone, on_glibc):
    for source, target in (("linked", phone.home / "app"), ("opener", "app")):
        clwhy.bare("objcopy", "-R", ".note.gnu.build-id", on_glibc / source, target, check=True)
    phone.run("./app", 256)
    assert "&asked" in failing_line(clwhy, "app.clwhy")
    assert phone.log().count("serial1 pull") == 2


def test_arguments_streams_and_the_status_pass_through(clwhy, phone):
    words = ["", "a  b", "it's", '"$(touch x)"', "`id`;*", "\\n\n", "é&|", "--", "-o", "~", "#"]
    script(phone.home / "my app's", 'printf "[%s]" "$@"; cat; echo oops >&2; exit 255')
    done = phone.run("./my app's", *words, input="typed", expect=255)
    assert done.stdout == "".join(f"[{word}]" for word in words) + "typed"
    assert done.stderr.startswith("oops\n") and "connection" not in done.stderr
    # This machine's OpenCL says nothing about the phone's.
    assert "info` shows" in " ".join(done.stderr.split()) and "Portable" not in done.stderr
    assert (clwhy.folder / "my app's.clwhy").exists()


def test_a_missing_program_leaves_the_old_trace(clwhy, phone):
    (clwhy.folder / "t").write_text("old")
    done = phone.run("./none", flags=["--adb", "-o", "t"], expect=127)
    assert "the phone has no such program" in done.stderr and done.stderr.count("\n") == 1
    assert [(it.name, it.read_text()) for it in clwhy.folder.iterdir()] == [("t", "old")]


def test_ctrl_c_reaches_the_program_and_keeps_the_trace(clwhy, phone):
    tool = phone.start(*WAITER)
    os.killpg(tool.pid, signal.SIGINT)
    errors = tool.communicate(timeout=60)[1]
    assert tool.returncode == -signal.SIGINT
    assert "SIGINT" in errors and "invalid-work-size" in errors and "connection" not in errors
    assert not phone.runs()


def test_the_trace_of_a_lost_connection_is_fetched_later(clwhy, phone):
    tool = phone.start(*WAITER)
    phone.plug()
    errors = tool.communicate(timeout=60)[1]
    assert tool.returncode == 2 and not os.listdir(clwhy.folder)
    assert "connection to serial1 was lost" in errors and "clwhy recover --adb=serial1" in errors
    phone.plug(serial1="device", other="device")
    assert "opener.clwhy: fetched" in clwhy("recover", "--adb=serial1").stdout
    assert "SIGHUP" in clwhy("report", "opener.clwhy").stdout
    assert "&global" in failing_line(clwhy, "opener.clwhy")
    assert "no trace was left" in clwhy("recover", "--adb=serial1").stdout


def test_a_connection_that_is_lost_while_copying(clwhy, phone):
    done = phone.run("./linked", 256, env={"UNPLUG_AT": "pull"}, expect=2)
    assert "was lost. The trace stays on the phone" in done.stderr
    assert not os.listdir(clwhy.folder) and len(phone.runs()) == 1


def test_the_records_of_a_killed_launcher_are_kept(clwhy, phone):
    tool = phone.start(*WAITER)
    while not (launcher := (phone.runs()[0] / "launcher").read_text()):
        time.sleep(0.01)
    os.killpg(int(launcher), signal.SIGKILL)
    errors = tool.communicate(timeout=60)[1]
    assert tool.returncode == 2 and "was killed" in errors and "invalid-work-size" in errors


@pytest.mark.parametrize("flag, variable, chosen", [
    ("--adb=b", "a", "b"), ("--adb", "b", "b"), ("--adb=host", "", "host:5555")])
def test_choosing_a_device(clwhy, phone, flag, variable, chosen):
    phone.plug(a="device", b="device", **{"host:5555": "device"})
    clwhy("recover", flag, env={"ANDROID_SERIAL": variable, "PATH": "/none",
                                "ANDROID_HOME": str(phone.folder / "sdk")})
    assert phone.log()[-1] == f"{chosen} shell"


def test_each_obstacle_gets_one_clear_line(clwhy, phone):
    def refuses(cause, *flags, word="1", **env):
        errors = phone.run("./linked", word, flags=flags or ["--adb"], env=env, expect=2).stderr
        assert cause in errors and errors.count("\n") == 1
        assert not os.listdir(clwhy.folder)

    refuses("needs `adb`", PATH="/none")
    refuses("scripts/build-android arm64-v8a", CLWHY_ANDROID="/none")
    refuses("no device `x`, only serial1", "--adb=x")
    refuses("equals sign: --adb=serial1", "--adb", "serial1")
    refuses("does not go with --adb", "--adb", "--keep-last", "1s")
    refuses("--delay takes", "--adb", "--delay", "soon")
    refuses("is for --adb", "--sysroot", ".")
    refuses("up to 60000 bytes", word="x" * 70_000)
    for abi, api, cause in (("arm64-v8a", 27, "Android 9"), ("armeabi-v7a", 30, "is armeabi-v7a")):
        phone.describe(abi, api)
        refuses(cause)
    for devices, cause in (({}, "adb sees no device"),
                           ({"a": "device", "b": "offline"}, "several devices: a and b (offline)"),
                           ({"a": "unauthorized"}, "Allow USB debugging"),
                           ({"a": "offline"}, "is offline"), ({"a": "recovery"}, "`recovery`"),
                           ({"a": "no permissions (user is not in the plugdev group)"}, "udev")):
        phone.plug(**devices)
        refuses(cause)
