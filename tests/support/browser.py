"""Drives headless Chromium over its debugging pipe, on local files and without a network."""

import base64
import contextlib
import json
import os
import select
import shutil
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

PATIENCE_S = 120
FLAGS = [
    "--headless", "--remote-debugging-pipe", "--disable-gpu", "--no-first-run", "--no-sandbox",
    "--disable-dev-shm-usage", "--disable-extensions", "--hide-scrollbars", "--no-proxy-server",
    "--disable-background-networking", "--disable-component-update", "--disable-sync",
    "--disable-breakpad", "--host-resolver-rules=MAP * ~NOTFOUND", "--font-render-hinting=none",
]


class Refused(Exception):
    """Chromium answered a command with an error."""


def installed() -> bool:
    return shutil.which("chromium") is not None


class Browser:
    """One tab. `errors` and `requests` are those since the last `open`."""

    def __init__(self, profile: Path) -> None:
        # The browser wants the pipe on descriptors 3 and 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", *FLAGS,
             f"--user-data-dir={profile}", "about:blank"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
            start_new_session=True)
        assert self.process.stdin and self.process.stdout
        self.commands, self.answers = self.process.stdin, self.process.stdout
        self.received, self.sent = b"", 0
        self.session: dict[str, str] = {}
        self.errors: list[Any] = []
        self.requests: list[str] = []
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self) -> None:
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()

    def send(self, method: str, **params: Any) -> Any:
        self.sent += 1
        message = {"id": self.sent, "method": method, "params": params, **self.session}
        self.commands.write(json.dumps(message).encode() + b"\0")
        self.commands.flush()
        while (answer := self.receive()).get("id") != self.sent:
            self.note(answer.get("method"), answer.get("params"))
        if "error" in answer:
            raise Refused(answer)
        return answer["result"]

    def receive(self) -> Any:
        while b"\0" not in self.received:
            assert select.select([self.answers], [], [], PATIENCE_S)[0], "Chromium does not answer"
            more = os.read(self.answers.fileno(), 1 << 20)
            assert more, "Chromium has exited"
            self.received += more
        message, self.received = self.received.split(b"\0", 1)
        return json.loads(message)

    def note(self, event: str, params: Any) -> None:
        if event == "Network.requestWillBeSent":
            self.requests.append(params["request"]["url"])
        elif event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled"):
            self.errors.append(params)
        elif event == "Log.entryAdded" and params["entry"]["level"] in ("warning", "error"):
            self.errors.append(params)

    def evaluate(self, script: str) -> Any:
        answer = self.send("Runtime.evaluate", expression=script, awaitPromise=True,
                           returnByValue=True)
        assert "exceptionDetails" not in answer, (script, answer["result"].get("description"))
        return answer["result"].get("value")

    def wait_for(self, script: str) -> Any:
        deadline = time.monotonic() + PATIENCE_S
        while True:
            # A page that is being replaced takes its scripts with it.
            with contextlib.suppress(Refused):
                if value := self.evaluate(script):
                    return value
            assert not self.errors, self.errors
            assert time.monotonic() < deadline, f"never true: {script}"
            time.sleep(0.02)

    def settle(self) -> None:
        """Returns once what the last input caused has been drawn."""
        self.evaluate("new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")

    def open(self, page: Path, address: str = "", size: tuple[int, int] = (1366, 768),
             scheme: str = "light", scale: float = 1) -> None:
        self.send("Page.navigate", url="about:blank")
        self.errors, self.requests = [], []
        self.wait_for("location.href === 'about:blank'")
        self.send("Emulation.setDeviceMetricsOverride", width=size[0], height=size[1],
                  deviceScaleFactor=scale, mobile=False)
        self.send("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.send("Page.navigate", url=page.resolve().as_uri() + address)
        self.wait_for("document.body?.dataset.ready")
        self.settle()

    def texts(self, selector: str) -> list[str]:
        script = f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)"
        return list(self.evaluate(script))

    def box(self, selector: str, text: str = "") -> dict[str, float]:
        """Of the first element that shows `text`, once it is scrolled into view."""
        return dict(self.evaluate(f"""{{
            const found = [...document.querySelectorAll({json.dumps(selector)})].find(
                e => e.checkVisibility() && e.textContent.includes({json.dumps(text)}));
            found.scrollIntoView({{block: 'nearest', inline: 'nearest'}});
            found.getBoundingClientRect().toJSON() }}"""))

    def mouse(self, action: str, x: float, y: float, **more: Any) -> None:
        self.send("Input.dispatchMouseEvent", type=action, x=x, y=y, **more)

    def drag(self, x: float, y: float, by: float) -> None:
        """A click, if `by` is 0."""
        self.mouse("mousePressed", x, y, button="left", clickCount=1)
        if by:
            self.mouse("mouseMoved", x + by, y, button="left", buttons=1)
        self.mouse("mouseReleased", x + by, y, button="left", clickCount=1)
        self.settle()

    def click(self, selector: str, text: str = "") -> None:
        box = self.box(selector, text)
        self.drag(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, 0)

    def press(self, *keys: str) -> None:
        for key in keys:
            text = {"Enter": "\r"}.get(key, key if len(key) == 1 else "")
            code = {"Enter": 13, "Tab": 9}.get(key, 0)
            self.send("Input.dispatchKeyEvent", type="keyDown", key=key, text=text,
                      windowsVirtualKeyCode=code)
            self.send("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)
        self.settle()

    def screenshot(self, path: Path, **options: Any) -> None:
        path.write_bytes(base64.b64decode(self.send("Page.captureScreenshot", **options)["data"]))
