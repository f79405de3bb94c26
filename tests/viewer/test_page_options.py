"""What `clwhy report --html` accepts and refuses."""

import pytest

from support.made_up import made_up


@pytest.mark.parametrize("options, message", [
    (["--html", "a.html", "--json"], "choose one"),
    (["--max-spans", "5000"], "goes with --html"),
    (["--html", "a.html", "--max-spans", "many"], "`many`"),
    (["--html", "a.html", "--tuning", "absent.json"], "cannot read absent.json"),
])
def test_options_that_make_no_sense(clwhy, options, message):
    assert message in clwhy("report", made_up(clwhy.folder, "stall"), *options, expect=2).stderr
    assert not (clwhy.folder / "a.html").exists()


@pytest.mark.parametrize("text, message", [
    ("", "not JSON"),
    ("[" * 100, "nests too deeply"),
    ('{"schema": 1}', "lacks `kernel`"),
    ('{"kernel": "other", "speedup": 1}', "not in this trace"),
    ('{"kernel": "blur", "speedup": "fast"}', "must be number"),
    ('{"schema": 2, "kernel": "blur", "speedup": 1}', "newer version"),
])
def test_a_bad_tuning_file_is_named(clwhy, text, message):
    (clwhy.folder / "t.json").write_text(text)
    trace = made_up(clwhy.folder, "stall")
    error = clwhy("report", trace, "--html", "a.html", "--tuning", "t.json", expect=2).stderr
    assert "t.json" in error and message in error


def test_fail_on_counts_every_trace(clwhy):
    good, bad = made_up(clwhy.folder, "tasks"), made_up(clwhy.folder, "stall")
    for traces, status in ([good], 0), ([bad], 1), ([good, bad], 1):
        clwhy("report", *traces, "--html", "a.html", "--fail-on", "error", expect=status)
        (clwhy.folder / "a.html").unlink()


def test_the_page_counts_what_is_suppressed(clwhy, show):
    (clwhy.folder / "all.txt").write_text("*")
    page = show(made_up(clwhy.folder, "stall"), "--suppressions", "all.txt")
    text = page.evaluate("document.querySelector('.findings').textContent")
    assert "Suppressed by all.txt: " in text and "No other findings." in text
