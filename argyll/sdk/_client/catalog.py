"""A client's methods for the catalog and its definitions of each kind, and for the engine as a whole."""

import logging
import math
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from typing import Literal, TypeAlias

from argyll.model.answers import (
    Applied,
    ApplyWarning,
    AuditEntry,
    Catalog,
    Event,
    Health,
    Node,
    Overview,
    Replayed,
    StepHealth,
    StepTiming,
    TriggerFailure,
)
from argyll.model.values.json import Json, JsonObject
from argyll.sdk._client.bodies import instant
from argyll.sdk._client.exchanges import Engine, Exchange, Stream, typed
from argyll.sdk._client.methods import AnyTransport, Methods, method, stream_method
from argyll.sdk._client.transports import Transport
from argyll.sdk._errors import EngineError
from argyll.sdk._references import Reference
from argyll.sdk._results import FeedState, FeedValue
from argyll.sdk._urls import segment

_Objects = list[JsonObject]  # inside the class, `list` is a method
_Ids = list[str]
_Events = list[Event]

FeedChoice: TypeAlias = Literal["keep", "reset"]

_PERIODS = 24

_log = logging.getLogger("argyll.sdk")

# What the engine tells beside a definition, which is no part of it.
_STATUS = {
    "schedules": ("next_run", "last_error", "last_skipped", "missed", "behind_since"),
    "triggers": ("last_error", "failures", "refused"),
    "connections": ("paused", "under_way", "waiting", "held_until"),
}


def log_warnings(answer: JsonObject) -> JsonObject:
    """Returns the answer."""
    for warning in typed(answer.get("warnings", []), list[ApplyWarning]):
        _log.warning("%s: %s", warning.id, warning.text)
    return answer


def delete_all(client: "CatalogMethods[Transport]", names: Iterable[str]) -> dict[str, EngineError]:
    """They are named like "step/charge". Returns why some were not deleted: they are in use, or unknown."""

    def refusal_of(name: str) -> EngineError | None:
        kind, _, id = name.partition("/")
        try:
            getattr(client, f"{kind}s").delete(id)
        except EngineError as refusal:
            if refusal.status not in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND):
                raise
            return refusal
        return None

    # One that another names can be deleted only after that other.
    left = list(dict.fromkeys(names))
    while len(refused := {each: why for each in left if (why := refusal_of(each))}) < len(left):
        left = list(refused)
    return refused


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
    def get(self, id: Reference) -> Exchange[JsonObject]:
        return self._engine.read(JsonObject, self._path_of(id))

    @method
    def register(self, definition: JsonObject) -> Exchange[JsonObject]:
        """The same definition again changes nothing; another one under its id is a 409."""
        return self._store("POST", self._path, definition)

    @method
    def replace(
        self, definition: JsonObject, *, owner: str | None = None, take_over: bool = False
    ) -> Exchange[JsonObject]:
        return self._put(definition, owner=owner, take_over=take_over or None)

    @method
    def delete(self, id: Reference) -> Exchange[None]:
        yield from self._engine.ask("DELETE", self._path_of(id))

    def _put(self, definition: JsonObject, **query: Json) -> Exchange[JsonObject]:
        return self._store("PUT", self._path_of(str(definition.get("id", ""))), definition, **query)

    def _store(self, verb: str, path: str, definition: JsonObject, **query: Json) -> Exchange[JsonObject]:
        answer = yield from self._engine.ask(verb, path, definition, query)
        return typed(log_warnings(answer).get(self._kind), JsonObject)

    def _path_of(self, id: Reference) -> str:
        return f"{self._path}/{segment(id)}"


class Steps(Definitions[AnyTransport]):
    @method
    def health(self, id: Reference) -> Exchange[StepHealth]:
        """The worst over the live nodes."""
        return self._engine.read(StepHealth, f"/engine/health/{segment(id)}")

    @method
    def timing(self, id: Reference) -> Exchange[StepTiming]:
        """Its timeouts and retries, with the engine's settings where it has none."""
        return self._engine.read(StepTiming, f"{self._path_of(id)}/timing")


class Spaces(Definitions[AnyTransport]):
    @method
    def steps(self, id: Reference) -> Exchange[_Objects]:
        return self._engine.read(_Objects, f"{self._path_of(id)}/steps", "steps")

    @method
    def preview(self, definition: JsonObject) -> Exchange[_Ids]:
        """The ids of the Steps that a `selector` or `qbe` would select."""
        answer = yield from self._engine.ask("POST", f"{self._path}/preview", definition)
        return typed(answer.get("step_ids"), _Ids)


