"""The other spellings that existing clients send. Most functions rewrite one object, in place.

That object is the schema's own copy, without its nulls. What it holds is still the sender's.
"""

import re

from argyll.model.values.json import Json, JsonObject
from argyll.schemas.base import mistake

_FLAT_INVOKE = ("endpoint", "method", "timeout")
_SINGULAR_PATH = re.compile(r"^/engine/(?:step|flow)(?=/|$)")


def path(sent: str) -> str:
    return _SINGULAR_PATH.sub(r"\g<0>s", sent)


def script(data: JsonObject) -> None:
    _rename(data, "source", "script")


def mapping(data: JsonObject) -> None:
    _rename(data, "selector", "script")


def work_config(data: JsonObject) -> None:
    _rename(data, "backoff", "init_backoff")


def labels(data: JsonObject) -> None:
    if "labels" not in data:
        return
    given, tags = data.pop("labels"), data.get("tags", [])
    if not isinstance(given, dict) or not all(isinstance(value, str) for value in given.values()):
        raise mistake("labels", "must be an object of strings")
    if isinstance(tags, list):
        data["tags"] = tags + [f"{key}:{value}" for key, value in given.items()]


def feed(data: JsonObject) -> None:
    """What GET answers can be sent back as it is."""
    if data.keys() <= {"feed", "state", "next_sequence", "owner"} and isinstance(data.get("feed"), dict):
        definition = data["feed"]
        data.clear()
        data.update(_without_nulls(definition))


def schedule(data: JsonObject) -> None:
    """What GET answers can be sent back as it is. A few options of its flow may also stand beside that."""
    for name in ("next_run", "last_error", "last_skipped", "missed", "behind_since"):
        data.pop(name, None)
    for name in ("tenant", "warn_after", "timeout"):
        if name in data and isinstance(flow := data.get("flow"), dict):
            if flow.get(name) is not None:
                raise mistake(name, "is also in flow; give it in only one of them")
            data["flow"] = flow | {name: data.pop(name)}


def step(data: JsonObject) -> None:
    labels(data)
    mode = data.get("type") if data.get("type") in ("sync", "async") else None
    if mode:
        data["type"] = "service"
    if isinstance(data.get("http"), dict):
        http = data["http"] = _without_nulls(data["http"])
        if mode:
            _flat_http(http, mode)
        if isinstance(http.get("compensate"), str):
            http["compensate"] = {"endpoint": http["compensate"], "envelope": True}
            data.setdefault("handling", "compensated")
    _memoizable(data)


def _flat_http(http: JsonObject, mode: str) -> None:
    _rename(http, "health_check", "health", "http.")
    flat = {name: http.pop(name) for name in _FLAT_INVOKE if name in http}
    if flat and "invoke" in http:
        raise mistake(f"http.{next(iter(flat))}", "belongs inside http.invoke, which is also given")
    if isinstance(invoke := http.get("invoke", flat), dict):
        http["invoke"] = {"mode": mode, **_without_nulls(invoke)}
        if http["invoke"]["mode"] != mode:
            raise mistake("http.invoke.mode", f"contradicts the type {mode}")


def _memoizable(data: JsonObject) -> None:
    memoizable = data.pop("memoizable", False)
    if not isinstance(memoizable, bool):
        raise mistake("memoizable", "must be true or false")
    if memoizable and data.setdefault("handling", "memoized") != "memoized":
        raise mistake("memoizable", "can't go with http.compensate, or with any handling but memoized")


def _rename(data: JsonObject, other: str, usual: str, within: str = "") -> None:
    if other in data:
        if usual in data:
            raise mistake(within + other, f"is another spelling of {usual}; give only one of them")
        data[usual] = data.pop(other)


def _without_nulls(data: JsonObject) -> dict[str, Json]:
    return {name: value for name, value in data.items() if value is not None}
