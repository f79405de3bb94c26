"""clwhy repro: each zip is built and run."""

import getpass
import re
import socket
import struct

import pytest

from support.harness import FIXTURES, check_program, example, findings
from support.reproducers import Reproducer, record_case

STALL = "waits-for-earlier-work"


def test_a_whole_run_computes_the_recorded_data_and_fails_on_other_data(clwhy):
    trace = record_case(clwhy, "portable")
    Reproducer(clwhy, trace).build()  # without a warning
    reproducer = Reproducer(clwhy, trace).build_with_cmake()
    assert "Behaved as recorded" in reproducer.run()
    for fact in ("Processor", "Operating system", "Driver version", "replay_cases portable"):
        assert fact in reproducer.readme
    (reproducer.folder / "data" / "1.bin").write_bytes(bytes(4096))
    assert "CRC-32" in reproducer.run(expect=1)


def test_a_binary_is_shipped_or_else_stood_in_for(clwhy):
    shipped = Reproducer(clwhy, record_case(clwhy, "binary")).build()
    assert "kernels/program_1.bin" in shipped.files and "CHECK_DATA" in shipped.source
    shipped.run()
    uncaptured = Reproducer(clwhy, record_case(clwhy, "binary", flags=())).build()
    assert "stand-ins" in uncaptured.said
    uncaptured.run()


def test_included_files_come_along_unless_the_source_is_private(clwhy_on):
    clwhy = clwhy_on("oclgrind")
    (clwhy.folder / "key.h").write_text(
        '#pragma once\n/* first */ # include "inner.h"\n#include "inner.h"\n')
    (clwhy.folder / "inner.h").write_text(
        '\ufeff#pragma once\r\n/*\n#include "absent.h" */\n#include <key.h>\nenum { KEY = 5 };')
    trace = record_case(clwhy, "environment")
    private = Reproducer(clwhy, trace, "--no-source", "--no-check")
    assert not any(b"KEY" in content for content in private.files.values())
    reproducer = Reproducer(clwhy, trace).build()
    assert "inner.h" in reproducer.said
    for name in ("key.h", "inner.h"):
        (clwhy.folder / name).unlink()
    reproducer.run()


def test_a_trace_without_data_gives_one_on_zeros(clwhy):
    reproducer = Reproducer(clwhy, record_case(clwhy, "relay", flags=())).build()
    assert not [name for name in reproducer.files if name.startswith("data/")]
    assert "zeros" in reproducer.readme
    reproducer.run()


def test_loops_are_folded_and_still_compute_the_same(clwhy_on):
    clwhy = clwhy_on("oclgrind")
    reproducer = Reproducer(clwhy, record_case(clwhy, "loops")).build()
    pauses = reproducer.source.count("usleep")  # of a busy machine; each splits the loops
    assert reproducer.source.count("clEnqueueNDRangeKernel") <= 4 + 16 * pauses  # of 600
    assert "advance_kernel" in reproducer.source
    reproducer.run()


def test_a_kernel_comes_with_what_made_its_inputs_and_nothing_else(clwhy_on):
    clwhy = clwhy_on("oclgrind")
    trace = record_case(clwhy, "chains")
    reproducer = Reproducer(clwhy, trace, "--kernel", "last").build()
    assert "scramble" in reproducer.source and "CHECK_DATA" in reproducer.source
    assert not any(b"unrelated" in content for content in reproducer.files.values())
    assert "START to END" in reproducer.run()
    assert "did you mean `last`" in clwhy("repro", trace, "--kernel", "lsat", expect=2).stderr
    listed = clwhy("repro", trace, "--kernel", "(unnamed)", expect=2).stderr
    assert listed.endswith("it has unrelated, last and scramble\n")


