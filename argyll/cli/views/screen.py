"""The one way to the terminal. Text is escaped here, and rich is never handed markup."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from functools import cache
from typing import TypeAlias

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from rich.table import Column, Table
from rich.text import Text

from argyll.cli.errors import harmless
from argyll.model.values.json import Json, JsonObject, dumps

Part: TypeAlias = str | tuple[str, str]
"""Text, or text and its style."""

Cell: TypeAlias = Part | list[Part]
"""A list has one Part for each line."""

_COLOURS = {
    "green": ("completed", "done", "healthy", "created"),
    "red": ("failed", "unhealthy", "not undone", "in doubt", "attention", "deleted"),
    "yellow": (
        "active",
        "working",
        "waiting",
        "will retry",
        "undoing",
        "updated",
        "held",
        "paused",
        "mismatch",
    ),
    "cyan": ("undone",),
}
_STYLES = {word: colour for colour, words in _COLOURS.items() for word in words}
_UNFOLDED = 100_000  # the width of a pipe, so that grep finds a whole row
_LONGEST_GLIMPSE = 200
_LONGEST_ID = 40  # that a table never folds, so that it can be copied


def say(*parts: Part) -> None:
    _console().print(_text(*parts), soft_wrap=True)


def warn(label: str, text: str) -> None:
    """On standard error."""
    _console(stderr=True).print(_text((f"{label}: ", "yellow"), text), soft_wrap=True)


def print_table(
    titles: Sequence[str], rows: Iterable[Sequence[Cell]], if_empty: str = "", has_more: bool = False
) -> None:
    """The first column holds ids. A column with nothing in it is left out."""
    if not (texts := [[_cell(cell) for cell in row] for row in rows]):
        say(if_empty)
        return
    used = [index for index in range(len(titles)) if any(row[index] for row in texts)]
    table = Table(*(Column(titles[index], overflow="fold") for index in used), box=None, pad_edge=False)
    table.columns[0].no_wrap = all(len(row[0]) <= _LONGEST_ID for row in texts)
    for row in texts:
        table.add_row(*(row[index] for index in used))
    for segments in _console().render_lines(table, pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        _console().print(line)
    if has_more:
        say(("There are more: raise --limit.", "dim"))


def print_json(content: Json, indent: int | None = 2) -> None:
    """In ASCII, which holds no control code and suits every locale."""
    click.echo(dumps(content, json.JSONEncoder(indent=indent).encode))


def spinner(text: str) -> AbstractContextManager[object]:
    """Only a terminal shows it."""
    return _console().status(_text((text, "dim")))


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Gives the function that sets the count. Only a terminal shows the bar, on standard error."""
    console = _console(stderr=True)
    columns = (label, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=total)
        yield lambda count: bar.update(task, completed=count)


def counted(count: int, noun: str) -> str:
    plural = "es" if noun.endswith("ch") else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"


def status(word: str, width: int = 0) -> Part:
    return word.ljust(width), _STYLES.get(word, "dim")


def value(content: Json) -> str:
    return dumps(content, json.JSONEncoder(ensure_ascii=False).encode)


def glimpse(content: Json) -> str:
    """A number is never cut short, since part of one reads as another."""
    text = value(content)
    is_short = len(text) <= _LONGEST_GLIMPSE or isinstance(content, int | float)
    return text if is_short else f"{text[:_LONGEST_GLIMPSE]}... ({len(text):,} characters)"


def pairs(values: JsonObject | None) -> list[str]:
    return [f"{name} = {glimpse(each)}" for name, each in (values or {}).items()]


def moment(instant: datetime | None) -> str:
    return f"{instant.astimezone():%Y-%m-%d %H:%M:%S}" if instant else ""


def duration(milliseconds: float) -> str:
    if milliseconds < 1000:
        return f"{milliseconds:.0f} ms"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes:,} min {seconds} s" if minutes else f"{milliseconds / 1000:.1f} s"


def _cell(cell: Cell) -> Text:
    return Text("\n").join(map(_text, cell)) if isinstance(cell, list) else _text(cell)


def _text(*parts: Part) -> Text:
    styled = ((part, "") if isinstance(part, str) else part for part in parts)
    return Text.assemble(*((harmless(text), style) for text, style in styled))


@cache
def _console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr)
    if not console.is_terminal:
        console.width = _UNFOLDED
    return console
