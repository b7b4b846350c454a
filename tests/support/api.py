"""A plain HTTP client of the engine, which shares no code with it."""

import secrets
from urllib.parse import quote

import requests

from tests.support.waiting import until

_CATALOG = ("triggers", "schedules", "steps", "feeds", "spaces", "connections")


class Api:
    """`request` and the four verbs return the response; the rest insist on success and return JSON."""

    def __init__(self, url, token=None):
        self.url = url
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._suffix = secrets.token_hex(4)

    def unique(self, name):
        """The same id each time in one test, and another in every other test."""
        return f"{name}-{self._suffix}"

    def request(self, method, path, json=None, headers=None, timeout=70, **options):
        headers = self._headers | (headers or {})
        with requests.Session() as session:
            session.trust_env = False
            return session.request(
                method, self.url + path, json=json, headers=headers, timeout=timeout, **options
            )

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, json=None, **options):
        return self.request("POST", path, json, **options)

    def put(self, path, json=None, **options):
        return self.request("PUT", path, json, **options)

    def delete(self, path, **options):
        return self.request("DELETE", path, **options)

    def read(self, path, **params):
        return _accepted(self.get(path, params=params))

    def register(self, *steps, **others):
        """Creates or replaces Steps, and any `feeds=[...]`, `spaces=[...]` or `schedules=[...]`."""
        return _accepted(self.post("/engine/apply", {"steps": steps, **others}))

    def start(self, goals, fields=None, /, **inputs):
        """Returns the Flow's id. `fields` holds the rest of the request, such as id, init and tags."""
        body = {"goals": [goals] if isinstance(goals, str) else goals, "inputs": inputs, **(fields or {})}
        return _accepted(self.post("/engine/flows", body))["flow_id"]

    def run(self, goals, fields=None, /, **inputs):
        """Starts a Flow, and returns its state once it has deactivated."""
        return self.deactivated(self.start(goals, fields, **inputs))

    def state(self, flow_id):
        return self.read(_flow(flow_id))

    def outcome(self, flow_id, seconds=20):
        """The state, once the Flow has completed or failed. It may still be rolling back."""
        return self._state_once_inactive(flow_id, _flow(flow_id), seconds)

    def deactivated(self, flow_id, seconds=20):
        """The state, once nothing more is owed."""
        return self._state_once_inactive(flow_id, f"{_flow(flow_id)}/status", seconds)

    def events(self, flow_id, *types):
        """All of a Flow's events, or those of some types."""
        events = []
        while page := self.read(f"{_flow(flow_id)}/events", **{"from": len(events)})["events"]:
            events += page
        return [event for event in events if not types or event["type"] in types]

    def feed(self, feed_id):
        return self.read(f"/engine/feeds/{feed_id}")["state"]["value"]

    def empty_catalog(self):
        """What is still in use is refused, and goes in a later round."""
        while paths := [
            f"/engine/{kind}/{entry['id']}"
            for kind in _CATALOG
            for entry in self.read(f"/engine/{kind}")[kind]
        ]:
            deleted = [path for path in paths if self.delete(path).ok]
            assert deleted, f"cannot delete {paths}"

    def _state_once_inactive(self, flow_id, path, seconds):
        until(
            lambda: self.read(path)["status"] != "active",
            seconds,
            lambda: f"Flow {flow_id}: {str(self.state(flow_id)['executions'])[:3000]}",
        )
        return self.state(flow_id)


def _flow(flow_id):
    return f"/engine/flows/{quote(flow_id, safe=':')}"


def _accepted(response):
    assert response.ok, f"{response.request.method} {response.url}: {response.status_code} {response.text}"
    return response.json()
