"""The launcher and the recorder, under Wine with Intel's runtime."""

import os
import random
import signal
import subprocess
import time

import pytest

from support.harness import findings, source_line
from support.wine import WINDOWS_TOOL, on_drive


def calls(report, name="clGetPlatformIDs"):
    return report["calls"].get(name, {"count": 0})["count"]


def quoted(program, words):
    return f'"{on_drive(program)}" {words}'


@pytest.mark.parametrize("way", ["linked", "loaded", "renamed"])
def test_each_way_to_opencl_is_seen_once(windows, programs, way):
    done = windows.run(*{"linked": [programs.linked, "launch"],
                         "loaded": [programs.loaded, "launch", "OpenCL.dll"],
                         "renamed": [programs.loaded, "launch", programs.renamed]}[way])
    assert done.stdout == "5\n"
    report = windows.report(done.trace)
    [kernel] = report["kernels"]
    assert report["complete"] and (kernel["launches"], kernel["timed_launches"]) == (5, 5)
    assert calls(report) == calls(report, "clCreateContext") == 1
    assert "counting" in windows.linux("report", done.trace).stdout


def test_a_plug_in_is_seen_each_time_it_loads_and_as_it_unloads(windows, programs):
    report = windows.diagnose(programs.loaded, "plug-in", programs.library, "kernel32.dll")
    assert report["complete"] and calls(report) == 4


def test_calls_before_the_recorder_make_the_trace_incomplete(windows, programs):
    command = [programs.with_library, "ask", "2", "OpenCL.dll"]
    assert windows.diagnose(*command)["complete"]
    early = windows.run(*command, env={"ASK_WHILE_LOADING": "1"})
    assert not windows.report(early.trace)["complete"]
    assert "while loading" in " ".join(windows.linux("report", early.trace).stdout.split())


def test_calls_after_the_loader_is_gone_are_one_finding(windows, programs):
    report = windows.diagnose(programs.loaded, "call-late", programs.late, "OpenCL.dll")
    [late] = findings(report, "call-failed")
    assert (late["evidence"]["cause"], late["evidence"]["consequence_count"]) == ("after-exit", 1)


def test_arguments_reach_the_program_as_they_were(windows, programs):
    words = ["", "two words", 'say "hi"', "C:\\dir\\", 'end\\"', "é 日本 🙂", "*", "%PATH%", "a&b|c^"]
    done = windows.run(programs.linked, "words", *words)
    assert done.stdout.splitlines() == [f"[{word}]" for word in words]


@pytest.mark.parametrize("status", [7, 0x1234_5678, 0xC000_0135])
def test_the_exit_status_is_whole(windows, programs, status):
    inner = quoted(WINDOWS_TOOL, "run -o t.clwhy -- " + quoted(programs.linked, f"exit {status}"))
    shown = windows.bare("wine", programs.linked, "status", inner, stdin=subprocess.DEVNULL).stdout
    assert int(shown) == status
    assert windows.report(windows.folder / "t.clwhy")["run"]["exit_status"] == status


def test_a_trace_is_named_after_the_program_and_replaces_only_when_asked(windows, programs):
    for _ in range(2):
        windows("run", programs.linked.with_suffix(""), "ask", "1")
    assert sorted(it.name for it in windows.folder.glob("*.clwhy")) == [
        "línked 日本.2.clwhy", "línked 日本.clwhy"]
    windows("run", "-o", "línked 日本.clwhy", programs.linked, "ask", "3")
    assert calls(windows.report(windows.folder / "línked 日本.clwhy")) == 3
    assert len(list(windows.folder.glob("*.clwhy*"))) == 2


def test_what_cannot_run_gets_a_reason(windows):
    assert "no such program" in windows("run", "--", "absent", expect=127).stderr
    (windows.folder / "notes.exe").write_text("text")
    assert "is no program" in windows("run", "--", "notes", expect=126).stderr
    assert not list(windows.folder.glob("*.clwhy"))


def test_a_name_is_looked_up_as_cmd_does(windows):
    (windows.folder / "hostname.bat").write_text("@echo ours\n")  # Windows has a hostname.exe
    assert windows("run", "--", "hostname").stdout == "ours\n"


