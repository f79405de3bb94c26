"""The HTML report, driven in Chromium as a user would."""

import json

import pytest

from support.harness import FIXTURES, check_program
from support.made_up import made_up

MS = 1_000_000
LABELS_WIDTH = 168


@pytest.fixture
def stall(tmp_path):
    return made_up(tmp_path, "stall")


def view(page):
    """The first and last nanosecond in view."""
    data = page.evaluate("({...document.querySelector('.extent').dataset})")
    return int(data["begin"]), int(data["end"])


def x_of(page, time):
    box, (begin, end) = page.box("canvas"), view(page)
    return box["x"] + LABELS_WIDTH + (time - begin) / (end - begin) * (box["width"] - LABELS_WIDTH)


def levels_in(page, colour, time):
    """Where on the screen a colour of the theme is drawn at that time, from the top."""
    return page.evaluate(f"""{{
        const canvas = document.querySelector('canvas'), box = canvas.getBoundingClientRect();
        const wanted = getComputedStyle(canvas).getPropertyValue('--{colour}').trim();
        const strip = new OffscreenCanvas(1, canvas.height).getContext('2d');
        strip.drawImage(canvas, Math.round(box.x - {x_of(page, time)}), 0);
        const {{data}} = strip.getImageData(0, 0, 1, canvas.height);
        const hex = (y) => [...data.slice(y * 4, y * 4 + 3)].map(
            (value) => value.toString(16).padStart(2, '0')).join('');
        [...Array(canvas.height).keys()].filter((y) => '#' + hex(y) === wanted).map(
            (y) => y + box.y) }}""")


def selected(page):
    return "".join(page.texts(".details h3"))


def facts(page, within=".details"):
    return dict(zip(page.texts(f"{within} dt"), page.texts(f"{within} dd")))


def column(page, index, within=".sheet"):
    return page.texts(f"{within} tbody td:nth-child({index})")


def search(page, query):
    page.press("/")
    page.send("Input.insertText", text=query)
    page.press("Enter")
    return page.texts(".matches")[0]


def test_it_opens_on_the_answer(clwhy, show, stall):
    report, page = clwhy.report(stall), show(stall)
    assert page.texts(".headline") == [f["headline"].replace("`", "") for f in report["findings"]]
    assert page.texts(".parts-legend li")[:2] == ["host code300 ms75%", "kernels100 ms25%"]
    assert page.texts(".open .fix p")[0].lower() == report["findings"][0]["remedy"].lower()
    findings, timeline = page.box(".findings"), page.box("canvas")
    assert findings["right"] <= timeline["left"] and timeline["bottom"] < 768


def test_a_finding_zooms_to_its_call_and_marks_what_that_waited_for(show, stall):
    page = show(stall)
    assert not levels_in(page, "highlight", 125 * MS)
    page.click(".head", "blocked for 49.0 ms")
    begin, end = view(page)
    assert 90 * MS < begin < 109 * MS and 159 * MS < end < 180 * MS
    assert selected(page).startswith("clEnqueueNDRangeKernel · blur 49.0 ms")
    assert (facts(page)["Site"], facts(page)["argument 0"]) == ("app.cpp:88", "buffer #1")
    assert "// smooths" in page.texts(".details .source")[0]

    outlines = levels_in(page, "highlight", 125 * MS)
    assert len(outlines) == 8, "two boxes, with lines of two pixels"
    page.drag(x_of(page, 125 * MS), (outlines[4] + outlines[7]) / 2, 0)
    assert selected(page).startswith("prepare 50.0 ms")
    assert page.texts(".details .waterfall .muted") == ["queued", "submitted", "running"]
    assert page.evaluate("location.hash") == "#finding/2"


def test_a_pin_on_the_timeline_opens_its_finding(show, stall):
    page = show(stall)
    page.drag(x_of(page, 110 * MS), levels_in(page, "warning", 110 * MS)[0] + 4, 0)
    assert "blocked" in page.texts(".open .headline")[0]


def test_wheel_drag_and_keys_move_the_view(show, stall):
    page = show(stall)
    page.press("0")
    whole, y = view(page), page.box("canvas")["y"] + 100
    x = x_of(page, 150 * MS)
    page.mouse("mouseWheel", x, y, deltaX=0, deltaY=-300)
    page.wait_for(f"document.querySelector('.extent').dataset.begin > {whole[0]}")
    begin, end = view(page)
    assert end - begin < (whole[1] - whole[0]) / 2
    assert x_of(page, 150 * MS) == pytest.approx(x, abs=2)

    page.drag(x, y, -100)
    assert x_of(page, 150 * MS) == pytest.approx(x - 100, abs=2)
    dragged = view(page)
    page.press("a")
    assert view(page)[0] < dragged[0]
    page.press("d", "w")
    assert dragged[0] < view(page)[0] < view(page)[1] < dragged[1]
    page.press("s")
    assert view(page) == pytest.approx(dragged, abs=10)
    page.press("0")
    assert view(page) == whole


