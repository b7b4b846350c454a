"""Gives the lexer's tokens their values, and settles what the grammar cannot tell from one token."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Final

from lark import Token

from argyll.scripts.argex import numbers
from argyll.scripts.argex.errors import ExpressionError, quoted

OPENERS: Final = frozenset({"LPAR", "LSQB", "LBRACE", "OPEN_ARMS"})
CLOSERS: Final = frozenset({"RPAR", "RSQB", "RBRACE"})

_CONSTANTS: Final = {"true": True, "false": False, "null": None}
_RESERVED: Final = {**dict.fromkeys(_CONSTANTS, "CONSTANT"), "this": "THIS", "case": "CASE", "let": "LET"}
_STAGES: Final = {**dict.fromkeys(("map", "filter", "any", "all"), "STAGE"), "reduce": "REDUCE"}
_WORDS: Final = frozenset({"NAME", *_RESERVED.values()})
_OPERAND_ENDS: Final = CLOSERS | {"NAME", "NUMBER", "STRING", "CONSTANT", "THIS"}
_SURROGATE: Final = re.compile("[\ud800-\udfff]")


def refine(lexed: Iterable[Token]) -> list[Token]:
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
        elif token.type in OPENERS:
            open_at.append(position)
        elif token.type in CLOSERS and open_at and tokens[start := open_at.pop()].type != "LPAR":
            ends[start] = position
    return ends
