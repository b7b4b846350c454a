"""The definitions that a Sandbox is given: Services, plain JSON, and files."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from argyll.files import BadFile
from argyll.files.nodes import Node, Place
from argyll.files.reading import Definitions
from argyll.sdk import ArgyllError, Client, EngineError, Service, Step
from argyll.sdk._client.catalog import log_warnings
from argyll.sdk._members import Bundle
from argyll.sdk._references import Definition
from argyll.sdk._types import to_json
from argyll.sdk.celery import Tasks

Served: TypeAlias = Service | Tasks
Source: TypeAlias = "Served | Step[..., Any] | Mapping[str, Any] | str | os.PathLike[str] | Iterable[Source]"

NOWHERE = "http://sandbox.invalid"


def load(client: Client, source: Source) -> list[Served]:
    """Applies all the definitions together, as `argyll apply` does, and returns those that have functions."""
    paths, given, services = [], [], []
    for number, each in enumerate(_flattened(source), 1):
        place = Place(f"definition {number}")
        if isinstance(each, Service | Tasks):
            services.append(each)
            given.append(Node.of(place, _bundle(each)))
        elif isinstance(each, Definition):
            given.append(Node.of(place, {each.kind: [to_json(each)]}))
        elif isinstance(each, Mapping):
            given.append(Node.of(place, to_json(each)))
        else:
            paths.append(each)
    try:
        definitions = Definitions(paths, given)
    except BadFile as mistake:
        raise ArgyllError(str(mistake)) from None
    try:
        log_warnings(client.request("POST", "/engine/apply", definitions.bundle()))
    except EngineError as refusal:
        raise EngineError("\n".join(definitions.locate(refusal.message)), refusal.status) from None
    return services


def _bundle(served: Served) -> Bundle:
    """A Service doesn't say how it will be run. So its Steps are served, but for those that can't be."""
    if isinstance(served, Tasks):
        return served._bundle()
    return served._members.bundle(
        lambda step: step._runner_definition() if step._needs_runner else served._definition(step, NOWHERE)
    )


def _flattened(source: Source) -> Iterator[Served | Mapping[str, Any] | str]:
    if isinstance(source, Step):
        yield Service(source)
    elif isinstance(source, Service | Tasks | Mapping):
        yield source
    elif isinstance(source, str | os.PathLike):
        yield os.fspath(source)
    elif isinstance(source, Iterable) and not isinstance(source, bytes):
        for each in source:
            yield from _flattened(each)
    else:
        raise TypeError(
            f"definitions are Services, Tasks, dicts, paths or lists of those, and not {source!r:.100}"
        )
