"""A client's methods for Flows and signals."""

import math
import time
import uuid
from collections.abc import Iterable
from http import HTTPStatus
from typing import Literal, Unpack

from argyll.model.answers import (
    Event,
    FlowStatus,
    FlowSummary,
    OpenWait,
    Plan,
    Replanned,
    Resolved,
    Result,
    SignalState,
)
from argyll.model.values.json import JsonObject
from argyll.sdk._client.bodies import (
    Filters,
    Goals,
    Start,
    StartOptions,
    Values,
    flow_query,
    flow_request,
    json_object,
    one_of_many,
    signal_request,
    start_request,
)
from argyll.sdk._client.exchanges import Exchange, Found, Pause, Stream, pauses, typed
from argyll.sdk._client.methods import AnyTransport, Methods, method, stream_method
from argyll.sdk._client.starts import start_all
from argyll.sdk._errors import EngineError, StillActive, Unreachable
from argyll.sdk._options import Duration, given, seconds
from argyll.sdk._references import Reference, id_of, ids_of
from argyll.sdk._results import Flow, FlowPage, Resolution
from argyll.sdk._urls import segment

_LONGEST_HOLD = 25  # seconds: platforms' routers cut a silent request at 30
_LONGEST_PAUSE = 0.25
_EVENTS_AT_A_TIME = 500


class _Status(Result, frozen=True):
    status: FlowStatus


