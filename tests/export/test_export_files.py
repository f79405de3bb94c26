"""What every written file has in common."""

import os

import pytest

from support.made_up import made_up

each_writer = pytest.mark.parametrize("command, option", [
    ("export", "--perfetto"), ("export", "--sqlite"), ("export", "--csv"), ("report", "--html")])


@each_writer
def test_the_file_is_private_and_replaces_an_earlier_one(clwhy, stall, command, option):
    output = clwhy.folder / "file:résumé 1"
    output.write_text("earlier")
    output.chmod(0o644)
    clwhy(command, stall, option, output.name)
    assert output.stat().st_mode & 0o777 == 0o600 and output.stat().st_size > 500
    assert sorted(os.listdir(clwhy.folder)) == [output.name, stall.name]


@each_writer
def test_no_trace_is_overwritten(clwhy, stall, command, option):
    other = made_up(clwhy.folder, "race")
    (clwhy.folder / "link").symlink_to(stall)
    before = stall.read_bytes(), other.read_bytes()
    for output in (stall, "link", other):
        assert "is a trace" in clwhy(command, stall, option, output, expect=2).stderr
    assert (stall.read_bytes(), other.read_bytes()) == before


@each_writer
def test_a_failure_names_its_cause_and_loses_nothing(clwhy, stall, command, option):
    assert "No such file" in clwhy(command, stall, option, "absent/out", expect=2).stderr
    assert "directory" in clwhy(command, stall, option, ".", expect=2).stderr
    (clwhy.folder / "out").write_text("earlier")
    assert "absent.clwhy" in clwhy(command, "absent.clwhy", option, "out", expect=2).stderr
    assert (clwhy.folder / "out").read_text() == "earlier"
    assert sorted(os.listdir(clwhy.folder)) == ["out", stall.name]


@each_writer
def test_a_truncated_trace_is_written_with_a_warning(clwhy, stall, command, option):
    stall.write_bytes(stall.read_bytes()[:-20])
    assert "incomplete" in clwhy(command, stall, option, "out").stderr


def test_standard_output(clwhy, stall):
    assert clwhy("export", stall, "--csv", "-").stdout.startswith("id,name,thread,")
    assert "regular file" in clwhy("export", stall, "--sqlite", "-", expect=2).stderr


@pytest.mark.parametrize("options, message", [
    ([], "name a format"),
    (["--csv", "a", "--sqlite", "a"], "two formats"),
    (["--sqlite", "a", "--table", "calls"], "--table goes with --csv"),
    (["--csv", "a", "--table", "call"], "calls"),
])
def test_options_that_make_no_sense(clwhy, stall, options, message):
    assert message in clwhy("export", stall, *options, expect=2).stderr
    assert os.listdir(clwhy.folder) == [stall.name]
