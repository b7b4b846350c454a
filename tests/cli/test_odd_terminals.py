"""The command, run with bytes that are not UTF-8 or with a closed stream."""

import subprocess
import sys
from pathlib import Path

import pytest

ARGYLL = Path(sys.executable).with_name("argyll")


@pytest.mark.parametrize(
    ("line", "status", "error"),
    [
        (b"run note dish=souffl\xe9", 2, r"the argument dish=souffl\xe9 is not UTF-8 text"),
        (b"apply - <&-", 1, "standard input is closed"),
        (b"apply - <&- >&-", 1, "standard input is closed"),
    ],
)
def test_it_ends_with_one_plain_error(line, status, error):
    done = subprocess.run(["sh", "-c", b'exec "$0" ' + line, ARGYLL], capture_output=True, text=True)
    assert (done.returncode, error in done.stderr, "Traceback" in done.stderr) == (status, True, False)
