"""Findings follow from what a kernel does, however it is spelt and built."""

import json

import pytest

from support.harness import check_program, findings

PROGRAM = check_program("kernel-verdicts")
HEAD = "kernel void k(global float* y, float a) {\n  size_t i = get_global_id(0);\n"
PLAIN = HEAD + "  y[i] = y[i] * a + 1;\n}\n"
SPELLINGS = {
    "plain": PLAIN,
    "atom in a name": PLAIN.replace("y", "atom_pos"),
    "atomic in a comment": "// no atomic_add is needed here\n" + PLAIN,
    "typedef": "typedef float real;\n" + PLAIN.replace("float", "real"),
    "const typedef": "typedef float real;\ntypedef global const real* input;\n"
                     + PLAIN.replace("float*", "real*"),
    "built-in macro": HEAD + "#if UINT_MAX > 65535\n y[i] = y[i] * a + 1;\n#endif\n}",
    "extension": f"#ifdef cl_khr_fp64\n{PLAIN}#endif\n",
    "vendor": HEAD + "#ifdef __NV_CL_C_VERSION\n a = native_sqrt(a);\n#endif\n y[i] *= a; }",
    "const cast away": HEAD.replace("float*", "const float*") + "((global float*)y)[i] *= a; }",
}
READER = HEAD + "  if (vload4(i / 4, y).x == a || *(y + i) == a) printf(\"found\");\n}"


def races(report):
    return [(it["severity"], it["confidence"]) for it in findings(report, "race")]


@pytest.fixture
def clwhy(clwhy_on):
    return clwhy_on("oclgrind")


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_gets_one_verdict(clwhy, spelling):
    assert races(clwhy.diagnose(PROGRAM, "race", SPELLINGS[spelling])) == [("error", "likely")]


@pytest.mark.parametrize("spelling", ["const typedef", "built-in macro", "const cast away"])
def test_a_reset_is_not_redundant(clwhy, spelling):
    report = clwhy.diagnose(PROGRAM, "reset", SPELLINGS[spelling], flags=["--hash-transfers"])
    assert not findings(report, "redundant-transfer")


def test_a_kernel_that_only_reads_has_no_race_and_needs_no_reset(clwhy):
    assert not races(clwhy.diagnose(PROGRAM, "race", READER))
    assert findings(clwhy.diagnose(PROGRAM, "reset", READER, flags=["--hash-transfers"]),
                    "redundant-transfer")


def test_atomics_excuse_only_the_argument_that_they_touch(clwhy):
    atomic = HEAD + "atomic_inc((global int*)y + i); }"
    assert races(clwhy.diagnose(PROGRAM, "race", atomic)) == [("warning", "possible")]
    elsewhere = HEAD + "local int n; atomic_inc(&n); y[i] *= a; }"
    assert races(clwhy.diagnose(PROGRAM, "race", elsewhere)) == [("error", "likely")]


def test_a_write_that_hangs_on_a_vendor_is_unknown(clwhy):
    report = clwhy.diagnose(PROGRAM, "race", HEAD + "#ifdef __AMD__\n y[i] = a;\n#endif\n}")
    assert races(report) == [("warning", "possible")]
    assert "__AMD__" in findings(report, "race")[0]["message"]


def test_arguments_are_named_whatever_the_build_options(clwhy_on):
    # With options, PoCL keeps the names to itself.
    report = clwhy_on("pocl").diagnose(PROGRAM, "race", PLAIN, "source", "-DA=1")
    assert "argument 0 (`y`)" in findings(report, "race")[0]["message"]


def test_a_link_keeps_its_options_and_headers(clwhy_on):
    source = ('#include "put.h"\n#ifndef REAL\n#define REAL float\n#endif\n'
              + HEAD.replace("float a", "REAL a") + "put(y + i, a); }")
    report = clwhy_on("pocl").diagnose(PROGRAM, "race", source, "link", "-DREAL=double")
    assert races(report) == [("error", "likely")]
    assert not findings(report, "call-failed")


@pytest.mark.parametrize("source, expected", [(PLAIN, [("error", "likely")]), (READER, [])])
def test_a_binary_is_the_source_that_it_was_built_from(clwhy, source, expected):
    assert races(clwhy.diagnose(PROGRAM, "race", source, "binary")) == expected


@pytest.mark.parametrize("helper, reason", [
    ("/no/such/file", "is missing"), ("./crash", "crashed"), ("/bin/true", "cannot be read")])
def test_without_the_helper_facts_are_unknown_until_it_is_back(clwhy, helper, reason):
    (clwhy.folder / "crash").write_text("#!/bin/sh\nkill -SEGV $$\n")
    (clwhy.folder / "crash").chmod(0o700)
    broken = {"CLWHY_KERNEL_HELPER": helper}
    trace = clwhy.run(PROGRAM, "race", PLAIN, env=broken).trace
    (race,) = findings(json.loads(clwhy("report", trace, "--json", env=broken).stdout), "race")
    assert race["confidence"] == "possible" and reason in race["message"]
    assert races(clwhy.report(trace)) == [("error", "likely")]


def test_the_trace_keeps_the_facts_and_the_files_name(clwhy):
    (clwhy.folder / "kernels").mkdir()
    file = clwhy.folder / "kernels/scale é.cl"
    file.write_bytes(("\n" + PLAIN).replace("\n", "\r\n").encode())
    trace = clwhy.run(PROGRAM, "race", f"@{file}").trace
    file.unlink()
    report = json.loads(clwhy("report", trace, "--json", env={"CLWHY_KERNEL_HELPER": "/no"}).stdout)
    assert "writes it through argument 0 (`y`) at scale é.cl:4" in findings(report, "race")[0][
        "message"]


@pytest.mark.parametrize("source, place", [
    (PLAIN, "<source of program #1>:3"), ('#line 20 "made.cl"\n' + PLAIN, "made.cl:22"),
    ('#include "k.h"', "k.h:3")])
def test_names_a_place_as_the_user_knows_it(clwhy, source, place):
    (clwhy.folder / "k.h").write_text(PLAIN)
    report = clwhy.diagnose(PROGRAM, "race", source, "", "-I.")
    assert f"at {place}" in findings(report, "race")[0]["message"]


def test_the_signature_tells_handles_from_numbers(clwhy_on):
    clwhy = clwhy_on("pocl")
    report = clwhy.diagnose(PROGRAM, "handle", PLAIN, expect=None)
    assert any("never was a memory object" in it["message"] for it in report["findings"])
    trace = clwhy.run(PROGRAM, "nothing", HEAD + "}").trace
    assert "null" in clwhy("sql", trace, "select value from arguments where name = 'y'").stdout
