"""Splits a script into the tokens of jsonpath-ng's parser, by the rules of RFC 9535.

The library's own lexer misreads escapes, and lets through extensions that give ordinary typing mistakes
a meaning, such as `$.n-1`. Its grammar has a literal only to the right of a comparison, but a name
anywhere, so every literal is handed to it as a name.
"""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NoReturn

from argyll.model.values.json import Json
from argyll.scripts.language import error_at

MAX_NESTING = 32
MAX_TOKENS = 10_000

_LEXEME = re.compile(
    r"""
      (?P<blank>    [ \t\r\n]+ )
    | (?P<dotted>   \.\.? (?: \* | [A-Za-z_\x80-\U0010ffff] [\w\x80-\U0010ffff]* ) | \.\.(?=\[) )
    | (?P<string>   "(?>(?: [^"\\] | \\. )*)" | '(?>(?: [^'\\] | \\. )*)' )
    | (?P<number>   -? (?: 0 | [1-9]\d* ) (?: \.\d+ )? (?: [eE][-+]?\d+ )? )
    | (?P<word>     [A-Za-z_]\w* \(? )
    | (?P<negation> ! [ \t\r\n]* \( )
    | (?P<symbol>   [=!<>]= | && | \|\| | =~ | . )
    """,
    re.VERBOSE | re.ASCII | re.DOTALL,
)
_OPERATORS = {"&&": "AND", "||": "OR"} | dict.fromkeys(["==", "!=", "<", "<=", ">", ">="], "FILTER_OP")
_QUOTES = re.compile(r"\\.|\"", re.DOTALL)
_ONE_KIND = "one pair of brackets holds names, or positions, or a single slice, * or filter"
_HINTS = {
    "=": "compare with ==",
    "=~": "regular expressions are not supported",
    ".": "a name or * must follow; write other names as ['name'], and positions as [0]",
    "-": "there is no arithmetic; write a name with a hyphen as ['a-b']",
    ",": _ONE_KIND,
    ":": _ONE_KIND,
    '"': "the string has no end",
    "'": "the string has no end",
}


@dataclass
class Token:
    type: str
    value: object
    # The parser reads these too, and warns of a name that is not quoted.
    quoted: bool = True
    lineno: int = 0
    col: int = 0


@dataclass(frozen=True)
class Word:
    """A name, literal or comparison operator, and where it stands."""

    value: Json
    offset: int


NEGATION = Word(None, -1)
"""The grammar has no `!(test)`, so that is handed to it as `!NEGATION[?test]`."""


class Tokens:
    """The script's tokens as those of a filter, `$[?script]`, in which a query is valid too."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._offset = 0
        self._lexeme = ""
        self._previous = ""
        self._in_path = False
        self._open: list[str] = []  # "(", "!(", "[" or, once it is known to be a filter, "[?"

    def __iter__(self) -> Iterator[Token]:
        yield from _symbols("$[?")
        for count, match in enumerate(_LEXEME.finditer(self._text)):
            if match.lastgroup != "blank":
                self._previous, self._lexeme, self._offset = self._lexeme, match[0], match.start()
                if count > MAX_TOKENS:
                    self._refuse(f"the script has more than {MAX_TOKENS} parts")
                yield from getattr(self, f"_{match.lastgroup}")()
                self._in_path = match.lastgroup == "dotted" or self._lexeme in ("$", "@", "]")
        self._lexeme, self._offset = "", len(self._text)
        if self._open:
            self.refuse_latest()
        yield from _symbols("]")

    def refuse_latest(self) -> NoReturn:
        if not self._lexeme:
            self._refuse("the script ends too soon")
        hint = _HINTS.get("-" if self._lexeme.startswith("-") else self._lexeme) or _HINTS.get(self._previous)
        self._refuse(f"unexpected {self._lexeme[:40]!r}" + (f": {hint}" if hint else ""))

    def _refuse(self, problem: str) -> NoReturn:
        raise error_at(self._text, self._offset, problem)

    @property
    def _in_selector(self) -> bool:
        return self._open[-1:] == ["["]

    def _word_token(self, kind: str, value: Json) -> Token:
        return Token(kind, Word(value, self._offset))

    def _dotted(self) -> Iterator[Token]:
        if not self._in_path:
            self._refuse("a path starts with $ or @")
        yield Token("DOUBLEDOT", "..") if self._lexeme.startswith("..") else Token(".", ".")
        name = self._lexeme.lstrip(".")
        if name:
            yield Token("*", "*") if name == "*" else self._word_token("ID", name)

    def _string(self) -> Iterator[Token]:
        as_json = _QUOTES.sub(
            lambda found: {"\\'": "'", '"': '\\"'}.get(found[0], found[0]), self._lexeme[1:-1]
        )
        try:
            value = json.loads(f'"{as_json}"')
        except ValueError:
            self._refuse("the string has an unknown escape, or a control character that needs one")
        yield self._word_token("ID", value)

    def _number(self) -> Iterator[Token]:
        if math.isinf(float(self._lexeme)):
            self._refuse("the number is too large")
        value = json.loads(self._lexeme)
        if self._in_selector and not isinstance(value, int):
            self._refuse("a position must be an integer")
        yield Token("NUMBER", value) if self._in_selector else self._word_token("ID", value)

    def _word(self) -> Iterator[Token]:
        if self._lexeme.endswith("("):
            self._refuse(f"functions such as {self._lexeme[:40]}) are not supported")
        if self._in_selector or self._lexeme not in ("true", "false", "null"):
            self._refuse(
                f"unexpected {self._lexeme[:40]!r}: a path starts with $ or @, and text needs quotes"
            )
        yield self._word_token("ID", json.loads(self._lexeme))

    def _negation(self) -> Iterator[Token]:
        self._enter("!(")
        yield from (Token("!", "!"), Token("ID", NEGATION), *_symbols("[?"))

    def _symbol(self) -> Iterator[Token]:
        symbol, inside = self._lexeme, "".join(self._open[-1:])
        if symbol == "(" or (symbol == "[" and self._in_path):
            self._enter(symbol)
        elif (inside, symbol) in (("(", ")"), ("[", "]"), ("[?", "]")):
            self._open.pop()
        elif (inside, symbol) == ("!(", ")"):
            self._open.pop()
            symbol = "]"
        elif (self._previous, symbol) == ("[", "?"):
            self._open[-1] = "[?"
        elif symbol not in (("*", ":", ",") if self._in_selector else ("$", "@", "!", *_OPERATORS)):
            self.refuse_latest()
        yield self._word_token(_OPERATORS[symbol], symbol) if symbol in _OPERATORS else Token(symbol, symbol)

    def _enter(self, bracket: str) -> None:
        if bracket != "[" and self._in_selector:
            self.refuse_latest()
        if len(self._open) == MAX_NESTING:
            self._refuse(f"the script is nested deeper than {MAX_NESTING} levels")
        self._open.append(bracket)


def _symbols(text: str) -> Iterator[Token]:
    return (Token(symbol, symbol) for symbol in text)