def test_a_buried_stall_shrinks_to_a_few_calls_that_still_stall(clwhy):
    trace = clwhy.run(example("example-buried"), "blocking-read").trace
    assert sum(call["count"] for call in clwhy.report(trace)["calls"].values()) > 100_000
    reproducer = Reproducer(clwhy, trace, "--finding", STALL, "--budget", "10min").build()
    assert "Verified" in reproducer.said
    report = clwhy.diagnose(reproducer.program, expect=None)
    assert findings(report, STALL)
    assert sum(call["count"] for call in report["calls"].values()) <= 30

    # A stall that is shorter than it asks for is none.
    (reproducer.folder / "repro.c").write_text(
        re.sub(r"(at least \*/ )[\d.]+\);", r"\g<1>1e6);", reproducer.source))
    reproducer.program.unlink()
    reproducer.program.parent.rmdir()
    assert "Not reproduced" in reproducer.build().run(expect=1)


@pytest.mark.parametrize("case, rule, said", [
    ("count-without-list", "invalid-wait-list", "crashed"),
    ("not-a-multiple", "invalid-work-size", "returned -54 (CL_INVALID_WORK_GROUP_SIZE)"),
    ("race", "race", "START to END"),
    ("shared-kernel", "shared-kernel", "Behaved as recorded"),
])
def test_mistakes_reproduce(clwhy, case, rule, said):
    trace = clwhy.run(example("example-mistakes"), case, expect=None).trace
    reproducer = Reproducer(clwhy, trace, "--finding", rule).build()
    assert "Verified" in reproducer.said
    assert said in reproducer.run()
    assert findings(clwhy.diagnose(reproducer.program), rule)


@pytest.mark.parametrize("case, words", [
    ("released-event", "1, (cl_event[]){event[0]}"), ("released-twice", "Object(buffer_1)")])
def test_a_released_handle_is_passed_again(clwhy, case, words):
    # What the driver then does is undefined, so nothing is run again.
    trace = clwhy.run("timeout", "-sKILL", "60", example("example-mistakes"), case,
                      expect=None).trace
    source = Reproducer(clwhy, trace, "--finding", "released-object", "--no-check").source
    assert words in source.split("// The call in question.")[1] and "NOT_AN_OBJECT" not in source


def test_objects_made_by_the_dozen_go_into_an_array(clwhy):
    reproducer = Reproducer(clwhy, clwhy.run(example("example-mistakes"), "leak").trace).build()
    assert "cl_mem buffers[40]" in reproducer.source and "buffer_2" not in reproducer.source
    reproducer.run()


def test_a_pattern_prints_the_time_of_its_calls(clwhy):
    trace = FIXTURES / "nvidia" / "savings" / "sync-per-launch.clwhy"
    reproducer = Reproducer(clwhy, trace, "--finding", "sync-per-launch", "--no-check").build()
    assert re.search(r"clFinish: [\d.]+ ms in \d{3,} calls", reproducer.run())
    assert len(reproducer.source.splitlines()) < 200


def test_a_program_that_is_built_again_gets_the_same_stand_ins(clwhy_on):
    clwhy = clwhy_on("oclgrind")
    private = Reproducer(clwhy, record_case(clwhy, "rebuilds"), "--no-source", "--no-check")
    assert [name for name in private.files if name.endswith(".cl")] == ["kernels/program_1.cl"]
    private.build().run()


def test_a_hang_reproduces(clwhy):
    trace = clwhy.run(check_program("replay_cases"), "hang", expect=137).trace
    reproducer = Reproducer(clwhy, trace, "--finding", "hang").build()
    assert "Verified" in reproducer.said
    assert "it hangs, as recorded" in reproducer.run()


def secrets_in(reproducer):
    everything = b"\n".join([*reproducer.files.values(), *map(str.encode, reproducer.files)])
    planted = {
        "source": b"marker_comment", "kernel": b"marker_kernel", "argument": b"marker_rounds",
        "type": b"marker_type", "options": b"marker_option", "folder": b"marker_folder",
        "program": b"marker_program", "command line": b"marker_argument", "file": b"_cases.cpp",
        "environment": b"marker_setting", "data": b"marker_in_data",
        "scalar": b"987654321987654321",
        "struct": ", ".join(map(str, b"marker_in")).encode(),
        "pattern": ", ".join(map(str, b"marker_a_")).encode(),
    }
    assert struct.pack("<Q", 987654321987654321) not in everything
    return {name for name, marker in planted.items() if marker in everything.lower()}


