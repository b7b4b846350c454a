"""Follows docs/tutorial.md, with the installed wheel. Only its ports are changed.

The word after a block's language is a file to save it as or to patch, `running` for a command that keeps its
terminal, or `install`, which the `installed` fixture stands for. A text block is the output of the command
before it.
"""

import os
import re
from functools import partial

from argyll.local.ports import free_port
from tests.docs.pages import apply_diff
from tests.support import until

_BLOCK = re.compile(r"^```(\w+) ?(.*)\n((?s:.*?))^```\n(?:\n```text\n((?s:.*?))^```\n)?", re.MULTILINE)
_ONLY_LOOKS = ("argyll steps", "argyll show")  # a reader is slower than the engine, and a test need not be


def test_the_tutorial_works_as_written(pytestconfig, installed, database_url, redis_url, terminal):
    port = free_port()
    page = (pytestconfig.rootpath / "docs/tutorial.md").read_text()
    page = page.replace("8080", str(port)).replace("8001", str(free_port()))
    settings = {"PORT": port, "ARGYLL_URL": f"http://127.0.0.1:{port}", "PYTHONUNBUFFERED": 1}
    settings |= {"DATABASE_URL": database_url, "REDIS_URL": redis_url}
    shell = partial(terminal.run, "sh", "-c", PATH=f"{installed}:{os.environ['PATH']}", **settings)
    running = []

    for language, note, text, expected in _BLOCK.findall(page):
        if language == "diff":
            apply_diff(terminal.folder / note, text)
        elif language != "sh":
            (terminal.folder / note).write_text(text)
        elif note == "running":
            running.append(_start(shell, text, expected))
        elif note != "install":
            _finish(shell, text, expected)

    _, shop = running
    assert re.findall("refunded .*", shop.output) == [
        "refunded c-42 60",
        "refunded c-42 24",
        "refunded c-7 12",
    ]


def _start(shell, command, expected):
    job = shell(f"exec {command}")
    until(lambda: _matches(expected, job.output), 90, lambda: job.output)
    return job


def _finish(shell, command, expected):
    jobs = []
    status = 3 if "Failed:" in expected else 1 if "AssertionError:" in expected else 0

    def agrees():
        jobs.append(job := shell(command))
        return job.status() == status and _matches(expected, job.output)

    if command.startswith(_ONLY_LOOKS):
        until(agrees, 60, lambda: jobs[-1].output)
    else:
        assert agrees(), f"{command}{jobs[-1].output}"


def _matches(expected, output):
    """`...` is anything, and neither times nor the widths of columns count."""
    pattern = ".*".join(map(re.escape, _steady(expected or "...").split("...")))
    return re.fullmatch(pattern, _steady(output))


def _steady(text):
    return " ".join(re.sub(r"[\d.]+ m?s\b", "TIME", text).split())
