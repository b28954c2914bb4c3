"""Headless Chromium, driven over its DevTools pipe."""

import json
import os
import select
import shutil
import subprocess
import tempfile

import pytest
from live import PATIENCE

SETTLED = """Promise.all([...document.images].map((image) => image.decode()))
  .then(() => new Promise((done) => setTimeout(() => requestAnimationFrame(done), 150)))"""


class Browser:
    def __init__(self, program, folder):
        flags = "--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --hide-scrollbars"
        flags += " --disable-background-networking --remote-debugging-pipe"
        command = [program, *flags.split(), "--host-resolver-rules=MAP * ~NOTFOUND"]
        self.process = subprocess.Popen(
            [
                "sh",
                "-c",
                'exec "$@" 3<&0 4>&1 >/dev/null',
                "sh",
                *command,
                f"--user-data-dir={folder}",
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        )
        self.unread = b""
        self.events = []
        self.session = {}
        page = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **page)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0]
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        message = {"id": 1, "method": method, "params": params} | self.session
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        while "id" not in (answer := self.receive()):
            pass
        return answer["result"]

    def seen(self, *methods):
        return [event["params"] for event in self.events if event.get("method") in methods]

    def evaluate(self, code):
        answer = self.call(
            "Runtime.evaluate", expression=code, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def text(self, selector):
        return self.evaluate(f"document.querySelector({selector!r})?.innerText")

    def open(self, path, width=1280):
        """Fails if the page complains, asks for anything or is wider than the window."""
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=900,
            deviceScaleFactor=1,
            mobile=False,
        )
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()
        self.evaluate(SETTLED)
        self.check_console()
        asked = [event["request"]["url"] for event in self.seen("Network.requestWillBeSent")]
        assert [url for url in asked if not url.startswith("data:")] == [path.as_uri()]
        assert self.evaluate("document.documentElement.scrollWidth") <= width

    def check_console(self):
        assert not self.seen(
            "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"
        )

    def close(self):
        self.process.stdin.close()
        self.process.wait(PATIENCE)


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium")
    if not program:
        (pytest.fail if "CI" in os.environ else pytest.skip)("there is no chromium")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        opened = Browser(program, folder)
        yield opened
        opened.close()
