"""Finds a Feed that computes with an output which is declared a string, as the SDK declares a Decimal."""

import re
from collections.abc import Iterator

from argyll.model.definitions.catalog import Catalog
from argyll.model.definitions.feeds import Feed
from argyll.model.definitions.scripts import Evaluate, ScriptError
from argyll.model.definitions.steps import ValueType
from argyll.model.values.json import Json, JsonObject, loads


def texts_folded_as_numbers(catalog: Catalog, feed: Feed, evaluate: Evaluate) -> Iterator[str]:
    if not _is_number(seed := loads(feed.seed)):
        return
    givers = {name: id for name in feed.attributes if (id := _giver_of_text(catalog, feed, name))}
    # A fold may well count or compare strings, so it is tried with numbers, and then with each as text.
    numbers = {"feed": seed} | ({"key": "1"} if feed.key else {}) | dict.fromkeys(feed.attributes, 1.5)
    for name, id in givers.items():
        if _is_an_operand(feed, name) or (
            _gives_number(feed, numbers, evaluate)
            and not _gives_number(feed, numbers | {name: "1.5"}, evaluate)
        ):
            yield (
                f"its seed is a number, but step {id!r} declares {name!r} a string, as a Decimal is."
                f" The fold must convert it, as number({name}) does in the language argyll"
            )


def _giver_of_text(catalog: Catalog, feed: Feed, name: str) -> str | None:
    for id in catalog.providers.get(name, ()):
        if feed.space_id is None or id in catalog.members[feed.space_id]:
            step = catalog.steps[id]
            if not step.for_each and any(
                each.name == name and each.type is ValueType.STRING for each in step.outputs
            ):
                return id
    return None


def _is_an_operand(feed: Feed, name: str) -> bool:
    """For a fold that fails both trials, as one does that also reads an object."""
    word = rf"""(?<![\w."']){re.escape(name)}(?![\w("'])"""
    operand = rf"[-*/]\s*{word}|{word}\s*[-*/]|\bfeed\s*\+\s*\(?{word}|{word}\s*\+\s*feed\b"
    return (
        feed.fold.language == "argyll"
        and "number" not in feed.fold.text
        and bool(re.search(operand, feed.fold.text))
    )


def _gives_number(feed: Feed, values: JsonObject, evaluate: Evaluate) -> bool:
    try:
        return _is_number(evaluate(feed.fold_site, values))
    except ScriptError:
        return False


def _is_number(value: Json) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
