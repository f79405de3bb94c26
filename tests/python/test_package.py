"""clwhy.phase, clwhy.load and python -m clwhy."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from support.harness import FIXTURES, ROOT, TOOL

PHASES = Path(__file__).with_name("phases.py")
FIVE_KERNELS = FIXTURES / "nvidia/five-kernels.clwhy"


@pytest.fixture
def package(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(ROOT / "python")
    monkeypatch.setenv("CLWHY_TOOL", str(TOOL))
    monkeypatch.chdir(tmp_path)
    return __import__("clwhy")


def test_phases_cost_nothing_unrecorded(user):
    done = user.bare(sys.executable, PHASES)
    assert done.stdout == "untouched\n", done.stderr


def test_phases(user, package):
    done = user.run(sys.executable, PHASES)
    assert done.stdout == "wrapped\n", done.stderr
    ranges = package.load(done.trace).table("ranges")

    def named(name):
        return [it for it in ranges if it["name"] == name]

    assert named("é \\0 \\udcff") and [it["depth"] for it in named("bare")] == [1, 2]
    # One for each step, so the time in which they are suspended is not theirs.
    first, second, _, _ = named("generator")
    assert second["begin_ns"] - first["end_ns"] >= 50e6
    first, second, _, _ = named("coroutine")
    assert second["begin_ns"] - first["end_ns"] >= 49e6
    assert named("stream") and {it["depth"] for it in named("main") + named("thread")} == {0}
    assert named("second")[-1]["end_ns"] >= named("first")[0]["end_ns"]
    assert [it["depth"] for it in named("second")] == [1, 0]


def test_load_agrees_with_the_command(user, package):
    trace, report = package.load(FIVE_KERNELS), user.report(FIVE_KERNELS)
    assert trace.complete and [it.launches for it in trace.kernels] == [13, 2]
    assert [(it.rule, it.site.line, it.cost_ns) for it in trace.findings] == [
        (it["rule"], it["site"]["line"], it["cost_ns"]) for it in report["findings"]] != []
    assert [vars(it) for it in trace.kernels] == trace.table("Kernels")
    query = "select name, name, line from calls where duration_ns > {} order by id"
    assert trace.sql(query.format("?"), 10000) == json.loads(
        user("sql", FIVE_KERNELS, query.format(10000), "--json").stdout) != []
    first = trace.findings[0]
    assert f"{first.site.file}:{first.site.line}" in str(first) and "Fix: " in str(first)
    end = trace.table("calls")[10]["end_ns"] + 1
    assert len(package.load(FIVE_KERNELS, end=end / 1e9).table("calls")) < len(trace.table("calls"))
    untimed = package.load(FIXTURES / "nvidia/five-kernels-untimed.clwhy").kernels[0]
    assert untimed.launches and untimed.median_ns is None


def test_tables_go_into_pandas(package):
    pandas = pytest.importorskip("pandas", reason="scripts/setup test installs pandas")
    trace = package.load(FIVE_KERNELS)
    calls = trace.frame("calls")
    assert calls.device_ns.dtype == "Int64" and calls.device_ns.isna().any()
    by_kernel = calls.groupby("kernel").device_ns.sum().to_dict()
    assert by_kernel == pandas.DataFrame(trace.kernels).set_index("name").total_ns.to_dict()
    assert list(pandas.DataFrame(trace.findings).rule) == list(trace.frame("findings").rule)
    assert list(trace.frame("select * from calls where id < ?", 0)) == list(calls)


def test_load_obeys_suppressions(package):
    rule = package.load(FIVE_KERNELS).findings[0].rule
    Path(".clwhy-suppressions").write_text(rule)
    trace = package.load(FIVE_KERNELS)
    assert {it.rule for it in trace.suppressed} == {rule}
    assert rule not in [it.rule for it in trace.findings] + [
        it["rule"] for it in trace.table("findings")]
    assert not package.load(FIVE_KERNELS, suppressions=False).suppressed


def test_errors_name_their_cause(package):
    with pytest.raises(package.Error, match="cannot open .*-x.clwhy"):
        package.load("-x.clwhy")
    shutil.copy(FIVE_KERNELS, "a.clwhy")
    trace, stale = package.load("a.clwhy"), package.load("a.clwhy")
    with pytest.raises(package.Error, match="no table `call`; there are calls, "):
        trace.table("call")
    with pytest.raises(package.Error, match="readonly"):
        trace.sql("delete from calls")
    shutil.copy(FIXTURES / "nvidia/control.clwhy", "a.clwhy")
    with pytest.raises(package.Error, match="replaced"):
        stale.table("calls")


def test_python_m_clwhy(user):
    done = user.bare(sys.executable, "-m", "clwhy", "run", "--", "sh", "-c", "cat; exit 3",
                     input="typed")
    assert (done.returncode, done.stdout) == (3, "typed")
