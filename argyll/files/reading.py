"""Finds files, reads the documents and definitions in them, and places whatever the engine refuses.

Of JSON, the standard parser judges the syntax, but keeps no places.
"""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from argyll.files import BadFile
from argyll.files.nodes import DEEPEST, TOO_DEEP, Mistake, Node, Place, fields, fraction, odd_space_in, whole
from argyll.files.yaml_text import read_yaml
from argyll.model.values.json import JsonObject, deeper_than

STANDARD_INPUT = "-"

_SUFFIXES = (".yaml", ".yml", ".json")
_LINE_END = re.compile("(\r\n?|\n)\N{BYTE ORDER MARK}?")  # files that were joined keep their marks

_TOKEN = re.compile(r'"(?>(?:[^"\\]|\\.)*)"|[][{}\n]|[^][{}\s,:"]+')
_SPACE = re.compile(r"[ \t\n]*")
_SYNTAX = json.JSONDecoder(parse_int=str)

Tokens = Iterator[tuple[Place, str]]

# A definition is of the first kind that has one of its fields.
_TELLING_FIELDS = {
    "triggers": {"webhook", "events", "outbox"},  # before Steps, since it has a script too
    "connections": {"base_url", "oauth2", "rate"},
    "steps": {"type", "http", "script", "handling", "work_config"},
    "feeds": {"fold", "value", "feed"},
    "spaces": {"selector", "qbe"},
    "schedules": {"cron", "timezone", "paused"},
}
KINDS = tuple(_TELLING_FIELDS)
_SET_ASIDE = ("x-", ".")  # how the top-level keys begin under which people keep anchors

# The engine refuses the form of a definition by its index, and its meaning by its id.
_INDEXED = rf"({'|'.join(KINDS)})\[(\d+)\]"
_BY_INDEX = re.compile(_INDEXED + r"(?: \((.*?)\)(?=[.:]))?(?:\.|: )(.*)", re.DOTALL)
_BY_ID = re.compile(r"\b(step|feed|space|schedule|trigger|connection) '([^']+)'(?:: )?")
_ANY_ID = re.compile(r"'([^']+)'")


def find(paths: Iterable[str]) -> list[str]:
    """The files named, and those below the folders named. Each comes once, however it was reached."""
    found: dict[str, str] = {}
    with _reading():
        for path in paths:
            for file in _below(path) if os.path.isdir(path) else [path]:
                found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def text_of(file: str) -> str:
    if file == STANDARD_INPUT and sys.stdin is None:
        raise BadFile("standard input is closed, so - can't be read: name a file")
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
    if (text := text_of(file)).lstrip().startswith("```"):
        place = Place.after(_name(file), text[: text.index("`")])
        raise Mistake(place, "this is a Markdown code fence: remove the lines that begin with ```")
    with suppress(RecursionError):
        nodes = [node for node in read(_name(file), text) if node.value is not None]
        if not any(deeper_than(node.json(), DEEPEST) for node in nodes):
            return nodes
    raise BadFile(f"{_name(file)}: {TOO_DEEP}")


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
        raise BadFile(f"{error.filename or _name(STANDARD_INPUT)}: {error.strerror}") from None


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
    if space := odd_space_in(after[:1]):
        return f"this is {space}: retype it"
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


