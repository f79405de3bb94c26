"""`clwhy check` on host programs, and what it says of itself."""

import sys
from pathlib import Path

import pytest

from check.test_check_kernels import LAUNCHER, checked
from support.harness import findings, source_line

SCRIPT = [sys.executable, Path(__file__).parent / "script.py"]
MARK = "kernel void mark(global const float* row, global float* mask) {\n" \
       "  size_t cell = get_global_id(0);\n  mask[cell] = row[3 * cell] > 100;\n}\n"


def errors_in(done):
    return [it for it in done.report["findings"] if it["severity"] == "error"]


@pytest.mark.parametrize("case, rule, text", [
    ("short_upload", "uninitialized-read", "2 * in["),
    ("short_map", "uninitialized-read", "2 * in["),
    ("copied_hole", "uninitialized-read", "2 * in["),
    ("sub_buffer", "never-written", "2 * in["),
    ("gated", "out-of-bounds", "kernel void number"),
    ("linked", "out-of-bounds", "out[plan.step]"),
    ("linked_statics", "out-of-bounds", "out[place("),
    ("header", "out-of-bounds", "out[i] = 1"),
    ("pointer_in_svm", "out-of-bounds", "holder->cells[i]"),
])
def test_a_fault_is_found_and_its_twin_is_clean(clwhy, case, rule, text):
    done = checked(clwhy, *SCRIPT, case)
    assert [it["rule"] for it in errors_in(done) if it["kernel_site"]] == [rule], done.stderr
    assert text in findings(done.report, rule)[0]["kernel_site"]["text"]
    assert done.returncode == 1
    done = checked(clwhy, *SCRIPT, case, "fixed")
    assert done.returncode == 0 and not findings(done.report, rule), done.stderr
    assert all(it["checked_launches"] == it["launches"] for it in done.report["check"]["kernels"])


def test_a_launch_that_is_too_short_shows_in_the_download(clwhy):
    [finding] = errors_in(checked(clwhy, *SCRIPT, "short_launch"))
    assert "enqueue_copy" in source_line(finding["site"])
    assert finding["evidence"]["offset_bytes"] == 384
    assert finding["evidence"]["unwritten_bytes"] == 16
    assert not findings(checked(clwhy, *SCRIPT, "short_launch", "fixed").report, finding["rule"])


def test_pinned_memory_is_no_download(clwhy):
    assert findings(checked(clwhy, *SCRIPT, "pinned").report, "uninitialized-read")
    assert not findings(checked(clwhy, *SCRIPT, "pinned", "fixed").report, "uninitialized-read")


def test_an_input_that_nothing_wrote_is_one_finding(clwhy, tmp_path):
    (tmp_path / "mark.cl").write_text(MARK)
    done = checked(clwhy, LAUNCHER, "mark.cl", "", 2, "mark 1000 0 empty:3000 out:1000")
    [finding] = [it for it in done.report["findings"] if it["severity"] != "note"]
    assert (finding["rule"], finding["severity"]) == ("never-written", "error")
    assert finding["kernel_site"]["line"] == 3


def test_a_computation_that_blows_up_is_one_finding(clwhy, tmp_path):
    (tmp_path / "grow.cl").write_text(
        "kernel void grow(global float* x) {\n  x[1] *= 1e15f;\n  x[0] *= 1e30f;\n}")
    done = checked(clwhy, LAUNCHER, "grow.cl", "", 4, "grow 1 1 float:2")
    [finding] = errors_in(done)
    assert finding["kernel_site"]["line"] == 3 and "1 other line" in " ".join(done.stderr.split())


def test_a_cached_binary_is_checked_again_and_holds_none_of_our_code(clwhy, tmp_path):
    for _ in range(2):
        [finding] = errors_in(checked(clwhy, *SCRIPT, "own_cache"))
        assert "kernel void number" in finding["kernel_site"]["text"]
    assert b"clwhy_" not in (tmp_path / "program.bin").read_bytes()
    clwhy.env["XDG_CACHE_HOME"] = str(tmp_path / "another-cache")
    done = checked(clwhy, *SCRIPT, "own_cache", "fixed")
    assert "source is not known" in done.report["check"]["not_checked"][0]


