"""The typed client of the engine's HTTP API."""

import math
import os
import time
import uuid
from collections.abc import Iterable, Iterator
from http import HTTPStatus
from typing import Self, Unpack

from argyll.model.values import Json, JsonObject
from argyll.sdk._bodies import Filters, Goals, Values, flow_query, flow_request
from argyll.sdk._catalog import Definitions, Feeds, Spaces, Steps, log_warnings
from argyll.sdk._errors import EngineError, StillActive, Unreachable
from argyll.sdk._options import given, names
from argyll.sdk._results import (
    Applied,
    Catalog,
    Event,
    Flow,
    FlowPage,
    FlowStatus,
    FlowSummary,
    Health,
    Node,
    Plan,
    Resolution,
    Resolved,
    Result,
)
from argyll.sdk._transport import Transport, base_url, pauses, segment, typed

_LOCAL_ENGINE = "http://localhost:8080"
_LONGEST_HOLD = 25  # seconds: platforms' routers cut a silent request at 30
_LONGEST_PAUSE = 0.25
_EVENTS_AT_A_TIME = 500


class _Status(Result, frozen=True):
    status: FlowStatus


class Client:
    """`url` and `token` default to ARGYLL_URL and ARGYLL_TOKEN. Threads may share a client.

    `timeout` is the seconds of silence after which a request counts as lost. `patience` is the seconds
    for which start, retry, cancel, resolve, wait and follow keep trying an engine that is out of reach.
    """

    def __init__(
        self, url: str | None = None, token: str | None = None, *, timeout: float = 30, patience: float = 10
    ) -> None:
        self.url = base_url(url or os.environ.get("ARGYLL_URL") or _LOCAL_ENGINE, "the engine's")
        token = os.environ.get("ARGYLL_TOKEN", "") if token is None else token
        self._transport = Transport(token.strip(), timeout, patience)
        self.steps = Steps(self._transport, self.url, "step")
        self.spaces = Spaces(self._transport, self.url, "space")
        self.feeds = Feeds(self._transport, self.url, "feed")
        self.schedules = Definitions(self._transport, self.url, "schedule")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def request(self, method: str, path: str, body: Json = None, query: Values | None = None) -> Json:
        """One request to any JSON route, and its answer as it came."""
        return self._transport.send(method, f"{self.url}/{path.removeprefix('/')}", body, query)

    def plan(
        self,
        goals: Goals,
        inputs: Values | None = None,
        *,
        init: Values | None = None,
        space_id: str | None = None,
    ) -> Plan:
        return typed(self.request("POST", "/engine/plan", flow_request(goals, inputs, init, space_id)), Plan)

    def start(
        self,
        goals: Goals,
        inputs: Values | None = None,
        *,
        init: Values | None = None,
        space_id: str | None = None,
        id: str | None = None,
        tags: Iterable[str] = (),
    ) -> str:
        """Starts one Flow, however often the request must be sent, and returns its id."""
        body = flow_request(goals, inputs, init, space_id) | {"tags": names(tags)}
        return self._create(f"{self.url}/engine/flows", body, id)

    def run(
        self,
        goals: Goals,
        inputs: Values | None = None,
        *,
        init: Values | None = None,
        space_id: str | None = None,
        id: str | None = None,
        tags: Iterable[str] = (),
        timeout: float | None = None,
    ) -> Flow:
        """Starts a Flow and waits until it has deactivated. A failed Flow is returned, not raised."""
        flow_id = self.start(goals, inputs, init=init, space_id=space_id, id=id, tags=tags)
        try:
            return self.wait(flow_id, timeout=timeout)
        except Unreachable as error:
            error.flow_id = flow_id
            raise

    def wait(self, flow_id: str, *, timeout: float | None = None, deactivated: bool = True) -> Flow:
        """The state once the Flow has deactivated, or, with `deactivated=False`, once it has an outcome."""
        url = self._flow_url(flow_id)
        end = time.monotonic() + (math.inf if timeout is None else timeout)
        flow = self._held_state(url, end)
        delays = pauses(_LONGEST_PAUSE)
        while flow.status == "active" or (deactivated and not flow.deactivated_at):
            if (left := end - time.monotonic()) <= 0:
                raise StillActive(flow_id)
            time.sleep(min(next(delays), left))  # a busy engine holds no answer
            if flow.status == "active" or self._has_deactivated(url):
                flow = self._held_state(url, end)
        return flow

    def state(self, flow_id: str) -> Flow:
        return typed(self._transport.send("GET", self._flow_url(flow_id)), Flow)

    def status(self, flow_id: str) -> FlowStatus:
        """`active` until the Flow deactivates."""
        return typed(self._transport.send("GET", f"{self._flow_url(flow_id)}/status"), _Status).status

    def query(
        self, *, limit: int | None = None, cursor: str | None = None, **filters: Unpack[Filters]
    ) -> FlowPage:
        """One page of root Flows, newest first."""
        return self._page(flow_query(filters) | {"limit": limit, "cursor": cursor})

    def flows(self, **filters: Unpack[Filters]) -> Iterator[FlowSummary]:
        """Every root Flow that matches, newest first. Pages are read as they are needed."""
        wanted = flow_query(filters)
        page = self._page(wanted)
        yield from page.flows
        while page.next_cursor:
            page = self._page(wanted | {"cursor": page.next_cursor})
            yield from page.flows

    def events(self, flow_id: str, *, first: int = 0, limit: int | None = None) -> list[Event]:
        url, query = f"{self._flow_url(flow_id)}/events", {"from": first, "limit": limit}
        return _events(self._transport.send("GET", url, query=query))

    def follow(self, flow_id: str, *, first: int = 0) -> Iterator[Event]:
        """Each event from sequence `first` on, once and in order, until the Flow has deactivated."""
        url = self._flow_url(flow_id)
        delays, is_over = pauses(_LONGEST_PAUSE), False
        while True:
            query = {"from": first, "limit": _EVENTS_AT_A_TIME}
            if events := _events(self._transport.insist("GET", f"{url}/events", query=query)):
                yield from events
                first, delays = events[-1].sequence + 1, pauses(_LONGEST_PAUSE)
            elif is_over:  # known before this read, so no event can have slipped in between
                return
            elif not (is_over := self._has_deactivated(url)):
                time.sleep(next(delays))

    def cancel(self, flow_id: str, reason: str | None = None, *, abandon: bool = False) -> None:
        """With `abandon`, work that awaits a callback fails at once, in doubt."""
        body = given(reason=reason, abandon=abandon or None)
        self._transport.insist("POST", f"{self._flow_url(flow_id)}/cancel", body)

    def retry(self, flow_id: str, inputs: Values | None = None, *, id: str | None = None) -> str:
        """Starts one new Flow from where this one's line of retries failed, and returns its id.

        If the last Flow of the line is active or completed, nothing starts, and that is the id.
        """
        url = f"{self._flow_url(flow_id)}/retry"
        try:
            return self._create(url, given(inputs=dict(inputs) if inputs else None), id)
        except EngineError as refusal:
            if refusal.status != HTTPStatus.CONFLICT or id is not None or inputs:
                raise
        # The engine names a retry that exists only to a request with no id. That one is sent once, since
        # a repeat could start another retry. It never carries inputs, which would be dropped unseen.
        return typed(self._transport.send("POST", url, {}).get("flow_id"), str)

    def resolve(
        self,
        flow_id: str,
        action: Resolution,
        *,
        step_id: str | None = None,
        token: str | None = None,
        note: str | None = None,
    ) -> Resolved:
        """Settles the Flow's `attention`: all of it, or that of one Step or one Work Item."""
        body = given(action=action, step_id=step_id, token=token, note=note)
        return typed(self._transport.insist("POST", f"{self._flow_url(flow_id)}/resolve", body), Resolved)

    def pause(self, step_id: str) -> None:
        """Holds the Step's invocations and compensations in every Flow, until `resume`."""
        self.request("POST", f"/engine/steps/{segment(step_id)}/pause")

    def resume(self, step_id: str) -> None:
        self.request("POST", f"/engine/steps/{segment(step_id)}/resume")

    def paused(self) -> list[str]:
        """The ids of the paused Steps."""
        return typed(self.request("GET", "/engine/cluster").get("paused", []), list[str])

    def apply(
        self,
        *,
        steps: Iterable[JsonObject] = (),
        spaces: Iterable[JsonObject] = (),
        feeds: Iterable[JsonObject] = (),
        schedules: Iterable[JsonObject] = (),
        dry_run: bool = False,
    ) -> Applied:
        """Creates or replaces all these definitions, or none."""
        body = {"steps": [*steps], "spaces": [*spaces], "feeds": [*feeds], "schedules": [*schedules]}
        answer = self.request("POST", "/engine/apply", body, {"dry_run": dry_run or None})
        return typed(log_warnings(answer), Applied)

    def catalog(self) -> Catalog:
        return typed(self.request("GET", "/engine/catalog"), Catalog)

    def catalog_events(self, *, first: int = 0, limit: int | None = None) -> list[Event]:
        return _events(self.request("GET", "/engine/catalog/events", query={"from": first, "limit": limit}))

    def health(self) -> Health:
        """An engine without its database still answers, as unhealthy."""
        return typed(self._transport.send("GET", f"{self.url}/health", also_accept=503), Health)

    def cluster(self) -> dict[str, Node]:
        """The live nodes, and each Step's health as they see it."""
        return typed(self.request("GET", "/engine/cluster").get("nodes"), dict[str, Node])

    def _create(self, url: str, body: JsonObject, id: str | None) -> str:
        flow_id = str(uuid.uuid4()) if id is None else id
        try:
            return typed(self._transport.insist("POST", url, body | {"id": flow_id}).get("flow_id"), str)
        except Unreachable as error:
            error.flow_id = flow_id
            raise

    def _page(self, body: JsonObject) -> FlowPage:
        return typed(self.request("POST", "/engine/flows/query", body), FlowPage)

    def _flow_url(self, flow_id: str) -> str:
        return f"{self.url}/engine/flows/{segment(flow_id)}"

    def _held_state(self, url: str, end: float) -> Flow:
        held = max(0, min(end - time.monotonic(), _LONGEST_HOLD))
        return typed(self._transport.insist("GET", url, query={"wait": int(held * 1000)}, held=held), Flow)

    def _has_deactivated(self, url: str) -> bool:
        return typed(self._transport.insist("GET", f"{url}/status"), _Status).status != "active"


def _events(answer: JsonObject) -> list[Event]:
    return typed(answer.get("events"), list[Event])
