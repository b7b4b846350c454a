"""Text to syntax tree.

An arm of a `case` may have to be read more than one way. So the arms are parsed on their own,
innermost `case` first, and stand in the text around them as a single ARMS token.
"""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, Final, Protocol

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken
from lark.parsers.lalr_interactive_parser import InteractiveParser

from argyll.scripts.argex import numbers
from argyll.scripts.argex.errors import ExpressionError, quoted
from argyll.scripts.language import Place

_MAX_RETRIES: Final = 256
_MAX_REREAD_TOKENS: Final = 50_000

_OPENERS: Final = frozenset({"LPAR", "LSQB", "LBRACE", "OPEN_ARMS"})
_CLOSERS: Final = frozenset({"RPAR", "RSQB", "RBRACE"})

_CONSTANTS: Final = {"true": True, "false": False, "null": None}
_RESERVED: Final = {**dict.fromkeys(_CONSTANTS, "CONSTANT"), "this": "THIS", "case": "CASE", "let": "LET"}
_STAGES: Final = {**dict.fromkeys(("map", "filter", "any", "all"), "STAGE"), "reduce": "REDUCE"}
_WORDS: Final = frozenset({"NAME", *_RESERVED.values()})
_OPERAND_ENDS: Final = _CLOSERS | {"NAME", "NUMBER", "STRING", "CONSTANT", "THIS"}
_SURROGATE: Final = re.compile("[\ud800-\udfff]")


class Node(Protocol):
    """A rule of the grammar, which says what its children are."""

    data: str
    children: list[Any]


@cache
def _lark() -> Lark:
    return Lark.open("grammar.lark", rel_to=__file__, parser="lalr", lexer="basic", start=["script", "arm"])


def parse(text: str) -> Node:
    parser = _lark().parse_interactive(text, start="script")
    for token in _fold_arms(_refine(_lex(parser))):
        _feed(parser, token)
    end = Token("$END", "", len(text), *Place.of(text, len(text)))
    expression: Node = _feed(parser, end).children[0]
    return expression


def _lex(parser: InteractiveParser) -> Iterator[Token]:
    try:
        yield from parser.lexer_thread.lex(parser.parser_state)  # type: ignore[no-untyped-call]
    except UnexpectedCharacters as error:
        at = Token("", error.char, error.pos_in_stream, error.line, error.column)
        message = "the string is never closed" if at == '"' else f"unexpected character {error.char!r}"
        raise ExpressionError("syntax", message, at) from None


def _feed(parser: InteractiveParser, token: Token) -> Any:
    try:
        tree = parser.feed_token(token)
    except UnexpectedToken:
        found = quoted(token) if token else "end of the script"
        if _expects_only(parser, "STAGE", "REDUCE"):
            found += " where map, filter, any, all or reduce should be"
        raise ExpressionError("syntax", f"unexpected {found}", token) from None
    if isinstance(token.value, ExpressionError):
        raise token.value
    return tree


def _expects_only(parser: InteractiveParser, *types: str) -> bool:
    return bool(parser.choices().keys() == set(types))  # type: ignore[no-untyped-call]


def _fold_arms(tokens: list[Token]) -> list[Token]:
    """An ARMS token's value is its arms, or their error, which waits so that earlier errors come first."""
    reader = _ArmReader()
    folded: list[Token] = []
    open_at = []
    for token in tokens:
        folded.append(token)
        if token.type in _OPENERS:
            open_at.append(len(folded) - 1)
        elif token.type in _CLOSERS and open_at and folded[start := open_at.pop()].type == "OPEN_ARMS":
            brace, *inside = folded[start:]
            del folded[start + 1 :]
            brace.type = "ARMS"
            try:
                brace.value = reader.arms(inside)
            except ExpressionError as error:
                if error.kind == "limit":
                    raise
                brace.value = error
    for start in open_at:
        if folded[start].type == "OPEN_ARMS":
            folded[start].type = "ARMS"
            folded[start].value = ExpressionError("syntax", "this '{' is never closed", folded[start])
    return folded