def test_a_kernel_without_a_twin_runs_as_it_is_and_there_is_no_all_clear(clwhy):
    clwhy.env["STATUS"] = "7"
    done = checked(clwhy, *SCRIPT, "program_variable")
    assert (done.stdout, done.returncode) == ("2\n", 7)
    assert not done.report["check"]["complete"]
    assert "Not checked:" in done.stderr and "`calls`" in done.stderr
    assert "No findings." not in done.stderr


@pytest.mark.parametrize("launch, cause, words", [
    ("mark 1001 0 float:3003 zero:1000", "buffer-or-launch-size", "4,004 bytes"),
    ("mark 1024 64 float:3072 zero:1000", "launch-rounded-up", "rounded up to 1,024"),
    ("mark 1000 0 float:3000 zero:250", "size-in-elements", "4,000 bytes"),
])
def test_an_overrun_names_its_likely_cause(clwhy, tmp_path, launch, cause, words):
    (tmp_path / "mark.cl").write_bytes(MARK.replace("\n", "\r\n").encode())
    done = checked(clwhy, LAUNCHER, "mark.cl", "", 3, launch)
    [finding] = errors_in(done)
    site = finding["kernel_site"]
    assert (Path(site["file"]).name, site["line"], site["column"]) == ("mark.cl", 3, 3)
    assert site["text"] == MARK.splitlines()[2]
    assert (finding["evidence"]["cause"], finding["count"]) == (cause, 3)
    assert words in finding["remedy"] and "3 |" in done.stderr
    assert "clEnqueueNDRangeKernel" in source_line(finding["site"])
    assert "row[3 * cell]" not in clwhy("report", "check.clwhy", "--json", "--no-source").stdout


def test_vectors_of_three_and_two_buffers_of_one_length_are_one_cause_each(clwhy, tmp_path):
    (tmp_path / "two.cl").write_text(
        "kernel void grow(global float3* at) { at[get_global_id(0)] *= 2; }\n"
        "kernel void shift(global const int* in, global int* out) {\n"
        "  out[get_global_id(0) + 3] = in[get_global_id(0) + 3];\n}")
    done = checked(clwhy, LAUNCHER, "two.cl", "", 1, "grow 16 0 float:48",
                   "shift 64 0 int:64 zero:64")
    assert [it["evidence"]["cause"] for it in errors_in(done)] == ["vector-of-three", "index"]


def test_an_overrun_in_a_loop_is_measured_to_its_end(clwhy, tmp_path):
    (tmp_path / "turn.cl").write_text(
        "kernel void turn(global const int* in, global int* out) {\n  int i = get_global_id(0);\n"
        "  for (int k = 0; k < 8; k++) out[60 * k + i] = in[8 * i + k];\n}")
    done = checked(clwhy, LAUNCHER, "turn.cl", "", 1, "turn 64 16 int:480 zero:480")
    [finding] = [it for it in errors_in(done) if it["rule"] == "out-of-bounds"]
    assert finding["evidence"]["needed_bytes"] == 64 * 8 * 4
    assert finding["evidence"]["cause"] == "launch-rounded-up"


def test_what_is_left_out_is_listed(clwhy, tmp_path):
    (tmp_path / "mark.cl").write_text(MARK.replace("= row", "= cell && row"))
    command = [LAUNCHER, "mark.cl", "", 1, "mark 1000 0 empty:3000 out:1000"]
    assert findings(checked(clwhy, *command).report, "uninitialized-read")
    for flags, words in [(["--only", "Bounds, races"], "--only left out"),
                         (["--kernel", "other"], "--kernel does not name it"),
                         (["--shadow-limit", "1KiB"], "too large for the shadow memory")]:
        done = checked(clwhy, *command, flags=flags)
        assert not findings(done.report, "uninitialized-read")
        assert any(words in gap for gap in done.report["check"]["not_checked"]), done.stderr
    assert "bounds" in clwhy("check", "--only", "bound", "--", "true", expect=2).stderr
    done = checked(clwhy, *command[:4], "mark 1000 0 float:3000 out:1000")
    assert done.report["check"]["complete"] and "No findings." in done.stderr
