"""Syntax tree to closures. Every name is resolved here, to a slot, a built-in or an input member.

A script may nest deeper than Python may recurse, so the methods are generators: one that needs the
code of a part yields that part, and `Compiler.compile` sends the code back.
"""

from collections.abc import Callable, Generator, Sequence
from typing import Any, Final, NamedTuple, TypeAlias, TypeVar

from lark import Token, Tree

from argyll.model.limits import Limits
from argyll.scripts.argex import bindings, forms
from argyll.scripts.argex.bindings import STREAMING, Bind, Part, Run, Stage, pipeline
from argyll.scripts.argex.errors import ExpressionError, Fault, placed, quoted
from argyll.scripts.argex.functions import BUILT_INS, ONLY_CALLED, check_count
from argyll.scripts.argex.parser import Node
from argyll.scripts.argex.values import FIRST_SLOT, THIS, Code, Function

_MAX_LEVELS: Final = 256
_STOCKTAKES_PER_LIMIT: Final = 8

T = TypeVar("T")
Compiling: TypeAlias = Generator["Compiling[Any]", Any, T]


class Place(NamedTuple):
    """Where a node stands: the slots of the names in scope, its depth in the tree and its nesting."""

    scope: dict[str, int]
    depth: int = 0
    nesting: int = 1

    def below(self) -> "Place":
        return Place(self.scope, self.depth + 1, self.nesting)

    def inside(self) -> "Place":
        """For what is in brackets, or to the right of an operator."""
        return Place(self.scope, self.depth + 1, self.nesting + 1)

    def bracketed(self) -> "Place":
        return Place(self.scope, self.depth, self.nesting + 1)

    def with_own_scope(self) -> "Place":
        return Place(dict(self.scope), self.depth, self.nesting)


