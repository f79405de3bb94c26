#!/usr/bin/env python3
"""Makes docs/images/report.png from the recorded five-kernel run. Install fonts-inter first."""

import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests"))
from support.browser import Browser  # noqa: E402


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        page = Path(folder) / "report.html"
        subprocess.run([ROOT / "build/bin/clwhy", "report", "--html", page,
                        ROOT / "tests/fixtures/nvidia/five-kernels.clwhy"], check=True)
        browser = Browser(Path(folder) / "profile")
        try:
            browser.open(page, "#finding/1", size=(1280, 750), scale=2)
            browser.press("s", "s", "d")  # to take in all five launches
            browser.screenshot(ROOT / "docs/images/report.png")
        finally:
            browser.close()


if __name__ == "__main__":
    main()
