"""Counts against those worked out by hand, and the patterns of accesses on a GPU."""

import re
from pathlib import Path

import pytest

from check.cases import command_for
from profiling.runs import HERE, access, profile, profile_elsewhere, record
from support.harness import check_program


def record_file(clwhy, path):
    command = command_for(check_program("launch-list"), path)
    return clwhy.run(*command, flags=["--capture"]).trace, [it.split()[0] for it in command[4:]]


def expected_counts(text):
    words = text.split()
    counts = {"executions": int(words[0])}
    for key, word in zip(("bytes_loaded", "bytes_stored"), words[1:]):
        local = word.startswith("L")
        counts[key], counts["local_" + key] = (0, int(word[1:])) if local else (int(word), 0)
    return counts, {name: int(count) for name, count in (it.split(":") for it in words[3:])}


def test_counts_equal_those_by_hand(clwhy_each):
    trace, names = record_file(clwhy_each, HERE / "counts.cl")
    kernels = profile(clwhy_each, trace, *names)["kernels"]
    lines = {line["line"]: line for kernel in kernels for line in kernel["lines"]}
    source = (HERE / "counts.cl").read_text().splitlines()
    marks = {number: mark[1] for number, text in enumerate(source, 1)
             if (mark := re.search(r"  //= (.*)", text))}
    assert len(marks) > 30
    wrong = []
    for number, mark in marks.items():
        counts, operations = expected_counts(mark)
        line = lines[number]
        if counts.items() - {(key, line[key]) for key in counts} or \
                operations.items() - line["operations"].items():
            wrong.append(line)
    assert not wrong
    for kernel in kernels:
        assert kernel["counted_groups"] == kernel["groups"]
        assert sum(line["share"] for line in kernel["lines"]) == pytest.approx(1)
        assert {Path(line["file"]).name for line in kernel["lines"]} == {"counts.cl"}


def test_work_items_that_part_after_a_barrier_are_counted_apart(clwhy):
    trace, _ = record_file(clwhy, HERE.parent / "check/kernels/joins.cl")
    names = ["after_early_return", "within_a_branch", "after_a_loop", "in_a_function"]
    stores = [[it["executions"] for it in kernel["accesses"] if it["space"] == "global"]
              for kernel in profile(clwhy, trace, *names)["kernels"]]
    assert stores == [[8], [8, 16], [8, 16], [8, 0]]


def test_a_large_launch_is_sampled_and_its_rare_lines_are_kept(clwhy):
    source = """kernel void k(global uchar* out) {
  uint i = get_global_id(0);
  if (i == 0)
    out[0] = 2;
  if (i / 1024 % 3 == 0)
    out[i / 64] = 1;
}"""
    items = 1 << 25
    trace = record(clwhy, f"k {items} 256 zero:{items // 256}", source=source)
    kernel, = profile(clwhy, trace)["kernels"]
    runs = {line["line"]: line["executions"] for line in kernel["lines"]}
    assert kernel["counted_groups"] < kernel["groups"] / 2
    assert (runs[2], runs[4]) == (items, 1)
    assert runs[6] == pytest.approx(items / 3, rel=0.02)


def test_a_cpu_keeps_the_lines_of_a_short_loop(clwhy):
    source = """kernel void k(global float* few, global float* many, global float* out) {
  int i = get_global_id(0);
  float sum = 0;
  for (int j = 0; j < 2; j++) sum += few[j * 64 + i];
  for (int j = 0; j < 64; j++) sum += many[j * 64 + i];
  out[i] = sum;
}"""
    trace = record(clwhy, "k 64 64 float:128 float:4096 zero:64", source=source)
    kernel, = profile(clwhy, trace)["kernels"]
    assert [it["used_share"] for it in kernel["accesses"][:2]] == [1, 1 / 16]


def test_patterns_are_judged_by_the_recorded_gpu(clwhy):
    names = ["shifted", "one_field", "product", "transpose", "tree", "gather"]
    kernels = profile_elsewhere(clwhy, "patterns", *names)["kernels"]
    shifted, one_field, product, transpose, tree, gather = kernels
    assert all("NVIDIA" in it["device"] and "NVIDIA" not in it["counted_on"] for it in kernels)
    assert access(shifted, "in[i + 1]")["fetches_per_request"] == 5
    assert access(shifted, "out[i]")["used_share"] == 1
    field = access(one_field, "in[3 * i]")
    assert (field["item_stride"], field["fetches_per_request"]) == (12, 12)
    assert field["used_share"] == pytest.approx(1 / 3)
    a, b = access(product, "a[x * n + k]"), access(product, "b[k * n + y]")
    assert (a["item_stride"], a["iteration_stride"], a["fetches_per_request"]) == (512, 4, 16)
    assert (b["item_stride"], b["iteration_stride"], b["fetches_per_request"]) == (0, 512, 1)
    assert a["loads_per_value"] == pytest.approx(128, rel=0.02)
    assert [access(transpose, it)["bank_ways"] for it in ("tile[y][x]", "tile[x][y]")] == [1, 32]
    # Steps 1 to 128 take 4, 2 and then 1 request each, of 2, 4, 8, 8, 8, 4, 2 and 1 passes.
    assert access(tree, "part[at]")["bank_ways"] == pytest.approx(47 / 12)
    assert access(gather, "in[(key[i] / 3 * 40503 + k) & 65535]")["item_stride"] is None
    loop, = gather["branches"]
    assert (loop["kind"], loop["most_in_a_work_item"]) == ("loop", 4)
    assert loop["active_share"] == pytest.approx(0.5, abs=0.01)
