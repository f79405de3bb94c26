"""No command passes over what a trace lacks, destroys a file, or leaks."""

import base64
import json
import re
import stat
import zipfile
import zlib

import pytest

from support.harness import FIXTURES
from support.made_up import made_up
from support.reproducers import record_case

SAMPLE = FIXTURES / "nvidia" / "five-kernels.clwhy"
WRITERS = [("repro", "-o"), ("report", "--html"), ("export", "--csv"), ("export", "--sqlite"),
           ("export", "--perfetto")]


def page_data(path):
    packed = re.search(r'id="pack"[^>]*>([^<]*)', path.read_text())[1]
    return zlib.decompress(base64.b64decode(packed + "=="))


@pytest.fixture
def cut(clwhy):
    """A whole trace, and the same without its last quarter."""
    whole = record_case(clwhy, "repeats")
    (clwhy.folder / "cut").write_bytes(whole.read_bytes()[:whole.stat().st_size * 3 // 4])
    return whole


def test_gates_fail_on_an_incomplete_trace(clwhy, cut):
    for flags in ((), ("--json",), ("--html", "page.html"), (cut,)):
        clwhy("report", cut, *flags, "--fail-on", "error")
        done = clwhy("report", "cut", *flags, "--fail-on", "error", expect=1)
        assert "--fail-on cannot pass" in done.stderr
    clwhy("diff", cut, cut, "--fail-above", "10%")
    for pair in ((cut, "cut"), ("cut", cut), ("cut", "cut")):
        said = clwhy("diff", *pair, "--fail-above", "10%", expect=1).stdout
        assert "No verdict" in said and not re.search("faster|slower|No regression", said)
        diff = json.loads(clwhy("diff", *pair, "--json").stdout)
        assert not diff["complete"] and not diff["regression"]
        assert {(row["verdict"], row["change"]) for row in diff["calls"]} == {("unknown", None)}


def test_every_reader_says_that_a_trace_is_incomplete(clwhy):
    whole = record_case(clwhy, "chains")
    (clwhy.folder / "cut").write_bytes(whole.read_bytes()[:-1])
    tune = ("tune", "last", "--no-roofline", "--time", "1ms")
    for command, *rest in [
            ("report",), ("report", "--html", "out"), ("report", whole), ("explain", "last"),
            ("report", whole, "--html", "out"), ("diff", whole), ("sql", "select 1"), ("replay",),
            ("export", "--perfetto", "out"), ("repro", "-o", "out"), tune]:
        done = clwhy(command, "cut", *rest, expect=int(command == "replay"))
        assert "ncomplete" in done.stdout + done.stderr, (command, rest)
    for command, *rest in [("report",), ("report", whole), ("explain", "last"), ("explain", "race"),
                           ("diff", whole), tune]:
        done = clwhy(command, "cut", *rest, "--json")
        assert json.loads(done.stdout)["complete"] is False, (command, rest)
        assert "incomplete" in done.stderr


@pytest.mark.parametrize("command, option", WRITERS)
def test_outputs_are_private_and_destroy_nothing(clwhy, command, option):
    other, old, junk = (clwhy.folder / name for name in ("other.clwhy", "old", "junk"))
    other.write_bytes(SAMPLE.read_bytes())
    old.write_text("earlier")
    junk.write_text("no trace")
    assert "is a trace" in clwhy(command, SAMPLE, option, other, expect=2).stderr
    assert "is an input" in clwhy(command, junk, option, junk, expect=2).stderr
    clwhy(command, junk, option, old, expect=2)
    assert other.read_bytes() == SAMPLE.read_bytes() and old.read_text() == "earlier"
    assert len(list(clwhy.folder.iterdir())) == 3
    clwhy(command, SAMPLE, option, old)
    assert stat.S_IMODE(old.stat().st_mode) == 0o600


def test_a_failing_format_leaves_the_others_files(clwhy):
    (clwhy.folder / "old.csv").write_text("earlier")
    clwhy("export", SAMPLE, "--csv", "old.csv", "--perfetto", "/dev/full", expect=2)
    assert (clwhy.folder / "old.csv").read_text() == "earlier"
    done = clwhy("export", SAMPLE, "--csv", "new", "--sqlite", "./new", expect=2)
    assert "two formats" in done.stderr


def test_no_source_leaves_out_all_code(clwhy):
    trace = record_case(clwhy, "own-code")

    def reports(*flags):
        for traces in ((trace,), (trace, trace)):
            yield clwhy("report", *traces, *flags).stdout
            yield clwhy("report", *traces, "--json", *flags).stdout
            clwhy("report", *traces, "--html", "page.html", *flags)
            yield page_data(clwhy.folder / "page.html").decode(errors="replace")

    assert all("marker" in report for report in reports())
    for report in reports("--no-source"):
        assert "marker" not in report and "build-failed" in report


def test_secrets_of_older_traces_are_masked(clwhy):
    trace = made_up(clwhy.folder, "odd-names")
    clwhy("report", trace, "--html", "page.html")
    clwhy("export", trace, "--sqlite", "out.db")
    clwhy("repro", trace, "-o", "out.zip")
    with zipfile.ZipFile(clwhy.folder / "out.zip") as archive:
        readme = archive.read("README.md")
    for output in (clwhy("report", trace).stdout.encode(), page_data(clwhy.folder / "page.html"),
                   clwhy("report", trace, "--json").stdout.encode(), readme,
                   (clwhy.folder / "out.db").read_bytes()):
        assert b"hunter2" not in output and b"--token" in output and b"POCL_DEBUG=all" in output


def test_control_characters_are_never_printed(clwhy):
    trace = record_case(clwhy, "escapes").rename(clwhy.folder / "\x1b[2J.clwhy")
    cell = "select *, char(27, 155, 127) from findings"
    for command, *rest in [
            ("report",), ("report", "--json"), ("report", trace), ("diff", SAMPLE), ("replay",),
            ("replay", "--emulate"), ("explain", "build-failed"), ("explain", "\x1b[2J"),
            ("sql", cell), ("sql", cell, "--csv"), ("sql", cell, "--json"),
            ("export", "--csv", "-", "--table", "findings"), ("repro", "-o", "\x1b[2J.zip")]:
        done = clwhy(command, trace, *rest, expect=None)
        assert re.search(r"\\x1b|\\u001b", done.stdout + done.stderr), (command, rest)
        assert not re.search("[\x1b\x7f\x9b]", done.stdout + done.stderr), (command, rest)