class Compiler:
    """For one text."""

    def __init__(self, limits: Limits) -> None:
        self.frame_size = FIRST_SLOT
        self.members_read: list[Token] = []  # of the input, by their bare names
        self._nodes = 0
        self._garbage_bytes = limits.script_memory_bytes // _STOCKTAKES_PER_LIMIT

    def compile(self, root: Node) -> Code:
        pending = [self._code(root, Place({}))]
        finished: Any = None
        while pending:
            try:
                pending.append(pending[-1].send(finished))
                finished = None
            except StopIteration as stop:
                pending.pop()
                finished = stop.value
        code: Code = finished
        return code

    def _code(self, node: Node, place: Place) -> Compiling[Code]:
        self._count(node, place)
        match node.data:
            case "literal":
                return forms.constant(node.children[0].value)
            case "this":
                return forms.slot(THIS)
            case "name":
                return self._resolve(node.children[0], place)
        method: Callable[..., Compiling[Code]] = getattr(self, f"_{node.data}")
        return (yield from method(place, *node.children))

    def _resolve(self, name: Token, place: Place) -> Code:
        if name in place.scope:
            return forms.slot(place.scope[name])
        if name in BUILT_INS:
            return forms.constant(BUILT_INS[name])
        self.members_read.append(name)
        return forms.input_member(str(name))

    def _count(self, node: Node, place: Place) -> None:
        self._nodes += 1
        if max(place.depth, place.nesting) > _MAX_LEVELS:
            raise ExpressionError("limit", f"nested deeper than {_MAX_LEVELS} levels", first_token(node))

    def _group(self, place: Place, _: Token, inner: Node) -> Compiling[Code]:
        code: Code = yield self._code(inner, place.bracketed())
        return code

    def _prefix(self, place: Place, sign: Token, operand: Node) -> Compiling[Code]:
        return forms.prefix(sign, (yield self._code(operand, place.inside())))

    def _binary(self, place: Place, left: Node, sign: Token, right: Node) -> Compiling[Code]:
        first = yield self._code(left, place.below())
        return forms.BINARY[sign](sign, first, (yield self._code(right, place.inside())))

    def _field(self, place: Place, receiver: Node, dot: Token, name: Token) -> Compiling[Code]:
        return forms.field(name, (yield self._code(receiver, place.below())), dot == "?.")

    def _index(
        self, place: Place, receiver: Node, guard: Token | None, at: Token, key: Node
    ) -> Compiling[Code]:
        value = yield self._code(receiver, place.below())
        return forms.index(at, value, (yield self._code(key, place.inside())), guard is not None)

    def _call(self, place: Place, callee: Node, at: Token, *arguments: Node) -> Compiling[Code]:
        if callee.data == "name" and (at := callee.children[0]) not in place.scope:
            self._count(callee, place.below())
            function = forms.constant(_called(at, arguments))
        else:
            function = yield self._code(callee, place.below())
        return forms.call(at, function, (yield self._array(place, at, *arguments)))

    def _array(self, place: Place, at: Token, *elements: Node) -> Compiling[Code]:
        items: list[forms.Item] = []
        for element in elements:
            spread, value = element.children if element.data == "spread" else (None, element)
            items.append((spread, (yield self._code(value, place.inside()))))
        if all(element.data == "literal" for element in elements):
            return forms.constant([element.children[0].value for element in elements])
        return forms.array(at, items)

    def _object(self, place: Place, at: Token, *nodes: Node) -> Compiling[Code]:
        members: list[forms.Member] = []
        fixed_keys: set[str] = set()
        for node in nodes:
            where, value = node.children[0], node.children[-1]
            key: str | Code | None = None
            if (fixed := _fixed_key(node)) is not None:
                key = _claim(fixed, fixed_keys, "key")
            elif node.data == "computed":
                key = yield self._code(node.children[1], place.inside())
            if node.data == "shorthand":
                value = Tree("name", [where])
            members.append((where, key, (yield self._code(value, place.inside()))))
        return forms.record(at, members)

    def _case(self, place: Place, _: Token, subject: Node | None, braces: Token) -> Compiling[Code]:
        value = (yield self._code(subject, place.below())) if subject else None
        arms: list[forms.Arm] = []
        for test, colon, result in (arm.children for arm in braces.value[:-1]):
            selects = yield self._code(test, place.inside())
            arms.append((colon, selects, (yield self._code(result, place.inside()))))
        fallback = yield self._code(braces.value[-1].children[0], place.inside())
        return forms.first_equal(value, arms, fallback) if value else forms.first_true(arms, fallback)

    def _let(self, place: Place, _: Token, *parts: Node) -> Compiling[Code]:
        within = place.below().with_own_scope()
        bound = []
        for target, value in (bind.children for bind in parts[:-1]):
            code = yield self._code(value, within)
            bound.append(((yield self._target(target, within, set())), code))
        return bindings.let(bound, (yield self._code(parts[-1], within)))

    def _target(self, node: Node, place: Place, names: set[str]) -> Compiling[Bind]:
        """Adds what it binds to the place's scope, and to `names`, which its whole pattern shares."""
        at, *slots = node.children
        if node.data == "variable":
            return self._variable(at, place, names)
        place = place.bracketed()
        self._count(node, place)
        parts = []
        keys: set[str] = set()
        for position, slot in enumerate(slots):
            if slot.data == "hole":
                continue
            key = position if slot.data == "slot" else _claim(slot.children[0], keys, "key")
            target, default = _target_and_default(slot)
            if default is None and target.children == ["_"]:
                continue
            code = (yield self._code(default, place)) if default else None
            parts.append(Part(first_token(slot), key, code, (yield self._target(target, place, names))))
        return bindings.pattern(at, list if node.data == "array_pattern" else dict, parts)

    def _variable(self, name: Token, place: Place, names: set[str]) -> Bind:
        position = self.frame_size
        self.frame_size += 1
        self._nodes += 1
        if name != "_":
            place.scope[_claim(name, names, "name")] = position
        return bindings.variable(position)

    def _pipeline(self, place: Place, source: Node, *stages: Node) -> Compiling[Code]:
        nodes, first_slot = self._nodes, self.frame_size
        run = yield self._run(place, source, stages)
        return pipeline(run, self._nodes - nodes, range(first_slot, self.frame_size), self._garbage_bytes)

    def _run(self, place: Place, source: Node, nodes: Sequence[Node]) -> Compiling[Run]:
        """The last run of the stages. Those before it become its source."""
        start = len(nodes) - 1
        while start and nodes[start - 1].children[0] in STREAMING:
            start -= 1
        if start:
            source = Tree("pipeline", [source, *nodes[:start]])
        run: Run = yield self._upstream(source, place.below())
        stages, initial = list(run.stages), None
        within = place.below().with_own_scope()
        for node in nodes[start:]:
            if node.children[0] == "reduce":
                initial = yield self._code(node.children[1].children[1], place.below())
            stages.append((yield self._stage(within, *node.children)))
        return Run(run.source, stages, initial)

    def _upstream(self, source: Node, place: Place) -> Compiling[Run]:
        """Parentheses around leading stages hide their bindings, but their elements still stream."""
        while source.data == "group":
            source, place = source.children[1], place.bracketed()
        if source.data != "pipeline" or source.children[-1].children[0] not in STREAMING:
            return Run((yield self._code(source, place)), [])
        self._count(source, place)
        run: Run = yield self._run(place, source.children[0], source.children[1:])
        return run

    def _stage(self, place: Place, word: Token, *parts: Any) -> Compiling[Stage]:
        *heading, body = parts
        accumulator = bind_key = bind_value = None
        if word == "reduce":
            accumulator = yield self._target(heading.pop(0).children[0], place, set())
        if heading and heading[0]:
            key, target = heading[0].children
            if key is not None:
                bind_key = self._variable(key, place, set())
            if target.children != [key]:
                bind_value = yield self._target(target, place, set())
        return Stage(str(word), word, accumulator, bind_key, bind_value, (yield self._code(body, place)))


def first_token(node: Node | Token) -> Token:
    while not isinstance(node, Token):
        node = node.children[0]
    return node


def _called(name: Token, arguments: Sequence[Node]) -> Function:
    if not (function := BUILT_INS.get(name) or ONLY_CALLED.get(name)):
        raise ExpressionError("function", f"there is no function {quoted(name)}", name)
    plain = sum(argument.data != "spread" for argument in arguments)
    try:
        check_count(function, plain, more_may_come=plain < len(arguments))
    except Fault as fault:
        raise placed(fault, name) from None
    return function


def _fixed_key(member: Node) -> Token | None:
    if member.data == "computed":
        token = first_token(member.children[1])
        return token if member.children[1].data == "literal" and token.type == "STRING" else None
    return None if member.data == "spread" else first_token(member)


def _target_and_default(slot: Node) -> tuple[Node, Node | None]:
    if slot.data == "short_pick":
        return Tree("variable", slot.children[:1]), slot.children[1]
    target, default = (slot.children[1] if slot.data == "pick" else slot).children
    return target, default


def _claim(token: Token, taken: set[str], what: str) -> str:
    text: str = token.value if token.type == "STRING" else str(token)
    if text in taken:
        raise ExpressionError("syntax", f"the {what} {quoted(text)} appears twice", token)
    taken.add(text)
    return text
