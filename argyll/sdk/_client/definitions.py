"""The definitions of one kind in the engine's catalog."""

import logging

from argyll.model.answers import ApplyWarning, Event, FeedState, FeedValue, StepHealth
from argyll.model.values.json import JsonObject
from argyll.sdk._client.exchanges import Engine, Exchange, Stream, typed
from argyll.sdk._client.methods import AnyTransport, Methods, method, stream_method
from argyll.sdk._urls import segment

_Objects = list[JsonObject]  # inside the class, `list` is a method
_Ids = list[str]
_Events = list[Event]

_log = logging.getLogger("argyll.sdk")


def log_warnings(answer: JsonObject) -> JsonObject:
    """Returns the answer."""
    for warning in typed(answer.get("warnings", []), list[ApplyWarning]):
        _log.warning("%s: %s", warning.id, warning.text)
    return answer


class Definitions(Methods[AnyTransport]):
    """Definitions are plain JSON, and one that was read can be sent back as it is."""

    def __init__(self, engine: Engine, transport: AnyTransport, kind: str) -> None:
        super().__init__(engine, transport)
        self._path = f"/engine/{kind}s"
        self._kind = kind

    @method
    def list(self) -> Exchange[_Objects]:
        return self._engine.read(_Objects, self._path, f"{self._kind}s")

    @method
    def get(self, id: str) -> Exchange[JsonObject]:
        return self._engine.read(JsonObject, self._path_of(id))

    @method
    def register(self, definition: JsonObject) -> Exchange[JsonObject]:
        """The same definition again changes nothing; another one under its id is a 409."""
        return self._store("POST", self._path, definition)

    @method
    def replace(self, definition: JsonObject) -> Exchange[JsonObject]:
        return self._store("PUT", self._path_of(str(definition.get("id", ""))), definition)

    @method
    def delete(self, id: str) -> Exchange[None]:
        yield from self._engine.ask("DELETE", self._path_of(id))

    def _store(self, verb: str, path: str, definition: JsonObject) -> Exchange[JsonObject]:
        answer = yield from self._engine.ask(verb, path, definition)
        return typed(log_warnings(answer).get(self._kind), JsonObject)

    def _path_of(self, id: str) -> str:
        return f"{self._path}/{segment(id)}"


class Steps(Definitions[AnyTransport]):
    @method
    def health(self, id: str) -> Exchange[StepHealth]:
        """The worst over the live nodes."""
        return self._engine.read(StepHealth, f"/engine/health/{segment(id)}")


class Spaces(Definitions[AnyTransport]):
    @method
    def steps(self, id: str) -> Exchange[_Objects]:
        return self._engine.read(_Objects, f"{self._path_of(id)}/steps", "steps")

    @method
    def preview(self, definition: JsonObject) -> Exchange[_Ids]:
        """The ids of the Steps that a `selector` or `qbe` would select."""
        answer = yield from self._engine.ask("POST", f"{self._path}/preview", definition)
        return typed(answer.get("step_ids"), _Ids)


class Feeds(Definitions[AnyTransport]):
    """`key` is for a keyed Feed."""

    @method
    def get(self, id: str) -> Exchange[JsonObject]:
        return self._engine.read(JsonObject, self._path_of(id), "feed")

    @method
    def state(self, id: str, key: str | int | None = None) -> Exchange[FeedState]:
        """The value of the Feed's current version."""
        return self._engine.read(FeedState, self._path_of(id), "state", {"key": key})

    @method
    def events(
        self, id: str, key: str | int | None = None, *, first: int = 0, limit: int | None = None
    ) -> Exchange[_Events]:
        query = {"key": key, "from": first, "limit": limit}
        return self._engine.read(_Events, f"{self._path_of(id)}/events", "events", query)

    @stream_method
    def values(self, id: str, *, prefix: str | None = None) -> Stream[FeedValue]:
        """A keyed Feed's values, in the order of their keys. Pages are read as they are needed."""
        return self._engine.pages(
            FeedValue, f"{self._path_of(id)}/values", "values", {"prefix": prefix or None}
        )

    @method
    def forget(self, id: str, key: str | int) -> Exchange[None]:
        """Removes a key's value and events, so that it reads as the seed."""
        yield from self._engine.ask("DELETE", f"{self._path_of(id)}/values", query={"key": key})


class Connections(Definitions[AnyTransport]):
    @method
    def pause(self, id: str) -> Exchange[None]:
        """Holds the calls of all its Steps, until `resume`."""
        yield from self._engine.ask("POST", f"{self._path_of(id)}/pause")

    @method
    def resume(self, id: str) -> Exchange[None]:
        yield from self._engine.ask("POST", f"{self._path_of(id)}/resume")
