"""The docs agree with the tree."""

import re

from support.harness import ROOT

PAGES = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]


def test_modules_include_only_what_the_architecture_page_says():
    rows = re.findall(r"^\| `([\w/]+\w)` \|.*\|(.*)\|$",
                      (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    allowed = {module: set(re.findall(r"[\w/]+", uses)) for module, uses in rows}
    assert set(allowed) == {str(path.parent.relative_to(ROOT / "src"))
                            for path in (ROOT / "src").glob("*/**/CMakeLists.txt")}
    earlier = set()
    for module, uses in allowed.items():
        assert uses <= earlier, f"{module} includes a later module"
        earlier.add(module)
        for source in (ROOT / "src" / module).rglob("*.?pp"):
            text = source.read_text()
            included = {other for other in allowed if f'#include "{other}/' in text}
            assert included <= uses | {module, "os", "text"}, source


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", it).lower().replace(" ", "-")
                                  for it in headings], f"{page.name}: {target}#{anchor}"


def test_each_option_is_in_the_docs(clwhy):
    text = "".join(page.read_text() for page in PAGES)
    for command in re.findall(r"^  ([a-z]+)  ", clwhy("--help").stdout, re.MULTILINE):
        for option in re.findall(r"^  (?:-\w, )?(--[\w-]+)", clwhy(command, "--help").stdout,
                                 re.MULTILINE):
            assert option in text, f"clwhy {command} {option}"
