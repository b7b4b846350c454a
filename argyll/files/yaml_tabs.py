"""YAML lets a tab stand for a space wherever it indents nothing. ruamel.yaml refuses most such tabs.

This overrides methods of its scanner, which is why setup.cfg bounds its version.
"""

import re
from collections.abc import Callable
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.reader import Reader
from ruamel.yaml.scanner import Scanner

# What comes before the first word of a line. After a dash it indents only if a list or a key follows.
_INDENTATION = re.compile(r"^(?![ \t]*(#|$))[ \t]*+(-[ \t]++(?=-\s|[^\n\"'\[{#]*:\s))*", re.MULTILINE)
_EMPTY_BUT_FOR_TABS = re.compile(r"^\t[ \t]*$", re.MULTILINE)


def parser_of(text: str) -> tuple[YAML, Any]:
    """A parser, and the events that it will find in the text."""
    text = _EMPTY_BUT_FOR_TABS.sub("", text)  # such a line would end a block of text early
    parser = YAML(typ="safe", pure=True)
    parser.Reader, parser.Scanner = _Reader, _Scanner
    parser.reader.indenting = {
        index for found in _INDENTATION.finditer(text) if "\t" in found[0] for index in range(*found.span())
    }
    return parser, parser.parse(text)


def is_indented_by_tab(line: str) -> bool:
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
