"""The bodies of requests about Flows. Nothing here sends one."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, TypeAlias, TypedDict

from argyll.model.values import Json, JsonObject
from argyll.sdk._options import given, listed, names
from argyll.sdk._results import FlowStatus

Goals: TypeAlias = str | Sequence[str] | Mapping[str, Any]
"""One Step's id, several, or `{"steps": [...], "else": goals}`."""

Values: TypeAlias = Mapping[str, Json]


class Filters(TypedDict, total=False):
    """A Flow must pass every filter that is given."""

    id_prefix: str | None
    tags: Iterable[str]
    statuses: Iterable[FlowStatus]
    goals: Iterable[str]
    failed_step: str | None
    since: datetime | str | None
    until: datetime | str | None
    attention: bool | None
    retried: bool | None


def flow_request(
    goals: Goals, inputs: Values | None, init: Values | None, space_id: str | None
) -> JsonObject:
    return {
        "goals": dict(goals) if isinstance(goals, Mapping) else names(goals),
        "inputs": dict(inputs or {}),
        "init": dict(init or {}),
        "space_id": space_id,
    }


def flow_query(filters: Filters) -> JsonObject:
    if unknown := filters.keys() - Filters.__annotations__.keys():
        raise TypeError(f"there is no filter {min(unknown)!r}; there are {listed(Filters.__annotations__)}")
    body = given(**filters)
    for name in body.keys() & {"tags", "statuses", "goals"}:
        body[name] = names(body[name]) or None
    for name in body.keys() & {"since", "until"}:
        if isinstance(body[name], datetime):
            body[name] = body[name].astimezone(UTC).isoformat()
    return given(**body)
