"""What each case of examples/mistakes must give, on every runtime."""

import re
from pathlib import Path

from support.harness import findings, source_line

# case: rule, evidence.cause, words of the message or remedy
BAD_CALLS = {
    "not-a-multiple": (
        "invalid-work-size", "not-a-multiple",
        "global size 1000 is not a multiple of local size 256 in dimension 0",
        "use 250, or pad to 1024 and check bounds"),
    "group-too-large": ("invalid-work-size", "group-size", "256x256 (65536 work-items)"),
    "required-size": ("invalid-work-size", "required-local", "reqd_work_group_size(64, 1, 1)"),
    "unset-argument": ("unset-argument", "unset-argument", "argument 2 (`factor`) was never set"),
    "argument-size": ("call-failed", "argument-size", "`value`", "4 bytes", "given is 8"),
    "build-error": ("build-failed", "build-error", "3 |   out[i] += stpe;"),
    "kernel-name": ("call-failed", "kernel-name", "use `sharpen`"),
    "out-of-range": ("call-failed", "out-of-range", "offset 1024 plus size 4096", "at most 3072"),
    "misaligned": ("call-failed", "misaligned-sub-buffer", "origin 100"),
    "too-large": ("call-failed", "allocation-too-large", "held 16 MiB in 1 live memory object"),
    "count-without-list": ("invalid-wait-list", "count-without-list", "NULL, but its count is 1"),
    "list-without-count": ("invalid-wait-list", "list-without-count", "count of 0"),
    "null-event": ("invalid-wait-list", "null-handle", "entry 1 of the wait list is NULL"),
    "past-the-end": ("invalid-wait-list", "not-a-handle", "never was an event"),
    "unreadable-list": ("invalid-wait-list", "unreadable-list", "cannot be read"),
    "other-context": ("invalid-wait-list", "other-context", "context #2"),
    "released-event": ("released-object", "used-after-release", "entry 0", "at bad_handles.cpp:"),
    "released-argument": ("released-object", "used-after-release", "argument 0 (`out`)"),
    "released-twice": ("released-object", "released-twice", "buffer #1"),
}
SILENT_MISTAKES = {
    "race": ("race", None, "`scale` races with `fill`", "`in`", "wait list"),
    "sub-buffer-race": ("race", None, "shares 4 KiB with sub-buffer #2"),
    "still-mapped": ("race", "still-mapped", "while it is mapped"),
    "host-memory-race": ("host-memory-race", None, "They share 4 KiB"),
    "shared-kernel": ("shared-kernel", None, "thread 2", "argument 0 (`out`)"),
    "unflushed": ("unflushed-dependency", None, "clFlush on queue #1"),
    "never-written": ("never-written", None, "`scale` reads buffer #1, which nothing wrote"),
    "never-waited": ("never-waited", "no-wait", "the 4 KiB read of buffer #1"),
    "host-overrun": ("host-overrun", None, "32 bytes longer"),
    "int-for-float": ("argument-mismatch", "integer-bits", "the integer 3", "`value`"),
    "read-only-write": ("read-only-write", None, "`fill` stores to buffer #1"),
    "leak": ("leak", None, "40 memory objects", "peaked at 10 MiB"),
}
CASES = BAD_CALLS | SILENT_MISTAKES
PROGRAMS = Path(__file__).parent / "programs"
MARKED = ["correct", "failures", "inputs", "leaks", "odd", "races"]
RULES = {expected[0] for expected in CASES.values()} | {
    "hang", "crash", "never-written", "never-waited", "host-overrun", "argument-mismatch",
    "read-only-write"}


def complaints(report):
    """The warnings and errors that say the program is wrong."""
    return [(finding["rule"], finding["message"]) for finding in report["findings"]
            if finding["rule"] in RULES and finding["severity"] != "note"]


def check_case(report, case, check_line=True):
    rule, cause, *words = CASES[case]
    [finding] = findings(report, rule)
    assert finding["evidence"].get("cause") == cause
    assert finding["severity"] != "note"
    for phrase in words:
        assert phrase in finding["message"] + " " + finding["remedy"]
    if check_line:
        assert "// wrong" in source_line(finding["site"])
    # A driver may die of the mistake, hang on it, or fail the next wait.
    before_the_wait = [other for other in report["findings"] if other["call"] != "clFinish"]
    assert {other for other, _ in complaints({"findings": before_the_wait})} <= {
        rule, "crash", "hang"}


def check_marks(report, source):
    """Compares the findings with the `expect` comments of a file; see programs/programs.hpp."""
    unmarked = [finding for finding in report["findings"] if finding["rule"] in RULES]
    missed = []
    lines = source.read_text().splitlines()
    for at, line in enumerate(lines):
        if not (mark := re.search(r"expect: (.*)", line)):
            continue
        choices = re.findall(r'(?:^| or )([^"]+)(?:"([^"]*)")?', mark[1])
        number = next(i + 1 for i in range(at, len(lines)) if "expect: " not in lines[i])
        for finding in unmarked:
            words = {finding["rule"], finding["severity"], finding["confidence"],
                     finding["evidence"].get("cause")}
            text = finding["message"] + " " + finding["remedy"]
            if finding["site"]["line"] == number and any(
                    set(wanted.split()) <= words and phrase in text for wanted, phrase in choices):
                unmarked.remove(finding)
                break
        else:
            missed.append((number, mark[0]))
    wrong = [(finding["site"]["line"], finding["severity"], finding["message"])
             for finding in unmarked if finding["severity"] != "note"]
    assert not missed and not wrong, "\n".join(map(str, missed + wrong))
