"""Finds files, and turns their bytes into documents.

Of JSON, the standard parser judges the syntax, but keeps no places.
"""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from argyll.files import BadFile
from argyll.files.nodes import Mistake, Node, Place, fields, fraction, whole
from argyll.files.yaml_text import read_yaml
from argyll.model.values.json import JsonObject

STANDARD_INPUT = "-"

_SUFFIXES = (".yaml", ".yml", ".json")
_LINE_END = re.compile("(\r\n?|\n)\N{BYTE ORDER MARK}?")  # files that were joined keep their marks

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[][{}\n]|[^][{}\s,:"]+')
_SPACE = re.compile(r"[ \t\n]*")
_SYNTAX = json.JSONDecoder(parse_int=str)

Tokens = Iterator[tuple[Place, str]]


def find(paths: Iterable[str]) -> list[str]:
    """The files named, and those below the folders named. Each comes once, however it was reached."""
    found: dict[str, str] = {}
    with _reading():
        for path in paths:
            for file in _below(path) if os.path.isdir(path) else [path]:
                found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def text_of(file: str) -> str:
    with _reading():
        data = sys.stdin.buffer.read() if file == STANDARD_INPUT else Path(file).read_bytes()
    try:
        text = data.decode(json.detect_encoding(data))  # YAML's rule for encodings is the same
    except UnicodeDecodeError as error:
        place = Place.after(_name(file), error.object[: error.start].decode(error.encoding))
        raise Mistake(place, f"this is not {error.encoding.upper()} text: save the file as UTF-8") from None
    return _LINE_END.sub("\n", text)


def documents(file: str) -> list[Node]:
    """Empty ones, such as a trailing `---` makes, are left out."""
    read = read_json if file.lower().endswith(".json") else read_yaml
    try:
        return [node for node in read(_name(file), text_of(file)) if node.value is not None]
    except RecursionError:
        raise BadFile(f"{_name(file)}: its values are nested too deeply") from None


def named_values(file: str) -> JsonObject:
    match documents(file):
        case [Node(value=dict()) as only]:
            return dict(only.json())
    raise BadFile(f"{_name(file)}: must hold one object of names and values")


def _below(folder: str) -> Iterator[str]:
    """Hidden entries belong to git, editors and operating systems."""
    for entry in sorted(Path(folder).iterdir()):
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from _below(str(entry))
        elif entry.suffix.lower() in _SUFFIXES:
            yield str(entry)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadFile(f"{error.filename}: {error.strerror}") from None


def _name(file: str) -> str:
    return "<stdin>" if file == STANDARD_INPUT else file


def read_json(file: str, text: str) -> list[Node]:
    _check_syntax(file, text)
    tokens = _tokens(file, text)
    return [_node(place, token, tokens) for place, token in tokens]


def _check_syntax(file: str, text: str) -> None:
    end = 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        try:
            _, end = _SYNTAX.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            problem = f"not valid JSON: {_cause(text[: error.pos], text[error.pos :]) or error.msg}"
            raise Mistake(Place(file, error.lineno, error.colno), problem) from None


def _cause(before: str, after: str) -> str | None:
    if after.startswith(("//", "/*", "#")):
        return "it has no comments; YAML has"
    if before.rstrip().endswith(",") and after.startswith(("]", "}")):
        return "a comma comes before this closing bracket"
    return None


def _tokens(file: str, text: str) -> Tokens:
    line, line_start = 1, 0
    for token in _TOKEN.finditer(text):
        if token[0] == "\n":
            line, line_start = line + 1, token.end()
        else:
            yield Place(file, line, token.start() - line_start + 1), token[0]


def _node(place: Place, token: str, tokens: Tokens) -> Node:
    if token == "[":
        return Node(place, list(_members(tokens)))
    if token == "{":
        members = list(_members(tokens))
        return Node(place, fields(zip(members[::2], members[1::2], strict=True)))
    if token[0] in '"tfn':
        return Node(place, json.loads(token))
    return Node(place, whole(place, token) if token.lstrip("-").isdigit() else fraction(place, token))


def _members(tokens: Tokens) -> Iterator[Node]:
    for place, token in tokens:
        if token in ("]", "}"):
            return
        yield _node(place, token, tokens)
