"""The page of `clwhy profile --html`."""

from profiling.runs import HERE, record
from support.harness import FIXTURES


def open_profile(clwhy, chromium, *words):
    clwhy("profile", *words, "--html", "profile.html")
    chromium.open(clwhy.folder / "profile.html")
    assert chromium.errors == []
    return chromium


def test_the_whole_source_has_figures_pictures_and_a_roofline(clwhy, chromium):
    page = open_profile(clwhy, chromium, FIXTURES / "nvidia/profile/advice.clwhy", "rows")
    source = (HERE / "advice.cl").read_text().splitlines()
    assert page.texts(".annotated td.code")[:len(source)] == source
    blamed, = page.texts("tr.blamed")
    assert "a[i * n + k]" in blamed and "262,144" in blamed
    assert "transposed" in page.texts(".suggestion")[0]
    assert page.box(".access.remarkable svg")["height"] > 0
    assert "Roofline" in page.texts("h2, h3")


def test_source_stays_text(clwhy, chromium):
    line = "  a[0] = 1;  // </script><img src=x onerror=alert(1)>"
    trace = record(clwhy, "k 1 1 zero:1", source=f"kernel void k(global int* a) {{\n{line}\n}}\n")
    page = open_profile(clwhy, chromium, trace)
    assert line in page.texts(".annotated td.code") and not page.texts("img")