class _ArmReader:
    """Reads all the arms of one text, and bounds the work that goes into second readings."""

    def __init__(self) -> None:
        self._retries = 0
        self._reread = 0
        self._position = 0

    def arms(self, tokens: list[Token]) -> list[Node]:
        """The tokens end with the closing brace. The last node is the fallback."""
        arms: list[Node] = []
        self._position = 0
        while self._position < len(tokens) - 1:
            arms.append(self._arm(tokens))
        if len(arms) < 2 or arms[-1].data != "fallback":
            raise ExpressionError("syntax", "a case needs at least one arm, then a fallback", tokens[-1])
        return arms

    def _arm(self, tokens: list[Token]) -> Node:
        start = self._position
        try:
            return self._read(tokens, start, without=None)
        except ExpressionError:
            for head in _doubtful_heads(tokens[start : self._position]):
                self._retries += 1
                if self._retries > _MAX_RETRIES or self._reread > _MAX_REREAD_TOKENS:
                    message = "too many case arms are ambiguous: put their pipelines in parentheses"
                    raise ExpressionError("limit", message, head) from None
                try:
                    return self._read(tokens, start, without=head)
                except ExpressionError:
                    self._reread += self._position - start
            raise

    def _read(self, tokens: list[Token], start: int, without: Token | None) -> Node:
        parser = _lark().parse_interactive("", start="arm")
        self._position = start
        while not _expects_only(parser, "$END"):
            if (token := tokens[self._position]) is not without:
                _feed(parser, token)
            self._position += 1
        arm: Node = parser.feed_token(Token("$END", ""))
        return arm


def _doubtful_heads(tokens: list[Token]) -> Iterator[Token]:
    """Heads outside all brackets that could as well be an array or object before the arm's own colon."""
    depth = 0
    for token in tokens:
        depth += (token.type in _OPENERS) - (token.type in _CLOSERS)
        if depth == 0 and token.type == "_HEAD" and token in ("]", "}"):
            yield token


# Giving the lexer's tokens their values, and settling what the grammar cannot tell from one token


def _refine(lexed: Iterable[Token]) -> list[Token]:
    return list(_with_heads(list(_classified(lexed))))


def _classified(lexed: Iterable[Token]) -> Iterator[Token]:
    previous = ""
    for token in lexed:
        if token.type == "NAME":
            _check_name(token)
            token.type = _word_type(token, previous)
            token.value = _CONSTANTS.get(token, token.value)
        elif token.type == "NUMBER":
            token.value = _number(token)
        elif token.type == "STRING":
            token.value = _string(token)
        elif token.type == "LBRACE" and (previous == "CASE" or previous in _OPERAND_ENDS):
            token.type = "OPEN_ARMS"
        previous = token.type
        yield token


def _word_type(word: str, previous: str) -> str:
    if previous in ("DOT", "GUARD"):
        return "NAME"
    if previous == "VBAR" and word in _STAGES:
        return _STAGES[word]
    if word == "in" and previous in _OPERAND_ENDS:
        return "IN"
    return _RESERVED.get(word, "NAME")


def _check_name(token: Token) -> None:
    """A regular expression's idea of a word also takes in signs such as ² and ½."""
    for character in token:
        if not (character.isalpha() or character.isdecimal() or character == "_"):
            raise ExpressionError("syntax", f"a name cannot contain {character!r}", token)


def _number(token: Token) -> numbers.Number:
    if (number := numbers.read(token)) is None:
        raise ExpressionError("syntax", f"{quoted(token)} is not a JSON number that fits a double", token)
    return number


def _string(token: Token) -> str:
    try:
        text: str = json.loads(token)
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at").replace("Invalid", "an invalid")
        raise ExpressionError("syntax", f"the string has {problem}", token) from None
    if _SURROGATE.search(text):
        raise ExpressionError("syntax", "the string has half of a surrogate pair", token)
    return text


def _with_heads(tokens: list[Token]) -> Iterator[Token]:
    """Puts a _HEAD after each stage word that has a head. Its text is that of the head's last token."""
    types = [*(token.type for token in tokens), "$END", "$END"]
    ends = _target_ends(tokens)
    for position, token in enumerate(tokens):
        yield token
        if token.type != "STAGE":
            continue
        end = ends.get(position + 1)
        if types[position + 1] in _WORDS and types[position + 2] == "COMMA":
            end = ends.get(position + 3)
        if end is not None and types[end + 1] == "COLON":
            yield Token.new_borrow_pos("_HEAD", str(tokens[end]), token)


def _target_ends(tokens: list[Token]) -> dict[int, int]:
    """For each word, `[` and `{`: the position of the last token of what starts there."""
    ends = {}
    open_at = []
    for position, token in enumerate(tokens):
        if token.type in _WORDS:
            ends[position] = position
        elif token.type in _OPENERS:
            open_at.append(position)
        elif token.type in _CLOSERS and open_at and tokens[start := open_at.pop()].type != "LPAR":
            ends[start] = position
    return ends
