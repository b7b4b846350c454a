"""JSONPath, as queries and as conditions. jsonpath-ng parses it, and RFC 9535 says what it means.

`tokens` feeds that parser, `Compilation` turns its tree into the functions of `nodes`, and those count their
work against the script's limits. What is not supported, such as `length()`, is refused when it is compiled.
"""

from collections.abc import Callable, Iterable
from typing import Any

from jsonpath_ng.exceptions import JsonPathParserError
from jsonpath_ng.ext.filter import And, Expression, Filter, Or
from jsonpath_ng.ext.parser import ExtendedJsonPathParser
from jsonpath_ng.jsonpath import Child, Descendants, Fields, Index, Root, Slice, This, Wildcard

from argyll.model.definitions.scripts import ScriptError, Site, Use
from argyll.model.limits import Limits
from argyll.model.values.json import MISSING, Json, JsonObject, Missing, dumps
from argyll.scripts.jpath import nodes
from argyll.scripts.jpath.nodes import Operand, Scope, Selector, Test
from argyll.scripts.jpath.tokens import NEGATION, Tokens, Word
from argyll.scripts.language import CONDITIONS, SLOT_BYTES, Meter, Program, check_result, error_at

_OF_ONE_VALUE = (Use.MATCH, Use.INPUT_MAPPING, Use.OUTPUT_MAPPING)

Tree = Any
"""A node of jsonpath-ng's tree. It holds a Word wherever the library would have put text."""

_DESCEND = object()


def compile_script(site: Site, limits: Limits) -> Program:
    text = site.script.text
    if site.use is Use.STEP:
        raise error_at(text, 0, "jpath can't be the language of a script Step")
    compilation = Compilation(text)
    query = None if site.use in CONDITIONS else compilation.query()
    answer: Operand = _selected(query) if query else compilation.condition()

    def run(values: JsonObject) -> Json | Missing:
        document = values.get(site.names[0]) if site.use in _OF_ONE_VALUE else values
        try:
            result = answer(document, Scope(document, Meter(limits)))
            if result is not MISSING:
                check_result(result, limits)
            elif site.use is not Use.OUTPUT_MAPPING:
                raise ScriptError(f"{text.strip():.100} selects nothing")
        except ScriptError as error:
            raise error_at(text, len(text) - len(text.lstrip()), str(error)) from None
        return result

    return run


def _selected(query: Selector) -> Operand:
    """The one node, an array of several, or MISSING."""

    def select(document: Json, scope: Scope) -> Json | Missing:
        found = []
        for node in query(document, scope):
            scope.meter.allocate(SLOT_BYTES)
            found.append(node)
        if not found:
            return MISSING
        return found[0] if len(found) == 1 else found

    return select


def _unmistakable(found: Operand) -> Operand:
    """By the RFC `$.approved` passes when that is false. Few mean this, so neither meaning is guessed."""

    def checked(node: Json, scope: Scope) -> Json | Missing:
        if (value := found(node, scope)) is False or value is None:
            raise ScriptError(
                f"a path alone asks only whether there is a value, and this one is {dumps(value)};"
                " compare it, as with == true"
            )
        return value

    return checked


class Compilation:
    """One script, parsed. Whatever is wrong with it is a ScriptError that says where."""

    def __init__(self, text: str) -> None:
        self._text = text
        tokens = Tokens(text)
        try:
            tree: Tree = ExtendedJsonPathParser().parse_token_stream(iter(tokens))  # type: ignore[arg-type]
        except JsonPathParserError:
            tokens.refuse_latest()
        self._terms = tree.right.expressions

    def query(self) -> Selector | None:
        """None if the script is a condition."""
        match self._terms:
            case [Expression(op=None, target=target)] if self._text.lstrip().startswith("$"):
                return self._path(_segments(target))
        return None

    def condition(self) -> Test:
        return self._joined(all, self._terms, in_filter=False)

    def _joined(self, join: Callable[[Iterable[bool]], bool], terms: list[Tree], in_filter: bool) -> Test:
        tests = [self._test(term, in_filter) for term in terms]
        return tests[0] if len(tests) == 1 else lambda node, scope: join(test(node, scope) for test in tests)

    def _test(self, term: Tree, in_filter: bool) -> Test:
        if isinstance(term, And | Or):
            return self._joined(all if isinstance(term, And) else any, term.operands, in_filter)
        if isinstance(term.op, Word):
            return self._comparison(term.target, term.op, term.value)
        segments = _segments(term.target)
        if _literal(segments[0]) is NEGATION:
            test = self._joined(all, segments[1].expressions, in_filter)
            return lambda node, scope: not test(node, scope)
        found = nodes.first(self._path(segments))
        if not in_filter and all(map(_is_singular, segments[1:])):
            found = _unmistakable(found)
        negated = term.op == "!"
        return lambda node, scope: (found(node, scope) is MISSING) == negated

    def _comparison(self, left: Tree, operator: Word, right: Tree) -> Test:
        compare = nodes.COMPARISONS[operator.value]
        a, b = self._operand(left, operator), self._operand(right, operator)
        return lambda node, scope: compare(a(node, scope), b(node, scope), scope.meter)

    def _operand(self, tree: Tree, operator: Word) -> Operand:
        if literal := _literal(tree):
            return lambda _node, _scope: literal.value
        segments = _segments(tree)
        if not all(map(_is_singular, segments[1:])):
            problem = "only a path of single names and positions can be compared; use a filter, [?@ == 1]"
            raise error_at(self._text, operator.offset, problem)
        return nodes.first(self._path(segments))

    def _path(self, segments: list[Tree]) -> Selector:
        if literal := _literal(segments[0]):
            raise error_at(self._text, literal.offset, "a literal must be compared with something")
        return nodes.path([self._selector(segment) for segment in segments])

    def _selector(self, segment: Tree) -> Selector:
        match segment:
            case Root():
                return nodes.root
            case This():
                return nodes.current
            case Wildcard():
                return nodes.children
            case Fields():
                words: Tree = segment.fields
                return nodes.named([word.value for word in words])
            case Index():
                return nodes.indexed(segment.indices)
            case Slice():
                return nodes.sliced(slice(segment.start, segment.end, segment.step))
            case Filter():
                return nodes.filtered(self._joined(all, segment.expressions, in_filter=True))
        assert segment is _DESCEND, segment
        return nodes.descendants


def _segments(tree: Tree) -> list[Tree]:
    """A path's parts as they were written, however the parser grouped them."""
    segments, pending = [], [tree]
    while pending:
        part = pending.pop()
        if isinstance(part, Child):
            pending += (part.right, part.left)
        elif isinstance(part, Descendants):
            pending += (part.right, _DESCEND, part.left)
        else:
            segments.append(part)
    return segments


def _literal(start: Tree) -> Word | None:
    """What stands in the place of `$` or `@`, if anything does."""
    word = start.fields[0] if isinstance(start, Fields) else start
    return word if isinstance(word, Word) else None


def _is_singular(segment: Tree) -> bool:
    if isinstance(segment, Fields):
        return len(segment.fields) == 1
    return isinstance(segment, Index) and len(segment.indices) == 1