class Definitions:
    def __init__(self, paths: Sequence[str], given: Sequence[Node] = ()) -> None:
        """`given` are further documents, which are in no file."""
        self._nodes: dict[str, list[Node]] = {kind: [] for kind in KINDS}
        self._by_id: dict[tuple[str, str], Node] = {}
        every = (document for file in find(paths) for document in documents(file))
        found = [kept for document in every if (kept := _without_set_aside(document))]
        if paths and not found:
            raise BadFile(f"found no definitions in {', '.join(paths)}")
        for document in (*found, *given):
            for kind, node in _definitions(document):
                self._add(kind, node)

    def bundle(self) -> dict[str, list[JsonObject]]:
        return {kind: [node.json() for node in nodes] for kind, nodes in self._nodes.items()}

    def locate(self, refusal: str) -> list[str]:
        """One line for each problem in the engine's answer, led by its place."""
        return [self._locate(problem) for problem in re.sub(f"; (?={_INDEXED})", "\0", refusal).split("\0")]

    def _add(self, kind: str, node: Node) -> None:
        if not isinstance(node.value, dict):
            raise Mistake(node.place, "a definition must be an object")
        self._nodes[kind].append(node)
        if (id := node.value.get("id")) and isinstance(id.value, str):
            if first := self._by_id.get((kind, id.value)):
                raise Mistake(
                    id.place, f"duplicate {kind[:-1]} id {id.value!r}, first given at {first.place}"
                )
            self._by_id[kind, id.value] = node

    def _locate(self, problem: str) -> str:
        if indexed := _BY_INDEX.match(problem):
            kind, index, id, rest = indexed.groups()
            owner = f"{kind[:-1]} {id!r}" if id else kind[:-1]
            return _placed(_deepest(self._nodes[kind][int(index)], rest), f"{owner}: {rest}")
        for named in _BY_ID.finditer(problem):
            if node := self._by_id.get((f"{named[1]}s", named[2])):
                return _placed(_deepest(node, problem[named.end() :]), problem)
        for id in _ANY_ID.findall(problem):
            if node := self._by_id.get(("steps", id)):
                return f"{node.place}: {problem}"
        return problem


def _placed(node: Node, problem: str) -> str:
    """A script is refused as a whole object, so the texts directly inside the node are looked at too."""
    parts = node.value.values() if isinstance(node.value, dict) and "language" in node.value else [node]
    space = odd_space_in("".join(each.value for each in parts if isinstance(each.value, str)))
    return f"{node.place}: {problem}" + (f" (it has {space}: retype its spaces)" if space else "")


def _without_set_aside(document: Node) -> Node | None:
    """None if the document has nothing else."""
    if not (isinstance(document.value, dict) and document.value):
        return document
    kept = {key: node for key, node in document.value.items() if not key.startswith(_SET_ASIDE)}
    return Node(document.place, kept) if kept else None


def _definitions(node: Node) -> Iterator[tuple[str, Node]]:
    if isinstance(node.value, list):
        for each in node.value:
            yield from _definitions(each)
    elif not isinstance(node.value, dict):
        raise Mistake(node.place, "expected a definition, a list of them, or an object with a list of steps")
    elif "id" not in node.value and node.value.keys() & KINDS:
        yield from _bundled(node.value)
    else:
        yield _kind_of(node, node.value), node


def _bundled(bundle: dict[str, Node]) -> Iterator[tuple[str, Node]]:
    for kind, (place, members) in bundle.items():
        if kind not in KINDS:
            raise Mistake(place, f"{kind}: unknown field (known here: {', '.join(KINDS)})")
        if not isinstance(members, list | None):
            raise Mistake(place, f"{kind}: must be a list")
        yield from ((kind, member) for member in members or ())


def _kind_of(node: Node, given: dict[str, Node]) -> str:
    for kind, telling in _TELLING_FIELDS.items():
        if telling & given.keys():
            return kind
    raise Mistake(
        node.place,
        "cannot tell what this defines: a Step has a type, a Feed a fold, a Space a selector or a qbe,"
        " a schedule a cron, a Trigger a webhook, events or an outbox, a Connection a base_url,"
        f" and a bundle lists of {', '.join(KINDS)}",
    )


def _deepest(node: Node, path: str) -> Node:
    """Follows a path such as `tags[2]: must be ...` as far as the file has it. A key may hold dots."""
    inner: dict[str, Node] = {}
    if isinstance(node.value, dict):
        inner = node.value
    elif isinstance(node.value, list):
        inner = {f"[{index}]": each for index, each in enumerate(node.value)}
    keys = [key for key in inner if path.startswith((f"{key}.", f"{key}[", f"{key}: "))]
    if not keys:
        return node
    key = max(keys, key=len)
    return _deepest(inner[key], path[len(key) :].removeprefix("."))
