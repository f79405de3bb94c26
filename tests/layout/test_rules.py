"""A rule lives in its own file, with its text, and in one list and its tests."""

import re

from support.harness import ROOT

FOLDER = ROOT / "src/diagnose/rules"
PROFILE_FOLDER = ROOT / "src/profile/rules"
SOURCES = {path: path.read_text()
           for path in sorted([*FOLDER.glob("*/*.?pp"), *PROFILE_FOLDER.glob("*.?pp")])}
RULES = [(path, name, rule_id) for path, text in SOURCES.items()
         for name, rule_id in re.findall(r'const Rule (\w+)\{\s*\.id = "([\w-]+)"', text)]


def code_of(text):
    return re.sub(r'"(?:[^"\\\n]|\\.)*"|//.*', "", text)


def test_the_list_names_each_rule_once():
    lists = (FOLDER / "list.hpp").read_text() + SOURCES[PROFILE_FOLDER / "rules.hpp"]
    listed = re.findall(r"^  RULE\((\w+)\)", lists, re.MULTILINE)
    assert len(listed) > 30
    assert sorted(listed) == sorted(name for _, name, _ in RULES)
    assert all(rule_id == name.replace("_", "-") for _, name, rule_id in RULES)


def test_no_code_outside_the_rules_spells_an_id():
    ids = re.compile("[\"'](?:" + "|".join(rule_id for _, _, rule_id in RULES) + ")[\"']")
    for path in [*(ROOT / "src").rglob("*.?pp"), *(ROOT / "viewer/src").rglob("*.ts")]:
        if path not in SOURCES:
            assert not ids.findall(path.read_text()), path


def test_each_rule_has_a_remedy_and_a_test():
    tests = "".join(path.read_text() for path in (ROOT / "tests").rglob("*")
                    if path.suffix in (".cpp", ".py", ".cl"))
    for path, name, rule_id in RULES:
        assert re.search(rf"const Rule {name}\{{[^;]*\.remedy = ", code_of(SOURCES[path])), rule_id
        assert rule_id in tests, rule_id


def test_thresholds_are_named():
    """Outside a constant's definition there is no time, and no comparison with a number over 2."""
    number = r"(?:[3-9]|[1-9]\d+|\d+\.\d+)\b"
    inline = re.compile(rf"\b(?!0|1ns)\d+(?:ns|us|ms|s)\b| [<>]=? [^;,?{{<>]*[*/] {number}"
                        rf"|[*/] {number}[^;,?{{<>]* [<>]=? | [<>]=? (?!3\b){number}")
    found = [f"{path.name}: {line.strip()}" for path, text in SOURCES.items()
             for line in re.sub(r"constexpr [^;]*;", "", code_of(text)).splitlines()
             if inline.search(line)]
    assert not found
