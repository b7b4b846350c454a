"""A client's methods for batches."""

import math
import time
import uuid
from collections.abc import Mapping
from typing import Any, Literal, TypeAlias, Unpack

from argyll.model.answers import Batch, BatchFlow, BatchPreview, BatchSummary
from argyll.model.values.json import JsonObject
from argyll.sdk._client.bodies import Filters, flow_query, json_object
from argyll.sdk._client.exchanges import Engine, Exchange, Pause, Stream, pauses, typed
from argyll.sdk._client.methods import AnyTransport, Methods, method, stream_method
from argyll.sdk._errors import Unreachable
from argyll.sdk._options import Duration, given, seconds
from argyll.sdk._references import id_of, ids_of
from argyll.sdk._urls import segment

BatchAction: TypeAlias = Literal["retry", "cancel", "resolve", "replan", "erase"]

_PATH = "/engine/batches"
_LONGEST_PAUSE = 1


class Batches(Methods[AnyTransport]):
    """`options` are what the action takes for one Flow, such as {"reason": "sold out"} for a cancel."""

    @method
    def preview(
        self,
        action: BatchAction,
        options: Mapping[str, Any] | None = None,
        *,
        sample: int | None = None,
        **filters: Unpack[Filters],
    ) -> Exchange[BatchPreview]:
        """How many Flows `start` would act on, and the newest `sample` of them. Nothing changes."""
        body = _request(action, options, filters) | given(dry_run=True, sample=sample)
        return typed((yield from self._engine.ask("POST", _PATH, body)), BatchPreview)

    @method
    def start(
        self,
        action: BatchAction,
        options: Mapping[str, Any] | None = None,
        *,
        rate: float | None = None,
        id: str | None = None,
        expect: int | None = None,
        **filters: Unpack[Filters],
    ) -> Exchange[str]:
        """Starts one batch, however often the request must be sent, and returns its id."""
        body = _request(action, options, filters) | given(rate=rate, expect=expect)
        body["id"] = str(uuid.uuid4()) if id is None else id
        try:
            return typed((yield from self._engine.insist("POST", _PATH, body)).get("batch_id"), str)
        except Unreachable as error:
            raise Unreachable(f"{error}; batch {body['id']} may have been started") from None

    @method
    def get(self, id: str) -> Exchange[Batch]:
        return self._get(id)

    @method
    def wait(self, id: str, *, timeout: Duration | None = None) -> Exchange[Batch]:
        """Once it has ended, and none of its retries or undos is active; or as it is after `timeout`."""
        end = time.monotonic() + (math.inf if timeout is None else seconds(timeout))
        delays = pauses(_LONGEST_PAUSE)
        while not is_over(batch := (yield from self._get(id))) and (left := end - time.monotonic()) > 0:
            yield Pause(min(next(delays), left))
        return batch

    @method
    def stop(self, id: str) -> Exchange[None]:
        """What it has done stays done."""
        yield from self._engine.insist("POST", f"{_PATH}/{segment(id)}/stop")

    @stream_method
    def flows(self, id: str) -> Stream[BatchFlow]:
        """Each Flow of its list, in order, with what came of it."""
        return self._engine.pages(BatchFlow, f"{_PATH}/{segment(id)}/flows", "flows", {"limit": 1000})

    @stream_method
    def list(self) -> Stream[BatchSummary]:
        """Newest first. Pages are read as they are needed."""
        return self._engine.pages(BatchSummary, _PATH, "batches", {})

    def _get(self, id: str) -> Exchange[Batch]:
        return typed((yield from self._engine.insist("GET", f"{_PATH}/{segment(id)}")), Batch)


class BatchMethods(Methods[AnyTransport]):
    def __init__(self, engine: Engine, transport: AnyTransport) -> None:
        super().__init__(engine, transport)
        self.batches = Batches(engine, transport)


def is_over(batch: Batch) -> bool:
    return batch.ended_at is not None and not batch.outcomes.active


def _request(action: BatchAction, options: Mapping[str, Any] | None, filters: Filters) -> JsonObject:
    plain = given(**json_object(options))
    for name, convert in (("inputs", json_object), ("step_id", id_of), ("force", ids_of)):
        if name in plain:
            plain[name] = convert(plain[name])
    query = flow_query(filters)
    # A query leaves out an empty list, but the engine must see it to refuse it.
    empty: JsonObject = {name: [] for name in given(**filters).keys() - query.keys()}
    return {"action": action, "filter": query | empty, "options": plain}
