"""YAML 1.2 with its core schema, where `no`, `1_000` and `2026-01-01` are text.

ruamel.yaml parses and emits. Its own schema has dates and other types that JSON lacks, so it is not used.
"""

import re
from collections.abc import Callable, Iterator
from io import StringIO
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import Reader, ReaderError
from ruamel.yaml.representer import SafeRepresenter
from ruamel.yaml.scanner import Scanner

from argyll.files.nodes import DEEPEST, ODD_SPACE, Mistake, Node, Place, fields, fraction, odd_space_in, whole
from argyll.model.values.json import Json, LongDecimal

_CORE_SCHEMA: dict[str, Callable[[Place, str], Json]] = {
    r"null|Null|NULL|~|": lambda place, text: None,
    r"true|True|TRUE|false|False|FALSE": lambda place, text: text.lower() == "true",
    # Postcodes, account numbers and phone numbers, which would lose their first character as numbers.
    r"[-+]?0[0-9]+(\.[0-9]*)?([eE][-+]?[0-9]+)?|\+[0-9]{7,}": lambda place, text: text,
    r"[-+]?[0-9]+": whole,
    r"0o[0-7]+|0x[0-9a-fA-F]+": lambda place, text: whole(place, text, 0),
    r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?": fraction,
    r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)": lambda place, text: fraction(place, text.replace(".", "")),
}
_TEXT_TAG = "tag:yaml.org,2002:str"
_MERGE_KEY = "<<"
_LONGEST_KEY = 1024  # by the YAML specification
_MOST_REPEATED = 1_000_000  # aliases of aliases can stand for billions of values

# What comes before the first word of a line. After a dash it indents only if a list or a key follows.
_INDENTATION = re.compile(r"^(?![ \t]*(#|$))[ \t]*+(-[ \t]++(?=-\s|[^\n\"'\[{#]*:\s))*", re.MULTILINE)
_EMPTY_BUT_FOR_TABS = re.compile(r"^\t[ \t]*$", re.MULTILINE)

# Where an odd space stands for one that YAML gives a meaning to. Between two words it is only text.
_ODD_AT_AN_EDGE = re.compile(rf"^-?{ODD_SPACE}|{ODD_SPACE}(#|$)")
_ODD_AFTER_A_KEY = re.compile(rf"[^\s:]+:{ODD_SPACE}")


def read_yaml(file: str, text: str) -> list[Node]:
    parser, stream = _parser_of(text)
    try:
        return list(_Composer(file, text, stream).documents())
    except MarkedYAMLError as error:
        raise _syntax_mistake(file, text, error) from None
    except ReaderError as error:
        place = Place.after(file, text[: error.position])
        raise Mistake(place, f"YAML does not allow the character U+{error.character:04X}") from None
    except (AssertionError, ValueError, OverflowError) as error:  # an unknown version, an impossible escape
        raise Mistake(Place(file, parser.reader.line + 1, 1), f"not valid YAML: {error}") from None


def write_yaml(value: Json) -> str:
    writer = YAML(typ="safe", pure=True)
    writer.Representer = _Representer
    writer.default_flow_style = False
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.width = 2**31
    writer.indent(mapping=2, sequence=4, offset=2)
    writer.dump(value, text := StringIO())
    return text.getvalue()


class _Composer:
    def __init__(self, file: str, text: str, stream: Iterator[Any]) -> None:
        self._lines = text.split("\n")
        self._file = file
        self._events = stream
        self._anchors: dict[str, tuple[Node, int]] = {}  # with how many values each stands for
        self._written = self._repeated = 0

    def documents(self) -> Iterator[Node]:
        for event in self._events:
            if isinstance(event, events.NodeEvent):
                yield self._node(event)
            elif isinstance(event, events.DocumentStartEvent) and event.version not in (None, (1, 2)):
                raise Mistake(self._place(event), "only YAML 1.2 is read: remove the %YAML line")

    def _node(self, event: Any, is_key: bool = False) -> Node:
        place = self._place(event)
        if isinstance(event, events.AliasEvent):
            return self._alias(place, event.anchor)
        if event.tag not in (None, _TEXT_TAG):
            raise Mistake(place, f"the tag {event.tag} has no meaning here; quote it to make it text")
        before = self._written + self._repeated
        self._written += 1
        if isinstance(event, events.ScalarEvent):
            if not event.style:
                self._check_spaces(place, event.value, is_key)
            node = Node(place, _scalar(place, event.value, bool(is_key or event.style or event.tag)))
        elif isinstance(event, events.SequenceStartEvent):
            node = Node(place, [self._node(member) for member in self._members()])
        else:
            node = Node(place, self._mapping())
        if event.anchor:
            self._anchors[event.anchor] = node, self._written + self._repeated - before
        return node

    def _check_spaces(self, place: Place, text: str, is_key: bool) -> None:
        if space := odd_space_in(text):
            before = "".join(self._lines[place.line - 1 : place.line])[: place.column - 1]
            may_be_key = is_key or not before.strip(" -")
            if _ODD_AT_AN_EDGE.search(text) or (may_be_key and _ODD_AFTER_A_KEY.match(text)):
                raise Mistake(place, f"this has {space}: retype its spaces, or quote it to keep them")

    def _mapping(self) -> dict[str, Node]:
        pairs = []
        merged: dict[str, Node] = {}
        for event in self._members():
            key, value = self._node(event, is_key=True), self._node(next(self._events))
            if key.value == _MERGE_KEY and not getattr(event, "style", None):
                merged = _merged(value) | merged
            else:
                pairs.append((key, value))
        return merged | fields(pairs)

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), events.CollectionEndEvent):
            yield event

    def _alias(self, place: Place, name: str) -> Node:
        if name not in self._anchors:
            raise Mistake(place, f"*{name} names no anchor that ends before it")
        node, size = self._anchors[name]
        self._repeated += size
        if self._repeated > _MOST_REPEATED:
            raise Mistake(place, f"aliases repeat more than {_MOST_REPEATED:,} values")
        return Node(place, node.value)

    def _place(self, event: Any) -> Place:
        return _place_of(self._file, event.start_mark)


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> Any:
        lines = text.split("\n")
        style = None
        if text[:1].isspace() or not all(map(str.isprintable, lines)) or _reader_of(text):
            style = '"'
        elif len(lines) > 1:
            style = "|"
        return self.represent_scalar(_TEXT_TAG, text, style)

    def represent_long_decimal(self, number: LongDecimal) -> Any:
        return self.represent_scalar("tag:yaml.org,2002:float", number.text)