@pytest.fixture
def secret_trace(clwhy):
    program = clwhy.folder / "marker_program"
    program.symlink_to(check_program("replay_cases"))
    return clwhy.run(program, "secrets", "", "marker_argument", flags=("--capture",),
                     env={"RUSTICL_ENABLE": "marker_setting"}).trace


def test_a_private_zip_holds_no_marker_and_still_stalls(clwhy, secret_trace):
    assert len(secrets_in(Reproducer(clwhy, secret_trace))) == 13  # all but the source file's name
    for scope in (("--no-check",), ("--kernel", "marker_kernel", "--no-check"),
                  ("--finding", STALL)):
        private = Reproducer(clwhy, secret_trace, *scope, "--no-source", "--no-data")
        assert secrets_in(private) == set()
        everything = b"\n".join(private.files.values()).decode()
        # A name such as "debian" or "build" is in any README.
        names = [name for name in (socket.gethostname(), getpass.getuser())
                 if len(name) > 7 and not name.isalpha()]
        for word in ("marker", str(clwhy.folder), *names):
            assert not re.search(rf"(?i)\b{re.escape(word)}(\b|_)", everything), word
    assert "Verified" in private.said and "reveals" in private.said
    assert findings(clwhy.diagnose(private.build().program, expect=None), STALL)


def test_no_data_keeps_only_the_scalar_that_the_stall_needs(clwhy, secret_trace):
    reproducer = Reproducer(clwhy, secret_trace, "--finding", STALL, "--no-data")
    assert not secrets_in(reproducer) & {"data", "scalar", "struct", "pattern"}
    assert "60000000" in reproducer.source and "1 scalar argument " in reproducer.said


def test_a_whole_private_run_says_whether_its_findings_survive(clwhy):
    trace = clwhy.run(example("example-mistakes"), "race").trace
    assert re.search("still shows [^.]*`race`", Reproducer(clwhy, trace, "--no-data").said)


def test_without_the_device_it_is_sliced_and_unverified(clwhy, secret_trace):
    nowhere = {"OCL_ICD_VENDORS": str(clwhy.folder / "none")}
    for reproducer in (Reproducer(clwhy, secret_trace, "--finding", STALL, env=nowhere),
                       Reproducer(clwhy, secret_trace, "--finding", STALL, "--no-check")):
        assert "Unverified" in reproducer.said and "Unverified" in reproducer.readme
    assert findings(clwhy.diagnose(reproducer.build().program, expect=None), STALL)


def test_no_string_breaks_out(clwhy_on):
    clwhy = clwhy_on("oclgrind")
    attack = "\n# heading\n```\n<script>\r[a](b)\x1b[2J"
    trace = record_case(clwhy, "hostile", "", attack)
    for scope in ((), ("--finding", "call-failed")):
        reproducer = Reproducer(clwhy, trace, *scope).build()
        assert "returned -46" in reproducer.run()
        assert not (clwhy.folder / "broke-out").exists()
        assert all(re.fullmatch(r"(kernels/|data/)?\w+\.\w+", name) for name in reproducer.files)
        assert "\x1b" not in reproducer.readme and "\r" not in reproducer.readme
        for line in reproducer.readme.splitlines():
            assert line.startswith("    ") or not re.search("heading|```|<script>|broke-out", line)


def test_bad_input_is_refused_and_nothing_is_lost(clwhy):
    trace = record_case(clwhy, "relay")
    before = trace.read_bytes()
    for flags, cause in [(("-o", trace), "is a trace"), (("-o", "no/such.zip"), "No such"),
                         (("--finding", "99"), "finding"), (("--budget", "soon"), "soon"),
                         (("--finding", "1", "--kernel", "k"), "not both")]:
        assert cause in clwhy("repro", trace, *flags, expect=2).stderr
    assert trace.read_bytes() == before
    assert "repro.zip" in clwhy("repro", trace).stdout
    assert "repro-2.zip" in clwhy("repro", trace).stdout
