"""Suppressions and SARIF, on one checked run in a small repository."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from support.harness import FIXTURES, Clwhy, runtime_environment

APP = Path(__file__).with_name("app.py")
THEIRS = "// Theirs.\nkernel void theirs(global int* out) {\n  out[64] = 2; }\n"
OWN, VENDOR, REFUSED = "out-of-bounds own", "out-of-bounds theirs", "invalid-work-size"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    # Below a folder whose name a pattern must not match.
    root = tmp_path_factory.mktemp("ci") / "third_party/my repo"
    for folder in (".git", "vendor é", "build"):
        (root / folder).mkdir(parents=True)
    shutil.copy(APP, root)
    (root / "vendor é/theirs.cl").write_text(THEIRS)
    (root / "all.txt").write_text("file=app.py\nkernel=theirs")
    user = Clwhy(root, runtime_environment("oclgrind", root.parent))
    user.first = user("check", "-o", "t.clwhy", "--suppressions", "all.txt", sys.executable,
                      "app.py")
    return user


@pytest.fixture
def user(recorded):
    yield recorded
    (recorded.folder / ".clwhy-suppressions").unlink(missing_ok=True)


def suppress(user, text):
    (user.folder / ".clwhy-suppressions").write_bytes(text.encode())


def names(findings):
    return sorted({it["rule"] + (" " + it["kernels"][0] if it["kernel_site"] else "")
                   for it in findings if it["severity"] == "error"})


def line_of(text, last=False):
    return [i for i, line in enumerate(APP.read_text().splitlines(), 1) if text in line][-last]


def sarif(user, *arguments):
    (run,) = json.loads(user("report", *arguments, "--sarif", "-").stdout)["runs"]
    return run


def place(location):
    physical = location["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical["region"]["startLine"]


def test_check_passes_once_all_is_suppressed(user):
    said = " ".join(user.first.stderr.split())
    assert "Suppressed by all.txt: 3 findings" in said and "No other findings" in said
    assert names(user.report("t.clwhy")["findings"]) == [REFUSED, OWN, VENDOR]


@pytest.mark.parametrize("text, gone", [
    ("out-of-bounds", [OWN, VENDOR]),
    ("\ufeff# Why\r\n\r\n  RULE = Out-Of-Bounds\tKernel=the*  # theirs\r\n", [VENDOR]),
    ("race, invalid-*", [REFUSED]),
    ("kernel=own", [OWN]),  # the refused launch was of the other kernel too
    ("kernel=own\rkernel=theirs", [REFUSED, OWN, VENDOR]),
    ("file='vendor é'", [VENDOR]),
    ('* file=".\\vendor é\\"', [VENDOR]),
    ("file=*.cl", [VENDOR]),
    ("file=/**/theirs.cl", [VENDOR]),
    ("file=app.py", [REFUSED, OWN]),
    ("file=third_party\nfile=heirs.cl\nfile=./theirs.cl\nrace kernel=own\nkernel=Own", []),
])
def test_a_line_suppresses_what_it_names(user, text, gone):
    suppress(user, text)
    report = user.report("t.clwhy")
    assert names(report["suppressed_findings"]) == gone
    assert names(report["findings"]) == [it for it in (REFUSED, OWN, VENDOR) if it not in gone]
    assert report["suppressed"] == len(report["suppressed_findings"])


@pytest.mark.parametrize("text, message", [
    ("\nout-of-bound", ":2: there is no rule `out-of-bound`; did you mean `out-of-bounds`?"),
    ("race blur", "not `blur`"),
    ("file=vendor é", "needs quotation marks"),
    ("kernal=blur", "`kernal=` is none of"),
    ("kernel= file=a", "kernel= lacks a value"),
    ("leak file=vendor, kernel=fft", "only a space goes before it"),
    ("file='a", "is not closed"),
    ("r\0a\0", "UTF-16"),
    pytest.param("#" * (2 << 20), "1 MiB", id="large"),
])
def test_a_bad_file_stops_the_command_before_the_program_starts(user, text, message):
    suppress(user, text)
    done = user("run", "--", "echo", "started", expect=2)
    assert message in done.stderr and not done.stdout


def test_every_output_obeys(user):
    suppress(user, "out-of-bounds # not ours\ninvalid-work-size")
    below = Clwhy(user.folder / "build", user.env)
    count = "Suppressed by ../.clwhy-suppressions: 3 findings"
    trace = "../t.clwhy"
    assert count in below("report", trace, "--fail-on", "error").stdout
    assert count in below("report", trace, trace, "--fail-on", "error").stdout
    below("report", trace, "--fail-on", "error", "--no-suppressions", expect=1)
    assert "2 findings (out-of-bounds)" in below("explain", trace, "out-of-bounds").stdout
    assert "error" not in below("sql", trace, "select severity from findings").stdout
    reasons = [it["suppression"] for it in below.report(trace, trace)["suppressed_findings"]]
    assert {"file": "../.clwhy-suppressions", "line": 1, "reason": "not ours"} in reasons
    run = sarif(below, trace)
    assert run["properties"]["suppressed"] == 3
    assert "error" not in [it["level"] for it in run["results"]]


def test_a_long_run_keeps_its_numbers(user):
    trace, windows = FIXTURES / "nvidia/five-kernels.clwhy", {"CLWHY_WINDOW": "64"}
    rules = [it["rule"] for it in json.loads(
        user("report", trace, "--json", env=windows).stdout)["findings"]]
    suppress(user, rules[0])
    report = json.loads(user("report", trace, "--json", env=windows).stdout)
    assert report["windows"] > 1
    assert [it["rule"] for it in report["findings"]] == [it for it in rules if it != rules[0]]


def test_sarif_puts_each_finding_on_its_line(user):
    done = Clwhy(user.folder / "build", user.env)(
        "report", "../t.clwhy", "--sarif", "out.sarif", "--fail-on", "error", expect=1)
    assert "out-of-bounds" in done.stdout
    log = json.loads((user.folder / "build/out.sarif").read_text())
    assert log["version"] == "2.1.0" and "sarif-schema-2.1.0" in log["$schema"]
    (run,) = log["runs"]
    errors = [it for it in run["results"] if it["level"] == "error"]
    launch = ("app.py", line_of("# launches"))
    assert {(it["ruleId"], place(it["locations"][0]), *map(place, it.get("relatedLocations", [])))
            for it in errors} == {
        ("out-of-bounds", ("app.py", line_of("+ 1] = 1", last=True)), launch),
        ("out-of-bounds", ("vendor%20%C3%A9/theirs.cl", 3), launch),
        (REFUSED, ("app.py", line_of("# is refused")))}
    assert run["originalUriBaseIds"]["%SRCROOT%"]["uri"] == user.folder.as_uri() + "/"
    for result in run["results"]:
        rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
        assert rule["id"] == result["ruleId"] and "Fix: " in result["message"]["text"]
        for key in ("shortDescription", "fullDescription"):
            assert 0 < len(rule[key]["text"]) <= 1024
        explained = json.loads(user("explain", rule["id"], "--json").stdout)
        assert rule["help"]["text"] == explained["text"]
    assert "out[" not in json.dumps(sarif(user, "t.clwhy", "--no-source")["results"])


def test_sarif_in_another_checkout_with_lines_added(user, tmp_path):
    def own_fault(run):
        return next(it for it in run["results"] if it["properties"]["kernels"] == ["own"])

    (tmp_path / "app.py").write_bytes(b"# New\r\n" + APP.read_bytes().replace(b"\n", b"\r\n"))
    before = own_fault(sarif(user, "t.clwhy"))
    after = own_fault(sarif(user, "t.clwhy", "--source-root", tmp_path))
    assert place(after["locations"][0]) == ("app.py", place(before["locations"][0])[1] + 1)
    assert after["partialFingerprints"] == before["partialFingerprints"]
    results = sarif(user, "t.clwhy")["results"]
    assert len({it["partialFingerprints"]["clwhyFinding/v1"] for it in results}) == len(results)


def test_sarif_gives_every_result_a_file(user):
    results = sarif(user, *sorted((FIXTURES / "nvidia/mistakes").glob("*.clwhy"))[:8])["results"]
    assert results and all(place(it["locations"][0])[0] for it in results)
