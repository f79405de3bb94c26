#!/usr/bin/env python3
"""Measures the HTML report of a large made-up run: its size, its start, and each frame's script."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests"))
from support.browser import Browser  # noqa: E402

# Gives the time in the key's handler and in the frame's callbacks, for each frame of a pan.
PAN = """(async () => {
  const request = requestAnimationFrame.bind(window), times = [];
  let spent = 0;
  const timed = (work) => (...given) => {
    const began = performance.now();
    work(...given);
    spent += performance.now() - began;
  };
  window.requestAnimationFrame = (callback) => request(timed(callback));
  for (let frame = 0; frame < 40; frame++) {
    spent = 0;
    const key = frame % 4 < 2 ? 'd' : 'a';
    timed(() => document.dispatchEvent(new KeyboardEvent('keydown', {key})))();
    await new Promise(request);
    times.push(spent);
  }
  window.requestAnimationFrame = request;
  return times;
})()"""

SEARCH = """{
  const input = document.querySelector('.search input'), began = performance.now();
  input.value = 'reduce';
  input.dispatchEvent(new KeyboardEvent('keydown', {key: 'Enter'}));
  performance.now() - began;
}"""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--launches", type=int, default=500_000, help="each is two spans")
    parser.add_argument("--trace", type=Path, help="measure this trace instead")
    return parser.parse_args()


def write_page(options: argparse.Namespace, folder: Path) -> Path:
    trace, page, tool = options.trace, folder / "run.html", options.build / "bin/clwhy"
    if not trace:
        trace = folder / "run.clwhy"
        subprocess.run([options.build / "checks/made-up-run", "flood", trace,
                        f"launches={options.launches}"], check=True)
    spans = subprocess.check_output(
        [tool, "sql", trace, "select (select count(*) from calls) + count(*) from commands"])
    began = time.monotonic()
    done = subprocess.run([tool, "report", trace, "--html", page], check=True, text=True,
                          capture_output=True)
    print(f"{int(spans.split()[-1]):,} spans, {'summarised' if 'merges' in done.stderr else 'all'}"
          f" in a page of {page.stat().st_size / 1e6:.1f} MB,"
          f" written in {time.monotonic() - began:.1f} s")
    return page


def measure(browser: Browser, page: Path) -> None:
    starts = []
    for _ in range(3):
        browser.open(page, size=(1920, 1080))
        starts.append(browser.evaluate("performance.now()") / 1000)
    print("from navigation to the first drawn frame:", ", ".join(f"{s:.2f} s" for s in starts))
    browser.press("0")
    for _ in range(6):
        times = browser.evaluate(PAN)
        extent = browser.texts(".extent")[0]
        print(f"script time of a frame, {extent:>16}: median {statistics.median(times):4.1f}"
              f" ms, worst {max(times):4.1f} ms")
        browser.press(*"w" * 7)
    print(f"search, to its first match: {browser.evaluate(SEARCH):.0f} ms")
    assert not browser.errors, browser.errors


def main() -> None:
    options = parse_arguments()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        page = write_page(options, Path(folder))
        browser = Browser(Path(folder) / "profile")
        try:
            measure(browser, page)
        finally:
            browser.close()


if __name__ == "__main__":
    main()