class FlowMethods(Methods[AnyTransport]):
    @method
    def plan(
        self,
        goals: Goals,
        inputs: Values | None = None,
        *,
        init: Values | None = None,
        space_id: Reference | None = None,
    ) -> Exchange[Plan]:
        body = flow_request(goals, inputs, init, space_id)
        return typed((yield from self._engine.ask("POST", "/engine/plan", body)), Plan)

    @method
    def start(
        self, goals: Goals, inputs: Values | None = None, **options: Unpack[StartOptions]
    ) -> Exchange[str]:
        """Starts one Flow, however often the request must be sent, and returns its id."""
        return self._create("/engine/flows", start_request(goals, inputs, options), options.get("id"))

    @method
    def start_many(self, starts: Iterable[Start]) -> Exchange[list[str]]:
        """Starts the Flows in order, and returns their ids. Raises NotAllStarted once all have been tried."""
        return start_all(self._engine, [one_of_many(each) for each in starts])

    @method
    def run(
        self,
        goals: Goals,
        inputs: Values | None = None,
        *,
        timeout: Duration | None = None,
        **options: Unpack[StartOptions],
    ) -> Exchange[Flow]:
        """Starts a Flow and waits until it has deactivated. A failed Flow is returned, not raised."""
        body = start_request(goals, inputs, options)
        flow_id = yield from self._create("/engine/flows", body, options.get("id"))
        try:
            return (yield from self._wait(flow_id, timeout, deactivated=True))
        except Unreachable as error:
            error.flow_id = flow_id
            raise

    @method
    def wait(
        self, flow_id: str, *, timeout: Duration | None = None, deactivated: bool = True
    ) -> Exchange[Flow]:
        """The state once the Flow has deactivated, or, with `deactivated=False`, once it has an outcome."""
        return self._wait(flow_id, timeout, deactivated)

    @method
    def state(self, flow_id: str, *, reveal: bool = False) -> Exchange[Flow]:
        """With `reveal`, an admin gets the sensitive values too, and the Flow records that."""
        return self._engine.read(Flow, _path(flow_id), query={"reveal": "true" if reveal else None})

    @method
    def status(self, flow_id: str) -> Exchange[FlowStatus]:
        """`active` until the Flow deactivates."""
        return (yield from self._engine.read(_Status, f"{_path(flow_id)}/status")).status

    @method
    def query(
        self, *, limit: int | None = None, cursor: str | None = None, **filters: Unpack[Filters]
    ) -> Exchange[FlowPage]:
        """One page of root Flows, newest first."""
        return self._page(flow_query(filters) | {"limit": limit, "cursor": cursor})

    @stream_method
    def flows(self, **filters: Unpack[Filters]) -> Stream[FlowSummary]:
        """Every root Flow that matches, newest first. Pages are read as they are needed."""
        wanted = flow_query(filters)
        while True:
            page = yield from self._page(wanted)
            yield Found(page.flows)
            if not page.next_cursor:
                return
            wanted["cursor"] = page.next_cursor

    @method
    def events(self, flow_id: str, *, first: int = 0, limit: int | None = None) -> Exchange[list[Event]]:
        return self._engine.read(
            list[Event], f"{_path(flow_id)}/events", "events", {"from": first, "limit": limit}
        )

    @stream_method
    def follow(self, flow_id: str, *, first: int = 0) -> Stream[Event]:
        """Each event from sequence `first` on, once and in order, until the Flow has deactivated."""
        path = _path(flow_id)
        delays, is_over = pauses(_LONGEST_PAUSE), False
        while True:
            query = {"from": first, "limit": _EVENTS_AT_A_TIME}
            answer = yield from self._engine.insist("GET", f"{path}/events", query=query)
            if events := typed(answer.get("events"), list[Event]):
                yield Found(events)
                first, delays = events[-1].sequence + 1, pauses(_LONGEST_PAUSE)
            elif is_over:  # known before this read, so no event can have slipped in between
                return
            elif not (is_over := (yield from self._has_deactivated(path))):
                yield Pause(next(delays))

    @method
    def cancel(
        self, flow_id: str, reason: str | None = None, *, abandon: bool = False, undo: bool = True
    ) -> Exchange[None]:
        """With `abandon`, work that awaits a callback fails at once. Without `undo`, work stands."""
        body = given(reason=reason, abandon=abandon or None, undo=None if undo else False)
        yield from self._engine.insist("POST", f"{_path(flow_id)}/cancel", body)

    @method
    def retry(self, flow_id: str, inputs: Values | None = None, *, id: str | None = None) -> Exchange[str]:
        """Starts one new Flow from where this one's line of retries failed, and returns its id.

        If the last Flow of the line is active or completed, nothing starts, and that is the id.
        """
        path, body = f"{_path(flow_id)}/retry", given(inputs=json_object(inputs) or None)
        try:
            return (yield from self._create(path, body, id))
        except EngineError as refusal:
            if refusal.status != HTTPStatus.CONFLICT or id is not None or body:
                raise
        # The engine names a retry that exists only to a request with no id. That one is sent once, since
        # a repeat could start another retry. It never carries inputs, which would be dropped unseen.
        return typed((yield from self._engine.ask("POST", path, {})).get("flow_id"), str)

    @method
    def replan(
        self,
        flow_id: str,
        inputs: Values | None = None,
        *,
        force: Reference | Iterable[Reference] = (),
        dry_run: bool = False,
    ) -> Exchange[Replanned]:
        """Moves a Flow under way to today's catalog. `inputs` only add to its values.

        `force` names Steps that take today's definition although their work is under way, or stands.
        """
        forced = ids_of(force)
        body = given(inputs=json_object(inputs) or None, force=forced or None, dry_run=dry_run or None)
        return typed((yield from self._engine.insist("POST", f"{_path(flow_id)}/replan", body)), Replanned)

    @method
    def resolve(
        self,
        flow_id: str,
        action: Resolution,
        *,
        step_id: Reference | None = None,
        token: str | None = None,
        note: str | None = None,
        outputs: Values | None = None,
        fresh_key: bool = False,
        force: bool = False,
    ) -> Exchange[Resolved]:
        """Settles the Flow's `attention`: all of it, or that of one Step or one Work Item.

        `outputs` are what one item's work gave, as its provider has it. The flags are for an undo.
        """
        body = given(action=action, token=token, note=note, fresh_key=fresh_key or None, force=force or None)
        body |= given(step_id=id_of(step_id))
        if outputs is not None:
            body["outputs"] = json_object(outputs)
        return typed((yield from self._engine.insist("POST", f"{_path(flow_id)}/resolve", body)), Resolved)

    @method
    def settle(
        self,
        flow_id: str,
        step_id: Reference,
        action: Literal["complete", "fail", "now"],
        *,
        outputs: Values | None = None,
        token: str | None = None,
        note: str | None = None,
        compensation: bool | None = None,
    ) -> Exchange[str]:
        """Completes, fails or hastens the Step's Work Item that waits, and returns its token.

        It is sent once, since a repeat could meet the Step's next item.
        """
        body = given(step_id=id_of(step_id), action=action, token=token, note=note, compensation=compensation)
        if outputs is not None:
            body["outputs"] = json_object(outputs)
        answer = yield from self._engine.ask("POST", f"{_path(flow_id)}/settle", body)
        return typed(answer.get("token"), str)

    @method
    def erase(self, flow_id: str) -> Exchange[None]:
        """Removes a deactivated root Flow for good, with its children and events."""
        yield from self._engine.ask("DELETE", _path(flow_id))

    def _create(self, path: str, body: JsonObject, id: str | None) -> Exchange[str]:
        flow_id = str(uuid.uuid4()) if id is None else id
        try:
            answer = yield from self._engine.insist("POST", path, body | {"id": flow_id})
        except Unreachable as error:
            error.flow_id = flow_id
            raise
        return typed(answer.get("flow_id"), str)

    def _wait(self, flow_id: str, timeout: Duration | None, deactivated: bool) -> Exchange[Flow]:
        path = _path(flow_id)
        end = time.monotonic() + (math.inf if timeout is None else seconds(timeout))
        flow = yield from self._held_state(path, end)
        delays = pauses(_LONGEST_PAUSE)
        while flow.status == "active" or (deactivated and not flow.deactivated_at):
            if (left := end - time.monotonic()) <= 0:
                raise StillActive(flow_id)
            yield Pause(min(next(delays), left))  # a busy engine holds no answer
            if flow.status == "active" or (yield from self._has_deactivated(path)):
                flow = yield from self._held_state(path, end)
        return flow

    def _page(self, body: JsonObject) -> Exchange[FlowPage]:
        return typed((yield from self._engine.ask("POST", "/engine/flows/query", body)), FlowPage)

    def _held_state(self, path: str, end: float) -> Exchange[Flow]:
        held = max(0, min(end - time.monotonic(), _LONGEST_HOLD))
        answer = yield from self._engine.insist("GET", path, query={"wait": int(held * 1000)}, held=held)
        return typed(answer, Flow)

    def _has_deactivated(self, path: str) -> Exchange[bool]:
        return typed((yield from self._engine.insist("GET", f"{path}/status")), _Status).status != "active"


