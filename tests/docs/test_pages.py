"""The manual is short, its links lead somewhere, and what it names exists."""

import json
import re
import sys

from docs.pages import (FENCE, GENERATED, PAGES, WRITTEN, code_spans, name_of, prose_of,
                        shell_commands, text_of)
from support.harness import FIXTURES, ROOT

SOURCE_FOLDERS = ("src", "include", "cmake", "scripts", "packaging", "python", "examples", "bench",
                  "tests")


def source_files():
    files = [path for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*")
             if path.is_file() and path.suffix not in (".clwhy", ".pyc", ".md")]
    return [ROOT / "CMakeLists.txt", *files]


def anchors(page):
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)]


def links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        yield (page.parent / target).resolve() if target else page, anchor


def test_the_written_pages_have_under_20000_words():
    assert sum(len(text_of(page).split()) for page in WRITTEN) < 20_000


def test_the_reference_is_current(clwhy):
    done = clwhy.bare(sys.executable, ROOT / "scripts" / "reference.py", clwhy.folder)
    assert done.returncode == 0, done.stderr
    fresh = {page.name: text_of(page) for page in clwhy.folder.glob("*.md")}
    stale = [name_of(page) for page in GENERATED if text_of(page) != fresh.pop(page.name, None)]
    assert not stale and not fresh, "run scripts/reference.py"


def test_links_lead_somewhere():
    broken = [f"{name_of(page)}: {path.name}#{anchor}"
              for page in PAGES for path, anchor in links(page)
              if not path.exists() or (anchor and anchor not in anchors(path))]
    assert not broken


def test_the_readme_leads_to_every_page():
    reached = [ROOT / "README.md"]
    for page in reached:
        reached += {path for path, _ in links(page) if path in PAGES} - set(reached)
    assert sorted(reached) == PAGES


def test_paths_and_variables_exist():
    sources = {path: path.read_text(errors="replace") for path in source_files()}
    missing = [f"{path.name}: {page}" for path, text in sources.items()
               for page in re.findall(r"\bdocs/[\w/-]+\.md", text) if not (ROOT / page).exists()]
    variables = set(re.findall(r"CLWHY_\w+", "".join(sources.values())))
    own_path = re.compile(r"(?<![\w/.-])(?:" + "|".join(SOURCE_FOLDERS) + r")/[\w./*-]*[\w*]")
    for page in WRITTEN:
        if page.name == "CHANGELOG.md":  # it also names what is gone
            continue
        code = "\n".join([*code_spans(page), *(it.command for it in shell_commands(page))])
        missing += [f"{name_of(page)}: {path}" for path in own_path.findall(code)
                    if not any(ROOT.glob(path))]
        missing += [f"{name_of(page)}: {name}" for name in re.findall(r"CLWHY_\w+", text_of(page))
                    if name not in variables]
    assert not missing


def test_the_json_page_and_the_tool_have_the_same_keys(clwhy):
    def keys(value):
        if isinstance(value, list):
            return {key for item in value for key in keys(item)}
        if not isinstance(value, dict):
            return set()
        # The keys of these are data, or are described with each rule.
        inner = [item for key, item in value.items() if key not in ("evidence", "facts", "calls")]
        return set(value) | keys(inner)

    stall, fixed = (FIXTURES / "nvidia" / f"five-kernels{end}.clwhy" for end in ("", "-fixed"))
    described = {word for page in WRITTEN for span in code_spans(page)
                 for word in re.findall(r"\w+", span)}
    printed = set()
    for command in [("report", stall), ("report", stall, fixed), ("diff", stall, fixed),
                    ("explain", stall, "spin", "--measured", "1ms"), ("explain",)]:
        printed |= keys(json.loads(clwhy(*command, "--json").stdout))
    assert not sorted(printed - described)

    code = "".join(path.read_text() for path in (ROOT / "src").rglob("*.?pp"))
    named = [span for span in code_spans(ROOT / "docs" / "json.md")
             if re.fullmatch(r"[a-z][\w-]*[a-z\d]", span)]
    assert len(named) > 200
    assert not {name for name in named if name not in printed and f'"{name}"' not in code}


def test_every_block_is_closed():
    assert not [name_of(page) for page in PAGES if "```" in FENCE.sub("", text_of(page))]