class Feeds(Definitions[AnyTransport]):
    """`key` is for a keyed Feed."""

    @method
    def get(self, id: Reference) -> Exchange[JsonObject]:
        return self._engine.read(JsonObject, self._path_of(id), "feed")

    @method
    def replace(
        self,
        definition: JsonObject,
        *,
        feeds: FeedChoice | None = None,
        owner: str | None = None,
        take_over: bool = False,
    ) -> Exchange[JsonObject]:
        """A change that makes a new version leaves the value behind, unless `feeds` is "keep"."""
        return self._put(definition, feeds=feeds, owner=owner, take_over=take_over or None)

    @method
    def state(self, id: Reference, key: str | int | None = None) -> Exchange[FeedState]:
        """The value of the Feed's current version."""
        return self._engine.read(FeedState, self._path_of(id), "state", {"key": key})

    @method
    def events(
        self, id: Reference, key: str | int | None = None, *, first: int = 0, limit: int | None = None
    ) -> Exchange[_Events]:
        query = {"key": key, "from": first, "limit": limit}
        return self._engine.read(_Events, f"{self._path_of(id)}/events", "events", query)

    @stream_method
    def values(self, id: Reference, *, prefix: str | None = None) -> Stream[FeedValue]:
        """A keyed Feed's values, in the order of their keys. Pages are read as they are needed."""
        return self._engine.pages(
            FeedValue, f"{self._path_of(id)}/values", "values", {"prefix": prefix or None}
        )

    @method
    def forget(self, id: Reference, key: str | int) -> Exchange[None]:
        """Removes a key's value and events, so that it reads as the seed."""
        yield from self._engine.ask("DELETE", f"{self._path_of(id)}/values", query={"key": key})


class Schedules(Definitions[AnyTransport]):
    @method
    def backfill(
        self, id: Reference, since: datetime | str, until: datetime | str, *, dry_run: bool = False
    ) -> Exchange[_Ids]:
        """Runs each tick from `since` to before `until` once, and returns the ids of their Flows."""
        body = {"since": instant(since), "until": instant(until), "dry_run": dry_run}
        answer = yield from self._engine.insist("POST", f"{self._path_of(id)}/backfill", body)
        return typed(answer.get("flow_ids"), _Ids)


class Triggers(Definitions[AnyTransport]):
    @stream_method
    def failures(self, id: Reference) -> Stream[TriggerFailure]:
        """The failed deliveries or firings that are kept, oldest first. Pages are read as they are needed."""
        return self._engine.pages(TriggerFailure, f"{self._path_of(id)}/failures", "failures", {})

    @method
    def replay(self, id: Reference, ids: Iterable[str] | None = None) -> Exchange[Replayed]:
        """Runs them again with today's script: all, or those with these ids. Each takes effect once."""
        body = {} if ids is None else {"ids": [ids] if isinstance(ids, str) else [*ids]}
        return typed((yield from self._engine.ask("POST", f"{self._path_of(id)}/replay", body)), Replayed)


class Connections(Definitions[AnyTransport]):
    @method
    def pause(self, id: Reference) -> Exchange[None]:
        """Holds the calls of all its Steps, until `resume`."""
        yield from self._engine.ask("POST", f"{self._path_of(id)}/pause")

    @method
    def resume(self, id: Reference) -> Exchange[None]:
        yield from self._engine.ask("POST", f"{self._path_of(id)}/resume")


