"""A client's methods for the catalog, and for the engine as a whole."""

from collections.abc import Iterable, Mapping

from argyll.model.answers import Applied, Catalog, Event, Health, Node
from argyll.model.values.json import Json, JsonObject
from argyll.sdk._client.definitions import Connections, Definitions, Feeds, Spaces, Steps, log_warnings
from argyll.sdk._client.exchanges import Engine, Exchange, typed
from argyll.sdk._client.methods import AnyTransport, Methods, method
from argyll.sdk._urls import segment

# What the engine tells beside a definition, which is no part of it.
_STATUS = {
    "schedules": ("next_run", "last_error", "last_skipped"),
    "triggers": ("last_error",),
    "connections": ("paused", "under_way", "waiting", "held_until"),
}


class CatalogMethods(Methods[AnyTransport]):
    def __init__(self, engine: Engine, transport: AnyTransport) -> None:
        super().__init__(engine, transport)
        self.steps = Steps(engine, transport, "step")
        self.spaces = Spaces(engine, transport, "space")
        self.feeds = Feeds(engine, transport, "feed")
        self.schedules = Definitions(engine, transport, "schedule")
        self.triggers = Definitions(engine, transport, "trigger")
        self.connections = Connections(engine, transport, "connection")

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
    ) -> Exchange[Applied]:
        """Creates or replaces all these definitions, or none."""
        body = {"steps": [*steps], "spaces": [*spaces], "feeds": [*feeds], "schedules": [*schedules]}
        body |= {"triggers": [*triggers], "connections": [*connections]}
        answer = yield from self._engine.ask("POST", "/engine/apply", body, {"dry_run": dry_run or None})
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
            bundle[kind] = [{name: each[name] for name in each if name not in status} for each in found]
        return bundle

    @method
    def catalog(self) -> Exchange[Catalog]:
        return self._engine.read(Catalog, "/engine/catalog")

    @method
    def catalog_events(self, *, first: int = 0, limit: int | None = None) -> Exchange[list[Event]]:
        return self._engine.read(
            list[Event], "/engine/catalog/events", "events", {"from": first, "limit": limit}
        )

    @method
    def pause(self, step_id: str) -> Exchange[None]:
        """Holds the Step's invocations and compensations in every Flow, until `resume`."""
        yield from self._engine.ask("POST", f"/engine/steps/{segment(step_id)}/pause")

    @method
    def resume(self, step_id: str) -> Exchange[None]:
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
    def cluster(self) -> Exchange[dict[str, Node]]:
        """The live nodes, and each Step's health as they see it."""
        return self._engine.read(dict[str, Node], "/engine/cluster", "nodes")

    @method
    def request(
        self, method: str, path: str, body: Json = None, query: Mapping[str, Json] | None = None
    ) -> Exchange[Json]:
        """One request to any JSON route, and its answer as it came."""
        return self._engine.ask(method, f"/{path.removeprefix('/')}", body, query)