def test_children_are_followed_through_a_shell(windows, programs):
    (windows.folder / "twice.bat").write_text("@%1 ask 2\n@%1 ask 3\n")
    line = f"cmd /c twice.bat {quoted(programs.linked, '')}"
    report = windows.diagnose(programs.linked, "start", line)
    assert report["complete"] and calls(report) == 6


def test_a_child_with_an_environment_of_its_own_is_followed_and_keeps_it(windows, programs):
    done = windows.run(programs.linked, "start-bare", quoted(programs.linked, "environment"))
    assert "[ONLY=this]" in done.stdout and "CLWHY" not in done.stdout
    assert calls(windows.report(done.trace)) == 2


def test_a_child_that_outlives_the_program_is_recorded(windows, programs):
    done = windows.run(programs.linked, "start-and-leave", quoted(programs.linked, "ask-late"))
    report = windows.report(done.trace)
    assert "Ctrl-C stops that" in done.stderr and report["complete"] and calls(report) == 4


def test_short_threads_give_their_chunks_back(windows, programs):
    report = windows.diagnose(programs.linked, "threads", flags=["--buffer", "16KiB"])
    assert report["complete"] and calls(report) == 120


def test_exit_ends_threads_that_are_within_the_recorder(windows, programs):
    done = windows.run(programs.linked, "exit-among-threads", programs.library, timeout=60)
    assert windows.report(done.trace)["run"]["exit_status"] == 0


def test_a_fault_that_is_survived_hides_no_call_and_gets_no_blame(windows, programs):
    report = windows.diagnose(programs.linked, "survive", expect=5)
    [crash] = findings(report, "crash")
    assert calls(report) == 7 and "outside any OpenCL call" in crash["headline"]


def test_a_crash_names_its_call(windows, programs):
    report = windows.diagnose(programs.linked, "crash", expect=5)  # Wine keeps the low byte
    [crash] = findings(report, "crash")
    assert "access violation (0xC0000005) during clGetPlatformIDs" in crash["headline"]
    assert "// crashes" in source_line(crash["site"])
    assert report["run"]["exit_status"] == 0xC000_0005


def test_terminated_programs_lose_no_record(windows, programs):
    chance = random.Random(17)
    for _ in range(int(os.environ.get("CLWHY_KILLS", 3))):
        report = windows.diagnose(programs.linked, "killed", "count", str(chance.randint(5, 40)),
                                  flags=["--buffer", chance.choice(["64KiB", "8MiB"])], expect=9)
        count = windows.folder / "count"
        finished = 1 + int.from_bytes(count.read_bytes() if count.exists() else b"", "little")
        assert calls(report) - finished in (0, 1) and report["complete"]
        count.unlink(missing_ok=True)


def start_hang(windows, programs):
    """Returns once the launcher has said that the call is stuck."""
    launcher = subprocess.Popen(
        ["wine", WINDOWS_TOOL, "run", "-o", "hang.clwhy", "--hang-after", "300ms", "--",
         on_drive(programs.linked), "hang"], cwd=windows.folder, env=windows.env, text=True,
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        start_new_session=True)
    assert any(line == "waiting\n" for line in launcher.stdout)
    time.sleep(1)
    assert any("blocked" in line for line in launcher.stdout)
    return launcher


def test_ctrl_c_ends_a_hang_and_keeps_its_cause(windows, programs):
    launcher = start_hang(windows, programs)
    os.killpg(launcher.pid, signal.SIGINT)
    launcher.communicate(timeout=120)
    [hang] = findings(windows.report(windows.folder / "hang.clwhy"), "hang")
    assert "// waits" in source_line(hang["site"]) and "user event" in hang["message"]


def test_a_killed_launcher_leaves_its_records_to_recover(windows, programs):
    launcher = start_hang(windows, programs)
    os.killpg(launcher.pid, signal.SIGKILL)
    launcher.communicate(timeout=120)
    assert "recovered" in windows("recover", "hang.clwhy").stdout
    assert calls(windows.report(windows.folder / "hang.clwhy"), "clWaitForEvents") == 1
