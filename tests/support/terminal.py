"""Runs commands as a user would, in a folder whose own modules are named like ours."""

import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.stack import clean_environ
from tests.support.waiting import until

ARGYLL = Path(sys.executable).with_name("argyll")


def _heed_ctrl_c():
    """Whatever runs in the background ignores SIGINT, and passes that on to its children."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Job:
    def __init__(self, command, folder, log, environ):
        self._log = log
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                command, cwd=folder, env=environ, stdout=output, stderr=output, preexec_fn=_heed_ctrl_c
            )

    @property
    def output(self):
        return self._log.read_text()

    def shows(self, text):
        until(lambda: self.process.poll() is not None or text in self.output, 90, lambda: self.output)
        assert text in self.output
        return self

    def status(self):
        return self.process.wait(60)

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)


class Terminal:
    def __init__(self, folder):
        self.folder = folder
        self._jobs = []
        for module in ("web", "workers", "celeryconfig"):
            (folder / f"{module}.py").write_text(f"raise SystemExit('the wrong {module} was imported')")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for job in self._jobs:
            if job.process.poll() is None:
                job.process.terminate()
            job.status()

    def run(self, *command, **settings):
        log = self.folder / f"job-{len(self._jobs)}.log"
        self._jobs.append(Job([str(word) for word in command], self.folder, log, clean_environ(**settings)))
        return self._jobs[-1]

    def argyll(self, *arguments, **settings):
        return self.run(ARGYLL, *arguments, **settings)


def alive(processes):
    living = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living.append(process)
    return living
