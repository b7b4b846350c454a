"""The definitions of one kind in the engine's catalog."""

import logging

from argyll.model.values import JsonObject
from argyll.sdk._results import ApplyWarning, Event, FeedState, StepHealth
from argyll.sdk._transport import Transport, segment, typed

_Objects = list[JsonObject]  # inside the class, `list` is a method
_Ids = list[str]
_Events = list[Event]

_log = logging.getLogger("argyll.sdk")


def log_warnings(answer: JsonObject) -> JsonObject:
    """Returns the answer."""
    for warning in typed(answer.get("warnings", []), list[ApplyWarning]):
        _log.warning("%s: %s", warning.id, warning.text)
    return answer


class Definitions:
    """Definitions are plain JSON, and one that was read can be sent back as it is."""

    def __init__(self, transport: Transport, url: str, kind: str) -> None:
        self._send = transport.send
        self._engine = f"{url}/engine"
        self._url = f"{url}/engine/{kind}s"
        self._kind = kind

    def list(self) -> _Objects:
        return typed(self._send("GET", self._url).get(f"{self._kind}s"), _Objects)

    def get(self, id: str) -> JsonObject:
        return typed(self._send("GET", self._url_of(id)), JsonObject)

    def register(self, definition: JsonObject) -> JsonObject:
        """The same definition again changes nothing; another one under its id is a 409."""
        return typed(log_warnings(self._send("POST", self._url, definition)).get(self._kind), JsonObject)

    def replace(self, definition: JsonObject) -> JsonObject:
        url = self._url_of(str(definition.get("id", "")))
        return typed(log_warnings(self._send("PUT", url, definition)).get(self._kind), JsonObject)

    def delete(self, id: str) -> None:
        self._send("DELETE", self._url_of(id))

    def _url_of(self, id: str) -> str:
        return f"{self._url}/{segment(id)}"


class Steps(Definitions):
    def health(self, id: str) -> StepHealth:
        """The worst over the live nodes."""
        return typed(self._send("GET", f"{self._engine}/health/{segment(id)}"), StepHealth)


class Spaces(Definitions):
    def steps(self, id: str) -> _Objects:
        return typed(self._send("GET", f"{self._url_of(id)}/steps").get("steps"), _Objects)

    def preview(self, definition: JsonObject) -> _Ids:
        """The ids of the Steps that a `selector` or `qbe` would select."""
        return typed(self._send("POST", f"{self._url}/preview", definition).get("step_ids"), _Ids)


class Feeds(Definitions):
    def get(self, id: str) -> JsonObject:
        return typed(super().get(id).get("feed"), JsonObject)

    def state(self, id: str) -> FeedState:
        """The value of the Feed's current version."""
        return typed(super().get(id).get("state"), FeedState)

    def events(self, id: str, *, first: int = 0, limit: int | None = None) -> _Events:
        answer = self._send("GET", f"{self._url_of(id)}/events", query={"from": first, "limit": limit})
        return typed(answer.get("events"), _Events)
