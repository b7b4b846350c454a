"""Reads a script's text into forms."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Final, TypeAlias

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from argyll.scripts.ale.values import MAX_DIGITS, Keyword, Value, lowest
from argyll.scripts.language import Place, PlacedError, brief


@dataclass(slots=True)
class Literal:
    value: Value
    at: Place


@dataclass(slots=True)
class Name:
    text: str
    at: Place


@dataclass(slots=True)
class _Group:
    items: list["Form"]
    at: Place


class Parens(_Group):
    """`(a b)`"""


class Brackets(_Group):
    """`[a b]`"""


class Braces(_Group):
    """`{key value}`"""


class Dotted(_Group):
    """`(a b . c)`, whose last item is the one after the dot."""


Form: TypeAlias = Literal | Name | Parens | Brackets | Braces | Dotted

_STARTS_LIKE_A_NUMBER: Final = re.compile(r"[+-]?[0-9]")
_INTEGER: Final = re.compile(r"[+-]?(0[xX][0-9a-fA-F]+|0[bB][01]+|0|[1-9][0-9]*)")
_OCTAL: Final = re.compile(r"[+-]?0[0-7]+")
_FLOAT: Final = re.compile(r"[+-]?[0-9]+(\.[0-9]+([eE][+-]?[0-9]+)?|[eE][+-]?[0-9]+)")
_RATIO: Final = re.compile(r"[+-]?[0-9]+/0*[1-9][0-9]*")
_ESCAPE: Final = re.compile(r"\\(.)", re.DOTALL)
_ESCAPED: Final = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "s": " "}
_CLOSERS: Final = {"RPAR": ")", "RSQB": "]", "RBRACE": "}", "_CLOSE": "|#"}


def read(text: str) -> list[Form]:
    try:
        forms: list[Form] = _parser().parse(text.removeprefix("\ufeff"))  # type: ignore[assignment]
    except UnexpectedCharacters as error:
        raise PlacedError(Place(error.line, error.column), _stray(error.char)) from None
    except UnexpectedToken as error:
        raise _misplaced(error, text) from None
    return forms


@cache
def _parser() -> Lark:
    return Lark.open("ale.lark", rel_to=__file__, parser="lalr", transformer=_Forms())


@v_args(inline=True)
class _Forms(Transformer[Token, list[Form]]):
    """Runs as the parser reduces, so that no depth of nesting recurses."""

    def start(self, *forms: Form) -> list[Form]:
        return list(forms)

    def atom(self, token: Token) -> Form:
        text, at = str(token), _place(token)
        if _STARTS_LIKE_A_NUMBER.match(text):
            return Literal(_number(text, at), at)
        if text in ("#t", "#f"):
            return Literal(text == "#t", at)
        if text.startswith(":") and len(text) > 1:
            return Literal(Keyword(text[1:]), at)
        return Name(text, at)

    def string(self, token: Token) -> Form:
        text = _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), token[1:-1])
        return Literal(text, _place(token))

    def parens(self, opener: Token, *items: Form) -> Form:
        dots = [index for index, item in enumerate(items) if isinstance(item, Name) and item.text == "."]
        if not dots:
            return Parens(list(items), _place(opener))
        if dots != [len(items) - 2] or dots == [0]:
            raise PlacedError(items[dots[0]].at, "a pair is written (a . b)")
        return Dotted([*items[:-2], items[-1]], _place(opener))

    def vector(self, opener: Token, *items: Form) -> Form:
        return Brackets(list(items), _place(opener))

    def object(self, opener: Token, *items: Form) -> Form:
        if len(items) % 2:
            raise PlacedError(_place(opener), "an object needs a value for every key")
        return Braces(list(items), _place(opener))

    def quote(self, mark: Token, form: Form) -> Form:
        return Parens([Name("quote", _place(mark)), form], _place(mark))


def _number(text: str, at: Place) -> Value:
    if len(text.lstrip("+-")) > MAX_DIGITS:
        raise PlacedError(at, f"a number may have at most {MAX_DIGITS} digits")
    if _INTEGER.fullmatch(text):
        number: int | float = int(text, 0)
    elif _OCTAL.fullmatch(text):
        number = int(text, 8)
    elif _FLOAT.fullmatch(text):
        number = float(text)
    elif _RATIO.fullmatch(text):
        return lowest(Fraction(text))
    else:
        hint = ": separate items with blanks, not commas" if "," in text else ""
        raise PlacedError(at, f"{brief(text)!r} is not a number{hint}")
    if abs(number) == math.inf or (number and math.log10(abs(number)) > MAX_DIGITS):
        raise PlacedError(at, f"the number {brief(text)} is too large")
    return number


def _place(token: Token) -> Place:
    return Place(token.line or 1, token.column or 1)


def _stray(character: str) -> str:
    if character == '"':
        return "this string is never closed"
    hint = ": separate items with blanks, not commas" if character == "," else ""
    return f"unexpected {character!r}{hint}"


def _misplaced(error: UnexpectedToken, text: str) -> PlacedError:
    if error.token.type != "$END":
        # Outside its own state the lexer names a character after whichever terminal matches it.
        return PlacedError(_place(error.token), _stray(error.token[0]))
    wanted = [closer for name, closer in _CLOSERS.items() if name in error.accepts]
    missing = repr(wanted[0]) if wanted else "a form"
    return PlacedError(Place.of(text, len(text.rstrip())), f"the script ends where {missing} is needed")
