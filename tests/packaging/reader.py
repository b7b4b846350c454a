"""Follows a page of the manual in a shell, as a reader would.

The word after a block's language is a file to save it as or to patch, `running` for a command that keeps its
terminal, `soon` for one whose output takes a moment to come true, or `install`, which the `installed` fixture
stands for. A text block is the output of the command before it.
"""

import re

from tests.docs.pages import apply_diff
from tests.support import until

_BLOCK = re.compile(r"^```(\w+) ?(.*)\n((?s:.*?))^```\n(?:\n```text\n((?s:.*?))^```\n)?", re.MULTILINE)
_ONLY_LOOKS = ("argyll steps", "argyll show")  # a reader is slower than the engine, and a test need not be


def follow(page, shell, folder):
    """Gives the jobs that are still running."""
    running = []
    for language, note, text, expected in _BLOCK.findall(page):
        if language == "diff":
            apply_diff(folder / note, text)
        elif language != "sh":
            (folder / note).write_text(text)
        elif note == "running":
            running.append(_start(shell, text, expected))
        elif note != "install":
            _finish(shell, text, expected, note == "soon")
    return running


def _start(shell, command, expected):
    job = shell(f"exec {command}")
    until(lambda: _matches(expected, job.output), 90, lambda: job.output)
    return job


def _finish(shell, command, expected, is_soon=False):
    jobs = []
    status = 3 if "Failed:" in expected else 1 if "AssertionError:" in expected else 0

    def agrees():
        jobs.append(job := shell(command))
        return job.status() == status and _matches(expected, job.output)

    if is_soon or command.startswith(_ONLY_LOOKS):
        until(agrees, 60, lambda: jobs[-1].output)
    else:
        assert agrees(), f"{command}{jobs[-1].output}"


def _matches(expected, output):
    """`...` is anything, and neither times nor the widths of columns count."""
    pattern = ".*".join(map(re.escape, _steady(expected or "...").split("...")))
    return re.fullmatch(pattern, _steady(output))


def _steady(text):
    return " ".join(re.sub(r"[\d.]+ m?s\b", "TIME", text).split())
