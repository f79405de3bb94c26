"""Faults inside kernels, each beside a launch that is right."""

import itertools
import os
import random
import re

import pytest

from check.cases import KERNELS, command_for, expected_in, found_in
from support.harness import SANITIZED, check_program

LAUNCHER = check_program("launch-list")


def checked(clwhy, *command, flags=()):
    if SANITIZED:
        pytest.skip("the checker cannot be loaded from a sanitized build")
    done = clwhy("check", "-o", "check.clwhy", *flags, "--", *command, expect=None, timeout=900)
    done.report = clwhy.report("check.clwhy")
    return done


@pytest.mark.parametrize("path", sorted(KERNELS.glob("*.cl")), ids=lambda path: path.stem)
def test_each_fault_is_found_at_its_line_and_nothing_else(clwhy_each, path):
    if path.stem == "generic" and "pocl" in clwhy_each.env["OCL_ICD_VENDORS"]:
        pytest.skip("PoCL 3.1 has no generic address space")
    done = checked(clwhy_each, *command_for(LAUNCHER, path))
    assert found_in(done.report) == expected_in(path), done.stderr
    assert done.returncode == 1
    assert all(it["checked_launches"] == it["launches"] for it in done.report["check"]["kernels"])
    for finding in done.report["findings"]:
        if site := finding["kernel_site"]:
            assert site["file"].endswith(path.name) and "//!" in site["text"]
        if finding["rule"] == "work-item-race" and "barrier(" in finding["remedy"]:
            assert "outside any `if`" in finding["remedy"]
        if finding["kernels"] == ["reduction"] and path.stem == "races":
            assert "as a reduction does, end each round with barrier(" in finding["remedy"]


@pytest.mark.parametrize("path", sorted(KERNELS.glob("*.cl")), ids=lambda path: path.stem)
def test_twins_compute_what_their_kernels_do(clwhy_on, path):
    clwhy = clwhy_on("intel" if path.stem == "generic" else "pocl")
    command = command_for(LAUNCHER, path)
    faulty = {it[0] for it in expected_in(path) if it[2] == "error"}
    last = {launch.split()[0]: launch for launch in command[4:]}
    right = [it for it in command[4:] if it.split()[0] not in faulty or it != last[it.split()[0]]]
    # PoCL gets one of those wrong even as it is.
    reference = clwhy_on("intel") if path.stem == "joins" else clwhy
    bare, done = reference.bare(*command[:4], *right), checked(clwhy, *command[:4], *right)
    assert done.returncode == 0, done.stderr
    hashes = [[line.split()[:2] for line in it.stdout.splitlines()] for it in (bare, done)]
    assert hashes[0] == hashes[1] and len(hashes[0]) == len(right)


def test_what_the_host_proves_is_not_tested_again(clwhy, tmp_path):
    clwhy.env["CLWHY_TWINS"] = str(tmp_path)
    command = command_for(LAUNCHER, KERNELS / "proofs.cl")
    checked(clwhy, *command[:4], *command[4::2])
    twins = {path.stem: path.read_text() for path in tmp_path.glob("*.cl")}
    assert len(twins) == len(command[4::2])
    assert {name for name, text in twins.items() if "0" in re.findall(
        r"clwhy_inside\(clwhy_s, .*?\), 4, (\d),", text)} == {
            "changed_in_the_loop", "read_in_a_function"}
    assert {name for name, text in twins.items() if "clwhy_track(clwhy_s" in text} == {
        "strided", "read_in_a_function"}


def random_kernel(draw, name, items):
    """Statements that read and write at shifted, mirrored or shared indexes, some with barriers."""
    def place():
        array, size, own = draw.choice([("tile", 16, "me"), ("data", items, "i")])
        index = draw.choices([own, f"{size - 1} - {own}", f"({own} + 1) % {size}", f"{own} / 2",
                              f"{own} + 1"], [20, 3, 3, 1, 1])[0]
        return f"{array}[{index}]"

    barrier = "  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"
    body = "".join(draw.choice([f"  sum += {place()};\n", f"  {place()} = {step} + 7 * i;\n"])
                   + draw.choice(["", barrier]) for step in range(1000, 5000, 1000))
    return (f"kernel void {name}(global int* data, global int* out) {{\n  local int tile[16];\n"
            "  int i = get_global_id(0), me = get_local_id(0), sum = 0;\n  tile[me] = i;\n"
            f"{barrier}{body}  out[i] = sum;\n}}\n")


def test_verdicts_are_oclgrinds_on_generated_kernels(clwhy, tmp_path):
    draw = random.Random(13)
    names = [f"k{number}" for number in range(int(os.environ.get("CLWHY_GENERATED", 16)))]
    sizes = list(zip(names, itertools.cycle([32, 1024])))  # the host proves the larger ones
    (tmp_path / "random.cl").write_text("".join(random_kernel(draw, *it) for it in sizes))
    command = [LAUNCHER, "random.cl", "", 1,
               *(f"{name} {items} 16 int:{items} out:{items}" for name, items in sizes)]
    log = clwhy.bare("oclgrind", "--data-races", "--max-errors", "1000000", "--build-options",
                     "-cl-opt-disable", *command).stderr
    theirs = {(name, "out-of-bounds" if kind == "Invalid" else "work-item-race") for kind, name in
              re.findall(r"^(Invalid|\S+ data race).*\n\s*Kernel: (\w+)", log, re.MULTILINE)}
    ours = {it[:2] for it in found_in(checked(clwhy, *command).report) if it[2] == "error"}
    # Once an access is skipped, the two no longer run the same kernel.
    outside = {name for name, rule in theirs if rule == "out-of-bounds"}
    assert outside == {name for name, rule in ours if rule == "out-of-bounds"}
    assert {it for it in ours if it[0] not in outside} == {
        it for it in theirs if it[0] not in outside}
    assert outside and len(outside) < len({name for name, _ in theirs}) < len(names)