_Representer.add_representer(str, _Representer.represent_text)
_Representer.add_representer(LongDecimal, _Representer.represent_long_decimal)


def _scalar(place: Place, text: str, is_text: bool) -> Json:
    if not is_text and (read := _reader_of(text)):
        return read(place, text)
    # JSON, which is also YAML, escapes a character past U+FFFF as two halves.
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


def _reader_of(text: str) -> Callable[[Place, str], Json] | None:
    return next((read for form, read in _CORE_SCHEMA.items() if re.fullmatch(form, text)), None)


def _merged(sources: Node) -> dict[str, Node]:
    merged: dict[str, Node] = {}
    for source in sources.value if isinstance(sources.value, list) else [sources]:
        if not isinstance(source.value, dict):
            raise Mistake(source.place, f"{_MERGE_KEY} merges an object, or a list of objects")
        merged = source.value | merged
    return merged


def _syntax_mistake(file: str, text: str, error: MarkedYAMLError) -> Mistake:
    problem = f"not valid YAML: {error.problem}"
    if error.context_mark:
        problem += f", {error.context} that starts on line {error.context_mark.line + 1}"
    place = _place_of(file, error.problem_mark)
    if any(map(_is_indented_by_tab, text.split("\n")[place.line - 1 : place.line])):
        problem += " (indent with spaces, not tabs)"
    if space := odd_space_in("".join(text.split("\n")[: place.line][-2:])):
        problem += f" (this line or the one above has {space}: retype its spaces)"
    return Mistake(place, problem)


def _place_of(file: str, mark: Any) -> Place:
    return Place(file, mark.line + 1, mark.column + 1)


# YAML lets a tab stand for a space wherever it indents nothing, and ruamel.yaml refuses most such tabs.
# What follows overrides methods of its scanner, which is why setup.cfg bounds its version.


def _parser_of(text: str) -> tuple[YAML, Any]:
    """A parser, and the events that it will find in the text."""
    text = _EMPTY_BUT_FOR_TABS.sub("", text)  # such a line would end a block of text early
    parser = YAML(typ="safe", pure=True)
    parser.Reader, parser.Scanner = _Reader, _Scanner
    parser.reader.indenting = {
        index for found in _INDENTATION.finditer(text) if "\t" in found[0] for index in range(*found.span())
    }
    return parser, parser.parse(text)


def _is_indented_by_tab(line: str) -> bool:
    found = _INDENTATION.match(f"{line}\n")
    return bool(found and "\t" in found[0])


class _Reader(Reader):
    """The scanner decides by `peek` and copies values by `prefix`, so a tab inside a value stays a tab."""

    indenting: set[int]
    shows_all_tabs = False

    def peek(self, index: int = 0) -> str:
        found = super().peek(index)
        if found != "\t" or self.shows_all_tabs or self.index + index in self.indenting:
            return found
        return " "


def _showing_all_tabs(scan: Callable[..., Any]) -> Any:
    def scanning(scanner: Scanner, *arguments: Any) -> Any:
        scanner.reader.shows_all_tabs = True
        found = scan(scanner, *arguments)
        scanner.reader.shows_all_tabs = False
        return found

    return scanning


class _Scanner(Scanner):
    """Between quotes, and in the lines of a block of text, ruamel.yaml's own reading of tabs is right."""

    scan_flow_scalar = _showing_all_tabs(Scanner.scan_flow_scalar)
    scan_block_scalar_indentation = _showing_all_tabs(Scanner.scan_block_scalar_indentation)
    scan_block_scalar_breaks = _showing_all_tabs(Scanner.scan_block_scalar_breaks)

    def fetch_flow_collection_start(self, *arguments: Any, **options: Any) -> None:
        if self.flow_level >= DEEPEST:
            raise RecursionError
        super().fetch_flow_collection_start(*arguments, **options)

    # For each token, ruamel.yaml goes through one possible key for every open bracket, which takes many
    # seconds in a deep file. They are held oldest first, so the first one answers both questions.

    def next_possible_simple_key(self) -> Any:
        return next((key.token_number for key in self.possible_simple_keys.values()), None)

    def stale_possible_simple_keys(self) -> None:
        oldest = next(iter(self.possible_simple_keys.values()), None)
        if oldest and (oldest.line != self.reader.line or self.reader.index - oldest.index > _LONGEST_KEY):
            super().stale_possible_simple_keys()