class CatalogMethods(Methods[AnyTransport]):
    def __init__(self, engine: Engine, transport: AnyTransport) -> None:
        super().__init__(engine, transport)
        self.steps = Steps(engine, transport, "step")
        self.spaces = Spaces(engine, transport, "space")
        self.feeds = Feeds(engine, transport, "feed")
        self.schedules = Schedules(engine, transport, "schedule")
        self.triggers = Triggers(engine, transport, "trigger")
        self.connections = Connections(engine, transport, "connection")
        self.namespaces = Definitions(engine, transport, "namespace")

    @method
    def apply(
        self,
        *,
        steps: Iterable[JsonObject] = (),
        spaces: Iterable[JsonObject] = (),
        feeds: Iterable[JsonObject] = (),
        schedules: Iterable[JsonObject] = (),
        triggers: Iterable[JsonObject] = (),
        connections: Iterable[JsonObject] = (),
        dry_run: bool = False,
        feed_values: FeedChoice | None = None,
        owner: str | None = None,
        prune: bool = False,
        take_over: bool = False,
    ) -> Exchange[Applied]:
        """Creates or replaces all these definitions, or none.

        If a changed Feed would lose its value, that is a 409 unless `feed_values` is "keep" or "reset".
        `owner` marks them, so that others need `take_over` to replace them. `prune` deletes its other ones.
        """
        if isinstance(feeds, str):
            raise TypeError(f"feeds takes definitions; did you mean feed_values={feeds!r}?")
        body = {"steps": [*steps], "spaces": [*spaces], "feeds": [*feeds], "schedules": [*schedules]}
        body |= {"triggers": [*triggers], "connections": [*connections]}
        query: JsonObject = {"dry_run": dry_run or None, "feeds": feed_values}
        query |= {"owner": owner, "prune": prune or None, "take_over": take_over or None}
        answer = yield from self._engine.ask("POST", "/engine/apply", body, query)
        return typed(log_warnings(answer), Applied)

    @method
    def export(self) -> Exchange[dict[str, list[JsonObject]]]:
        """Every definition, under the names that `apply` takes."""
        catalog = yield from self._engine.read(Catalog, "/engine/catalog")
        bundle = {
            "steps": [*catalog.steps.values()],
            "spaces": [*catalog.spaces.values()],
            "feeds": [*catalog.feeds.values()],
        }
        for kind, status in _STATUS.items():
            found = yield from self._engine.read(list[JsonObject], f"/engine/{kind}", kind)
            bundle[kind] = [
                {name: each[name] for name in each if name not in (*status, "owner")} for each in found
            ]
        return bundle

    @method
    def catalog(self) -> Exchange[Catalog]:
        return self._engine.read(Catalog, "/engine/catalog")

    @method
    def catalog_events(self, *, first: int = 0, limit: int | None = None) -> Exchange[list[Event]]:
        return self._engine.read(
            list[Event], "/engine/catalog/events", "events", {"from": first, "limit": limit}
        )

    @stream_method
    def audit(
        self,
        target: str | None = None,
        *,
        actor: str | None = None,
        action: str | None = None,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
    ) -> Stream[AuditEntry]:
        """Who did what, newest first. A target is such as "flow/order-17"."""
        query = {"target": target, "actor": actor, "action": action}
        for name, time in (("since", since), ("until", until)):
            query[name] = time.astimezone(UTC).isoformat() if isinstance(time, datetime) else time
        return self._engine.pages(AuditEntry, "/engine/audit", "entries", query)

    @method
    def pause(self, step_id: Reference) -> Exchange[None]:
        """Holds the Step's invocations and compensations in every Flow, until `resume`."""
        yield from self._engine.ask("POST", f"/engine/steps/{segment(step_id)}/pause")

    @method
    def resume(self, step_id: Reference) -> Exchange[None]:
        yield from self._engine.ask("POST", f"/engine/steps/{segment(step_id)}/resume")

    @method
    def paused(self) -> Exchange[list[str]]:
        """The ids of the paused Steps."""
        return typed((yield from self._engine.ask("GET", "/engine/cluster")).get("paused", []), list[str])

    @method
    def health(self) -> Exchange[Health]:
        """An engine without its database still answers, as unhealthy."""
        return typed((yield from self._engine.ask("GET", "/health", also_accept=503)), Health)

    @method
    def overview(self, last: timedelta = timedelta(days=1)) -> Exchange[Overview]:
        """What is being retried or stands still now, and what has failed in at least this long."""
        stride = max(1000, math.ceil(last / timedelta(milliseconds=_PERIODS)))
        return self._engine.read(
            Overview, "/engine/overview", query={"stride": stride, "periods": _PERIODS + 1}
        )

    @method
    def cluster(self) -> Exchange[dict[str, Node]]:
        """The live nodes, and each Step's health as they see it."""
        return self._engine.read(dict[str, Node], "/engine/cluster", "nodes")

    @method
    def request(
        self, method: str, path: str, body: Json = None, query: Mapping[str, Json] | None = None
    ) -> Exchange[Json]:
        """One request to any JSON route, and its answer as it came."""
        return self._engine.ask(method, f"/{path.removeprefix('/')}", body, query)
