"""Typing a page's commands, and comparing what they print with what the page shows."""

import re
import shlex
import subprocess
import sys

from click.testing import CliRunner

from argyll.cli import main
from tests.docs.pages import blocks, files
from tests.support import clean_environ, until

_TOKEN = re.compile(r"(?<=--token )[0-9a-f]{32}")
_CHANGING = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d|(\d+ min )?[\d.]+ m?s\b")


def follow(page, api, service, folder):
    """Saves the page's files, with our service as their host, and runs its commands."""
    for name, text in files(page):
        (folder / name).write_text(text.replace("http://localhost:5000", service.url))
    type_commands(page, api, service)


def type_commands(page, api, service=None):
    for entry in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        command, _, shown = entry.partition("\n")
        shown = shown.replace("http://localhost:5000", service.url) if service else shown
        match shlex.split(command):
            case ["curl", "$WEBHOOK_URL", "-d", body]:
                assert until(service.calls)[-1].call_back(body.encode()).ok
            case ["argyll", "show" | "flows" | "waits" | "connections", *_] as words:
                _repeat_until_shown(api, words, shown)
            case ["python", file]:
                environ = clean_environ(ARGYLL_URL=api.url)
                printed = subprocess.check_output([sys.executable, file], env=environ, text=True, timeout=120)
                assert _fits(printed, shown), f"$ {command}\n{printed}"
            case ["sed" | "sleep", *_] as words:
                subprocess.run(words, check=True)
            case words:
                printed = _run(api, words)
                assert _fits(printed, shown), f"$ {command}\n{printed}"


def _repeat_until_shown(api, words, shown):
    until(lambda: _fits(_run(api, words), shown), what=lambda: _run(api, words))


def _run(api, words):
    program, *arguments = words
    assert program == "argyll"
    environ = {"ARGYLL_URL": api.url, "ARGYLL_TOKEN": None}
    return CliRunner().invoke(main, arguments, env=environ, catch_exceptions=False).output


def _fits(printed, shown):
    """Times, tokens and spacing may differ, and a line of three dots stands for any lines but an error."""
    pattern = "".join(r"((?!Error:).*\n)*" if line == "...\n" else re.escape(line) for line in _lines(shown))
    return re.fullmatch(pattern, "".join(_lines(printed)))


def _lines(text):
    return [
        " ".join(_TOKEN.sub("TOKEN", _CHANGING.sub("TIME", line)).split()) + "\n"
        for line in text.splitlines()
    ]
