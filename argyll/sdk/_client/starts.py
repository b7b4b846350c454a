"""Starting many Flows with few requests."""

import time
from http import HTTPStatus

from argyll.model.answers import Result
from argyll.model.values.json import JsonObject
from argyll.sdk._client.exchanges import Engine, Exchange, Pause, pauses, typed
from argyll.sdk._errors import ArgyllError, EngineError, NotAllStarted, Unreachable

_MOST_IN_A_REQUEST = 1000


class _Started(Result, frozen=True):
    status: int | None = None
    error: str = ""


def start_all(engine: Engine, bodies: list[JsonObject]) -> Exchange[list[str]]:
    """Each body has an id, so any may be sent again. None is sent before those ahead of it are settled."""
    errors: dict[int, ArgyllError] = {}
    left, most = list(range(len(bodies))), _MOST_IN_A_REQUEST
    delays, give_up = pauses(longest=1), None
    try:
        while places := left[:most]:
            try:
                results = yield from _send(engine, [bodies[place] for place in places])
            except EngineError as refusal:
                if refusal.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE and len(places) > 1:
                    most = len(places) // 2
                    continue
                if refusal.status != HTTPStatus.REQUEST_ENTITY_TOO_LARGE and len(left) == len(bodies):
                    raise  # such as for a wrong token
                results = [_Started(refusal.status, refusal.message)] * len(places)
            again = {}
            for place, result in zip(places, results, strict=True):
                if result.status == HTTPStatus.SERVICE_UNAVAILABLE:
                    again[place] = result.error
                elif result.status:
                    errors[place] = EngineError(result.error, result.status)
            left[: len(places)] = again
            if len(again) < len(places):
                delays, give_up = pauses(longest=1), None
            elif time.monotonic() < (give_up := give_up or time.monotonic() + engine.patience):
                yield Pause(next(delays))
            else:
                raise Unreachable(f"the engine can't serve: {again[places[0]]}")
    except Unreachable as cause:
        for place in left:
            errors[place] = error = Unreachable(str(cause))
            error.flow_id = bodies[place]["id"]
    flow_ids = [body["id"] for body in bodies]
    if errors:
        raise NotAllStarted(flow_ids, dict(sorted(errors.items())))
    return flow_ids


def _send(engine: Engine, bodies: list[JsonObject]) -> Exchange[list[_Started]]:
    answer = yield from engine.insist("POST", "/engine/flows/batch", {"flows": bodies})
    return typed(answer.get("results"), list[_Started])
