"""`clwhy explain TRACE KERNEL`, on a program that prints its own event readings."""

import json
import re

import pytest

from support.harness import Clwhy, example, runtime_environment


@pytest.fixture(scope="module", params=["pocl", "intel"])
def timed(request, tmp_path_factory, kernel_cache):
    folder = tmp_path_factory.mktemp("explain")
    clwhy = Clwhy(folder, runtime_environment(request.param, kernel_cache))
    done = clwhy.run(example("example-performance"), "vector-kernel", flags=["--timing=all"])
    clwhy.trace = done.trace
    clwhy.readings = [int(ns) for ns in re.findall(r"measured (\d+) ns", done.stdout)]
    return clwhy


def explain(clwhy, *more):
    return json.loads(clwhy("explain", clwhy.trace, "vector_add", "--json", *more).stdout)


def test_kernel_times_equal_the_programs_own(timed):
    device = timed.report(timed.trace)["kernels"][0]["device_ns"]
    assert (device["total"], device["min"], device["max"]) == (
        sum(timed.readings), min(timed.readings), max(timed.readings))
    profile = explain(timed)
    assert profile["first"]["run_ns"] == timed.readings[0]
    assert profile["steady"]["run_ns"] == sorted(timed.readings[1:])[4]
    assert sum(each["count"] for each in profile["histogram"]) == 10
    assert profile["stamps_trusted"] and profile["host_bound_ns"] >= profile["steady"]["run_ns"]


def test_shapes_and_transfers(timed):
    profile = explain(timed)
    (shape,) = profile["shapes"]
    assert (shape["global"], shape["local"], shape["work_groups"]) == ([8 << 20], [256], 32768)
    moved = {(each["kind"], each["direction"]): each["bytes"] for each in profile["transfers"]}
    assert moved == {("write", "in"): 32 << 20, ("fill", "in"): 32 << 20, ("read", "out"): 32 << 20}


def test_ranges_group_the_accounting(timed):
    accounting = timed.report(timed.trace)["accounting"]
    set_up, step = accounting["phases"]
    assert (set_up["name"], step["name"], step["count"]) == ("set-up", "step", 10)
    assert set_up["parts"]["build"] > 0 == step["parts"]["build"]
    assert step["parts"]["kernels"] == accounting["parts"]["kernels"]


def test_the_programs_numbers_are_recognised(timed):
    def matches(ns):
        return explain(timed, "--measured", f"{ns}ns")["measured"]["matches"]

    assert "start-to-end" in matches(timed.readings[5])
    assert "first-launch" in matches(timed.readings[0])
    assert "all-launches" in matches(sum(timed.readings))
    assert matches(10**13) == []


@pytest.mark.parametrize("typed", ["18ms", "18 ms", "0.018s", "18000us", "18000 µs", "18MS"])
def test_units(timed, typed):
    assert explain(timed, "--measured", typed)["measured"]["value_ns"] == 18_000_000


def test_the_page_ends_with_a_verdict(timed):
    page = timed("explain", timed.trace, "Vector_Add", "--measured", "1h").stdout
    verdict = " ".join(page.split("Verdict: ")[1].split())
    assert "matches nothing" in verdict
    # On a loaded machine, it has shared the processor.
    assert "`vector_add` itself runs for" in verdict or "from START to END, but" in verdict


@pytest.mark.parametrize("arguments, message", [
    (["vector_add", "--measured", "18"], "needs a unit"),
    (["vector_ad"], "did you mean `vector_add`"),
    (["zzz"], "it launched `vector_add`"),
    (["first-touch", "--measured", "18ms"], "needs a kernel"),
])
def test_bad_input(timed, arguments, message):
    assert message in timed("explain", timed.trace, *arguments, expect=2).stderr