def test_search_finds_kernels_lines_and_errors(show, stall):
    page = show(stall)
    assert search(page, "PREPARE") == "1 of 3"
    page.press("Enter", "Enter")
    assert selected(page).startswith("prepare")
    for query, site in ("app.cpp:90", "app.cpp:90"), ("invalid_work_group", "app.cpp:91"):
        page.press("Escape")
        assert search(page, query) == "1 of 1" and facts(page)["Site"] == site
    page.press("Escape")
    assert search(page, "no such thing") == "0 matches"


def test_the_keyboard_alone_reaches_findings_and_spans(show, stall):
    page = show(stall)
    page.press("n")
    assert "blur" in selected(page)
    for _ in range(40):
        if page.evaluate("document.activeElement.tagName") == "CANVAS":
            break
        page.press("Tab")
    page.press("ArrowRight")
    assert selected(page).startswith("clFlush")
    page.press("ArrowDown")
    assert facts(page)["On"] == "Queue #1"
    height = page.box("canvas")["height"]
    page.press("Tab", "ArrowUp")
    assert page.box("canvas")["height"] == height - 40


def test_tables_sort_and_lead_to_the_timeline(clwhy, show, stall):
    page = show(stall, address="#calls")
    calls = clwhy.report(stall)["calls"]
    assert dict(zip(column(page, 1), column(page, 2))) == {
        name: str(row["count"]) for name, row in calls.items()}
    page.click("th button", "Call")
    assert column(page, 1) == sorted(calls, key=str.lower)
    page.click("th button", "Count")
    assert column(page, 1)[0] == "clEnqueueNDRangeKernel"
    page.click("td button", "clFinish")
    assert page.texts(".matches") == ["2 matches"]
    page.click("nav a", "System")
    assert facts(page, ".sheet")["Command"] == "./app"


def test_a_kernels_page_has_its_charts_and_its_tuning(clwhy, show):
    tuning = clwhy.folder / "tuning.json"
    tuning.write_text("\ufeff" + json.dumps({
        "kernel": "shift", "speedup": 2, "baseline_ns": 12000, "best_ns": 6000,
        "variants": [{"description": "local size 64", "time_ns": 6000}],
        "steps": [{"rewrite": "private", "description": "keep `y[i]` in a private variable",
                   "time_ns": 6000, "speedup": 2}],
        "patch": "-  y[i] += a < b;\n+  y_sum += a < b;\n",
        "roofline": {
            "ceilings": {"bytes_per_second": 1e10}, "operations_per_second_limit": 1e11,
            "intensity": 0.25, "points": [{"label": "tuned", "time_ns": 6000,
                                           "operations_per_second": 2e9,
                                           "fraction_of_limit": 0.8}]}}))
    page = show(made_up(clwhy.folder, "flood"), "--tuning", tuning, address="#kernels")
    page.click(".kernel-list a", "shift")
    assert page.texts(".kernel") == ["shift"]
    assert sum(int(count or 0) for count in page.texts(".histogram li")) == 167
    assert len(page.texts(".sheet .waterfall")) == 2
    assert "tuned: 6.00 µs, 80% of the limit" in page.texts(".roofline text")
    assert page.texts(".steps td")[-3:] == ["keep y[i] in a private variable", "6.00 µs", "2.00×"]
    page.click("summary", "The patch")
    assert page.texts(".patch .added")[0].strip() == "+  y_sum += a < b;"
    page.click(".series svg")
    assert selected(page).startswith("shift")
    bare = show(made_up(clwhy.folder, "flood"), "--tuning", tuning, "--no-source",
                address="#kernels")
    bare.click(".kernel-list a", "shift")
    assert "private" in bare.texts(".steps td") and "The patch" not in bare.texts("summary")


@pytest.mark.parametrize("name, nodes, edge", [
    ("race", {"fill", "produce", "read"}, "no order"),
    ("hang", {"user event", "first unfinished", "last unfinished", "clFinish"}, "queue order"),
])
def test_a_race_or_hang_has_its_graph(clwhy, show, name, nodes, edge):
    page = show(made_up(clwhy.folder, name))
    assert set(page.texts(".node strong")) == nodes and edge in page.texts(".edge text")
    page.click(".node", min(nodes))
    assert selected(page).startswith(min(nodes))


