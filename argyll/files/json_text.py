"""JSON, one document or several. The standard parser judges the syntax, but keeps no places."""

import json
import re
from collections.abc import Iterator

from argyll.files.nodes import Mistake, Node, Place, fields, fraction, whole

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[][{}\n]|[^][{}\s,:"]+')
_SPACE = re.compile(r"[ \t\n]*")
_SYNTAX = json.JSONDecoder(parse_int=str)

Tokens = Iterator[tuple[Place, str]]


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
