"""--from and --to, and what reaches a finding anywhere in a long run."""

import json
from collections import Counter

import pytest

from long_runs import STEADY, calls_in, failures, report, windows_of
from support.harness import Clwhy, runtime_environment

LONG = windows_of(4000)


@pytest.fixture(scope="module")
def run(tmp_path_factory, kernel_cache):
    tool = Clwhy(tmp_path_factory.mktemp("parts"), runtime_environment("pocl", kernel_cache))
    done = tool.run(STEADY, 400, flags=["--timing=all"], env=LONG)
    done.whole = report(tool, done.trace)
    early, late = (failures(done.whole)[it]["at_ns"] for it in ("early", "late"))
    done.middle_ns = (early + late) // 2
    done.middle = f"{done.middle_ns}ns"
    return done


def test_the_summary_names_the_last_failure_with_its_line(run):
    assert f"steady.c:{failures(run.whole)['late']['site']['line']}" in run.stderr
    assert "4,000 launches, all timed" in run.stderr and "part.html" in run.stderr


def test_stored_checkpoints_give_the_same_report(clwhy, run):
    merged = report(clwhy, run.trace, env=LONG)
    assert merged["windows"] > 3 and merged["calls"] == run.whole["calls"]
    assert failures(merged) == failures(run.whole)


@pytest.mark.parametrize("env", [None, LONG])
def test_two_parts_add_up_to_the_run(clwhy, run, env):
    first = report(clwhy, run.trace, "--to", run.middle, env=env)
    second = report(clwhy, run.trace, "--from", run.middle, env=env)
    assert Counter(calls_in(first)) + Counter(calls_in(second)) == calls_in(run.whole)
    assert (first["run"]["wall_ns"], second["run"]["from_ns"]) == (run.middle_ns, run.middle_ns)
    assert (list(failures(first)), list(failures(second))) == (["early"], ["late"])
    assert failures(second)["late"] == failures(run.whole)["late"]


def test_exports_take_a_part(clwhy, run):
    def count(where, *options):
        query = f"select count(*) as n from calls where {where}"
        return json.loads(clwhy("sql", run.trace, query, "--json", *options).stdout)[0]["n"]

    later = f"begin_ns >= {run.middle_ns}"
    assert count(later, "--from", run.middle) == count(later) > 0
    assert count(f"not {later}", "--from", run.middle) < 100
    clwhy("export", run.trace, "--perfetto", "all")
    clwhy("export", run.trace, "--perfetto", "part", "--from", run.middle)
    assert (clwhy.folder / "part").stat().st_size < (clwhy.folder / "all").stat().st_size * 0.9


@pytest.mark.parametrize("which", ["early", "late"])
def test_repro_and_replay_reach_a_finding(clwhy, run, which):
    merged = report(clwhy, run.trace, env=LONG)
    number = merged["findings"].index(failures(merged)[which]) + 1
    packed = clwhy("repro", run.trace, "--finding", number, env=LONG).stdout
    assert "of the part's" in packed and int(packed.split(": ")[1].split()[0]) < 15
    replayed = clwhy("replay", run.trace, "--finding", number, env=LONG).stdout
    assert "Part " in replayed and "matches the recording" in replayed


@pytest.mark.parametrize("options, words", [
    (["--from", "1h"], "the trace ends at"), (["--from", "2", "--to", "1"], "later than"),
    (["--to", "soon"], "--to takes a time")])
def test_a_part_that_is_not_there_is_refused(clwhy, run, options, words):
    assert words in clwhy("report", run.trace, *options, expect=2).stderr