def test_names_and_sources_stay_text(clwhy, show):
    trace = made_up(clwhy.folder, "odd-names")
    names = [kernel["name"] for kernel in clwhy.report(trace)["kernels"]]
    page = show(trace, address="#kernels")
    assert column(page, 1, ".kernel-list") == names
    for name in names:
        page.click(".kernel-list a", name)
        assert page.texts(".kernel") == [name]
        assert "<b>bold</b>" in page.texts(".sheet .source")[0]
    page.click("nav a", "Overview")
    assert search(page, "<img").startswith("1 of")
    assert not page.texts("img, main b") and page.evaluate("document.title").startswith("clwhy")


def test_a_summarised_page_says_so_and_keeps_detail_around_findings(clwhy, show):
    trace = made_up(clwhy.folder, "flood", launches=20000)
    page = show(trace, "--max-spans", 5000)
    assert "summarised" in page.texts(".notice")[0]
    page.click(".head", "blur")
    page.evaluate("document.querySelector('canvas').focus()")
    page.press(*["ArrowLeft"] * 30)
    assert facts(page)["Site"].startswith("app.cpp:")
    page.press("0")
    quarter = view(page)[1] / 4
    page.drag(x_of(page, quarter), levels_in(page, "kernels", quarter)[-1] - 3, 0)
    assert "merged spans" in selected(page)
    page.click("nav a", "Kernels")
    assert sum(int(n.replace(",", "")) for n in column(page, 2, ".kernel-list")) == 20002
    assert not show(trace).texts(".notice")


def test_threads_and_queues_that_take_turns_share_a_track(clwhy, show):
    page = show(made_up(clwhy.folder, "tasks"))
    assert page.evaluate("{const s = document.querySelector('.scroller');"
                         "s.scrollHeight - s.clientHeight}") == 0
    assert search(page, "clFinish") == "1 of 200"
    page.press("Enter")
    assert facts(page)["Made by"] == "Thread 3"


def test_several_traces_are_compared_and_one_is_drawn(clwhy, show, stall):
    quick, slow = (made_up(clwhy.folder, "loop", kernel=time) for time in (1000, 9000))
    page = show(quick, slow)
    assert slow.name in page.texts(".sheet .verdict")[0]
    assert column(page, 1) == [str(quick), str(slow)]
    page.click("nav a", "Overview")
    assert f"{slow.name}, the slowest" in page.texts(".notice")[0]
    page = show(slow, stall, address="#overview")
    assert f"{stall.name}, which has the worst error" in page.texts(".notice")[0]


def test_both_themes_and_a_narrow_window(show, stall):
    page = show(stall, scheme="dark", size=(390, 800))
    background = "getComputedStyle(document.body).backgroundColor"
    dark = page.evaluate(background)
    page.click(".theme")
    assert (dark, page.evaluate(background)) == ("rgb(14, 18, 25)", "rgb(242, 244, 248)")
    for tab in "Kernels", "Calls", "Devices", "System", "Overview":
        page.click("nav a", tab)
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_an_empty_and_a_truncated_trace(clwhy, show, stall):
    assert show(clwhy.run("true").trace).texts(".nothing h2") == ["No OpenCL calls were recorded"]
    stall.write_bytes(stall.read_bytes()[:-20])
    assert "incomplete" in show(stall).texts(".notice")[0]


def test_a_live_run_shows_its_arguments_stack_and_source(clwhy, show):
    page = show(clwhy.run(check_program("diff-workload"), "more-launches", 5).trace)
    assert search(page, "clEnqueueNDRange") == "1 of 5"
    assert facts(page)["int rounds"] == "150" and facts(page)["global"] == "[4096]"
    assert "workload.cpp" in page.texts(".stack")[0]
    assert "BODY(planted)" in page.texts(".details .source")[0]


def test_the_five_kernel_stall_on_a_real_gpu(show):
    page = show(FIXTURES / "nvidia" / "five-kernels.clwhy", address="#finding/1")
    assert "first use of buffer" in page.texts(".open .body")[0]
    assert len(levels_in(page, "highlight", sum(view(page)) / 2 - 10 * MS)) == 8


def test_a_long_runs_page_is_an_overview_and_a_part_opens_on_its_own_time(clwhy, show):
    trace = FIXTURES / "nvidia" / "queue-full.clwhy"
    clwhy.env["CLWHY_WINDOW"] = "1500"
    page = show(trace)
    assert "overview of a long run" in page.texts(".notice")[0]
    page.click("nav a", "Kernels")
    assert "--from" in page.texts(".hint")[0]
    del clwhy.env["CLWHY_WINDOW"]
    page = show(trace, "--from", "2.5s", "--to", "2.6s")
    assert not page.texts(".notice") and view(page)[0] > 2400 * MS
