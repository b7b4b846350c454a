"""Why a Work Item, a Step or a Flow failed. The rules go by its fields, and its text is only for people."""

import re
from enum import StrEnum

from msgspec import Struct


class Code(StrEnum):
    REFUSED = "refused"  # the service, a script's `fail` or a signal said no
    GAVE_UP = "gave_up"  # the retries or the follows ran out
    BAD_OUTPUT = "bad_output"
    BAD_INPUT = "bad_input"
    SCRIPT = "script"  # one raised
    EXPIRED = "expired"  # a wait's time ran out
    STOPPED = "stopped"  # something else in the Flow failed first
    CANCELLED = "cancelled"


class Failure(Struct, frozen=True, omit_defaults=True):
    """A Flow's, and a flow Step's, has the code, text and status of its root cause."""

    code: Code
    text: str
    steps: tuple[str, ...] = ()  # the way to the root cause: a Step, and then those inside a sub-flow
    status: int | None = None  # of the HTTP answer, if there was one that was no 2xx

    @property
    def error(self) -> str:
        """As users read it."""
        return "".join(f"step {step_id} failed: " for step_id in self.steps) + self.text


_BLAME = re.compile(r"step ([\w.+-]+) failed: ", re.ASCII)
_CODES = {
    Code.CANCELLED: r"cancelled(: |$)|abandoned before",
    Code.STOPPED: r"(not called|stopped waiting|stopped following) because "
    r"|.* \(not retried because [a-z ]+\)$",
    Code.GAVE_UP: r"HTTP (5\d\d|429)\b|no (response|callback) within |the call (to|failed)"
    r"|response: the script asks for more than ",
    Code.SCRIPT: r"(script|request|response|predicate|(mapping|match) of \S+): ",
    Code.EXPIRED: r"no signal \S+ within ",
    Code.BAD_OUTPUT: r"the response is |output '|the outputs together ",
    Code.BAD_INPUT: r"required input |for_each gives |(feed )?input |the signal's key |the endpoint's ",
}


def from_text(error: str) -> Failure:
    steps = []
    while blame := _BLAME.match(error):
        steps.append(blame[1])
        error = error[blame.end() :]
    code = next((code for code, words in _CODES.items() if re.match(words, error, re.DOTALL)), Code.REFUSED)
    return Failure(code, error, tuple(steps))
