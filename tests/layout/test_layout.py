"""The architecture page agrees with the tree."""

import re

from support.harness import ROOT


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
