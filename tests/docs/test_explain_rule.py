"""`clwhy explain RULE`, which needs no trace."""

import json
import re

import pytest

from support.harness import FIXTURES, ROOT, example

STALL = FIXTURES / "nvidia" / "five-kernels.clwhy"


def words(text):
    return " ".join(text.split())


def test_every_rule_is_listed_and_has_all_its_parts(clwhy):
    code = "".join(path.read_text() for path in (ROOT / "src").rglob("*.?pp"))
    rules = json.loads(clwhy("explain", "--json").stdout)["rules"]
    assert sorted(rule["rule"] for rule in rules) == sorted(
        re.findall(r'const Rule \w+\{\s*\.id = "([\w-]+)"', code))
    listing = words(clwhy("explain").stdout)
    cases = {name: clwhy.bare(example(name), "--list").stdout.split()
             for name in ("example-stalls", "example-performance", "example-mistakes")}
    for rule in rules:
        name, text = rule["rule"], rule["text"]
        assert f"{name} {rule['symptom']}" in listing
        assert re.fullmatch(r"[A-Z].*[^.]", rule["symptom"]), name
        assert re.match(r"(?s).+\.\n\nHow to fix it: .+\.\n\nWhat it cannot see: .+\.", text), name
        for evidence in re.findall(r"(?s)`evidence` in JSON: (.*?)(?:\n\nExample|$)", text):
            for key in re.findall(r"`([\w-]+)`", evidence):
                assert f'"{key}"' in code, f"{name} never gives {key}"
        for program, case in re.findall(r"`(example-\w+) ([\w-]+)`", text):
            assert {case, f"{case}-fixed"} <= set(cases[program]), name


@pytest.mark.parametrize("typed", ["first-use-migration", "First-Use-MIGRATION",
                                   "first_use_migration", " first use migration\r"])
def test_the_text_is_the_same_with_and_without_a_trace(clwhy, typed):
    alone = clwhy("explain", typed).stdout
    assert alone.startswith("first-use-migration: An enqueue waits")
    assert words(json.loads(clwhy("explain", typed, "--json").stdout)["text"]) in words(alone)
    with_trace = clwhy("explain", STALL, typed).stdout
    assert with_trace.startswith(alone) and "`spin_other` blocked" in with_trace


def test_a_file_with_a_rules_name_changes_nothing(clwhy):
    (clwhy.folder / "race").write_bytes(STALL.read_bytes())
    assert clwhy("explain", "race").stdout.startswith("race: Two commands")
    assert "Verdict" in clwhy("explain", "race", "spin").stdout


@pytest.mark.parametrize("arguments, message", [
    (["out-of-bonds"], "did you mean `out-of-bounds`?"),
    (["timing"], "did you mean `partial-timing` or `cold-timing`?"),
    (["my_kernel"], "`clwhy explain` lists the rules, and `clwhy explain TRACE KERNEL`"),
    ([STALL], "name a kernel or a rule after the trace"),
    (["race", STALL], "the trace comes first"),
    (["race", "--measured", "18ms"], "--measured needs a trace"),
])
def test_a_near_miss_gets_the_way_on(clwhy, arguments, message):
    done = clwhy("explain", *arguments, expect=2)
    assert message in words(done.stderr) and not done.stdout
