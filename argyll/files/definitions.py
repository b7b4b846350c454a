"""The definitions in a set of files, and the place in them of whatever the engine refuses."""

import re
from collections.abc import Iterator, Sequence

from argyll.files import BadFile
from argyll.files.nodes import Mistake, Node
from argyll.files.reading import documents, find
from argyll.model.values.json import JsonObject

# A definition is of the first kind that has one of its fields.
_TELLING_FIELDS = {
    "triggers": {"webhook", "events"},  # before Steps, since it has a script too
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
            return f"{_deepest(self._nodes[kind][int(index)], rest).place}: {owner}: {rest}"
        for named in _BY_ID.finditer(problem):
            if node := self._by_id.get((f"{named[1]}s", named[2])):
                return f"{_deepest(node, problem[named.end() :]).place}: {problem}"
        for id in _ANY_ID.findall(problem):
            if node := self._by_id.get(("steps", id)):
                return f"{node.place}: {problem}"
        return problem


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
        " a schedule a cron, a Trigger a webhook or events, a Connection a base_url,"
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
