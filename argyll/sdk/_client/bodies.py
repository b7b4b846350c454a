"""The bodies of requests about Flows. Nothing here sends one."""

import uuid
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, Literal, Protocol, Required, TypeAlias, TypedDict, runtime_checkable

from argyll.model.answers import FlowStatus
from argyll.model.values.json import Json, JsonObject, loads
from argyll.sdk._client.exchanges import encode
from argyll.sdk._errors import ArgyllError
from argyll.sdk._options import Duration, given, listed, milliseconds, names
from argyll.sdk._references import Goals as Goals
from argyll.sdk._references import Reference, goals_of, id_of, ids_of


@runtime_checkable
class Model(Protocol):
    """A Pydantic model, as a type checker can know one where Pydantic is not installed."""

    def model_dump(self) -> dict[str, Any]: ...


Values: TypeAlias = Mapping[str, Json] | Model


class StartOptions(TypedDict, total=False):
    init: Values | None
    space_id: Reference | None
    id: str | None
    tags: Iterable[str]
    exclusive: Iterable[str]
    on_conflict: Literal["queue", "reject"] | None
    priority: Literal["high", "normal", "low"] | None
    tenant: str | None
    warn_after: Duration | None
    timeout_after: Duration | None


class Start(StartOptions, total=False):
    """One of many starts: the arguments of `start`, by name."""

    goals: Required[Goals]
    inputs: Values | None


class Filters(TypedDict, total=False):
    """A Flow must pass every filter that is given."""

    search: str | None
    id_prefix: str | None
    tags: Iterable[str]
    statuses: Iterable[FlowStatus]
    goals: Reference | Iterable[Reference]
    failed_step: Reference | None
    codes: Iterable[str]
    failed: bool | None
    failed_since: datetime | str | None
    http_status: int | None
    cancelled: bool | None
    since: datetime | str | None
    until: datetime | str | None
    attention: bool | None
    retried: bool | None
    batch: str | None
    overdue: bool | None
    outdated: bool | None
    outdated_step: Reference | None


def flow_request(
    goals: Goals, inputs: Values | None, init: Values | None, space_id: Reference | None
) -> JsonObject:
    return {
        "goals": goals_of(goals),
        "inputs": json_object(inputs),
        "init": json_object(init),
        "space_id": id_of(space_id),
    }


def start_request(goals: Goals, inputs: Values | None, options: StartOptions) -> JsonObject:
    _check_names(options, StartOptions, "option")
    return flow_request(goals, inputs, options.get("init"), options.get("space_id")) | given(
        tags=names(options.get("tags", ())),
        exclusive=names(options.get("exclusive", ())) or None,
        on_conflict=options.get("on_conflict"),
        priority=options.get("priority"),
        tenant=options.get("tenant"),
        warn_after=milliseconds(options.get("warn_after"), "warn_after"),
        timeout=milliseconds(options.get("timeout_after"), "timeout_after"),
    )


def one_of_many(start: Start) -> JsonObject:
    if not isinstance(start, Mapping) or "goals" not in start:
        raise TypeError('each start is a dict with goals, such as {"goals": "ship", "inputs": {"order": 17}}')
    _check_names(start, Start, "field")
    options: Any = {name: value for name, value in start.items() if name not in ("goals", "inputs")}
    flow_id = str(uuid.uuid4()) if start.get("id") is None else start["id"]
    body = start_request(start["goals"], start.get("inputs"), options) | {"id": flow_id}
    encode(body)  # so that a value which is not JSON is found before any Flow has started
    return body


def signal_request(
    name: str,
    key: str | float,
    values: Values | None,
    *,
    fail: str | None = None,
    id: str | None = None,
    ttl: Duration | None = None,
    token: str | None = None,
) -> JsonObject:
    body = given(name=name, key=key, values=json_object(values) or None, fail=fail, token=token)
    return body | given(id=str(uuid.uuid4()) if id is None else id, ttl=milliseconds(ttl, "ttl"))


def flow_query(filters: Filters) -> JsonObject:
    _check_names(filters, Filters, "filter")
    body = given(**filters)
    body |= {"goals": ids_of(body.get("goals", ())), "failed_step": id_of(body.get("failed_step"))}
    body["outdated_step"] = id_of(body.get("outdated_step"))
    for name in body.keys() & {"tags", "statuses", "goals", "codes"}:
        body[name] = names(body[name]) or None
    for name in body.keys() & {"since", "until", "failed_since"}:
        body[name] = instant(body[name])
    return given(**body)


def instant(moment: datetime | str) -> str:
    return moment.astimezone(UTC).isoformat() if isinstance(moment, datetime) else moment


def json_object(values: Values | None) -> JsonObject:
    if isinstance(values, Model):
        values = loads(encode(values).decode())
    try:
        return dict(values or {})
    except (TypeError, ValueError):
        raise ArgyllError(
            f"values go by name, in a dict or a Pydantic model, not in a {type(values).__name__}"
        ) from None


def _check_names(named: Mapping[str, Any], known: type, what: str) -> None:
    if unknown := named.keys() - known.__annotations__.keys():
        raise TypeError(f"there is no {what} {min(unknown)!r}; there are {listed(known.__annotations__)}")
