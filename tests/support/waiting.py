"""Waiting for a condition, in place of a sleep."""

import time


def until(condition, seconds=20, what=None):
    """Returns the condition's first true result. `what` names it in the failure, and may be a function."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            described = what() if callable(what) else what
            raise AssertionError(f"gave up after {seconds} s on {described or 'a condition'}")
        time.sleep(0.02)
    return result