def _path(flow_id: str) -> str:
    return f"/engine/flows/{segment(flow_id)}"


class SignalMethods(Methods[AnyTransport]):
    @method
    def signal(
        self,
        name: str,
        key: str | float,
        values: Values | None = None,
        *,
        fail: str | None = None,
        id: str | None = None,
        ttl: Duration | None = None,
        token: str | None = None,
    ) -> Exchange[str]:
        """Sends one signal, however often the request must be sent, and returns its id.

        With the `token` of a wait it answers that one alone, and is a 409 if that wait is not open.
        """
        body = signal_request(name, key, values, fail=fail, id=id, ttl=ttl, token=token)
        try:
            answer = yield from self._engine.insist("POST", "/engine/signals", body)
        except Unreachable as error:
            error.signal_id = body["id"]
            raise
        return typed(answer.get("signal_id"), str)

    @method
    def signal_state(self, signal_id: str) -> Exchange[SignalState]:
        """What became of a signal."""
        return self._engine.read(SignalState, f"/engine/signals/{segment(signal_id)}")

    @method
    def withdraw(self, signal_id: str) -> Exchange[None]:
        """Takes back a signal that no Flow has used."""
        yield from self._engine.ask("DELETE", f"/engine/signals/{segment(signal_id)}")

    @stream_method
    def waits(self, *, signal: str | None = None, key: str | float | None = None) -> Stream[OpenWait]:
        """Every Work Item that waits for a signal, oldest first. Pages are read as they are needed."""
        return self._engine.pages(OpenWait, "/engine/waits", "waits", {"signal": signal, "key": key})
