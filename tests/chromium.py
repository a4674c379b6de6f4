"""Chromium, driven through its DevTools pipe, which needs no driver and opens no port."""

import base64
import json
import os
import subprocess
from contextlib import contextmanager
from itertools import count

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-extensions --disable-dev-shm-usage "
    "--hide-scrollbars --remote-debugging-pipe"
)


class Tab:
    def __init__(self, process):
        self._process, self._ids, self._session, self._unread = process, count(1), {}, b""
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", flatten=True, **target)
        self.send("Page.enable")

    def send(self, method, **params):
        request = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        reply = self._wait_for("id", request["id"])
        assert "error" not in reply, reply
        return reply["result"]

    def _wait_for(self, key, value):
        while True:
            while b"\0" not in self._unread:
                more = self._process.stdout.read1()
                assert more, "Chromium has stopped"
                self._unread += more
            message, _, self._unread = self._unread.partition(b"\0")
            if (found := json.loads(message)).get(key) == value:
                return found

    def open(self, path):
        self.send("Page.navigate", url=path.as_uri())
        self._wait_for("method", "Page.loadEventFired")

    def view(self, width, height=800, media="screen", scheme="light", forced="none"):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)
        features = {"prefers-color-scheme": scheme, "forced-colors": forced}
        listed = [{"name": name, "value": value} for name, value in features.items()]
        self.send("Emulation.setEmulatedMedia", media=media, features=listed)

    def run(self, script):
        found = self.send("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in found, found
        return found["result"].get("value")

    def screenshot(self, selector):
        """A PNG of the first such element."""
        clip = self.run(
            f"""(({{x, y, width, height}}) => ({{x: x + scrollX, y: y + scrollY, width, height}}))
            (document.querySelector({selector!r}).getBoundingClientRect())"""
        )
        shot = self.send(
            "Page.captureScreenshot", clip=clip | {"scale": 1}, captureBeyondViewport=True
        )
        return base64.b64decode(shot["data"])

    def pdf(self):
        """On A4, and without backgrounds, as a print dialog has it."""
        self.send("Emulation.setEmulatedMedia", media="")
        found = self.send("Page.printToPDF", paperWidth=8.27, paperHeight=11.69)
        return base64.b64decode(found["data"])


@contextmanager
def browser(program, profile):
    flags = [*FLAGS.split(), f"--user-data-dir={profile}"]
    if os.geteuid() == 0:  # It will not start as root otherwise.
        flags.append("--no-sandbox")
    # It reads descriptor 3 and writes descriptor 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", program, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Tab(process)
        finally:
            process.terminate()
