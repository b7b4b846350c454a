"""Taking a Service's definitions out of the catalog again."""

import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from argyll.model.answers import Applied
from argyll.model.values.json import JsonObject
from argyll.sdk._client import Client
from argyll.sdk._errors import EngineError

_log = logging.getLogger("argyll.sdk")


def unregister(engine: Client, bundle: Mapping[str, Sequence[JsonObject]], registered: Applied) -> None:
    """Leaves a definition that someone has replaced since, and a Feed or Connection that was there before."""
    definitions: dict[str, Any] = {**bundle}
    still_ours = engine.apply(**definitions, dry_run=True).unchanged
    left = [each for each in still_ours if each.startswith("step/") or each in registered.created]
    # One that another names can be deleted only after that other.
    while len(refused := {each: why for each in left if (why := _delete(engine, each))}) < len(left):
        left = list(refused)
    for each, why in refused.items():
        _log.warning("%s stays registered: %s", each, why)


def _delete(engine: Client, reference: str) -> str | None:
    """Gives the reason if the definition is still in use."""
    kind, _, id = reference.partition("/")
    try:
        getattr(engine, f"{kind}s").delete(id)
    except EngineError as refusal:
        if refusal.status == HTTPStatus.CONFLICT:
            return refusal.message
        if refusal.status != HTTPStatus.NOT_FOUND:
            raise
    return None
