"""One way to drive both of Debian's browsers with real key presses and clicks.

Playwright drives Chromium. It cannot drive a stock Firefox, so that one gets WebDriver BiDi.
"""

import contextlib
import itertools
import json
import re
import subprocess
import time

from courses import need_tool

_PATIENCE_SECONDS = 120
_IS_IDLE = "document.body?.dataset.ready && document.body.getAttribute('aria-busy') !== 'true'"
_BIDI_KEYS = {
    "Enter": "\ue006",
    "Tab": "\ue004",
    "Escape": "\ue00c",
    "ArrowDown": "\ue015",
    "ArrowRight": "\ue014",
    "Shift": "\ue008",
}
_FIREFOX_OFFLINE = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.newtabpage.enabled": False,
}


class _Tab:
    """What the tests do in a tab. Each step returns once the marking page has dealt with it."""

    def wait_for(self, expression):
        give_up = time.monotonic() + _PATIENCE_SECONDS
        while not self.evaluate(f"Boolean({expression})"):
            assert time.monotonic() < give_up, f"{expression}\n{self.text('body')}"
            time.sleep(0.05)

    def open(self, url):
        self.navigate(url)
        self.wait_for(_IS_IDLE)

    def reload(self):
        self.open(self.evaluate("location.href"))

    def press(self, *keys):
        """Press the keys as fast as the browser takes them. `Shift+j` holds Shift."""
        self._press(keys)
        self.wait_for(_IS_IDLE)

    def click(self, selector):
        self._click(selector)
        self.wait_for(_IS_IDLE)

    def texts(self, selector):
        elements = f"[...document.querySelectorAll({json.dumps(selector)})]"
        found = self.evaluate(f"{elements}.map(each => each.innerText)")
        return [" ".join(text.split()) for text in found]

    def text(self, selector):
        return self.texts(selector)[0]

    def value(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).value")

    def shows(self, selector):
        return self.evaluate(f"!!document.querySelector({json.dumps(selector)})?.checkVisibility()")


class ChromiumTab(_Tab):
    def __init__(self, page):
        self.page = page
        page.set_default_timeout(_PATIENCE_SECONDS * 1000)

    def navigate(self, url):
        self.page.goto(url)

    def evaluate(self, expression):
        return self.page.evaluate(expression)

    def _press(self, keys):
        for key in keys:
            self.page.keyboard.press(key)

    def _click(self, selector):
        self.page.locator(selector).first.click()


class FirefoxTab(_Tab):
    def __init__(self, connection):
        self._connection = connection
        self._ids = itertools.count()
        self._send("session.new", capabilities={})
        self._context = self._send("browsingContext.getTree")["contexts"][0]["context"]
        size = {"width": 1280, "height": 800}
        self._send("browsingContext.setViewport", context=self._context, viewport=size)

    def _send(self, method, **params):
        number = next(self._ids)
        self._connection.send(json.dumps({"id": number, "method": method, "params": params}))
        while True:
            message = json.loads(self._connection.recv(_PATIENCE_SECONDS))
            if message.get("id") == number:
                assert message["type"] == "success", message
                return message["result"]

    def navigate(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, expression):
        answer = self._send(
            "script.evaluate",
            expression=f"JSON.stringify(({expression}) ?? null)",
            target={"context": self._context},
            awaitPromise=False,
        )
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def _perform(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self._send("input.performActions", context=self._context, actions=[source])

    def _press(self, keys):
        actions = []
        for key in keys:
            held = [_BIDI_KEYS.get(part, part) for part in key.split("+")]
            actions += [{"type": "keyDown", "value": value} for value in held]
            actions += [{"type": "keyUp", "value": value} for value in reversed(held)]
        self._perform("key", actions)

    def _click(self, selector):
        element = f"document.querySelector({json.dumps(selector)})"
        self.evaluate(f"{element}.scrollIntoView({{block: 'center'}})")
        box = self.evaluate(f"{element}.getClientRects()[0]")
        middle = {"x": int(box["x"] + box["width"] / 2), "y": int(box["y"] + box["height"] / 2)}
        button = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [{"type": "pointerMove", **middle}, *button])


@contextlib.contextmanager
def firefox(profile):
    """A tab of a headless Firefox, whose profile is kept in the empty folder `profile`."""
    from websockets.sync.client import connect

    executable = need_tool("firefox-esr")
    settings = [f'user_pref("{name}", {json.dumps(on)});' for name, on in _FIREFOX_OFFLINE.items()]
    (profile / "user.js").write_text("\n".join(settings))
    log = profile / "log"
    options = ["--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with log.open("wb") as output:
        process = subprocess.Popen([executable, *options], stdout=output, stderr=output)
    try:
        give_up = time.monotonic() + _PATIENCE_SECONDS
        while not (address := re.search(r"ws://127\.0\.0\.1:\d+\s", log.read_text())):
            assert process.poll() is None and time.monotonic() < give_up, log.read_text()
            time.sleep(0.1)
        url = f"{address[0].strip()}/session"
        with connect(url, proxy=None, ping_interval=None, open_timeout=_PATIENCE_SECONDS) as link:
            yield FirefoxTab(link)
    finally:
        process.terminate()
        process.wait()
