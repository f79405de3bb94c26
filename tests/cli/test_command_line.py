"""What every command does with a request for help, and with input that it cannot use."""

import re
import shutil

import pytest

from support.harness import FIXTURES

SAMPLE = FIXTURES / "nvidia" / "five-kernels.clwhy"
READERS = [("report",), ("report", "--json"), ("explain", "spin"), ("sql", "select 1"),
           ("export", "--csv", "out.csv"), ("repro", "-o", "out.zip"), ("replay",)]


def refusal(clwhy, *arguments):
    done = clwhy(*arguments, expect=2)
    assert done.stdout == "" and done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def test_each_command_has_help_with_examples(clwhy):
    commands = re.findall(r"^  ([a-z]+)  ", clwhy("--help").stdout, re.MULTILINE)
    assert {"run", "report", "explain", "info", "repro", "replay", "tune", "diff", "export",
            "sql"} <= set(commands)
    for command in commands:
        options, examples = clwhy(command, "--help").stdout.split("Examples")
        assert f"clwhy {command}" in examples
        assert " " * 48 not in options, "a long option has squeezed the descriptions"


def test_a_mistyped_command_or_option_is_named(clwhy):
    assert "did you mean `report`" in refusal(clwhy, "reprot", SAMPLE)
    assert "--jsno" in refusal(clwhy, "report", SAMPLE, "--jsno")
    assert "sometimes" in refusal(clwhy, "run", "--timing=sometimes", "--", "true")


@pytest.mark.parametrize("reader", READERS, ids=" ".join)
def test_what_is_no_trace_gets_one_line(clwhy, reader):
    newer = bytearray(SAMPLE.read_bytes())
    newer[8] = 99
    files = {"is empty": b"", "not a clwhy trace": b"name,time\n" * 9, "newer clwhy": newer}
    for cause, content in files.items():
        (clwhy.folder / "file").write_bytes(content)
        assert cause in refusal(clwhy, reader[0], "file", *reader[1:])
    assert "No such file" in refusal(clwhy, reader[0], "missing", *reader[1:])
    assert "is a folder" in refusal(clwhy, reader[0], ".", *reader[1:])


def test_a_cut_trace_gives_what_is_readable(clwhy):
    whole = SAMPLE.read_bytes()
    (clwhy.folder / "cut").write_bytes(whole[:len(whole) // 2])
    report = clwhy.report("cut")
    assert not report["complete"] and "cut short" in report["missing"][0]
    assert report["calls"]["clGetPlatformIDs"]["count"] >= 1
    assert "incomplete" in clwhy("report", "cut").stdout


def test_the_next_command_can_be_typed_as_shown(clwhy):
    shutil.copy(SAMPLE, clwhy.folder / "l'été 2.clwhy")
    text = clwhy("report", "l'été 2.clwhy").stdout
    assert "\x1b" not in text
    words = re.search(r"Next: clwhy (.*)", text)[1]
    typed = clwhy.bare("sh", "-c", f"printf '%s\\n' {words}").stdout.splitlines()
    assert "Evidence:" in clwhy(*typed).stdout


def test_fail_on_trips_at_its_severity(clwhy):
    clwhy("report", SAMPLE, "--fail-on", "Warning", expect=1)
    clwhy("report", SAMPLE, "--fail-on", "error", expect=0)
