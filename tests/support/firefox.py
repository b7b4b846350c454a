"""Drives an ordinary Firefox by WebDriver BiDi, since Playwright cannot drive the one that Debian has."""

import itertools
import json
import shutil
import subprocess
from contextlib import closing, contextmanager

import websocket

from tests.support.stack import clean_environ
from tests.support.waiting import until


def find_firefox():
    return shutil.which("firefox-esr") or shutil.which("firefox")


@contextmanager
def firefox(profile):
    (profile / "user.js").write_text(
        'user_pref("network.dns.disabled", true);'
    )  # so it reaches only loopback
    command = [find_firefox(), "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=clean_environ(HOME=profile), **quiet) as process:
        try:
            told = profile / "WebDriverBiDiServer.json"
            port = json.loads(until(lambda: told.exists() and told.read_text(), 60))["ws_port"]
            url = f"ws://127.0.0.1:{port}/session"
            link = websocket.create_connection(url, 60, suppress_origin=True, http_no_proxy=["127.0.0.1"])
            with closing(link):
                yield Tab(link)
        finally:
            process.kill()


class Tab:
    def __init__(self, link):
        self._link = link
        self._ids = itertools.count()
        self.errors = []
        self._ask("session.new", capabilities={})
        self._ask("session.subscribe", events=["log.entryAdded"])
        self._context = self._ask("browsingContext.create", type="tab")["context"]

    def open(self, url):
        self._ask("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def wait_for(self, text):
        def shown():
            return self._evaluate("document.querySelector('main')?.textContent ?? ''")["value"]

        until(lambda: text in shown(), 45, shown)

    def click(self, xpath):
        def find():
            locator = {"type": "xpath", "value": xpath}
            return self._ask("browsingContext.locateNodes", context=self._context, locator=locator)["nodes"]

        origin = {"type": "element", "element": {"sharedId": until(find, 45)[0]["sharedId"]}}
        press = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}, *press])

    def type(self, text):
        self._perform("key", [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")])

    def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._ask("input.performActions", context=self._context, actions=[source])

    def _evaluate(self, expression):
        target = {"context": self._context}
        return self._ask("script.evaluate", expression=expression, target=target, awaitPromise=False)[
            "result"
        ]

    def _ask(self, method, **params):
        self._link.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        while (message := json.loads(self._link.recv()))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]
